//! The end of a pack, and the ways that its Shapes then leave.

use super::{Frame, state::*};
use crate::{
    abi::{IShapePacks as I, IShapes},
    contracts::{
        codec,
        custodian::{Card, ids},
        erc721::HOLDER,
        failure::{Result, require},
    },
    custody::next_claimed,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

impl Frame<'_> {
    pub(super) fn unseal(&mut self, pack: U256, claimant: Address) -> Result<()> {
        self.require_owned(pack)?;
        require(!claimant.is_zero() && claimant != self.message.address, I::InvalidRecipient { recipient: claimant })?;
        self.destroy(pack)?;
        CLAIMANT.entry(pack).set(self.host, claimant)?;
        let count = U256::from(CONTENTS.entry(pack).count(self.host)?);
        self.emit(I::PackUnsealed { packId: pack, owner: self.message.caller, claimant, count })
    }

    pub(super) fn claim(&mut self, pack: U256, max_count: U256) -> Result<()> {
        self.require_claim(pack, max_count)?;
        self.hand_over(pack, max_count, self.message.caller)
    }

    pub(super) fn claim_eth(&mut self, pack: U256, max_count: U256, recipient: Address) -> Result<()> {
        self.require_claim(pack, max_count)?;
        require(!recipient.is_zero(), I::InvalidRecipient { recipient })?;
        let shape_ids = ids(&self.take_from_claim(pack, max_count)?);
        let redeem = IShapes::redeemBatchToCall { tokenIds: shape_ids.clone(), recipient };
        let value = codec::send(self.host, self.contract.shapes, U256::ZERO, &redeem)?;
        self.emit(I::EthClaimed { packId: pack, recipient, shapeIds: shape_ids, valueWei: value })
    }

    pub(super) fn open(&mut self, pack: U256, to: Address) -> Result<()> {
        self.unseal(pack, to)?;
        self.hand_over(pack, U256::MAX, to)
    }

    pub(super) fn redeem(&mut self, pack: U256, recipient: Address) -> Result<()> {
        self.unseal(pack, self.message.caller)?;
        self.claim_eth(pack, U256::MAX, recipient)
    }

    /// A pack must be live and the caller's. An approval is not enough to change one.
    pub(super) fn require_owned(&mut self, pack: U256) -> Result<()> {
        let caller = self.message.caller;
        let holder = HOLDER.entry(pack).get(self.host)?;
        require(!holder.is_zero() && holder == caller, I::NotPackOwner { packId: pack, caller })
    }

    /// Ends a pack that the caller holds. Its list stays.
    pub(super) fn destroy(&mut self, pack: U256) -> Result<()> {
        let holder = self.message.caller;
        self.move_token(pack.into(), holder, Address::ZERO)?;
        TOTAL_SUPPLY.subtract(self.host, U256::ONE)?;
        UNITS.entry(pack).set(self.host, 0)?;
        self.emit(I::Transfer { from: holder, to: Address::ZERO, tokenId: pack })
    }

    fn require_claim(&mut self, pack: U256, max_count: U256) -> Result<()> {
        require(!max_count.is_zero(), I::ZeroQuantity)?;
        let caller = self.message.caller;
        let claimant = CLAIMANT.entry(pack).get(self.host)?;
        require(!claimant.is_zero(), I::NothingToClaim { packId: pack })?;
        require(claimant == caller, I::NotClaimant { packId: pack, caller })
    }

    fn hand_over(&mut self, pack: U256, max_count: U256, to: Address) -> Result<()> {
        let cards = self.take_from_claim(pack, max_count)?;
        self.release(&cards, to)?;
        self.emit(I::ShapesClaimed { packId: pack, to, shapeIds: ids(&cards) })
    }

    /// Strikes the next Shapes from a claim. It reads only those, so a pack of any size can be emptied in stages.
    fn take_from_claim(&mut self, pack: U256, max_count: U256) -> Result<Vec<Card>> {
        let contents = CONTENTS.entry(pack);
        let count = contents.count(self.host)?;
        let mut cards = Vec::new();
        for position in next_claimed(0..count, max_count.saturating_to()) {
            let card = contents.card(position).get(self.host)?;
            PACK_OF.entry(card.id).set(self.host, U256::ZERO)?;
            cards.push(card);
        }
        contents.set_count(self.host, count - cards.len())?;
        if cards.len() == count {
            CLAIMANT.entry(pack).set(self.host, Address::ZERO)?;
        }
        Ok(cards)
    }
}
