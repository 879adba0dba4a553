//! Cards into an escrow, and out of it to their bidder or to the seller.

use super::{Frame, state::escrow};
use crate::{
    abi::IShapeAuctionHouse as I,
    contracts::{
        custodian::{Card, units},
        failure::{Result, require},
    },
    custody::{Auction, check_card_count},
};
use alloc::vec::Vec;
use alloy_primitives::U256;

impl Frame<'_> {
    pub(super) fn bid(&mut self, id: U256, card_ids: &[U256], backing: U256) -> Result<()> {
        let bidder = self.message.caller;
        let now = self.host.block()?.timestamp;
        // Only Shapes is called below, and it calls no stranger on these paths, so the auction cannot change meanwhile.
        let mut auction = self.existing_auction(id)?;
        let before = Auction::from_abi(id, &auction);
        before.check_bid(bidder, now)?;
        require(!card_ids.is_empty() || !backing.is_zero(), I::EmptyBid)?;
        if backing.is_zero() {
            self.require_payment(U256::ZERO)?;
        }

        let escrow = escrow(id, bidder);
        let earlier = escrow.cards(self.host)?;
        let count_before_mint = U256::from(earlier.len() + card_ids.len());
        check_card_count(count_before_mint)?;
        let mut added = self.pull(card_ids, |id| I::WorthlessCard { tokenId: id })?;
        if !backing.is_zero() {
            added.extend(self.mint_cards(backing, count_before_mint)?);
            self.emit(I::BidCardsMinted { auctionId: id, bidder, backingWei: backing })?;
        }
        escrow.extend(self.host, &added)?;

        let total = units(&earlier) + units(&added);
        before.check_amount(total, auction.minIncrementBps)?;
        auction.endTime = before.end_time_after_bid(now, auction.extensionWindow);
        auction.highestUnits = total;
        auction.highestBidder = bidder;
        self.store_progress(id, &auction)?;
        self.emit(I::BidPlaced { auctionId: id, bidder, units: total, endTime: auction.endTime })
    }

    pub(super) fn withdraw(&mut self, id: U256) -> Result<()> {
        let bidder = self.message.caller;
        let auction = Auction::from_abi(id, &self.existing_auction(id)?);
        let cards = escrow(id, bidder).take_all(self.host)?;
        auction.check_withdraw(bidder, cards.len())?;
        self.release(&cards, bidder)?;
        self.emit(I::BidWithdrawn { auctionId: id, bidder, cardCount: U256::from(cards.len()) })
    }

    pub(super) fn claim_proceeds(&mut self, id: U256) -> Result<()> {
        let seller = self.message.caller;
        let auction = Auction::from_abi(id, &self.existing_auction(id)?);
        let cards = escrow(id, auction.highest_bidder.unwrap_or_default()).take_all(self.host)?;
        auction.check_claim_proceeds(seller, cards.len())?;
        self.release(&cards, seller)?;
        self.emit(I::ProceedsClaimed { auctionId: id, seller, cardCount: U256::from(cards.len()) })
    }

    /// Mints the fewest cards for the ETH of a bid, whose escrow has `other_cards` besides.
    fn mint_cards(&mut self, backing: U256, other_cards: U256) -> Result<Vec<Card>> {
        let counts = self.fewest_for(backing)?;
        let quote = self.quote(&counts)?;
        self.require_payment(quote.total)?;
        check_card_count(other_cards.saturating_add(quote.shape_count))?;
        self.mint_into_custody(&counts)
    }
}
