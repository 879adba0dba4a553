//! The totals at a block's end. They are a part of that block's row in `block`, and unwind with it.

use crate::store::{Field, fields};
use alloy_primitives::Address;
use shapes_protocol::TokenId;

fields! { COLUMNS:
    pub(crate) SUPPLY: u64 = Field::hidden("total_supply");
    pub(crate) MINTED: u64 = Field::hidden("total_minted");
    pub(crate) BLACK: u64 = Field::hidden("black_count");
    pub(crate) REDEEMABLE_UNITS: u64 = Field::hidden("redeemable_units").in_units();
    pub(crate) BURNED_UNITS: u64 = Field::hidden("burned_units").in_units();
    /// Wei, as a big-endian number without leading zeros.
    pub(crate) PENDING_FEES: Vec<u8> = Field::hidden("pending_fees");
    pub(crate) OWNER_TOKEN: Option<TokenId> = Field::hidden("owner_token");
    pub(crate) OWNER: Option<Address> = Field::hidden("owner_address");
    pub(crate) OWNER_TOKEN_MOVED_AT: u64 = Field::hidden("owner_token_moved_at");
    pub(crate) EDGES: u64 = Field::hidden("edge_count");
}
