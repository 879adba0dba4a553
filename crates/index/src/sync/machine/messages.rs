//! All that passes between the machine and its driver.

use crate::{
    ArchiveFlaw, Audit, Contradiction,
    contracts::{
        NamedContract,
        audit::{Outcome, Scope},
    },
    custody::Followed,
    error::OtherChain,
    shapes::MovementGap,
    writer::{Discrepancies, Weight},
};
use alloy_primitives::B256;
use shapes_rpc::{BlockId, Fault, Route};
use std::{
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// What the driver is to do next. Unless its comment names a [`Seen`], it gives [`Seen::Done`].
///
/// Any action may give a fault instead, and one that waits may give [`Seen::Stop`].
#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// Asks the node, and waits a little for the answer. Any earlier question is dropped.
    Ask(Question),
    /// Waits a little longer for the answer, after [`Seen::NoAnswerYet`] or [`Seen::PartOfAnswer`].
    KeepWaiting,
    Sleep(Duration),
    /// Sleeps, unless the node announces a head or stops announcing them, which gives [`Seen::Announcement`].
    Listen(Duration),
    /// Takes the writer's lock. Gives [`Seen::Opened`] or [`Seen::Locked`].
    OpenDatabase,
    /// Runs the ledgers over the blocks that have arrived. Gives [`Seen::Applied`], [`Seen::Named`] or
    /// [`Seen::NewMarket`].
    Apply,
    /// Compares the blocks that have arrived with those held in this range. Gives [`Seen::Compared`].
    Compare(RangeInclusive<u64>),
    /// Compares them likewise, takes the custodians that lag through those that agree, and commits. Gives
    /// [`Seen::Compared`].
    Backfill(RangeInclusive<u64>),
    Commit,
    /// Commits on another thread, while the next blocks are applied.
    StartCommit,
    /// Opens a draft, unless one is open, and takes back this block and all after it there.
    BeginDraft {
        from_block: u64,
    },
    /// Compares the draft's rows of these blocks with those that readers see. Gives [`Seen::Weighed`].
    WeighDraft(RangeInclusive<u64>),
    KeepDraft,
    DropDraft,
    Follow(NamedContract),
    BuildIndexes,
    StoreRecheck(Option<u64>),
    StoreStatus,
    /// Makes the next node the primary.
    FailOver,
    DistrustPrimary,
    DistrustAll,
    /// Has the primary's silence about new blocks checked from now on.
    MarkLate,
    /// Has the logs of these blocks taken from receipts from now on.
    Doubt(Vec<u64>),
    Exit(Exit),
}

/// What the node is asked. Each comment names the answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Question {
    /// [`Seen::Identified`].
    Identity,
    /// [`Seen::Head`]. A survey asks several times, so that a load balancer shows its lagging replicas.
    Head { is_survey: bool },
    /// [`Seen::Held`], of the newest held block among these. The node need not be asked about its own head. If the
    /// first probe of a search fails, the node must show again that it serves our chain.
    HasHeldBlock { among: RangeInclusive<u64>, head: B256, is_first_probe: bool },
    /// [`Seen::Found`], of the block that minted Shape 0. With a time limit, a failure counts as finding none.
    FirstMint { among: RangeInclusive<u64>, time_limit: Option<Duration> },
    /// [`Seen::Found`], of the first block with logs: those of one contract, or of all that are followed.
    FirstLogs { blocks: Blocks, only: Option<NamedContract> },
    /// Starts a fetch, and gives [`Seen::Blocks`].
    Fetch { blocks: Blocks, purpose: Purpose },
    /// [`Seen::Blocks`] or [`Seen::EndOfFetch`].
    MoreBlocks,
    /// [`Seen::InitialValuesStored`], of the values that no log announces.
    InitialValues { tip: u64 },
    /// [`Seen::SyncingToward`].
    IsSyncing,
    /// [`Seen::MinesOnDemand`].
    MinesOnDemand,
    /// [`Seen::Audited`].
    Audit { block: u64, scope: Scope },
}

/// What fetched blocks are for, which decides whether their senders and times are needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Apply,
    Backfill,
    Compare,
}

