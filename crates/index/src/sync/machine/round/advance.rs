//! Fetching new blocks and applying them, up to the head or a contradiction.

use super::{Move, Rounds, Step, ask, settle::Stage};
use crate::{
    ArchiveFlaw, Contradiction,
    contracts::NamedContract,
    sync::machine::{
        Action, Blocks, Exit, Purpose, Question, Seen, Situation, Source,
        context::Context,
        fetch::{CommitSchedule, Fetch},
        health::{Backlog, Halt},
        hunts::Hunts,
    },
};
use shapes_rpc::{NEAR_HEAD, Route};

/// Beyond this many blocks, a range takes fewer calls than asking for each.
const MOST_BLOCKS_ONE_BY_ONE: u64 = 4;

/// What one round sets out to reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    /// The head, or the last block to index if that is lower.
    block: u64,
    /// So many blocks were missing that the head will have moved on by the time they are fetched.
    is_far: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Advance {
    target: Target,
    fetch: Fetch,
    commits: CommitSchedule,
    /// The first block, if the blocks are an archive's.
    imported_from: Option<u64>,
}

impl Rounds {
    pub(super) fn plan_advance(&mut self, context: &mut Context, situation: &Situation) -> Step {
        let next = self.next_block(situation);
        let block = self.head.number.min(context.goal.last_block()).max(self.mending_through().unwrap_or(0));
        context.target = Some(block);
        if let Some(step) = self.plan_import(block, context, situation) {
            return step;
        }
        let missing = (block + 1).saturating_sub(next);
        // Under a budget, falling behind between rounds is what was asked for.
        let is_thrifty = context.pace.is_some() && context.health.is_ready() && missing > MOST_BLOCKS_ONE_BY_ONE;
        let target = Target { block, is_far: missing > NEAR_HEAD && !is_thrifty };
        if missing == 0 {
            return Step::Concluding(target);
        }
        if target.is_far || !context.health.is_ready() {
            context.health.work_on(Backlog::CatchingUp);
        }
        if !context.goal.owns_node {
            self.second_look.note_fetch(next, situation.now);
            if target.is_far || context.health.obstacle().is_some() {
                context.audits.demand();
            }
        }
        let lag_window = situation.primary().lag_window;
        if next + lag_window <= self.head.number {
            context.rechecks.note_ranged_fetch(self.head.number, lag_window);
        }
        // A draft must not fail for a block that it need not have, and nothing beyond a contradiction is of use.
        let halt_block = context.health.halt.as_ref().map(|halt| halt.contradiction.block);
        let stop = self.replacing_through().or(halt_block).filter(|stop| next <= *stop);
        let source = Source::Node(if is_thrifty { Route::Thrifty } else { Route::Usual });
        self.start_advancing(target, stop.map_or(block, |stop| stop.min(block)), source, situation)
    }

    fn plan_import(&mut self, block: u64, context: &mut Context, situation: &Situation) -> Option<Step> {
        let to = self.unread_archive?.min(context.goal.last_block());
        if self.next_block(situation) > to {
            self.unread_archive = None;
            return None;
        }
        context.health.work_on(Backlog::Importing);
        if self.importing_through().is_none() {
            return Some(Step::BeginningImport);
        }
        Some(self.start_advancing(Target { block, is_far: true }, to, Source::Archive, situation))
    }

    fn start_advancing(&self, target: Target, to: u64, source: Source, situation: &Situation) -> Step {
        let parent = situation.position.map(|block| block.hash);
        let from = self.next_block(situation);
        let fetch = Fetch::Starting(Blocks { from, to, parent, source });
        let imported_from = (source == Source::Archive).then_some(from);
        Step::Advancing(Advance { target, fetch, commits: CommitSchedule::start(situation.now), imported_from })
    }

    pub(super) fn advance(&mut self, advance: Advance, context: &mut Context, situation: &Situation) -> Move {
        Move::GoTo(match advance.fetch {
            Fetch::Arrived { .. } if context.rechecks.due(situation.now).is_some() => {
                context.commit(situation);
                Step::ReadingHead
            }
            Fetch::Arrived { .. } => return Move::Take(Action::Apply),
            _ if self.is_commit_due(situation) => {
                context.follow_ups.push_back(Action::StartCommit);
                let commits = advance.commits.after_commit(situation.now);
                Step::Advancing(Advance { fetch: Fetch::Continuing, commits, ..advance })
            }
            fetch => return ask(fetch.question(Purpose::Apply)),
        })
    }

