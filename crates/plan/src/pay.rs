//! Paying exact amounts.
//!
//! `splitTo` is of no use here. It gives every child to one recipient, who gets the same amount from one transfer of
//! the parent, for less gas and without a split.

use crate::{
    Draft, Plan, Policy, Result, Step, Wallet,
    amount::fewest_shapes,
    checks,
    pool::{Pool, Profile, covers, less, profile},
};
use alloy_primitives::Address;
use shapes_protocol::TokenId;

/// Makes exact change for an amount in units, then transfers it. The transfers come last, largest first.
pub fn pay(wallet: &Wallet, amount: u64, to: Address, policy: &Policy) -> Result<Plan> {
    pay_all(wallet, &[(to, amount)], policy)
}

/// Makes exact change for all the amounts at once, which are in units, then transfers them payee by payee.
///
/// At or below each rung a payee needs at least what the fewest Shapes for the amount hold there, so the payees
/// together need the sum of those profiles. That is also enough, if each in turn takes the largest Shapes that fit.
pub fn pay_all(wallet: &Wallet, payees: &[(Address, u64)], policy: &Policy) -> Result<Plan> {
    let total = payees.iter().map(|(_, amount)| *amount).fold(0, u64::saturating_add);
    let plan = policy.first_plan(wallet, total, |permissions| {
        if total > wallet.units() {
            return Ok(None);
        }
        let usable = policy.usable_shapes(wallet, permissions);
        let mut complete = Pool::new(usable.complete.iter());
        let mut free = Pool::new(usable.free.iter());
        let mut owed = profile(payees.iter().flat_map(|(_, amount)| fewest_shapes(*amount)));
        let mut draft = Draft::new(wallet, policy.gas_cap);
        if !draft.make_change(&mut free, &less(&owed, &complete.profile()))? {
            return Ok(None);
        }
        for &(to, amount) in payees {
            owed = less(&owed, &profile(fewest_shapes(amount)));
            for id in take_payment(&mut free, &mut complete, amount, &owed).unwrap_or_default() {
                draft.push(Step::Transfer { id, to })?;
            }
        }
        draft.finish().map(Some)
    })?;
    checks::pays(&plan, payees)?;
    Ok(plan)
}

/// A Complete Shape is given away only when the others cannot make the amount and leave enough for the later payees.
fn take_payment(free: &mut Pool, complete: &mut Pool, amount: u64, owed_later: &Profile) -> Option<Vec<TokenId>> {
    let needed_later = less(owed_later, &complete.profile());
    if free.profile_without(amount).is_some_and(|left| covers(&left, &needed_later)) {
        free.take(amount)
    } else {
        free.take_with(complete, amount)
    }
}
