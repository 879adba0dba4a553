//! The planner against searches that try everything.

use super::{PAYEE, UNITS, id, run_property, rung, wallet_of, wallets};
use crate::{Depth, Draft, Policy, Wallet, breed, gas, pay, pay_all, reshape, wallet::is_complete};
use proptest::{collection::vec, prelude::*, sample::select};
use shapes_protocol::{Denomination, Gene, Token, compose};
use shapes_testkit::property_config;
use std::{
    array,
    cell::{Cell, RefCell},
    collections::{HashSet, VecDeque},
    iter,
};

/// How many Shapes there are of each entry of `UNITS`.
type Counts = [u8; 5];

/// The wallet with every record undone, which costs no split and can be composed again.
fn fully_decomposed(wallet: &Wallet) -> Counts {
    let mut draft = Draft::new(wallet, gas::CAP);
    for id in wallet.shapes.keys().filter(|id| !wallet.stack(**id).is_empty()) {
        draft.decompose(*id, Depth::Tree, None).unwrap();
    }
    let mut counts = [0; 5];
    for shape in draft.wallet.shapes.values() {
        counts[usize::from(shape.denomination.index())] += 1;
    }
    counts
}

/// Every way to make `amount` from the smallest `rungs` rungs.
fn partitions(amount: u64, rungs: usize) -> Vec<Counts> {
    let Some(top) = rungs.checked_sub(1) else { return if amount == 0 { vec![[0; 5]] } else { Vec::new() } };
    let mut ways = Vec::new();
    for count in 0..=amount / UNITS[top] {
        for mut way in partitions(amount - count * UNITS[top], top) {
            way[top] = u8::try_from(count).unwrap();
            ways.push(way);
        }
    }
    ways
}

/// The fewest splits that reach a goal, found by trying every compose and every split.
fn fewest_splits(start: Counts, is_goal: impl Fn(&Counts) -> bool) -> Option<usize> {
    let moves: Vec<(usize, Counts)> =
        (1..4).flat_map(|big| partitions(UNITS[big], big).into_iter().map(move |small| (big, small))).collect();
    let mut queue = VecDeque::from([(start, 0)]);
    let mut seen = HashSet::new();
    while let Some((state, splits)) = queue.pop_front() {
        if !seen.insert(state) {
            continue;
        }
        if is_goal(&state) {
            return Some(splits);
        }
        for (big, small) in &moves {
            if covers(&state, small) {
                let mut composed: Counts = array::from_fn(|at| state[at] - small[at]);
                composed[*big] += 1;
                queue.push_front((composed, splits));
            }
            if state[*big] > 0 {
                let mut split: Counts = array::from_fn(|at| state[at] + small[at]);
                split[*big] -= 1;
                queue.push_back((split, splits + 1));
            }
        }
    }
    None
}

fn covers(state: &Counts, wanted: &Counts) -> bool {
    state.iter().zip(wanted).all(|(held, wanted)| held >= wanted)
}

/// Wallets under 100 units, with nothing guarded: no owner token, and no Shape that is Complete.
fn small_wallets() -> impl Strategy<Value = Wallet> {
    wallets(9)
        .prop_map(|wallet| Wallet { owner_token: None, ..wallet })
        .prop_filter("too large or guarded", |wallet| wallet.units() < 100 && !wallet.shapes.values().any(is_complete))
}

/// A small wallet, and an amount of up to `excess` units more than it holds.
fn wallets_and_amounts(excess: u64) -> impl Strategy<Value = (Wallet, u64)> {
    small_wallets().prop_flat_map(move |wallet| {
        let amounts = 1..=wallet.units() + excess;
        (Just(wallet), amounts)
    })
}

#[test]
fn reshape_has_as_few_splits_as_brute_force() {
    let cases = (wallets_and_amounts(3), 1..=4usize)
        .prop_flat_map(|((wallet, amount), rungs)| (Just(wallet), select(partitions(amount.min(99), rungs))));
    let seen = RefCell::new(HashSet::new());
    run_property(400, cases, |(wallet, wanted)| {
        let targets: Vec<_> = (0..5).flat_map(|at| iter::repeat_n(rung(UNITS[at]), wanted[at].into())).collect();
        let planned = reshape(&wallet, &targets, &Policy::default()).ok().map(|plan| plan.splits());
        prop_assert_eq!(planned, fewest_splits(fully_decomposed(&wallet), |state| covers(state, &wanted)));
        seen.borrow_mut().insert(planned);
        Ok(())
    });
    let seen = seen.into_inner();
    assert!([None, Some(0), Some(1), Some(2), Some(3)].iter().all(|splits| seen.contains(splits)), "{seen:?}");
}

