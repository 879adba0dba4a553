//! A writer's work, round after round: look at the head, `recheck` what is in doubt, `backfill` what a custodian
//! lacks, `advance` to the head, and `settle`. Whatever takes blocks back does so in a `draft`.

mod advance;
mod backfill;
mod draft;
mod recheck;
mod settle;

use super::{
    Action, Exit, Head, Opened, Question, Seen, Situation,
    context::{Context, Goal, PATIENCE},
    fork::{ForkSearch, Progress, Verdict},
    health::{Obstacle, UnwindCause},
    hunts::{Bisection, Hunts, Lead},
    rhythm::Rhythm,
    second_look::SecondLook,
};
use crate::{contracts::NamedContract, error::OtherChain};
use advance::{Advance, Target};
use backfill::Backfill;
use draft::Draft;
use recheck::Recheck;
use settle::Stage;
use shapes_rpc::{Cause, Fault, NEAR_HEAD};
use std::time::Instant;

/// The steps of a round, in their order.
#[derive(Clone, Copy, Debug)]
enum Step {
    ReadingHead,
    /// The node's head does not follow our newest block.
    FindingFork(ForkSearch),
    /// This is a step of its own so that the status and any doubt are stored before the draft hides all writes.
    TakingBack {
        from_block: u64,
        cause: UnwindCause,
    },
    /// Choosing what the head calls for: a wait, a recheck, a fetch or nothing.
    Planning,
    /// Fetching held blocks again, and comparing them.
    Rechecking(Recheck),
    /// Held logs from this block on did not come again. That counts only if the rows differ from the contract now.
    Confirming(u64),
    Bisecting(Bisection),
    /// Fetching held blocks again, for a custodian that lacks them.
    Backfilling(Backfill),
    BeginningImport,
    /// Fetching new blocks, and applying them.
    Advancing(Advance),
    /// A contract can emit logs before it is named. If it did, those blocks are indexed again with them.
    SearchingPast(NamedContract),
    /// Choosing whether a draft is done, and whether to start another round at once.
    Concluding(Target),
    /// Asking whether a draft has lost rows of these blocks.
    Weighing(u64, u64),
    Settling(Stage),
}

/// What a step does next.
enum Move {
    Take(Action),
    GoTo(Step),
}

/// What a writer remembers from round to round. It starts afresh whenever the database is opened.
pub(super) struct Rounds {
    step: Step,
    /// The deployment's block.
    start: u64,
    /// The node's head in this round, and when it was asked for.
    head: Head,
    head_asked_at: Instant,
    /// Until the node's chain is known to be the database's, no status is stored.
    is_same_chain: bool,
    has_searched_for_deployment: bool,
    node_behind_since: Option<Instant>,
    /// When another node was last tried for a head that stands still.
    rotated_at: Instant,
    initial_values_due: Instant,
    initial_values_faults: u32,
    has_indexes: bool,
    /// The archive's last block, until all of it has been read.
    unread_archive: Option<u64>,
    has_compared_archive: bool,
    draft: Option<Draft>,
    /// How far a dropped draft had come. Getting that far again is no progress.
    setback: Option<u64>,
    hunts: Hunts,
    /// The hunts for a custodian's lost logs, which go on beside the head.
    custody_hunts: Hunts,
    /// When this round's backfills make way, once one has begun.
    slice_ends_at: Option<Instant>,
    /// A round follows at most one lead, so that a hunt does not keep the index from the head.
    has_followed_lead: bool,
    rhythm: Rhythm,
    second_look: SecondLook,
}

impl Rounds {
    pub(super) fn new(opened: &Opened, goal: Goal, situation: &Situation) -> Self {
        Self {
            step: Step::ReadingHead,
            start: opened.start,
            head: Head::default(),
            head_asked_at: situation.now,
            is_same_chain: situation.position.is_none(),
            has_searched_for_deployment: false,
            node_behind_since: None,
            rotated_at: situation.now,
            initial_values_due: situation.now,
            initial_values_faults: 0,
            has_indexes: false,
            unread_archive: goal.archive_tip,
            has_compared_archive: false,
            draft: None,
            setback: None,
            hunts: Hunts::default(),
            custody_hunts: Hunts::default(),
            slice_ends_at: None,
            has_followed_lead: false,
            rhythm: Rhythm::new(opened.chain_id, situation.now),
            second_look: SecondLook::default(),
        }
    }

