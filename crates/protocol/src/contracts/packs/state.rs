//! The contract's storage, beside the slots of `frame`, `custodian` and `erc721`. The layout is our own.

use crate::contracts::{custodian::Card, storage::Slot};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

pub(super) const TOTAL_MINTED: Slot<U256> = Slot::at(2);
pub(super) const TOTAL_SUPPLY: Slot<U256> = Slot::at(3);

// By the id of a pack.
/// The Shapes of a live pack, or what is left of a claim.
pub(super) const CONTENTS: Slot<Vec<Card>> = Slot::at(4);
/// What a live pack is worth, so that adding to a large one need not read its list.
pub(super) const UNITS: Slot<u64> = Slot::at(5);
pub(super) const MINTED_COUNT: Slot<U256> = Slot::at(6);
pub(super) const CREATOR: Slot<Address> = Slot::at(7);
pub(super) const CLAIMANT: Slot<Address> = Slot::at(8);

/// By the id of a Shape.
pub(super) const PACK_OF: Slot<U256> = Slot::at(9);
