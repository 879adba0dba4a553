//! The tables that all custodians share, and the lists over both kinds.
//!
//! What can change is kept in *versions*: a new row from each block that changed it. So nothing is updated in place.

pub mod account;
pub(crate) mod activity;
pub(crate) mod custodian_block;
pub(crate) mod custody_mint;
pub(crate) mod handover;
pub mod held_shape;

use crate::store::Table;
use alloy_primitives::Address;
use std::fmt::Display;

pub(crate) const ALL: &[&Table] =
    &[&held_shape::TABLE, &activity::TABLE, &custodian_block::TABLE, &custody_mint::TABLE, &handover::TABLE];

/// Ids repeat from one contract to the next, so a row's has both.
pub fn row_id(contract: Address, id: impl Display) -> String {
    format!("{contract:#x}-{id}")
}
