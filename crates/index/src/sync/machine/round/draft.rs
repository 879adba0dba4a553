//! No row goes on a node's word alone: blocks are taken back in a draft, which is kept once it has replaced them.
//!
//! An archive is read into a draft too, so that one which proves wrong leaves nothing behind.

use super::{Rounds, Step};
use crate::{
    AuditState,
    sync::machine::{
        Action, Situation,
        audits::Audits,
        context::{Context, PATIENCE},
        health::{Backlog, Obstacle, UnwindCause},
        hunts::Hunts,
    },
    writer::Weight,
};
use shapes_rpc::NEAR_HEAD;
use std::time::Instant;

#[derive(Debug)]
pub(super) struct Draft {
    purpose: Purpose,
    /// The blocks that are fetched again on the same chain, which should lose no row.
    mended: Option<(u64, u64)>,
    /// What is in doubt again if the draft is dropped.
    recheck_from: Option<u64>,
    /// How the rows that readers see stand with the contract.
    audits: Audits,
    pub(super) progress_at: Instant,
}

#[derive(Clone, Copy, Debug)]
enum Purpose {
    /// It is done at this block, or at the head of a shorter chain.
    Replacing { through: u64 },
    /// It has fewer rows from this block on, so it goes on to the head, where an audit must agree.
    ProvingLoss { from: u64 },
    /// It goes on from the archive's tip to the head, where an audit must not differ. It is never dropped.
    Importing { tip: u64 },
}

impl Draft {
    fn new(purpose: Purpose, context: &Context, situation: &Situation) -> Self {
        Self { purpose, mended: None, recheck_from: None, audits: context.audits.clone(), progress_at: situation.now }
    }
}

impl Rounds {
    fn purpose(&self) -> Option<Purpose> {
        self.draft.as_ref().map(|draft| draft.purpose)
    }

    /// The last block that the draft has to replace, while it has some to.
    pub(super) fn replacing_through(&self) -> Option<u64> {
        let Purpose::Replacing { through } = self.purpose()? else { return None };
        Some(through)
    }

    pub(super) fn importing_through(&self) -> Option<u64> {
        let Purpose::Importing { tip } = self.purpose()? else { return None };
        Some(tip)
    }

    /// The last block that the draft must fetch again, however short the node's chain or the job is.
    pub(super) fn mending_through(&self) -> Option<u64> {
        self.draft.as_ref()?.mended.map(|(_, to)| to)
    }

    pub(super) fn may_drop_draft(&self) -> bool {
        self.draft.is_some() && self.importing_through().is_none()
    }

    /// The first block whose logs, if they are wrong, a node can be blamed for and asked about.
    pub(super) fn first_from_node(&self) -> u64 {
        self.importing_through().map_or(self.start, |tip| tip + 1)
    }

    /// No status can be stored during a draft, so one that waits for a node is not left open.
    pub(super) fn is_draft_stuck(&self, context: &Context, situation: &Situation) -> bool {
        let is_idle = self.draft.as_ref().is_some_and(|draft| situation.now - draft.progress_at > PATIENCE);
        self.may_drop_draft() && is_idle && context.health.obstacle().is_some()
    }

    pub(super) fn take_back(
        &self,
        from_block: u64,
        cause: UnwindCause,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let depth = self.next_block(situation).saturating_sub(from_block);
        if self.setback.is_none() {
            tracing::warn!(from_block, depth, "{cause}; taking blocks back");
        }
        if depth > NEAR_HEAD {
            context.health.work_on(Backlog::Unwound(cause));
        }
        Step::TakingBack { from_block, cause }
    }

