//! The reverts of a packs contract and of a house, in plain words. Errors that Shapes has too are worded as its own.

use super::error::describe_refusal;
use crate::amount::ether;
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolInterface;
use shapes_protocol::{
    Ladder,
    abi::{IShapeAuctionHouse::IShapeAuctionHouseErrors as House, IShapePacks::IShapePacksErrors as Packs},
    custody::CustodyRefusal as Rule,
};

const UNSOLICITED: &str =
    "the recipient is a packs contract or an auction house, which takes no Shape by transfer; choose another";

fn worthless(id: U256) -> String {
    format!("Shape #{id} is Black: it holds no ETH, so it can be neither packed nor bid; leave it out")
}

fn not_whole_units(wei: U256) -> String {
    format!("no Shapes add up to {} ETH; give a multiple of the smallest", ether(wei))
}

fn unnamed(contract: &str, name: Option<&str>) -> String {
    format!("the {contract} refused with {}; preview again", name.unwrap_or("an unknown error"))
}

fn not_held_by(caller: Address, what: &str) -> String {
    format!("{caller} does not hold {what}; use the account that does")
}

pub(crate) fn explain_packs_error(error: &Packs) -> String {
    match error {
        Packs::NotPackOwner(e) => not_held_by(e.caller, &format!("pack {}", e.packId)),
        Packs::NotClaimant(e) => not_held_by(e.caller, &format!("the claim to pack {}", e.packId)),
        Packs::NothingToClaim(e) => format!("pack {} is still sealed, or has nothing left; check the id", e.packId),
        Packs::CannotMergePackIntoItself(e) => format!("pack {} cannot be merged into itself; name it once", e.packId),
        Packs::NoSourcePacks(_) => "a merge needs at least two packs; the first one survives".into(),
        Packs::NoShapes(_) => "nothing would go into the pack; name Shapes, or mint some".into(),
        Packs::PackBelowMinimum(e) => {
            format!("a pack must hold at least {} ETH, not {} ETH; put more in", ether(e.minimum), ether(e.valueWei))
        }
        Packs::WorthlessShape(e) => worthless(e.shapeId),
        Packs::NotAUnitMultiple(e) => not_whole_units(e.amountWei),
        Packs::UnsolicitedToken(_) => UNSOLICITED.into(),
        other => unnamed("packs contract", Packs::name_by_selector(other.selector())),
    }
}

pub(crate) fn explain_house_error(error: &House, ladder: Ladder) -> String {
    let rule = match error {
        House::AuctionAlreadySettled(e) => Rule::AuctionAlreadySettled(e.auctionId),
        House::AuctionOver(e) => Rule::AuctionOver(e.auctionId),
        House::AuctionStillRunning(e) => Rule::AuctionStillRunning(e.auctionId),
        House::BidTooLow(e) => Rule::BidTooLow { provided: e.provided, required: e.required },
        House::DurationOutOfRange(_) => Rule::DurationOutOfRange,
        House::ExtensionWindowTooLong(_) => Rule::ExtensionWindowTooLong,
        House::InvalidAuction(_) => Rule::InvalidAuction,
        House::LotAlreadyClaimed(e) => Rule::LotAlreadyClaimed(e.auctionId),
        House::NotLotRecipient(e) => Rule::NotLotRecipient { auction: e.auctionId, caller: e.caller },
        House::NotStarted(e) => Rule::NotStarted { auction: e.auctionId, start_time: e.startTime },
        House::NothingToWithdraw(e) => Rule::NothingToWithdraw { auction: e.auctionId, bidder: e.bidder },
        House::SellerCannotBid(_) => Rule::SellerCannotBid,
        House::StartTooFar(_) => Rule::StartTooFar,
        House::TooManyCards(e) => Rule::TooManyCards(e.provided),
        other => return explain_without_rule(other),
    };
    format!("{}; look at the auction as it is now, and preview again", describe_refusal(rule, ladder))
}

fn explain_without_rule(error: &House) -> String {
    match error {
        House::AuctionNotFound(e) => format!("the house has no auction {}; check the id", e.auctionId),
        House::AuctionAlreadyExistsForToken(e) => {
            format!("token {} of {} is in an auction already; collect it from that one first", e.tokenId, e.nft)
        }
        House::EmptyBid(_) => "the bid adds nothing to the escrow; bid more".into(),
        House::LotHasNoCode(e) => format!("{} is not a contract; check the collection's address", e.nft),
        House::LotNotERC721(e) => format!("{} is not an ERC-721 collection; check its address", e.nft),
        House::LotNotReceived(_) => {
            "the collection did not hand the lot to the house, so it cannot be sold there".into()
        }
        House::NotTokenOwnerOrApproved(e) => not_held_by(e.caller, &format!("token {} of {}", e.tokenId, e.nft)),
        House::WorthlessCard(e) => worthless(e.tokenId),
        House::NotAUnitMultiple(e) => not_whole_units(e.backingWei),
        House::UnsolicitedToken(_) => UNSOLICITED.into(),
        other => unnamed("auction house", House::name_by_selector(other.selector())),
    }
}
