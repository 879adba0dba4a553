use crate::{ALICE, BOB, CAROL, LADDER, holder, mint, paying, reenter, reverts, succeeds, world};
use alloy_primitives::{Address, Selector, U256};
use alloy_sol_types::{Panic, PanicKind, SolCall, SolError};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::{IShapeAuctionHouse as I, IShapes};
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS, SHAPES, SMART_WALLET, World, assemble};

const FIRST: U256 = U256::ZERO;
const DURATION: u64 = 1_000;
const WINDOW: u32 = 100;
/// A collection whose code each test chooses.
const FOREIGN: Address = Address::repeat_byte(0xf0);
const ANSWER_ONE: &str = "0x01 0x00 MSTORE 0x20 0x00 RETURN";

fn by(caller: Address, call: impl SolCall) -> Operation {
    Operation::to(AUCTION_HOUSE, caller, call)
}

fn listing(nft: Address, token: U256) -> I::createAuction_1Call {
    I::createAuction_1Call {
        nft,
        tokenId: token,
        duration: DURATION,
        reserveUnits: 0,
        minIncrementBps: 1_000,
        extensionWindow: WINDOW,
    }
}

/// A world in which Alice has listed a Shape, and that Shape.
fn with_auction() -> (World, U256) {
    let mut world = world();
    let lot = mint(&mut world, ALICE, 1)[0];
    succeeds(&mut world, by(ALICE, listing(SHAPES, lot)));
    (world, lot)
}

fn bid(bidder: Address, cards: &[U256], units: u64) -> Operation {
    let call = I::bidCall { auctionId: FIRST, cardIds: cards.to_vec(), ethBackingWei: LADDER.units_to_wei(units) };
    paying(units, by(bidder, call))
}

fn end_time(world: &mut World) -> u64 {
    world.view_at(AUCTION_HOUSE, I::auctionsCall { auctionId: FIRST }).unwrap().endTime
}

fn end_and_settle(world: &mut World) {
    let end = end_time(world);
    world.set_time(end);
    succeeds(world, by(CAROL, I::settleCall { auctionId: FIRST }));
}

/// Gives the foreign collection code that says yes to all, names whoever asks as the holder, and runs `on_transfer`.
fn set_foreign(world: &mut World, on_transfer: &str) {
    let source = format!(
        "0x00 CALLDATALOAD 0xe0 SHR
         DUP1 {owner_of} EQ @owner JUMPI
         {transfer} EQ @transfer JUMPI {ANSWER_ONE}
         owner: CALLER 0x00 MSTORE 0x20 0x00 RETURN
         transfer: {on_transfer}",
        owner_of = Selector::from(IShapes::ownerOfCall::SELECTOR),
        transfer = Selector::from(IShapes::transferFromCall::SELECTOR),
    );
    world.sandbox.set_code(FOREIGN, assemble(&source).into());
}

#[test]
fn a_lot_cannot_be_listed_again_until_it_is_claimed() {
    let (mut world, lot) = with_auction();
    let world = &mut world;
    let listed_twice = || I::AuctionAlreadyExistsForToken { nft: SHAPES, tokenId: lot };
    reverts(world, by(ALICE, listing(SHAPES, lot)), listed_twice());
    succeeds(world, by(ALICE, I::cancelAuctionCall { auctionId: FIRST }));
    reverts(world, by(ALICE, listing(SHAPES, lot)), listed_twice());
    succeeds(world, by(ALICE, I::claimLotCall { auctionId: FIRST }));
    succeeds(world, by(ALICE, listing(SHAPES, lot)));
    let found = world.view_at(AUCTION_HOUSE, I::getAuctionForCall { nft: SHAPES, tokenId: lot }).unwrap();
    assert_eq!((found.exists, found.auctionId), (true, U256::ONE));
}

#[test]
fn a_lot_that_does_not_arrive_is_not_listed() {
    let world = &mut world();
    world.sandbox.set_code(FOREIGN, assemble(ANSWER_ONE).into());
    reverts(world, by(ALICE, listing(FOREIGN, U256::ONE)), I::LotNotReceived);
}

#[test]
fn a_lot_that_cannot_leave_holds_up_no_cards() {
    let world = &mut world();
    set_foreign(world, "STOP");
    succeeds(world, by(ALICE, listing(FOREIGN, U256::ONE)));
    let losing = mint(world, CAROL, 1);
    let winning = mint(world, BOB, 2);
    succeeds(world, bid(CAROL, &losing, 0));
    succeeds(world, bid(BOB, &winning, 0));
    end_and_settle(world);

    set_foreign(world, "0x00 0x00 REVERT");
    assert!(!world.run(by(BOB, I::claimLotCall { auctionId: FIRST })).ok);
    succeeds(world, by(CAROL, I::withdrawCall { auctionId: FIRST }));
    succeeds(world, by(ALICE, I::claimProceedsCall { auctionId: FIRST }));
    assert_eq!([losing[0], winning[0], winning[1]].map(|id| holder(world, id)), [CAROL, ALICE, ALICE]);

    set_foreign(world, "STOP");
    succeeds(world, by(BOB, I::claimLotCall { auctionId: FIRST }));
}

