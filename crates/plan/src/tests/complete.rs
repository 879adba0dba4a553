//! Plans that end with Complete Shapes.

use super::{PAYEE, UNITS, after_transactions, gas_caps, id, rung, wallet_of, wallet_with_origins, wallets};
use crate::{
    Permissions, Plan, PlanError, Policy, Step, Wallet,
    amount::units_of,
    fewest, gas, mint_complete,
    pool::{covers, profile},
    reshape, reshape_complete,
    wallet::{has_all_origins, is_complete},
};
use proptest::{collection::vec, prelude::*, sample::Index};
use shapes_protocol::{Denomination, Shape};
use shapes_testkit::property_config;
use std::iter::repeat_n;

/// So many Shapes each of these units and origins.
fn wallet(kinds: &[(usize, u64, u32)]) -> Wallet {
    let shapes = kinds.iter().flat_map(|&(count, units, origins)| repeat_n((units, origins), count));
    wallet_with_origins(&shapes.collect::<Vec<_>>())
}

fn rungs(units: &[u64]) -> Vec<Denomination> {
    units.iter().copied().map(rung).collect()
}

/// The units of each Complete Shape, smallest first.
fn complete_in(wallet: &Wallet) -> Vec<u32> {
    let mut units: Vec<_> =
        wallet.shapes.values().filter(|shape| is_complete(shape)).map(Shape::backing_units).collect();
    units.sort_unstable();
    units
}

fn mints(plan: &Plan) -> u64 {
    plan.effects().map(|effect| if let Step::Mint { quantity, .. } = effect.step { quantity } else { 0 }).sum()
}

fn targets() -> impl Strategy<Value = Vec<Denomination>> {
    vec((0..4usize).prop_map(|index| rung(UNITS[index])), 1..5)
}

#[test]
fn a_reshape_prefers_complete_results_but_never_for_a_split() {
    for (kinds, targets, complete, splits) in [
        (&[(7, 1, 0), (100, 1, 1)][..], &[100][..], &[100][..], 0),
        (&[(1, 50, 0), (3, 10, 0), (100, 1, 1)], &[100], &[100], 0),
        (&[(2, 5, 0), (3, 1, 0), (60, 1, 1)], &[50, 10, 10, 1], &[10, 50], 0),
        (&[(2, 50, 0), (1, 50, 50), (50, 1, 1), (5, 1, 0)], &[100, 5], &[100], 0),
        (&[(1, 1_000, 0), (100, 1, 1)], &[100, 1, 1, 1], &[100], 1),
        (&[(2, 50, 0), (100, 1, 1)], &[100, 1], &[], 0),
        (&[(1, 100, 0), (100, 1, 1)], &[100], &[], 0),
    ] {
        let plan = reshape(&wallet(kinds), &rungs(targets), &Policy::default()).unwrap();
        assert_eq!((&complete_in(&plan.after)[..], plan.splits()), (complete, splits), "{kinds:?}");
    }
}

#[test]
fn fewest_prefers_complete_results_but_never_for_another_shape() {
    for (kinds, complete, shapes) in [
        (&[(3, 1, 0), (100, 1, 1)][..], &[100][..], 4),
        (&[(1, 50, 0), (100, 1, 1)], &[100], 2),
        (&[(5, 10, 0), (12, 1, 1)], &[10], 4),
        (&[(1, 5, 5), (9, 5, 0), (10, 1, 1)], &[10], 2),
        (&[(1, 50, 0), (50, 1, 1)], &[], 1),
    ] {
        let plan = fewest(&wallet(kinds), &Policy::default()).unwrap();
        assert_eq!((&complete_in(&plan.after)[..], plan.after.shapes.len()), (complete, shapes), "{kinds:?}");
    }
}

/// The most units of targets that can be held as they are or made Complete without a split, by trying every choice.
/// Each array counts Shapes of 1, 5, 10 and 50 units.
fn most_good_units(targets: &[u64], able: [u64; 4], lacking: [u64; 4], others: [u64; 4]) -> Option<u64> {
    let Some((&target, later)) = targets.split_first() else {
        let profile_of = |counts| profile(Denomination::ALL.into_iter().zip(counts));
        let free = [lacking[0] + able[0], lacking[1], lacking[2], lacking[3]];
        return covers(&profile_of(free), &profile_of(others)).then_some(0);
    };
    let index = usize::from(rung(target).index());
    let mut deferred = others;
    deferred[index] += 1;
    let mut best = most_good_units(later, able, lacking, deferred);
    if index > 0 && lacking[index] > 0 {
        let mut left = lacking;
        left[index] -= 1;
        best = best.max(most_good_units(later, able, left, others).map(|units| units + target));
    }
    let (mut left, mut missing) = (able, target);
    for at in (0..4).rev() {
        let count = left[at].min(missing / UNITS[at]);
        left[at] -= count;
        missing -= count * UNITS[at];
    }
    if index > 0 && missing == 0 {
        best = best.max(most_good_units(later, left, lacking, others).map(|units| units + target));
    }
    best
}

