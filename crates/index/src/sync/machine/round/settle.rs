//! At the head: what must hold before the index is ready, the chores of following, and the wait for the next round.

use super::{Move, Rounds, Step, ask, recheck::Recheck};
use crate::sync::machine::{
    Action, Exit, Question, Seen, Situation, Source,
    context::{Context, PATIENCE},
    health::{Backlog, Obstacle},
    hunts::Hunts,
};
use shapes_rpc::{Fault, NEAR_HEAD, Route};
use std::time::Duration;

/// Without a rhythm, a head that stands still for this long sends us to the next node, in case that one has moved on.
const STILL_HEAD: Duration = Duration::from_secs(60);
/// Initial values that a node would not tell are asked for again this often.
const INITIAL_VALUES_RETRY: Duration = Duration::from_secs(600);
/// So many faults in a row in asking for them count as a refusal.
const MOST_FAULTS: u32 = 3;
/// The wait before a refused audit that holds readiness up is tried at a newer head.
const GATE_RETRY: Duration = Duration::from_millis(500);
/// The longest wait between the steps of a hurried audit.
const HURRY: Duration = Duration::from_secs(1);
/// The wait between rounds while there is work on old blocks.
const SHORTEST_REST: Duration = Duration::from_millis(100);

/// In their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    InitialValues,
    Indexes,
    HeadAge,
    /// A node that is itself syncing has a head that is not the chain's.
    NodeSyncing,
    /// An audit that holds readiness up.
    GateAudit,
    Verdict,
    SecondLook,
    RollingAudit,
}

impl Rounds {
    pub(super) fn settle(&mut self, stage: Stage, context: &mut Context, situation: &Situation) -> Move {
        let tip = self.next_block(situation).saturating_sub(1);
        let now = situation.now;
        let has_reached_end = tip >= context.goal.last_block();
        let go_on = |stage| Step::Settling(stage);
        Move::GoTo(match stage {
            // A chain that has gone back before the deployment leaves nothing to settle.
            _ if situation.position.is_none() => self.end_round(context, situation),

            Stage::InitialValues if self.initial_values_due <= now => return ask(Question::InitialValues { tip }),
            Stage::InitialValues if self.draft.is_some() => self.open_gate(context, situation),
            Stage::InitialValues => go_on(Stage::Indexes),

            Stage::Indexes => {
                self.build_indexes(context);
                self.rhythm.observe(self.head_asked_at, situation);
                if context.rechecks.first_block().is_some() || self.waits_for_backfill(context, situation) {
                    self.end_round(context, situation)
                } else if has_reached_end {
                    self.approach_end(tip, context, situation)
                } else {
                    go_on(Stage::HeadAge)
                }
            }

            Stage::HeadAge if self.rhythm.passed_limit(context.goal, situation).is_none() => go_on(Stage::NodeSyncing),
            Stage::HeadAge => {
                let is_known = matches!(context.health.obstacle(), Some(Obstacle::OldHead { .. }));
                if context.goal.max_head_age.is_none() && !is_known {
                    return ask(Question::MinesOnDemand);
                }
                self.stall_on_old_head(context, situation)
            }

            Stage::NodeSyncing if context.health.is_ready() => self.open_gate(context, situation),
            Stage::NodeSyncing => return ask(Question::IsSyncing),

            Stage::GateAudit if context.audits.is_gating() => {
                return ask(context.audits.question(self.oldest_to_audit()..=tip, situation));
            }
            Stage::GateAudit => go_on(Stage::Verdict),
            Stage::Verdict => self.give_verdict(tip, context, situation),

            Stage::SecondLook if self.second_look.due_at(self.rhythm.interval()).is_some_and(|due| due <= now) => {
                self.look_again(tip, situation)
            }
            Stage::SecondLook => go_on(Stage::RollingAudit),

            Stage::RollingAudit if context.audits.is_due(tip, self.rhythm.interval(), now) => {
                return ask(context.audits.question(self.oldest_to_audit()..=tip, situation));
            }
            Stage::RollingAudit => self.end_round(context, situation),
        })
    }

