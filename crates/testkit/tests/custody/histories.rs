use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::{SolEvent, SolEventInterface, SolInterface};
use proptest::{prelude::*, sample::select, test_runner::TestRunner};
use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{
    Ladder,
    abi::{
        IShapeAuctionHouse::{self as House, IShapeAuctionHouseCalls, IShapeAuctionHouseEvents},
        IShapePacks::{self as Packs, IShapePacksCalls, IShapePacksEvents},
        IShapes,
    },
};
use shapes_testkit::{
    AUCTION_HOUSE, PACKS, Rpc, SHAPES, SMART_WALLET, Target, World, histories_with_custody, property_config,
};
use std::{cell::Cell, collections::BTreeSet};

fn backing(world: &mut World, ids: &[U256]) -> U256 {
    ids.iter().map(|id| world.view(IShapes::backingOfCall { tokenId: *id }).unwrap()).sum()
}

/// The Shapes of every live pack and every claim.
fn owed_by_packs(world: &mut World) -> Vec<U256> {
    let mut owed = Vec::new();
    let mut live_count = 0;
    for pack in (1..=world.view_at(PACKS, Packs::totalMintedCall).unwrap().to::<u64>()).map(U256::from) {
        let contents = world.view_at(PACKS, Packs::contentsOfCall { packId: pack }).unwrap();
        let value = world.view_at(PACKS, Packs::valueOfCall { packId: pack });
        let has_claimant = !world.view_at(PACKS, Packs::claimantOfCall { packId: pack }).unwrap().is_zero();
        if let Some(value) = value {
            assert_eq!((value, has_claimant), (backing(world, &contents), false));
            live_count += 1;
        }
        assert_eq!(value.is_some() || has_claimant, !contents.is_empty(), "pack {pack}");
        for id in &contents {
            assert_eq!(world.view_at(PACKS, Packs::packOfCall { shapeId: *id }), Some(pack));
        }
        owed.extend(contents);
    }
    assert_eq!(world.view_at(PACKS, Packs::totalSupplyCall), Some(U256::from(live_count)));
    owed
}

/// The Shapes of every unclaimed lot and every escrow.
fn owed_by_house(world: &mut World) -> Vec<U256> {
    let mut owed = Vec::new();
    let unit = world.view(IShapes::unitCall).unwrap();
    for id in (0..world.view_at(AUCTION_HOUSE, House::auctionCountCall).unwrap().to::<u64>()).map(U256::from) {
        let auction = world.view_at(AUCTION_HOUSE, House::auctionsCall { auctionId: id }).unwrap();
        let lot_holder = world.view_at(auction.nft, IShapes::ownerOfCall { tokenId: auction.tokenId });
        assert!(auction.lotClaimed || lot_holder == Some(AUCTION_HOUSE));
        if !auction.lotClaimed && auction.nft == SHAPES {
            owed.push(auction.tokenId);
        }
        for bidder in ACCOUNTS[..5].iter().map(|account| account.address).chain([SMART_WALLET]) {
            let cards = world.view_at(AUCTION_HOUSE, House::escrowedCardsCall { auctionId: id, bidder }).unwrap();
            let units = world.view_at(AUCTION_HOUSE, House::bidUnitsCall { auctionId: id, bidder }).unwrap();
            assert_eq!(backing(world, &cards), unit * U256::from(units));
            if bidder == auction.highestBidder && !auction.settled {
                assert_eq!(units, auction.highestUnits);
            }
            owed.extend(cards);
        }
    }
    owed
}

/// Checks that a contract holds each of these Shapes, once, and nothing else.
fn assert_holds_exactly(world: &mut World, contract: Address, ids: &[U256]) {
    assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len(), "a Shape is owed twice");
    assert!(ids.iter().all(|id| crate::holder(world, *id) == contract));
    assert_eq!(world.view(IShapes::balanceOfCall { owner: contract }), Some(U256::from(ids.len())));
    assert_eq!(world.sandbox.balance(contract), U256::ZERO);
}

