//! What stands between the index and the head of the chain. The phase follows from it.

use crate::{Contradiction, Phase, contracts::NamedContract};
use shapes_rpc::{Cause, Fault};
use std::{fmt, time::Duration};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
/// The wait doubles up to this, and then grows slowly, so that a short outage ends soon and a long one costs little.
const USUAL_BACKOFF: Duration = Duration::from_secs(5);
const BACKOFF_GROWTH: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// So many failures in a row are common: a reorg, or a node whose spare takes over at once.
const PASSING_FAILURES: u32 = 2;

/// Why the index is not known to be at the head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Backlog {
    Starting,
    TakingOver,
    CatchingUp,
    Importing,
    Rechecking,
    Backfilling,
    Auditing,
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
    /// With the node's name, if it is the only one.
    OldHead {
        node: Option<String>,
        block: u64,
        limit: Duration,
    },
    /// A second fetch from this block on has less than the first, and the contract has not taken its side.
    FewerLogs(u64),
}

impl Obstacle {
    /// Whether waiting for some seconds is unlikely to end it.
    pub(super) fn is_lasting(&self) -> bool {
        match self {
            Self::NodeFault(fault) => {
                matches!(fault.cause, Cause::Lacks { .. } | Cause::OutOfCredits(_) | Cause::OverBudget(_))
            }
            Self::FewerLogs(_) => true,
            _ => false,
        }
    }

    /// Its words for a job that ends because of it, and so waits for nothing.
    pub(super) fn as_cause(&self) -> String {
        match self {
            Self::NodeFault(Fault { cause: Cause::Lacks { from, to }, .. }) => {
                format!("no node has the logs of blocks {from} to {to}; add an --rpc-url that keeps old logs")
            }
            Self::NodeFault(fault) => fault.to_string(),
            Self::Database(error) => error.clone(),
            Self::SlowNode(node) => format!("{node} is too slow to answer"),
            Self::NodeBehind(node) => format!("{} is behind the archive", node.as_deref().unwrap_or("every node")),
            Self::FewerLogs(block) => format!("from block {block} on the node gives fewer logs than before"),
            _ => self.to_string(),
        }
    }
}

/// A contradiction that has not been got past.
#[derive(Debug)]
pub(super) struct Halt {
    pub(super) contradiction: Contradiction,
    /// Where its logs came from.
    pub(super) node: String,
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

    /// The phase, and its reason, unless a halt or an audit outranks them.
    pub(super) fn phase(&self) -> (Phase, String) {
        match (&self.obstacle, &self.backlog) {
            (Some(obstacle @ Obstacle::OtherWriter), _) => (Phase::Standby, obstacle.to_string()),
            (Some(obstacle), _) => (Phase::Stalled, obstacle.to_string()),
            (_, Some(backlog)) => (Phase::Syncing, backlog.to_string()),
            (None, None) => (Phase::Ready, "following the head of the chain".into()),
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

    /// An obstacle stays, since beginning is no proof that the work can be done.
    pub(super) fn work_on(&mut self, backlog: Backlog) {
        self.backlog = Some(backlog);
    }

    /// Work has got further than before, which ends any wait for a node or the database.
    pub(super) fn make_progress(&mut self) {
        let has_ended =
            |obstacle: &mut Obstacle| !matches!(obstacle, Obstacle::OldHead { .. } | Obstacle::FewerLogs(_));
        if self.obstacle.take_if(has_ended).is_some() {
            self.backlog.get_or_insert(Backlog::CatchingUp);
        }
        if self.halt.is_none() {
            self.forget_failures();
        }
    }

    pub(super) fn reach_head(&mut self) {
        self.obstacle = None;
        self.backlog = None;
    }

    pub(super) fn lift_halt(&mut self) {
        if let Some(halt) = self.halt.take() {
            self.work_on(Backlog::PastContradiction { block: halt.contradiction.block });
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

    /// The wait before the next try, which grows with each failure.
    pub(super) fn backoff(&self) -> Duration {
        let doublings = self.failures.saturating_sub(1).min(11);
        let longest = (BACKOFF_GROWTH * self.failures).clamp(USUAL_BACKOFF, LONGEST_BACKOFF);
        longest.min(FIRST_BACKOFF * (1 << doublings))
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; the node is {}", self.contradiction, self.node)
    }
}

impl fmt::Display for Backlog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Starting => f.write_str("contacting the node"),
            Self::TakingOver => f.write_str("taking over as the writer"),
            Self::CatchingUp => f.write_str("catching up with the chain"),
            Self::Importing => f.write_str("reading the archive"),
            Self::Auditing => f.write_str("comparing the index with the contract"),
            Self::Rechecking => f.write_str("checking earlier blocks again"),
            Self::Backfilling => f.write_str("fetching the history of packs, auctions or movements"),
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
            Self::NodeFault(Fault { cause: Cause::Lacks { .. }, .. }) => {
                write!(f, "{}, or start with an --archive FILE that has them", self.as_cause())
            }
            Self::NodeFault(fault) => write!(f, "{fault}; trying again"),
            Self::SlowNode(node) => write!(f, "{node} is slow to answer; waiting for it"),
            Self::NodeBehind(Some(node)) => write!(f, "{node} is behind the index; waiting for it"),
            Self::NodeBehind(None) => f.write_str("a node is behind the index; trying the others"),
            Self::NodeSyncing(node) => write!(f, "{node} is itself still syncing"),
            Self::OldHead { node, block, limit } => write!(
                f,
                "the head of {}, block {block}, is more than {} s old; add an --rpc-url, or for a recording give \
                 --max-head-age 0",
                node.as_deref().unwrap_or("every node"),
                limit.as_secs()
            ),
            Self::FewerLogs(block) => write!(
                f,
                "from block {block} on the node now gives fewer logs than the index holds, and no audit bears it out; \
                 add an --rpc-url, or index into a new database"
            ),
        }
    }
}