    pub(super) fn begin_draft(
        &mut self,
        from_block: u64,
        cause: UnwindCause,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let through = self.next_block(situation).saturating_sub(1);
        // The archive's blocks are all held, and those that go now must not come back from it.
        self.unread_archive.take_if(|tip| *tip <= through);
        let draft = self.draft.get_or_insert_with(|| Draft::new(Purpose::Replacing { through }, context, situation));
        context.follow_ups.push_back(Action::BeginDraft { from_block });
        context.audits.take_back(from_block);
        if matches!(cause, UnwindCause::Reorg | UnwindCause::ChainWentBack) {
            let before_fork = |(from, to): (u64, u64)| (from < from_block).then(|| (from, to.min(from_block - 1)));
            draft.mended = draft.mended.and_then(before_fork);
            if let (Purpose::Importing { tip }, None) = (&mut draft.purpose, self.unread_archive) {
                *tip = from_block.saturating_sub(1).min(*tip);
            }
            return Step::Planning;
        }
        draft.mended = Some(draft.mended.map_or((from_block, through), |(from, to)| (from.min(from_block), to)));
        if let UnwindCause::EarlierLogs(contract) = cause {
            return self.follow(contract, context, situation);
        }
        draft.recheck_from = Some(draft.recheck_from.map_or(from_block, |from| from.min(from_block)));
        context.rechecks.finish();
        context.audits.demand_anew();
        if self.importing_through().is_some() {
            self.hunts = Hunts::default();
        }
        Step::Planning
    }

    pub(super) fn begin_import(&mut self, context: &mut Context, situation: &Situation) -> Step {
        let tip = self.unread_archive.expect("an import has an archive");
        self.draft = Some(Draft::new(Purpose::Importing { tip }, context, situation));
        context.follow_ups.push_back(Action::BeginDraft { from_block: self.next_block(situation) });
        Step::Planning
    }

    /// The draft has come as far as the rows that it replaces.
    pub(super) fn finish_replacing(&mut self, context: &mut Context) -> Step {
        match self.draft.as_ref().and_then(|draft| draft.mended) {
            Some((from, to)) => Step::Weighing(from, to),
            None => self.keep_draft(context),
        }
    }

    pub(super) fn on_weighed(
        &mut self,
        from: u64,
        weight: Weight,
        context: &mut Context,
        situation: &Situation,
    ) -> Step {
        let Some(draft) = self.draft.as_mut().filter(|_| weight.loses) else { return self.keep_draft(context) };
        // An audit that agreed might do so for the gain alone, and so would say nothing for the loss.
        if weight.gains {
            return self.refuse_loss(from, context, situation);
        }
        draft.purpose = Purpose::ProvingLoss { from };
        context.audits.demand_anew();
        Step::ReadingHead
    }

    /// Keeps or drops a draft whose audit has ended. `None` leaves it open, for a hunt.
    pub(super) fn judge_draft(&mut self, context: &mut Context, situation: &Situation) -> Option<Step> {
        let draft = self.draft.as_ref()?;
        let report = context.audits.report();
        let has_new_dispute = report.disputes.keys().any(|it| !draft.audits.report().disputes.contains_key(it));
        match (draft.purpose, report.state) {
            (Purpose::ProvingLoss { from }, _) if has_new_dispute => Some(self.refuse_loss(from, context, situation)),
            (_, AuditState::Agreed) | (Purpose::Importing { .. }, AuditState::Unavailable) => {
                Some(self.keep_draft(context))
            }
            (Purpose::ProvingLoss { from }, _) => Some(self.refuse_loss(from, context, situation)),
            _ => None,
        }
    }

    fn refuse_loss(&mut self, from: u64, context: &mut Context, situation: &Situation) -> Step {
        context.fail_over(situation);
        context.back_off_from(Obstacle::FewerLogs(from), situation);
        self.drop_draft(context, situation)
    }

    pub(super) fn keep_draft(&mut self, context: &mut Context) -> Step {
        context.follow_ups.push_back(Action::KeepDraft);
        if self.draft.take().is_some_and(|draft| draft.recheck_from.is_some()) {
            context.rechecks.forget_delays();
            self.hunts = Hunts::default();
            self.custody_hunts = Hunts::default();
        }
        self.setback = None;
        Step::Planning
    }

    /// Goes back to the rows that readers see, if a draft is open that may be dropped.
    pub(super) fn drop_draft(&mut self, context: &mut Context, situation: &Situation) -> Step {
        let may_drop = self.may_drop_draft();
        let Some(draft) = self.draft.take_if(|_| may_drop) else { return Step::ReadingHead };
        if self.setback.is_none() {
            tracing::warn!("nothing sound has come in their place, so the blocks stay as they were");
        }
        context.follow_ups.push_back(Action::DropDraft);
        context.audits = draft.audits;
        context.rechecks.mark_unstored();
        if let Some(from) = draft.recheck_from {
            context.rechecks.try_later(from, situation.now);
        }
        self.setback = Some(situation.recent.last().map_or(0, |block| block.number));
        Step::ReadingHead
    }
}
