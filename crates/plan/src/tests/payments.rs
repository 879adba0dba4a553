//! Paying several payees in one plan.

use super::{PAYEE, gas_caps, id, wallet_of, wallet_with_origins, wallets};
use crate::{Permissions, Plan, PlanError, Policy, Step, amount::fewest_shapes, pay_all};
use alloy_primitives::{Address, U160};
use proptest::{collection::vec, prelude::*};
use shapes_testkit::property_config;

fn payees(amounts: impl IntoIterator<Item = u64>) -> Vec<(Address, u64)> {
    (1u64..).map(|number| Address::from(U160::from(number))).zip(amounts).collect()
}

/// Each run of transfers to one address, with its units.
fn paid(plan: &Plan) -> Vec<(Address, u64)> {
    let transfers: Vec<_> = plan.effects().skip_while(|effect| effect.step.name() != "transfer").collect();
    let runs = transfers.chunk_by(|a, b| a.step.recipient() == b.step.recipient());
    let units =
        |run: &[&crate::Effect]| run.iter().map(|effect| u64::from(effect.results[0].shape.backing_units())).sum();
    runs.map(|run| (run[0].step.recipient().unwrap(), units(run))).collect()
}

fn transfers(plan: &Plan) -> u64 {
    plan.effects().filter(|effect| effect.step.name() == "transfer").count() as u64
}

fn fewest_transfers(payees: &[(Address, u64)]) -> u64 {
    payees.iter().flat_map(|(_, amount)| fewest_shapes(*amount)).map(|(_, count)| count).sum()
}

proptest! {
    #![proptest_config(property_config(300))]

    #[test]
    fn each_payee_is_paid_exactly_and_in_turn(
        wallet in wallets(60),
        amounts in vec(1..40u64, 0..12),
        gas_cap in gas_caps(),
    ) {
        let holds_enough = amounts.iter().sum::<u64>() <= wallet.units();
        let payees = payees(amounts);
        match pay_all(&wallet, &payees, &Policy { permissions: Permissions::ALL, gas_cap, ..Policy::default() }) {
            Ok(plan) => prop_assert_eq!(paid(&plan), payees),
            Err(error) => prop_assert!(!holds_enough && matches!(error, PlanError::TooLittle { .. }), "{}", error),
        }
    }

    #[test]
    fn one_large_shape_pays_with_one_split_and_the_fewest_transfers(amounts in vec(1..150u64, 1..7)) {
        let payees = payees(amounts);
        let plan = pay_all(&wallet_of(0, &[1_000]), &payees, &Policy::default()).unwrap();
        prop_assert_eq!(plan.splits(), 1);
        prop_assert_eq!(transfers(&plan), fewest_transfers(&payees));
    }
}

#[test]
fn a_complete_shape_is_given_only_where_a_later_payee_needs_the_singles() {
    let wallet = wallet_with_origins(&[&[(5, 5)][..], &[(1, 0); 6]].concat());
    let first_id = |amounts| {
        let plan = pay_all(&wallet, &payees(amounts), &Policy::default()).unwrap();
        assert_eq!(plan.splits(), 0);
        plan.transactions[0][0].step.ids()[0]
    };
    assert_eq!(first_id([5, 1]), id(1));
    assert_eq!(first_id([5, 2]), id(0));
}

#[test]
fn a_payee_may_be_listed_twice_and_amounts_may_overflow() {
    let wallet = wallet_of(0, &[5, 1]);
    let plan = pay_all(&wallet, &[(PAYEE, 1), (PAYEE, 5)], &Policy::default()).unwrap();
    let steps: Vec<Step> = plan.effects().map(|effect| effect.step.clone()).collect();
    assert_eq!(steps, [1, 0].map(|number| Step::Transfer { id: id(number), to: PAYEE }));
    let error = pay_all(&wallet, &[(PAYEE, u64::MAX); 2], &Policy::default()).unwrap_err();
    assert!(matches!(error, PlanError::TooLittle { wanted_units: u64::MAX, .. }));
}

#[test]
fn a_thousand_payees_take_the_fewest_transfers() {
    let payees = payees((0..1_000).map(|number| 1 + number * 37 % 99));
    for units in [&[10_000; 6][..], &[100; 600]] {
        let plan = pay_all(&wallet_of(0, units), &payees, &Policy::default()).unwrap();
        assert_eq!(paid(&plan), payees);
        assert_eq!(transfers(&plan), fewest_transfers(&payees));
        // A split has at most 112 children, so no plan for these 5,000 or so Shapes has fewer than 45.
        assert!(plan.splits() <= 60, "{}", plan.splits());
    }
}
