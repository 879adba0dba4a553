//! Packs and auctions, from the logs of the real contracts to a real database.

mod lagging;
mod mutations;
mod reading;

use super::{apply, contents, new_file};
use crate::{
    auctions::{Auction, Bid, tables::bid},
    contracts::shapes::ledger::tests::blocks,
    custody::{
        Account, Custodian, CustodianKind, Custody, CustodyKind,
        tables::{account, held_shape},
    },
    packs::Pack,
    shapes::{TokenState, tables::token},
    store::{Filter, FromRow, ListQuery, Location, Reader, Snapshot},
    writer::Writer,
};
use alloy_primitives::{Address, U256};
use proptest::{prelude::*, sample::Index};
use shapes_protocol::{
    Ladder,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes},
    custody,
};
use shapes_rpc::Block;
use shapes_testkit::{AUCTION_HOUSE, PACKS, SHAPES, World, histories_with_custody, property_config};
use std::collections::{BTreeMap, BTreeSet};

const BOTH: [Custodian; 2] =
    [Custodian::new(CustodianKind::Packs, PACKS, 0), Custodian::new(CustodianKind::AuctionHouse, AUCTION_HOUSE, 0)];

pub(super) fn seeded_world(seed: u64, operations: usize) -> World {
    let mut world = World::new(seed, Ladder::MAINNET).with_custody();
    for _ in 0..operations {
        world.step();
    }
    world
}

/// A writer that follows both contracts.
pub(super) fn open(location: &Location, blocks: &[Block]) -> Writer {
    let mut writer = super::open(location, blocks);
    writer.follow_custodians(&BOTH).unwrap();
    writer
}

fn all<T: FromRow>(snapshot: &mut Snapshot, filter: Filter, block: Option<u64>) -> Vec<T> {
    let page = snapshot.list(&ListQuery { filter, block, limit: Some(1_000), ..ListQuery::default() }).unwrap();
    assert!(!page.has_next(snapshot).unwrap());
    page.rows
}

fn nonzero(address: Option<Address>) -> Option<Address> {
    address.filter(|address| !address.is_zero())
}

/// Where the contracts' own reads place each Shape: its kind, its pack or auction, and its beneficiary.
type Places = BTreeMap<U256, (CustodyKind, Option<u64>, Option<Address>)>;

fn check_packs(world: &mut World, snapshot: &mut Snapshot, block: Option<u64>, places: &mut Places) {
    let packs: Vec<Pack> = all(snapshot, Filter::EVERYTHING, block);
    assert_eq!(world.view_at(PACKS, Packs::totalMintedCall), Some(U256::from(packs.len())));
    for pack in packs {
        let id = U256::from(pack.id);
        let owner = world.view_at(PACKS, Packs::ownerOfCall { tokenId: id });
        let claimant = nonzero(world.view_at(PACKS, Packs::claimantOfCall { packId: id }));
        let shapes = world.view_at(PACKS, Packs::contentsOfCall { packId: id }).unwrap();
        let value = world.view_at(PACKS, Packs::valueOfCall { packId: id }).unwrap_or_default();
        assert_eq!((pack.owner, pack.claimant), (owner, claimant));
        assert_eq!(Some(pack.creator), world.view_at(PACKS, Packs::creatorOfCall { packId: id }));
        assert_eq!(Ladder::MAINNET.units_to_wei(pack.value_units()), value);
        assert_eq!(Vec::from_iter(snapshot.pack_contents(&pack, block).unwrap().iter().map(|id| id.0)), shapes);
        let kind = if owner.is_some() { CustodyKind::Pack } else { CustodyKind::Claim };
        places.extend(shapes.into_iter().map(|shape| (shape, (kind, Some(pack.id), owner.or(claimant)))));
    }
}

