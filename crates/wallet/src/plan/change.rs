//! Making small change with the fewest splits.
//!
//! Each rung divides the next, and composing is always possible. So some Shapes can be made from a pool without a split
//! exactly when, for every rung, the pool holds as much *at or below that rung* as they do. The largest shortfall is what
//! splits must mend. One split mends at most the largest Shape that the pool can be composed into, and does so for every
//! rung at once if it is made from the largest pieces. That gives the fewest splits, and a way to reach it.

use super::{Draft, Step, Wallet, gas, number};
use crate::Result;
use shapes_protocol::{Denomination, Token};
use std::{array, cmp::Reverse, collections::BinaryHeap};

const RUNGS: usize = Denomination::ALL.len();

/// Per rung, the units held in Shapes of that rung or below.
pub(super) type Profile = [u64; RUNGS];

pub(super) fn units(rung: Denomination) -> u64 {
    rung.units().into()
}

pub(super) fn profile(counts: impl IntoIterator<Item = (Denomination, u64)>) -> Profile {
    let mut profile = [0; RUNGS];
    for (rung, count) in counts {
        profile[rung.index().into()..].iter_mut().for_each(|sum| *sum += count * units(rung));
    }
    profile
}

/// The Shapes that a plan may use, by rung. Within a rung, the last is used first.
#[derive(Clone, Default)]
pub(super) struct Pool([Vec<u64>; RUNGS]);

impl Pool {
    /// `tokens` has the most expendable first.
    pub(super) fn new<'a>(tokens: impl DoubleEndedIterator<Item = &'a Token>) -> Self {
        let mut pool = Self::default();
        tokens.rev().for_each(|token| pool.add(token));
        pool
    }

    pub(super) fn add(&mut self, token: &Token) {
        self.0[usize::from(token.shape.denomination.index())].push(number(token));
    }

    /// Its Shapes are used only after ours.
    pub(super) fn add_reserve(&mut self, reserve: Self) {
        self.0.iter_mut().zip(reserve.0).for_each(|(own, reserve)| drop(own.splice(..0, reserve)));
    }

    pub(super) fn profile(&self) -> Profile {
        profile(Denomination::ALL.into_iter().zip(self.0.iter().map(|ids| ids.len() as u64)))
    }

    pub(super) fn units(&self) -> u64 {
        self.profile()[RUNGS - 1]
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = (Denomination, u64)> {
        Denomination::ALL.into_iter().zip(&self.0).flat_map(|(rung, ids)| ids.iter().map(move |id| (rung, *id)))
    }

    /// How many of each rung make exactly this amount, largest first.
    fn counts_for(&self, mut amount: u64) -> Option<[u64; RUNGS]> {
        let mut counts = [0; RUNGS];
        for index in (0..RUNGS).rev() {
            counts[index] = (amount / units(Denomination::ALL[index])).min(self.0[index].len() as u64);
            amount -= counts[index] * units(Denomination::ALL[index]);
        }
        (amount == 0).then_some(counts)
    }

    /// Takes out the fewest Shapes that make exactly this amount, largest first.
    pub(super) fn take(&mut self, amount: u64) -> Option<Vec<u64>> {
        let counts = self.counts_for(amount)?;
        let mut taken = Vec::new();
        for (ids, count) in self.0.iter_mut().zip(counts).rev() {
            taken.extend((0..count).filter_map(|_| ids.pop()));
        }
        Some(taken)
    }
}

/// What undoing records can free from one Shape, at or below some rung.
struct Yield {
    units: u64,
    /// The gas to reach the first of it.
    gas: u64,
}

