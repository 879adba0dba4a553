//! Ending with wanted Shapes.

use crate::{
    Draft, Permissions, Plan, Policy, Result, Wallet,
    amount::units_of,
    checks,
    policy::UsableShapes,
    pool::{Pool, Pools, profile},
    prefer_complete::Guarded,
    wallet::is_complete,
};
use shapes_protocol::{Denomination, Token};

/// Where a single unit with its origin goes. It is not Complete itself, but can be a part of a Complete Shape.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Singles {
    WithFree,
    WithComplete,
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
///
/// It prefers fewer splits, then Complete results, then less gas.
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
    let Some(owner_token) = policy.countable_owner_token(wallet) else { return Ok(None) };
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
    let rank = |plan: &Plan| (plan.splits(), units_made_incomplete(plan, &usable, targets), plan.gas());
    let best = plans.into_iter().flatten().min_by_key(rank);
    if best.as_ref().is_some_and(|best| units_made_incomplete(best, &usable, targets) == 0) {
        return Ok(best);
    }

    let most_splits = best.as_ref().map_or(0, |best| best.splits() as u64);
    let ways: &[Guarded] =
        if usable.complete.is_empty() { &[Guarded::Ignored] } else { &[Guarded::Ignored, Guarded::Counted] };
    let mut plans = vec![best];
    for &guarded in ways {
        let pools = Pools::new(&usable, Singles::WithFree);
        plans.push(reshape_preferring_complete(draft(), pools, targets, most_splits, guarded)?);
    }
    Ok(plans.into_iter().flatten().min_by_key(rank))
}

/// The units of the targets that the plan makes and that are not Complete. A Shape that it leaves as it is does not
/// count, so that a wallet which has its targets needs no steps. Nor does a single, which cannot be Complete.
fn units_made_incomplete(plan: &Plan, usable: &UsableShapes, targets: &[Denomination]) -> u64 {
    let untouched = usable.free.iter().chain(&usable.complete).copied();
    let untouched = untouched.filter(|token| plan.after.shapes.get(&token.id) == Some(&token.shape));
    let made_complete = plan.results().into_iter().filter(|token| is_complete(&token.shape));
    let mut good = [0; Denomination::ALL.len()];
    for token in untouched.chain(made_complete) {
        good[usize::from(token.shape.denomination.index())] += 1;
    }
    let runs = targets.chunk_by(|a, b| a == b).filter(|run| run[0] > Denomination::MIN);
    runs.map(|run| run.len().saturating_sub(good[usize::from(run[0].index())]) as u64 * units_of(run[0])).sum()
}

/// Settles the targets that can be Complete before making change, and again after, since change can free origins.
fn reshape_preferring_complete(
    mut draft: Draft<'_>,
    mut pools: Pools,
    targets: &[Denomination],
    most_splits: u64,
    guarded: Guarded,
) -> Result<Option<Plan>> {
    let remaining = draft.settle_complete(&mut pools, targets, most_splits, guarded)?;
    if !draft.make_change(&mut pools.free, &profile(remaining.iter().map(|target| (*target, 1))))? {
        return Ok(None);
    }
    let remaining = draft.settle_complete(&mut pools, &remaining, 0, Guarded::Ignored)?;
    reshape_from_free(draft, pools.free, &remaining)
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
