//! The sync's decisions: what was seen goes in, and the next action comes out. It does no I/O and is handed its clock.
//!
//! This file has the start-up and the waits. `round` has the work of a writer, and `health` the phase.

mod audits;
mod backfills;
mod context;
mod fetch;
mod fork;
mod health;
mod hunts;
mod messages;
mod pace;
mod rechecks;
mod rhythm;
mod round;
mod second_look;
#[cfg(test)]
mod tests;

pub(super) use context::Goal;
pub(super) use messages::{
    Action, Blocks, Exit, Head, HeldBlock, Node, Opened, Purpose, Question, Seen, Situation, Source, Tracked,
};

use crate::{
    AuditState, Incomplete, Phase, Status,
    status::{HEARTBEAT, OWN_LEASE},
};
use audits::Audits;
use context::{Context, PATIENCE};
use health::{Backlog, Obstacle};
use round::Rounds;
use shapes_rpc::Cause;
use std::time::{Duration, Instant};

const STANDBY_POLL: Duration = Duration::from_millis(250);
/// A longer pause is slept in pieces, so that the stored status stays fresh.
const LONGEST_SLEEP: Duration = Duration::from_millis(500);
/// A job that must end gives up on an obstacle after this long.
const ONE_OFF_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Machine {
    state: State,
    context: Context,
    /// While a question has no answer yet: when it was asked, or when a part of the answer last came.
    asked_at: Option<Instant>,
    /// What the database's status says, and when it was stored.
    stored: Option<(Summary, Instant)>,
    obstructed_since: Option<Instant>,
    /// When the last action was chosen.
    decided_at: Option<Instant>,
}

/// The part of a status that readers must learn of at once.
type Summary = (Phase, AuditState, Vec<Incomplete>);

enum State {
    /// Learning the nodes' chain and the deployment. `denials` counts the nodes in a row that turned us away, which
    /// ends a new index. One that exists waits for them.
    Identifying {
        denials: usize,
        has_index: bool,
    },
    /// Taking the writer's lock.
    Opening,
    Writing(Box<Rounds>),
}

impl Machine {
    pub(super) fn new(goal: Goal, has_index: bool) -> Self {
        let state = State::Identifying { denials: 0, has_index };
        Self {
            state,
            context: Context::new(goal),
            asked_at: None,
            stored: None,
            obstructed_since: None,
            decided_at: None,
        }
    }

    /// The first call takes [`Seen::Done`].
    pub(super) fn next(&mut self, seen: Seen, situation: &Situation) -> Action {
        match seen {
            Seen::Done | Seen::NoAnswerYet => {}
            Seen::PartOfAnswer => self.asked_at = Some(situation.now),
            _ => self.asked_at = None,
        }
        let has_lapsed = self.decided_at.replace(situation.now).is_some_and(|at| situation.now - at > OWN_LEASE);
        if has_lapsed && self.context.health.is_ready() {
            // The chain has moved on while the process was frozen, or held up by the database.
            self.context.health.work_on(Backlog::CatchingUp);
        }
        self.context.contradictions += self.context.backfills.observe(situation);
        self.take_in(seen, situation);
        self.give_up_if_one_off(situation);
        let action = self.decide(situation);
        match &action {
            Action::Ask(_) => self.asked_at = Some(situation.now),
            Action::StoreRecheck(_) => self.context.rechecks.mark_stored(),
            Action::StoreStatus => self.stored = Some((self.summary(), situation.now)),
            _ => {}
        }
        action
    }

    /// The phase and its reason, which follow from the state.
    pub(super) fn phase(&self) -> (Phase, String) {
        let (phase, reason) = self.phase_of_shapes();
        match self.context.incomplete().first().filter(|_| phase.is_ready()) {
            Some(incomplete) => (phase, format!("{reason}, but {incomplete}")),
            None => (phase, reason),
        }
    }

    fn phase_of_shapes(&self) -> (Phase, String) {
        match (&self.context.exit, self.context.trouble()) {
            (Some(Exit::Finished { block }), _) => (Phase::Finished, format!("indexed up to block {block}")),
            (Some(Exit::OtherChain(evidence)), _) => {
                (Phase::Stalled, format!("the node is on another chain: {evidence}"))
            }
            (_, Some(trouble)) => (Phase::Halted, trouble),
            (Some(Exit::GaveUp(cause)), _) => (Phase::Stalled, cause.clone()),
            _ if self.context.health.is_ready() && self.context.pace.is_some() => {
                (Phase::Ready, "following the chain as closely as the day's calls allow".into())
            }
            _ => self.context.health.phase(),
        }
    }

    fn summary(&self) -> Summary {
        (self.phase_of_shapes().0, self.context.audits.report().state, self.context.incomplete())
    }

    /// Fills in the machine's part of a status.
    pub(super) fn describe(&self, status: Status) -> Status {
        let (phase, reason) = self.phase();
        let Context { health, audits, target, contradictions, .. } = &self.context;
        let status = Status { phase, reason, target: *target, contradictions: *contradictions, ..status };
        // While the database is closed, what was last known of it stands.
        let Some(rounds) = self.rounds() else { return status };
        let halted_at = health.halt.as_ref().map(|halt| halt.contradiction.block);
        let halted_at = halted_at.or(audits.finding().map(|finding| finding.block));
        Status {
            start: Some(rounds.start()),
            halted_at,
            audit: audits.report().clone(),
            incomplete: self.context.incomplete(),
            ..status
        }
    }

