//! What the machine keeps in every state.

use super::{
    Action, Exit, Situation,
    audits::Audits,
    backfills::Backfills,
    health::{Health, Obstacle},
    pace::Pace,
    rechecks::Rechecks,
};
use crate::{Incomplete, contracts::audit::Scope};
use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

/// Waiting longer than this for a node is a stall.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// The options that bear on decisions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Goal {
    pub(crate) until_block: Option<u64>,
    pub(crate) owns_node: bool,
    pub(crate) poll_interval: Option<Duration>,
    pub(crate) max_head_age: Option<Duration>,
    pub(crate) max_calls_per_day: Option<u64>,
    /// The last block of the archive to start from.
    pub(crate) archive_tip: Option<u64>,
    /// The job ends at the head, and gives up where an index would wait.
    pub(crate) is_one_off: bool,
}

impl Goal {
    pub(super) fn last_block(self) -> u64 {
        self.until_block.unwrap_or(u64::MAX)
    }
}

pub(super) struct Context {
    pub(super) goal: Goal,
    pub(super) health: Health,
    pub(super) rechecks: Rechecks,
    pub(super) audits: Audits,
    pub(super) backfills: Backfills,
    pub(super) pace: Option<Pace>,
    /// Actions that a transition calls for, and whose only answer is that they are done. They come before all else.
    pub(super) follow_ups: VecDeque<Action>,
    pub(super) paused_until: Option<Instant>,
    /// Like a pause, but an announced head ends it.
    pub(super) listening_until: Option<Instant>,
    /// Once this is set, only follow-ups and bookkeeping remain.
    pub(super) exit: Option<Exit>,
    /// The nodes, by place, whose replicas have been surveyed.
    pub(super) surveyed: BTreeSet<usize>,
    /// The nodes, by place, that served another chain when they were last asked.
    pub(super) strangers: BTreeSet<usize>,
    /// The block that the sync is heading for.
    pub(super) target: Option<u64>,
    pub(super) contradictions: u64,
}

impl Context {
    pub(super) fn new(goal: Goal) -> Self {
        Self {
            goal,
            health: Health::new(),
            rechecks: Rechecks::default(),
            audits: Audits::default(),
            backfills: Backfills::default(),
            pace: goal.max_calls_per_day.map(Pace::new),
            follow_ups: VecDeque::new(),
            paused_until: None,
            listening_until: None,
            exit: None,
            surveyed: BTreeSet::new(),
            strangers: BTreeSet::new(),
            target: None,
            contradictions: 0,
        }
    }

    /// Drops what rests on a database that has been lost. Another writer may change it before we have it back.
    pub(super) fn forget_database(&mut self) {
        self.follow_ups.clear();
        self.exit = None;
        self.health.halt = None;
        self.audits = Audits::default();
    }

    /// What shows that logs are missing or wrong, in words: a contradiction, or else a difference from the contract.
    pub(super) fn trouble(&self) -> Option<String> {
        let halt = self.health.halt.as_ref().map(ToString::to_string);
        halt.or_else(|| self.audits.finding().map(ToString::to_string))
    }

    /// The part of the index in which the trouble shows.
    pub(super) fn suspect(&self) -> Scope {
        let halted = self.health.halt.as_ref().map(|halt| halt.contradiction.token.map(|id| id.0.saturating_to()));
        halted.unwrap_or_else(|| self.audits.finding()?.token).map_or(Scope::Totals, Scope::Token)
    }

    pub(super) fn incomplete(&self) -> Vec<Incomplete> {
        self.backfills.incomplete(self.audits.report())
    }

    pub(super) fn commit(&mut self, situation: &Situation) {
        if situation.has_uncommitted {
            self.follow_ups.push_back(Action::Commit);
        }
    }

    pub(super) fn fail_over(&mut self, situation: &Situation) {
        if situation.nodes.len() > 1 {
            self.follow_ups.push_back(Action::FailOver);
        }
    }

    pub(super) fn pause(&mut self, duration: Duration, situation: &Situation) {
        self.paused_until = Some(situation.now + duration);
    }

    /// Counts a failure, and pauses for longer than after the last.
    pub(super) fn back_off(&mut self, situation: &Situation) {
        self.health.count_failure();
        self.pause(self.health.backoff(), situation);
    }

    pub(super) fn back_off_from(&mut self, obstacle: Obstacle, situation: &Situation) {
        self.health.wait_for(obstacle);
        self.back_off(situation);
    }
}
