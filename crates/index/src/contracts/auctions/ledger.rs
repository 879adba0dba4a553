//! Checks a house's events against the rules and the Shapes that came and went, and applies them.
//!
//! No event has an auction's increment or its window, so bids are held to the bounds that any of them would give.

use super::{
    Auction, Bid,
    tables::{auction, escrowed_card},
};
use crate::{
    OrderKey, Result,
    contradiction::decode_strictly,
    custody::{Checked, Custodian, HandoverKind, Held, Journaled, Place, Rules, Transaction, require},
    shapes::{
        Activity, ActivityKind,
        codec::row_id,
        ledger::{IssuedId, Move},
    },
    store::{FromRow, NewRows, sql::Connection, values},
};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use shapes_protocol::{
    TokenId,
    abi::{
        IEarlyAuctionHouse::{self as Early, IEarlyAuctionHouseEvents as EarlyEvent},
        IShapeAuctionHouse::{self as I, IShapeAuctionHouseEvents as Event},
    },
    custody::{self, CustodyRefusal, check_card_count, check_terms},
};
use shapes_rpc::Log;
use std::collections::{BTreeMap, BTreeSet};

fn decode(log: &Log) -> Result<Option<Event>> {
    if log.is(Early::AuctionCreated::SIGNATURE_HASH) {
        let EarlyEvent::AuctionCreated(early) = decode_strictly(log)?;
        return Ok(Some(Event::AuctionCreated(I::AuctionCreated {
            auctionId: early.auctionId,
            seller: early.seller,
            nft: early.nft,
            tokenId: early.tokenId,
            duration: early.duration,
            reserveUnits: early.reserveUnits,
            startTime: 0,
        })));
    }
    let is_known = log.topics.first().is_some_and(|signature| Event::name_by_selector(signature.0).is_some());
    is_known.then(|| decode_strictly(log)).transpose()
}

fn refused(refusal: CustodyRefusal) -> String {
    format!("a refusal ({refusal})")
}

/// One bidder's cards in one auction.
#[derive(Clone, Default)]
struct Escrow {
    cards: Vec<TokenId>,
    units: u64,
}

impl Escrow {
    fn length(&self) -> u32 {
        u32::try_from(self.cards.len()).expect("an escrow has few cards")
    }
}

pub(crate) struct Ledger {
    auctions: Journaled<u64, Auction>,
    escrows: Journaled<(u64, Address), Escrow>,
}

impl Rules for Ledger {
    fn transaction(&mut self, tx: &mut Transaction<'_>) -> Result<()> {
        if tx.context.custodian.is_primary {
            add_escrowed_cards(tx);
        }
        let mut minted = None;
        while let Some(event) = tx.next_event(decode)? {
            let checked = match (&event, minted.take()) {
                (Event::BidPlaced(placed), minted) => self.bid(tx, placed, minted),
                (_, Some(_)) => Err("the bid that the cards were minted for".into()),
                (Event::BidCardsMinted(cards), _) => {
                    minted = Some(cards.clone());
                    Ok(())
                }
                (Event::AuctionCreated(created), _) => self.create(tx, created),
                (Event::AuctionSettled(settled), _) => self.settle(tx, settled),
                (Event::AuctionCancelled(cancelled), _) => self.cancel(cancelled),
                (Event::LotClaimed(claimed), _) => self.claim_lot(tx, claimed),
                (Event::BidWithdrawn(withdrawn), _) => self.withdraw(tx, withdrawn),
                (Event::ProceedsClaimed(claimed), _) => self.claim_proceeds(tx, claimed),
            };
            checked.map_err(|expected| tx.contradiction(expected, Some(&event)))?;
        }
        // Before its first auction, the address may have had no contract to refuse a mint.
        if self.auctions.count() > 0 { tx.require_no_stray_mint() } else { Ok(()) }
    }

    fn undo(&mut self) {
        self.auctions.undo();
        self.escrows.undo();
    }

    fn keep(&mut self, custodian: &Custodian, block: u64, rows: &mut NewRows) {
        for auction in self.auctions.keep().filter_map(|(_, auction)| auction) {
            rows.add(&auction::TABLE, auction.version(custodian, block));
        }
        // An escrow is stored as its cards' places.
        drop(self.escrows.keep());
    }
}

