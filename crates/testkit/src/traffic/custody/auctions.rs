//! One call to the auction house.

use super::{ACTORS, Draw};
use crate::{AUCTION_HOUSE, Action, PACKS, traffic::draw};
use alloy_primitives::{Address, U256};
use shapes_protocol::{
    abi::IShapeAuctionHouse as I,
    custody::{Auction, fewest_shapes},
};

const DURATIONS: [u64; 4] = [300, 900, 3_600, 7_200];
const WINDOWS: [u32; 3] = [0, 60, 300];
const INCREMENTS: [u16; 4] = [500, 0, 3_333, 1_000];

/// No event has an auction's increment, so it follows from the id, where new traffic can find it again.
pub(super) fn increment(auction: U256) -> u16 {
    INCREMENTS[auction.to::<usize>() % INCREMENTS.len()]
}

impl Draw<'_> {
    pub(super) fn create_auction(&mut self) -> Option<Action> {
        let (seller, nft, token) = if self.rng.u8(..3) == 0 {
            let (id, owner) = self.owned_pack()?;
            (owner, PACKS, id)
        } else {
            let holder = self.actor();
            (holder, self.custody.shapes, self.shapes_of(holder, 1).pop()?.0)
        };
        let terms = self.terms(nft, token);
        if self.rng.bool() {
            return Some(self.call(seller, AUCTION_HOUSE, terms));
        }
        let scheduled = I::createAuction_0Call {
            nft,
            tokenId: token,
            duration: terms.duration,
            reserveUnits: terms.reserveUnits,
            minIncrementBps: terms.minIncrementBps,
            extensionWindow: terms.extensionWindow,
            startTime: self.custody.now - 100 + self.rng.u64(..300),
        };
        Some(self.call(seller, AUCTION_HOUSE, scheduled))
    }

    /// A first bid, a rival's or a top-up, of cards, ETH or both. Some come in the auction's last seconds.
    pub(super) fn bid(&mut self) -> Option<Action> {
        let bidder = self.actor();
        let (auction, mut time) = self.open_auction(bidder)?;
        if self.rng.u8(..8) == 0 {
            time = time.max(auction.end_time.saturating_sub(self.rng.u64(1..30)));
        }
        let most_cards = self.rng.usize(..3);
        let (card_ids, units): (Vec<U256>, Vec<u64>) = self.shapes_of(bidder, most_cards).into_iter().unzip();
        let missing = self.shortfall(&auction, bidder).saturating_sub(units.iter().sum());
        let extra = if self.rng.bool() { 0 } else { self.rng.u64(..8) };
        let (price, call) = self.bid_call(auction.id, card_ids, missing + extra);
        Some(Action { time: Some(time), ..self.pay(bidder, AUCTION_HOUSE, price, call) })
    }

    /// Waits for the auction that ends first.
    pub(super) fn settle(&mut self) -> Option<Action> {
        let auctions = self.custody.auctions.values();
        let first = auctions.filter(|auction| auction.check_settle(u64::MAX).is_ok()).min_by_key(|a| a.end_time)?;
        let time = self.next_block_time().max(first.end_time);
        let caller = self.actor();
        Some(Action { time: Some(time), ..self.call(caller, AUCTION_HOUSE, I::settleCall { auctionId: first.id }) })
    }

    pub(super) fn cancel_auction(&mut self) -> Option<Action> {
        let (id, seller) = self.permitted(|auction, actor| auction.check_cancel(actor).is_ok())?;
        Some(self.call(seller, AUCTION_HOUSE, I::cancelAuctionCall { auctionId: id }))
    }

    pub(super) fn claim_lot(&mut self) -> Option<Action> {
        let (id, recipient) = self.permitted(|auction, actor| auction.check_claim_lot(actor).is_ok())?;
        Some(self.call(recipient, AUCTION_HOUSE, I::claimLotCall { auctionId: id }))
    }

    pub(super) fn withdraw(&mut self) -> Option<Action> {
        let escrows = &self.custody.escrows;
        let (id, bidder) = self.permitted(|auction, actor| {
            auction.check_withdraw(actor, escrows.contains_key(&(auction.id, actor)).into()).is_ok()
        })?;
        Some(self.call(bidder, AUCTION_HOUSE, I::withdrawCall { auctionId: id }))
    }

    pub(super) fn claim_proceeds(&mut self) -> Option<Action> {
        let escrows = &self.custody.escrows;
        let (id, seller) = self.permitted(|auction, actor| {
            let is_unclaimed = escrows.contains_key(&(auction.id, auction.lot_recipient()));
            auction.check_claim_proceeds(actor, is_unclaimed.into()).is_ok()
        })?;
        Some(self.call(seller, AUCTION_HOUSE, I::claimProceedsCall { auctionId: id }))
    }

    /// The terms of the next auction.
    pub(super) fn terms(&mut self, nft: Address, token: U256) -> I::createAuction_1Call {
        I::createAuction_1Call {
            nft,
            tokenId: token,
            duration: draw(&DURATIONS, self.rng),
            reserveUnits: draw(&[0, 1, 3, 20], self.rng),
            minIncrementBps: increment(U256::from(self.custody.auctions.len())),
            extensionWindow: draw(&WINDOWS, self.rng),
        }
    }

    /// An auction in which this account can bid, and the first time at which it can.
    pub(super) fn open_auction(&mut self, bidder: Address) -> Option<(Auction, u64)> {
        let next = self.next_block_time();
        let timed = self.custody.auctions.values().map(|auction| (*auction, next.max(auction.start_time)));
        let open = timed.filter(|(auction, time)| auction.check_bid(bidder, *time).is_ok());
        // Keeping to the oldest few gives each auction several bids.
        self.rng.choice(open.take(3).collect::<Vec<_>>())
    }

    /// The units that a bidder must add to lead.
    pub(super) fn shortfall(&self, auction: &Auction, bidder: Address) -> u64 {
        let in_escrow = self.custody.escrows.get(&(auction.id, bidder)).copied().unwrap_or_default();
        auction.minimum_bid(increment(auction.id)) - in_escrow
    }

    /// A bid of these cards and so many units of ETH, and its price.
    pub(super) fn bid_call(&self, auction: U256, card_ids: Vec<U256>, units: u64) -> (U256, I::bidCall) {
        let backing = self.tokens.ladder.units_to_wei(units);
        let price = self.tokens.mint_price(&fewest_shapes(units));
        (price, I::bidCall { auctionId: auction, cardIds: card_ids, ethBackingWei: backing })
    }

    /// An auction's id and an actor of whom this holds.
    fn permitted(&mut self, may: impl Fn(&Auction, Address) -> bool) -> Option<(U256, Address)> {
        let pairs = self.custody.auctions.values().flat_map(|auction| ACTORS.map(|actor| (auction, actor)));
        let permitted = pairs.filter(|(auction, actor)| may(auction, *actor));
        self.rng.choice(permitted.map(|(auction, actor)| (auction.id, actor)).collect::<Vec<_>>())
    }
}
