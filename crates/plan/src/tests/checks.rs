//! Each check on a finished plan fires when the plan is wrong.

use super::{PAYEE, id, rung, wallet_of};
use crate::{FailedCheck, Permissions, Plan, PlanError, Policy, Result, Step, Wallet, checks, gas, pay};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Gene};

fn plan_of(wallet: &Wallet, steps: impl Into<Vec<Step>>) -> Result<Plan> {
    Plan::from_steps(wallet, steps.into(), gas::CAP)
}

fn split(number: u64, outputs: &[Denomination]) -> Step {
    Step::Split { id: id(number), outputs: outputs.into(), to: None }
}

fn transfer(number: u64, to: Address) -> Step {
    Step::Transfer { id: id(number), to }
}

#[test]
fn a_step_over_the_gas_cap_is_refused() {
    let error = plan_of(&wallet_of(0, &[1_000]), [split(0, &[Denomination::MIN; 1_000])]).unwrap_err();
    assert_eq!(error, PlanError::StepOverGasCap { gas: gas::SPLIT.of(1_000), gas_cap: gas::CAP });
    assert!(error.to_string().contains("gas"));
}

#[test]
fn a_step_that_the_rules_refuse_is_refused() {
    let error = plan_of(&wallet_of(0, &[1_000]), [split(0, &[rung(500); 3])]).unwrap_err();
    assert!(error.to_string().contains("take away 5 ETH"));
}

#[test]
fn the_check_of_backing_fires_when_a_child_takes_the_place_of_a_shape() {
    let wallet = Wallet { next_id: id(1), ..wallet_of(0, &[10, 50]) };
    let lost = FailedCheck::Backing { units_before: 60, units_after: 10, units_gone: 0 };
    assert_eq!(plan_of(&wallet, [split(0, &[rung(5); 2])]).unwrap_err(), lost.into());
}

#[test]
fn the_check_of_backing_stops_a_payment_from_a_record_that_holds_too_much() {
    let mut wallet = wallet_of(0, &[5, 5]);
    wallet.apply(Step::Compose { survivor: id(0), inputs: vec![id(1)] }).unwrap();
    wallet.stacks.get_mut(&id(0)).unwrap()[0].inputs[0].shape.denomination = rung(10);
    let gained = FailedCheck::Backing { units_before: 10, units_after: 10, units_gone: 5 };
    assert_eq!(pay(&wallet, 5, PAYEE, &Policy::default()).unwrap_err(), gained.into());
}

#[test]
fn the_check_of_the_amount_paid_fires() {
    let wallet = wallet_of(0, &[5, 5, 1]);
    let stranger = Address::repeat_byte(8);
    let check = |steps: &[Step]| checks::pays(&plan_of(&wallet, steps).unwrap(), &[(PAYEE, 5)]);
    assert_eq!(check(&[transfer(0, PAYEE)]), Ok(()));
    for (steps, units_paid, units_gone) in [
        (vec![], 0, 0),
        (vec![transfer(2, PAYEE)], 1, 1),
        (vec![transfer(0, PAYEE), transfer(1, PAYEE)], 5, 10),
        (vec![transfer(0, stranger)], 0, 5),
        (vec![transfer(0, PAYEE), transfer(2, stranger)], 5, 6),
        (vec![Step::Redeem { id: id(0), to: Some(PAYEE) }], 0, 5),
    ] {
        assert_eq!(check(&steps), Err(FailedCheck::AmountPaid { units_asked: 5, units_paid, units_gone }), "{steps:?}");
    }
}

#[test]
fn the_check_of_the_order_of_payments_fires() {
    let wallet = wallet_of(0, &[5, 1, 10]);
    let second = Address::repeat_byte(8);
    let check = |steps: &[Step]| checks::pays(&plan_of(&wallet, steps).unwrap(), &[(PAYEE, 5), (second, 1)]);
    let change = || split(2, &[rung(5); 2]);
    let wrong = |units_asked| Err(FailedCheck::AmountPaid { units_asked, units_paid: 0, units_gone: 6 });
    assert_eq!(check(&[change(), transfer(0, PAYEE), transfer(1, second)]), Ok(()));
    assert_eq!(check(&[transfer(1, second), transfer(0, PAYEE)]), wrong(5));
    assert_eq!(check(&[transfer(0, PAYEE), change(), transfer(1, second)]), wrong(1));
    assert_eq!(check(&[transfer(0, PAYEE), transfer(1, second), change()]), Err(FailedCheck::StepAfterPayment));
}