    pub(super) fn take_in_settling(
        &mut self,
        stage: Stage,
        seen: Seen,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        match seen {
            Seen::InitialValuesStored => {
                self.initial_values_faults = 0;
                self.initial_values_due = situation.now + INITIAL_VALUES_RETRY;
                Step::Settling(stage)
            }
            Seen::MinesOnDemand(true) => {
                self.rhythm.excuse();
                Step::Settling(Stage::NodeSyncing)
            }
            Seen::MinesOnDemand(false) => self.stall_on_old_head(context, situation),
            Seen::SyncingToward(Some(block)) if block > self.head.number + NEAR_HEAD => {
                context.health.wait_for(Obstacle::NodeSyncing(situation.primary().label.clone()));
                context.fail_over(situation);
                self.end_round(context, situation)
            }
            Seen::SyncingToward(_) => self.open_gate(context, situation),
            Seen::Audited(outcome) => {
                context.audits.take_in(outcome, situation);
                self.after_audit_step(stage, context, situation)
            }
            seen => unreachable!("{seen:?} does not answer {stage:?}"),
        }
    }

    /// Whether a fault has come so often that the index goes on without what the contract would have told.
    pub(super) fn does_without(
        &mut self,
        stage: Stage,
        fault: &Fault,
        context: &mut Context,
        situation: &Situation,
    ) -> bool {
        let does_without = match stage {
            Stage::GateAudit | Stage::RollingAudit => context.audits.take_in_fault(fault, situation),
            Stage::InitialValues => {
                self.initial_values_faults += 1;
                if self.initial_values_faults >= MOST_FAULTS {
                    self.initial_values_due = situation.now + INITIAL_VALUES_RETRY;
                }
                self.initial_values_faults >= MOST_FAULTS
            }
            _ => false,
        };
        if does_without {
            tracing::warn!("{fault}; going on without the contract's answer");
        }
        does_without
    }

    /// An audit of an earlier block would say nothing of all that a draft has fetched again.
    fn oldest_to_audit(&self) -> u64 {
        self.mending_through().unwrap_or(self.start)
    }

    fn look_again(&mut self, tip: u64, situation: &Situation) -> Step {
        let from = self.second_look.begin(tip, situation.now).max(self.start);
        Recheck::step(Source::Node(Route::Glance), from..=tip, situation.now)
    }

    /// An index that has followed the head to its last block has yet to settle the newest.
    fn approach_end(&mut self, tip: u64, context: &mut Context, situation: &Situation) -> Step {
        match self.second_look.due_at(None).filter(|_| context.health.is_ready()) {
            Some(due) if due > situation.now => {
                context.paused_until = Some(due);
                Step::Settling(Stage::Indexes)
            }
            Some(_) => self.look_again(tip, situation),
            None => self.open_gate(context, situation),
        }
    }

    fn is_at_end(&self, context: &Context, situation: &Situation) -> bool {
        context.goal.is_one_off || self.next_block(situation) > context.goal.last_block()
    }

    /// A job that ends waits for as long as a backfill may succeed.
    fn waits_for_backfill(&self, context: &mut Context, situation: &Situation) -> bool {
        let is_awaited = match self.is_at_end(context, situation) {
            true => context.backfills.has_work(),
            false => !context.health.is_ready() && context.backfills.holds_readiness_up(situation.now),
        };
        if is_awaited {
            context.health.work_on(Backlog::Backfilling);
        }
        is_awaited
    }

    /// Begins a hunt for a custodian's lost logs, if one is due. `true` while one is under way.
    fn hunt_for_custodian(&mut self, tip: u64, context: &mut Context, situation: &Situation) -> bool {
        let Some((suspect, blocks)) = context.backfills.suspect(context.audits.report()) else {
            self.custody_hunts = Hunts::default();
            return false;
        };
        let blocks = *blocks.start()..=tip.min(*blocks.end());
        if self.custody_hunts.is_due(situation.now)
            && self.custody_hunts.begin_for_custodian(suspect, blocks, situation)
        {
            context.fail_over(situation);
        }
        self.custody_hunts.is_under_way()
    }

