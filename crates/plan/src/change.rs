//! Making small change with the fewest splits.
//!
//! Each rung divides the next, and composing is always possible. So some Shapes can be made from a pool without a split
//! exactly when, for every rung, the pool holds as much *at or below that rung* as they do. The largest shortfall is what
//! splits must mend. One split mends at most the largest Shape that the pool can be composed into, and does so for every
//! rung at once if it is made from the largest pieces. That gives the fewest splits, and a way to reach it.

use crate::{
    Draft, Result, Step,
    amount::units_of,
    gas,
    pool::{Pool, Profile, less, profile, shortfall},
};
use shapes_protocol::{ComposeRecord, Denomination, TokenId};
use std::{array, cmp::Reverse, collections::BinaryHeap};

/// What undoing records can free from one Shape, at or below some rung.
struct Recoverable {
    units: u64,
    /// The gas to reach the first of those units.
    gas: u64,
}

/// A Shape that is worth decomposing. The greatest is the cheapest, and among equals the one that the pool uses first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    gas: Reverse<u64>,
    place_in_pool: usize,
    id: TokenId,
}

impl Draft<'_> {
    /// Decomposes and splits until the pool has the wanted profile. Gives `false` if the pool holds too little.
    pub(crate) fn make_change(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<bool> {
        let reaches: Vec<Profile> = pool.entries().map(|(own, id)| self.reach_of(id, own)).collect();
        let reach = array::from_fn(|index| reaches.iter().map(|reach| reach[index]).sum());
        let Some(splits) = fewest_splits(&reach, wanted) else { return Ok(false) };
        let largest = largest_parent(pool.units());
        let wanted_before = |splits_left: u64| wanted.map(|wanted| wanted.saturating_sub(splits_left * largest));
        self.undo_records(pool, &wanted_before(splits))?;
        for splits_left in (0..splits).rev() {
            self.split_once(pool, &wanted_before(splits_left))?;
        }
        Ok(true)
    }

    /// Takes one Shape of this rung out of the pool, composing it if need be.
    pub(crate) fn gather(&mut self, pool: &mut Pool, rung: Denomination) -> Result<Option<TokenId>> {
        pool.take(units_of(rung)).map(|ids| self.compose_into_one(ids)).transpose()
    }

    /// Composes Shapes if there are several, and gives the one that is left.
    pub(crate) fn compose_into_one(&mut self, mut ids: Vec<TokenId>) -> Result<TokenId> {
        if ids.len() > 1 {
            // As the survivor, the owner token keeps its id.
            if let Some(place) = ids.iter().position(|id| self.wallet.is_owner_token(*id)) {
                ids[..=place].rotate_right(1);
            }
            self.compose(&ids)?;
        }
        Ok(ids[0])
    }

    /// The profile of a Shape of rung `own` once all its records are undone.
    pub(crate) fn reach_of(&self, id: TokenId, own: Denomination) -> Profile {
        Denomination::ALL.map(|rung| self.recoverable(id, own, rung).units)
    }

    /// What a Shape of rung `own` can give at or below `rung`, by undoing its records and those of its inputs. Each
    /// record leads down at least one rung, so the ladder bounds the depth.
    fn recoverable(&self, id: TokenId, own: Denomination, rung: Denomination) -> Recoverable {
        if own <= rung {
            return Recoverable { units: units_of(own), gas: 0 };
        }
        self.recoverable_from(self.wallet.stack(id), own, rung)
    }

    fn recoverable_from(&self, stack: &[ComposeRecord], own: Denomination, rung: Denomination) -> Recoverable {
        const NOTHING: Recoverable = Recoverable { units: 0, gas: 0 };
        if own <= rung {
            return Recoverable { units: units_of(own), gas: 0 };
        }
        let Some((record, older)) = stack.split_last() else { return NOTHING };
        let decompose_gas = gas::DECOMPOSE.of(record.inputs.len());
        if decompose_gas > self.budget() {
            return NOTHING;
        }
        let inputs = record.inputs.iter().map(|input| self.recoverable(input.id, input.shape.denomination, rung));
        let survivor = self.recoverable_from(older, record.survivor.denomination, rung);
        let mut units = 0;
        let mut least_gas = u64::MAX;
        for part in inputs.chain([survivor]).filter(|part| part.units > 0) {
            units += part.units;
            least_gas = least_gas.min(part.gas);
        }
        Recoverable { units, gas: least_gas.saturating_add(decompose_gas) }
    }

    fn candidate(&self, id: TokenId, own: Denomination, place_in_pool: usize, rung: Denomination) -> Option<Candidate> {
        let found = self.recoverable(id, own, rung);
        (own > rung && found.units > 0).then_some(Candidate { gas: Reverse(found.gas), place_in_pool, id })
    }

    /// Decomposes, the cheapest first, until the pool has the wanted profile or no record helps.
    fn undo_records(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<()> {
        for (index, rung) in Denomination::ALL.into_iter().enumerate().rev() {
            let mut held = pool.profile()[index];
            if held >= wanted[index] {
                continue;
            }
            let mut candidates: BinaryHeap<Candidate> = pool
                .entries()
                .enumerate()
                .filter_map(|(place, (own, id))| self.candidate(id, own, place, rung))
                .collect();
            while held < wanted[index]
                && let Some(Candidate { id, place_in_pool, .. }) = candidates.pop()
            {
                for token in self.push(Step::Decompose { id, to: None })? {
                    let own = token.shape.denomination;
                    if own <= rung {
                        held += units_of(own);
                    }
                    if let Some(candidate) = self.candidate(token.id, own, place_in_pool, rung) {
                        candidates.push(candidate);
                    }
                    pool.add(&token);
                }
            }
            // A Shape that was decomposed has left its old rung.
            pool.retain(|own, id| self.wallet.shapes[&id].denomination == own);
        }
        Ok(())
    }

    /// The cheapest one split, of one Shape or of several composed for it, after which the pool has this profile.
    fn split_once(&mut self, pool: &mut Pool, wanted: &Profile) -> Result<()> {
        let held = pool.profile();
        let options = Denomination::ALL.into_iter().skip(1).filter_map(|parent| {
            let counts = pool.counts_for(units_of(parent))?;
            let used = profile(Denomination::ALL.into_iter().zip(counts));
            let missing = less(wanted, &less(&held, &used));
            let outputs = fewest_outputs(parent, &missing)?;
            let inputs = usize::try_from(counts.iter().sum::<u64>() - 1).ok()?;
            let gas = gas::SPLIT.of(outputs.len()) + if inputs == 0 { 0 } else { gas::COMPOSE.of(inputs) };
            Some((gas, parent, outputs))
        });
        let Some((_, parent, outputs)) = options.min() else { return Ok(()) };
        let Some(ids) = pool.take(units_of(parent)) else { return Ok(()) };
        for child in self.split_together(ids, &outputs)?.iter().rev() {
            pool.add(child);
        }
        Ok(())
    }
}

/// The fewest splits that give the wanted profile if gas is no limit, or `None` if there is too little.
pub(crate) fn fewest_splits(reach: &Profile, wanted: &Profile) -> Option<u64> {
    let total = reach[usize::from(Denomination::MAX.index())];
    wanted.iter().all(|wanted| *wanted <= total).then(|| shortfall(reach, wanted).div_ceil(largest_parent(total)))
}

/// The units of the largest Shape that so many can be composed into, and at least one.
fn largest_parent(total: u64) -> u64 {
    Denomination::ALL.into_iter().map(units_of).rfind(|units| *units <= total).unwrap_or(1)
}

/// The fewest children of `parent` that have at least this profile, largest first.
fn fewest_outputs(parent: Denomination, wanted: &Profile) -> Option<Vec<Denomination>> {
    if wanted.iter().any(|wanted| *wanted > units_of(parent)) {
        return None;
    }
    let mut outputs = Vec::new();
    let mut made = 0;
    for (&[rung, next], wanted) in Denomination::ALL[..=parent.index().into()].array_windows().zip(wanted) {
        // What is left over must be a whole number of the next rung.
        let goal = if next == parent { units_of(parent) } else { made.max(*wanted).next_multiple_of(units_of(next)) };
        outputs.extend((0..(goal - made) / units_of(rung)).map(|_| rung));
        made = goal;
    }
    outputs.reverse();
    Some(outputs)
}
