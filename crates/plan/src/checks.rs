//! The last look at a finished plan. Each check fails only if the planner, or the wallet that it was given, is wrong.

use crate::{Permissions, Plan, Policy, Warning, amount::units_of, wallet::is_complete};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Gene, TokenId};

/// What is wrong with a finished plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum FailedCheck {
    #[error("the backing does not add up")]
    Backing { units_before: u64, units_after: u64, units_gone: u64 },
    #[error("it pays another amount")]
    AmountPaid { units_asked: u64, units_paid: u64, units_gone: u64 },
    #[error("it misses a denomination")]
    MissingDenomination { denomination: Denomination, wanted: usize, held: usize },
    #[error("it gives another Shape")]
    WrongShape(TokenId),
    #[error("it touches a Shape to keep")]
    TouchesKept(TokenId),
    #[error("it breaks a Complete Shape")]
    BreaksComplete(TokenId),
}

/// All that the wallet held is still there, or is counted as gone by a step.
pub(crate) fn conserves_backing(plan: &Plan) -> Result<(), FailedCheck> {
    let units_before = plan.before.units();
    let units_after = plan.after.units();
    let units_gone = plan.units_gone();
    if units_after + units_gone != units_before {
        return Err(FailedCheck::Backing { units_before, units_after, units_gone });
    }
    Ok(())
}

/// The payee gets exactly the amount, and nothing else leaves the wallet.
pub(crate) fn pays(plan: &Plan, units_asked: u64, payee: Address) -> Result<(), FailedCheck> {
    let units_paid = plan
        .effects()
        .filter(|effect| effect.step.recipient() == Some(payee))
        .flat_map(|effect| &effect.results)
        .filter(|token| !plan.after.shapes.contains_key(&token.id))
        .map(|token| units_of(token.shape.denomination))
        .sum();
    if units_paid != units_asked || plan.after.units() + units_asked != plan.before.units() {
        return Err(FailedCheck::AmountPaid { units_asked, units_paid, units_gone: plan.units_gone() });
    }
    Ok(())
}

/// The wallet ends with a Shape for each of the targets, which are sorted.
pub(crate) fn reaches(plan: &Plan, targets: &[Denomination]) -> Result<(), FailedCheck> {
    for run in targets.chunk_by(|a, b| a == b) {
        let denomination = run[0];
        let held = plan.after.shapes.values().filter(|shape| shape.denomination == denomination && !shape.is_black);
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