/// Gives whom each listed pack is for.
fn check_auctions(
    world: &mut World,
    snapshot: &mut Snapshot,
    block: Option<u64>,
    places: &mut Places,
) -> BTreeMap<u64, Address> {
    let auctions: Vec<Auction> = all(snapshot, Filter::EVERYTHING, block);
    assert_eq!(world.view_at(AUCTION_HOUSE, House::auctionCountCall), Some(U256::from(auctions.len())));
    let mut listed_packs = BTreeMap::new();
    for auction in auctions {
        let id = U256::from(auction.id);
        let view = world.view_at(AUCTION_HOUSE, House::auctionsCall { auctionId: id }).unwrap();
        assert_eq!(
            (auction.nft, auction.token_id, auction.state),
            (view.nft, view.tokenId, custody::Auction::from_abi(id, &view))
        );
        let winner = nonzero(Some(view.highestBidder)).filter(|_| view.settled);
        let recipient = winner.unwrap_or(view.seller);
        if view.nft == SHAPES && !view.lotClaimed {
            places.insert(view.tokenId, (CustodyKind::Lot, Some(auction.id), Some(recipient)));
        } else if view.nft == PACKS && !view.lotClaimed {
            listed_packs.insert(view.tokenId.to(), recipient);
        }
        let mut bids: Vec<Bid> = all(snapshot, bid::AUCTION_ID.is(auction.id), block);
        bids.sort_by_key(|bid| bid.order_key);
        assert_eq!(u32::try_from(bids.len()), Ok(auction.bid_count));
        for (bidder, last_bid) in BTreeMap::from_iter(bids.iter().map(|bid| (bid.bidder, bid))) {
            let cards = world.view_at(AUCTION_HOUSE, House::escrowedCardsCall { auctionId: id, bidder }).unwrap();
            assert!(cards.is_empty() || last_bid.escrow_ids.iter().map(|id| id.0).eq(cards.iter().copied()));
            let (kind, owner) =
                if winner == Some(bidder) { (CustodyKind::Proceeds, view.seller) } else { (CustodyKind::Bid, bidder) };
            places.extend(cards.into_iter().map(|card| (card, (kind, Some(auction.id), Some(owner)))));
        }
    }
    listed_packs
}

/// The index, now or as of a block, says all that the contracts say now.
fn assert_equals_reads(world: &mut World, location: &Location, block: Option<u64>) {
    let snapshot = &mut Reader::new(location.clone()).snapshot(None).unwrap();
    let mut places = Places::new();
    check_packs(world, snapshot, block, &mut places);
    let listed_packs = check_auctions(world, snapshot, block, &mut places);

    let mut accounts = BTreeMap::<Address, Account>::new();
    let mut held = BTreeSet::new();
    for token in all::<TokenState>(snapshot, token::LIVE.is(true), block) {
        let holder = world.view(IShapes::ownerOfCall { tokenId: token.id.0 }).unwrap();
        let stranded = (CustodyKind::Stranded, None, None);
        let place = [PACKS, AUCTION_HOUSE].contains(&holder).then(|| places.remove(&token.id.0).unwrap_or(stranded));
        let custody = snapshot.custody(&token, block).unwrap();
        assert_eq!(custody.map(|it| (it.kind, it.holding, it.beneficiary)), place, "token {}", token.id);
        held.extend(place.map(|_| token.id));

        let (way, owner) = match place {
            Some((CustodyKind::Pack, Some(pack), _)) if listed_packs.contains_key(&pack) => {
                (Some(CustodyKind::Lot), listed_packs[&pack])
            }
            Some((kind, _, Some(beneficiary))) => (Some(kind), beneficiary),
            Some(_) => continue,
            None => (None, holder),
        };
        if [PACKS, AUCTION_HOUSE].contains(&owner) {
            continue;
        }
        let account = accounts.entry(owner).or_insert(Account { address: owner, ..Account::default() });
        let units = u64::from(token.shape.backing_units());
        account.token_count += 1;
        account.backing_units += units;
        *match way {
            None => &mut account.direct_units,
            Some(CustodyKind::Pack) => &mut account.pack_units,
            Some(CustodyKind::Claim) => &mut account.claim_units,
            Some(CustodyKind::Bid) => &mut account.bid_units,
            Some(CustodyKind::Lot) => &mut account.lot_units,
            Some(_) => &mut account.proceeds_units,
        } += units;
    }
    assert_eq!(places, Places::new(), "the contracts list Shapes that they do not hold");
    let in_custody: Vec<Custody> = all(snapshot, Filter::EVERYTHING, block);
    assert_eq!(BTreeSet::from_iter(in_custody.iter().map(|it| it.token)), held);
    for beneficiary in in_custody.iter().filter_map(|it| it.beneficiary).collect::<BTreeSet<_>>() {
        let expected = Vec::from_iter(in_custody.iter().filter(|it| it.beneficiary == Some(beneficiary)).copied());
        assert_eq!(all::<Custody>(snapshot, held_shape::BENEFICIARY.is(Some(beneficiary)), block), expected);
    }
    for (address, account) in &accounts {
        assert_eq!(snapshot.find(account::ID.is(*address), block).unwrap().as_ref(), Some(account));
        let filter = account::PACK_UNITS.at_least(1).and(account::ID.at_least(*address));
        let expected = accounts.range(*address..).map(|(_, it)| *it).filter(|it| it.pack_units > 0);
        assert_eq!(all::<Account>(snapshot, filter, block), Vec::from_iter(expected));
    }
    assert_eq!(all::<Account>(snapshot, Filter::EVERYTHING, block), Vec::from_iter(accounts.into_values()));
}

