//! Reading auctions, from houses with start times and without.

use super::{Custodians, bounded, token_ids};
use crate::{Client, Error, Result};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use shapes_plan::custody::{AuctionId, Escrow, Listing, Lot, LotKind};
use shapes_protocol::{
    TokenId,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs},
    custody::{Auction, decode_auction},
};

const UNDECODABLE: Error = Error::Undecodable { function: House::auctionsCall::SIGNATURE };

impl Client {
    fn auction_count(&self, house: Address) -> Result<u64> {
        bounded(house, self.view_at(house, House::auctionCountCall)?)
    }

    /// Whether a house can start an auction later than it is created.
    pub fn has_start_times(&self, house: Address) -> Result<bool> {
        Ok(self.answer_of(house, House::auctionsCall { auctionId: U256::ZERO })?.is_some())
    }

    /// One auction, which must have been created. `genuine` has the packs contracts that are to be believed.
    pub fn listing(&self, house: Address, id: AuctionId, genuine: &Custodians) -> Result<Listing> {
        match self.auction_count(house)? {
            count if id.0 >= count => Err(Error::NoSuchAuction { house, auction: id, count }),
            _ => Ok(self.read_listings(house, &[id], genuine)?.remove(0)),
        }
    }

    /// Every auction of a house, oldest first.
    pub fn listings(&self, house: Address, genuine: &Custodians) -> Result<Vec<Listing>> {
        let ids: Vec<AuctionId> = (0..self.auction_count(house)?).map(AuctionId).collect();
        self.read_listings(house, &ids, genuine)
    }

    fn read_listings(&self, house: Address, ids: &[AuctionId], genuine: &Custodians) -> Result<Vec<Listing>> {
        let input = |&id: &AuctionId| Bytes::from(House::auctionsCall { auctionId: id.into() }.abi_encode());
        let outputs = self.outputs(house, &ids.iter().map(input).collect::<Vec<_>>())?;
        let mut listings = Vec::new();
        for (&id, output) in ids.iter().zip(outputs) {
            let view = output.and_then(|output| decode_auction(&output)).ok_or(UNDECODABLE)?;
            listings.push(Listing {
                house,
                id,
                auction: Auction::from_abi(id.into(), &view),
                lot: self.lot(view.nft, view.tokenId, genuine),
                lot_units: None,
                increment_bps: view.minIncrementBps,
                extension_window: view.extensionWindow,
            });
        }
        self.value_lots(&mut listings)?;
        Ok(listings)
    }

    fn value_lots(&self, listings: &mut [Listing]) -> Result<()> {
        let has_backing = |listing: &&mut Listing| !listing.auction.lot_claimed && listing.lot.kind != LotKind::Unknown;
        let held: Vec<&mut Listing> = listings.iter_mut().filter(has_backing).collect();
        let contents = held.iter().map(|listing| self.shapes_in(&listing.lot)).collect::<Result<Vec<_>>>()?;
        let units = self.units_in_each(contents.iter().map(Vec::as_slice))?;
        for (listing, units) in held.into_iter().zip(units) {
            listing.lot_units = Some(units);
        }
        Ok(())
    }

    /// The Shape that a lot is, or those that it holds.
    pub fn shapes_in(&self, lot: &Lot) -> Result<Vec<TokenId>> {
        match lot.kind {
            LotKind::Pack => Ok(token_ids(self.view_at(lot.collection, Packs::contentsOfCall { packId: lot.id })?)),
            LotKind::Shape | LotKind::Unknown => Ok(lot.shapes()),
        }
    }

    /// The backing in a lot. That of an unknown collection's token is zero.
    pub fn units_in_lot(&self, lot: &Lot) -> Result<u64> {
        let shapes = self.shapes_in(lot)?;
        Ok(self.units_in_each([shapes.as_slice()].into_iter())?.remove(0))
    }

    /// What an account has in one auction.
    pub fn escrow(&self, listing: &Listing, bidder: Address) -> Result<Escrow> {
        Ok(self.escrows(listing.house, &[(listing.id, bidder)])?.remove(0))
    }

    /// What each of these accounts has in each of these auctions.
    pub(super) fn escrows(&self, house: Address, bids: &[(AuctionId, Address)]) -> Result<Vec<Escrow>> {
        let calls = bids.iter().map(|&(id, bidder)| House::escrowedCardsCall { auctionId: id.into(), bidder });
        let cards: Vec<_> = self.views_at(house, calls)?.into_iter().map(token_ids).collect();
        let units = self.units_in_each(cards.iter().map(Vec::as_slice))?;
        Ok(cards.into_iter().zip(units).map(|(cards, units)| Escrow { cards, units }).collect())
    }

    /// Whether a lot's collection refuses to let the house hand it to this account. Only an unknown one can.
    pub fn is_stuck(&self, house: Address, lot: &Lot, account: Address) -> Result<bool> {
        let call = Packs::transferFromCall { from: house, to: account, tokenId: lot.id };
        Ok(lot.kind == LotKind::Unknown && self.output_for(house, lot.collection, &call)?.is_none())
    }
}
