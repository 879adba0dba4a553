//! Which part of the index is compared with the contract next, and when. A pass covers every live token once.

use super::{Question, Situation};
use crate::{
    Audit, AuditState,
    contracts::audit::{Outcome, Scope},
    status::Finding,
};
use alloy_primitives::Address;
use shapes_rpc::{Cause, Fault};
use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// With more live tokens than this, only the totals hold readiness up.
const MOST_TOKENS_BEFORE_READY: u64 = 4_000;
/// A rolling audit makes a call for every so many blocks, or on a chain without a rhythm in every so much time.
const BLOCKS_PER_CALL: u32 = 10;
const TIME_PER_CALL: Duration = Duration::from_secs(3);
/// The wait between passes over one and the same block.
const IDLE_WAIT: Duration = Duration::from_secs(60);
/// The wait after a node has refused doubles from the first to the longest.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(600);
/// A node whose calls fail so often in a row is taken to allow none.
const MOST_FAULTS: u32 = 3;
/// One refusal may come from a replica that lags, so it takes this many in a row, each a block further back.
const MOST_REFUSALS: u32 = 3;
/// A draft cannot be taken back, so once its node has answered at all, it waits for this many.
const MOST_REFUSALS_IN_A_DRAFT: u32 = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Urgency {
    /// The index is not ready before the pass ends.
    #[default]
    Gating,
    /// A large step in every round.
    Hurried,
    Rolling,
}

/// It starts by calling for a pass.
#[derive(Clone, Debug, Default)]
pub(super) struct Audits {
    report: Audit,
    urgency: Urgency,
    pass: Option<Pass>,
    /// The custodians that have differed in this pass, or have lagged and so been left out of it.
    unproven: BTreeSet<Address>,
    last_step: Option<LastStep>,
    /// The block of the step that is under way, and all calls before it.
    asked: (u64, u64),
    refusals: u32,
    /// How far below the newest block this pass asks, since a node's state may lag its logs.
    depth: u32,
    faults: u32,
    unknown_events: u64,
    /// The job ends after this pass, so no token can be left for later.
    is_last: bool,
}

#[derive(Clone, Copy, Debug)]
struct Pass {
    first_block: u64,
    next_id: u64,
}

#[derive(Clone, Copy, Debug)]
struct LastStep {
    ended_at: Instant,
    calls: u32,
}

impl Audits {
    /// Of what an earlier writer found, only a difference still stands.
    pub(super) fn resume(stored: Audit) -> Self {
        let state = if stored.finding.is_some() { AuditState::Differs } else { AuditState::Pending };
        Self { report: Audit { state, ..stored }, ..Self::default() }
    }

    pub(super) fn report(&self) -> &Audit {
        &self.report
    }

    pub(super) fn finding(&self) -> Option<&Finding> {
        self.report.finding.as_ref()
    }

    pub(super) fn is_gating(&self) -> bool {
        self.urgency == Urgency::Gating
    }

    pub(super) fn is_hurried(&self) -> bool {
        self.urgency == Urgency::Hurried
    }

    /// Calls for a pass before the index is ready.
    pub(super) fn demand(&mut self) {
        if !self.is_gating() {
            self.demand_anew();
        }
    }

    /// Like [`Self::demand`], but what has agreed so far does not count.
    pub(super) fn demand_anew(&mut self) {
        self.urgency = Urgency::Gating;
        self.pass = None;
    }

    /// Calls for a whole pass before the job ends, the first time that it is about to.
    pub(super) fn demand_last(&mut self) {
        if !self.is_last {
            self.is_last = true;
            self.demand();
        }
    }

    pub(super) fn was_refused(&self) -> bool {
        self.refusals > 0
    }

    /// An event that no ledger knows may have changed anything, so it calls for a new pass.
    pub(super) fn note_unknown_events(&mut self, situation: &Situation) {
        if self.unknown_events < situation.unknown_events && !self.is_gating() {
            self.hurry();
        }
        self.unknown_events = situation.unknown_events;
    }

    /// Calls for a new pass soon, which holds readiness up only if one did already.
    pub(super) fn hurry(&mut self) {
        self.pass = None;
        if !self.is_gating() {
            self.urgency = Urgency::Hurried;
        }
    }

    /// What has agreed from this block on says nothing of the blocks that replace it.
    pub(super) fn take_back(&mut self, from_block: u64) {
        let last_kept = from_block.saturating_sub(1);
        self.report.block = self.report.block.map(|block| block.min(last_kept));
        self.pass = self.pass.map(|pass| Pass { first_block: pass.first_block.min(last_kept), ..pass });
    }

    /// Whether a step that does not hold readiness up is due. After a difference, hunts set the pace.
    pub(super) fn is_due(&self, block: u64, interval: Option<Duration>, now: Instant) -> bool {
        let Some(LastStep { ended_at, calls }) = self.last_step else { return false };
        let per_call = TIME_PER_CALL.max(BLOCKS_PER_CALL * interval.unwrap_or_default());
        let wait = match self.refusals {
            _ if self.is_hurried() => Duration::ZERO,
            0 if self.pass.is_none() && self.report.block == Some(block) => IDLE_WAIT,
            0 => per_call * calls,
            refusals => LONGEST_RETRY.min(FIRST_RETRY * (1 << (refusals - 1).min(10))).max(per_call),
        };
        self.finding().is_none() && now - ended_at >= wait
    }

