//! Whole blocks, in order and all from one chain.
//!
//! Deep blocks are fetched by range. One header at the end of them, the anchor, is fetched first and looked up again
//! after each piece, so a reorg in between cannot mix two chains. Blocks near the head are fetched by hash, parent to
//! child.

use super::{Block, BlockId, FetchedLogs, Header, Log, LogFilter, LogSource, Logs, Node, Scan, task::Task};
use crate::{Cause, Fault};
use alloy_primitives::B256;
use futures_util::{StreamExt, TryStreamExt, stream};
use std::{collections::BTreeMap, sync::Arc};
use tokio::sync::mpsc;

/// Spans whose senders and times are being looked up, or that wait for the caller.
const SPANS_QUEUED: usize = 8;
const HEADERS_AT_ONCE: u64 = 128;
const BLOCKS_AT_ONCE: usize = 8;
const MOST_BLOCKS_IN_A_SPAN_BY_HASH: usize = 32;

/// Which blocks a [`BlockStream`] gives, and what of them.
#[derive(Clone, Debug)]
pub struct BlockRequest {
    /// The first block.
    pub from: u64,
    /// The last block.
    pub to: u64,
    /// The node's head.
    pub head: u64,
    /// The hash that the block before `from` must have.
    pub parent: Option<B256>,
    /// The logs that are wanted.
    pub filter: LogFilter,
    /// What is wanted besides the logs.
    pub detail: Detail,
}

/// What a [`BlockStream`] looks up besides logs.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    /// No senders, and a block's time may be 0 or wrong. This is enough to compare logs.
    LogsOnly,
    /// Every block's time, and some senders.
    Full {
        /// Whether the sender of a log's transaction is wanted.
        needs_sender: fn(&Log) -> bool,
    },
}

/// Consecutive blocks. Blocks without logs may be left out, except the last.
type Span = Vec<Block>;

/// Fetches blocks ahead of its reader. Dropping the stream ends its fetches.
pub struct BlockStream {
    spans: mpsc::Receiver<Task<Result<Span, Fault>>>,
    _producer: Task<()>,
}

impl BlockStream {
    /// Starts fetching with a [`LogFetcher`](crate::LogFetcher). This must be called inside a Tokio runtime.
    #[expect(private_bounds, reason = "the trait only keeps this layer from depending on the one above")]
    pub fn start(fetcher: Arc<impl LogSource>, request: BlockRequest) -> Self {
        let (sender, spans) = mpsc::channel(SPANS_QUEUED);
        let filter = Arc::new(request.filter.clone());
        let producer = Producer { source: fetcher, filter, detail: request.detail, spans: sender };
        let task = Task::spawn(async move {
            if let Err(fault) = producer.run(&request).await {
                producer.send(async { Err(fault) }).await;
            }
        });
        Self { spans, _producer: task }
    }

    /// The next consecutive blocks, or `None` at the end. Blocks without logs may be left out, except the last.
    pub async fn next(&mut self) -> Result<Option<Vec<Block>>, Fault> {
        match self.spans.recv().await {
            Some(span) => span.join().await.map(Some),
            None => Ok(None),
        }
    }
}

struct Producer<S> {
    source: Arc<S>,
    filter: Arc<LogFilter>,
    detail: Detail,
    spans: mpsc::Sender<Task<Result<Span, Fault>>>,
}

impl<S: LogSource> Producer<S> {
    async fn run(&self, request: &BlockRequest) -> Result<(), Fault> {
        let node = self.source.node();
        let first_near_head = (request.head + 1).saturating_sub(self.source.evidence().lag_window());
        let mut next = request.from;
        let mut parent = request.parent;
        if next < first_near_head {
            let anchor = node.header(request.to.min(first_near_head - 1)).await?.id();
            if let Some(parent) = parent {
                let first = node.header(next).await?;
                require_same(node, first.parent_hash, parent)?;
            }
            self.by_range(next, anchor).await?;
            next = anchor.number + 1;
            parent = Some(anchor.hash);
        }
        while next <= request.to {
            let numbers: Vec<u64> = (next..=request.to.min(next + HEADERS_AT_ONCE - 1)).collect();
            let headers = node.headers(&numbers).await?;
            for header in &headers {
                if let Some(parent) = parent {
                    require_same(node, header.parent_hash, parent)?;
                }
                parent = Some(header.hash);
            }
            self.by_hash(&headers).await?;
            next += HEADERS_AT_ONCE;
        }
        Ok(())
    }

