//! Looking for the logs whose lack shows as a contradiction, or as a difference from the contract.

use super::{Question, Situation};
use crate::{
    contracts::audit::{Outcome, Scope},
    status::Finding,
};
use alloy_primitives::Address;
use shapes_rpc::NEAR_HEAD;
use std::{
    collections::{BTreeMap, VecDeque},
    ops::RangeInclusive,
    time::{Duration, Instant},
};

/// Most contradictions go with a second fetch, so only one that lasts this long is worth calls for state and receipts.
const PASSING_CONTRADICTION: Duration = Duration::from_secs(5);
/// How far back receipts are read, once, when no node has the state to tell the block.
const FAR_RECEIPTS: u64 = 512;
/// A hunt takes up a lead again after this many faults, in all.
const MOST_FAULTS: u32 = 5;

/// Where the missing logs may be. The cheaper leads are followed first.
#[derive(Clone, Debug)]
pub(super) enum Lead {
    Bisect(Bisection),
    Receipts(RangeInclusive<u64>),
    /// All logs from this block on, cross-checked.
    Logs(u64),
    /// The logs of these blocks, a slice in each round. Only a custodian is in doubt, so the head does not wait.
    Review(RangeInclusive<u64>),
    /// The hunt is over. A thorough one has followed every kind of lead.
    None {
        was_thorough: bool,
    },
}

impl Lead {
    pub(super) fn is_for_custodian(&self) -> bool {
        matches!(self, Self::Review(_) | Self::Bisect(Bisection { suspect: Scope::Holding(..), .. }))
    }
}

/// A search for the first block at which the index and the contract differ.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bisection {
    suspect: Scope,
    /// The first block that came from a node.
    start: u64,
    low: u64,
    /// They differ at this block.
    high: u64,
    /// They agree just before `low`, rather than the node having no state there.
    is_exact: bool,
}

impl Bisection {
    /// `None` once it has come down to one block.
    pub(super) fn question(self) -> Option<Question> {
        (self.low < self.high).then(|| Question::Audit { block: self.low.midpoint(self.high), scope: self.suspect })
    }

    pub(super) fn take_in(self, outcome: &Outcome) -> Self {
        let middle = self.low.midpoint(self.high);
        let is_disputed = |disputes: &BTreeMap<Address, Finding>| matches!(self.suspect, Scope::Holding(contract, _) if disputes.contains_key(&contract));
        match outcome {
            Outcome::Differs(_) => Self { high: middle, ..self },
            Outcome::Agrees { disputes, .. } if is_disputed(disputes) => Self { high: middle, ..self },
            Outcome::Agrees { .. } => Self { low: middle + 1, is_exact: true, ..self },
            Outcome::Unavailable | Outcome::Unsupported => Self { low: middle + 1, is_exact: false, ..self },
        }
    }
}

/// The hunts for one trouble. They take at most a tenth of the time, and grow rarer as it lasts.
#[derive(Debug, Default)]
pub(super) struct Hunts {
    since: Option<Instant>,
    put_off_until: Option<Instant>,
    began_at: Option<Instant>,
    leads: VecDeque<Lead>,
    faults: u32,
    has_looked_far: bool,
    reviews: usize,
}

impl Hunts {
    pub(super) fn for_new_trouble(now: Instant) -> Self {
        Self { since: Some(now), ..Self::default() }
    }

    pub(super) fn is_under_way(&self) -> bool {
        !self.leads.is_empty()
    }

    pub(super) fn is_due(&self, now: Instant) -> bool {
        !self.is_under_way() && self.put_off_until <= Some(now)
    }

    /// Begins a hunt for logs in `blocks`, at the last of which the suspect is wrong.
    pub(super) fn begin(&mut self, suspect: Scope, blocks: RangeInclusive<u64>, now: Instant) {
        self.since.get_or_insert(now);
        self.began_at = Some(now);
        self.faults = 0;
        let (start, high) = blocks.into_inner();
        let bisection = Bisection { suspect, start, low: start, high, is_exact: true };
        self.leads = [Lead::Bisect(bisection), Lead::Logs(start), Lead::None { was_thorough: true }].into();
    }

    pub(super) fn begin_for_contradiction(&mut self, suspect: Scope, blocks: RangeInclusive<u64>, now: Instant) {
        let start = *blocks.start();
        self.begin(suspect, blocks, now);
        if self.since.is_some_and(|since| now - since < PASSING_CONTRADICTION) {
            self.leads = [Lead::Logs(start), Lead::None { was_thorough: false }].into();
        }
    }

    /// A contract that only differs from the published one is never mended, so each node's logs are read just once.
    /// `true` if it is another node's turn.
    pub(super) fn begin_for_custodian(
        &mut self,
        suspect: Scope,
        blocks: RangeInclusive<u64>,
        situation: &Situation,
    ) -> bool {
        self.begin(suspect, blocks.clone(), situation.now);
        self.leads.truncate(1);
        let is_reviewing = self.reviews < situation.nodes.len();
        self.reviews += 1;
        self.leads.extend(is_reviewing.then_some(Lead::Review(blocks)));
        self.leads.push_back(Lead::None { was_thorough: false });
        is_reviewing && self.reviews > 1
    }

    /// Takes back what is left of a lead that has made way.
    pub(super) fn go_on_with(&mut self, lead: Lead) {
        self.leads.push_front(lead);
    }

    pub(super) fn take_lead(&mut self, now: Instant) -> Option<Lead> {
        let lead = self.leads.pop_front()?;
        if let (Lead::None { .. }, Some(began_at)) = (&lead, self.began_at) {
            self.put_off(now - began_at, now);
        }
        Some(lead)
    }

    /// Takes back a lead that a node's fault has broken off.
    pub(super) fn put_back(&mut self, lead: Lead) {
        self.faults += 1;
        if self.faults <= MOST_FAULTS {
            self.leads.push_front(lead);
        }
    }

    /// Adds the receipts that a finished bisection points at.
    pub(super) fn follow_up(&mut self, Bisection { start, high, is_exact, .. }: Bisection) {
        let back = |blocks: u64| (high + 1).saturating_sub(blocks).max(start);
        if !is_exact && !self.has_looked_far {
            self.has_looked_far = true;
            self.leads.insert(1, Lead::Receipts(back(FAR_RECEIPTS)..=high.saturating_sub(NEAR_HEAD)));
        }
        self.leads.push_front(Lead::Receipts(back(if is_exact { 1 } else { NEAR_HEAD })..=high));
    }

    pub(super) fn put_off(&mut self, last_took: Duration, now: Instant) {
        self.put_off_until = self.since.map(|since| now + (last_took * 10).max((now - since) / 2));
    }
}
