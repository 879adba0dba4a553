//! What the machine keeps in every state.

use super::{
    Action, Exit, Situation,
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
    pub(super) follow_ups: VecDeque<Action>,
    pub(super) paused_until: Option<Instant>,
    /// Once this is set, only follow-ups and bookkeeping remain.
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
            follow_ups: VecDeque::new(),
            paused_until: None,
            exit: None,
            has_surveyed_head: false,
            target: None,
            contradictions: 0,
        }
    }

    /// Drops what rests on a database that has been lost. Another writer may change it before we have it back.
    pub(super) fn forget_database(&mut self) {
        self.follow_ups.clear();
        self.exit = None;
        self.health.halt = None;
        self.has_surveyed_head = false;
    }

    pub(super) fn commit(&mut self, situation: &Situation) {
        if situation.has_uncommitted {
            self.follow_ups.push_back(Action::Commit);
        }
    }

    pub(super) fn fail_over(&mut self, situation: &Situation) {
        if situation.nodes.len() > 1 {
            self.follow_ups.push_back(Action::FailOver);
            self.has_surveyed_head = false;
        }
    }

    pub(super) fn pause(&mut self, duration: Duration, situation: &Situation) {
        self.paused_until = Some(situation.now + duration);
    }

    pub(super) fn pause_until_next_poll(&mut self, situation: &Situation) {
        let usual = if situation.primary().is_local { LOCAL_POLL } else { REMOTE_POLL };
        self.pause(self.goal.poll_interval.unwrap_or(usual), situation);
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
