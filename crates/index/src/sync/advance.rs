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

/// A commit rewrites pages all over the token table, so the wait for the next doubles, from the first to the longest.
const FIRST_COMMIT_WAIT: Duration = Duration::from_secs(1);
const LONGEST_COMMIT_WAIT: Duration = Duration::from_secs(5);

impl Session<'_> {
    /// It may stop short of `to`, when it finds that the fetch must start over.
    pub(super) fn advance(&mut self, to: u64, head: u64) -> Result<()> {
        let (from, parent) = (self.next_block(), self.writer.position().map(|block| block.hash));
        let window = self.source.primary().trust().window();
        if from + window <= head {
            self.ranged = Some((head, window));
        }
        let mut feed = self.feed(Plan { from, to, head, parent, filter: self.watched(), in_full: true });
        let (mut commit_wait, mut committed_at) = (FIRST_COMMIT_WAIT, Instant::now());
        while let Some(blocks) = self.wait(feed.next())?? {
            if self.queue_rechecks()? {
                break;
            }
            if self.pulse.status().phase == Phase::Stalled {
                self.enter(Phase::Syncing, "catching up with the chain");
            }
            let logs: usize = blocks.iter().map(|block| block.logs.len()).sum();
            for block in blocks {
                if let Some(collection) = self.unwatched_collection(&block) {
                    drop(feed);
                    return self.watch(collection, head);
                }
                self.writer.apply(&block)?;
            }
            let block = self.writer.position().map(|block| block.number);
            self.pulse.update(|status| (status.block, status.logs) = (block, status.logs + logs as u64));
            if self.halt.is_none() {
                self.pulse.failures = 0;
            }
            if self.writer.is_full() || committed_at.elapsed() >= commit_wait {
                self.report()?;
                self.writer.start_commit()?;
                (commit_wait, committed_at) = (LONGEST_COMMIT_WAIT.min(2 * commit_wait), Instant::now());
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
