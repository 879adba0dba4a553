//! Properties of the contract over generated histories.

use alloy_primitives::{Log, U256};
use alloy_sol_types::{SolEvent, SolInterface};
use proptest::{prelude::*, sample::select, test_runner::TestRunner};
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Ladder,
    abi::IShapes::{self as I, IShapesCalls as Call},
};
use shapes_testkit::{Choice, Operation, SHAPES, World, histories, property_config};
use std::{cell::Cell, fmt::Write};

/// Counts, over all cases, how often a property had something to check.
#[derive(Default)]
struct Counter(Cell<usize>);

impl Counter {
    fn add_one(&self) {
        self.0.set(self.0.get() + 1);
    }

    #[track_caller]
    fn assert_above(&self, least: usize) {
        assert!(self.0.get() > least, "only {} were checked", self.0.get());
    }
}

/// Gives `property` a fresh world and a history of up to `longest` steps, on either ladder.
fn check(longest: usize, property: impl Fn(&mut World, &[Choice]) -> Result<(), TestCaseError>) {
    let cases = (select(&[Ladder::MAINNET, Ladder::TEST]), histories(longest));
    let mut runner = TestRunner::new(property_config(12));
    if let Err(failure) = runner.run(&cases, |(ladder, choices)| property(&mut World::new(0, ladder), &choices)) {
        panic!("{failure}");
    }
}

fn events<E: SolEvent>(logs: &[Log]) -> Vec<E> {
    logs.iter().filter_map(|log| E::decode_log_data(log).ok()).collect()
}

fn state(world: &mut World, id: U256) -> I::ShapeState {
    world.view(I::shapeStateCall { tokenId: id }).unwrap()
}

/// All that the contract's reads say about every id and account.
fn everything(world: &mut World) -> String {
    let minted = world.view(I::totalMintedCall).unwrap();
    let totals = [
        world.view(I::totalSupplyCall),
        world.view(I::redeemableBackingCall),
        world.view(I::pendingFeesCall),
        world.view(I::ownerTokenCall),
        world.view(I::mintFeeCall),
    ];
    let mut all = format!("{minted} {totals:?} {}\n", world.sandbox.balance(SHAPES));
    for account in ACCOUNTS {
        let shapes = world.view(I::balanceOfCall { owner: account.address });
        writeln!(all, "{} {shapes:?}", world.sandbox.balance(account.address)).unwrap();
    }
    for id in (0..minted.to::<u64>()).map(U256::from) {
        let state = world.view(I::shapeStateCall { tokenId: id });
        let holder = world.view(I::ownerOfCall { tokenId: id });
        let depth = world.view(I::composeDepthCall { survivorId: id }).unwrap();
        let top = world.view(I::composeRecordAtCall { survivorId: id, depth: depth.saturating_sub(U256::ONE) });
        writeln!(all, "{state:?} {holder:?} {depth} {top:?}").unwrap();
    }
    all
}

/// The live Shapes hold exactly the backing and the origins that were minted and not redeemed.
fn check_conservation(world: &mut World) -> Result<(), TestCaseError> {
    let logs = world.history.concat();
    let mut backing = U256::ZERO;
    let mut origins = U256::ZERO;
    for mint in events::<I::ShapeMinted>(&logs) {
        backing += mint.amountWei;
        origins += U256::ONE;
    }
    for redeem in events::<I::ShapeRedeemed>(&logs) {
        backing -= redeem.amountWei;
        origins -= redeem.originCount;
    }
    let live: Vec<_> = world.traffic.live().collect();
    let states: Vec<_> = live.iter().map(|id| state(world, id.0)).collect();
    prop_assert_eq!(states.iter().map(|state| state.redeemableValueWei).sum::<U256>(), backing);
    prop_assert_eq!(states.iter().map(|state| U256::from(state.originCount)).sum::<U256>(), origins);
    prop_assert_eq!(world.view(I::redeemableBackingCall), Some(backing));
    prop_assert_eq!(world.view(I::totalSupplyCall), Some(U256::from(live.len())));
    Ok(())
}

