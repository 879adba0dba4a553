use crate::{ALICE, BOB, LADDER, black_shape, holder, mint, paying, reenter, reverts, succeeds, world};
use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolCall, SolError};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value as Json, json};
use shapes_protocol::{
    Shape,
    abi::{IShapeAuctionHouse as House, IShapePacks as I, IShapes},
    art,
};
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS, SHAPES, SMART_WALLET, World};

fn by_alice(call: impl SolCall) -> Operation {
    Operation::to(PACKS, ALICE, call)
}

/// Mints a pack of three single units.
fn new_pack(world: &mut World, to: Address) -> U256 {
    let call = I::createPackToCall { shapeIds: vec![], mintCounts: vec![3, 0, 0, 0, 0, 0, 0, 0, 0], to };
    succeeds(world, paying(3, by_alice(call)));
    world.view_at(PACKS, I::totalMintedCall).unwrap()
}

#[test]
fn a_black_shape_can_be_a_lot_but_neither_packed_nor_bid() {
    let world = &mut world();
    let black = black_shape(world, ALICE);
    let pack = new_pack(world, ALICE);
    let shape_ids = [mint(world, ALICE, 3), vec![black]].concat();
    let create = I::createPackCall { shapeIds: shape_ids.clone(), mintCounts: vec![0; 9] };
    reverts(world, by_alice(create), I::WorthlessShape { shapeId: black });
    let add = I::addToPackCall { packId: pack, shapeIds: shape_ids.clone(), mintCounts: vec![0; 9] };
    reverts(world, by_alice(add), I::WorthlessShape { shapeId: black });

    let list = |id| House::createAuction_1Call { nft: SHAPES, tokenId: id, duration: 60, ..Default::default() };
    let lot = mint(world, BOB, 1)[0];
    succeeds(world, Operation::to(AUCTION_HOUSE, BOB, list(lot)));
    let bid = House::bidCall { auctionId: U256::ZERO, cardIds: shape_ids, ethBackingWei: U256::ZERO };
    reverts(world, Operation::to(AUCTION_HOUSE, ALICE, bid), House::WorthlessCard { tokenId: black });
    succeeds(world, Operation::to(AUCTION_HOUSE, ALICE, list(black)));
    assert_eq!(holder(world, black), AUCTION_HOUSE);
}

#[test]
fn a_claim_outlasts_a_payee_that_refuses_eth() {
    let world = &mut world();
    let pack = new_pack(world, ALICE);
    let contents = world.view_at(PACKS, I::contentsOfCall { packId: pack }).unwrap();
    let refused = |units| IShapes::EthTransferFailed { to: PACKS, amountWei: LADDER.units_to_wei(units) };
    reverts(world, by_alice(I::redeemToCall { packId: pack, recipient: PACKS }), refused(3));

    succeeds(world, by_alice(I::unsealCall { packId: pack, claimant: ALICE }));
    reverts(world, by_alice(I::claimEthCall { packId: pack, maxCount: U256::from(2), recipient: PACKS }), refused(2));
    succeeds(world, by_alice(I::claimCall { packId: pack, maxCount: U256::MAX }));
    assert!(contents.iter().all(|id| holder(world, *id) == ALICE));
}

#[test]
fn neither_contract_accepts_a_strangers_mint_split_or_decompose() {
    let world = &mut world();
    let ids = mint(world, ALICE, 5);
    succeeds(world, Operation::new(ALICE, IShapes::composeCall { survivorId: ids[0], burnIds: ids[1..].to_vec() }));
    // A mint of the contract's own must not leave the door open.
    new_pack(world, ALICE);
    for to in [PACKS, AUCTION_HOUSE] {
        for operation in [
            paying(1, Operation::new(ALICE, IShapes::mintToCall { amountWei: LADDER.unit(), to })),
            Operation::new(ALICE, IShapes::splitToCall { tokenId: ids[0], outDenoms: vec![0; 5], recipient: to }),
            Operation::new(ALICE, IShapes::decomposeToCall { survivorId: ids[0], recipient: to }),
        ] {
            reverts(world, operation, I::UnsolicitedToken { from: Address::ZERO });
        }
    }
}

#[test]
fn the_lock_covers_every_write_but_transfers_and_approvals() {
    let world = &mut world();
    let kept = new_pack(world, SMART_WALLET);
    let mut during_redeem = |inner: Vec<u8>| {
        let redeemed = new_pack(world, SMART_WALLET);
        reenter(world, PACKS, I::redeemCall { packId: redeemed }, &inner)
    };
    for locked in [
        I::createPackCall::default().abi_encode(),
        I::createPackToCall::default().abi_encode(),
        I::addToPackCall::default().abi_encode(),
        I::mergePacksCall::default().abi_encode(),
        I::unsealCall::default().abi_encode(),
        I::claimCall::default().abi_encode(),
        I::claimEthCall::default().abi_encode(),
        I::openCall { packId: kept }.abi_encode(),
        I::openToCall::default().abi_encode(),
        I::redeemCall { packId: kept }.abi_encode(),
        I::redeemToCall::default().abi_encode(),
        I::burnCall { packId: kept }.abi_encode(),
    ] {
        assert_eq!(during_redeem(locked), Some(I::ReentrancyGuardReentrantCall.abi_encode()));
    }
    for free in [
        I::approveCall { to: BOB, tokenId: kept }.abi_encode(),
        I::setApprovalForAllCall { operator: BOB, approved: true }.abi_encode(),
        I::transferFromCall { from: SMART_WALLET, to: BOB, tokenId: kept }.abi_encode(),
    ] {
        assert_eq!(during_redeem(free), None);
    }
}

#[test]
fn a_makeup_too_large_for_its_counts_is_refused() {
    let count = U256::from(1u64 << 32);
    let call = I::defaultMakeupCall { backingWei: LADDER.units_to_wei(10_000) * count };
    reverts(&mut world(), by_alice(call), I::SafeCastOverflowedUintDowncast { bits: 32, value: count });
}

#[test]
fn a_packs_metadata_counts_its_shapes_and_draws_the_largest() {
    let decode = |uri: &str| String::from_utf8(STANDARD.decode(uri.split_once(',').unwrap().1).unwrap()).unwrap();
    let world = &mut world();
    let create = I::createPackCall { shapeIds: vec![], mintCounts: vec![6, 0, 1, 0, 0, 0, 0, 0, 0] };
    succeeds(world, paying(16, by_alice(create)));
    let uri = world.view_at(PACKS, I::tokenURICall { tokenId: U256::ONE }).unwrap();
    let metadata: Json = serde_json::from_str(&decode(&uri)).unwrap();
    assert_eq!(metadata["name"], "Shape Pack 1");
    let values: Vec<&Json> = metadata["attributes"].as_array().unwrap().iter().map(|each| &each["value"]).collect();
    assert_eq!(json!(values), json!(["0.16 ETH", 7, 6, 1]));

    let image = decode(metadata["image"].as_str().unwrap());
    let largest = Shape::from_view(&world.view(IShapes::shapeStateCall { tokenId: U256::from(7) }).unwrap());
    assert!(image.contains(&art::svg(&largest.unwrap().effective_modules(), false)));
    assert_eq!(image.matches("<svg").count(), 1 + 5);

    succeeds(world, by_alice(I::openCall { packId: U256::ONE }));
    reverts(world, by_alice(I::tokenURICall { tokenId: U256::ONE }), I::ERC721NonexistentToken { tokenId: U256::ONE });
}
