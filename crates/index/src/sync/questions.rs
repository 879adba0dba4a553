//! Putting the machine's questions to the nodes. Each becomes a future that borrows nothing, so that the driver can
//! turn to other actions while it is pending.

use super::{
    Job, identity,
    machine::{HeldBlock, Purpose, Question, Seen, Source},
    nodes::Nodes,
    supply::Supply,
};
use crate::{
    Error, Result,
    contracts::{Discovery, InitialValues, audit, first_mint_in, needs_sender},
    custody::{Custodian, Reach},
    packs,
    store::Deployment,
    writer::Writer,
};
use futures_util::{FutureExt, future::BoxFuture};
use shapes_rpc::{Block, Cause, Detail, Fault, Header, Provider};
use std::sync::Arc;

pub(super) type PendingAnswer = BoxFuture<'static, Result<Answer>>;

pub(super) enum Answer {
    /// All of it is for the machine.
    Seen(Seen),
    Deployment(Discovery, Vec<Custodian>),
    Head(Box<Header>),
    Blocks(Fetched),
    /// `None` if the node told nothing new.
    InitialValues(Option<InitialValues>),
}

/// Blocks that have arrived, and what brings more.
pub(super) struct Fetched {
    pub(super) blocks: Vec<Block>,
    supply: Supply,
}

/// `stored` is the database's deployment, and `position` its newest block.
pub(super) fn identity(
    job: &Arc<Job>,
    nodes: &Nodes,
    stored: Option<Deployment>,
    position: Option<u64>,
) -> PendingAnswer {
    let job = Arc::clone(job);
    let all = nodes.providers.all().to_vec();
    let fetcher = nodes.providers.log_fetcher();
    async move {
        let (discovery, custodians) = identity::identify(&job, &all, fetcher, stored, position).await?;
        Ok(Answer::Deployment(discovery, custodians))
    }
    .boxed()
}

/// Any question of a writer's. `fetched` is the last answer, if that brought blocks.
pub(super) fn ask(
    question: Question,
    job: &Job,
    nodes: &Nodes,
    writer: &mut Writer,
    fetched: Option<Fetched>,
) -> Result<PendingAnswer> {
    let node = nodes.primary();
    Ok(match question {
        Question::Identity => unreachable!("the deployment is known before the database is opened"),
        Question::Head { is_survey } => {
            // Providers charge for each announcement, which a budget could not hold back.
            let subscribes = job.options.max_calls_per_day.is_none() && !job.is_archiving;
            async move { Ok(Answer::Head(Box::new(head(&node, is_survey, subscribes).await?))) }.boxed()
        }
        Question::HasHeldBlock { among, head, is_first_probe } => {
            let held = writer.newest_held(among)?;
            for_machine(async move {
                let is_canonical = match held {
                    Some(id) => id.hash == head || node.header(id.number).await?.hash == id.hash,
                    None => false,
                };
                if is_first_probe && !is_canonical {
                    node.confirm_chain_again().await?;
                }
                Ok(Seen::Held(held.map(|id| HeldBlock { id, is_canonical })))
            })
        }
        Question::FirstMint { among, time_limit } => {
            let search = first_mint_in(nodes.providers.log_fetcher(), writer.deployment().address, among);
            for_machine(async move {
                let Some(limit) = time_limit else { return Ok(Seen::Found(search.await?)) };
                Ok(Seen::Found(tokio::time::timeout(limit, search).await.ok().and_then(Result::ok).flatten()))
            })
        }
        Question::FirstLogs { blocks, only } => {
            let filter = only.map_or_else(|| writer.contracts().log_filter(), |contract| contract.log_filter());
            let supply = Supply::new(blocks, filter, Detail::LogsOnly, job, nodes)?;
            for_machine(first_logs(supply).map(|found| found.map(Seen::Found)))
        }
        Question::Fetch { blocks, purpose } => {
            let detail = match purpose {
                Purpose::Compare => Detail::LogsOnly,
                // Shapes has its rows of these blocks, but an archive takes each block whole.
                Purpose::Backfill if !job.is_archiving => Detail::Full { needs_sender: packs::needs_sender },
                Purpose::Apply | Purpose::Backfill => Detail::Full { needs_sender },
            };
            let archive = job.archive.as_ref().filter(|_| blocks.source == Source::Archive);
            writer.set_reach(archive.map_or(Reach::Whole, |archive| archive.contents.reach()));
            next_blocks(Supply::new(blocks, writer.contracts().log_filter(), detail, job, nodes)?).boxed()
        }
        Question::MoreBlocks => next_blocks(fetched.expect("more blocks follow some blocks").supply).boxed(),
        Question::InitialValues { tip } => {
            let calls = writer.unknown_initial_values(tip)?;
            let archived = job.archive.as_ref().map(|it| it.contents.initial_values.clone()).unwrap_or_default();
            async move { Ok(Answer::InitialValues(calls.ask(&node, &archived).await?)) }.boxed()
        }
        Question::IsSyncing => for_machine(async move { Ok(Seen::SyncingToward(node.syncing_toward().await)) }),
        Question::MinesOnDemand => for_machine(async move { Ok(Seen::MinesOnDemand(node.mines_on_demand().await)) }),
        Question::Audit { block, scope } => {
            let witnesses = nodes.witnesses();
            let deployment = writer.deployment();
            let step = audit::Step::read(writer.wait()?, deployment, &witnesses[0], block, scope)?;
            for_machine(async move { Ok(Seen::Audited(step.ask(witnesses).await?)) })
        }
    })
}

fn for_machine(seen: impl Future<Output = Result<Seen>> + Send + 'static) -> PendingAnswer {
    seen.map(|seen| seen.map(Answer::Seen)).boxed()
}

async fn head(node: &Provider, is_survey: bool, subscribes: bool) -> Result<Header, Fault> {
    node.confirm_chain().await?;
    if subscribes {
        // This comes first, so that no block falls between the head and the announcements.
        node.subscribe_to_heads().await;
    }
    match node.take_announced_head() {
        _ if is_survey => node.survey_head().await,
        Some(head) => Ok(head),
        None => node.head().await,
    }
}

/// The first block with logs, among those that some node still has.
async fn first_logs(mut supply: Supply) -> Result<Option<u64>> {
    loop {
        match supply.next().await {
            Ok(Some(blocks)) => {
                if let Some(first) = blocks.iter().find(|block| !block.logs.is_empty()) {
                    return Ok(Some(first.id.number));
                }
            }
            Err(Error::Node(Fault { cause: Cause::Lacks { to, .. }, .. })) if supply.skip_through(to) => {}
            Ok(None) | Err(Error::Node(Fault { cause: Cause::Lacks { .. }, .. })) => return Ok(None),
            Err(error) => return Err(error),
        }
    }
}

async fn next_blocks(mut supply: Supply) -> Result<Answer> {
    Ok(match supply.next().await? {
        Some(blocks) => Answer::Blocks(Fetched { blocks, supply }),
        None => Answer::Seen(Seen::EndOfFetch),
    })
}
