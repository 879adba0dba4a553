//! Generated histories reach what the tests that use them rely on.

use alloy_primitives::{Address, Log};
use alloy_sol_types::{SolCall, SolEvent};
use proptest::test_runner::{TestCaseError, TestError, TestRunner};
use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Ladder,
    abi::{IShapeCollection as C, IShapes as I},
    events::Event,
};
use shapes_testkit::{
    Operation, OperationKind, Rpc, SHAPES, SPARE_COLLECTIONS, SPARE_RENDERER, Target, World, histories, property_config,
};
use std::{cell::RefCell, collections::BTreeSet};

const CHANGES: [&str; 6] =
    ["MetadataCopySet", "CollectionUpdated", "RendererUpdated", "PositionsSet", "MarketSet", "BatchMetadataUpdate"];
const LOCKS: [&str; 3] = ["PresentationLocked", "PositionsLocked", "MarketLocked"];

fn event_name(log: &Log) -> &'static str {
    let selector = log.topics()[0];
    if selector == C::MetadataCopySet::SIGNATURE_HASH {
        return "MetadataCopySet";
    }
    Event::name_by_selector(selector.0).unwrap()
}

fn event_names(world: &World) -> Vec<&'static str> {
    world.history.iter().flatten().map(event_name).collect()
}

fn seeded(seed: u64, steps: usize) -> World {
    let mut world = World::new(seed, Ladder::MAINNET);
    for _ in 0..steps {
        let operation = world.traffic.operation();
        // A withdrawal names any account, which is often owed nothing.
        let may_fail = operation.data.starts_with(&I::withdrawFeesCall::SELECTOR);
        assert!(world.run(operation.clone()).ok || may_fail, "seed {seed}: {operation:?}");
    }
    world
}

/// Whether a spare collection changed its text before it was first set.
fn has_text_before_its_collection(world: &World) -> bool {
    let logs = world.history.concat();
    SPARE_COLLECTIONS.iter().any(|spare| {
        let sets_spare = |log: &Log| I::CollectionUpdated::decode_log(log).is_ok_and(|set| set.collection == *spare);
        logs.iter().position(sets_spare).is_some_and(|at| logs[..at].iter().any(|log| log.address == *spare))
    })
}

#[test]
fn seeded_histories_make_every_change_and_lock_only_after_many() {
    let worlds: Vec<World> = (0..8).map(|seed| seeded(seed, 600)).collect();
    let count_with = |name: &str| worlds.iter().filter(|world| event_names(world).contains(&name)).count();
    for change in CHANGES {
        assert!(count_with(change) >= 6, "{change} is in {} histories", count_with(change));
    }
    for lock in LOCKS {
        assert!((1..8).contains(&count_with(lock)), "{lock} is in {} histories", count_with(lock));
    }
    for world in &worlds {
        let unlocked = event_names(world).into_iter().take_while(|name| !LOCKS.contains(name));
        assert!(unlocked.filter(|name| CHANGES.contains(name)).count() >= 12);
    }
    assert!(worlds.iter().filter(|world| has_text_before_its_collection(world)).count() >= 4);
}

#[test]
fn traffic_makes_every_change_and_lock_on_a_dev_chain_too() {
    let rpc = Rpc::of_new_chain();
    // Each new traffic must learn from the logs what is set and locked by then.
    for seed in 1..5 {
        let head = rpc.head();
        let mut traffic = rpc.traffic(seed);
        assert_eq!(rpc.head(), head);
        for _ in 0..300 {
            rpc.step(&mut traffic);
        }
    }
    let logs: Vec<Log> = serde_json::from_value(rpc.call("eth_getLogs", json!([{ "fromBlock": "0x2" }]))).unwrap();
    for name in CHANGES.iter().chain(&LOCKS) {
        assert!(logs.iter().any(|log| event_name(log) == *name), "the chain has no {name}");
    }
    assert!(logs.iter().any(|log| SPARE_COLLECTIONS.contains(&log.address)));
}

