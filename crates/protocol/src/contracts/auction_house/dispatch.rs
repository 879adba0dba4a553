//! From calldata to the function that answers it.

use super::{
    Frame, INTERFACE_IDS,
    state::{AUCTION_COUNT, escrow},
};
use crate::{
    abi::IShapeAuctionHouse::{self as I, IShapeAuctionHouseCalls as Calls},
    contracts::{
        codec::{self, answer, done},
        custodian::{ids, units},
        failure::{Abort, Result},
        renderer::ERC165_ID,
    },
    custody::{Auction, MAX_CARDS_PER_BID, MAX_DURATION},
};
use alloc::vec::Vec;
use alloy_primitives::U256;
use alloy_sol_types::SolCall;

impl Frame<'_> {
    pub(super) fn dispatch(&mut self, data: &[u8]) -> Result<Vec<u8>> {
        let (selector, arguments) = codec::function_of::<Calls>(data).ok_or(Abort::EMPTY)?;
        if selector != I::bidCall::SELECTOR {
            codec::refuse_value(self.host)?;
        }
        match codec::decode_call(selector, arguments)? {
            // Operations that move tokens, under the lock.
            Calls::createAuction_0(c) => answer(&c, self.locked(|f| f.create(&c))?),
            Calls::createAuction_1(c) => answer(&c, self.locked(|f| f.create(&without_start_time(&c)))?),
            Calls::bid(c) => done(self.locked(|f| f.bid(c.auctionId, &c.cardIds, c.ethBackingWei))),
            Calls::claimLot(c) => done(self.locked(|f| f.claim_lot(c.auctionId))),
            Calls::withdraw(c) => done(self.locked(|f| f.withdraw(c.auctionId))),
            Calls::claimProceeds(c) => done(self.locked(|f| f.claim_proceeds(c.auctionId))),

            // Operations that call nobody.
            Calls::settle(c) => done(self.settle(c.auctionId)),
            Calls::cancelAuction(c) => done(self.cancel(c.auctionId)),

            // One auction.
            Calls::auctions(c) => answer(&c, self.load_auction(c.auctionId)?),
            Calls::escrowedCards(c) => answer(&c, ids(&escrow(c.auctionId, c.bidder).cards(self.host)?)),
            Calls::bidUnits(c) => answer(&c, units(&escrow(c.auctionId, c.bidder).cards(self.host)?)),
            Calls::minimumBid(c) => {
                let auction = self.existing_auction(c.auctionId)?;
                answer(&c, Auction::from_abi(c.auctionId, &auction).minimum_bid(auction.minIncrementBps))
            }
            Calls::hasAuctionFor(c) => answer(&c, self.listing(c.nft, c.tokenId)?.is_some()),
            Calls::getAuctionFor(c) => {
                let listing = self.listing(c.nft, c.tokenId)?;
                answer(&c, (listing.is_some(), listing.unwrap_or_default()))
            }

            // The whole house.
            Calls::auctionCount(c) => answer(&c, AUCTION_COUNT.get(self.host)?),
            Calls::cardsFor(c) => answer(&c, self.fewest_for(c.backingWei)?),
            Calls::mintCostFor(c) => {
                let counts = self.fewest_for(c.backingWei)?;
                answer(&c, self.quote(&counts)?.total)
            }
            Calls::shapes(c) => answer(&c, self.contract.shapes),
            Calls::MAX_CARDS_PER_BID(c) => answer(&c, U256::from(MAX_CARDS_PER_BID)),
            Calls::MAX_DURATION(c) => answer(&c, MAX_DURATION),
            Calls::onERC721Received(c) => answer(&c, self.accept_token(c.from)?),
            Calls::supportsInterface(c) => {
                let id = u32::from_be_bytes(c.interfaceId.0);
                answer(&c, id == ERC165_ID || INTERFACE_IDS.contains(&id))
            }
        }
    }
}

fn without_start_time(call: &I::createAuction_1Call) -> I::createAuction_0Call {
    I::createAuction_0Call {
        nft: call.nft,
        tokenId: call.tokenId,
        duration: call.duration,
        reserveUnits: call.reserveUnits,
        minIncrementBps: call.minIncrementBps,
        extensionWindow: call.extensionWindow,
        startTime: 0,
    }
}