    /// Every transition that follows from something seen.
    pub(super) fn take_in(&mut self, seen: Seen, context: &mut Context, situation: &Situation) {
        self.step = match (self.step, seen) {
            (Step::Rechecking(recheck), Seen::NodeFault(Fault { cause: Cause::Lacks { from, to }, .. })) => {
                self.skip_lacking(recheck, from..=to, context, situation)
            }
            (Step::Backfilling(backfill), seen) => self.take_in_backfill(backfill, seen, context, situation),
            (_, Seen::NodeFault(fault)) => self.on_node_fault(fault, context, situation),

            (Step::ReadingHead, Seen::Head(head)) => {
                context.surveyed.insert(situation.primary);
                self.head = head;
                self.has_followed_lead = false;
                self.slice_ends_at = None;
                let progress = ForkSearch::begin(head, situation.position, self.start, context.goal.owns_node);
                self.search_on(progress, context, situation)
            }
            (Step::FindingFork(search), answer) => self.search_on(search.take_in(&answer), context, situation),
            (Step::Rechecking(recheck), seen) => self.take_in_recheck(recheck, seen, context, situation),
            (Step::Confirming(block), Seen::Audited(outcome)) => self.on_confirmed(block, &outcome, context, situation),
            (Step::Bisecting(bisection), Seen::Audited(outcome)) => Step::Bisecting(bisection.take_in(&outcome)),
            (Step::Advancing(advance), seen) => self.take_in_advance(advance, seen, context, situation),
            (Step::SearchingPast(contract), Seen::Found(Some(block))) => {
                self.take_back(block, UnwindCause::EarlierLogs(contract), context, situation)
            }
            (Step::SearchingPast(contract), Seen::Found(None)) => self.follow(contract, context, situation),
            (Step::Weighing(from, _), Seen::Weighed(weight)) => self.on_weighed(from, weight, context, situation),
            (Step::Settling(stage), seen) => self.take_in_settling(stage, seen, context, situation),

            (step, seen) => unreachable!("{seen:?} does not answer {step:?}"),
        };
    }

    /// The present step's action. A step that only chooses the next one gives `None`.
    pub(super) fn decide(&mut self, context: &mut Context, situation: &Situation) -> Option<Action> {
        // A recheck that is under way ends by clearing the queue, so what it stirs up is queued only after that.
        if !matches!(self.step, Step::Rechecking(_) | Step::Confirming(_) | Step::TakingBack { .. }) {
            context.rechecks.queue_for_evidence(situation, self.first_from_node());
        }
        // A doubt is stored before anything more is done, so that a kill does not lose it.
        if !context.rechecks.is_stored() {
            return None;
        }
        match self.next_move(context, situation) {
            Move::Take(action) => Some(action),
            Move::GoTo(step) => {
                self.step = step;
                None
            }
        }
    }

    fn next_move(&mut self, context: &mut Context, situation: &Situation) -> Move {
        Move::GoTo(match self.step {
            Step::ReadingHead if self.is_draft_stuck(context, situation) => self.drop_draft(context, situation),
            Step::ReadingHead => {
                self.head_asked_at = situation.now;
                return ask(Question::Head { is_survey: !context.surveyed.contains(&situation.primary) });
            }
            Step::FindingFork(search) => return ask(search.question()),
            Step::TakingBack { from_block, cause } => self.begin_draft(from_block, cause, context, situation),
            Step::Planning => self.plan(context, situation),
            Step::Rechecking(recheck) => return Move::Take(recheck.action()),
            Step::Confirming(_) => {
                let block = self.next_block(situation) - 1;
                return ask(Question::Audit { block, scope: context.suspect() });
            }
            Step::Bisecting(bisection) => match bisection.question() {
                Some(question) => return ask(question),
                None => {
                    self.hunts_with(&Lead::Bisect(bisection)).follow_up(bisection);
                    Step::Planning
                }
            },
            Step::Backfilling(backfill) => return Move::Take(backfill.action()),
            Step::BeginningImport => self.begin_import(context, situation),
            Step::Advancing(advance) => return self.advance(advance, context, situation),
            Step::SearchingPast(contract) => return self.search_past(contract, context, situation),
            Step::Concluding(target) => self.conclude(target, context, situation),
            Step::Weighing(from, to) => return Move::Take(Action::WeighDraft(from..=to)),
            Step::Settling(stage) => return self.settle(stage, context, situation),
        })
    }