    async fn by_range(&self, from: u64, anchor: BlockId) -> Result<(), Fault> {
        let mut scan = Scan::new(Arc::clone(&self.source), Arc::clone(&self.filter), vec![from..=anchor.number]);
        while let Some(fetched) = scan.next().await? {
            self.send(span_of_range(Arc::clone(&self.source), fetched, anchor, self.detail)).await;
        }
        Ok(())
    }

    async fn by_hash(&self, headers: &[Header]) -> Result<(), Fault> {
        let fetches: Vec<_> = headers.iter().map(|header| self.block(header)).collect();
        let mut spans = stream::iter(fetches).buffered(BLOCKS_AT_ONCE).try_ready_chunks(MOST_BLOCKS_IN_A_SPAN_BY_HASH);
        while let Some(mut blocks) = spans.try_next().await.map_err(|error| error.1)? {
            let source = Arc::clone(&self.source);
            let detail = self.detail;
            self.send(async move {
                add_senders(source.node(), &mut blocks, detail).await?;
                Ok(blocks)
            })
            .await;
        }
        Ok(())
    }

    async fn block(&self, header: &Header) -> Result<Block, Fault> {
        let logs = self.source.block_logs(&self.filter, header).await?;
        Ok(Block { id: header.id(), logs: logs.into(), ..Block::default() })
    }

    /// Waits for room in the queue, and then starts the work on a span.
    async fn send(&self, span: impl Future<Output = Result<Span, Fault>> + Send + 'static) {
        // The receiver goes only when this task is being ended too.
        if let Ok(slot) = self.spans.reserve().await {
            slot.send(Task::spawn(span));
        }
    }
}

fn require_same(node: &Node, found: B256, expected: B256) -> Result<(), Fault> {
    if found == expected { Ok(()) } else { Err(node.fault(Cause::Moved)) }
}

/// Turns a range's logs into blocks, and checks that they are still on the anchor's chain.
async fn span_of_range(
    source: Arc<impl LogSource>,
    fetched: FetchedLogs,
    anchor: BlockId,
    detail: Detail,
) -> Result<Span, Fault> {
    let node = source.node();
    let trusts_log_times = source.evidence().trusts_log_times();
    let mut blocks: Vec<Block> = Logs::split_by_block(fetched.logs).into_iter().map(block_of_logs).collect();

    let needs_time =
        |block: &&Block| matches!(detail, Detail::Full { .. }) && (block.id.timestamp == 0 || !trusts_log_times);
    // The last block's header is always fetched, as a sample of the hashes and times in the logs.
    let mut numbers: Vec<u64> =
        blocks.iter().filter(needs_time).chain(blocks.last()).map(|block| block.id.number).collect();
    numbers.extend([fetched.through, anchor.number]);
    numbers.dedup();
    let (headers, ()) = tokio::try_join!(node.headers(&numbers), add_senders(node, &mut blocks, detail))?;
    let headers: BTreeMap<u64, BlockId> = headers.iter().map(|header| (header.number, header.id())).collect();

    require_same(node, headers[&anchor.number].hash, anchor.hash)?;
    for block in &mut blocks {
        let Some(header) = headers.get(&block.id.number) else { continue };
        require_same(node, block.id.hash, header.hash)?;
        if trusts_log_times && block.id.timestamp != 0 && block.id.timestamp != header.timestamp {
            source.evidence().saw_wrong_log_time();
            return Err(node.fault(Cause::Garbled("logs whose time is not their block's".into())));
        }
        block.id = *header;
    }
    if blocks.last().is_none_or(|block| block.id.number < fetched.through) {
        blocks.push(Block { id: headers[&fetched.through], ..Block::default() });
    }
    Ok(blocks)
}

/// A block as its logs describe it. Its time is 0 if they have none.
fn block_of_logs(logs: Logs) -> Block {
    let first = &logs[0];
    let id = BlockId { number: first.block_number, hash: first.block_hash, timestamp: first.timestamp.unwrap_or(0) };
    Block { id, logs, ..Block::default() }
}

/// Looks up the senders that `detail` asks for.
async fn add_senders(node: &Node, blocks: &mut [Block], detail: Detail) -> Result<(), Fault> {
    let Detail::Full { needs_sender } = detail else { return Ok(()) };
    let mut wanted: Vec<&Log> =
        blocks.iter().flat_map(|block| block.logs.iter()).filter(|log| needs_sender(log)).collect();
    wanted.dedup_by_key(|log| log.tx_hash);
    let senders = node.senders(&wanted).await?;
    for block in blocks {
        for transaction in block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash) {
            let hash = transaction[0].tx_hash;
            if let Some(sender) = senders.get(&hash) {
                block.senders.insert(hash, *sender);
            }
        }
    }
    Ok(())
}
