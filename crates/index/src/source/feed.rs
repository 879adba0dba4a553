//! Whole blocks, in order and all from one chain.
//!
//! Deep blocks are fetched by range. One header at the end of them is pinned first and looked up again after each
//! piece, so a reorg in between cannot mix two chains. Blocks near the head are fetched by hash, parent to child.

use super::{Cause, Fault, Filter, Header, Panel, Provider, Task, logs::Answer, scan::Scan};
use crate::{
    BlockId,
    block::{Block, Log, Logs},
    ledger::needs_sender,
};
use alloy_primitives::B256;
use futures_util::{StreamExt, TryStreamExt, stream};
use std::{collections::BTreeMap, sync::Arc};
use tokio::sync::mpsc;

/// Pieces whose senders and times are being looked up, or that wait for the ledger.
const PIECES_QUEUED: usize = 8;
const HEADERS_AT_ONCE: u64 = 128;
const BLOCKS_AT_ONCE: usize = 8;

pub(crate) struct Plan {
    pub(crate) from: u64,
    pub(crate) to: u64,
    /// The node's head.
    pub(crate) head: u64,
    /// The hash that the block before `from` must have.
    pub(crate) parent: Option<B256>,
    pub(crate) filter: Filter,
    /// Whether to look up senders and times, which a comparison of logs does without.
    pub(crate) in_full: bool,
}

/// Consecutive blocks. Those without logs may be left out, except the last.
type Span = Result<Vec<Block>, Fault>;

pub(crate) struct Feed {
    spans: mpsc::Receiver<Task<Span>>,
    _producer: Task<()>,
}

impl Feed {
    /// Call it inside a runtime.
    pub(crate) fn start(panel: Arc<Panel>, plan: Plan) -> Self {
        let (sender, spans) = mpsc::channel(PIECES_QUEUED);
        let producer = Task::spawn(async move {
            let producer = Producer { panel, filter: Arc::new(plan.filter.clone()), in_full: plan.in_full, sender };
            if let Err(fault) = producer.run(&plan).await {
                producer.send(async { Err(fault) }).await;
            }
        });
        Self { spans, _producer: producer }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Block>>, Fault> {
        match self.spans.recv().await {
            Some(span) => span.join().await.map(Some),
            None => Ok(None),
        }
    }
}

struct Producer {
    panel: Arc<Panel>,
    filter: Arc<Filter>,
    in_full: bool,
    sender: mpsc::Sender<Task<Span>>,
}

impl Producer {
    async fn send(&self, span: impl Future<Output = Span> + Send + 'static) {
        // The receiver goes only when this task is being ended too.
        if let Ok(slot) = self.sender.reserve().await {
            slot.send(Task::spawn(span));
        }
    }

    async fn run(&self, plan: &Plan) -> Result<(), Fault> {
        let provider = &self.panel.primary;
        let deepest_near = (plan.head + 1).saturating_sub(provider.trust().window());
        let (mut next, mut parent) = (plan.from, plan.parent);
        if next < deepest_near {
            let anchor = provider.header(plan.to.min(deepest_near - 1)).await?.id();
            if let Some(parent) = parent {
                require_same(provider, provider.header(next).await?.parent_hash, parent)?;
            }
            self.by_range(next, anchor).await?;
            (next, parent) = (anchor.number + 1, Some(anchor.hash));
        }
        while next <= plan.to {
            let numbers: Vec<u64> = (next..=plan.to.min(next + HEADERS_AT_ONCE - 1)).collect();
            let headers = provider.headers(&numbers).await?;
            for header in &headers {
                require_same(provider, header.parent_hash, parent.replace(header.hash).unwrap_or(header.parent_hash))?;
            }
            self.by_hash(&headers).await?;
            next += HEADERS_AT_ONCE;
        }
        Ok(())
    }