    fn search_on(&mut self, progress: Progress, context: &mut Context, situation: &Situation) -> Step {
        match progress {
            // Searching a whole chain for a deployment is costly, so it is not done in every round.
            Progress::Ask(search) if search.is_for_other_deployment() && self.has_searched_for_deployment => {}
            Progress::Ask(search) => {
                self.has_searched_for_deployment |= search.is_for_other_deployment();
                return Step::FindingFork(search);
            }
            Progress::Decided(Verdict::TooEarlyToTell) => {}
            Progress::Decided(Verdict::SameChain) => self.is_same_chain = true,
            Progress::Decided(Verdict::Unwind { from_block, cause }) => {
                self.is_same_chain = true;
                return self.take_back(from_block, cause, context, situation);
            }
            Progress::Decided(Verdict::OtherChain(evidence)) => context.exit = Some(Exit::OtherChain(evidence)),
        }
        Step::Planning
    }

    fn plan(&mut self, context: &mut Context, situation: &Situation) -> Step {
        context.strangers.remove(&situation.primary);
        let next = self.next_block(situation);
        let held = (next <= context.goal.last_block()).then(|| next.saturating_sub(1));
        if let Some(needed) = held.max(self.mending_through()).filter(|needed| *needed > self.head.number) {
            return self.wait_for_node(needed - self.head.number, context, situation);
        }
        self.node_behind_since = None;
        let old_blocks = self.plan_recheck(context, situation).or_else(|| self.plan_backfill(context, situation));
        old_blocks.unwrap_or_else(|| self.plan_advance(context, situation))
    }

    /// A node behind us is no reorg. One replica may lag for a moment, so only a long or lasting lag is reported.
    fn wait_for_node(&mut self, lag: u64, context: &mut Context, situation: &Situation) -> Step {
        let since = *self.node_behind_since.get_or_insert(situation.now);
        let tolerated = if context.health.is_ready() { situation.primary().lag_window } else { NEAR_HEAD };
        if lag > tolerated || situation.now - since > PATIENCE {
            context.health.wait_for(Obstacle::NodeBehind(situation.only_node()));
            context.fail_over(situation);
        }
        context.target = Some(self.head.number);
        self.end_round(context, situation)
    }

    /// After a node's fault a writer keeps what it has applied, and tries again, usually on the next node.
    fn on_node_fault(&mut self, fault: Fault, context: &mut Context, situation: &Situation) -> Step {
        context.commit(situation);
        let step = self.step;
        match step {
            Step::Settling(stage) if self.does_without(stage, &fault, context, situation) => return Step::ReadingHead,
            Step::Bisecting(bisection) => self.put_back(Lead::Bisect(bisection)),
            Step::Rechecking(recheck) => recheck.lead().into_iter().for_each(|lead| self.put_back(lead)),
            _ => {}
        }
        context.back_off(situation);
        let is_lacking = matches!(fault.cause, Cause::Lacks { .. });
        match fault.cause {
            Cause::OtherChain { expected, served } => refuse_stranger(expected, served, context, situation),
            // Every node has been asked already, and a reorg in the middle of a fetch is not the node's doing.
            Cause::Lacks { .. } => {}
            Cause::Moved if !context.health.keeps_failing() => {}
            _ => context.fail_over(situation),
        }
        if is_lacking || context.health.keeps_failing() {
            context.health.wait_for(Obstacle::NodeFault(fault));
        } else if context.exit.is_none() {
            tracing::warn!("{fault}; trying again");
        }
        if is_lacking { self.drop_draft(context, situation) } else { Step::ReadingHead }
    }

    fn hunts_with(&mut self, lead: &Lead) -> &mut Hunts {
        if lead.is_for_custodian() { &mut self.custody_hunts } else { &mut self.hunts }
    }

    fn put_back(&mut self, lead: Lead) {
        self.hunts_with(&lead).put_back(lead);
    }

    fn next_block(&self, situation: &Situation) -> u64 {
        situation.position.map_or(self.start, |block| block.number + 1)
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn is_same_chain(&self) -> bool {
        self.is_same_chain
    }
}

/// Turns from a node that has become another chain, and ends the sync once all of them have.
fn refuse_stranger(stored: u64, served: u64, context: &mut Context, situation: &Situation) {
    context.strangers.insert(situation.primary);
    context.fail_over(situation);
    if context.strangers.len() == situation.nodes.len() {
        let evidence = if stored == served { OtherChain::Genesis } else { OtherChain::ChainId { stored, served } };
        context.exit = Some(Exit::OtherChain(evidence));
    }
}

fn ask(question: Question) -> Move {
    Move::Take(Action::Ask(question))
}
