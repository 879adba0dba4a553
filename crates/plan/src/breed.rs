//! Searching for a compose that gives a wanted ink.

use crate::{Draft, Permissions, Plan, Policy, Result, Wallet, amount::units_of, checks, gas, wallet::is_complete};
use shapes_protocol::{Denomination, Gene, Shape, Token, TokenId, compose};
use std::cmp::Reverse;

/// The search ends after handling about this many Shapes, which takes well under a second.
const EFFORT: u64 = 1_500_000;
/// The work of one compose apart from its inputs, in the measure of [`EFFORT`].
const EFFORT_PER_TRY: u64 = 12;
/// What each survivor may spend in the first round.
const FIRST_SHARE: u64 = 200;
/// How many times more a survivor may spend in one round than in the round before.
const SHARE_GROWTH: u64 = 16;

/// How a search ended.
#[derive(Debug)]
pub struct Search {
    /// The match with the fewest inputs.
    pub plan: Option<Plan>,
    /// How many composes were worked out.
    pub tried: u64,
    /// Whether every other choice of a survivor and inputs was tried, or ruled out as unable or no cheaper.
    pub is_exhaustive: bool,
}

/// Looks for one survivor and its inputs that compose into this denomination with this gene.
pub fn breed(wallet: &Wallet, into: Denomination, ink: Gene, policy: &Policy) -> Result<Search> {
    let mut search = Search { plan: None, tried: 0, is_exhaustive: true };
    for permissions in policy.attempts() {
        let mut breeder = Breeder::new(wallet, policy, permissions, into, ink);
        search.is_exhaustive = breeder.run();
        search.tried += breeder.tried;
        if let Some(chosen) = breeder.best {
            let mut draft = Draft::new(wallet, policy.gas_cap);
            draft.compose(&chosen)?;
            let plan = draft.finish()?;
            checks::breeds(&plan, chosen[0], into, ink)?;
            checks::respects(&plan, policy, permissions)?;
            search.plan = Some(plan);
            break;
        }
    }
    Ok(search)
}

fn ink_distance(shape: &Shape, ink: Gene) -> u8 {
    shape.gene.index().abs_diff(ink.index())
}

/// One search, under one set of permissions. It names a Shape by its place in `candidates`.
struct Breeder<'a> {
    wallet: &'a Wallet,
    gas_cap: u64,
    permissions: Permissions,
    into: Denomination,
    ink: Gene,
    /// Largest first, and within a rung the nearest in ink first.
    candidates: Vec<Token>,
    /// For each rung, largest first: its units, and the place in `candidates` where its run ends.
    run_ends: Vec<(u64, usize)>,
    /// The survivor, then its inputs.
    best: Option<Vec<TokenId>>,
    tried: u64,
}

/// How far the search of one survivor's inputs got.
struct SearchProgress {
    is_finished: bool,
    effort_spent: u64,
}

impl<'a> Breeder<'a> {
    fn new(wallet: &'a Wallet, policy: &Policy, permissions: Permissions, into: Denomination, ink: Gene) -> Self {
        let usable = policy.usable_shapes(wallet, permissions);
        let mut candidates: Vec<Token> =
            usable.free.into_iter().chain(usable.complete).filter(|token| token.shape.denomination < into).collect();
        candidates.sort_by_key(|token| (Reverse(token.shape.denomination), ink_distance(&token.shape, ink)));
        let run_end = |rung| (units_of(rung), candidates.partition_point(|token| token.shape.denomination >= rung));
        let run_ends = Denomination::ALL.into_iter().rev().map(run_end).collect();
        Self { wallet, gas_cap: policy.gas_cap, permissions, into, ink, candidates, run_ends, best: None, tried: 0 }
    }

    /// Says whether the search was exhaustive. Each round gives every unfinished survivor more effort than the last.
    fn run(&mut self) -> bool {
        let mut survivors = self.possible_survivors();
        let mut effort_left = EFFORT;
        let mut share = FIRST_SHARE;
        while !survivors.is_empty() {
            let mut unfinished = Vec::new();
            for survivor in survivors {
                if effort_left == 0 {
                    return false;
                }
                let pass = self.search(survivor, share.min(effort_left));
                effort_left = effort_left.saturating_sub(pass.effort_spent);
                if !pass.is_finished {
                    unfinished.push(survivor);
                }
            }
            survivors = unfinished;
            share *= SHARE_GROWTH;
        }
        true
    }