#[test]
fn the_lock_covers_every_write_but_settling_and_cancelling() {
    let (mut world, _) = with_auction();
    let world = &mut world;
    succeeds(world, bid(BOB, &[], 1));
    let end = end_time(world);
    world.set_time(end);
    set_foreign(world, &format!("0x00 0x00 0x00 0x00 0x00 {SMART_WALLET} GAS CALL STOP"));
    let mut tokens = (0u64..).map(U256::from);
    let mut during_listing =
        |inner: Vec<u8>| reenter(world, AUCTION_HOUSE, listing(FOREIGN, tokens.next().unwrap()), &inner);
    assert_eq!(during_listing(I::cancelAuctionCall { auctionId: U256::ONE }.abi_encode()), None);
    assert_eq!(during_listing(I::settleCall { auctionId: FIRST }.abi_encode()), None);
    for locked in [
        I::createAuction_0Call::default().abi_encode(),
        I::createAuction_1Call::default().abi_encode(),
        I::bidCall::default().abi_encode(),
        I::claimLotCall::default().abi_encode(),
        I::withdrawCall::default().abi_encode(),
        I::claimProceedsCall::default().abi_encode(),
    ] {
        assert_eq!(during_listing(locked), Some(I::ReentrancyGuardReentrantCall.abi_encode()));
    }
    // The listing went on after its own auction was cancelled, and did not undo that.
    assert!(world.view_at(AUCTION_HOUSE, I::auctionsCall { auctionId: U256::ONE }).unwrap().settled);
}

#[test]
fn the_limit_on_cards_counts_earlier_and_minted_ones() {
    let (mut world, _) = with_auction();
    let world = &mut world;
    let cards = mint(world, BOB, 65);
    let too_many = |count: u64| I::TooManyCards { provided: U256::from(count) };
    succeeds(world, bid(BOB, &cards[..62], 0));
    reverts(world, bid(BOB, &cards[62..], 0), too_many(65));
    reverts(world, bid(BOB, &cards[62..63], 12), too_many(66));
    succeeds(world, bid(BOB, &cards[62..63], 10));
}

#[test]
fn only_a_bid_inside_the_window_moves_the_end() {
    let (mut world, _) = with_auction();
    let world = &mut world;
    let end = world.sandbox.time() + DURATION;
    succeeds(world, bid(BOB, &[], 11));
    world.set_time(end - u64::from(WINDOW));
    reverts(world, bid(CAROL, &[], 12), I::BidTooLow { provided: 12, required: 13 });
    succeeds(world, bid(CAROL, &[], 13));
    assert_eq!(end_time(world), end);

    world.set_time(end - 1);
    succeeds(world, bid(BOB, &[], 4));
    let extended = end - 1 + u64::from(WINDOW);
    world.set_time(extended - 1);
    reverts(world, by(BOB, I::settleCall { auctionId: FIRST }), I::AuctionStillRunning { auctionId: FIRST });
    world.set_time(extended);
    reverts(world, bid(CAROL, &[], 100), I::AuctionOver { auctionId: FIRST });
    succeeds(world, by(BOB, I::settleCall { auctionId: FIRST }));
}

#[test]
fn a_cost_beyond_256_bits_is_an_overflow() {
    let world = &mut World::new(0, LADDER);
    let most = U256::MAX - U256::MAX % LADDER.unit();
    reverts(world, by(BOB, I::mintCostForCall { backingWei: most }), Panic::from(PanicKind::UnderOverflow));
}

#[test]
fn the_market_pointer_takes_a_house_by_either_interface_id() {
    let world = &mut world();
    let point_at = |target| Operation::new(ACCOUNTS[0].address, IShapes::setPointerCall { pointer: 1, target });
    for id in [0x4dec_63f0_u32, 0xaa09_78b5].map(Selector::from) {
        assert_eq!(world.view_at(AUCTION_HOUSE, I::supportsInterfaceCall { interfaceId: id }), Some(true));
        let has_only_this = format!("0x04 CALLDATALOAD 0xe0 SHR {id} EQ 0x00 MSTORE 0x20 0x00 RETURN");
        world.sandbox.set_code(FOREIGN, assemble(&has_only_this).into());
        succeeds(world, point_at(FOREIGN));
    }
    reverts(world, point_at(PACKS), IShapes::InvalidPointerTarget);
}
