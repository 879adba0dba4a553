//! Comparing held blocks with another account of them: the node's logs, its receipts, or an archive.

use super::{Rounds, Step, backfill::SLICE, settle::Stage};
use crate::{
    ArchiveFlaw,
    contracts::audit::Outcome,
    sync::machine::{
        Action, Blocks, Exit, Purpose, Seen, Situation, Source,
        context::Context,
        fetch::Fetch,
        health::{Backlog, UnwindCause},
        hunts::Lead,
    },
    writer::Discrepancies,
};
use shapes_rpc::{NEAR_HEAD, Route};
use std::{ops::RangeInclusive, time::Instant};

/// Only the queued recheck leads to a mend. A glance, a review or receipts can only queue one.
const QUEUED: Source = Source::Node(Route::Usual);
const REVIEW: Source = Source::Node(Route::Thrifty);

#[derive(Clone, Copy, Debug)]
pub(super) struct Recheck {
    /// Those that have not been compared.
    blocks: Blocks,
    fetch: Fetch,
    started_at: Instant,
}

impl Recheck {
    pub(super) fn step(source: Source, blocks: RangeInclusive<u64>, started_at: Instant) -> Step {
        let blocks = Blocks { from: *blocks.start(), to: *blocks.end(), parent: None, source };
        Step::Rechecking(Self { blocks, fetch: Fetch::Starting(blocks), started_at })
    }

    /// What is left of it, if a hunt began it.
    pub(super) fn lead(self) -> Option<Lead> {
        let Blocks { from, to, source, .. } = self.blocks;
        match source {
            Source::Node(Route::Receipts) => Some(Lead::Receipts(from..=to)),
            REVIEW => Some(Lead::Review(from..=to)),
            _ => None,
        }
    }

    pub(super) fn action(self) -> Action {
        match self.fetch {
            Fetch::Arrived { through } => Action::Compare(self.blocks.from..=through),
            fetch => Action::Ask(fetch.question(Purpose::Compare)),
        }
    }
}

impl Rounds {
    /// The comparison that is due before new blocks are fetched, if one is.
    pub(super) fn plan_recheck(&mut self, context: &mut Context, situation: &Situation) -> Option<Step> {
        let now = situation.now;
        let last = situation.position.map(|position| position.number);
        if let Some(from) = context.rechecks.due(now) {
            let Some(last) = last.filter(|last| from <= *last) else {
                return Some(self.finish_recheck(now, context, situation));
            };
            context.health.work_on(Backlog::Rechecking);
            return Some(Recheck::step(QUEUED, from..=last, now));
        }
        if self.may_drop_draft() && self.mending_through().is_some() {
            return None;
        }
        if let Some(tip) = self.unread_archive.filter(|_| !self.has_compared_archive) {
            self.has_compared_archive = true;
            return Some(Recheck::step(Source::Archive, self.start..=tip.min(last?), now));
        }
        if self.has_followed_lead || context.rechecks.first_block().is_some() {
            return None;
        }
        self.has_followed_lead = true;
        let lead =
            self.hunts.take_lead(now).or_else(|| self.draft.is_none().then(|| self.custody_hunts.take_lead(now))?)?;
        self.follow_lead(lead, context, situation)
    }

    fn follow_lead(&mut self, lead: Lead, context: &mut Context, situation: &Situation) -> Option<Step> {
        match lead {
            Lead::Bisect(bisection) => return Some(Step::Bisecting(bisection)),
            Lead::Receipts(blocks) => {
                let blocks = *blocks.start()..=self.head.number.min(*blocks.end());
                return (!blocks.is_empty())
                    .then(|| Recheck::step(Source::Node(Route::Receipts), blocks, situation.now));
            }
            Lead::Review(blocks) => {
                let blocks = *blocks.start()..=situation.position?.number.min(self.head.number).min(*blocks.end());
                return (!blocks.is_empty()).then(|| Recheck::step(REVIEW, blocks, situation.now));
            }
            Lead::Logs(from) => {
                context.follow_ups.push_back(Action::DistrustPrimary);
                context.rechecks.queue(from);
            }
            Lead::None { was_thorough: false } => {}
            Lead::None { was_thorough: true } => {
                let trouble = context.trouble()?;
                if self.importing_through().is_some() {
                    context.exit = Some(Exit::BadArchive(ArchiveFlaw::Refuted(trouble)));
                } else if context.goal.is_one_off {
                    context.exit = Some(Exit::GaveUp(trouble));
                } else {
                    tracing::warn!("no missing log was found; add an --rpc-url, or index into a new database");
                }
                // The next hunt reads another node's receipts.
                context.fail_over(situation);
                return Some(Step::ReadingHead);
            }
        }
        Some(Step::Planning)
    }

