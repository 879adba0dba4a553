//! What only the admin may do.

use super::{Frame, state::*};
use crate::{
    abi::{IShapeCollection, IShapes as I},
    contracts::{
        auction_house, codec, collection,
        failure::{Abort, Result, require},
        renderer,
    },
    events,
};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;

/// A contract that Shapes only points at.
#[derive(Clone, Copy)]
pub(super) enum Pointer {
    Positions,
    Market,
}

impl Frame<'_> {
    pub(super) fn as_admin(&mut self, action: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let account = self.message.caller;
        require(ADMIN.get(self.host)? == account, I::AdminUnauthorizedAccount { account })?;
        action(self)
    }

    pub(super) fn transfer_admin(&mut self, admin: Address) -> Result<()> {
        require(!admin.is_zero(), I::AdminInvalidAdmin { admin })?;
        self.replace_admin(admin)
    }

    pub(super) fn replace_admin(&mut self, admin: Address) -> Result<()> {
        ADMIN.set(self.host, admin)?;
        self.emit(I::AdminTransferred { previousAdmin: self.message.caller, newAdmin: admin })
    }

    pub(super) fn set_fee_recipient(&mut self, recipient: Address) -> Result<()> {
        let previous = FEE_RECIPIENT.get(self.host)?;
        self.store_fee_recipient(recipient)?;
        self.emit(I::FeeRecipientUpdated { previousRecipient: previous, newRecipient: recipient })
    }

    pub(super) fn store_fee_recipient(&mut self, recipient: Address) -> Result<()> {
        require(!recipient.is_zero() && recipient != self.message.address, I::AdminInvalidFeeRecipient { recipient })?;
        Ok(FEE_RECIPIENT.set(self.host, recipient)?)
    }

    pub(super) fn set_mint_fee(&mut self, fee: U256) -> Result<()> {
        let previous = MINT_FEE.get(self.host)?;
        self.store_mint_fee(fee)?;
        self.emit(I::MintFeeUpdated { previousFee: previous, newFee: fee })
    }

    pub(super) fn store_mint_fee(&mut self, fee: U256) -> Result<()> {
        require(fee <= self.ladder.unit(), I::MintFeeAboveCap { fee })?;
        Ok(MINT_FEE.set(self.host, fee)?)
    }

    pub(super) fn set_renderer(&mut self, renderer: Address) -> Result<()> {
        self.require_presentation_unlocked()?;
        for id in renderer::INTERFACE_IDS {
            require(self.supports(renderer, id)?, I::UnsupportedRenderer { renderer })?;
        }
        RENDERER.set(self.host, renderer)?;
        let events = events::set_renderer(renderer, self.total_minted()?);
        self.emit_all(events)
    }

    pub(super) fn set_collection(&mut self, collection: Address) -> Result<()> {
        self.require_presentation_unlocked()?;
        let is_ours = self.supports(collection, collection::INTERFACE_ID)?
            && codec::view(self.host, collection, &IShapeCollection::shapesCall)? == self.message.address;
        require(is_ours, I::UnsupportedCollection { collection })?;
        COLLECTION.set(self.host, collection)?;
        let events = events::set_collection(collection, self.total_minted()?);
        self.emit_all(events)
    }

    pub(super) fn lock_presentation(&mut self) -> Result<()> {
        self.require_presentation_unlocked()?;
        let event = I::PresentationLocked { collection: self.collection()?, renderer: RENDERER.get(self.host)? };
        PRESENTATION_LOCKED.set(self.host, true)?;
        self.emit(event)
    }

    pub(super) fn refresh_metadata(&mut self) -> Result<()> {
        let events = events::refresh_metadata(self.total_minted()?);
        self.emit_all(events)
    }

    pub(super) fn set_pointer(&mut self, number: u8, target: Address) -> Result<()> {
        let pointer = self.unlocked_pointer(number)?;
        let interfaces: &[u32] = match pointer {
            Pointer::Positions => &[0x46f9_6023],
            Pointer::Market => &auction_house::INTERFACE_IDS,
        };
        require(target.is_zero() || self.supports_any(target, interfaces)?, I::InvalidPointerTarget)?;
        POINTER_TARGET.entry(pointer as u64).set(self.host, target)?;
        match pointer {
            Pointer::Positions => self.emit(I::PositionsSet { positions: target }),
            Pointer::Market => self.emit(I::MarketSet { market: target }),
        }
    }

    pub(super) fn lock_pointer(&mut self, number: u8) -> Result<()> {
        let pointer = self.unlocked_pointer(number)?;
        POINTER_LOCKED.entry(pointer as u64).set(self.host, true)?;
        let (target, _) = self.pointer(pointer)?;
        match pointer {
            Pointer::Positions => self.emit(I::PositionsLocked { positions: target }),
            Pointer::Market => self.emit(I::MarketLocked { market: target }),
        }
    }

    /// A pointer's target, and whether the pointer is locked.
    pub(super) fn pointer(&mut self, pointer: Pointer) -> Result<(Address, bool)> {
        let key = pointer as u64;
        let target = POINTER_TARGET.entry(key).get(self.host)?;
        let is_locked = POINTER_LOCKED.entry(key).get(self.host)?;
        Ok((target, is_locked))
    }

    fn unlocked_pointer(&mut self, number: u8) -> Result<Pointer> {
        let pointer = match number {
            0 => Pointer::Positions,
            1 => Pointer::Market,
            _ => return Err(Abort::with(I::InvalidPointer)),
        };
        let (_, is_locked) = self.pointer(pointer)?;
        require(!is_locked, I::PointerIsLocked)?;
        Ok(pointer)
    }

    fn require_presentation_unlocked(&mut self) -> Result<()> {
        require(!PRESENTATION_LOCKED.get(self.host)?, I::PresentationIsLocked)
    }

    fn total_minted(&mut self) -> Result<u64> {
        Ok(TOTAL_MINTED.get(self.host)?.saturating_to())
    }

    fn supports_any(&mut self, target: Address, interfaces: &[u32]) -> Result<bool> {
        for interface in interfaces {
            if self.supports(target, *interface)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Asks a contract, by ERC-165, whether it has an interface.
    fn supports(&mut self, target: Address, interface: u32) -> Result<bool> {
        if !self.host.has_code(target)? {
            return Ok(false);
        }
        let question = I::supportsInterfaceCall { interfaceId: interface.into() };
        let reply = codec::try_view(self.host, target, question.abi_encode())?;
        Ok(reply.success && codec::decode_result::<I::supportsInterfaceCall>(&reply.data)?)
    }
}
