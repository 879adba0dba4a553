//! A writer's work, round after round: look at the head, take back what differs, move on to the head, and settle.

use super::{
    Action, Blocks, Exit, Head, Question, Seen, Situation,
    context::{Context, PATIENCE},
    fetch::{CommitSchedule, Fetch},
    fork::{ForkSearch, Progress, Verdict},
    health::{Backlog, Obstacle, UnwindCause},
};
use crate::{Contradiction, contracts::NamedContract};
use shapes_rpc::NEAR_HEAD;
use std::time::{Duration, Instant};

/// A head that stands still for this long sends us to the next node, in case that one has moved on.
const STILL_HEAD: Duration = Duration::from_secs(60);
/// Initial values that a node would not tell are asked for again this often.
const INITIAL_VALUES_RETRY: Duration = Duration::from_secs(600);

/// The steps of a round, in their order.
#[derive(Clone, Copy, Debug)]
enum Step {
    ReadingHead,
    /// The node's head does not follow our newest block.
    FindingFork(ForkSearch),
    /// Choosing what the head calls for: a wait, a recheck, a fetch or nothing.
    Planning(Head),
    /// Fetching blocks that are in doubt again. `next` is the first that has not been compared.
    Rechecking {
        head: Head,
        fetch: Fetch,
        next: u64,
        started_at: Instant,
    },
    /// Fetching new blocks, and applying them.
    Advancing {
        target: Target,
        fetch: Fetch,
        commits: CommitSchedule,
    },
    /// A contract can emit logs before it is named. If it did, those blocks are indexed again with them.
    SearchingPast(Target, NamedContract),
    /// Choosing whether to start another round at once.
    Concluding(Target),
    /// Doing what is put off until a sync is over, and then finishing or following the head.
    Settling(Head),
    /// A node that is itself syncing has a head that is not the chain's.
    AskingIfSyncing(Head),
}

/// What one round sets out to reach.
#[derive(Clone, Copy, Debug)]
struct Target {
    head: Head,
    /// The head, or the last block to index if that is lower.
    block: u64,
    /// So many blocks were missing that the head will have moved on by the time they are fetched.
    is_far: bool,
}

/// What a writer remembers from round to round. It starts afresh whenever the database is opened.
pub(super) struct Rounds {
    step: Step,
    /// The deployment's block.
    start: u64,
    /// Until the node's chain is known to be the database's, no status is stored.
    is_same_chain: bool,
    has_searched_for_deployment: bool,
    node_behind_since: Option<Instant>,
    advanced_at: Instant,
    initial_values_due: Instant,
    has_indexes: bool,
}

impl Rounds {
    pub(super) fn new(start: u64, situation: &Situation) -> Self {
        Self {
            step: Step::ReadingHead,
            start,
            is_same_chain: situation.position.is_none(),
            has_searched_for_deployment: false,
            node_behind_since: None,
            advanced_at: situation.now,
            initial_values_due: situation.now,
            has_indexes: false,
        }
    }