impl Draft<'_> {
    fn yield_of(&self, id: u64, depth: usize, own: Denomination, rung: Denomination) -> Yield {
        let record = self.wallet.stack(id)[..depth].last();
        let Some(record) =
            record.filter(|record| own > rung && gas::DECOMPOSE.of(record.inputs.len()) <= self.budget())
        else {
            return Yield { units: if own <= rung { units(own) } else { 0 }, gas: 0 };
        };
        let inputs = record.inputs.iter().map(|input| self.whole_yield(number(input), input.shape.denomination, rung));
        let parts = inputs.chain([self.yield_of(id, depth - 1, record.survivor.denomination, rung)]);
        let (units, gas) = (parts.filter(|part| part.units > 0))
            .fold((0, u64::MAX), |(units, gas), part| (units + part.units, gas.min(part.gas)));
        Yield { units, gas: gas.saturating_add(gas::DECOMPOSE.of(record.inputs.len())) }
    }

    fn whole_yield(&self, id: u64, own: Denomination, rung: Denomination) -> Yield {
        self.yield_of(id, self.wallet.stack(id).len(), own, rung)
    }

    /// Decomposes and splits until the pool has the wanted profile. `false` if it holds too little.
    pub(super) fn make_change(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<bool> {
        let total = pool.units();
        if wanted.iter().any(|wanted| *wanted > total) {
            return Ok(false);
        }
        let Some(largest) = Denomination::ALL.into_iter().map(units).rfind(|units| *units <= total) else {
            return Ok(true);
        };
        let shortfalls = Denomination::ALL.into_iter().zip(wanted).map(|(rung, wanted)| {
            wanted.saturating_sub(pool.pieces().map(|(own, id)| self.whole_yield(id, own, rung).units).sum())
        });
        let splits = shortfalls.max().unwrap_or_default().div_ceil(largest);
        let before_splits = |left: u64| wanted.map(|wanted| wanted.saturating_sub(left * largest));
        self.undo_records(pool, &before_splits(splits))?;
        for left in (0..splits).rev() {
            self.split_once(pool, &before_splits(left))?;
        }
        Ok(true)
    }

    fn undo_records(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<()> {
        for (index, rung) in Denomination::ALL.into_iter().enumerate().rev() {
            let mut held = pool.profile()[index];
            if held >= wanted[index] {
                continue;
            }
            // The cheapest first, and among equals the one that the pool would use first.
            let candidate = |draft: &Self, place: usize, own: Denomination, id: u64| {
                Some(draft.whole_yield(id, own, rung))
                    .filter(|found| own > rung && found.units > 0)
                    .map(|found| (Reverse(found.gas), place, id))
            };
            let mut candidates: BinaryHeap<_> =
                pool.pieces().enumerate().filter_map(|(place, (own, id))| candidate(self, place, own, id)).collect();
            let mut freed = Vec::new();
            while let Some((_, place, id)) = candidates.pop().filter(|_| held < wanted[index]) {
                for token in self.push(Step::Decompose { id, to: None })? {
                    let own = token.shape.denomination;
                    held += if own <= rung { units(own) } else { 0 };
                    candidates.extend(candidate(self, place, own, number(&token)));
                    freed.push(token);
                }
            }
            // A Shape that was decomposed has left its old rung.
            freed.iter().for_each(|token| pool.add(token));
            for (own, ids) in Denomination::ALL.into_iter().zip(&mut pool.0) {
                ids.retain(|id| self.wallet.shapes[id].denomination == own);
            }
        }
        Ok(())
    }

    /// The cheapest one split, of one Shape or of several composed for it, after which the pool has this profile.
    fn split_once(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<()> {
        let held = pool.profile();
        let options = Denomination::ALL.into_iter().skip(1).filter_map(|parent| {
            let counts = pool.counts_for(units(parent))?;
            let used = profile(Denomination::ALL.into_iter().zip(counts));
            let outputs =
                outputs(parent, &array::from_fn(|index| wanted[index].saturating_sub(held[index] - used[index])))?;
            let inputs = usize::try_from(counts.iter().sum::<u64>() - 1).ok()?;
            let gas = gas::SPLIT.of(outputs.len()) + if inputs == 0 { 0 } else { gas::COMPOSE.of(inputs) };
            Some((gas, parent, outputs))
        });
        let Some((_, parent, outputs)) = options.min() else { return Ok(()) };
        let Some(id) = self.gather(pool, parent)? else { return Ok(()) };
        self.split(id, &outputs, None)?.iter().rev().for_each(|child| pool.add(child));
        Ok(())
    }

    /// Takes one Shape of this rung out of the pool, composing it if need be.
    pub(super) fn gather(&mut self, pool: &mut Pool, rung: Denomination) -> Result<Option<u64>> {
        let Some(mut ids) = pool.take(units(rung)) else { return Ok(None) };
        if ids.len() > 1 {
            keep_owner_token_in_place(&self.wallet, &mut ids);
            self.compose(&ids)?;
        }
        Ok(Some(ids[0]))
    }
}

fn keep_owner_token_in_place(wallet: &Wallet, ids: &mut [u64]) {
    if let Some(place) = ids.iter().position(|id| wallet.owner_token == Some(*id)) {
        ids[..=place].rotate_right(1);
    }
}

/// The fewest children of `parent` that have at least this profile, largest first.
fn outputs(parent: Denomination, wanted: &Profile) -> Option<Vec<Denomination>> {
    if wanted.iter().any(|wanted| *wanted > units(parent)) {
        return None;
    }
    let (mut outputs, mut made) = (Vec::new(), 0);
    for (pair, wanted) in Denomination::ALL[..=parent.index().into()].windows(2).zip(wanted) {
        // What is left over must be a whole number of the next rung.
        let goal = if pair[1] == parent { units(parent) } else { made.max(*wanted).next_multiple_of(units(pair[1])) };
        outputs.extend((0..(goal - made) / units(pair[0])).map(|_| pair[0]));
        made = goal;
    }
    outputs.reverse();
    Some(outputs)
}