    fn open_gate(&mut self, context: &mut Context, situation: &Situation) -> Step {
        if self.is_at_end(context, situation) {
            context.audits.demand_last();
        }
        context.audits.note_unknown_events(situation);
        if context.audits.finding().is_some() && self.hunts.is_due(situation.now) {
            context.audits.demand();
        }
        if context.audits.is_gating() {
            context.health.work_on(Backlog::Auditing);
        }
        Step::Settling(Stage::GateAudit)
    }

    fn after_audit_step(&mut self, stage: Stage, context: &mut Context, situation: &Situation) -> Step {
        let is_gating = context.audits.is_gating();
        match stage {
            Stage::GateAudit if is_gating && context.audits.was_refused() => {
                context.pause(GATE_RETRY, situation);
                Step::ReadingHead
            }
            // A node may keep the state of only its newest blocks, so a long audit moves on with the head.
            Stage::GateAudit if is_gating && situation.now - self.head_asked_at > PATIENCE => Step::ReadingHead,
            Stage::GateAudit => Step::Settling(stage),
            _ if context.audits.finding().is_some() => Step::Settling(Stage::Verdict),
            _ => self.end_round(context, situation),
        }
    }

    fn give_verdict(&mut self, tip: u64, context: &mut Context, situation: &Situation) -> Step {
        if let Some(step) = self.judge_draft(context, situation) {
            return step;
        }
        context.health.reach_head();
        self.setback = None;
        if let Some(finding) = context.audits.finding() {
            if self.hunts.is_due(situation.now) {
                self.hunts.begin(context.suspect(), self.first_from_node()..=finding.block.min(tip), situation.now);
            }
            return if self.hunts.is_under_way() { Step::ReadingHead } else { self.end_round(context, situation) };
        }
        self.hunts = Hunts::default();
        let is_hunting = self.hunt_for_custodian(tip, context, situation);
        if self.is_at_end(context, situation) {
            if is_hunting || context.backfills.has_work() {
                context.health.work_on(Backlog::Backfilling);
                return Step::ReadingHead;
            }
            context.exit = Some(Exit::Finished { block: tip });
        }
        Step::Settling(Stage::SecondLook)
    }

    fn stall_on_old_head(&mut self, context: &mut Context, situation: &Situation) -> Step {
        if let Some(limit) = self.rhythm.passed_limit(context.goal, situation) {
            context.health.wait_for(Obstacle::OldHead { node: situation.only_node(), block: self.head.number, limit });
        }
        context.fail_over(situation);
        self.rotated_at = situation.now;
        self.end_round(context, situation)
    }

    pub(super) fn build_indexes(&mut self, context: &mut Context) {
        if !self.has_indexes && self.draft.is_none() {
            context.follow_ups.push_back(Action::BuildIndexes);
            self.has_indexes = true;
        }
    }

    pub(super) fn end_round(&mut self, context: &mut Context, situation: &Situation) -> Step {
        let now = situation.now;
        let interval = self.rhythm.interval();
        let too_still = interval.map_or(STILL_HEAD, |interval| 3 * interval);
        if context.health.is_ready() && self.rhythm.still_for(now).min(now - self.rotated_at) > too_still {
            self.rotated_at = now;
            context.fail_over(situation);
        }
        let mut until = now + context.goal.poll_interval.unwrap_or_else(|| self.rhythm.wait(situation));
        if context.health.is_ready() && context.audits.finding().is_none() {
            // Without a rhythm, no next block can be counted on to bring the next round.
            let look = self.second_look.due_at(interval).filter(|_| interval.is_none());
            let hurry = context.audits.is_hurried().then_some(now + HURRY);
            until = look.into_iter().chain(hurry).filter(|at| *at > now).fold(until, Ord::min);
        }
        let old_blocks =
            context.backfills.due_at(now).into_iter().chain(self.custody_hunts.is_under_way().then_some(now));
        if context.health.obstacle().is_none() && self.node_behind_since.is_none() && self.is_same_chain {
            until = old_blocks.map(|at| at.max(now + SHORTEST_REST)).fold(until, Ord::min);
        }
        context.listening_until = Some(until);
        if let Some(pause) = context.pace.as_mut().map(|pace| pace.pause_after(situation.calls)) {
            context.pause(pause, situation);
        }
        Step::ReadingHead
    }
}