proptest! {
    #![proptest_config(property_config(400))]

    #[test]
    fn a_reshape_without_splits_makes_as_much_complete_as_brute_force(
        able in [0..70u64, 0..3u64, 0..3u64, 0..1u64],
        lacking in [0..8u64, 0..5u64, 0..5u64, 0..2u64],
        targets in targets(),
    ) {
        let mut shapes = Vec::new();
        for (at, units) in UNITS[..4].iter().copied().enumerate() {
            shapes.extend((0..lacking[at]).map(|_| (units, 0)));
            shapes.extend((0..able[at]).map(|_| (units, rung(units).units())));
        }
        let wallet = wallet_with_origins(&shapes);
        let units: Vec<u64> = targets.iter().copied().map(units_of).collect();
        let Some(most) = most_good_units(&units, able, lacking, [0; 4]) else { return Ok(()) };

        let plan = reshape(&wallet, &targets, &Policy::default()).unwrap();
        let mut good: Vec<Denomination> = plan
            .after
            .tokens()
            .filter(|token| is_complete(&token.shape) || wallet.shapes.get(&token.id) == Some(&token.shape))
            .map(|token| token.shape.denomination)
            .collect();
        let mut good_units = 0;
        for target in targets.into_iter().filter(|target| *target > Denomination::MIN) {
            if let Some(place) = good.iter().position(|rung| *rung == target) {
                good_units += units_of(good.swap_remove(place));
            }
        }
        prop_assert_eq!((plan.splits(), good_units), (0, most));
    }

    #[test]
    fn exactly_the_singles_said_to_be_missing_make_the_targets_complete(
        mut wallet in wallets(60),
        targets in targets(),
        use_owner_token in any::<bool>(),
        break_complete in any::<bool>(),
    ) {
        let policy = Policy { permissions: Permissions { use_owner_token, break_complete }, ..Policy::default() };
        if let Err(PlanError::TooFewSingles { missing, .. }) = reshape_complete(&wallet, &targets, &policy) {
            let mint = |quantity| Step::Mint { denomination: Denomination::MIN, quantity, to: None };
            wallet.foresee(mint(missing - 1)).unwrap();
            prop_assert!(reshape_complete(&wallet, &targets, &policy).is_err());
            wallet.foresee(mint(1)).unwrap();
            let plan = reshape_complete(&wallet, &targets, &policy).unwrap();
            prop_assert!(reshape_complete(&plan.after, &targets, &policy).unwrap().transactions.is_empty());
        }
    }

    #[test]
    fn an_interrupted_mint_of_complete_shapes_mints_only_the_rest(
        targets in targets(),
        caps in [gas_caps(), gas_caps()],
        cut in any::<Index>(),
    ) {
        let first = mint_complete(&wallet_of(0, &[]), &targets, None, caps[0]).unwrap();
        prop_assert!(first.results().is_empty());
        let cut = cut.index(first.transactions.len() + 1);
        let pieces = after_transactions(&first, cut);
        let kept = mint_complete(&pieces, &targets, None, caps[1]).unwrap();
        prop_assert_eq!(kept.transactions.is_empty(), cut == first.transactions.len());
        prop_assert_eq!(pieces.units() + mints(&kept), targets.iter().copied().map(units_of).sum::<u64>());
        prop_assert_eq!(kept.after.shapes.len(), targets.len());
        prop_assert!(kept.after.shapes.values().all(has_all_origins));

        let given = mint_complete(&pieces, &targets, Some(PAYEE), caps[1]).unwrap();
        let last = given.transactions[kept.transactions.len()..].iter().flatten();
        prop_assert_eq!(last.map(|effect| rung(effect.units_gone)).collect::<Vec<_>>(), targets);
        prop_assert!(given.after.shapes.is_empty());
    }
}

#[test]
fn a_larger_complete_shape_is_broken_only_with_permission() {
    let wallet = wallet(&[(1, 50, 50), (1, 10, 0), (3, 1, 1)]);
    let needed = Permissions { use_owner_token: false, break_complete: true };
    let error = |targets| reshape_complete(&wallet, &rungs(targets), &Policy::default()).unwrap_err();
    assert_eq!(error(&[10]), PlanError::NeedsPermission(needed));
    assert_eq!(error(&[100]), PlanError::TooFewSingles { missing: 47, ladder: wallet.ladder });
    let plan = reshape_complete(&wallet, &[rung(10)], &Policy { permissions: needed, ..Policy::default() }).unwrap();
    assert_eq!(complete_in(&plan.after), [10; 5]);
}

#[test]
fn no_card_that_depends_on_a_mint_is_shown() {
    let plan = mint_complete(&wallet(&[(7, 1, 1)]), &rungs(&[10, 5]), Some(PAYEE), gas::CAP).unwrap();
    assert_eq!(mints(&plan), 8);
    assert_eq!(
        plan.results().iter().map(|token| (token.id, token.shape.origin_count)).collect::<Vec<_>>(),
        [(id(0), 5)]
    );
    assert!(plan.effects().flat_map(|effect| &effect.results).all(|token| token.id == id(0)));
}

#[test]
fn a_mint_of_complete_shapes_refuses_too_many_mints_and_foreign_pieces() {
    let error = |kinds, targets: &[u64]| mint_complete(&wallet(kinds), &rungs(targets), None, gas::CAP).unwrap_err();
    assert_eq!(error(&[], &[10_000; 11]), PlanError::TooManyMints { mints: 110_000 });
    assert!(matches!(error(&[(1, 1, 0)], &[5]), PlanError::PiecesDoNotFit { .. }));
    assert!(matches!(error(&[(6, 1, 1)], &[5]), PlanError::PiecesDoNotFit { .. }));
    assert!(matches!(error(&[(1, 10, 10)], &[5, 5]), PlanError::PiecesDoNotFit { .. }));
}

#[test]
fn the_largest_complete_shape_is_minted_in_stages() {
    let plan = mint_complete(&wallet(&[]), &[Denomination::MAX], None, gas::CAP).unwrap();
    assert_eq!(complete_in(&plan.after), [10_000]);
    assert_eq!((plan.first_round(), plan.transactions.len()), (47, 148));
}
