//! Jobs that are cut short and continued.

use super::{PAYEE, UNITS, after_transactions, gas_caps, id, rung, wallet_of, wallets};
use crate::{Draft, Permissions, Plan, PlanError, Policy, Result, Step, Wallet, gas, pay, pay_all, reshape};
use proptest::{collection::vec, prelude::*, sample::Index};
use shapes_protocol::Denomination;
use shapes_testkit::property_config;

/// Outputs that add up to `units`: runs of the picked rungs while they fit, and then singles.
fn outputs_of(mut units: u64, picks: &[(usize, u64)]) -> Vec<Denomination> {
    let mut outputs = Vec::new();
    for &(index, count) in picks.iter().chain(&[(0, u64::MAX)]) {
        let count = count.min(units / UNITS[index]);
        outputs.extend((0..count).map(|_| rung(UNITS[index])));
        units -= count * UNITS[index];
    }
    outputs
}

fn picks() -> impl Strategy<Value = Vec<(usize, u64)>> {
    vec((0..5usize, 1..12u64), 0..8)
}

fn delivered(plan: &Plan, transactions: usize) -> Vec<Denomination> {
    let effects = plan.transactions[..transactions].iter().flatten().filter(|effect| effect.step.recipient().is_some());
    effects.flat_map(|effect| &effect.results).map(|token| token.shape.denomination).collect()
}

/// Plans a goal anew after each first round, and gives the last plan and the number of rounds.
fn in_rounds(mut wallet: Wallet, goal: impl Fn(&Wallet) -> Result<Plan>) -> Result<(Plan, usize)> {
    for rounds in 1..200 {
        let plan = goal(&wallet)?;
        let first_round = plan.first_round();
        if first_round == plan.transactions.len() {
            return Ok((plan, rounds));
        }
        assert!(first_round > 0);
        let next = after_transactions(&plan, first_round);
        assert_eq!(next.units(), wallet.units());
        wallet = next;
    }
    panic!("the rounds do not end");
}

proptest! {
    #![proptest_config(property_config(200))]

    #[test]
    fn a_staged_split_that_is_cut_and_continued_ends_with_its_outputs(
        picks in picks(),
        caps in [gas_caps(), gas_caps()],
        cut in any::<Index>(),
        is_given in any::<bool>(),
    ) {
        let outputs = outputs_of(500, &picks);
        let to = is_given.then_some(PAYEE);
        let wallet = wallet_of(0, &[500]);
        let mut draft = Draft::new(&wallet, caps[0]);
        draft.split(id(0), &outputs, to).unwrap();
        let first = draft.finish().unwrap();
        let cut = cut.index(first.transactions.len() + 1);

        let mut ended = delivered(&first, cut);
        let mut left = outputs.clone();
        for output in &ended {
            left.remove(left.iter().position(|other| other == output).unwrap());
        }
        let pieces = after_transactions(&first, cut);
        let mut draft = Draft::new(&pieces, caps[1]);
        draft.split_further(&left, to).unwrap();
        let second = draft.finish().unwrap();

        prop_assert_eq!(second.after.shapes.is_empty(), is_given);
        prop_assert_eq!(second.transactions.is_empty(), cut == first.transactions.len());
        ended.extend(delivered(&second, second.transactions.len()));
        ended.extend(second.after.shapes.values().map(|shape| shape.denomination));
        ended.sort_unstable();
        let mut outputs = outputs;
        outputs.sort_unstable();
        prop_assert_eq!(ended, outputs);
    }

    #[test]
    fn a_reshape_in_rounds_ends(wallet in wallets(25), picks in picks(), spare in 0..20u64, gas_cap in gas_caps()) {
        let targets = outputs_of(wallet.units().saturating_sub(spare), &picks);
        let policy = Policy { permissions: Permissions::ALL, gas_cap, ..Policy::default() };
        let (last, _) = in_rounds(wallet, |wallet| reshape(wallet, &targets, &policy)).unwrap();
        prop_assert_eq!(reshape(&last.after, &targets, &policy).unwrap().splits(), 0);
    }

    #[test]
    fn a_payment_in_rounds_ends_and_pays_once(
        wallet in wallets(25),
        amounts in vec(1..15u64, 1..15),
        gas_cap in gas_caps(),
    ) {
        let mut left = wallet.units();
        let mut payees = Vec::new();
        for amount in amounts {
            payees.push((PAYEE, amount.min(left)));
            left -= amount.min(left);
        }
        let policy = Policy { permissions: Permissions::ALL, gas_cap, ..Policy::default() };
        let (last, _) = in_rounds(wallet, |wallet| pay_all(wallet, &payees, &policy)).unwrap();
        prop_assert_eq!(last.after.units(), left);
    }
}

#[test]
fn pieces_that_cannot_give_the_outputs_are_refused() {
    for (pieces, outputs, wanted_units) in [([5, 5], &[10][..], 10), ([5, 5], &[5], 5), ([5, 5], &[5, 5, 1], 11)] {
        let wallet = wallet_of(0, &pieces);
        let outputs: Vec<_> = outputs.iter().copied().map(rung).collect();
        let error = Draft::new(&wallet, gas::CAP).split_further(&outputs, None).unwrap_err();
        assert_eq!(error, PlanError::PiecesDoNotFit { piece_units: 10, wanted_units, ladder: wallet.ladder });
    }
}

#[test]
fn a_finished_piece_is_not_split_again() {
    let wallet = wallet_of(0, &[50, 10]);
    let mut draft = Draft::new(&wallet, gas::CAP);
    draft.split_further(&[&[rung(10)][..], &[rung(5); 10]].concat(), None).unwrap();
    let steps: Vec<Step> = draft.finish().unwrap().effects().map(|effect| effect.step.clone()).collect();
    assert_eq!(steps, [Step::Split { id: id(0), outputs: vec![rung(5); 10], to: None }]);
}

#[test]
fn the_first_round_holds_no_transfer_unless_it_is_the_only_one() {
    let wallet = wallet_of(0, &[10, 5]);
    let exact = pay(&wallet, 15, PAYEE, &Policy::default()).unwrap();
    assert_eq!(exact.first_round(), 2);
    let with_change = pay(&wallet, 11, PAYEE, &Policy::default()).unwrap();
    assert_eq!(with_change.transactions[1][0].step, Step::Transfer { id: id(0), to: PAYEE });
    assert_eq!(with_change.first_round(), 1);
}

#[test]
fn the_second_round_does_not_undo_the_first_stage_of_a_split() {
    let goal = |wallet: &Wallet| reshape(wallet, &[Denomination::MIN; 1_000], &Policy::default());
    let (last, rounds) = in_rounds(wallet_of(0, &[1_000]), goal).unwrap();
    assert_eq!((rounds, last.splits(), last.transactions.len()), (2, 9, 9));
}

#[test]
fn shapes_are_composed_for_a_staged_split_where_that_saves_splits() {
    let targets = [&[rung(1); 95][..], &[rung(5); 117], &[rung(10); 32]].concat();
    let goal = |wallet: &Wallet| reshape(wallet, &targets, &Policy::default());
    let wallet = wallet_of(0, &[500, 100, 100, 100, 100, 100]);
    assert_eq!(goal(&wallet).unwrap().splits(), 3);
    let (last, _) = in_rounds(wallet, goal).unwrap();
    assert_eq!(last.after.shapes.len(), targets.len());
}
