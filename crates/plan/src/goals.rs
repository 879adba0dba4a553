//! What a holder can ask for without naming the steps.

use crate::{
    Draft, Permissions, Plan, Policy, Result, Step, Wallet,
    amount::{fewest_shapes, units_of},
    checks,
    policy::UsableShapes,
    pool::{Pool, profile},
};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Token};
use std::array;

/// Where a single unit with its origin goes. It is not Complete itself, but can be a part of a Complete Shape.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Singles {
    WithFree,
    WithComplete,
}

/// The usable Shapes, parted so that Complete ones are composed only into Complete ones.
struct Pools {
    complete: Pool,
    free: Pool,
}

impl Pools {
    fn new(usable: &UsableShapes, singles: Singles) -> Self {
        let joins_complete = |token: &&Token| {
            singles == Singles::WithComplete
                && token.shape.denomination == Denomination::MIN
                && token.shape.origin_count == 1
        };
        Self {
            complete: Pool::new(usable.complete.iter().chain(usable.free.iter().filter(joins_complete))),
            free: Pool::new(usable.free.iter().filter(|token| !joins_complete(token))),
        }
    }
}

/// Ends with at least these Shapes in the wallet. The rest stays as it is, or becomes change.
pub fn reshape(wallet: &Wallet, targets: &[Denomination], policy: &Policy) -> Result<Plan> {
    let mut targets = targets.to_vec();
    targets.sort_unstable();
    let wanted_units = targets.iter().copied().map(units_of).sum();
    let plan = policy.first_plan(wallet, wanted_units, |permissions| {
        match best_reshape(wallet, &targets, policy, permissions)? {
            None if !permissions.use_owner_token => reshape_beside_owner_token(wallet, &targets, policy, permissions),
            plan => Ok(plan),
        }
    })?;
    checks::reaches(&plan, &targets)?;
    Ok(plan)
}

/// Untouched, the owner token can still be one of the Shapes asked for.
fn reshape_beside_owner_token(
    wallet: &Wallet,
    targets: &[Denomination],
    policy: &Policy,
    permissions: Permissions,
) -> Result<Option<Plan>> {
    let owner_token = wallet.owner_token.filter(|id| !policy.keep.contains(id)).and_then(|id| wallet.shapes.get(&id));
    let Some(owner_token) = owner_token.filter(|shape| !shape.is_black) else { return Ok(None) };
    let Ok(place) = targets.binary_search(&owner_token.denomination) else { return Ok(None) };
    let mut others = targets.to_vec();
    others.remove(place);
    best_reshape(wallet, &others, policy, permissions)
}

/// Complete Shapes can stand for some targets, and which is best depends on the rest, so several ways are tried.
fn best_reshape(
    wallet: &Wallet,
    targets: &[Denomination],
    policy: &Policy,
    permissions: Permissions,
) -> Result<Option<Plan>> {
    let usable = policy.usable_shapes(wallet, permissions);
    let draft = || Draft::new(wallet, policy.gas_cap);
    let free = Pools::new(&usable, Singles::WithFree).free;
    let mut plans = vec![reshape_from_free(draft(), free, targets)?];
    if !usable.complete.is_empty() {
        let descending: Vec<_> = targets.iter().rev().copied().collect();
        for singles in [Singles::WithFree, Singles::WithComplete] {
            for order in [targets, &descending] {
                plans.push(reshape_from_complete_first(draft(), Pools::new(&usable, singles), order)?);
            }
        }
    }
    Ok(plans.into_iter().flatten().min_by_key(|plan| (plan.splits(), plan.gas())))
}

/// Makes each target in turn from Complete Shapes if they can make it, and the remaining ones from the free Shapes.
fn reshape_from_complete_first(
    mut draft: Draft<'_>,
    Pools { mut complete, mut free }: Pools,
    targets: &[Denomination],
) -> Result<Option<Plan>> {
    let mut remaining = Vec::new();
    for &target in targets {
        if draft.gather(&mut complete, target)?.is_none() {
            remaining.push(target);
        }
    }
    free.take_singles_from(&mut complete);
    remaining.sort_unstable();
    reshape_from_free(draft, free, &remaining)
}

/// `targets` has the smallest first.
fn reshape_from_free(mut draft: Draft<'_>, mut free: Pool, targets: &[Denomination]) -> Result<Option<Plan>> {
    if !draft.make_change(&mut free, &profile(targets.iter().map(|target| (*target, 1))))? {
        return Ok(None);
    }
    for &target in targets {
        draft.gather(&mut free, target)?;
    }
    draft.finish().map(Some)
}

/// Composes the wallet into as few Shapes as it can. That never takes a split.
pub fn fewest(wallet: &Wallet, policy: &Policy) -> Result<Plan> {
    let mut best: Option<Plan> = None;
    for permissions in policy.attempts() {
        let usable = policy.usable_shapes(wallet, permissions);
        let ways: &[Singles] =
            if usable.complete.is_empty() { &[Singles::WithFree] } else { &[Singles::WithFree, Singles::WithComplete] };
        for &singles in ways {
            let mut draft = Draft::new(wallet, policy.gas_cap);
            let Pools { mut complete, mut free } = Pools::new(&usable, singles);
            consolidate(&mut draft, &mut complete)?;
            free.take_singles_from(&mut complete);
            consolidate(&mut draft, &mut free)?;
            let plan = draft.finish()?;
            checks::respects(&plan, policy, permissions)?;
            if best.as_ref().is_none_or(|best| plan.after.shapes.len() < best.after.shapes.len()) {
                best = Some(plan);
            }
        }
    }
    Ok(best.expect("every policy allows the attempt that has no permissions"))
}

/// Leaves in the pool only the single units that nothing can absorb.
fn consolidate(draft: &mut Draft<'_>, pool: &mut Pool) -> Result<()> {
    for (rung, count) in fewest_shapes(pool.units()).filter(|(rung, _)| *rung > Denomination::MIN) {
        for _ in 0..count {
            draft.gather(pool, rung)?;
        }
    }
    Ok(())
}

/// Makes exact change for an amount in units, then transfers it. The transfers come last, largest first.
pub fn pay(wallet: &Wallet, amount: u64, to: Address, policy: &Policy) -> Result<Plan> {
    let plan = policy.first_plan(wallet, amount, |permissions| {
        let Pools { complete, mut free } = Pools::new(&policy.usable_shapes(wallet, permissions), Singles::WithFree);
        let wanted = profile(fewest_shapes(amount));
        let in_complete = complete.profile();
        let mut draft = Draft::new(wallet, policy.gas_cap);
        if !draft.make_change(&mut free, &array::from_fn(|rung| wanted[rung].saturating_sub(in_complete[rung])))? {
            return Ok(None);
        }
        // A Complete Shape is given away only when the others cannot make the amount.
        if free.counts_for(amount).is_none() {
            free.add_reserve(complete);
        }
        for id in free.take(amount).unwrap_or_default() {
            draft.push(Step::Transfer { id, to })?;
        }
        draft.finish().map(Some)
    })?;
    checks::pays(&plan, amount, to)?;
    Ok(plan)
}
