//! Holders, approvals and transfers, which Shapes and packs share.

use super::{
    Call, codec,
    failure::{Abort, Result, require},
    frame::Frame,
    renderer::ERC165_ID,
    storage::Slot,
};
use crate::{TokenId, abi::IShapes as I, events};
use alloy_primitives::{Address, Bytes, IntoLogData, Selector, U256};
use alloy_sol_types::{SolCall, sol};

sol! {
    function onERC721Received(address operator, address from, uint256 tokenId, bytes data) returns (bytes4);
}

pub(super) const INTERFACE_ID: u32 = 0x80ac_58cd;

/// The standards that both tokens follow.
const STANDARD_INTERFACE_IDS: [u32; 6] = [
    ERC165_ID,
    INTERFACE_ID,
    0x5b5e_139f, // ERC-721 metadata
    0x2a55_205a, // ERC-2981
    0x4906_4906, // ERC-4906
    0x8849_5fe7, // `valueOf` and `burn`
];

// Mappings, at slots that each token's own storage leaves free.
pub(super) const HOLDER: Slot<Address> = Slot::at(21);
const BALANCE: Slot<U256> = Slot::at(22);
const APPROVED: Slot<Address> = Slot::at(23);
pub(super) const OPERATOR: Slot<bool> = Slot::at(24);

/// A contract that is an ERC-721 token.
pub(super) trait Erc721 {}

/// Answers `supportsInterface` for a token that has these interfaces beside the standard ones.
pub(super) fn supports(interface: Selector, own_ids: &[u32]) -> bool {
    let id = u32::from_be_bytes(interface.0);
    STANDARD_INTERFACE_IDS.contains(&id) || own_ids.contains(&id)
}

impl<C: Erc721> Frame<'_, C> {
    /// The holder of a token that must be live.
    pub(super) fn holder(&mut self, id: TokenId) -> Result<Address> {
        let holder = HOLDER.entry(id.0).get(self.host)?;
        require(!holder.is_zero(), I::ERC721NonexistentToken { tokenId: id.0 })?;
        Ok(holder)
    }

    pub(super) fn balance(&mut self, owner: Address) -> Result<U256> {
        require(!owner.is_zero(), I::ERC721InvalidOwner { owner })?;
        Ok(BALANCE.entry(owner).get(self.host)?)
    }

    /// Who is approved for a token that must be live.
    pub(super) fn approved(&mut self, id: TokenId) -> Result<Address> {
        self.holder(id)?;
        Ok(APPROVED.entry(id.0).get(self.host)?)
    }

    /// Hands over a token that has no holder.
    pub(super) fn deliver_one(&mut self, to: Address, id: TokenId) -> Result<()> {
        self.check_recipient(to, id)?;
        self.move_token(id, Address::ZERO, to)?;
        self.host.log(events::delivery(to, id).into_log_data())?;
        self.check_receiver(Address::ZERO, to, id, Bytes::new())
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
