//! Which custodian that lags is taken on next, and when. None of them holds Shapes up for long.

use super::{Situation, Tracked};
use crate::{Audit, Incomplete, contracts::audit::Scope, custody::Followed};
use alloy_primitives::Address;
use std::{
    collections::BTreeMap,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// After a setback, the wait for the next try doubles from the first to the longest.
const FIRST_DELAY: Duration = Duration::from_millis(250);
const LONGEST_DELAY: Duration = Duration::from_secs(600);
/// Blocks that no node has are seldom there a moment later.
const LACK_DELAY: Duration = Duration::from_secs(60);
/// A backfill that ends within this time is waited for, so that a ready index seldom has incomplete lists.
const LONGEST_WAIT_FOR_READY: Duration = Duration::from_secs(60);

/// Why a backfill did not get past a block.
#[derive(Clone, Debug)]
pub(super) enum Setback {
    /// No node has the blocks.
    Lack(String),
    /// The logs break the rules, or are not those that the index holds.
    Logs(String),
    Fault(String),
}

impl Setback {
    fn words(&self) -> &str {
        let (Self::Lack(words) | Self::Logs(words) | Self::Fault(words)) = self;
        words
    }

    /// After so many in a row, nothing waits for the custodian any more. It is still tried.
    fn patience(&self) -> u32 {
        match self {
            Self::Lack(_) => 1,
            Self::Logs(_) => 3,
            Self::Fault(_) => 8,
        }
    }
}

#[derive(Debug)]
struct Failures {
    /// The block that was not got past.
    block: u64,
    last: Setback,
    count: u32,
    retry_at: Instant,
}

/// The first blocks to fetch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub(super) from: u64,
    /// The block has a contradiction, so none beyond it is of use.
    pub(super) is_stop: bool,
    /// The last block to take from the archive, if that has them and has not failed.
    pub(super) archived_through: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Backfills {
    custodians: Vec<Tracked>,
    failures: BTreeMap<Address, Failures>,
    /// Since when some custodian has lagged.
    since: Option<Instant>,
}

impl Backfills {
    /// Takes in how far each custodian has come, and gives the number of new contradictions.
    pub(super) fn observe(&mut self, situation: &Situation) -> u64 {
        let mut contradictions = 0;
        for Tracked { followed, .. } in &situation.custodians {
            let is_known = self.custodians.iter().any(|known| known.followed == *followed);
            if let Some(stop) = followed.stop.as_ref().filter(|_| !is_known) {
                tracing::error!("the rows of {} stop, while Shapes go on: {}", followed.custodian, stop.words);
                contradictions += 1;
            }
        }
        self.custodians.clone_from(&situation.custodians);
        let lacks = |address: &Address, block| {
            let mut all = situation.custodians.iter().map(|it| &it.followed);
            all.any(|it| it.custodian.address == *address && it.lacks_from == Some(block))
        };
        self.failures.retain(|address, failures| lacks(address, failures.block));
        let is_lagging = self.lagging().next().is_some();
        self.since = is_lagging.then(|| self.since.unwrap_or(situation.now));
        contradictions
    }

    /// Each with the first block that it lacks.
    fn lagging(&self) -> impl Iterator<Item = (u64, &Tracked)> {
        self.custodians.iter().filter_map(|tracked| Some((tracked.followed.lacks_from?, tracked)))
    }

    fn failures_of(&self, followed: &Followed) -> Option<&Failures> {
        self.failures.get(&followed.custodian.address)
    }

    pub(super) fn due(&self, now: Instant) -> Option<Due> {
        let is_due = |tracked: &Tracked| self.failures_of(&tracked.followed).is_none_or(|it| it.retry_at <= now);
        let (from, Tracked { followed, archive_end }) =
            self.lagging().filter(|(_, tracked)| is_due(tracked)).min_by_key(|(from, _)| *from)?;
        let is_untried = followed.stop.is_none() && self.failures_of(followed).is_none();
        let archived_through = (is_untried && from < *archive_end).then(|| archive_end - 1);
        Some(Due { from, is_stop: followed.stop.is_some(), archived_through })
    }

    /// When the next try is, if any custodian lags.
    pub(super) fn due_at(&self, now: Instant) -> Option<Instant> {
        self.lagging().map(|(_, tracked)| self.failures_of(&tracked.followed).map_or(now, |it| it.retry_at)).min()
    }

    /// A contradiction that a custodian has met among these blocks.
    pub(super) fn stop_among(&self, blocks: RangeInclusive<u64>) -> Option<&str> {
        let mut lagging = self.lagging().filter(|(from, _)| blocks.contains(from));
        lagging.find_map(|(_, tracked)| Some(tracked.followed.stop.as_ref()?.words.as_str()))
    }

    /// Whether some custodian goes on from this block.
    pub(super) fn needs(&self, block: u64) -> bool {
        self.lagging().any(|(from, _)| from == block)
    }

    /// Whether this block's logs have been a setback before.
    pub(super) fn has_doubted(&self, block: u64) -> bool {
        self.failures.values().any(|it| it.block == block && matches!(it.last, Setback::Logs(_)))
    }

    /// Puts off each custodian that was to get past one of these blocks, and has not.
    pub(super) fn put_off(&mut self, blocks: RangeInclusive<u64>, setback: &Setback, now: Instant) {
        let stuck: Vec<(u64, Followed)> = self
            .lagging()
            .filter(|(from, _)| blocks.contains(from))
            .map(|(from, it)| (from, it.followed.clone()))
            .collect();
        for (block, Followed { custodian, stop, .. }) in stuck {
            let count = self.failures.get(&custodian.address).map_or(1, |failures| failures.count.saturating_add(1));
            if count == setback.patience() && stop.is_none() {
                tracing::warn!("the rows of {custodian} stay incomplete for now: {}", setback.words());
            }
            let first = if matches!(setback, Setback::Lack(_)) { LACK_DELAY } else { FIRST_DELAY };
            let retry_at = now + LONGEST_DELAY.min(first * (1 << (count - 1).min(12)));
            self.failures.insert(custodian.address, Failures { block, last: setback.clone(), count, retry_at });
        }
    }

    /// Whether a custodian lags that has not been given up on.
    pub(super) fn has_work(&self) -> bool {
        let is_hopeful = |failures: &Failures| failures.count < failures.last.patience();
        self.lagging().any(|(_, tracked)| self.failures_of(&tracked.followed).is_none_or(is_hopeful))
    }

    pub(super) fn holds_readiness_up(&self, now: Instant) -> bool {
        self.has_work() && self.since.is_some_and(|since| now - since < LONGEST_WAIT_FOR_READY)
    }

    /// A custodian whose earlier logs may be wrong: what to ask the contract about, and the blocks that it has rows of.
    pub(super) fn suspect(&self, audit: &Audit) -> Option<(Scope, RangeInclusive<u64>)> {
        self.custodians.iter().find_map(|Tracked { followed, .. }| {
            let dispute = audit.disputes.get(&followed.custodian.address).map(|it| (it.token, it.block));
            // Most contradictions go with a second fetch of their own block.
            let stop = followed.stop.as_ref().zip(self.failures_of(followed));
            let (holding, last) =
                dispute.or(stop.map(|(stop, failures)| (stop.holding, failures.block.saturating_sub(1))))?;
            let scope = Scope::Holding(followed.custodian.address, holding.unwrap_or(0));
            Some((scope, followed.custodian.first_block..=last)).filter(|(_, blocks)| !blocks.is_empty())
        })
    }

    pub(super) fn incomplete(&self, audit: &Audit) -> Vec<Incomplete> {
        let incomplete = |Tracked { followed, .. }: &Tracked| {
            Incomplete::of(followed, audit, self.failures_of(followed).map(|failures| failures.last.words()))
        };
        self.custodians.iter().filter_map(incomplete).collect()
    }
}
