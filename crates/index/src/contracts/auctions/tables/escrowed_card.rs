//! Every Shape that a transaction has brought to the primary house, whatever the cause.

use crate::{
    custody::{CustodianKind, guard_primary},
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::B256;
use shapes_protocol::{Denomination, TokenId};

fields! { COLUMNS:
    ID: String = Field::shown("id", "id").unique().in_lower_case();
    TX_HASH: B256 = Field::shown("txHash", "tx_hash");
    TOKEN: TokenId = Field::shown("tokenId", "token_id");
    DENOMINATION: Denomination = Field::shown("denomIndex", "denom_index");
    BLOCK: u64 = Field::hidden("block_number");
}

pub(crate) static TABLE: Table = Table {
    name: "escrowed_card",
    columns: &[COLUMNS],
    primary_key: &[BLOCK.column, ID.column],
    indexes: &[("id", "(id)"), ("transaction", "(tx_hash)"), ("token", "(token_id)")],
    unwinding: Unwinding::ByBlock(BLOCK),
};

/// The cards, each with the denomination that it had then.
pub const LIST: List = List::new("escrowedCard", &[COLUMNS], |_| TABLE.name.into())
    .guarded_by(|snapshot, _| guard_primary(snapshot, CustodianKind::AuctionHouse));
