//! Putting the machine's questions to the nodes. Each becomes a future that borrows nothing, so that the driver can
//! turn to other actions while it is pending.

use super::{
    Options, identity,
    machine::{Blocks, Head, HeldBlock, Question, Seen},
};
use crate::{
    Result,
    contracts::{InitialValues, first_mint_in, needs_sender},
    store::Deployment,
    writer::Writer,
};
use futures_util::{FutureExt, future::BoxFuture};
use shapes_rpc::{Block, BlockRequest, BlockStream, Detail, LogFilter, Providers};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

pub(super) type PendingAnswer = BoxFuture<'static, Result<Answer>>;

/// Shows that the node is answering a question that takes many calls, so that a long one is not taken for a stall.
#[derive(Clone, Default)]
pub(super) struct Headway(Arc<AtomicBool>);

impl Headway {
    fn note(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether there has been any since this was last asked.
    pub(super) fn take(&self) -> bool {
        self.0.swap(false, Relaxed)
    }
}

pub(super) enum Answer {
    /// All of it is for the machine.
    Seen(Seen),
    Deployment(Deployment),
    Blocks(Fetched),
    /// `None` if the node told nothing new.
    InitialValues(Option<InitialValues>),
}

/// Blocks that have arrived, and the stream that brings more. Dropping the stream ends its requests.
pub(super) struct Fetched {
    pub(super) blocks: Vec<Block>,
    stream: BlockStream,
}

pub(super) fn identity(options: &Arc<Options>, providers: &Providers, stored: Option<Deployment>) -> PendingAnswer {
    let options = Arc::clone(options);
    let all = providers.all().to_vec();
    let fetcher = providers.log_fetcher();
    async move { identity::identify(&options, &all, fetcher, stored).await.map(Answer::Deployment) }.boxed()
}

/// Any question of a writer's. `fetched` is the last answer, if that brought blocks.
pub(super) fn ask(
    question: Question,
    providers: &Providers,
    writer: &mut Writer,
    fetched: Option<Fetched>,
    headway: Headway,
) -> Result<PendingAnswer> {
    let node = providers.primary();
    let fetcher = providers.log_fetcher();
    Ok(match question {
        Question::Identity => unreachable!("the deployment is known before the database is opened"),
        Question::Head { is_survey } => for_machine(async move {
            node.confirm_chain().await?;
            let head = if is_survey { node.survey_head().await? } else { node.head().await? };
            Ok(Seen::Head(Head { number: head.number, hash: head.hash, parent_hash: head.parent_hash }))
        }),
        Question::HasHeldBlock { among, head } => {
            let held = writer.newest_held(among)?;
            for_machine(async move {
                let Some(id) = held else { return Ok(Seen::Held(None)) };
                let is_canonical = id.hash == head || node.header(id.number).await?.hash == id.hash;
                Ok(Seen::Held(Some(HeldBlock { id, is_canonical })))
            })
        }
        Question::FirstMint { among, time_limit } => {
            let search = first_mint_in(fetcher, writer.deployment().address, among);
            for_machine(async move {
                let Some(limit) = time_limit else { return Ok(Seen::Found(search.await?)) };
                Ok(Seen::Found(tokio::time::timeout(limit, search).await.ok().and_then(Result::ok).flatten()))
            })
        }
        Question::FirstLogs { blocks, only } => {
            let filter = only.map_or_else(|| writer.contracts().log_filter(), |contract| contract.log_filter());
            for_machine(async move {
                let mut stream = BlockStream::start(fetcher, request(blocks, filter, Detail::LogsOnly));
                while let Some(blocks) = stream.next().await? {
                    headway.note();
                    if let Some(first) = blocks.iter().find(|block| !block.logs.is_empty()) {
                        return Ok(Seen::Found(Some(first.id.number)));
                    }
                }
                Ok(Seen::Found(None))
            })
        }
        Question::Fetch { blocks, is_to_apply } => {
            let detail = if is_to_apply { Detail::Full { needs_sender } } else { Detail::LogsOnly };
            let request = request(blocks, writer.contracts().log_filter(), detail);
            async move { next_blocks(BlockStream::start(fetcher, request)).await }.boxed()
        }
        Question::MoreBlocks => next_blocks(fetched.expect("more blocks follow some blocks").stream).boxed(),
        Question::InitialValues { tip } => {
            let calls = writer.unknown_initial_values(tip)?;
            async move { Ok(Answer::InitialValues(calls.ask(&node, &|| headway.note()).await?)) }.boxed()
        }
        Question::IsSyncing => for_machine(async move { Ok(Seen::SyncingToward(node.syncing_toward().await)) }),
    })
}

fn for_machine(seen: impl Future<Output = Result<Seen>> + Send + 'static) -> PendingAnswer {
    seen.map(|seen| seen.map(Answer::Seen)).boxed()
}

fn request(Blocks { from, to, head, parent }: Blocks, filter: LogFilter, detail: Detail) -> BlockRequest {
    BlockRequest { from, to, head, parent, filter, detail }
}

async fn next_blocks(mut stream: BlockStream) -> Result<Answer> {
    Ok(match stream.next().await? {
        Some(blocks) => Answer::Blocks(Fetched { blocks, stream }),
        None => Answer::Seen(Seen::EndOfFetch),
    })
}
