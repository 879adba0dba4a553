//! The sample's packs and its auction.
//!
//! Accounts from beyond the ten test accounts send all of this, with Shapes that were minted earlier. So it issues no
//! id, and leaves the test accounts' nonces alone.

use super::Holder;
use alloy_primitives::{Address, U256, address, utils::Unit};
use anyhow::Result;
use serde_json::json;
use shapes_chain::{AUCTION_HOUSE, PACKS};
use shapes_protocol::{
    TokenId,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes},
};

/// Accounts 10 to 12 of the test phrase, so that anyone can act as them.
pub(super) const DEALER: Address = address!("0xBcd4042DE499D14e55001CcbB24a551F3b954096");
const BIDDERS: [Address; 2] =
    [address!("0x71bE63f3384f5fb98995898A86B02Fb2426c5788"), address!("0xFABB0ac9d68B0B445fB7357272Ff202C5651694a")];

/// The dealer starts with two Shapes of each of so many denominations, from the lowest up.
pub(super) const DEALERS_DENOMINATIONS: usize = 6;

const ETHER_FOR_GAS: u64 = 10;
const WEEK: u64 = 7 * 24 * 60 * 60;

/// `customer` gets a pack and a claim. `stock` is the dealer's Shapes, smallest first.
pub(super) fn send(customer: &Holder<'_>, stock: &[TokenId]) -> Result<()> {
    let rpc = customer.rpc;
    let senders = [DEALER, BIDDERS[0], BIDDERS[1]].map(|address| Holder { address, ..*customer });
    for sender in &senders {
        rpc.request("anvil_setBalance", json!([sender.address, Unit::ETHER.wei() * U256::from(ETHER_FOR_GAS)]))?;
        rpc.request("anvil_impersonateAccount", json!([sender.address]))?;
    }
    let [dealer, outbid, leader] = &senders;
    let [ones, fives, tens, fifties, hundreds, five_hundreds]: [_; DEALERS_DENOMINATIONS] =
        std::array::from_fn(|rung| &stock[2 * rung..][..2]);

    dealer.approve_all(PACKS)?;
    dealer.pack(&[five_hundreds[0], hundreds[0], fifties[0], ones[0]], customer.address)?;
    dealer.pack(&[five_hundreds[1], hundreds[1]], dealer.address)?;
    let unsealed = dealer.pack(&[fifties[1], fives[0]], dealer.address)?;
    dealer.send_to(PACKS, Packs::unsealCall { packId: unsealed, claimant: customer.address }, U256::ZERO)?;

    let auction = dealer.list(fives[1])?;
    for (bidder, cards) in [(outbid, &[tens[0]][..]), (leader, &[tens[1], ones[1]])] {
        for card in cards {
            dealer.transfer(*card, bidder.address)?;
        }
        bidder.bid(auction, cards)?;
    }

    for sender in &senders {
        rpc.request("anvil_stopImpersonatingAccount", json!([sender.address]))?;
    }
    Ok(())
}

impl Holder<'_> {
    fn approve_all(&self, operator: Address) -> Result<()> {
        self.send(IShapes::setApprovalForAllCall { operator, approved: true }, U256::ZERO)?;
        Ok(())
    }

    /// Gives the pack's id.
    fn pack(&self, shapes: &[TokenId], to: Address) -> Result<U256> {
        let ids = shapes.iter().map(|id| id.0).collect();
        self.send_to(PACKS, Packs::createPackToCall { shapeIds: ids, mintCounts: vec![0; 9], to }, U256::ZERO)
    }

    /// Gives the auction's id.
    fn list(&self, lot: TokenId) -> Result<U256> {
        self.approve_all(AUCTION_HOUSE)?;
        let terms = House::createAuction_1Call {
            nft: self.node.contracts().shapes,
            tokenId: lot.0,
            duration: WEEK,
            reserveUnits: 6,
            minIncrementBps: 500,
            extensionWindow: 15 * 60,
        };
        self.send_to(AUCTION_HOUSE, terms, U256::ZERO)
    }

    fn bid(&self, auction: U256, cards: &[TokenId]) -> Result<()> {
        self.approve_all(AUCTION_HOUSE)?;
        let ids = cards.iter().map(|id| id.0).collect();
        let bid = House::bidCall { auctionId: auction, cardIds: ids, ethBackingWei: U256::ZERO };
        self.send_to(AUCTION_HOUSE, bid, U256::ZERO)?;
        Ok(())
    }
}