    async fn by_range(&self, from: u64, anchor: BlockId) -> Result<(), Fault> {
        let mut scan = Scan::new(Arc::clone(&self.panel), Arc::clone(&self.filter));
        scan.queue(from, anchor.number);
        while let Some(answer) = scan.next().await? {
            self.send(complete(Arc::clone(&self.panel.primary), answer, anchor, self.in_full)).await;
        }
        Ok(())
    }

    async fn by_hash(&self, headers: &[Header]) -> Result<(), Fault> {
        let fetch = async |header: &Header| {
            let logs = self.panel.block_logs(&self.filter, header).await?;
            Ok::<_, Fault>(Block { id: header.id(), logs: logs.into(), ..Block::default() })
        };
        let fetches: Vec<_> = headers.iter().map(fetch).collect();
        let mut groups = stream::iter(fetches).buffered(BLOCKS_AT_ONCE).try_ready_chunks(32);
        while let Some(mut blocks) = groups.try_next().await.map_err(|error| error.1)? {
            let (provider, in_full) = (Arc::clone(&self.panel.primary), self.in_full);
            self.send(async move {
                if in_full {
                    add_senders(&provider, &mut blocks).await?;
                }
                Ok(blocks)
            })
            .await;
        }
        Ok(())
    }
}

fn require_same(provider: &Provider, found: B256, expected: B256) -> Result<(), Fault> {
    if found == expected { Ok(()) } else { Err(provider.fault(Cause::Moved)) }
}

/// Turns a range's logs into blocks, and checks that they are still on the anchor's chain.
async fn complete(provider: Arc<Provider>, answer: Answer, anchor: BlockId, in_full: bool) -> Span {
    let trusts_log_times = !provider.trust().has_bad_log_times;
    let block = |logs: Logs| {
        let Log { block_number: number, block_hash: hash, timestamp, .. } = logs[0];
        Block { id: BlockId { number, hash, timestamp: timestamp.unwrap_or(0) }, logs, ..Block::default() }
    };
    let mut blocks: Vec<Block> = Logs::by_block(answer.logs).into_iter().map(block).collect();
    let untimed = blocks.iter().filter(|block| in_full && (block.id.timestamp == 0 || !trusts_log_times));
    let mut numbers: Vec<u64> = untimed.chain(blocks.last()).map(|block| block.id.number).collect();
    numbers.extend([answer.through, anchor.number]);
    numbers.dedup();

    let senders = async { if in_full { add_senders(&provider, &mut blocks).await } else { Ok(()) } };
    let (headers, ()) = tokio::try_join!(provider.headers(&numbers), senders)?;
    let headers: BTreeMap<u64, BlockId> = headers.iter().map(|header| (header.number, header.id())).collect();
    require_same(&provider, headers[&anchor.number].hash, anchor.hash)?;
    for block in &mut blocks {
        let Some(header) = headers.get(&block.id.number) else { continue };
        require_same(&provider, block.id.hash, header.hash)?;
        if trusts_log_times && ![0, header.timestamp].contains(&block.id.timestamp) {
            provider.trust().has_bad_log_times = true;
            return Err(provider.fault(Cause::Garbled("logs whose time is not their block's".into())));
        }
        block.id = *header;
    }
    if blocks.last().is_none_or(|block| block.id.number < answer.through) {
        blocks.push(Block { id: headers[&answer.through], ..Block::default() });
    }
    Ok(blocks)
}

async fn add_senders(provider: &Provider, blocks: &mut [Block]) -> Result<(), Fault> {
    let mut wanted: Vec<&Log> =
        blocks.iter().flat_map(|block| block.logs.iter()).filter(|log| needs_sender(log)).collect();
    wanted.dedup_by_key(|log| log.tx_hash);
    let senders = provider.senders(&wanted).await?;
    for Block { logs, senders: own, .. } in blocks {
        let transactions = logs.chunk_by(|a, b| a.tx_hash == b.tx_hash).map(|logs| logs[0].tx_hash);
        own.extend(transactions.filter_map(|hash| Some((hash, *senders.get(&hash)?))));
    }
    Ok(())
}