    pub(super) fn take_in_recheck(
        &mut self,
        recheck: Recheck,
        seen: Seen,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        match (recheck.fetch, seen) {
            (_, Seen::Blocks { through }) => Step::Rechecking(Recheck { fetch: Fetch::Arrived { through }, ..recheck }),
            (Fetch::Arrived { through }, Seen::Compared(discrepancies)) => {
                self.take_in_discrepancies(recheck.blocks.source, through, &discrepancies, context);
                let blocks = Blocks { from: through + 1, ..recheck.blocks };
                if blocks.source == REVIEW && situation.now - recheck.started_at > SLICE {
                    self.custody_hunts.go_on_with(Lead::Review(blocks.from..=blocks.to));
                    return Step::Planning;
                }
                Step::Rechecking(Recheck { blocks, fetch: Fetch::Continuing, ..recheck })
            }
            (_, Seen::EndOfFetch) => self.end_comparison(recheck, context, situation),
            (_, seen) => unreachable!("{seen:?} does not answer {recheck:?}"),
        }
    }

    /// Blocks that no node has any more stay as they are held.
    pub(super) fn skip_lacking(
        &mut self,
        recheck: Recheck,
        lacking: RangeInclusive<u64>,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let Blocks { from, to, source, .. } = recheck.blocks;
        let through = from.max(*lacking.end());
        tracing::info!(
            "no node has the logs of blocks {} to {through}, so they are not checked again",
            lacking.start()
        );
        if source == QUEUED {
            context.rechecks.advance(through, &Discrepancies::default());
        }
        if through < to {
            return Recheck::step(source, through + 1..=to, recheck.started_at);
        }
        self.end_comparison(recheck, context, situation)
    }

    fn take_in_discrepancies(&mut self, source: Source, through: u64, found: &Discrepancies, context: &mut Context) {
        let Discrepancies { changed, silent } = found.clone();
        let first_changed = changed.first().copied();
        let is_old = |block: u64| block + NEAR_HEAD <= self.head.number;
        match source {
            Source::Archive => {
                context.exit = found.first().map(|block| Exit::BadArchive(ArchiveFlaw::UnlikeDatabase(block)));
            }
            QUEUED => {
                context.rechecks.advance(through, found);
                if self.setback.is_none() {
                    context.health.make_progress();
                }
                if changed.last().is_some_and(|block| !is_old(*block)) {
                    context.follow_ups.push_back(Action::MarkLate);
                }
                doubt([changed, silent].concat(), context);
            }
            Source::Node(route) => {
                let Some(first) = first_changed else { return };
                context.rechecks.queue(first);
                if route != Route::Glance && is_old(first) {
                    context.follow_ups.push_back(Action::DistrustPrimary);
                }
                doubt(changed, context);
            }
        }
    }

    fn end_comparison(&mut self, recheck: Recheck, context: &mut Context, situation: &Situation) -> Step {
        match recheck.blocks.source {
            QUEUED => self.finish_recheck(recheck.started_at, context, situation),
            Source::Node(Route::Glance) => {
                self.second_look.finish();
                // What differs may be a reorg, which the head shows.
                let has_found = context.rechecks.first_block().is_some();
                if has_found { Step::ReadingHead } else { Step::Settling(Stage::RollingAudit) }
            }
            _ => Step::Planning,
        }
    }

    fn finish_recheck(&mut self, started_at: Instant, context: &mut Context, situation: &Situation) -> Step {
        self.hunts.put_off(situation.now - started_at, situation.now);
        // A reorg may have taken a block back since it was compared.
        let is_held = |block: &u64| *block < self.next_block(situation);
        if let Some(block) = context.rechecks.first_changed().filter(is_held) {
            return self.take_back(block, UnwindCause::WrongAnswer, context, situation);
        }
        // Silence alone is no evidence against logs that the rules and the contract have no quarrel with.
        if let Some(block) =
            context.rechecks.first_silent().filter(|block| is_held(block) && context.trouble().is_some())
        {
            return Step::Confirming(block);
        }
        context.rechecks.finish();
        Step::Planning
    }

    pub(super) fn on_confirmed(
        &self,
        block: u64,
        outcome: &Outcome,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        if matches!(outcome, Outcome::Differs(_)) {
            return self.take_back(block, UnwindCause::WrongAnswer, context, situation);
        }
        context.rechecks.finish();
        Step::Planning
    }
}

fn doubt(blocks: Vec<u64>, context: &mut Context) {
    if !blocks.is_empty() {
        context.follow_ups.push_back(Action::Doubt(blocks));
    }
}