#[test]
fn the_checks_of_complete_targets_fire() {
    let plan = plan_of(&wallet_of(0, &[5, 1]), []).unwrap();
    let missing = Err(FailedCheck::MissingDenomination { denomination: rung(5), wanted: 1, held: 0 });
    assert_eq!(checks::reaches_complete(&plan, &[rung(1)]), Ok(()));
    assert_eq!(checks::reaches_complete(&plan, &[rung(5)]), missing);
    assert_eq!(checks::holds_complete(&plan.after, &[rung(1)], &[Some(id(1))]), Ok(()));
    assert_eq!(checks::holds_complete(&plan.after, &[rung(5)], &[None]), missing);
    assert_eq!(checks::holds_complete(&plan.after, &[rung(5)], &[Some(id(0))]), Err(FailedCheck::WrongShape(id(0))));
}

#[test]
fn a_compose_off_the_ladder_says_what_to_add_or_take_away() {
    for (units, advice) in [
        (&[1, 1][..], "0.02 ETH, which no one Shape does; add 0.03 ETH to make 0.05 ETH"),
        (&[5, 1, 1], "0.07 ETH, which no one Shape does; add 0.03 ETH to make 0.1 ETH"),
        (&[5, 5, 1], "add 0.39 ETH to make 0.5 ETH, or take away 0.01 ETH to make 0.1 ETH"),
        (&[5_000, 5_000, 1], "which no one Shape does; take away 0.01 ETH to make 100 ETH"),
        (&[10_000, 1], "which no one Shape does; the largest is 100 ETH"),
    ] {
        let compose = Step::Compose { survivor: id(0), inputs: (1..units.len() as u64).map(id).collect() };
        let message = plan_of(&wallet_of(0, units), [compose]).unwrap_err().to_string();
        assert!(message.ends_with(advice), "{message}");
    }
}

#[test]
fn the_check_of_the_targets_fires() {
    let plan = plan_of(&wallet_of(0, &[10]), [split(0, &[rung(5); 2])]).unwrap();
    assert_eq!(checks::reaches(&plan, &[rung(5); 2]), Ok(()));
    let missing = FailedCheck::MissingDenomination { denomination: rung(5), wanted: 3, held: 2 };
    assert_eq!(checks::reaches(&plan, &[rung(5); 3]), Err(missing));
}

#[test]
fn the_check_of_a_bred_shape_fires() {
    let plan = plan_of(&wallet_of(0, &[5, 5]), [Step::Compose { survivor: id(0), inputs: vec![id(1)] }]).unwrap();
    let ink = plan.after.shapes[&id(0)].gene;
    assert_eq!(checks::breeds(&plan, id(0), rung(10), ink), Ok(()));
    // Only single units are minted Void, so two larger Shapes cannot compose into it.
    for (into, ink) in [(rung(50), ink), (rung(10), Gene::Void)] {
        assert_eq!(checks::breeds(&plan, id(0), into, ink), Err(FailedCheck::WrongShape(id(0))));
    }
}

#[test]
fn the_check_of_kept_shapes_and_the_owner_token_fires() {
    let wallet = Wallet { owner_token: Some(id(0)), ..wallet_of(0, &[1_000]) };
    let plan = plan_of(&wallet, [split(0, &[rung(500); 2])]).unwrap();
    let keeping = Policy { keep: [id(0)].into(), ..Policy::default() };
    assert_eq!(checks::respects(&plan, &Policy::default(), Permissions::ALL), Ok(()));
    assert_eq!(checks::respects(&plan, &Policy::default(), Permissions::NONE), Err(FailedCheck::TouchesKept(id(0))));
    assert_eq!(checks::respects(&plan, &keeping, Permissions::ALL), Err(FailedCheck::TouchesKept(id(0))));
}

#[test]
fn the_check_of_complete_shapes_fires() {
    let mut wallet = wallet_of(0, &[1; 5]);
    wallet.apply(Step::Compose { survivor: id(0), inputs: (1..5).map(id).collect() }).unwrap();
    let plan = plan_of(&wallet, [Step::Decompose { id: id(0), to: None }]).unwrap();
    assert_eq!(checks::respects(&plan, &Policy::default(), Permissions::ALL), Ok(()));
    assert_eq!(checks::respects(&plan, &Policy::default(), Permissions::NONE), Err(FailedCheck::BreaksComplete(id(0))));
}
