//! Who may take a token, and who can be given one.

use crate::{Client, Error, Result};
use alloy_primitives::{Address, Bytes, FixedBytes, U256};
use alloy_sol_types::SolCall;
use shapes_plan::custody::{Approvals, Lot};
use shapes_protocol::{
    TokenId,
    abi::{IShapePacks::onERC721ReceivedCall, IShapes as I},
};

const ERC_721: FixedBytes<4> = FixedBytes([0x80, 0xac, 0x58, 0xcd]);

impl Client {
    /// Which of an account's Shapes a contract may take already.
    pub fn approvals(&self, account: Address, custodian: Address, ids: &[TokenId]) -> Result<Approvals> {
        let is_operator = self.view(I::isApprovedForAllCall { owner: account, operator: custodian })?;
        let unsure = if is_operator { &[] } else { ids };
        let spenders = self.views(unsure.iter().map(|id| I::getApprovedCall { tokenId: id.0 }))?;
        let shapes = unsure.iter().zip(spenders).filter(|(_, spender)| *spender == custodian).map(|(id, _)| *id);
        Ok(Approvals { is_operator, shapes: shapes.collect(), wants_operator: false })
    }

    /// Fails unless a token of an unknown collection is an ERC-721 token that the account holds.
    pub fn check_holds(&self, account: Address, lot: &Lot) -> Result<()> {
        let Lot { collection, id, .. } = *lot;
        let is_erc_721 = self.has_code(collection)?
            && self.answer_of(collection, I::supportsInterfaceCall { interfaceId: ERC_721 })? == Some(true);
        if !is_erc_721 {
            return Err(Error::NotACollection(collection));
        }
        match self.answer_of(collection, I::ownerOfCall { tokenId: id })? {
            Some(holder) if holder == account => Ok(()),
            holder => Err(Error::TokenNotHeld { collection, id, holder, account }),
        }
    }

    /// Whether a house may take the account's token of any collection.
    pub fn may_take(&self, house: Address, account: Address, lot: &Lot) -> Result<bool> {
        let as_operator = I::isApprovedForAllCall { owner: account, operator: house };
        Ok(self.answer_of(lot.collection, as_operator)? == Some(true)
            || self.answer_of(lot.collection, I::getApprovedCall { tokenId: lot.id })? == Some(house))
    }

    /// Whether a safe transfer of a collection's token from this account would be accepted by the recipient.
    pub fn accepts(&self, recipient: Address, collection: Address, from: Address, id: U256) -> Result<bool> {
        if !self.has_code(recipient)? {
            return Ok(!recipient.is_zero());
        }
        let call = onERC721ReceivedCall { operator: from, from, tokenId: id, data: Bytes::new() };
        let output = self.output_for(collection, recipient, &call)?;
        let answer = output.and_then(|output| onERC721ReceivedCall::abi_decode_returns(&output).ok());
        Ok(answer.is_some_and(|answer| answer == onERC721ReceivedCall::SELECTOR))
    }
}