    pub(super) fn take_in_advance(
        &mut self,
        advance: Advance,
        seen: Seen,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let step = match (advance.fetch, seen) {
            (_, Seen::Blocks { through }) => {
                return Step::Advancing(Advance { fetch: Fetch::Arrived { through }, ..advance });
            }
            (Fetch::Arrived { through }, Seen::Applied) => {
                self.note_progress(through, context, situation);
                // An archive has a custodian's logs only as far as they passed its ledger, so these were altered since.
                if let Some(words) = advance.imported_from.and_then(|from| context.backfills.stop_among(from..=through))
                {
                    context.exit = Some(Exit::BadArchive(ArchiveFlaw::Refuted(words.into())));
                }
                return Step::Advancing(Advance { fetch: Fetch::Applied, ..advance });
            }
            (_, Seen::Contradiction(contradiction)) => return self.halt(contradiction, context, situation),
            (_, Seen::EndOfFetch) => Step::Concluding(advance.target),
            (_, Seen::NewMarket) => Step::Planning,
            (_, Seen::Named(contract)) => Step::SearchingPast(contract),
            (_, seen) => unreachable!("{seen:?} does not answer {advance:?}"),
        };
        context.commit(situation);
        step
    }

    fn note_progress(&mut self, through: u64, context: &mut Context, situation: &Situation) {
        if let Some(draft) = &mut self.draft {
            draft.progress_at = situation.now;
        }
        if self.setback < Some(through) {
            context.health.make_progress();
        }
    }

    pub(super) fn search_past(
        &mut self,
        contract: NamedContract,
        context: &mut Context,
        situation: &Situation,
    ) -> Move {
        let Some(position) = situation.position else { return Move::GoTo(self.follow(contract, context, situation)) };
        let is_archived = self.unread_archive.is_some() && self.importing_through().is_some();
        let source = if is_archived { Source::Archive } else { Source::Node(Route::Usual) };
        let blocks = Blocks { from: self.start, to: position.number, parent: None, source };
        ask(Question::FirstLogs { blocks, only: Some(contract) })
    }

    pub(super) fn follow(&mut self, contract: NamedContract, context: &mut Context, situation: &Situation) -> Step {
        context.follow_ups.push_back(Action::Follow(contract));
        self.initial_values_due = situation.now;
        Step::Planning
    }

    /// Keeps the blocks before a contradiction, and doubts the node and all that it gave.
    fn halt(&mut self, contradiction: Contradiction, context: &mut Context, situation: &Situation) -> Step {
        let block = contradiction.block;
        let first = self.first_from_node();
        context.commit(situation);
        if block < first {
            context.exit = Some(Exit::BadArchive(ArchiveFlaw::Refuted(contradiction.to_string())));
            return Step::ReadingHead;
        }
        context.follow_ups.push_back(Action::DistrustPrimary);
        let step = self.drop_draft(context, situation);
        if context.health.halt.as_ref().is_some_and(|halt| halt.contradiction == contradiction) {
            if self.hunts.is_due(situation.now) {
                self.hunts.begin_for_contradiction(context.suspect(), first..=block, situation.now);
            }
            // The halt may last, and the last good block is served meanwhile.
            self.build_indexes(context);
        } else {
            context.health.halt = Some(Halt { contradiction, node: situation.primary().label.clone() });
            context.contradictions += 1;
            context.follow_ups.push_back(Action::Doubt(vec![block]));
            context.rechecks.queue(first);
            context.audits.demand();
            self.hunts = Hunts::for_new_trouble(situation.now);
        }
        context.fail_over(situation);
        // A hunt has its own schedule, and waits between its leads would only lengthen the one after it.
        if !self.hunts.is_under_way() || context.rechecks.first_block().is_some() {
            context.back_off(situation);
        }
        step
    }

    pub(super) fn conclude(&mut self, target: Target, context: &mut Context, situation: &Situation) -> Step {
        let next = self.next_block(situation);
        if context.rechecks.due(situation.now).is_some() {
            return Step::ReadingHead;
        }
        if let Some(through) = self.replacing_through() {
            return if next > through.min(target.block) { self.finish_replacing(context) } else { Step::ReadingHead };
        }
        if self.unread_archive.is_some() && context.goal.is_one_off {
            // An archive that is being extended is our own, and its newest blocks may since have been replaced.
            self.unread_archive = None;
            self.keep_draft(context);
            return Step::ReadingHead;
        }
        if !self.may_drop_draft() {
            self.lift_halt_before(next, target, context);
            context.health.forget_failures();
        }
        let is_finished = next > context.goal.last_block();
        let is_at_head = next > target.block && !target.is_far;
        if is_finished || is_at_head { Step::Settling(Stage::InitialValues) } else { Step::ReadingHead }
    }

    fn lift_halt_before(&mut self, next: u64, target: Target, context: &mut Context) {
        if context.health.halt.as_ref().is_some_and(|halt| next > halt.contradiction.block.min(target.block)) {
            context.health.lift_halt();
            self.hunts = Hunts::default();
        }
    }

    /// Whether the next action is to start a commit of the blocks that have just been applied.
    pub(in crate::sync::machine) fn is_commit_due(&self, situation: &Situation) -> bool {
        let Step::Advancing(Advance { fetch: Fetch::Applied, commits, .. }) = self.step else { return false };
        situation.is_full || commits.is_due(situation.now)
    }
}