#[test]
fn the_contracts_hold_what_they_owe_and_what_was_stranded() {
    let totals = Cell::new([0; 3]);
    let cases = (select(&[Ladder::MAINNET, Ladder::TEST]), histories_with_custody(160));
    let run = TestRunner::new(property_config(10)).run(&cases, |(ladder, choices)| {
        let mut world = World::new(0, ladder).with_custody();
        let mut stranded = Vec::new();
        for stretch in choices.chunks(20) {
            for choice in stretch {
                let action = world.traffic.chosen_action(*choice);
                let strands = action.strands.clone();
                if world.perform(action).ok {
                    stranded.extend(strands);
                }
            }
            let (in_packs, in_house): (Vec<U256>, Vec<U256>) =
                stranded.iter().partition(|id| crate::holder(&mut world, **id) == PACKS);
            let by_packs = owed_by_packs(&mut world);
            let by_house = owed_by_house(&mut world);
            let [packed, auctioned, lost] = totals.get();
            totals.set([packed + by_packs.len(), auctioned + by_house.len(), lost + stranded.len()]);
            assert_holds_exactly(&mut world, PACKS, &[by_packs, in_packs].concat());
            assert_holds_exactly(&mut world, AUCTION_HOUSE, &[by_house, in_house].concat());
        }
        prop_assert!(world.times.is_sorted() && world.times.len() == world.history.len());
        Ok(())
    });
    run.unwrap();
    assert!(totals.get().iter().all(|total| *total > 30), "too little was checked: {totals:?}");
}

#[track_caller]
fn assert_has_every_event(logs: &[Log]) {
    let count_from = |contract| {
        logs.iter().filter(|log| log.address == contract).map(|log| log.topics()[0]).collect::<BTreeSet<_>>().len()
    };
    assert_eq!([PACKS, AUCTION_HOUSE].map(count_from), [IShapePacksEvents::COUNT, IShapeAuctionHouseEvents::COUNT]);
}

#[test]
fn seeded_traffic_succeeds_in_every_function_that_writes() {
    let mut world = World::new(1, Ladder::MAINNET);
    world.traffic = world.traffic.with_custody();
    let mut called = BTreeSet::new();
    for _ in 0..1_500 {
        let action = world.traffic.action();
        let outcome = world.perform(action.clone());
        let operation = action.operation;
        assert!(outcome.ok || action.time.is_none(), "{operation:?} reverted with {}", outcome.output);
        if operation.to == Target::Other(PACKS) {
            called.insert((PACKS, IShapePacksCalls::abi_decode(&operation.data).unwrap().selector()));
        } else if operation.to == Target::Other(AUCTION_HOUSE) {
            called.insert((AUCTION_HOUSE, IShapeAuctionHouseCalls::abi_decode(&operation.data).unwrap().selector()));
        }
    }
    let count_in = |contract| called.iter().filter(|(at, _)| *at == contract).count();
    assert_eq!([PACKS, AUCTION_HOUSE].map(count_in), [17, 8]);

    let logs = world.history.concat();
    assert_has_every_event(&logs);
    let lots = logs.iter().filter_map(|log| House::AuctionCreated::decode_log(log).ok());
    assert_eq!(lots.map(|created| created.nft).collect::<BTreeSet<_>>(), [SHAPES, PACKS].into());
    let bids: Vec<_> = logs.iter().filter_map(|log| House::BidPlaced::decode_log_data(log).ok()).collect();
    let distinct = |key: fn(&House::BidPlaced) -> U256| {
        bids.iter().map(|bid| (bid.auctionId, key(bid))).collect::<BTreeSet<_>>().len()
    };
    assert!(distinct(|bid| bid.bidder.into_word().into()) < bids.len(), "nobody bid twice");
    assert!(distinct(|bid| U256::from(bid.endTime)) > distinct(|_| U256::ZERO), "no auction was extended");
    let callbacks: Vec<_> = logs.iter().filter(|log| log.address == SMART_WALLET).collect();
    assert!(!callbacks.is_empty() && callbacks.iter().all(|report| !report.topics()[0].is_zero()));
}

#[test]
fn new_traffic_takes_up_the_packs_and_auctions_of_a_dev_chain() {
    let rpc = Rpc::of_new_chain();
    for seed in 1..4 {
        let mut traffic = rpc.traffic(seed).with_custody();
        for _ in 0..200 {
            let action = traffic.action();
            assert!(!rpc.perform(&mut traffic, &action).is_empty() || action.time.is_none(), "{action:?}");
        }
        rpc.call("anvil_rollback", json!([7]));
    }
    let logs: Vec<Log> = serde_json::from_value(rpc.call("eth_getLogs", json!([{ "fromBlock": "0x2" }]))).unwrap();
    assert_has_every_event(&logs);
}
