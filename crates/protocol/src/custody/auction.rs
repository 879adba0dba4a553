use super::CustodyRefusal::{self, *};
use crate::abi::IShapeAuctionHouse;
use alloy_primitives::{Address, U256};

/// The most Shapes that one bidder may have in one auction's escrow.
pub const MAX_CARDS_PER_BID: usize = 64;
/// The longest that an auction may last before extensions, and the furthest ahead that it may start: 30 days.
pub const MAX_DURATION: u64 = 30 * 24 * 60 * 60;

const BASIS_POINTS: u128 = 10_000;

/// The state of an auction, as far as the house's events tell it.
///
/// No event has the increment or the extension window, so the rules that need them take them as arguments. Zero gives
/// the bound that holds whatever they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Auction {
    /// Its id in its house.
    pub id: U256,
    /// Who listed the lot.
    pub seller: Address,
    /// The time from which it takes bids.
    pub start_time: u64,
    /// How long it runs from the first bid.
    pub duration: u64,
    /// The time from which it takes no bids; zero until the first.
    pub end_time: u64,
    /// The least that the seller accepts.
    pub reserve_units: u64,
    /// The leader's whole escrow; zero until the first bid.
    pub highest_units: u64,
    /// The leader, who is the winner once it is settled.
    pub highest_bidder: Option<Address>,
    /// Whether it was settled or cancelled.
    pub settled: bool,
    /// Whether the lot has left the house.
    pub lot_claimed: bool,
}

impl Auction {
    /// The auction with this id, from what the house's `auctions` answers.
    pub fn from_abi(id: U256, state: &IShapeAuctionHouse::Auction) -> Self {
        Self {
            id,
            seller: state.seller,
            start_time: state.startTime,
            duration: state.duration,
            end_time: state.endTime,
            reserve_units: state.reserveUnits,
            highest_units: state.highestUnits,
            highest_bidder: Some(state.highestBidder).filter(|bidder| !bidder.is_zero()),
            settled: state.settled,
            lot_claimed: state.lotClaimed,
        }
    }

    /// Whether this account may bid at this time, whatever the amount.
    pub fn check_bid(&self, bidder: Address, now: u64) -> Result<(), CustodyRefusal> {
        ensure(bidder != self.seller, SellerCannotBid)?;
        ensure(!self.settled, AuctionAlreadySettled(self.id))?;
        ensure(now >= self.start_time, NotStarted { auction: self.id, start_time: self.start_time })?;
        ensure(!self.has_ended(now), AuctionOver(self.id))
    }

    /// The least that a bidder's whole escrow must be worth to take the lead.
    pub fn minimum_bid(&self, increment_bps: u16) -> u64 {
        if self.highest_bidder.is_none() {
            return self.reserve_units.max(1);
        }
        let step = (u128::from(self.highest_units) * u128::from(increment_bps)).div_ceil(BASIS_POINTS);
        self.highest_units.saturating_add(u64::try_from(step).unwrap_or(u64::MAX).max(1))
    }

    /// Whether a whole escrow worth this many units takes the lead.
    pub fn check_amount(&self, units: u64, increment_bps: u16) -> Result<(), CustodyRefusal> {
        let required = self.minimum_bid(increment_bps);
        ensure(units >= required, BidTooLow { provided: units, required })
    }

    /// The end time once a bid is placed at this time. The first bid starts the clock, and a late one extends it.
    pub fn end_time_after_bid(&self, now: u64, extension_window: u32) -> u64 {
        match self.highest_bidder {
            None => now.saturating_add(self.duration),
            Some(_) => self.end_time.max(now.saturating_add(extension_window.into())),
        }
    }

    /// Whether its time has run out. An auction without a bid never ends.
    pub fn has_ended(&self, now: u64) -> bool {
        self.highest_bidder.is_some() && now >= self.end_time
    }

    /// Whether it can be settled at this time, which anyone may do. Gives the winner.
    pub fn check_settle(&self, now: u64) -> Result<Address, CustodyRefusal> {
        ensure(!self.settled, AuctionAlreadySettled(self.id))?;
        self.highest_bidder.filter(|_| self.has_ended(now)).ok_or(AuctionStillRunning(self.id))
    }

    /// Whether this account may cancel it.
    pub fn check_cancel(&self, caller: Address) -> Result<(), CustodyRefusal> {
        ensure(caller == self.seller && self.highest_bidder.is_none() && !self.settled, InvalidAuction)
    }

    /// Whose the lot is: the seller's, until the auction is settled with a winner.
    pub fn lot_recipient(&self) -> Address {
        self.highest_bidder.filter(|_| self.settled).unwrap_or(self.seller)
    }

    /// Whether this account may claim the lot.
    pub fn check_claim_lot(&self, caller: Address) -> Result<(), CustodyRefusal> {
        ensure(self.settled, AuctionStillRunning(self.id))?;
        ensure(!self.lot_claimed, LotAlreadyClaimed(self.id))?;
        ensure(caller == self.lot_recipient(), NotLotRecipient { auction: self.id, caller })
    }

    /// Whether a bidder with this many cards in escrow may take them back.
    pub fn check_withdraw(&self, bidder: Address, card_count: usize) -> Result<(), CustodyRefusal> {
        ensure(self.highest_bidder != Some(bidder) && card_count > 0, NothingToWithdraw { auction: self.id, bidder })
    }

    /// Whether this account may claim the winner's cards, of which this many are in escrow. Gives the winner.
    pub fn check_claim_proceeds(&self, caller: Address, card_count: usize) -> Result<Address, CustodyRefusal> {
        ensure(self.settled, AuctionStillRunning(self.id))?;
        ensure(caller == self.seller, NothingToWithdraw { auction: self.id, bidder: caller })?;
        let nothing = NothingToWithdraw { auction: self.id, bidder: self.highest_bidder.unwrap_or_default() };
        self.highest_bidder.filter(|_| card_count > 0).ok_or(nothing)
    }
}

/// Whether an auction may be created on these terms at this time.
pub fn check_terms(duration: u64, extension_window: u32, start_time: u64, now: u64) -> Result<(), CustodyRefusal> {
    ensure((1..=MAX_DURATION).contains(&duration), DurationOutOfRange)?;
    ensure(u64::from(extension_window) <= duration, ExtensionWindowTooLong)?;
    ensure(start_time <= now.saturating_add(MAX_DURATION), StartTooFar)
}

/// Whether one bidder may have this many cards in one auction's escrow.
pub fn check_card_count(count: U256) -> Result<(), CustodyRefusal> {
    ensure(count <= U256::from(MAX_CARDS_PER_BID), TooManyCards(count))
}

fn ensure(condition: bool, refusal: CustodyRefusal) -> Result<(), CustodyRefusal> {
    if condition { Ok(()) } else { Err(refusal) }
}