#[test]
fn backing_and_origins_are_conserved_and_the_reserve_covers_what_is_owed() {
    let steps = Counter::default();
    check(400, |world, choices| {
        for stretch in choices.chunks(20) {
            for choice in stretch {
                world.play(&[*choice]);
                let owed = world.view(I::redeemableBackingCall).unwrap() + world.view(I::pendingFeesCall).unwrap();
                prop_assert_eq!(world.sandbox.balance(SHAPES), owed);
                steps.add_one();
            }
            check_conservation(world)?;
        }
        Ok(())
    });
    steps.assert_above(1_600);
}

#[test]
fn decompose_undoes_compose_exactly() {
    let undone = Counter::default();
    check(150, |world, choices| {
        for choice in choices {
            let operation = world.traffic.chosen(*choice);
            if let Ok(Call::compose(call)) = Call::abi_decode(&operation.data) {
                let before = everything(world);
                prop_assert!(world.run(operation.clone()).ok);
                prop_assert_ne!(state(world, call.survivorId).modules.len(), 0);
                let decompose = Operation::new(operation.from, I::decomposeCall { survivorId: call.survivorId });
                prop_assert!(world.run(decompose).ok);
                prop_assert_eq!(everything(world), before);
                undone.add_one();
            }
            world.run(operation);
        }
        Ok(())
    });
    undone.assert_above(50);
}

#[test]
fn a_preview_equals_its_execution() {
    let composes = Counter::default();
    let splits = Counter::default();
    check(400, |world, choices| {
        for choice in choices {
            let operation = world.traffic.chosen(*choice);
            match Call::abi_decode(&operation.data) {
                Ok(Call::compose(call)) => {
                    let preview =
                        world.view(I::previewComposeCall { survivorId: call.survivorId, burnIds: call.burnIds });
                    world.run(operation);
                    prop_assert_eq!(preview, Some(state(world, call.survivorId)));
                    composes.add_one();
                }
                Ok(Call::splitTo(call)) => {
                    let previews =
                        world.view(I::previewSplitCall { tokenId: call.tokenId, outDenoms: call.outDenoms }).unwrap();
                    let outcome = world.run(operation);
                    let children = events::<I::Split>(&outcome.logs).remove(0).newIds;
                    prop_assert_eq!(previews.len(), children.len());
                    for (preview, id) in previews.into_iter().zip(children) {
                        let child = state(world, id);
                        prop_assert_eq!(preview.seed, child.seed);
                        prop_assert_eq!(preview.denominationIndex, child.denominationIndex);
                        prop_assert_eq!(preview.originCount, child.originCount);
                        prop_assert_eq!(preview.inkGene, child.inkGene);
                        prop_assert_eq!(preview.faceValueWei, child.faceValueWei);
                        prop_assert_eq!(preview.modules, child.modules);
                    }
                    splits.add_one();
                }
                _ => {
                    world.run(operation);
                }
            }
        }
        Ok(())
    });
    composes.assert_above(50);
    splits.assert_above(50);
}

#[test]
fn a_refused_call_changes_nothing() {
    let refused = Counter::default();
    check(176, |world, choices| {
        // Valid steps build up a state, in which the rest of each stretch is tried spoiled.
        for stretch in choices.chunks(22) {
            let (valid, spoiled) = stretch.split_at(stretch.len() * 6 / 11);
            world.play(valid);
            let mut before = everything(world);
            for choice in spoiled {
                let outcome = world.run(world.traffic.chosen_and_spoiled(*choice));
                let after = everything(world);
                if !outcome.ok {
                    prop_assert!(outcome.logs.is_empty());
                    prop_assert_eq!(&after, &before);
                    refused.add_one();
                }
                before = after;
            }
        }
        Ok(())
    });
    refused.assert_above(150);
}
