//! What happens once a provider has been caught out: what it gave is fetched again, and compared.

use super::session::Session;
use crate::{
    Contradiction, Phase, Result,
    block::digest,
    source::{Header, Plan},
    store::HeldBlock,
};
use std::time::{Duration, Instant};

/// A contradiction that has not been got past.
pub(super) struct Halt {
    contradiction: Contradiction,
    since: Instant,
    /// Its cause may lie in any earlier block, so the whole history is checked again, ever more rarely.
    next_recheck: Instant,
}

impl Halt {
    pub(super) fn retry_to(&self) -> u64 {
        self.contradiction.block
    }
}

impl Session<'_> {
    /// Gives the pause before the next try.
    pub(super) fn on_contradiction(&mut self, contradiction: Contradiction) -> Result<Duration> {
        let (now, block) = (Instant::now(), contradiction.block);
        self.source.primary().trust().is_caught = true;
        self.pulse.enter(Phase::Halted, &contradiction.to_string());
        match &mut self.halt {
            Some(halt) if halt.contradiction == contradiction => {
                if now >= halt.next_recheck {
                    self.queue_recheck(self.deployment.block)?;
                }
                self.build_indexes()?;
            }
            _ => {
                self.halt = Some(Halt { contradiction, since: now, next_recheck: now });
                self.pulse.update(|status| {
                    (status.halted_at, status.contradictions) = (Some(block), status.contradictions + 1)
                });
                self.queue_recheck(self.deployment.block)?;
            }
        }
        self.queue_rechecks()?;
        self.fail_over();
        Ok(self.pulse.backoff())
    }

    pub(super) fn lift_halt(&mut self) {
        if let Some(halt) = self.halt.take() {
            self.pulse.update(|status| status.halted_at = None);
            self.enter(Phase::Syncing, &format!("the contradiction in block {} is gone", halt.contradiction.block));
        }
    }

    /// Queues what the latest evidence calls for, and says whether anything is queued.
    pub(super) fn queue_rechecks(&mut self) -> Result<bool> {
        let mut is_newly_caught = false;
        for provider in self.source.providers() {
            let mut trust = provider.trust();
            if trust.is_caught && !std::mem::replace(&mut trust.is_recheck_queued, true) {
                tracing::warn!("{} has lost or altered logs; cross-checking it from now on", provider.label());
                is_newly_caught = true;
            }
        }
        if is_newly_caught {
            self.queue_recheck(self.deployment.block)?;
        }
        // A replica that lags by more than we allowed for may have clipped our last ranges.
        let window = self.source.primary().trust().window();
        if let Some((head, _)) = self.ranged.filter(|(_, allowed)| window > 2 * allowed) {
            self.ranged = Some((head, window));
            self.queue_recheck(head.saturating_sub(window).max(self.deployment.block + 1))?;
        }
        Ok(self.notes.recheck_from.is_some())
    }

    fn queue_recheck(&mut self, from: u64) -> Result<()> {
        self.notes.recheck_from = Some(self.notes.recheck_from.map_or(from, |queued| queued.min(from)));
        self.writer.set(&self.notes)
    }

    /// Does the queued recheck, and takes back everything from the first block that differs.
    pub(super) fn recheck(&mut self, head: &Header) -> Result<()> {
        self.queue_rechecks()?;
        let Some(from) = self.notes.recheck_from else { return Ok(()) };
        let started = Instant::now();
        if let Some(position) = self.writer.position().filter(|position| position.number >= from) {
            self.enter(Phase::Syncing, "checking earlier blocks again");
            self.report()?;
            if let Some(block) = self.first_difference(from, position.number, head.number)? {
                self.unwind(block, "an earlier answer was wrong")?;
            }
        }
        if let Some(halt) = &mut self.halt {
            halt.next_recheck = Instant::now() + (started.elapsed() * 10).max(halt.since.elapsed() / 2);
        }
        self.notes.recheck_from = None;
        self.writer.set(&self.notes)
    }

    fn first_difference(&mut self, mut from: u64, to: u64, head: u64) -> Result<Option<u64>> {
        let mut feed = self.feed(Plan { from, to, head, parent: None, filter: self.watched(), in_full: false });
        while let Some(blocks) = self.wait(feed.next())?? {
            let through = blocks.last().map_or(to, |block| block.id.number);
            let held = self.writer.held_with_logs(from..=through)?;
            let fetched: Vec<HeldBlock> = (blocks.iter().filter(|block| !block.logs.is_empty()))
                .map(|block| HeldBlock { number: block.id.number, hash: block.id.hash, digest: digest(&block.logs) })
                .collect();
            let alike = held.iter().zip(&fetched).take_while(|(held, fetched)| held == fetched).count();
            if let Some(block) =
                [held.get(alike), fetched.get(alike)].into_iter().flatten().map(|block| block.number).min()
            {
                return Ok(Some(block));
            }
            from = through + 1;
            self.report()?;
        }
        Ok(None)
    }
}
