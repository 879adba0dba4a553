//! A lot's way through the house: listed, sold or not, and claimed.

use super::{Frame, state::AUCTION_COUNT};
use crate::{
    abi::{IShapeAuctionHouse as I, IShapes as Nft},
    contracts::{
        codec, erc721,
        failure::{Result, require},
    },
    custody::{Auction, check_terms},
};
use alloy_primitives::{Address, U256};

impl Frame<'_> {
    /// Gives the new auction's id.
    pub(super) fn create(&mut self, terms: &I::createAuction_0Call) -> Result<U256> {
        let (nft, token) = (terms.nft, terms.tokenId);
        let holder = self.holder_of_listable(nft, token)?;
        check_terms(terms.duration, terms.extensionWindow, terms.startTime, self.host.block()?.timestamp)?;

        let id = AUCTION_COUNT.get(self.host)?;
        let auction = I::Auction {
            seller: self.message.caller,
            nft,
            tokenId: token,
            startTime: terms.startTime,
            duration: terms.duration,
            extensionWindow: terms.extensionWindow,
            minIncrementBps: terms.minIncrementBps,
            reserveUnits: terms.reserveUnits,
            ..I::Auction::default()
        };
        AUCTION_COUNT.add(self.host, U256::ONE)?;
        self.store_terms(id, &auction)?;
        self.set_listing(nft, token, Some(id))?;
        self.emit(I::AuctionCreated {
            auctionId: id,
            seller: auction.seller,
            nft,
            tokenId: token,
            duration: auction.duration,
            reserveUnits: auction.reserveUnits,
            startTime: auction.startTime,
        })?;

        let house = self.message.address;
        self.transfer_token(nft, holder, house, token)?;
        require(codec::view(self.host, nft, &Nft::ownerOfCall { tokenId: token })? == house, I::LotNotReceived)?;
        Ok(id)
    }

    pub(super) fn settle(&mut self, id: U256) -> Result<()> {
        let mut auction = self.existing_auction(id)?;
        let winner = Auction::from_abi(id, &auction).check_settle(self.host.block()?.timestamp)?;
        auction.settled = true;
        self.store_progress(id, &auction)?;
        self.emit(I::AuctionSettled { auctionId: id, winner, units: auction.highestUnits })
    }

    pub(super) fn cancel(&mut self, id: U256) -> Result<()> {
        let mut auction = self.existing_auction(id)?;
        Auction::from_abi(id, &auction).check_cancel(self.message.caller)?;
        auction.settled = true;
        self.store_progress(id, &auction)?;
        self.emit(I::AuctionCancelled { auctionId: id })
    }

    pub(super) fn claim_lot(&mut self, id: U256) -> Result<()> {
        let to = self.message.caller;
        let mut auction = self.existing_auction(id)?;
        Auction::from_abi(id, &auction).check_claim_lot(to)?;
        auction.lotClaimed = true;
        self.store_progress(id, &auction)?;
        self.set_listing(auction.nft, auction.tokenId, None)?;
        self.emit(I::LotClaimed { auctionId: id, to })?;
        self.transfer_token(auction.nft, self.message.address, to, auction.tokenId)
    }

    /// The holder of a token that the caller must be free to list.
    fn holder_of_listable(&mut self, nft: Address, token: U256) -> Result<Address> {
        require(self.host.has_code(nft)?, I::LotHasNoCode { nft })?;
        let is_erc721 = Nft::supportsInterfaceCall { interfaceId: erc721::INTERFACE_ID.into() };
        require(codec::view(self.host, nft, &is_erc721)?, I::LotNotERC721 { nft })?;
        require(self.listing(nft, token)?.is_none(), I::AuctionAlreadyExistsForToken { nft, tokenId: token })?;

        let caller = self.message.caller;
        let holder = codec::view(self.host, nft, &Nft::ownerOfCall { tokenId: token })?;
        let may_list = holder == caller
            || codec::view(self.host, nft, &Nft::getApprovedCall { tokenId: token })? == caller
            || codec::view(self.host, nft, &Nft::isApprovedForAllCall { owner: holder, operator: caller })?;
        require(may_list, I::NotTokenOwnerOrApproved { nft, tokenId: token, caller })?;
        Ok(holder)
    }
}
