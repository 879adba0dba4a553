//! Turning the replies about a range into whole blocks, and checking them against the node's headers.

use super::{Block, BlockId, Detail, FetchedLogs, Log, LogFilter, LogSource, Logs, Node};
use crate::{Cause, Fault};
use alloy_primitives::B256;
use std::{collections::BTreeMap, mem, ops::RangeInclusive, sync::Arc, time::Duration};
use tokio::time::Instant;

/// Checking a span takes about five calls, so replies are gathered until they hold enough logs. A fault loses the spans
/// that are under way, so a fetch begins with small ones, and each is a quarter larger than the last.
const ENOUGH_LOGS: RangeInclusive<usize> = 1_000..=10_000;
/// A span also ends with this many replies, …
const ENOUGH_PIECES: usize = 256;
/// … or when its first has waited for this long.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Consecutive blocks. Blocks without logs may be left out, except the last.
pub(super) type Span = Vec<Block>;

/// Consecutive replies that are not yet a span.
pub(super) struct Pieces {
    from: u64,
    replies: Vec<FetchedLogs>,
    logs: usize,
    enough_logs: usize,
    since: Instant,
}

impl Pieces {
    pub(super) fn starting_at(from: u64) -> Self {
        Self { from, replies: Vec::new(), logs: 0, enough_logs: *ENOUGH_LOGS.start(), since: Instant::now() }
    }

    /// Adds the next reply, and says whether there is now enough for a span.
    pub(super) fn add(&mut self, reply: FetchedLogs) -> bool {
        self.logs += reply.logs.len();
        self.replies.push(reply);
        self.logs >= self.enough_logs || self.replies.len() >= ENOUGH_PIECES || self.since.elapsed() >= LONGEST_WAIT
    }

    /// Takes the replies so far, if there are any.
    pub(super) fn take(&mut self) -> Option<Self> {
        let next = self.replies.last()?.through + 1;
        let enough_logs = (self.enough_logs * 5 / 4).min(*ENOUGH_LOGS.end());
        Some(mem::replace(self, Self { enough_logs, ..Self::starting_at(next) }))
    }

    /// The blocks with logs, and the last block covered.
    fn into_blocks(self) -> (Vec<Block>, u64) {
        let through = self.replies.last().map_or(self.from, |reply| reply.through);
        let runs = self.replies.into_iter().flat_map(|reply| Logs::split_by_block(reply.logs));
        (runs.map(block_of_logs).collect(), through)
    }

    pub(super) fn into_unchecked_span(self) -> Span {
        let (blocks, through) = self.into_blocks();
        ending_with(blocks, BlockId { number: through, ..BlockId::default() })
    }

    /// Checks that the node still holds these blocks, and that they are still on the anchor's chain.
    pub(super) async fn into_span(
        self,
        source: Arc<impl LogSource>,
        filter: Arc<LogFilter>,
        anchor: BlockId,
        detail: Detail,
    ) -> Result<Span, Fault> {
        let node = source.node();
        let trusts_log_times = source.evidence().trusts_log_times();
        let from = self.from;
        let (mut blocks, through) = self.into_blocks();

        let needs_time =
            |block: &&Block| matches!(detail, Detail::Full { .. }) && (block.id.timestamp == 0 || !trusts_log_times);
        // The last block's header is always fetched, as a sample of the hashes and times in the logs.
        let mut numbers: Vec<u64> =
            blocks.iter().filter(needs_time).chain(blocks.last()).map(|block| block.id.number).collect();
        numbers.extend([through, anchor.number]);
        numbers.dedup();
        // A log shows that the node holds its block and all after it. The silence before the first needs a proof.
        let starts_in_silence = blocks.first().is_none_or(|block| block.id.number > from);
        let proof = async { if starts_in_silence { node.show_receipts(&filter, from).await } else { Ok(()) } };
        let (headers, (), ()) =
            tokio::try_join!(node.headers(&numbers), add_senders(node, &mut blocks, detail), proof)?;
        let headers: BTreeMap<u64, BlockId> = headers.iter().map(|header| (header.number, header.id())).collect();

        require_same(node, headers[&anchor.number].hash, anchor.hash)?;
        for block in &mut blocks {
            let Some(header) = headers.get(&block.id.number) else { continue };
            require_same(node, block.id.hash, header.hash)?;
            if trusts_log_times && block.id.timestamp != 0 && block.id.timestamp != header.timestamp {
                source.evidence().saw_wrong_log_time();
                let what = format!("logs of block {} whose blockTimestamp is not their block's", header.number);
                return Err(node.fault(Cause::Garbled(what)));
            }
            block.id = *header;
        }
        Ok(ending_with(blocks, headers[&through]))
    }
}

fn ending_with(mut blocks: Vec<Block>, last: BlockId) -> Span {
    if blocks.last().is_none_or(|block| block.id.number < last.number) {
        blocks.push(Block { id: last, ..Block::default() });
    }
    blocks
}

pub(super) fn require_same(node: &Node, found: B256, expected: B256) -> Result<(), Fault> {
    if found == expected { Ok(()) } else { Err(node.fault(Cause::Moved)) }
}

/// A block as its logs describe it. Its time is 0 if they have none.
fn block_of_logs(logs: Logs) -> Block {
    let first = &logs[0];
    let id = BlockId { number: first.block_number, hash: first.block_hash, timestamp: first.timestamp.unwrap_or(0) };
    Block { id, logs, ..Block::default() }
}

/// Looks up the senders that `detail` asks for.
pub(super) async fn add_senders(node: &Node, blocks: &mut [Block], detail: Detail) -> Result<(), Fault> {
    let Detail::Full { needs_sender } = detail else { return Ok(()) };
    let transactions = blocks.iter().flat_map(|block| block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash));
    let wanted: Vec<&Log> = transactions.filter(|logs| needs_sender(logs)).map(|logs| &logs[0]).collect();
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
