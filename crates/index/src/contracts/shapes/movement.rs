//! A row of `movement`, as a Rust type.

use super::tables::movement;
use crate::{
    OrderKey, Result,
    store::{FromRow, List, Row, named_kinds},
};
use alloy_primitives::{Address, B256, U256};
use shapes_protocol::TokenId;

named_kinds! {
    /// The operation that changed a Shape's backing or its holder.
    MovementCause {
        /// ETH became a Shape.
        Mint = "mint",
        /// The Shape changed hands.
        Transfer = "transfer",
        /// The Shape was absorbed, or absorbed others.
        Compose = "compose",
        /// The Shape gave others back, or was given back.
        Decompose = "decompose",
        /// The Shape was split, or is a child.
        Split = "split",
        /// The Shape became ETH.
        Redeem = "redeem",
        /// The Shape became Black.
        BurnBacking = "burnBacking",
    }
}

/// A change in the backing of one Shape held by one account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Movement {
    /// Its place among all movements.
    pub id: OrderKey,
    /// The holder, as `ownerOf` gives it.
    pub account: Address,
    /// The Shape.
    pub token: TokenId,
    /// Never zero.
    pub delta_units: i64,
    /// The operation.
    pub cause: MovementCause,
    /// The other account that the backing came from or went to, or whoever a redeem paid.
    pub counterparty: Option<Address>,
    /// Its block.
    pub block: u64,
    /// The time of its block.
    pub timestamp: u64,
    /// Its transaction.
    pub tx_hash: B256,
    /// For a mint, the fee in wei.
    pub fee: Option<U256>,
}

impl FromRow for Movement {
    const LIST: &'static List = &movement::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get(movement::ID)?,
            account: row.get(movement::ACCOUNT)?,
            token: row.get(movement::TOKEN)?,
            delta_units: row.get(movement::DELTA_UNITS)?,
            cause: row.get(movement::CAUSE)?,
            counterparty: row.get(movement::COUNTERPARTY)?,
            block: row.get(movement::BLOCK)?,
            timestamp: row.get(movement::TIME)?,
            tx_hash: row.get(movement::TX_HASH)?,
            fee: row.get(movement::FEE)?,
        })
    }
}
