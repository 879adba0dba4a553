//! Where a token is that a packs contract or a house holds, and whose it is.

use super::{CustodianKind, Custodians};
use crate::{Client, Result};
use alloy_primitives::Address;
use shapes_plan::custody::{AuctionId, Listing, Lot, PackHolder, PackId};
use shapes_protocol::{TokenId, abi::IShapePacks as Packs};
use std::fmt;

/// Where a token is in custody. Each address is that of the account whose it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's text says what it means")]
pub enum Place {
    Pack(PackId, Address),
    Claim(PackId, Address),
    Lot(AuctionId, Address),
    Bid(AuctionId, Address),
    Proceeds(AuctionId, Address),
    /// A house names no bidder but the leader, so only its logs tell these two apart.
    OutbidOrStranded,
    Stranded,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pack(pack, owner) => write!(f, "in pack {pack}, which {owner} holds"),
            Self::Claim(pack, claimant) => write!(f, "in the unsealed pack {pack}, for {claimant} to claim"),
            Self::Lot(auction, account) => write!(f, "the lot of auction {auction}, and belongs to {account}"),
            Self::Bid(auction, bidder) => write!(f, "in the leading bid of auction {auction}, by {bidder}"),
            Self::Proceeds(auction, seller) => {
                write!(f, "in the proceeds of auction {auction}, for {seller} to collect")
            }
            Self::OutbidOrStranded => f.write_str("in an auction house, as the card of an outbid bidder or stranded"),
            Self::Stranded => f.write_str("stranded for good, since it was sent to a contract unasked"),
        }
    }
}

fn as_lot(lot: Lot, listings: &[Listing]) -> Option<Place> {
    let listing = listings.iter().find(|it| it.lot == lot && !it.auction.lot_claimed)?;
    Some(Place::Lot(listing.id, listing.auction.lot_recipient()))
}

impl Client {
    /// Where a Shape is, if its holder is one of these genuine contracts.
    pub fn place_of_shape(&self, id: TokenId, holder: Address, genuine: &Custodians) -> Result<Option<Place>> {
        match genuine.kind_of(holder) {
            Some(CustodianKind::Packs) => self.place_in_packs(id, holder).map(Some),
            Some(CustodianKind::House) => self.place_in_house(id, holder, genuine).map(Some),
            None => Ok(None),
        }
    }

    /// Where a pack is, if its owner is one of these genuine contracts.
    pub fn place_of_pack(
        &self,
        contract: Address,
        id: PackId,
        owner: Address,
        genuine: &Custodians,
    ) -> Result<Option<Place>> {
        let listings = match genuine.kind_of(owner) {
            Some(CustodianKind::House) => self.listings(owner, genuine)?,
            Some(CustodianKind::Packs) => Vec::new(),
            None => return Ok(None),
        };
        Ok(as_lot(self.lot(contract, id.into(), genuine), &listings).or(Some(Place::Stranded)))
    }

    fn place_in_packs(&self, id: TokenId, contract: Address) -> Result<Place> {
        let pack = PackId(self.view_at(contract, Packs::packOfCall { shapeId: id.0 })?.saturating_to());
        Ok(match self.pack_holders(contract, &[pack])?[0] {
            PackHolder::Owner(owner) => Place::Pack(pack, owner),
            PackHolder::Claimant(claimant) => Place::Claim(pack, claimant),
            PackHolder::Nobody => Place::Stranded,
        })
    }

    fn place_in_house(&self, id: TokenId, house: Address, genuine: &Custodians) -> Result<Place> {
        let listings = self.listings(house, genuine)?;
        if let Some(place) = as_lot(self.lot(self.address, id.0, genuine), &listings) {
            return Ok(place);
        }
        let led: Vec<_> = listings.iter().filter_map(|it| Some((it, it.auction.highest_bidder?))).collect();
        let escrows = self.escrows(house, &led.iter().map(|(it, leader)| (it.id, *leader)).collect::<Vec<_>>())?;
        Ok(match led.into_iter().zip(escrows).find(|(_, escrow)| escrow.cards.contains(&id)) {
            Some(((listing, _), _)) if listing.auction.settled => Place::Proceeds(listing.id, listing.auction.seller),
            Some(((listing, leader), _)) => Place::Bid(listing.id, leader),
            None => Place::OutbidOrStranded,
        })
    }
}
