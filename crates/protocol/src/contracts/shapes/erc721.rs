//! Holders, approvals and transfers.

use super::{
    Frame,
    state::{APPROVED, BALANCE, HOLDER, OPERATOR},
};
use crate::{
    Shape, Token, TokenId,
    abi::IShapes as I,
    contracts::{
        Call, codec,
        failure::{Abort, Result, require},
    },
    events,
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, sol};

sol! {
    function onERC721Received(address operator, address from, uint256 tokenId, bytes data) returns (bytes4);
}

impl Frame<'_> {
    /// The holder of a token that must be live.
    pub(super) fn holder(&mut self, id: TokenId) -> Result<Address> {
        let holder = HOLDER.entry(id.0).get(self.host)?;
        require(!holder.is_zero(), I::ERC721NonexistentToken { tokenId: id.0 })?;
        Ok(holder)
    }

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
            self.check_recipient(to, token.id)?;
            self.move_token(token.id, Address::ZERO, to)?;
            self.emit_all([events::delivery(to, token.id)])?;
            self.check_receiver(Address::ZERO, to, token.id, Bytes::new())?;
        }
        Ok(())
    }

    pub(super) fn transfer(&mut self, from: Address, to: Address, id: TokenId) -> Result<()> {
        self.check_recipient(to, id)?;
        let holder = self.holder(id)?;
        let operator = self.message.caller;
        let allowed =
            !operator.is_zero() && (self.acts_for(holder)? || APPROVED.entry(id.0).get(self.host)? == operator);
        require(allowed, I::ERC721InsufficientApproval { operator, tokenId: id.0 })?;
        require(from == holder, I::ERC721IncorrectOwner { sender: from, tokenId: id.0, owner: holder })?;
        self.move_token(id, from, to)?;
        self.emit(I::Transfer { from, to, tokenId: id.0 })
    }

    pub(super) fn safe_transfer(&mut self, from: Address, to: Address, id: TokenId, data: Bytes) -> Result<()> {
        self.transfer(from, to, id)?;
        self.check_receiver(from, to, id, data)
    }

    pub(super) fn approve(&mut self, approved: Address, id: TokenId) -> Result<()> {
        let owner = self.holder(id)?;
        require(self.acts_for(owner)?, I::ERC721InvalidApprover { approver: self.message.caller })?;
        APPROVED.entry(id.0).set(self.host, approved)?;
        self.emit(I::Approval { owner, approved, tokenId: id.0 })
    }

    pub(super) fn set_operator(&mut self, operator: Address, approved: bool) -> Result<()> {
        let owner = self.message.caller;
        require(!operator.is_zero(), I::ERC721InvalidOperator { operator })?;
        OPERATOR.entry(owner).entry(operator).set(self.host, approved)?;
        self.emit(I::ApprovalForAll { owner, operator, approved })
    }

    pub(super) fn move_token(&mut self, id: TokenId, from: Address, to: Address) -> Result<()> {
        if !from.is_zero() {
            APPROVED.entry(id.0).set(self.host, Address::ZERO)?;
            BALANCE.entry(from).subtract(self.host, U256::ONE)?;
        }
        if !to.is_zero() {
            BALANCE.entry(to).add(self.host, U256::ONE)?;
        }
        Ok(HOLDER.entry(id.0).set(self.host, to)?)
    }

    /// Whether the caller is this holder, or one of its operators.
    fn acts_for(&mut self, holder: Address) -> Result<bool> {
        let caller = self.message.caller;
        Ok(caller == holder || OPERATOR.entry(holder).entry(caller).get(self.host)?)
    }

    fn check_recipient(&self, to: Address, id: TokenId) -> Result<()> {
        require(!to.is_zero(), I::ERC721InvalidReceiver { receiver: to })?;
        require(to != self.message.address, I::SelfCustodyRejected { tokenId: id.0 })
    }

    fn check_receiver(&mut self, from: Address, to: Address, id: TokenId, data: Bytes) -> Result<()> {
        if !self.host.has_code(to)? {
            return Ok(());
        }
        let call = onERC721ReceivedCall { operator: self.message.caller, from, tokenId: id.0, data };
        let reply = self.host.call(Call { to, data: call.abi_encode().into(), ..Call::default() })?;
        if !reply.success && !reply.data.is_empty() {
            return Err(Abort::with_data(reply.data));
        }
        let accepted = reply.success
            && codec::decode_result::<onERC721ReceivedCall>(&reply.data)? == onERC721ReceivedCall::SELECTOR;
        require(accepted, I::ERC721InvalidReceiver { receiver: to })
    }
}
