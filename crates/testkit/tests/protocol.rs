//! Properties of the contract over seeded random operations.

use alloy_primitives::{Log, U256};
use alloy_sol_types::{SolEvent, SolInterface};
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Ladder, abi::IShapes as I};
use shapes_testkit::{Operation, SHAPES, World};

fn worlds() -> impl Iterator<Item = World> {
    (0..4).map(|seed| World::new(seed, if seed % 2 == 0 { Ladder::MAINNET } else { Ladder::TEST }))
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
    let mut all = format!(
        "{:?}",
        (
            [world.view(I::totalSupplyCall), world.view(I::redeemableBackingCall), world.view(I::pendingFeesCall)],
            [
                world.view(I::ownerTokenCall),
                world.view(I::mintFeeCall),
                Some(minted),
                Some(world.sandbox.balance(SHAPES))
            ],
            ACCOUNTS.map(|account| (
                world.sandbox.balance(account.address),
                world.view(I::balanceOfCall { owner: account.address })
            )),
        )
    );
    for id in (0..minted.to::<u64>()).map(U256::from) {
        let depth = world.view(I::composeDepthCall { survivorId: id }).unwrap();
        let top = world.view(I::composeRecordAtCall { survivorId: id, depth: depth.saturating_sub(U256::ONE) });
        all += &format!(
            "{:?}",
            (world.view(I::shapeStateCall { tokenId: id }), world.view(I::ownerOfCall { tokenId: id }), depth, top)
        );
    }
    all
}

#[test]
fn backing_and_origins_are_conserved_and_the_reserve_covers_what_is_owed() {
    for mut world in worlds() {
        for step in 0..400 {
            world.step();
            let owed = world.view(I::redeemableBackingCall).unwrap() + world.view(I::pendingFeesCall).unwrap();
            assert_eq!(world.sandbox.balance(SHAPES), owed);
            if step % 20 != 0 {
                continue;
            }
            let logs = world.history.concat();
            let mut expected = (U256::ZERO, U256::ZERO);
            for mint in events::<I::ShapeMinted>(&logs) {
                expected = (expected.0 + mint.amountWei, expected.1 + U256::ONE);
            }
            for redeem in events::<I::ShapeRedeemed>(&logs) {
                expected = (expected.0 - redeem.amountWei, expected.1 - redeem.originCount);
            }
            let live: Vec<u64> = world.traffic.live().collect();
            let states: Vec<_> = live.iter().map(|id| state(&mut world, U256::from(*id))).collect();
            let backing = states.iter().map(|state| state.redeemableValueWei).sum();
            assert_eq!((backing, states.iter().map(|state| U256::from(state.originCount)).sum()), expected);
            assert_eq!(world.view(I::redeemableBackingCall), Some(backing));
            assert_eq!(world.view(I::totalSupplyCall), Some(U256::from(live.len())));
        }
    }
}

#[test]
fn decompose_undoes_compose_exactly() {
    let mut undone = 0;
    for mut world in worlds() {
        for _ in 0..150 {
            let operation = world.traffic.operation();
            if let Ok(I::IShapesCalls::compose(call)) = I::IShapesCalls::abi_decode(&operation.data) {
                let before = everything(&mut world);
                assert!(world.run(operation.clone()).ok);
                assert_ne!(state(&mut world, call.survivorId).modules.len(), 0);
                assert!(world.run(Operation::new(operation.from, I::decomposeCall { survivorId: call.survivorId })).ok);
                assert_eq!(everything(&mut world), before);
                undone += 1;
            }
            world.run(operation);
        }
    }
    assert!(undone > 50, "{undone}");
}

#[test]
fn a_preview_equals_its_execution() {
    let mut compared = [0; 2];
    for mut world in worlds() {
        for _ in 0..400 {
            let operation = world.traffic.operation();
            match I::IShapesCalls::abi_decode(&operation.data).unwrap() {
                I::IShapesCalls::compose(call) => {
                    let preview =
                        world.view(I::previewComposeCall { survivorId: call.survivorId, burnIds: call.burnIds });
                    world.run(operation);
                    assert_eq!(preview, Some(state(&mut world, call.survivorId)));
                    compared[0] += 1;
                }
                I::IShapesCalls::splitTo(call) => {
                    let previews =
                        world.view(I::previewSplitCall { tokenId: call.tokenId, outDenoms: call.outDenoms }).unwrap();
                    let ids = events::<I::Split>(&world.run(operation).logs).remove(0).newIds;
                    assert_eq!(previews.len(), ids.len());
                    for (seen, made) in previews.into_iter().zip(ids.into_iter().map(|id| state(&mut world, id))) {
                        assert_eq!(
                            (
                                seen.seed,
                                seen.denominationIndex,
                                seen.originCount,
                                seen.inkGene,
                                seen.faceValueWei,
                                seen.modules
                            ),
                            (
                                made.seed,
                                made.denominationIndex,
                                made.originCount,
                                made.inkGene,
                                made.faceValueWei,
                                made.modules
                            )
                        );
                    }
                    compared[1] += 1;
                }
                _ => drop(world.run(operation)),
            }
        }
    }
    assert!(compared.iter().all(|count| *count > 50), "{compared:?}");
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut refused = 0;
    for mut world in worlds() {
        for _ in 0..8 {
            (0..12).for_each(|_| drop(world.step()));
            let mut before = everything(&mut world);
            for _ in 0..10 {
                let operation = world.traffic.spoiled();
                let (outcome, after) = (world.run(operation), everything(&mut world));
                if !outcome.ok {
                    assert!(outcome.logs.is_empty() && after == before);
                    refused += 1;
                }
                before = after;
            }
        }
    }
    assert!(refused > 150, "{refused}");
}
