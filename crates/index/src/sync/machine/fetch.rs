//! How far a fetch has come, and when to commit during one.

use super::{Blocks, Purpose, Question};
use std::time::{Duration, Instant};

/// A commit rewrites pages all over the token table, so the wait for the next doubles, from the first to the longest.
const FIRST_COMMIT_WAIT: Duration = Duration::from_secs(1);
const LONGEST_COMMIT_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug)]
pub(super) enum Fetch {
    Starting(Blocks),
    /// Blocks up to this one have arrived, and wait to be applied or compared.
    Arrived {
        through: u64,
    },
    /// The blocks that arrived have just been applied, so a commit may be due.
    Applied,
    Continuing,
}

impl Fetch {
    /// The question that brings the next blocks.
    pub(super) fn question(self, purpose: Purpose) -> Question {
        match self {
            Self::Starting(blocks) => Question::Fetch { blocks, purpose },
            _ => Question::MoreBlocks,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct CommitSchedule {
    due_at: Instant,
    wait: Duration,
}

impl CommitSchedule {
    pub(super) fn start(now: Instant) -> Self {
        Self { due_at: now + FIRST_COMMIT_WAIT, wait: FIRST_COMMIT_WAIT }
    }

    pub(super) fn is_due(self, now: Instant) -> bool {
        now >= self.due_at
    }

    pub(super) fn after_commit(self, now: Instant) -> Self {
        let wait = LONGEST_COMMIT_WAIT.min(2 * self.wait);
        Self { due_at: now + wait, wait }
    }
}