    /// Every transition that follows from something seen.
    pub(super) fn take_in(&mut self, seen: Seen, context: &mut Context, situation: &Situation) {
        self.step = match (self.step, seen) {
            (Step::ReadingHead, Seen::Head(head)) => {
                context.has_surveyed_head = true;
                let progress = ForkSearch::begin(head, situation.position, self.start, context.goal.owns_node);
                self.search_on(head, progress, context, situation)
            }
            (Step::FindingFork(search), answer) => {
                self.search_on(search.head(), search.take_in(&answer), context, situation)
            }

            (Step::Rechecking { head, next, started_at, .. }, Seen::Blocks { through }) => {
                Step::Rechecking { head, fetch: Fetch::Arrived { through }, next, started_at }
            }
            (Step::Rechecking { head, fetch: Fetch::Arrived { through }, started_at, .. }, Seen::Difference(None)) => {
                Step::Rechecking { head, fetch: Fetch::Continuing, next: through + 1, started_at }
            }
            (Step::Rechecking { head, started_at, .. }, Seen::Difference(Some(block))) => {
                self.unwind(block, UnwindCause::WrongAnswer, context, situation);
                finish_recheck(started_at, context, situation);
                Step::Planning(head)
            }
            (Step::Rechecking { head, started_at, .. }, Seen::EndOfFetch) => {
                finish_recheck(started_at, context, situation);
                Step::Planning(head)
            }

            (Step::Advancing { target, commits, .. }, Seen::Blocks { through }) => {
                if context.health.obstacle().is_some() {
                    context.health.work_on(Backlog::CatchingUp);
                }
                Step::Advancing { target, fetch: Fetch::Arrived { through }, commits }
            }
            (Step::Advancing { target, commits, .. }, Seen::Applied) => {
                if context.health.halt.is_none() {
                    context.health.forget_failures();
                }
                Step::Advancing { target, fetch: Fetch::Applied, commits }
            }
            (Step::Advancing { target, .. }, Seen::EndOfFetch) => {
                self.stop_advancing(Step::Concluding(target), context, situation)
            }
            (Step::Advancing { target, .. }, Seen::Named(contract)) => {
                self.stop_advancing(Step::SearchingPast(target, contract), context, situation)
            }
            (Step::Advancing { .. }, Seen::Contradiction(contradiction)) => {
                self.halt(contradiction, context, situation)
            }

            (Step::SearchingPast(target, contract), Seen::Found(first_logs)) => {
                if let Some(block) = first_logs {
                    self.unwind(block, UnwindCause::EarlierLogs(contract), context, situation);
                }
                self.follow(target, contract, context, situation)
            }

            (Step::Settling(head), Seen::InitialValuesStored) => {
                self.initial_values_due = situation.now + INITIAL_VALUES_RETRY;
                Step::Settling(head)
            }
            (Step::AskingIfSyncing(head), Seen::SyncingToward(Some(block))) if block > head.number + NEAR_HEAD => {
                context.health.wait_for(Obstacle::NodeSyncing(situation.primary().label.clone()));
                context.fail_over(situation);
                end_round(context, situation)
            }
            (Step::AskingIfSyncing(head), Seen::SyncingToward(_)) => {
                context.health.reach_head();
                Step::Settling(head)
            }

            (step, seen) => unreachable!("{seen:?} does not answer {step:?}"),
        };
    }

    /// The present step's action. A step that only chooses the next one gives `None`.
    pub(super) fn decide(&mut self, context: &mut Context, situation: &Situation) -> Option<Action> {
        // A recheck that is under way ends by clearing the queue, so what it stirs up is queued only after that.
        if !matches!(self.step, Step::Rechecking { .. }) {
            context.rechecks.queue_for_evidence(situation, self.start);
        }
        // A doubt is stored before anything more is done, so that a kill does not lose it.
        if !context.rechecks.is_stored() {
            return None;
        }
        let ask = |question| Some(Action::Ask(question));
        self.step = match self.step {
            Step::ReadingHead => return ask(Question::Head { is_survey: !context.has_surveyed_head }),
            Step::FindingFork(search) => return ask(search.question()),
            Step::Planning(head) => self.plan(head, context, situation),

            Step::Rechecking { fetch: Fetch::Arrived { through }, next, .. } => {
                return Some(Action::Compare(next..=through));
            }
            Step::Rechecking { fetch, .. } => return ask(fetch.question(false)),

            Step::Advancing { target, fetch: Fetch::Arrived { .. }, .. }
                if context.rechecks.first_block().is_some() =>
            {
                self.stop_advancing(Step::Concluding(target), context, situation)
            }
            Step::Advancing { fetch: Fetch::Arrived { .. }, .. } => return Some(Action::Apply),
            Step::Advancing { target, commits, .. } if self.is_commit_due(situation) => {
                context.follow_ups.push_back(Action::StartCommit);
                Step::Advancing { target, fetch: Fetch::Continuing, commits: commits.after_commit(situation.now) }
            }
            Step::Advancing { fetch, .. } => return ask(fetch.question(true)),

            Step::SearchingPast(target, contract) => match situation.position {
                Some(position) => {
                    let blocks =
                        Blocks { from: self.start, to: position.number, head: target.head.number, parent: None };
                    return ask(Question::FirstLogs { blocks, only: Some(contract) });
                }
                None => self.follow(target, contract, context, situation),
            },
            Step::Concluding(target) => self.conclude(target, context, situation),

            Step::Settling(head) => match situation.position {
                Some(tip) if self.initial_values_due <= situation.now => {
                    return ask(Question::InitialValues { tip: tip.number });
                }
                _ => self.settle(head, context, situation),
            },
            Step::AskingIfSyncing(_) => return ask(Question::IsSyncing),
        };
        None
    }

