//! For whom a custodian minted each Shape. Shapes' own logs name only the custodian, and a statement needs the payer.

use crate::store::{Field, Table, Unwinding, fields};
use alloy_primitives::Address;
use shapes_protocol::TokenId;

fields! { COLUMNS:
    BLOCK: u64 = Field::hidden("block_number");
    TOKEN: TokenId = Field::hidden("token_id");
    PAYER: Address = Field::hidden("payer");
}

pub(crate) static TABLE: Table = Table {
    name: "custody_mint",
    columns: &[COLUMNS],
    primary_key: &[BLOCK.column, TOKEN.column],
    indexes: &[("payer", "(payer)")],
    unwinding: Unwinding::ByBlock(BLOCK),
};
