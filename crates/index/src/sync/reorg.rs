//! Taking blocks back. On anyone else's node, only a difference at a height that we hold is a reason to.

use super::{identity::another_chain, session::Session};
use crate::{
    BlockId, Phase, Result,
    source::{Header, NEAR_HEAD, Plan, first_mint_in},
};
use std::time::Duration;

/// How long to search a node that has not reached our deployment for one of its own.
const SEARCH_PATIENCE: Duration = Duration::from_secs(3);

impl Session<'_> {
    pub(super) fn undo_reorg(&mut self, head: &Header) -> Result<()> {
        let Some(position) = self.writer.position() else { return Ok(()) };
        if head.hash == position.hash || head.parent_hash == position.hash {
            self.is_same_chain = true;
            return Ok(());
        }
        let Some(newest) = self.writer.held_at_or_below(head.number)? else {
            return self.refuse_another_deployment(head);
        };
        if newest.hash != head.hash && !self.is_canonical(newest)? {
            let from = self.fork_point(newest, head)?;
            self.is_same_chain = true;
            return self.unwind(from, "the chain has reorganised");
        }
        self.is_same_chain = true;
        if self.options.owns_node && head.number < position.number {
            return self.unwind(newest.number + 1, "the chain has gone back");
        }
        if newest.number < head.number && head.number < position.number && self.has_logs_after(newest, head)? {
            return self.unwind(newest.number + 1, "the chain has reorganised");
        }
        Ok(())
    }

    pub(super) fn unwind(&mut self, from_block: u64, reason: &str) -> Result<()> {
        let depth = self.next_block().saturating_sub(from_block);
        tracing::warn!(from_block, depth, "{reason}; taking blocks back");
        if depth > NEAR_HEAD {
            self.enter(Phase::Syncing, reason);
        }
        self.writer.unwind(from_block)?;
        self.pulse.update(|status| status.unwinds += 1);
        self.report()
    }

    fn is_canonical(&mut self, block: BlockId) -> Result<bool> {
        let provider = self.source.primary();
        Ok(self.wait(provider.header(block.number))??.hash == block.hash)
    }

    /// The block after the newest held one that the node still has. It steps back by doubling, then bisects.
    fn fork_point(&mut self, mut stale: BlockId, head: &Header) -> Result<u64> {
        let (start, mut stride) = (self.deployment.block, 1);
        let mut shared = loop {
            let held = self.writer.held_at_or_below(stale.number.saturating_sub(stride).max(start))?;
            match held.filter(|held| held.number < stale.number) {
                Some(held) if self.is_canonical(held)? => break held.number,
                Some(held) => (stale, stride) = (held, stride * 2),
                None => return self.require_same_deployment(head).map(|()| start),
            }
        };
        // Nothing held in `shared + 1..=searched` remains to be tried.
        let mut searched = shared;
        while searched + 1 < stale.number {
            let middle = searched.midpoint(stale.number);
            match self.writer.held_at_or_below(middle)?.filter(|held| held.number > searched) {
                Some(held) if !self.is_canonical(held)? => stale = held,
                held => (shared, searched) = (held.map_or(shared, |held| held.number), middle),
            }
        }
        Ok(shared + 1)
    }

    /// With no block in common, it is a reorg only if the contract still begins where ours does.
    fn require_same_deployment(&mut self, head: &Header) -> Result<()> {
        let (panel, start) = (self.source.panel(), self.deployment.block);
        match self.wait(first_mint_in(panel, self.deployment.address, start, head.number.min(start)))?? {
            Some(_) => Ok(()),
            None => Err(another_chain(&self.options.location, &format!("the node has no deployment in block {start}"))),
        }
    }

    /// A node below our deployment is either catching up or on another chain with the same id.
    fn refuse_another_deployment(&mut self, head: &Header) -> Result<()> {
        if std::mem::replace(&mut self.has_looked_for_another_deployment, true) {
            return Ok(());
        }
        let search = first_mint_in(self.source.panel(), self.deployment.address, 0, head.number);
        match self.wait(async { tokio::time::timeout(SEARCH_PATIENCE, search).await })? {
            Ok(Ok(Some(block))) => {
                let evidence =
                    format!("its deployment is in block {}, and the node's in block {block}", self.deployment.block);
                Err(another_chain(&self.options.location, &evidence))
            }
            _ => Ok(()),
        }
    }

    /// On a shorter chain the fork may lie in blocks that we passed as empty. Logs there give it away.
    fn has_logs_after(&mut self, shared: BlockId, head: &Header) -> Result<bool> {
        let (from, to, parent) = (shared.number + 1, head.number, Some(shared.hash));
        let mut feed = self.feed(Plan { from, to, head: to, parent, filter: self.watched(), in_full: false });
        while let Some(blocks) = self.wait(feed.next())?? {
            if blocks.iter().any(|block| !block.logs.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