    fn search_on(&mut self, head: Head, progress: Progress, context: &mut Context, situation: &Situation) -> Step {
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
                self.unwind(from_block, cause, context, situation);
            }
            Progress::Decided(Verdict::OtherChain(evidence)) => context.exit = Some(Exit::OtherChain(evidence)),
        }
        Step::Planning(head)
    }

    fn plan(&mut self, head: Head, context: &mut Context, situation: &Situation) -> Step {
        let next = self.next_block(situation);
        if next > head.number + 1 && next <= context.goal.last_block() {
            return self.wait_for_node(head, context, situation);
        }
        self.node_behind_since = None;

        if let Some(from) = context.rechecks.first_block() {
            let Some(position) = situation.position.filter(|position| position.number >= from) else {
                finish_recheck(situation.now, context, situation);
                return Step::Planning(head);
            };
            context.health.work_on(Backlog::Rechecking);
            let fetch = Fetch::Starting(Blocks { from, to: position.number, head: head.number, parent: None });
            return Step::Rechecking { head, fetch, next: from, started_at: situation.now };
        }

        let block = head.number.min(context.goal.last_block());
        let missing = (block + 1).saturating_sub(next);
        let target = Target { head, block, is_far: missing > NEAR_HEAD };
        context.target = Some(block);
        if missing == 0 {
            return Step::Concluding(target);
        }
        if target.is_far || !context.health.is_ready() {
            context.health.work_on(Backlog::CatchingUp);
        }
        let lag_window = situation.primary().lag_window;
        if next + lag_window <= head.number {
            context.rechecks.note_ranged_fetch(head.number, lag_window);
        }
        // While halted, nothing beyond the block in question is worth fetching.
        let to = context.health.halt.as_ref().map_or(block, |halt| halt.contradiction.block.clamp(next, block));
        let blocks = Blocks { from: next, to, head: head.number, parent: situation.position.map(|block| block.hash) };
        Step::Advancing { target, fetch: Fetch::Starting(blocks), commits: CommitSchedule::start(situation.now) }
    }

    /// A node behind us is no reorg. One replica may lag for a moment, so only a long or lasting lag is reported.
    fn wait_for_node(&mut self, head: Head, context: &mut Context, situation: &Situation) -> Step {
        let since = self.node_behind_since.unwrap_or(situation.now);
        self.node_behind_since = Some(since);
        let lag = self.next_block(situation) - 1 - head.number;
        let tolerated = if context.health.is_ready() { situation.primary().lag_window } else { NEAR_HEAD };
        if lag > tolerated || situation.now - since > PATIENCE {
            let only_node = (situation.nodes.len() == 1).then(|| situation.primary().label.clone());
            context.health.wait_for(Obstacle::NodeBehind(only_node));
            context.fail_over(situation);
        }
        context.target = Some(head.number);
        end_round(context, situation)
    }

    fn stop_advancing(&mut self, next: Step, context: &mut Context, situation: &Situation) -> Step {
        context.commit(situation);
        self.advanced_at = situation.now;
        next
    }

    fn follow(
        &mut self,
        target: Target,
        contract: NamedContract,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        context.follow_ups.push_back(Action::Follow(contract));
        self.initial_values_due = situation.now;
        Step::Concluding(target)
    }

    /// Keeps the blocks before a contradiction, and doubts the node and all that it gave.
    fn halt(&mut self, contradiction: Contradiction, context: &mut Context, situation: &Situation) -> Step {
        context.commit(situation);
        context.follow_ups.push_back(Action::DistrustPrimary);
        match &context.health.halt {
            Some(halt) if halt.contradiction == contradiction => {
                if situation.now >= halt.next_recheck {
                    context.rechecks.queue(self.start);
                }
                // The halt may last, and the last good block is served meanwhile.
                self.build_indexes(context);
            }
            _ => {
                context.health.halt_at(contradiction, situation.now);
                context.contradictions += 1;
                context.rechecks.queue(self.start);
            }
        }
        context.fail_over(situation);
        context.back_off(situation);
        Step::ReadingHead
    }

    fn conclude(&mut self, target: Target, context: &mut Context, situation: &Situation) -> Step {
        if context.rechecks.first_block().is_some() {
            return Step::ReadingHead;
        }
        context.health.lift_halt();
        context.health.forget_failures();
        let next = self.next_block(situation);
        let is_finished = next > context.goal.last_block();
        let is_at_head = next > target.block && !target.is_far;
        if is_finished || is_at_head { Step::Settling(target.head) } else { Step::ReadingHead }
    }

    fn settle(&mut self, head: Head, context: &mut Context, situation: &Situation) -> Step {
        if !self.has_indexes {
            self.build_indexes(context);
            return Step::Settling(head);
        }
        let next = self.next_block(situation);
        if next > context.goal.last_block() {
            context.exit = Some(Exit::Finished { block: next - 1 });
            return Step::Settling(head);
        }
        if !context.health.is_ready() {
            return Step::AskingIfSyncing(head);
        }
        if situation.now - self.advanced_at > STILL_HEAD {
            self.advanced_at = situation.now;
            context.fail_over(situation);
        }
        end_round(context, situation)
    }

    fn build_indexes(&mut self, context: &mut Context) {
        if !self.has_indexes {
            context.follow_ups.push_back(Action::BuildIndexes);
            self.has_indexes = true;
        }
    }

    fn unwind(&self, from_block: u64, cause: UnwindCause, context: &mut Context, situation: &Situation) {
        let depth = self.next_block(situation).saturating_sub(from_block);
        tracing::warn!(from_block, depth, "{cause}; taking blocks back");
        if depth > NEAR_HEAD {
            context.health.work_on(Backlog::Unwound(cause));
        }
        context.follow_ups.push_back(Action::Unwind { from_block });
    }

    fn next_block(&self, situation: &Situation) -> u64 {
        situation.position.map_or(self.start, |block| block.number + 1)
    }

    /// Gives up the round that is under way.
    pub(super) fn restart(&mut self) {
        self.step = Step::ReadingHead;
    }

    pub(super) fn start(&self) -> u64 {
        self.start
    }

    pub(super) fn is_same_chain(&self) -> bool {
        self.is_same_chain
    }

    /// Whether the next action is to start a commit of the blocks that have just been applied.
    pub(super) fn is_commit_due(&self, situation: &Situation) -> bool {
        let Step::Advancing { fetch: Fetch::Applied, commits, .. } = self.step else { return false };
        situation.is_full || commits.is_due(situation.now)
    }
}

fn finish_recheck(started_at: Instant, context: &mut Context, situation: &Situation) {
    context.rechecks.finish();
    context.health.put_off_recheck(situation.now - started_at, situation.now);
}

fn end_round(context: &mut Context, situation: &Situation) -> Step {
    context.pause_until_next_poll(situation);
    Step::ReadingHead
}