    fn take_in(&mut self, seen: Seen, situation: &Situation) {
        let context = &mut self.context;
        match (&mut self.state, seen) {
            (_, Seen::Done) => {}
            (_, Seen::Announcement) => context.listening_until = None,
            (_, Seen::Stop) => {
                context.commit(situation);
                context.exit = Some(Exit::Stopped);
            }
            (_, Seen::DatabaseFault(error)) => {
                context.forget_database();
                context.back_off_from(Obstacle::Database(error), situation);
                self.state = State::Opening;
            }

            (State::Identifying { .. }, Seen::NoAnswerYet | Seen::PartOfAnswer) => {}
            (State::Identifying { .. }, Seen::Identified) => {
                context.health.make_progress();
                self.state = State::Opening;
            }
            (State::Identifying { denials, has_index }, Seen::NodeFault(fault)) => {
                *denials = if matches!(fault.cause, Cause::Denied(_)) { *denials + 1 } else { 0 };
                if *denials == situation.nodes.len() && !*has_index {
                    context.exit = Some(Exit::Denied(fault));
                } else {
                    context.follow_ups.push_back(Action::FailOver);
                    context.back_off_from(Obstacle::NodeFault(fault), situation);
                }
            }

            (State::Opening, Seen::Locked) => {
                context.health.wait_for(Obstacle::OtherWriter);
                context.pause(STANDBY_POLL, situation);
            }
            (State::Opening, Seen::Opened(opened)) => self.become_writer(opened, situation),

            (State::Writing(_), Seen::NoAnswerYet | Seen::PartOfAnswer) => self.on_no_answer(situation),
            (State::Writing(rounds), seen) => rounds.take_in(seen, context, situation),

            (State::Identifying { .. } | State::Opening, seen) => unreachable!("{seen:?} before the database is open"),
        }
    }

    /// The first of these that applies: a follow-up, bookkeeping, an exit, a wait, and the state's own action.
    fn decide(&mut self, situation: &Situation) -> Action {
        loop {
            if let Some(follow_up) = self.context.follow_ups.pop_front() {
                return follow_up;
            }
            if let Some(action) = self.bookkeeping(situation) {
                return action;
            }
            if let Some(exit) = &self.context.exit {
                return Action::Exit(exit.clone());
            }
            if self.asked_at.is_some() {
                return Action::KeepWaiting;
            }
            if let Some(until) = self.context.paused_until.filter(|until| *until > situation.now) {
                return Action::Sleep(LONGEST_SLEEP.min(until - situation.now));
            }
            if let Some(until) = self.context.listening_until.filter(|until| *until > situation.now) {
                return Action::Listen(LONGEST_SLEEP.min(until - situation.now));
            }
            let action = match &mut self.state {
                State::Identifying { .. } => Some(Action::Ask(Question::Identity)),
                State::Opening => Some(Action::OpenDatabase),
                State::Writing(rounds) => rounds.decide(&mut self.context, situation),
            };
            if let Some(action) = action {
                return action;
            }
        }
    }

    /// Keeps what the database says of rechecks, and of the status, up with the state.
    fn bookkeeping(&self, situation: &Situation) -> Option<Action> {
        let rounds = self.rounds()?;
        if !self.context.rechecks.is_stored() {
            return Some(Action::StoreRecheck(self.context.rechecks.first_block()));
        }
        // Storing a status waits for the connection. So while blocks flow in, it goes only just ahead of a commit.
        let is_free = !situation.has_uncommitted || rounds.is_commit_due(situation);
        let may_store = rounds.is_same_chain() && !situation.is_draft && is_free;
        let is_current =
            |(summary, at): &(Summary, Instant)| *summary == self.summary() && situation.now - *at <= HEARTBEAT;
        (may_store && !self.stored.as_ref().is_some_and(is_current)).then_some(Action::StoreStatus)
    }

    fn become_writer(&mut self, opened: Opened, situation: &Situation) {
        let context = &mut self.context;
        context.rechecks.load(opened.recheck_from);
        if opened.recheck_from == Some(opened.start) {
            // Which node was unreliable is not stored, since URLs hold keys.
            context.follow_ups.push_back(Action::DistrustAll);
        }
        if matches!(context.health.obstacle(), Some(Obstacle::OtherWriter)) {
            context.health.work_on(Backlog::TakingOver);
            context.health.make_progress();
        }
        self.stored = None;
        self.state = State::Writing(Box::new(Rounds::new(&opened, context.goal, situation)));
        context.audits = Audits::resume(opened.audit);
    }

    fn give_up_if_one_off(&mut self, situation: &Situation) {
        let Context { goal, health, exit, .. } = &mut self.context;
        let obstacle = health.obstacle().filter(|_| goal.is_one_off);
        self.obstructed_since = obstacle.map(|_| self.obstructed_since.unwrap_or(situation.now));
        if let Some((obstacle, since)) = obstacle.zip(self.obstructed_since)
            && (obstacle.is_lasting() || situation.now - since > ONE_OFF_PATIENCE)
        {
            exit.get_or_insert_with(|| Exit::GaveUp(obstacle.as_cause()));
        }
    }

    /// While the node is slow, what has been applied is committed, so that readers see it and a kill does not lose it.
    fn on_no_answer(&mut self, situation: &Situation) {
        let patience = PATIENCE + self.context.goal.poll_interval.unwrap_or_default();
        if self.asked_at.is_some_and(|asked_at| situation.now - asked_at > patience) {
            self.context.health.wait_for(Obstacle::SlowNode(situation.primary().label.clone()));
        }
        self.context.commit(situation);
    }

    fn rounds(&self) -> Option<&Rounds> {
        match &self.state {
            State::Writing(rounds) => Some(rounds),
            _ => None,
        }
    }
}
