//! What a holder can ask for without naming the steps.

use super::{
    Draft, Plan, Policy, Step, Wallet,
    change::{Pool, profile, units},
    guard::{Leave, Stock},
    number, require,
};
use crate::{Result, amount::digits};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Token};
use std::array;

/// Ends with at least these Shapes in the wallet. The rest stays as it is, or becomes change.
pub fn reshape(wallet: &Wallet, targets: &[Denomination], policy: &Policy) -> Result<Plan> {
    let mut targets = targets.to_vec();
    targets.sort_unstable();
    let plan = policy.first_plan(wallet, targets.iter().copied().map(units).sum(), |leave| {
        match best_reshape(wallet, &targets, policy, leave)? {
            None if !leave.owner_token => reshape_beside_owner_token(wallet, &targets, policy, leave),
            plan => Ok(plan),
        }
    })?;
    let held = |rung| plan.after.shapes.values().filter(|shape| shape.denomination == rung && !shape.is_black).count();
    require(targets.chunk_by(|a, b| a == b).all(|run| held(run[0]) >= run.len()), "it misses a denomination")?;
    Ok(plan)
}

/// Untouched, the owner token can still be one of the Shapes asked for.
fn reshape_beside_owner_token(
    wallet: &Wallet,
    targets: &[Denomination],
    policy: &Policy,
    leave: Leave,
) -> Result<Option<Plan>> {
    let owner = wallet.owner_token.filter(|id| !policy.keep.contains(id)).and_then(|id| wallet.shapes.get(&id));
    match owner.filter(|shape| !shape.is_black).and_then(|shape| targets.binary_search(&shape.denomination).ok()) {
        Some(place) => best_reshape(wallet, &[&targets[..place], &targets[place + 1..]].concat(), policy, leave),
        None => Ok(None),
    }
}

/// Complete Shapes can stand for some targets, and which is best depends on the rest, so several ways are tried.
fn best_reshape(wallet: &Wallet, targets: &[Denomination], policy: &Policy, leave: Leave) -> Result<Option<Plan>> {
    let stock = policy.stock(wallet, leave);
    let mut ways = vec![(Vec::new(), false)];
    if !stock.whole.is_empty() {
        let descending: Vec<_> = targets.iter().rev().copied().collect();
        ways.extend(
            [false, true].into_iter().flat_map(|singles| [(targets.to_vec(), singles), (descending.clone(), singles)]),
        );
    }
    let mut plans = Vec::new();
    for (offered, with_singles) in ways {
        let mut draft = Draft::new(wallet, policy.gas_cap);
        let (mut complete, mut pool) = pools(&stock, with_singles);
        let mut open = if offered.is_empty() { targets.to_vec() } else { Vec::new() };
        for target in offered {
            open.extend(draft.gather(&mut complete, target)?.is_none().then_some(target));
        }
        return_singles(wallet, &complete, &mut pool);
        open.sort_unstable();
        if draft.make_change(&mut pool, &profile(open.iter().map(|target| (*target, 1))))? {
            open.into_iter().try_for_each(|target| draft.gather(&mut pool, target).map(drop))?;
            plans.push(draft.finish()?);
        }
    }
    Ok(plans.into_iter().min_by_key(|plan| (plan.splits(), plan.gas())))
}

/// The Shapes that compose into Complete ones, and the rest. A single unit with its origin can go with either.
fn pools(stock: &Stock, with_singles: bool) -> (Pool, Pool) {
    let joins =
        |token: &&Token| with_singles && token.shape.denomination == Denomination::MIN && token.shape.origin_count == 1;
    let complete = Pool::new(stock.whole.iter().chain(stock.free.iter().filter(joins)));
    (complete, Pool::new(stock.free.iter().filter(|token| !joins(token))))
}

fn return_singles(wallet: &Wallet, complete: &Pool, pool: &mut Pool) {
    let singles = complete.pieces().filter(|(rung, _)| *rung == Denomination::MIN);
    singles.for_each(|(_, id)| pool.add(&Token::new(id, wallet.shapes[&id])));
}

/// Composes the wallet into as few Shapes as it can. That never takes a split.
pub fn fewest(wallet: &Wallet, policy: &Policy) -> Result<Plan> {
    let mut best: Option<Plan> = None;
    for leave in policy.leaves() {
        let stock = policy.stock(wallet, leave);
        for with_singles in [false, true].into_iter().take(if stock.whole.is_empty() { 1 } else { 2 }) {
            let mut draft = Draft::new(wallet, policy.gas_cap);
            let (mut complete, mut pool) = pools(&stock, with_singles);
            consolidate(&mut draft, &mut complete)?;
            return_singles(wallet, &complete, &mut pool);
            consolidate(&mut draft, &mut pool)?;
            let plan = draft.finish()?;
            policy.require_kept(&plan, leave)?;
            if best.as_ref().is_none_or(|best| plan.after.shapes.len() < best.after.shapes.len()) {
                best = Some(plan);
            }
        }
    }
    best.map_or_else(|| Draft::new(wallet, policy.gas_cap).finish(), Ok)
}

/// Leaves in the pool only the single units that nothing can absorb.
fn consolidate(draft: &mut Draft<'_>, pool: &mut Pool) -> Result<()> {
    for (rung, count) in digits(pool.units()).filter(|(rung, _)| *rung > Denomination::MIN) {
        (0..count).try_for_each(|_| draft.gather(pool, rung).map(drop))?;
    }
    Ok(())
}

/// Makes exact change, then transfers it. The transfers come last, largest first.
pub fn pay(wallet: &Wallet, amount: u64, to: Address, policy: &Policy) -> Result<Plan> {
    let plan = policy.first_plan(wallet, amount, |leave| {
        let stock = policy.stock(wallet, leave);
        let (whole, mut pool) = pools(&stock, false);
        let (wanted, given) = (profile(digits(amount)), whole.profile());
        let mut draft = Draft::new(wallet, policy.gas_cap);
        if !draft.make_change(&mut pool, &array::from_fn(|rung| wanted[rung].saturating_sub(given[rung])))? {
            return Ok(None);
        }
        // A Complete Shape is given away only when the others cannot make the amount.
        let ids = pool.take(amount).or_else(|| (pool.add_reserve(whole), pool.take(amount)).1);
        ids.unwrap_or_default().into_iter().try_for_each(|id| draft.push(Step::Transfer { id, to }).map(drop))?;
        draft.finish().map(Some)
    })?;
    let paid = plan.effects().filter(|effect| effect.step.recipient() == Some(to)).flat_map(|effect| &effect.results);
    let paid: u64 = paid
        .filter(|token| !plan.after.shapes.contains_key(&number(token)))
        .map(|token| units(token.shape.denomination))
        .sum();
    require(paid == amount && plan.after.units() + amount == wallet.units(), "it pays another amount")?;
    Ok(plan)
}
