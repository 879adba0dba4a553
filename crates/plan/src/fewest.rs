//! Composing a wallet into as few Shapes as it can be.

use crate::{
    Draft, Plan, Policy, Result, Wallet,
    amount::{fewest_shapes, units_of},
    checks,
    policy::UsableShapes,
    pool::Pool,
    wallet::has_all_origins,
};
use alloy_primitives::map::HashSet;
use shapes_protocol::{Denomination, TokenId};
use std::cmp::Reverse;

/// Composes the wallet into as few Shapes as it can, with as much as can be in Complete ones. That never takes a split.
pub fn fewest(wallet: &Wallet, policy: &Policy) -> Result<Plan> {
    let mut best: Option<Plan> = None;
    for permissions in policy.attempts() {
        let mut draft = Draft::new(wallet, policy.gas_cap);
        for mut pool in complete_and_rest(&policy.usable_shapes(wallet, permissions)) {
            for (rung, count) in fewest_shapes(pool.units()) {
                for _ in 0..count {
                    draft.gather(&mut pool, rung)?;
                }
            }
        }
        let plan = draft.finish()?;
        checks::respects(&plan, policy, permissions)?;
        if best.as_ref().is_none_or(|best| plan.after.shapes.len() < best.after.shapes.len()) {
            best = Some(plan);
        }
    }
    Ok(best.expect("every policy allows the attempt that has no permissions"))
}

/// Parts the Shapes into those that end in Complete ones and the rest.
///
/// The guarded Complete Shapes are always in the first part. Of the free Shapes that have all their origins, as many
/// units join them as leaves the fewest Shapes in the two parts together.
fn complete_and_rest(usable: &UsableShapes) -> [Pool; 2] {
    let mut complete = Pool::new(usable.complete.iter());
    let mut rest = Pool::new(usable.free.iter());
    let mut able = Pool::new(usable.free.iter().filter(|token| has_all_origins(&token.shape)));
    let (complete_units, rest_units) = (complete.units(), rest.units());

    let shapes_in = |units| fewest_shapes(units).map(|(_, count)| count).sum::<u64>();
    let smallest_complete = units_of(Denomination::ALL[1]);
    let joining_units = (0..=able.units() / smallest_complete)
        .map(|count| count * smallest_complete)
        .filter(|units| able.counts_for(*units).is_some())
        .min_by_key(|units| (shapes_in(complete_units + units) + shapes_in(rest_units - units), Reverse(*units)));

    let joining: HashSet<TokenId> = joining_units.and_then(|units| able.take(units)).into_iter().flatten().collect();
    complete.add_reserve(rest.extract(|id| joining.contains(&id)));
    [complete, rest]
}
