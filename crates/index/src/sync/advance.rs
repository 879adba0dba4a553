//! Applying new blocks.

use super::session::Session;
use crate::{
    Phase, Result,
    block::Block,
    source::{Filter, Plan},
};
use alloy_primitives::Address;
use alloy_sol_types::SolEvent;
use shapes_protocol::abi::IShapes::CollectionUpdated;
use std::time::{Duration, Instant};

/// A commit costs a flush to disk and its rows wait in memory, so it holds up to this many logs, or this much time.
const LOGS_PER_COMMIT: usize = 30_000;
const TIME_PER_COMMIT: Duration = Duration::from_secs(1);

impl Session<'_> {
    /// It may stop short of `to`, when it finds that the fetch must start over.
    pub(super) fn advance(&mut self, to: u64, head: u64) -> Result<()> {
        let (from, parent) = (self.next_block(), self.writer.position().map(|block| block.hash));
        let window = self.source.primary().trust().window();
        if from + window <= head {
            self.ranged = Some((head, window));
        }
        let mut feed = self.feed(Plan { from, to, head, parent, filter: self.watched(), in_full: true });
        let (mut logs, mut committed_at) = (0, Instant::now());
        while let Some(blocks) = self.wait(feed.next())?? {
            if self.queue_rechecks()? {
                break;
            }
            if self.pulse.status().phase == Phase::Stalled {
                self.enter(Phase::Syncing, "catching up with the chain");
            }
            for block in blocks {
                if let Some(collection) = self.unwatched_collection(&block) {
                    drop(feed);
                    return self.watch(collection, head);
                }
                self.writer.apply(&block)?;
                logs += block.logs.len();
                self.pulse.update(|status| status.logs += block.logs.len() as u64);
            }
            if self.halt.is_none() {
                self.pulse.failures = 0;
            }
            if logs >= LOGS_PER_COMMIT || committed_at.elapsed() >= TIME_PER_COMMIT {
                self.writer.start_commit()?;
                self.report()?;
                (logs, committed_at) = (0, Instant::now());
            }
        }
        self.commit()
    }

    fn unwatched_collection(&self, block: &Block) -> Option<Address> {
        let updates = block.logs.iter().filter(|log| log.is(CollectionUpdated::SIGNATURE_HASH));
        let mut named = updates.filter_map(|log| log.topics.get(1)).map(|topic| Address::from_word(*topic));
        named.find(|collection| !self.notes.collections.contains(collection))
    }

    /// A collection can change its text before it is set. If it did, those blocks are indexed again with its logs.
    fn watch(&mut self, collection: Address, head: u64) -> Result<()> {
        self.commit()?;
        if let Some(position) = self.writer.position() {
            let (from, to, filter) = (self.deployment.block, position.number, Filter::Text(collection));
            let mut feed = self.feed(Plan { from, to, head, parent: None, filter, in_full: false });
            while let Some(blocks) = self.wait(feed.next())?? {
                if let Some(first) = blocks.iter().find(|block| !block.logs.is_empty()) {
                    self.unwind(first.id.number, "a new collection had changed its text before")?;
                    break;
                }
            }
        }
        self.notes.collections.insert(collection);
        self.initial_values_due = Some(Instant::now());
        self.writer.set(&self.notes)
    }
}
