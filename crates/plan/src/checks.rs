//! The last look at a finished plan. Each check fails only if the planner, or the wallet that it was given, is wrong.

use crate::{
    Permissions, Plan, Policy, Step, Wallet, Warning,
    amount::units_of,
    wallet::{has_all_origins, is_complete},
};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Gene, Shape, TokenId};

/// What is wrong with a finished plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum FailedCheck {
    #[error("the backing does not add up")]
    Backing { units_before: u64, units_after: u64, units_gone: u64 },
    #[error("it pays another amount")]
    AmountPaid { units_asked: u64, units_paid: u64, units_gone: u64 },
    #[error("a step follows the last transfer")]
    StepAfterPayment,
    #[error("it misses a denomination")]
    MissingDenomination { denomination: Denomination, wanted: usize, held: usize },
    #[error("it gives another Shape")]
    WrongShape(TokenId),
    #[error("it touches a Shape to keep")]
    TouchesKept(TokenId),
    #[error("it breaks a Complete Shape")]
    BreaksComplete(TokenId),
}

/// All that the wallet held or minted is still there, or is counted as gone by a step.
pub(crate) fn conserves_backing(plan: &Plan) -> Result<(), FailedCheck> {
    let minted = plan.effects().map(|effect| match effect.step {
        Step::Mint { denomination, quantity, to: None } => units_of(denomination) * quantity,
        _ => 0,
    });
    let units_before = plan.before.units() + minted.sum::<u64>();
    let units_after = plan.after.units();
    let units_gone = plan.units_gone();
    if units_after + units_gone != units_before {
        return Err(FailedCheck::Backing { units_before, units_after, units_gone });
    }
    Ok(())
}

/// The plan ends with transfers that give each payee in turn exactly the amount, and nothing else leaves the wallet.
pub(crate) fn pays(plan: &Plan, payees: &[(Address, u64)]) -> Result<(), FailedCheck> {
    let units_gone = plan.units_gone();
    let mut transfers = plan.effects().skip_while(|effect| effect.step.recipient().is_none()).peekable();
    let mut total = 0;
    for &(payee, units_asked) in payees {
        let mut units_paid = 0;
        while units_paid < units_asked
            && let Some(effect) =
                transfers.next_if(|effect| matches!(effect.step, Step::Transfer { to, .. } if to == payee))
        {
            units_paid += effect.units_gone;
        }
        if units_paid != units_asked {
            return Err(FailedCheck::AmountPaid { units_asked, units_paid, units_gone });
        }
        total += units_paid;
    }
    if plan.after.units() + total != plan.before.units() {
        return Err(FailedCheck::AmountPaid { units_asked: total, units_paid: total, units_gone });
    }
    if transfers.next().is_some() {
        return Err(FailedCheck::StepAfterPayment);
    }
    Ok(())
}

/// The wallet ends with a Shape for each of the targets, which are sorted.
pub(crate) fn reaches(plan: &Plan, targets: &[Denomination]) -> Result<(), FailedCheck> {
    reaches_with(plan, targets, |shape| !shape.is_black)
}

/// The wallet ends with a Complete Shape or a Direct single for each of the targets, which are sorted.
pub(crate) fn reaches_complete(plan: &Plan, targets: &[Denomination]) -> Result<(), FailedCheck> {
    reaches_with(plan, targets, has_all_origins)
}

/// Each target has its own id, of a Complete Shape or a Direct single.
pub(crate) fn holds_complete(
    wallet: &Wallet,
    targets: &[Denomination],
    ids: &[Option<TokenId>],
) -> Result<(), FailedCheck> {
    for (&denomination, id) in targets.iter().zip(ids) {
        let id = id.ok_or(FailedCheck::MissingDenomination { denomination, wanted: 1, held: 0 })?;
        if !wallet.shapes.get(&id).is_some_and(|shape| shape.denomination == denomination && has_all_origins(shape)) {
            return Err(FailedCheck::WrongShape(id));
        }
    }
    Ok(())
}

fn reaches_with(plan: &Plan, targets: &[Denomination], counts: fn(&Shape) -> bool) -> Result<(), FailedCheck> {
    for run in targets.chunk_by(|a, b| a == b) {
        let denomination = run[0];
        let held = plan.after.shapes.values().filter(|shape| shape.denomination == denomination && counts(shape));
        let held = held.count();
        if held < run.len() {
            return Err(FailedCheck::MissingDenomination { denomination, wanted: run.len(), held });
        }
    }
    Ok(())
}

/// The survivor ends with this denomination and this ink.
pub(crate) fn breeds(plan: &Plan, survivor: TokenId, into: Denomination, ink: Gene) -> Result<(), FailedCheck> {
    match plan.after.shapes.get(&survivor) {
        Some(shape) if shape.denomination == into && shape.gene == ink => Ok(()),
        _ => Err(FailedCheck::WrongShape(survivor)),
    }
}

/// The plan leaves alone the Shapes that the policy keeps, and those that it has no permission to use.
pub(crate) fn respects(plan: &Plan, policy: &Policy, permissions: Permissions) -> Result<(), FailedCheck> {
    let guarded_owner_token = plan.before.owner_token.filter(|_| !permissions.use_owner_token);
    for id in plan.effects().flat_map(|effect| effect.step.ids()) {
        if policy.keep.contains(&id) || guarded_owner_token == Some(id) {
            return Err(FailedCheck::TouchesKept(id));
        }
    }
    if permissions.break_complete {
        return Ok(());
    }
    for warning in plan.effects().flat_map(|effect| &effect.warnings) {
        if let Warning::BreaksComplete(id) = warning
            && plan.before.shapes.get(id).is_some_and(is_complete)
        {
            return Err(FailedCheck::BreaksComplete(*id));
        }
    }
    Ok(())
}
