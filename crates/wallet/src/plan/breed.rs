//! Searching for a compose that gives a wanted ink.

use super::{Draft, Plan, Policy, Wallet, change::units, gas, guard::Leave, number, require, wallet::is_complete};
use crate::Result;
use shapes_protocol::{Denomination, Gene, Shape, Token, compose};
use std::cmp::Reverse;

/// The search ends after handling about this many Shapes, which takes well under a second.
const EFFORT: u64 = 1_500_000;
/// The work of one compose apart from its inputs, in the same measure.
const EFFORT_PER_TRY: u64 = 12;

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
    for leave in policy.leaves() {
        let stock = policy.stock(wallet, leave);
        let mut pool: Vec<Token> =
            stock.free.into_iter().chain(stock.whole).filter(|token| token.shape.denomination < into).collect();
        pool.sort_by_key(|token| (Reverse(token.shape.denomination), distance(&token.shape, ink)));
        let mut breeder = Breeder { wallet, policy, leave, into, ink, ends: ends(&pool), pool, best: None, tried: 0 };
        search.is_exhaustive = breeder.run();
        search.tried += breeder.tried;
        if let Some(chosen) = breeder.best {
            let mut draft = Draft::new(wallet, policy.gas_cap);
            draft.compose(&chosen)?;
            let plan = draft.finish()?;
            let child = plan.after.shapes[&chosen[0]];
            require((child.denomination, child.gene) == (into, ink), "it gives another Shape")?;
            policy.require_kept(&plan, leave)?;
            search.plan = Some(plan);
            break;
        }
    }
    Ok(search)
}

fn distance(shape: &Shape, ink: Gene) -> u8 {
    shape.gene.index().abs_diff(ink.index())
}

/// Where each rung's run ends in a pool, largest rung first.
fn ends(pool: &[Token]) -> Vec<(u64, usize)> {
    let end = |rung| (units(rung), pool.partition_point(|token| token.shape.denomination >= rung));
    Denomination::ALL.into_iter().rev().map(end).collect()
}

struct Breeder<'a> {
    wallet: &'a Wallet,
    policy: &'a Policy,
    leave: Leave,
    into: Denomination,
    ink: Gene,
    /// Largest first, and within a rung the nearest in ink first.
    pool: Vec<Token>,
    ends: Vec<(u64, usize)>,
    /// The survivor, then its inputs.
    best: Option<Vec<u64>>,
    tried: u64,
}

impl Breeder<'_> {
    /// Says whether it was exhaustive. Each round gives every unfinished survivor more effort than the last.
    fn run(&mut self) -> bool {
        // A gene moves one step per rung at most, and never past the donors' own.
        let genes = || self.pool.iter().map(|token| token.shape.gene);
        let is_within_reach = genes().any(|gene| gene <= self.ink) && genes().any(|gene| gene >= self.ink);
        let can_reach = |shape: &Shape| {
            is_within_reach && distance(shape, self.ink) <= self.into.index() - shape.denomination.index()
        };
        let mut survivors: Vec<usize> = (0..self.pool.len()).filter(|at| can_reach(&self.pool[*at].shape)).collect();
        survivors.sort_by_key(|at| distance(&self.pool[*at].shape, self.ink));
        let (mut left, mut share) = (EFFORT, 200);
        while !survivors.is_empty() && left > 0 {
            survivors.retain(|survivor| {
                let (is_done, spent) = if left == 0 { (false, 0) } else { self.search(*survivor, share.min(left)) };
                left = left.saturating_sub(spent);
                !is_done
            });
            share *= 16;
        }
        survivors.is_empty()
    }

    /// The fewest Shapes from `start` on that make `amount`, if any do.
    fn fewest(&self, mut start: usize, survivor: usize, mut amount: u64) -> Option<usize> {
        let mut count = 0;
        for &(units, end) in &self.ends {
            let available = end.saturating_sub(start) - usize::from((start..end).contains(&survivor));
            let taken = available.min(usize::try_from(amount / units).ok()?);
            (amount, count, start) = (amount - taken as u64 * units, count + taken, start.max(end));
        }
        (amount == 0).then_some(count)
    }

    /// Goes through one survivor's sets of inputs, depth first. Gives whether it got to the end, and the effort spent.
    fn search(&mut self, survivor: usize, effort: u64) -> (bool, u64) {
        let size = |breeder: &Self, at: usize| units(breeder.pool[at].shape.denomination);
        let mut missing = units(self.into) - size(self, survivor);
        let (mut chosen, mut next, mut spent, mut tries) = (Vec::new(), 0, 0, 0);
        // However large a set is, at least one is tried.
        while spent < effort || (tries == 0 && spent < EFFORT) {
            spent += 1;
            let most = self.best.as_ref().map_or(usize::MAX, |best| best.len() - 2);
            let is_promising = self.fewest(next, survivor, missing).is_some_and(|more| chosen.len() + more <= most);
            if is_promising && missing > 0 {
                next = next.max(self.pool.partition_point(|token| units(token.shape.denomination) > missing));
                if next != survivor {
                    missing -= size(self, next);
                    chosen.push(next);
                }
                next += 1;
                continue;
            }
            if is_promising {
                (spent, tries) = (spent + EFFORT_PER_TRY + chosen.len() as u64, tries + 1);
                self.consider(survivor, &chosen);
            }
            let Some(last) = chosen.pop() else { return (true, spent) };
            (missing, next) = (missing + size(self, last), last + 1);
        }
        (false, spent)
    }

    fn consider(&mut self, survivor: usize, inputs: &[usize]) {
        self.tried += 1;
        let donors: Vec<Token> = [survivor].iter().chain(inputs).map(|at| self.pool[*at]).collect();
        let Some(child) = self.child_of(&donors) else { return };
        let breaks_complete = !is_complete(&child) && donors.iter().any(|donor| is_complete(&donor.shape));
        if child.gene == self.ink && (self.leave.complete || !breaks_complete) {
            self.best = Some(donors.iter().map(number).collect());
        }
    }

    fn child_of(&self, donors: &[Token]) -> Option<Shape> {
        if donors.len() - 1 <= gas::COMPOSE.most_within(gas::budget(self.policy.gas_cap)) {
            return compose(&donors[0], &donors[1..]).ok();
        }
        // In stages the gene takes another path, so the stages themselves are run.
        let shapes = donors.iter().map(|donor| (number(donor), donor.shape)).collect();
        let alone = Wallet { shapes, ..Wallet::new(self.wallet.ladder, None, self.wallet.next_id) };
        let mut draft = Draft::new(&alone, self.policy.gas_cap);
        draft.compose(&donors.iter().map(number).collect::<Vec<_>>()).ok()?;
        draft.wallet.shapes.remove(&number(&donors[0]))
    }
}