    /// The candidates whose gene can reach the ink, nearest first. A gene moves one step per rung at most, and never
    /// past the donors' own.
    fn possible_survivors(&self) -> Vec<usize> {
        let genes = || self.candidates.iter().map(|token| token.shape.gene);
        if !genes().any(|gene| gene <= self.ink) || !genes().any(|gene| gene >= self.ink) {
            return Vec::new();
        }
        let distance = |place: &usize| ink_distance(&self.candidates[*place].shape, self.ink);
        let rungs_to_climb = |place: &usize| self.into.index() - self.candidates[*place].shape.denomination.index();
        let mut survivors: Vec<usize> =
            (0..self.candidates.len()).filter(|place| distance(place) <= rungs_to_climb(place)).collect();
        survivors.sort_by_key(distance);
        survivors
    }

    fn units_at(&self, place: usize) -> u64 {
        units_of(self.candidates[place].shape.denomination)
    }

    /// The fewest candidates from `start` on, other than the survivor, that make `amount`, if any do.
    fn fewest_inputs(&self, mut start: usize, survivor: usize, mut amount: u64) -> Option<usize> {
        let mut count = 0;
        for &(units, end) in &self.run_ends {
            let available = end.saturating_sub(start) - usize::from((start..end).contains(&survivor));
            let taken = available.min(usize::try_from(amount / units).ok()?);
            amount -= taken as u64 * units;
            count += taken;
            start = start.max(end);
        }
        (amount == 0).then_some(count)
    }

    /// Goes through one survivor's sets of inputs, depth first.
    fn search(&mut self, survivor: usize, effort: u64) -> SearchProgress {
        let mut missing = units_of(self.into) - self.units_at(survivor);
        let mut chosen = Vec::new();
        let mut next = 0;
        let mut effort_spent = 0;
        let mut has_tried = false;
        // However large a set is, at least one is tried.
        while effort_spent < effort || (!has_tried && effort_spent < EFFORT) {
            effort_spent += 1;
            let most_inputs = self.best.as_ref().map_or(usize::MAX, |best| best.len() - 2);
            let is_promising =
                self.fewest_inputs(next, survivor, missing).is_some_and(|more| chosen.len() + more <= most_inputs);
            if is_promising && missing > 0 {
                next = next.max(self.candidates.partition_point(|token| units_of(token.shape.denomination) > missing));
                if next != survivor {
                    missing -= self.units_at(next);
                    chosen.push(next);
                }
                next += 1;
                continue;
            }
            if is_promising {
                effort_spent += EFFORT_PER_TRY + chosen.len() as u64;
                has_tried = true;
                self.try_compose(survivor, &chosen);
            }
            let Some(last) = chosen.pop() else { return SearchProgress { is_finished: true, effort_spent } };
            missing += self.units_at(last);
            next = last + 1;
        }
        SearchProgress { is_finished: false, effort_spent }
    }

    /// Keeps this compose as the best if it gives the ink.
    fn try_compose(&mut self, survivor: usize, inputs: &[usize]) {
        self.tried += 1;
        let donors: Vec<Token> = [survivor].iter().chain(inputs).map(|place| self.candidates[*place]).collect();
        let Some(result) = self.result_of(&donors) else { return };
        let breaks_complete = !is_complete(&result) && donors.iter().any(|donor| is_complete(&donor.shape));
        if result.gene == self.ink && (self.permissions.break_complete || !breaks_complete) {
            self.best = Some(donors.iter().map(|donor| donor.id).collect());
        }
    }

    fn result_of(&self, donors: &[Token]) -> Option<Shape> {
        let (survivor, inputs) = donors.split_first()?;
        if inputs.len() <= gas::COMPOSE.most_within(gas::budget(self.gas_cap)) {
            return compose(survivor, inputs).ok();
        }
        // In stages the gene takes another path, so the stages themselves are run.
        let shapes = donors.iter().map(|donor| (donor.id, donor.shape)).collect();
        let only_donors = Wallet { shapes, ..Wallet::new(self.wallet.ladder, None, self.wallet.next_id) };
        let mut draft = Draft::new(&only_donors, self.gas_cap);
        draft.compose(&donors.iter().map(|donor| donor.id).collect::<Vec<_>>()).ok()?;
        draft.wallet.shapes.get(&survivor.id).copied()
    }
}
