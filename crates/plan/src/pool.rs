//! The Shapes that a plan may still use, counted by rung.

use crate::amount::units_of;
use shapes_protocol::{Denomination, Token, TokenId};
use std::array;

const RUNGS: usize = Denomination::ALL.len();

/// Per rung, the units held in Shapes of that rung or below.
pub(crate) type Profile = [u64; RUNGS];

/// The profile of so many Shapes of each rung.
pub(crate) fn profile(counts: impl IntoIterator<Item = (Denomination, u64)>) -> Profile {
    let mut profile = [0; RUNGS];
    for (rung, count) in counts {
        for sum in &mut profile[rung.index().into()..] {
            *sum += count * units_of(rung);
        }
    }
    profile
}

/// What is left of one profile without another, and zero at a rung where that is more.
pub(crate) fn less(profile: &Profile, taken: &Profile) -> Profile {
    array::from_fn(|index| profile[index].saturating_sub(taken[index]))
}

/// The most that is missing at any rung.
pub(crate) fn shortfall(held: &Profile, wanted: &Profile) -> u64 {
    less(wanted, held).into_iter().fold(0, u64::max)
}

/// Whether Shapes of one profile can be composed into Shapes of another.
pub(crate) fn covers(held: &Profile, wanted: &Profile) -> bool {
    shortfall(held, wanted) == 0
}

/// How many Shapes of each rung make exactly this amount, with as many of the largest as can be.
fn counts_within(held: [usize; RUNGS], mut amount: u64) -> Option<[u64; RUNGS]> {
    let mut counts = [0; RUNGS];
    for (index, rung) in Denomination::ALL.into_iter().enumerate().rev() {
        counts[index] = (amount / units_of(rung)).min(held[index] as u64);
        amount -= counts[index] * units_of(rung);
    }
    (amount == 0).then_some(counts)
}

/// Where the last so many of a rung's ids start, or all of them if there are fewer.
fn start_of_last(ids: &[TokenId], count: u64) -> usize {
    ids.len().saturating_sub(usize::try_from(count).unwrap_or(usize::MAX))
}

/// The usable Shapes, parted so that Complete ones are composed only into Complete ones.
pub(crate) struct Pools {
    pub(crate) complete: Pool,
    pub(crate) free: Pool,
}

/// The Shapes that a plan may use, by rung. Within a rung, the last is used first.
#[derive(Clone, Default)]
pub(crate) struct Pool([Vec<TokenId>; RUNGS]);

impl Pool {
    /// `tokens` has the most expendable first.
    pub(crate) fn new<'a>(tokens: impl DoubleEndedIterator<Item = &'a Token>) -> Self {
        let mut pool = Self::default();
        for token in tokens.rev() {
            pool.add(token);
        }
        pool
    }

    /// Adds a Shape as the next of its rung to be used.
    pub(crate) fn add(&mut self, token: &Token) {
        self.0[usize::from(token.shape.denomination.index())].push(token.id);
    }

    /// Adds Shapes that are used only after those of the same rung that the pool has.
    pub(crate) fn add_reserve(&mut self, reserve: Self) {
        for (own, mut all) in self.0.iter_mut().zip(reserve.0) {
            all.append(own);
            *own = all;
        }
    }

    /// Moves another pool's single units here, as the next to be used.
    pub(crate) fn take_singles_from(&mut self, other: &mut Self) {
        self.0[0].append(&mut other.0[0]);
    }

    /// Keeps only the entries that pass the test.
    pub(crate) fn retain(&mut self, keep: impl Fn(Denomination, TokenId) -> bool) {
        for (rung, ids) in Denomination::ALL.into_iter().zip(&mut self.0) {
            ids.retain(|id| keep(rung, *id));
        }
    }

    /// Moves the Shapes that pass the test to a pool of their own, in the same order.
    pub(crate) fn extract(&mut self, is_moved: impl Fn(TokenId) -> bool) -> Self {
        Self(self.0.each_mut().map(|ids| ids.extract_if(.., |id| is_moved(*id)).collect()))
    }

    /// Whether there is a Shape of exactly this rung.
    pub(crate) fn holds(&self, rung: Denomination) -> bool {
        !self.0[usize::from(rung.index())].is_empty()
    }

    pub(crate) fn profile(&self) -> Profile {
        profile(Denomination::ALL.into_iter().zip(self.0.iter().map(|ids| ids.len() as u64)))
    }

    pub(crate) fn units(&self) -> u64 {
        self.profile()[RUNGS - 1]
    }

    /// Each Shape's rung and id, smallest rung first.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Denomination, TokenId)> {
        Denomination::ALL.into_iter().zip(&self.0).flat_map(|(rung, ids)| ids.iter().map(move |id| (rung, *id)))
    }

    /// How many of each rung make exactly this amount, with as many of the largest as can be.
    pub(crate) fn counts_for(&self, amount: u64) -> Option<[u64; RUNGS]> {
        counts_within(self.0.each_ref().map(Vec::len), amount)
    }

    /// The profile that taking this amount would leave.
    pub(crate) fn profile_without(&self, amount: u64) -> Option<Profile> {
        let taken = profile(Denomination::ALL.into_iter().zip(self.counts_for(amount)?));
        Some(less(&self.profile(), &taken))
    }

    /// The Shapes that taking this amount would give.
    pub(crate) fn peek(&self, amount: u64) -> Option<Vec<TokenId>> {
        let rungs = self.0.iter().zip(self.counts_for(amount)?).rev();
        Some(rungs.flat_map(|(ids, count)| ids[start_of_last(ids, count)..].iter().rev()).copied().collect())
    }

    /// Takes out the fewest Shapes that make exactly this amount, largest first.
    pub(crate) fn take(&mut self, amount: u64) -> Option<Vec<TokenId>> {
        self.take_with(&mut Self::default(), amount)
    }

    /// Takes an amount out of this pool and a reserve together. Within a rung, the reserve is used last.
    pub(crate) fn take_with(&mut self, reserve: &mut Self, amount: u64) -> Option<Vec<TokenId>> {
        let counts = counts_within(array::from_fn(|index| self.0[index].len() + reserve.0[index].len()), amount)?;
        let mut taken = Vec::new();
        for (index, mut count) in counts.into_iter().enumerate().rev() {
            for ids in [&mut self.0[index], &mut reserve.0[index]] {
                let start = start_of_last(ids, count);
                let last = ids.drain(start..);
                count -= last.len() as u64;
                taken.extend(last.rev());
            }
        }
        Some(taken)
    }
}
