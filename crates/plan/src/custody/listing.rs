//! An auction as its house describes it.

use super::{AuctionId, terms::percent};
use crate::{Warning, amount::units_as_ether, stored, words};
use alloy_primitives::{Address, U256};
use serde::{Deserialize, Serialize};
use shapes_protocol::{Ladder, TokenId, custody::Auction};
use std::fmt;

/// The token that is sold. Its JSON is stored in journals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lot {
    /// What the collection is known to be.
    pub kind: LotKind,
    /// The token's contract.
    pub collection: Address,
    /// The token's id there.
    #[serde(with = "stored::decimal")]
    pub id: U256,
}

/// What a lot's collection is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LotKind {
    /// Shapes.
    Shape,
    /// A known packs contract.
    Pack,
    /// Any other, which may imitate those two.
    Unknown,
}

/// What a seller sets. Its JSON is stored in journals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// The seconds from the first bid to the end.
    pub duration: u64,
    /// The least first bid.
    pub reserve_units: u64,
    /// By how much a bid must beat the leader's, in basis points.
    pub increment_bps: u16,
    /// The seconds that remain at least after each bid.
    pub extension_window: u32,
    /// The time from which bids are taken, if not at once.
    pub start_time: Option<u64>,
}

/// One auction in one house.
#[derive(Clone, Copy, Debug)]
pub struct Listing {
    /// The house.
    pub house: Address,
    /// The auction's id there.
    pub id: AuctionId,
    /// Its parties, times and amounts.
    pub auction: Auction,
    /// What is sold.
    pub lot: Lot,
    /// The backing in the lot, if it is a Shape or a pack that the house still holds.
    pub lot_units: Option<u64>,
    /// By how much a bid must beat the leader's, in basis points.
    pub increment_bps: u16,
    /// The seconds that remain at least after each bid.
    pub extension_window: u32,
}

/// How far an auction has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Its start time is ahead.
    Scheduled,
    /// It waits for a first bid, which starts its clock.
    Open,
    /// It has a bid, and time left.
    Running,
    /// Its time is up, and it is not settled.
    Ended,
    /// It is settled with a winner.
    Settled,
    /// Its seller has cancelled it.
    Cancelled,
}

impl Terms {
    /// When it takes bids, and on what conditions, in two sentences.
    pub fn describe(&self, now: u64) -> String {
        let opening = match self.start_time {
            Some(time) if time < now => format!("at once, since {} is past", words::time(time)),
            Some(time) => format!("from {}", words::time(time)),
            None => "at once".into(),
        };
        format!(
            "It takes bids {opening}. Each must beat the last by {}, and leaves at least {} to run.",
            percent(self.increment_bps),
            words::duration(self.extension_window.into())
        )
    }
}

impl Lot {
    /// The lot as a list of Shapes, which is empty unless it is one.
    pub fn shapes(&self) -> Vec<TokenId> {
        Vec::from_iter((self.kind == LotKind::Shape).then_some(TokenId(self.id)))
    }

    /// What anyone must be told who looks at the lot.
    pub fn warning(&self) -> Option<Warning> {
        (self.kind == LotKind::Unknown).then_some(Warning::UnknownCollection(self.collection))
    }
}

impl fmt::Display for Lot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, collection, id } = self;
        match kind {
            LotKind::Shape => write!(f, "Shape #{id}"),
            LotKind::Pack => write!(f, "pack {id} of {collection}"),
            LotKind::Unknown => write!(f, "token {id} of the unknown collection {collection}"),
        }
    }
}

/// The lot, with the ETH in it if that is known.
pub fn lot_in_words(lot: &Lot, units: Option<u64>, ladder: Ladder) -> String {
    match units.filter(|_| lot.kind != LotKind::Unknown) {
        Some(units) => format!("{lot}, which holds {} ETH", units_as_ether(units, ladder)),
        None => lot.to_string(),
    }
}

impl Listing {
    /// How far the auction has got at this time.
    pub fn stage(&self, now: u64) -> Stage {
        Stage::of(&self.auction, now)
    }

    /// The least that a bid must be worth, while the auction still takes bids or will.
    pub fn minimum_bid(&self, now: u64) -> Option<u64> {
        let takes_bids = matches!(self.stage(now), Stage::Scheduled | Stage::Open | Stage::Running);
        takes_bids.then(|| self.auction.minimum_bid(self.increment_bps))
    }
}

impl Stage {
    /// How far an auction has got at this time.
    pub fn of(auction: &Auction, now: u64) -> Self {
        match (auction.settled, auction.highest_bidder) {
            (true, Some(_)) => Self::Settled,
            (true, None) => Self::Cancelled,
            (false, Some(_)) if auction.has_ended(now) => Self::Ended,
            (false, Some(_)) => Self::Running,
            (false, None) if now < auction.start_time => Self::Scheduled,
            (false, None) => Self::Open,
        }
    }

    /// The stage in one word.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scheduled => "scheduled",
            Self::Open => "open",
            Self::Running => "running",
            Self::Ended => "ended",
            Self::Settled => "settled",
            Self::Cancelled => "cancelled",
        }
    }
}
