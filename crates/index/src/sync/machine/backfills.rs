//! Which rows that lag are taken on next, and when: a custodian's, or the movements. None holds Shapes up for long.

use super::{Situation, Tracked};
use crate::{
    Audit, Incomplete,
    contracts::audit::Scope,
    custody::{Custodian, Stop},
    shapes::MovementGap,
};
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
pub(super) enum BackfillFailure {
    /// No node has the blocks.
    Lack(String),
    /// The logs break the rules, or are not those that the index holds.
    Logs(String),
    Fault(String),
}

impl BackfillFailure {
    fn words(&self) -> &str {
        let (Self::Lack(words) | Self::Logs(words) | Self::Fault(words)) = self;
        words
    }

    /// After so many in a row, nothing waits for the rows any more. They are still tried.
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
    last: BackfillFailure,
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

/// Rows that lack some of the held blocks.
#[derive(Clone, Debug)]
struct Lag {
    /// `None` for the movements.
    custodian: Option<Custodian>,
    /// The first block that they lack.
    from: u64,
    /// The contradiction in that block, if one was met.
    stop: Option<Stop>,
    /// The archive to start from has their logs of all blocks before this one.
    archive_end: u64,
}

impl Lag {
    fn all(situation: &Situation) -> Vec<Self> {
        let of_custodians = situation.custodians.iter().filter_map(|Tracked { followed, archive_end }| {
            let custodian = Some(followed.custodian);
            Some(Self { custodian, from: followed.lacks_from?, stop: followed.stop.clone(), archive_end: *archive_end })
        });
        let archive_end = situation.archive_end;
        let of_movements =
            situation.movement_gap.map(|gap| Self { custodian: None, from: gap.from, stop: None, archive_end });
        of_custodians.chain(of_movements).collect()
    }

    fn key(&self) -> Option<Address> {
        self.custodian.map(|custodian| custodian.address)
    }
}

#[derive(Debug, Default)]
pub(super) struct Backfills {
    custodians: Vec<Tracked>,
    movement_gap: Option<MovementGap>,
    lags: Vec<Lag>,
    /// By [`Lag::key`].
    failures: BTreeMap<Option<Address>, Failures>,
    /// Since when some rows have lagged.
    since: Option<Instant>,
}

impl Backfills {
    /// Takes in how far all rows have come, and gives the number of new contradictions.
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
        self.movement_gap = situation.movement_gap;
        self.lags = Lag::all(situation);
        self.failures
            .retain(|key, failures| self.lags.iter().any(|lag| lag.key() == *key && lag.from == failures.block));
        self.since = (!self.lags.is_empty()).then(|| self.since.unwrap_or(situation.now));
        contradictions
    }

    fn failures_of(&self, lag: &Lag) -> Option<&Failures> {
        self.failures.get(&lag.key())
    }

    pub(super) fn due(&self, now: Instant) -> Option<Due> {
        let is_due = |lag: &&Lag| self.failures_of(lag).is_none_or(|it| it.retry_at <= now);
        let lag = self.lags.iter().filter(is_due).min_by_key(|lag| lag.from)?;
        let is_untried = lag.stop.is_none() && self.failures_of(lag).is_none();
        let archived_through = (is_untried && lag.from < lag.archive_end).then(|| lag.archive_end - 1);
        Some(Due { from: lag.from, is_stop: lag.stop.is_some(), archived_through })
    }

    /// When the next try is, if any rows lag.
    pub(super) fn due_at(&self, now: Instant) -> Option<Instant> {
        self.lags.iter().map(|lag| self.failures_of(lag).map_or(now, |it| it.retry_at)).min()
    }

    /// A contradiction that a custodian has met among these blocks.
    pub(super) fn stop_among(&self, blocks: RangeInclusive<u64>) -> Option<&str> {
        let mut lags = self.lags.iter().filter(|lag| blocks.contains(&lag.from));
        lags.find_map(|lag| Some(lag.stop.as_ref()?.words.as_str()))
    }

    /// Whether some rows go on from this block.
    pub(super) fn needs(&self, block: u64) -> bool {
        self.lags.iter().any(|lag| lag.from == block)
    }

    /// Whether this block's logs have been a setback before.
    pub(super) fn has_doubted(&self, block: u64) -> bool {
        self.failures.values().any(|it| it.block == block && matches!(it.last, BackfillFailure::Logs(_)))
    }

    /// Puts off all rows that were to get past one of these blocks, and have not.
    pub(super) fn put_off(&mut self, blocks: RangeInclusive<u64>, setback: &BackfillFailure, now: Instant) {
        for lag in self.lags.iter().filter(|lag| blocks.contains(&lag.from)) {
            let count = self.failures.get(&lag.key()).map_or(1, |failures| failures.count.saturating_add(1));
            if count == setback.patience() && lag.stop.is_none() {
                let rows = lag.custodian.map_or("the movements".into(), |custodian| format!("the rows of {custodian}"));
                tracing::warn!("{rows} stay incomplete for now: {}", setback.words());
            }
            let first = if matches!(setback, BackfillFailure::Lack(_)) { LACK_DELAY } else { FIRST_DELAY };
            let retry_at = now + LONGEST_DELAY.min(first * (1 << (count - 1).min(12)));
            self.failures.insert(lag.key(), Failures { block: lag.from, last: setback.clone(), count, retry_at });
        }
    }

    /// Whether some rows lag that have not been given up on.
    pub(super) fn has_work(&self) -> bool {
        let is_hopeful = |failures: &Failures| failures.count < failures.last.patience();
        self.lags.iter().any(|lag| self.failures_of(lag).is_none_or(is_hopeful))
    }

    pub(super) fn holds_readiness_up(&self, now: Instant) -> bool {
        self.has_work() && self.since.is_some_and(|since| now - since < LONGEST_WAIT_FOR_READY)
    }

    /// A custodian whose earlier logs may be wrong: what to ask the contract about, and the blocks that it has rows of.
    pub(super) fn suspect(&self, audit: &Audit) -> Option<(Scope, RangeInclusive<u64>)> {
        self.custodians.iter().find_map(|Tracked { followed, .. }| {
            let dispute = audit.disputes.get(&followed.custodian.address).map(|it| (it.token, it.block));
            // Most contradictions go with a second fetch of their own block.
            let stop = followed.stop.as_ref().zip(self.failures.get(&Some(followed.custodian.address)));
            let (holding, last) =
                dispute.or(stop.map(|(stop, failures)| (stop.holding, failures.block.saturating_sub(1))))?;
            let scope = Scope::Holding(followed.custodian.address, holding.unwrap_or(0));
            Some((scope, followed.custodian.first_block..=last)).filter(|(_, blocks)| !blocks.is_empty())
        })
    }

    pub(super) fn incomplete(&self, audit: &Audit) -> Vec<Incomplete> {
        let setback = |key| self.failures.get(&key).map(|failures| failures.last.words());
        let of_custodian = |Tracked { followed, .. }: &Tracked| {
            Incomplete::of(followed, audit, setback(Some(followed.custodian.address)))
        };
        let of_movements = self.movement_gap.map(|gap| Incomplete::of_movements(gap.from, Some(gap.to), setback(None)));
        self.custodians.iter().filter_map(of_custodian).chain(of_movements).collect()
    }
}
