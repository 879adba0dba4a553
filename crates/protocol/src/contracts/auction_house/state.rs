//! The contract's storage, beside the slots of `frame` and `custodian`. The layout is our own.

use super::Frame;
use crate::{
    abi::IShapeAuctionHouse as I,
    contracts::{
        custodian::Card,
        failure::{Result, require},
        storage::Slot,
    },
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

pub(super) const AUCTION_COUNT: Slot<U256> = Slot::at(2);
/// By auction: a word for each of the offsets below.
const AUCTION: Slot<U256> = Slot::at(3);
/// By auction and bidder.
const ESCROW: Slot<Vec<Card>> = Slot::at(4);
/// By a lot's contract and id: its auction's id plus one, until the lot is claimed.
const LISTING: Slot<U256> = Slot::at(5);

const SELLER: u64 = 0;
const NFT: u64 = 1;
const TOKEN_ID: u64 = 2;
/// Four limbs: the start time, the duration, the reserve, and the window above 16 bits of increment.
const TERMS: u64 = 3;
/// Four limbs: the end time, the highest units, whether it is settled, and whether the lot is claimed.
const PROGRESS: u64 = 4;
const HIGHEST_BIDDER: u64 = 5;

pub(super) fn escrow(auction: U256, bidder: Address) -> Slot<Vec<Card>> {
    ESCROW.entry(auction).entry(bidder)
}

impl Frame<'_> {
    /// All zeros for an id that was never issued.
    pub(super) fn load_auction(&mut self, id: U256) -> Result<I::Auction> {
        let slot = AUCTION.entry(id);
        let [start_time, duration, reserve, window_and_increment] =
            slot.field::<U256>(TERMS).get(self.host)?.into_limbs();
        let [end_time, highest, settled, claimed] = slot.field::<U256>(PROGRESS).get(self.host)?.into_limbs();
        Ok(I::Auction {
            seller: slot.field(SELLER).get(self.host)?,
            nft: slot.field(NFT).get(self.host)?,
            tokenId: slot.field(TOKEN_ID).get(self.host)?,
            endTime: end_time,
            startTime: start_time,
            duration,
            extensionWindow: u32::try_from(window_and_increment >> 16).unwrap_or(u32::MAX),
            minIncrementBps: (window_and_increment & 0xffff) as u16,
            reserveUnits: reserve,
            highestUnits: highest,
            highestBidder: slot.field(HIGHEST_BIDDER).get(self.host)?,
            settled: settled != 0,
            lotClaimed: claimed != 0,
        })
    }

    pub(super) fn existing_auction(&mut self, id: U256) -> Result<I::Auction> {
        require(id < AUCTION_COUNT.get(self.host)?, I::AuctionNotFound { auctionId: id })?;
        self.load_auction(id)
    }

    /// Stores what never changes about an auction.
    pub(super) fn store_terms(&mut self, id: U256, auction: &I::Auction) -> Result<()> {
        let slot = AUCTION.entry(id);
        let window_and_increment = (u64::from(auction.extensionWindow) << 16) | u64::from(auction.minIncrementBps);
        let terms = [auction.startTime, auction.duration, auction.reserveUnits, window_and_increment];
        slot.field(SELLER).set(self.host, auction.seller)?;
        slot.field(NFT).set(self.host, auction.nft)?;
        slot.field(TOKEN_ID).set(self.host, auction.tokenId)?;
        Ok(slot.field(TERMS).set(self.host, U256::from_limbs(terms))?)
    }

    /// Stores what bids, settling and claiming the lot change.
    pub(super) fn store_progress(&mut self, id: U256, auction: &I::Auction) -> Result<()> {
        let slot = AUCTION.entry(id);
        let progress = [auction.endTime, auction.highestUnits, auction.settled.into(), auction.lotClaimed.into()];
        slot.field(PROGRESS).set(self.host, U256::from_limbs(progress))?;
        Ok(slot.field(HIGHEST_BIDDER).set(self.host, auction.highestBidder)?)
    }

    /// The auction that holds a lot.
    pub(super) fn listing(&mut self, nft: Address, token: U256) -> Result<Option<U256>> {
        Ok(LISTING.entry(nft).entry(token).get(self.host)?.checked_sub(U256::ONE))
    }

    pub(super) fn set_listing(&mut self, nft: Address, token: U256, auction: Option<U256>) -> Result<()> {
        let word = auction.map_or(U256::ZERO, |id| id.saturating_add(U256::ONE));
        Ok(LISTING.entry(nft).entry(token).set(self.host, word)?)
    }
}
