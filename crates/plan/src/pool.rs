//! The Shapes that a plan may still use, counted by rung.

use crate::amount::units_of;
use shapes_protocol::{Denomination, Token, TokenId};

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
    pub(crate) fn counts_for(&self, mut amount: u64) -> Option<[u64; RUNGS]> {
        let mut counts = [0; RUNGS];
        for (index, rung) in Denomination::ALL.into_iter().enumerate().rev() {
            counts[index] = (amount / units_of(rung)).min(self.0[index].len() as u64);
            amount -= counts[index] * units_of(rung);
        }
        (amount == 0).then_some(counts)
    }

    /// Takes out the fewest Shapes that make exactly this amount, largest first.
    pub(crate) fn take(&mut self, amount: u64) -> Option<Vec<TokenId>> {
        let counts = self.counts_for(amount)?;
        let mut taken = Vec::new();
        for (ids, count) in self.0.iter_mut().zip(counts).rev() {
            let first_taken = ids.len() - usize::try_from(count).expect("a count is at most its rung's length");
            taken.extend(ids.drain(first_taken..).rev());
        }
        Some(taken)
    }
}