/// Joins every few transactions into one block, in which a Shape may both come and go.
pub(super) fn crowded_blocks(world: &World, most: usize) -> Vec<Block> {
    let blocks = blocks(world);
    let at_one_time = blocks.chunk_by(|a, b| a.id.timestamp == b.id.timestamp);
    let join = |(number, group): (u64, &[Block])| {
        let logs = (0..).zip(group.iter().flat_map(|block| block.logs.iter().cloned()));
        let logs: Vec<_> = logs.map(|(index, log)| shapes_rpc::Log { index, block_number: number, ..log }).collect();
        Block { id: crate::BlockId { number, ..group[0].id }, logs: logs.into(), ..Block::default() }
    };
    (1..).zip(at_one_time.flat_map(|blocks| blocks.chunks(most))).map(join).collect()
}

proptest! {
    #![proptest_config(property_config(12))]

    #[test]
    fn fed_only_the_logs_it_equals_the_contracts_reads(history in histories_with_custody(300), split in any::<Index>()) {
        let (early, late) = history.split_at(split.index(history.len() + 1));
        let mut then = World::new(0, Ladder::MAINNET).with_custody();
        then.play(early);
        let mut now = World::new(0, Ladder::MAINNET).with_custody();
        now.play(early);
        now.play(late);
        let blocks = blocks(&now);
        let (_directory, location) = new_file();
        // A new writer goes on from what the first has stored.
        for part in <[_; 2]>::from(blocks.split_at(then.history.len())) {
            let mut writer = open(&location, &blocks);
            apply(&mut writer, part);
            writer.commit().unwrap();
            writer.build_indexes().unwrap();
        }
        assert_equals_reads(&mut now, &location, None);
        let block = then.history.len() as u64;
        assert_equals_reads(&mut then, &location, Some(block));
    }

    #[test]
    fn an_unwind_leaves_every_table_as_it_was(history in histories_with_custody(200), fork in any::<Index>(), most in 1..8usize) {
        let mut world = World::new(0, Ladder::MAINNET).with_custody();
        world.play(&history);
        let blocks = crowded_blocks(&world, most);
        let (kept, undone) = blocks.split_at(fork.index(blocks.len()));
        let (_directory, location) = new_file();
        let mut writer = open(&location, &blocks);
        let states = [kept, undone].map(|part| {
            apply(&mut writer, part);
            writer.commit().unwrap();
            contents(&location)
        });
        writer.begin_draft(undone[0].id.number).unwrap();
        writer.keep_draft().unwrap();
        prop_assert!(contents(&location) == states[0]);
        apply(&mut writer, undone);
        writer.commit().unwrap();
        prop_assert!(contents(&location) == states[1]);
        assert_equals_reads(&mut world, &location, None);
    }
}