proptest! {
    #![proptest_config(property_config(300))]

    #[test]
    fn pay_has_as_few_splits_as_brute_force((wallet, amount) in wallets_and_amounts(2)) {
        let ways = partitions(amount, 4);
        let can_pay = |state: &Counts| ways.iter().any(|way| covers(state, way));
        let planned = pay(&wallet, amount, PAYEE, &Policy::default()).ok().map(|plan| plan.splits());
        prop_assert_eq!(planned, fewest_splits(fully_decomposed(&wallet), can_pay));
    }
}

/// Whether some way to pay each amount leaves enough for the later ones.
fn can_pay_all(state: &Counts, ways: &[Vec<Counts>]) -> bool {
    let Some((first, later)) = ways.split_first() else { return true };
    first.iter().any(|way| covers(state, way) && can_pay_all(&array::from_fn(|at| state[at] - way[at]), later))
}

#[test]
fn pay_all_has_as_few_splits_as_brute_force() {
    let cases = small_wallets().prop_flat_map(|wallet| {
        let amounts = vec(1..=wallet.units().min(40) / 3 + 1, 2..=5);
        (Just(wallet), amounts)
    });
    let seen = RefCell::new(HashSet::new());
    run_property(300, cases, |(wallet, amounts)| {
        let ways: Vec<_> = amounts.iter().map(|amount| partitions(*amount, 4)).collect();
        let payees: Vec<_> = amounts.iter().map(|amount| (PAYEE, *amount)).collect();
        let planned = pay_all(&wallet, &payees, &Policy::default()).ok().map(|plan| plan.splits());
        prop_assert_eq!(planned, fewest_splits(fully_decomposed(&wallet), |state| can_pay_all(state, &ways)));
        seen.borrow_mut().insert(planned);
        Ok(())
    });
    let seen = seen.into_inner();
    assert!([None, Some(0), Some(1), Some(2)].iter().all(|splits| seen.contains(splits)), "{seen:?}");
}

/// For each gene, the fewest inputs of any compose that gives it in this denomination. The ids count from 0.
fn fewest_inputs_by_gene(wallet: &Wallet, into: Denomination) -> [Option<usize>; 7] {
    let count = wallet.shapes.len() as u64;
    let mut fewest = [None::<usize>; 7];
    for set in 0..1u64 << count {
        let members = (0..count).filter(|number| set >> number & 1 == 1);
        let inputs: Vec<Token> = members.map(|number| wallet.token(id(number)).unwrap()).collect();
        for survivor in wallet.tokens() {
            if let Some(result) = compose(&survivor, &inputs).ok().filter(|result| result.denomination == into) {
                let best = &mut fewest[usize::from(result.gene.index())];
                *best = Some(best.map_or(inputs.len(), |best| best.min(inputs.len())));
            }
        }
    }
    fewest
}

#[test]
fn an_exhaustive_breed_agrees_with_trying_everything() {
    let found = Cell::new(0);
    run_property(40, any::<u64>(), |seed| {
        let wallet = wallet_of(seed, &[1, 1, 1, 1, 1, 1, 1, 5, 5]);
        for (ink, expected) in Gene::ALL.into_iter().zip(fewest_inputs_by_gene(&wallet, rung(10))) {
            let search = breed(&wallet, rung(10), ink, &Policy::default()).unwrap();
            prop_assert!(search.is_exhaustive);
            let inputs = search.plan.map(|plan| wallet.shapes.len() - plan.after.shapes.len());
            prop_assert_eq!(inputs, expected, "{:?}", ink);
            found.set(found.get() + usize::from(expected.is_some()));
        }
        Ok(())
    });
    assert!((40..280).contains(&found.get()));
}
