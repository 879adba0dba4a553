//! What the machine keeps in every state.

use super::{
    Action, Exit, Readings,
    health::{Health, Obstacle},
    rechecks::Rechecks,
};
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// Waiting longer than this for a node is a stall.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const LOCAL_POLL: Duration = Duration::from_millis(25);
const REMOTE_POLL: Duration = Duration::from_secs(1);

/// The options that bear on decisions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Goal {
    pub(crate) until_block: Option<u64>,
    pub(crate) owns_node: bool,
    pub(crate) poll_interval: Option<Duration>,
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
    /// Actions that a transition calls for, and whose only answer is that they are done. They come before all else.
    pub(super) chores: VecDeque<Action>,
    pub(super) paused_until: Option<Instant>,
    /// Once this is set, only chores and bookkeeping remain.
    pub(super) exit: Option<Exit>,
    /// Whether the primary node's replicas have been surveyed since it became the primary.
    pub(super) has_surveyed_head: bool,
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
            chores: VecDeque::new(),
            paused_until: None,
            exit: None,
            has_surveyed_head: false,
            target: None,
            contradictions: 0,
        }
    }

    /// Drops what rests on a database that has been lost. Another writer may change it before we have it back.
    pub(super) fn forget_database(&mut self) {
        self.chores.clear();
        self.exit = None;
        self.health.halt = None;
        self.has_surveyed_head = false;
    }

    pub(super) fn commit(&mut self, readings: &Readings) {
        if readings.has_uncommitted {
            self.chores.push_back(Action::Commit);
        }
    }

    pub(super) fn fail_over(&mut self, readings: &Readings) {
        if readings.nodes.len() > 1 {
            self.chores.push_back(Action::FailOver);
            self.has_surveyed_head = false;
        }
    }

    pub(super) fn pause(&mut self, duration: Duration, readings: &Readings) {
        self.paused_until = Some(readings.now + duration);
    }

    pub(super) fn pause_until_next_poll(&mut self, readings: &Readings) {
        let usual = if readings.primary().is_local { LOCAL_POLL } else { REMOTE_POLL };
        self.pause(self.goal.poll_interval.unwrap_or(usual), readings);
    }

    /// Counts a failure, and pauses for longer than after the last.
    pub(super) fn back_off(&mut self, readings: &Readings) {
        self.health.count_failure();
        self.pause(self.health.backoff(), readings);
    }

    pub(super) fn back_off_from(&mut self, obstacle: Obstacle, readings: &Readings) {
        self.health.wait_for(obstacle);
        self.back_off(readings);
    }
}
