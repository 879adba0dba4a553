//! From calldata to the function that answers it.

use super::{Frame, state::*};
use crate::{
    abi::IShapePacks::{self as I, IShapePacksCalls as Calls},
    contracts::{
        codec::{self, answer, answer_text, done},
        custodian::ids,
        erc721::{self, HOLDER, OPERATOR},
        failure::{Abort, Result},
    },
    custody::MIN_PACK_UNITS,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;

const PAYABLE: [[u8; 4]; 3] = [I::createPackCall::SELECTOR, I::createPackToCall::SELECTOR, I::addToPackCall::SELECTOR];

/// The published ids of the contract's own interfaces.
const INTERFACE_IDS: [u32; 2] = [0x0da1_0861, 0xd534_46fc];

impl Frame<'_> {
    pub(super) fn dispatch(&mut self, data: &[u8]) -> Result<Vec<u8>> {
        let (selector, arguments) =
            codec::function_of::<Calls>(data).ok_or_else(|| Abort::with(I::DirectDepositRejected))?;
        if !PAYABLE.contains(&selector) {
            codec::refuse_value(self.host)?;
        }
        let caller = self.message.caller;
        match codec::decode_call(selector, arguments)? {
            // Operations, under the lock.
            Calls::createPack(c) => answer(&c, self.locked(|f| f.create(&c.shapeIds, &c.mintCounts, caller))?),
            Calls::createPackTo(c) => answer(&c, self.locked(|f| f.create(&c.shapeIds, &c.mintCounts, c.to))?),
            Calls::addToPack(c) => done(self.locked(|f| f.add(c.packId, &c.shapeIds, &c.mintCounts))),
            Calls::mergePacks(c) => done(self.locked(|f| f.merge(c.targetPackId, &c.sourcePackIds))),
            Calls::unseal(c) => done(self.locked(|f| f.unseal(c.packId, c.claimant))),
            Calls::claim(c) => done(self.locked(|f| f.claim(c.packId, c.maxCount))),
            Calls::claimEth(c) => done(self.locked(|f| f.claim_eth(c.packId, c.maxCount, c.recipient))),
            Calls::open(c) => done(self.locked(|f| f.open(c.packId, caller))),
            Calls::openTo(c) => done(self.locked(|f| f.open(c.packId, c.to))),
            Calls::redeem(c) => done(self.locked(|f| f.redeem(c.packId, caller))),
            Calls::redeemTo(c) => done(self.locked(|f| f.redeem(c.packId, c.recipient))),
            Calls::burn(c) => done(self.locked(|f| f.redeem(c.packId, caller))),

            // ERC-721.
            Calls::transferFrom(c) => done(self.transfer(c.from, c.to, c.tokenId.into())),
            Calls::safeTransferFrom_0(c) => done(self.safe_transfer(c.from, c.to, c.tokenId.into(), Bytes::new())),
            Calls::safeTransferFrom_1(c) => done(self.safe_transfer(c.from, c.to, c.tokenId.into(), c.data)),
            Calls::approve(c) => done(self.approve(c.to, c.tokenId.into())),
            Calls::setApprovalForAll(c) => done(self.set_operator(c.operator, c.approved)),
            Calls::ownerOf(c) => answer(&c, self.holder(c.tokenId.into())?),
            Calls::balanceOf(c) => answer(&c, self.balance(c.owner)?),
            Calls::getApproved(c) => answer(&c, self.approved(c.tokenId.into())?),
            Calls::isApprovedForAll(c) => answer(&c, OPERATOR.entry(c.owner).entry(c.operator).get(self.host)?),
            Calls::name(_) => answer_text("Shape Packs"),
            Calls::symbol(_) => answer_text("PACK"),
            Calls::tokenURI(c) => answer_text(self.token_uri(c.tokenId)?),
            Calls::royaltyInfo(c) => answer(&c, (Address::ZERO, U256::ZERO)),
            Calls::supportsInterface(c) => answer(&c, erc721::supports(c.interfaceId, &INTERFACE_IDS)),
            Calls::onERC721Received(c) => answer(&c, self.accept_token(c.from)?),

            // One pack.
            Calls::exists(c) => answer(&c, !HOLDER.entry(c.packId).get(self.host)?.is_zero()),
            Calls::valueOf(c) => answer(&c, self.value(c.packId)?),
            Calls::makeupOf(c) => answer(&c, self.pack_state(c.packId)?.counts),
            Calls::packState(c) => answer(&c, self.pack_state(c.packId)?),
            Calls::contentsOf(c) => answer(&c, ids(&CONTENTS.entry(c.packId).cards(self.host)?)),
            Calls::claimantOf(c) => answer(&c, CLAIMANT.entry(c.packId).get(self.host)?),
            Calls::creatorOf(c) => answer(&c, CREATOR.entry(c.packId).get(self.host)?),
            Calls::packOf(c) => answer(&c, PACK_OF.entry(c.shapeId).get(self.host)?),

            // The whole contract.
            Calls::totalMinted(c) => answer(&c, TOTAL_MINTED.get(self.host)?),
            Calls::totalSupply(c) => answer(&c, TOTAL_SUPPLY.get(self.host)?),
            Calls::shapes(c) => answer(&c, self.contract.shapes),
            Calls::MIN_PACK_VALUE(c) => answer(&c, self.ladder.units_to_wei(MIN_PACK_UNITS)),
            Calls::quoteMint(c) => answer(&c, self.quote_mint(&c.mintCounts)?),
            Calls::defaultMakeup(c) => answer(&c, self.default_makeup(c.backingWei)?),
        }
    }
}
