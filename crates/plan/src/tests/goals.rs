//! What holds of every plan, and of some particular ones.

use super::{PAYEE, UNITS, id, run_property, rung, wallet_of, wallets};
use crate::{
    Depth, Draft, Permissions, PlanError, Policy, Step, Wallet, amount::units_of, fewest, gas, pay, reshape,
    wallet::is_complete,
};
use proptest::{array::uniform5, bool::weighted, collection::vec, prelude::*};
use shapes_protocol::{Denomination, TokenId};
use shapes_testkit::property_config;
use std::cell::Cell;

/// Any of the five smallest rungs, the smaller ones more often.
fn targets() -> impl Strategy<Value = Denomination> {
    (0..5usize, 0..5usize).prop_map(|(one, other)| rung(UNITS[one.min(other)]))
}

proptest! {
    #![proptest_config(property_config(500))]

    #[test]
    fn a_plan_is_found_whenever_the_wallet_holds_enough_and_loses_no_wei(
        wallet in wallets(60),
        is_kept in vec(weighted(0.2), 60),
        targets in vec(targets(), 1..30),
    ) {
        let keep = wallet.shapes.keys().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(id, _)| *id).collect();
        let policy = Policy { keep, permissions: Permissions::ALL, gas_cap: gas::CAP };
        let kept_units: u64 = policy.keep.iter().map(|id| u64::from(wallet.shapes[id].backing_units())).sum();
        let amount: u64 = targets.iter().copied().map(units_of).sum();
        let holds_enough = amount <= wallet.units() - kept_units;

        let reshaped = reshape(&wallet, &targets, &policy);
        let paid = pay(&wallet, amount, PAYEE, &policy);
        let consolidated = fewest(&wallet, &policy);
        prop_assert_eq!(reshaped.is_ok(), holds_enough, "{:?}", reshaped);
        prop_assert_eq!(paid.is_ok(), holds_enough, "{:?}", paid);
        prop_assert!(consolidated.is_ok(), "{:?}", consolidated);
        for (plan, spent) in [(reshaped, 0), (paid, amount), (consolidated, 0)] {
            let Ok(plan) = plan else { continue };
            prop_assert_eq!(plan.after.units() + spent, wallet.units());
            prop_assert!(policy.keep.iter().all(|id| plan.after.shapes.get(id) == wallet.shapes.get(id)));
        }
    }
}

/// 42 units that include the owner token, with up to five Complete Shapes of five units.
fn guarded_wallets() -> impl Strategy<Value = Wallet> {
    (any::<u64>(), 0..29u64, uniform5(weighted(0.75))).prop_map(|(seed, owner_token, is_composed)| {
        let mut wallet = wallet_of(seed, &[&[1; 27][..], &[5, 10]].concat());
        wallet.owner_token = Some(id(owner_token));
        for (first, is_composed) in (0..).step_by(5).zip(is_composed) {
            if is_composed {
                let inputs = (first + 1..first + 5).map(id).collect();
                wallet.apply(Step::Compose { survivor: id(first), inputs }).unwrap();
            }
        }
        wallet
    })
}

#[test]
fn without_permission_the_owner_token_and_complete_shapes_are_safe() {
    let targets = vec(prop_oneof![14 => Just(rung(1)), 1 => Just(rung(5)), 1 => Just(rung(10))], 1..30);
    let asked_to_break_complete = Cell::new(0);
    run_property(500, (guarded_wallets(), targets, 1..43u64), |(wallet, targets, amount)| {
        let policy = Policy::default();
        let owner_token = wallet.owner_token.unwrap();
        let was_complete = |id: &TokenId| wallet.shapes.get(id).is_some_and(is_complete);
        for plan in
            [reshape(&wallet, &targets, &policy), pay(&wallet, amount, PAYEE, &policy), fewest(&wallet, &policy)]
        {
            match plan {
                Ok(plan) => {
                    prop_assert_eq!(plan.after.owner_token, Some(owner_token));
                    prop_assert_eq!(plan.after.shapes[&owner_token], wallet.shapes[&owner_token]);
                    for effect in plan.effects().filter(|effect| effect.step.ids().iter().any(was_complete)) {
                        prop_assert!(effect.results.len() == 1 && is_complete(&effect.results[0].shape));
                    }
                }
                Err(PlanError::NeedsPermission(needed)) => {
                    asked_to_break_complete.set(asked_to_break_complete.get() + usize::from(needed.break_complete));
                }
                Err(error) => prop_assert!(matches!(error, PlanError::TooLittle { .. }), "{}", error),
            }
        }
        Ok(())
    });
    assert!(asked_to_break_complete.get() > 10);
}

#[test]
fn a_record_gives_the_change_before_a_split_does() {
    let mut wallet = wallet_of(0, &[5, 5, 10]);
    wallet.apply(Step::Compose { survivor: id(0), inputs: vec![id(1)] }).unwrap();
    let plan = pay(&wallet, 5, PAYEE, &Policy::default()).unwrap();
    assert_eq!(plan.effects().map(|effect| effect.step.name()).collect::<Vec<_>>(), ["decompose", "transfer"]);
}

#[test]
fn large_jobs_are_staged_and_batched_under_the_cap() {
    let wallet = wallet_of(0, &[10_000]);
    let apart = reshape(&wallet, &[Denomination::MIN; 10_000], &Policy::default()).unwrap();
    assert_eq!(apart.splits(), 101);
    assert_eq!(apart.after.shapes.len(), 10_000);

    let together = fewest(&apart.after, &Policy::default()).unwrap();
    assert_eq!(together.after.shapes.len(), 1);

    let mut draft = Draft::new(&together.after, gas::CAP);
    draft.decompose(*together.after.shapes.keys().next().unwrap(), Depth::Tree, None).unwrap();
    let undone = draft.finish().unwrap();
    assert_eq!(undone.after.shapes, apart.after.shapes);
    assert!(undone.transactions.len() < undone.effects().count());
    for batch in [apart, together, undone].iter().flat_map(|plan| &plan.transactions) {
        assert!(batch.iter().map(|effect| effect.gas).sum::<u64>() < gas::CAP);
    }
}