/// A run of blocks on the node's chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blocks {
    pub(crate) from: u64,
    pub(crate) to: u64,
    /// The hash that the block before `from` must have.
    pub(crate) parent: Option<B256>,
    pub(crate) source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Node(Route),
    Archive,
}

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Finished {
        block: u64,
    },
    Stopped,
    /// Every node turned a new index away.
    Denied(Fault),
    OtherChain(OtherChain),
    BadArchive(ArchiveFlaw),
    /// A job that must end has met what would stall or halt an index.
    GaveUp(String),
}

/// What came of the last action.
#[derive(Clone, Debug)]
pub(crate) enum Seen {
    Done,
    NoAnswerYet,
    /// A question that takes many calls has no answer yet, but the node has answered some of them meanwhile.
    PartOfAnswer,
    Announcement,
    Identified,
    /// Another writer holds the lock.
    Locked,
    Opened(Opened),
    Head(Head),
    /// `None` if no block is held in the range.
    Held(Option<HeldBlock>),
    Found(Option<u64>),
    /// The blocks up to this one have arrived.
    Blocks {
        through: u64,
    },
    EndOfFetch,
    Applied,
    /// The next block names a contract that is not followed yet. The blocks before it have been applied.
    Named(NamedContract),
    /// The next block names a house, which is followed from now on. The blocks before it have been committed.
    NewMarket,
    Compared(Discrepancies),
    Weighed(Weight),
    Audited(Outcome),
    MinesOnDemand(bool),
    InitialValuesStored,
    SyncingToward(Option<u64>),
    NodeFault(Fault),
    /// The database has been closed, and what was not committed is lost.
    DatabaseFault(String),
    Contradiction(Contradiction),
    Stop,
}

/// What a database says when it is opened.
#[derive(Clone, Debug)]
pub(crate) struct Opened {
    pub(crate) chain_id: u64,
    /// The deployment's block.
    pub(crate) start: u64,
    /// What an earlier writer left undone.
    pub(crate) recheck_from: Option<u64>,
    pub(crate) audit: Audit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) number: u64,
    pub(crate) hash: B256,
    pub(crate) parent_hash: B256,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct HeldBlock {
    pub(crate) id: BlockId,
    /// Whether the node has the same block at that height.
    pub(crate) is_canonical: bool,
}

/// How things stand after an action. The driver reads these off without any I/O.
#[derive(Clone, Debug)]
pub(crate) struct Situation {
    pub(crate) now: Instant,
    /// The time since 1970, for comparing with the times of blocks.
    pub(crate) clock: Duration,
    /// The newest block committed, in the draft if there is one.
    pub(crate) position: Option<BlockId>,
    /// The newest few blocks, oldest first.
    pub(crate) recent: Vec<BlockId>,
    pub(crate) is_draft: bool,
    /// The calls to all nodes so far.
    pub(crate) calls: u64,
    /// Grows whenever an event has been met that no ledger knows.
    pub(crate) unknown_events: u64,
    /// Whether blocks have been applied beyond `position`.
    pub(crate) has_uncommitted: bool,
    /// Whether so much waits in memory that it is time to commit.
    pub(crate) is_full: bool,
    pub(crate) custodians: Vec<Tracked>,
    pub(crate) movement_gap: Option<MovementGap>,
    /// The archive to start from has Shapes' logs of all blocks before this one.
    pub(crate) archive_end: u64,
    /// Never empty.
    pub(crate) nodes: Vec<Node>,
    /// The place in `nodes` of the one in use.
    pub(crate) primary: usize,
}

/// A followed custodian.
#[derive(Clone, Debug)]
pub(crate) struct Tracked {
    pub(crate) followed: Followed,
    /// The archive to start from has its logs of all blocks before this one.
    pub(crate) archive_end: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) label: String,
    /// The node announces new heads.
    pub(crate) is_subscribed: bool,
    /// The node has lost or altered logs.
    pub(crate) is_unreliable: bool,
    /// How far below its head a range must end, for the lag that its replicas have shown.
    pub(crate) lag_window: u64,
}

impl Situation {
    pub(super) fn primary(&self) -> &Node {
        &self.nodes[self.primary]
    }

    /// The node's name, if it is the only one. A reason that named each of several in turn would never stand still.
    pub(super) fn only_node(&self) -> Option<String> {
        (self.nodes.len() == 1).then(|| self.primary().label.clone())
    }
}