impl Ledger {
    pub(crate) fn load(db: &mut dyn Connection, contract: Address, held: &Journaled<IssuedId, Held>) -> Result<Self> {
        let from = format!("{} WHERE contract = ?1", auction::source(None));
        let rows = db.select(auction::TABLE.columns, &from, &values![contract])?;
        let auctions = rows.iter().map(|row| Auction::from_row(row).map(|it| (it.id, it))).collect::<Result<_>>()?;
        let mut in_order: Vec<_> = held.iter().collect();
        in_order.sort_by_key(|(_, held)| held.position);
        let mut escrows = BTreeMap::<_, Escrow>::new();
        for (id, held) in in_order {
            if let Place::Escrow(auction, bidder) = held.place {
                let escrow = escrows.entry((auction, bidder)).or_default();
                escrow.cards.push((*id).into());
                escrow.units += held.units;
            }
        }
        Ok(Self { auctions: Journaled::new(auctions), escrows: Journaled::new(escrows) })
    }

    fn auction(&self, id: U256) -> Checked<Auction> {
        let auction = self.auctions.get(id.saturating_to()).copied();
        auction.ok_or_else(|| format!("no use of auction {id}, which was never made"))
    }

    fn escrow(&self, auction: &Auction, bidder: Address) -> Escrow {
        self.escrows.get((auction.id, bidder)).cloned().unwrap_or_default()
    }

    fn create(&mut self, tx: &mut Transaction<'_>, event: &I::AuctionCreated) -> Checked {
        let id = self.auctions.count();
        require(event.auctionId == id, format_args!("{id} as the next auction's id"))?;
        let block = tx.context.block.id;
        check_terms(event.duration, 0, event.startTime, block.timestamp).map_err(refused)?;
        let shape = (event.nft == tx.context.deployment.address).then_some(TokenId(event.tokenId));
        if shape.is_some() {
            tx.read_move_of(event.tokenId)?;
            let has_come = tx.arrived().last().is_some_and(|lot| event.tokenId == lot.id.0);
            require(has_come, "a lot that comes to the house")?;
            tx.admit(1, Place::Lot(id), 0)?;
        }
        let auction = Auction {
            contract: tx.context.custodian.address,
            id,
            nft: event.nft,
            token_id: event.tokenId,
            shape,
            state: custody::Auction {
                id: event.auctionId,
                seller: event.seller,
                start_time: event.startTime,
                duration: event.duration,
                reserve_units: event.reserveUnits,
                ..custody::Auction::default()
            },
            bid_count: 0,
            created_block: block.number,
            created_at: block.timestamp,
        };
        self.auctions.set(id, auction);
        activity(tx, ActivityKind::AuctionCreated, event.seller, &auction);
        Ok(())
    }

    fn bid(&mut self, tx: &mut Transaction<'_>, event: &I::BidPlaced, minted: Option<I::BidCardsMinted>) -> Checked {
        let I::BidPlaced { bidder, units, endTime: end_time, .. } = *event;
        let mut auction = self.auction(event.auctionId)?;
        let block = tx.context.block.id;
        let state = auction.state;
        state.check_bid(bidder, block.timestamp).map_err(refused)?;
        state.check_amount(units, 0).map_err(refused)?;
        let longest_window = u32::try_from(state.duration).unwrap_or(u32::MAX);
        let [earliest, latest] = [0, longest_window].map(|window| state.end_time_after_bid(block.timestamp, window));
        require((earliest..=latest).contains(&end_time), format_args!("an end time from {earliest} to {latest}"))?;

        let mut escrow = self.escrow(&auction, bidder);
        let added_units = units.saturating_sub(escrow.units);
        let count = cards_worth(tx.arrived(), added_units)?;
        check_card_count(U256::from(escrow.cards.len() + count)).map_err(refused)?;
        let cards = tx.admit(count, Place::Escrow(auction.id, bidder), escrow.length())?;
        let is_sound = |card: &Move| card.units > 0 && (card.from == bidder || card.from.is_zero());
        require(cards.iter().all(is_sound), "only cards with backing, which are the bidder's or new")?;
        let minted_units = cards.iter().filter(|card| card.from.is_zero()).map(|card| card.units).sum();
        let is_for_this_bid = minted.as_ref().is_none_or(|it| (it.auctionId, it.bidder) == (event.auctionId, bidder));
        require(is_for_this_bid, "the bid that the cards were minted for")?;
        let announced = minted.map(|it| it.backingWei).unwrap_or_default();
        tx.require_worth(announced, minted_units).map_err(|value| format!("BidCardsMinted before it, with {value}"))?;

        tx.note_payer(&cards, bidder);
        let card_ids: Vec<TokenId> = cards.iter().map(|card| card.id.into()).collect();
        escrow.cards.extend(&card_ids);
        escrow.units = units;
        auction.state = custody::Auction { highest_bidder: Some(bidder), highest_units: units, end_time, ..state };
        auction.bid_count += 1;
        let bid = Bid {
            order_key: OrderKey::of(tx.log),
            contract: auction.contract,
            auction_id: auction.id,
            bidder,
            units,
            added_units,
            minted_units,
            card_ids,
            escrow_ids: escrow.cards.clone(),
            end_time,
            block: block.number,
            timestamp: block.timestamp,
            tx_hash: tx.log.tx_hash,
        };
        bid.add_to(tx.rows);
        self.escrows.set((auction.id, bidder), escrow);
        self.auctions.set(auction.id, auction);
        activity(tx, ActivityKind::Bid, bidder, &auction).auction_units = Some(units);
        Ok(())
    }

