//! Shapes in the hands of their holders.

use super::Frame;
use crate::{
    Shape, Token, TokenId,
    abi::IShapes as I,
    contracts::failure::{Result, require},
};
use alloy_primitives::Address;

impl Frame<'_> {
    /// The state of a token that must be live.
    pub(super) fn live(&mut self, id: impl Into<TokenId>) -> Result<Shape> {
        let id = id.into();
        self.holder(id)?;
        Ok(self.load_token(id)?.shape)
    }

    /// A live token that the caller holds. An approval is not enough to spend one.
    pub(super) fn held(&mut self, id: TokenId) -> Result<Token> {
        let caller = self.message.caller;
        require(self.holder(id)? == caller, I::NotShapeOwner { tokenId: id.0, caller })?;
        self.load_token(id)
    }

    /// Takes a token from the caller. The operation emits the event.
    pub(super) fn destroy(&mut self, id: TokenId) -> Result<()> {
        self.move_token(id, self.message.caller, Address::ZERO)
    }

    /// Hands over tokens that have no holder, one at a time, so a receiver sees only those delivered so far.
    pub(super) fn deliver(&mut self, to: Address, tokens: &[Token]) -> Result<()> {
        for token in tokens {
            self.deliver_one(to, token.id)?;
        }
        Ok(())
    }
}
