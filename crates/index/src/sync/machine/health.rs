//! What stands between the index and the head of the chain. The phase follows from it.

use crate::{Contradiction, Phase, contracts::NamedContract};
use shapes_rpc::Fault;
use std::{
    fmt,
    time::{Duration, Instant},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// So many failures in a row are common: a reorg, or a node whose spare takes over at once.
const PASSING_FAILURES: u32 = 2;

/// Why the index is not known to be at the head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Backlog {
    Starting,
    TakingOver,
    CatchingUp,
    Rechecking,
    Unwound(UnwindCause),
    PastContradiction { block: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum UnwindCause {
    Reorg,
    /// Our own node's chain was reverted.
    ChainWentBack,
    WrongAnswer,
    /// A newly named contract has logs in blocks that were fetched without them.
    EarlierLogs(NamedContract),
}

/// What the index is waiting for.
#[derive(Clone, Debug)]
pub(super) enum Obstacle {
    OtherWriter,
    Database(String),
    NodeFault(Fault),
    SlowNode(String),
    /// With the node's name, if it is the only one.
    NodeBehind(Option<String>),
    NodeSyncing(String),
}

/// A contradiction that has not been got past.
#[derive(Debug)]
pub(super) struct Halt {
    pub(super) contradiction: Contradiction,
    since: Instant,
    /// Its cause may lie in any earlier block, so the whole history is checked again, ever more rarely.
    pub(super) next_recheck: Instant,
}

#[derive(Debug)]
pub(super) struct Health {
    pub(super) halt: Option<Halt>,
    obstacle: Option<Obstacle>,
    backlog: Option<Backlog>,
    /// Failures since the last progress.
    failures: u32,
}

impl Health {
    pub(super) fn new() -> Self {
        Self { halt: None, obstacle: None, backlog: Some(Backlog::Starting), failures: 0 }
    }

    /// The phase, and its reason. A halt outranks an obstacle, and an obstacle a backlog.
    pub(super) fn phase(&self) -> (Phase, String) {
        match (&self.halt, &self.obstacle, &self.backlog) {
            (Some(halt), ..) => (Phase::Halted, halt.contradiction.to_string()),
            (_, Some(obstacle @ Obstacle::OtherWriter), _) => (Phase::Standby, obstacle.to_string()),
            (_, Some(obstacle), _) => (Phase::Stalled, obstacle.to_string()),
            (.., Some(backlog)) => (Phase::Syncing, backlog.to_string()),
            (None, None, None) => (Phase::Ready, "following the head of the chain".into()),
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.halt.is_none() && self.obstacle.is_none() && self.backlog.is_none()
    }

    pub(super) fn obstacle(&self) -> Option<&Obstacle> {
        self.obstacle.as_ref()
    }

    pub(super) fn wait_for(&mut self, obstacle: Obstacle) {
        self.obstacle = Some(obstacle);
    }

    /// Work has begun, so nothing is being waited for.
    pub(super) fn work_on(&mut self, backlog: Backlog) {
        self.obstacle = None;
        self.backlog = Some(backlog);
    }

    pub(super) fn reach_head(&mut self) {
        self.obstacle = None;
        self.backlog = None;
    }

    pub(super) fn halt_at(&mut self, contradiction: Contradiction, now: Instant) {
        self.halt = Some(Halt { contradiction, since: now, next_recheck: now });
    }

    pub(super) fn lift_halt(&mut self) {
        if let Some(halt) = self.halt.take() {
            self.work_on(Backlog::PastContradiction { block: halt.contradiction.block });
        }
    }

    /// While halted, rechecks take at most a tenth of the time, and grow rarer as the halt lasts.
    pub(super) fn put_off_recheck(&mut self, last_took: Duration, now: Instant) {
        if let Some(halt) = &mut self.halt {
            halt.next_recheck = now + (last_took * 10).max((now - halt.since) / 2);
        }
    }

    pub(super) fn count_failure(&mut self) {
        self.failures = self.failures.saturating_add(1);
    }

    pub(super) fn forget_failures(&mut self) {
        self.failures = 0;
    }

    pub(super) fn keeps_failing(&self) -> bool {
        self.failures > PASSING_FAILURES
    }

    /// The wait before the next try, which doubles with each failure.
    pub(super) fn backoff(&self) -> Duration {
        let doublings = self.failures.saturating_sub(1).min(10);
        LONGEST_BACKOFF.min(FIRST_BACKOFF * (1 << doublings))
    }
}

impl fmt::Display for Backlog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Starting => f.write_str("contacting the node"),
            Self::TakingOver => f.write_str("taking over as the writer"),
            Self::CatchingUp => f.write_str("catching up with the chain"),
            Self::Rechecking => f.write_str("checking earlier blocks again"),
            Self::Unwound(cause) => cause.fmt(f),
            Self::PastContradiction { block } => write!(f, "the contradiction in block {block} is gone"),
        }
    }
}

impl fmt::Display for UnwindCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reorg => "the chain has reorganised",
            Self::ChainWentBack => "the chain has gone back",
            Self::WrongAnswer => "an earlier answer was wrong",
            Self::EarlierLogs(contract) => contract.describe_earlier_logs(),
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherWriter => f.write_str("another writer holds the lock; waiting to take over"),
            Self::Database(error) => write!(f, "{error}; trying again"),
            Self::NodeFault(fault) => write!(f, "{fault}; trying again"),
            Self::SlowNode(node) => write!(f, "{node} is slow to answer; waiting for it"),
            Self::NodeBehind(Some(node)) => write!(f, "{node} is behind the index; waiting for it"),
            Self::NodeBehind(None) => f.write_str("a node is behind the index; trying the others"),
            Self::NodeSyncing(node) => write!(f, "{node} is itself still syncing"),
        }
    }
}