#[test]
fn chosen_histories_make_every_change_and_lock() {
    let seen = RefCell::new(BTreeSet::new());
    let run = TestRunner::new(property_config(16)).run(&histories(200), |choices| {
        let mut world = World::new(0, Ladder::MAINNET);
        world.play(&choices);
        seen.borrow_mut().extend(event_names(&world));
        Ok(())
    });
    run.unwrap();
    for name in CHANGES.iter().chain(&LOCKS).chain(&["Composed", "Decomposed", "Split", "ShapeRedeemed"]) {
        assert!(seen.borrow().contains(name), "no history has {name}");
    }
}

#[test]
fn a_failing_history_shrinks_to_its_cause() {
    let run = TestRunner::new(property_config(16)).run(&histories(100), |choices| {
        let mut world = World::new(0, Ladder::MAINNET);
        world.play(&choices);
        if event_names(&world).contains(&"CollectionUpdated") { Err(TestCaseError::fail("set")) } else { Ok(()) }
    });
    let Err(TestError::Fail(_, smallest)) = run else { panic!("no history sets a collection") };
    assert_eq!(smallest.iter().map(|choice| choice.kind).collect::<Vec<_>>(), [OperationKind::SetCollection]);
}

#[test]
fn traffic_for_tokens_only_leaves_the_presentation_alone() {
    let mut world = World::new(1, Ladder::MAINNET);
    world.traffic = world.traffic.tokens_only();
    for _ in 0..200 {
        world.step();
    }
    assert!(world.history.iter().flatten().all(|log| log.address == SHAPES));
    assert!(!event_names(&world).iter().any(|name| CHANGES.contains(name) || LOCKS.contains(name)));
}

#[test]
fn the_spares_answer_as_the_native_contracts_do() {
    const NATIVE_COLLECTION: Address = Address::repeat_byte(0x53);
    let admin = ACCOUNTS[0].address;
    let mut world = World::new(0, Ladder::MAINNET);
    let ask = |world: &mut World, collection: Address, data: Vec<u8>| {
        let outcome = world.run(Operation {
            from: admin,
            to: Target::Other(collection),
            value: Default::default(),
            data: data.into(),
        });
        assert!(outcome.ok);
        (outcome.output, outcome.logs.into_iter().map(|log| log.data).collect::<Vec<_>>())
    };
    let (first_prefix, _) = ask(&mut world, SPARE_COLLECTIONS[1], C::tokenNamePrefixCall.abi_encode());
    assert_eq!(C::tokenNamePrefixCall::abi_decode_returns(&first_prefix).unwrap(), "Spare 2 #");

    for length in [200, 0, 32, 33] {
        let set = C::setMetadataCopyCall {
            newPrefix: "p".repeat(length % 64),
            newDescription: "d".repeat(length),
            newOwnerTokenDescription: "o".repeat(length),
        };
        for data in [
            set.abi_encode(),
            C::tokenNamePrefixCall.abi_encode(),
            C::descriptionCall.abi_encode(),
            C::ownerTokenDescriptionCall.abi_encode(),
        ] {
            let native = ask(&mut world, NATIVE_COLLECTION, data.clone());
            assert_eq!(ask(&mut world, SPARE_COLLECTIONS[0], data), native);
        }
    }

    let token_uri = I::tokenURICall { tokenId: Default::default() };
    assert!(world.run(Operation::new(admin, I::setCollectionCall { newCollection: NATIVE_COLLECTION })).ok);
    let native_uri = world.view(token_uri.clone()).unwrap();
    assert!(world.run(Operation::new(admin, I::setCollectionCall { newCollection: SPARE_COLLECTIONS[0] })).ok);
    assert!(world.run(Operation::new(admin, I::setRendererCall { newRenderer: SPARE_RENDERER })).ok);
    assert_eq!(world.view(token_uri), Some(native_uri));
}