    /// The next step, at the last of these blocks or just before it.
    pub(super) fn question(&mut self, blocks: RangeInclusive<u64>, situation: &Situation) -> Question {
        let oldest = self.finding().map_or(0, |finding| finding.block).max(*blocks.start());
        let block = blocks.end().saturating_sub(self.depth.into()).max(oldest).min(*blocks.end());
        self.asked = (block, situation.calls);
        let next_id = self.pass.map(|pass| pass.next_id);
        let scope = match (self.urgency, next_id) {
            // A small first step spares the large ones where the node allows none, or the same token still differs.
            (Urgency::Gating, None) => self.finding().and_then(|it| it.token).map_or(Scope::Totals, Scope::Token),
            (Urgency::Gating | Urgency::Hurried, _) => Scope::ManyFrom(next_id.unwrap_or(0)),
            (Urgency::Rolling, _) => Scope::FewFrom(next_id.unwrap_or(0)),
        };
        Question::Audit { block, scope }
    }

    pub(super) fn take_in(&mut self, outcome: Outcome, situation: &Situation) {
        let (block, calls_before) = self.asked;
        let calls = u32::try_from(situation.calls - calls_before).unwrap_or(u32::MAX).max(1);
        // The wait after a gate or a hurry is that of one call, since their cost is not a part of following.
        let calls = if self.urgency == Urgency::Rolling { calls } else { 1 };
        self.last_step = Some(LastStep { ended_at: situation.now, calls });
        self.faults = 0;
        let is_refusal = matches!(outcome, Outcome::Unavailable | Outcome::Unsupported);
        self.refusals = if is_refusal { self.refusals.saturating_add(1) } else { 0 };
        if is_refusal {
            self.depth = self.refusals % MOST_REFUSALS;
        }
        let first_block = self.pass.map_or(block, |pass| pass.first_block.min(block));
        match outcome {
            Outcome::Agrees { next_id: None, disputes, .. } => {
                self.take_in_disputes(disputes, situation);
                let mut disputes = mem::take(&mut self.report.disputes);
                disputes.retain(|contract, _| self.unproven.contains(contract));
                self.report = Audit { state: AuditState::Agreed, block: Some(first_block), finding: None, disputes };
                self.end_pass();
            }
            Outcome::Agrees { next_id: Some(next_id), supply, disputes } => {
                self.take_in_disputes(disputes, situation);
                self.pass = Some(Pass { first_block, next_id });
                self.set_state(AuditState::Agreed);
                let needs_every_token = self.finding().is_some() || situation.is_draft || self.is_last;
                if self.is_gating() && supply > MOST_TOKENS_BEFORE_READY && !needs_every_token {
                    self.urgency = Urgency::Hurried;
                }
            }
            Outcome::Differs(finding) => {
                self.report.state = AuditState::Differs;
                // The first words stand for as long as they are true, so that the reason does not change with each block.
                if self.finding().is_none_or(|known| known.words != finding.words || known.block > finding.block) {
                    self.report.finding = Some(finding);
                }
                self.end_pass();
            }
            Outcome::Unavailable if self.refusals < self.most_refusals(situation) => {}
            Outcome::Unavailable | Outcome::Unsupported => {
                if self.finding().is_none() && self.report.state != AuditState::Unavailable {
                    tracing::warn!("no node allows an audit at block {block}, so the rows rest on their logs alone");
                }
                self.set_state(AuditState::Unavailable);
                self.urgency = Urgency::Rolling;
            }
        }
    }

    fn take_in_disputes(&mut self, disputes: BTreeMap<Address, Finding>, situation: &Situation) {
        if self.pass.is_none() {
            self.unproven.clear();
        }
        let lagging = situation.custodians.iter().filter(|it| it.followed.lacks_from.is_some());
        self.unproven.extend(lagging.map(|it| it.followed.custodian.address));
        for (contract, finding) in disputes {
            self.unproven.insert(contract);
            // The first words stand, unless they only told of a count and these name a pack or an auction.
            let known = self.report.disputes.get(&contract);
            if known.is_none_or(|known| known.token.is_none() && finding.token.is_some()) {
                tracing::error!("the rows of {contract:#x} are withheld, while Shapes go on: {finding}");
                self.report.disputes.insert(contract, finding);
            }
        }
    }

    /// Whether the fault has ended the step, as a refusal would. Otherwise it is tried again.
    pub(super) fn take_in_fault(&mut self, fault: &Fault, situation: &Situation) -> bool {
        let says_nothing_of_calls = matches!(
            fault.cause,
            Cause::Moved | Cause::OtherChain { .. } | Cause::OutOfCredits(_) | Cause::OverBudget(_)
        );
        self.faults += u32::from(!says_nothing_of_calls);
        let is_refusal = self.faults >= MOST_FAULTS;
        if is_refusal {
            self.take_in(if situation.is_draft { Outcome::Unavailable } else { Outcome::Unsupported }, situation);
        }
        is_refusal
    }

    fn most_refusals(&self, situation: &Situation) -> u32 {
        if situation.is_draft && self.pass.is_some() { MOST_REFUSALS_IN_A_DRAFT } else { MOST_REFUSALS }
    }

    fn set_state(&mut self, state: AuditState) {
        if self.finding().is_none() {
            self.report.state = state;
        }
    }

    fn end_pass(&mut self) {
        self.depth = 0;
        self.pass = None;
        self.urgency = Urgency::Rolling;
    }
}
