//! Making as many of a reshape's targets Complete as can be without one more split.

use crate::{
    Draft, Result,
    amount::units_of,
    change::fewest_splits,
    pool::{Pool, Pools, Profile, less, profile},
    wallet::has_all_origins,
};
use alloy_primitives::map::{HashMap, HashSet};
use shapes_protocol::{Denomination, TokenId};

/// Whether the targets still to come can rely on the guarded Complete Shapes. Those serve only a target that ends
/// Complete, which is not known beforehand, so a reshape tries both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Guarded {
    Counted,
    Ignored,
}

/// What is left for the targets that have no Shapes yet.
struct Remainder {
    /// What each Shape can give without a split.
    reaches: HashMap<TokenId, Profile>,
    reach: Profile,
    wanted: Profile,
    most_splits: u64,
}

impl Remainder {
    /// Takes a target's Shapes out of the pool, unless the other targets would then need too many splits.
    fn take(&mut self, pool: &mut Pool, target: Denomination) -> Option<Vec<TokenId>> {
        let ids = pool.peek(units_of(target))?;
        let reach = ids.iter().filter_map(|id| self.reaches.get(id)).fold(self.reach, |left, used| less(&left, used));
        let wanted = less(&self.wanted, &profile([(target, 1)]));
        if fewest_splits(&reach, &wanted)? > self.most_splits {
            return None;
        }
        self.reach = reach;
        self.wanted = wanted;
        pool.take(units_of(target))
    }
}

impl Draft<'_> {
    /// Settles the targets that the pools hold already or can make Complete, largest first, as long as the others need
    /// at most so many splits. Gives the others. Both lists have the smallest first.
    pub(crate) fn settle_complete(
        &mut self,
        pools: &mut Pools,
        targets: &[Denomination],
        most_splits: u64,
        guarded: Guarded,
    ) -> Result<Vec<Denomination>> {
        let mut remainder = self.remainder(pools, targets, most_splits, guarded);
        let mut lacking_origins = pools.free.clone();
        let mut able = lacking_origins.extract(|id| has_all_origins(&self.wallet.shapes[&id]));
        able.add_reserve(pools.complete.clone());

        let mut standing = HashSet::<TokenId>::default();
        let mut inputs = HashSet::<TokenId>::default();
        let mut to_compose = Vec::new();
        let mut others = Vec::new();
        for run in targets.chunk_by(|a, b| a == b).rev() {
            let target = run[0];
            let mut left = run.len();
            if target > Denomination::MIN {
                // A Shape that is there already costs no gas, and leaves the origins for another target.
                for pool in [&mut able, &mut lacking_origins] {
                    while left > 0
                        && pool.holds(target)
                        && let Some(ids) = remainder.take(pool, target)
                    {
                        standing.extend(ids);
                        left -= 1;
                    }
                }
                while left > 0
                    && let Some(ids) = remainder.take(&mut able, target)
                {
                    inputs.extend(ids);
                    to_compose.push(target);
                    left -= 1;
                }
            }
            others.extend(&run[..left]);
        }

        let mut chosen = Pool::default();
        for pool in [&mut pools.free, &mut pools.complete] {
            pool.retain(|_, id| !standing.contains(&id));
            chosen.add_reserve(pool.extract(|id| inputs.contains(&id)));
        }
        for &target in to_compose.iter().rev() {
            self.gather(&mut chosen, target)?;
        }
        others.reverse();
        Ok(others)
    }

    fn remainder(&self, pools: &Pools, targets: &[Denomination], most_splits: u64, guarded: Guarded) -> Remainder {
        let mut reaches: HashMap<TokenId, Profile> =
            pools.free.entries().map(|(own, id)| (id, self.reach_of(id, own))).collect();
        if guarded == Guarded::Counted {
            reaches.extend(pools.complete.entries().map(|(own, id)| (id, profile([(own, 1)]))));
        }
        let reach = std::array::from_fn(|index| reaches.values().map(|reach| reach[index]).sum());
        Remainder { reaches, reach, wanted: profile(targets.iter().map(|target| (*target, 1))), most_splits }
    }
}