    fn settle(&mut self, tx: &mut Transaction<'_>, event: &I::AuctionSettled) -> Checked {
        let mut auction = self.auction(event.auctionId)?;
        let winner = auction.state.check_settle(tx.context.block.id.timestamp).map_err(refused)?;
        let units = auction.state.highest_units;
        require(
            (event.winner, event.units) == (winner, units),
            format_args!("{winner} as the winner, with {units} units"),
        )?;
        auction.state.settled = true;
        self.auctions.set(auction.id, auction);
        tx.hand_over(HandoverKind::Bid, auction.id, [winner, auction.state.seller], units);
        activity(tx, ActivityKind::AuctionSettled, winner, &auction).auction_units = Some(units);
        Ok(())
    }

    fn cancel(&mut self, event: &I::AuctionCancelled) -> Checked {
        let mut auction = self.auction(event.auctionId)?;
        auction.state.check_cancel(auction.state.seller).map_err(refused)?;
        auction.state.settled = true;
        self.auctions.set(auction.id, auction);
        Ok(())
    }

    fn claim_lot(&mut self, tx: &mut Transaction<'_>, event: &I::LotClaimed) -> Checked {
        let mut auction = self.auction(event.auctionId)?;
        auction.state.check_claim_lot(event.to).map_err(refused)?;
        if let Some(shape) = auction.shape {
            tx.read_move_of(shape.0)?;
            tx.release(Place::Lot(auction.id), 0..1, event.to)?;
        }
        auction.state.lot_claimed = true;
        self.auctions.set(auction.id, auction);
        activity(tx, ActivityKind::LotClaimed, event.to, &auction);
        Ok(())
    }

    fn withdraw(&mut self, tx: &mut Transaction<'_>, event: &I::BidWithdrawn) -> Checked {
        let auction = self.auction(event.auctionId)?;
        let cards = self.escrow(&auction, event.bidder).cards.len();
        auction.state.check_withdraw(event.bidder, cards).map_err(refused)?;
        self.release(tx, &auction, event.bidder, event.bidder, event.cardCount)
    }

    fn claim_proceeds(&mut self, tx: &mut Transaction<'_>, event: &I::ProceedsClaimed) -> Checked {
        let auction = self.auction(event.auctionId)?;
        let cards = self.escrow(&auction, auction.state.highest_bidder.unwrap_or_default()).cards.len();
        let winner = auction.state.check_claim_proceeds(event.seller, cards).map_err(refused)?;
        self.release(tx, &auction, winner, event.seller, event.cardCount)
    }

    fn release(
        &mut self,
        tx: &mut Transaction<'_>,
        auction: &Auction,
        bidder: Address,
        to: Address,
        count: U256,
    ) -> Checked {
        let length = self.escrows.remove((auction.id, bidder)).unwrap_or_default().length();
        require(count == length, format_args!("a count of {length} cards"))?;
        tx.release(Place::Escrow(auction.id, bidder), 0..length, to).map(drop)
    }
}

/// No event names a bid's cards. They are the last Shapes to arrive, as many as make up the rise in the escrow.
fn cards_worth(arrived: &[Move], units: u64) -> Checked<usize> {
    let mut sum = 0;
    for (count, card) in (1..).zip(arrived.iter().rev()) {
        sum += card.units;
        if sum == units {
            return Ok(count);
        }
    }
    Err(format!("a rise that the last Shapes to come add up to, which are worth {sum} units in all"))
}

fn activity<'a>(tx: &'a mut Transaction<'_>, kind: ActivityKind, actor: Address, of: &Auction) -> &'a mut Activity {
    let row = tx.activity(kind, actor);
    row.auction_id = Some(of.id);
    row.token_ids.extend(of.shape);
    row
}

/// A Shape that comes twice in one transaction has one id, and so one row.
fn add_escrowed_cards(tx: &mut Transaction<'_>) {
    let (house, hash, block) = (tx.context.custodian.address, tx.log.tx_hash, tx.context.block.id.number);
    let mut seen = BTreeSet::new();
    for card in tx.moves().iter().filter(|card| card.to == house) {
        if seen.insert(card.id) {
            tx.rows
                .add(&escrowed_card::TABLE, values![row_id(hash, card.id.0), hash, card.id, card.denomination, block]);
        }
    }
}
