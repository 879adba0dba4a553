//! What happened: one row for each event that a person would care about.

use crate::{
    OrderKey,
    shapes::ActivityKind,
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique();
    pub ORDER_KEY: OrderKey = Field::shown("orderKey", "order_key").unique();
    pub BLOCK: u64 = Field::shown("blockNumber", "block_number");
    pub LOG_INDEX: u32 = Field::shown("logIndex", "log_index");
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash");
    pub KIND: ActivityKind = Field::shown("kind", "kind");
    pub ACTOR: Address = Field::shown("actor", "actor");
    pub COUNTERPARTY: Option<Address> = Field::shown("counterparty", "counterparty");
    pub AMOUNT_UNITS: Option<u64> = Field::shown("amountWei", "amount_units").in_units();
    pub AUCTION_ID: Option<u64> = Field::shown("auctionId", "auction_id");
    pub AUCTION_UNITS: Option<u64> = Field::shown("units", "auction_units");
    pub TOKEN_IDS: Vec<TokenId> = Field::shown("tokenIds", "token_ids")
        .searched_by("order_key IN (SELECT order_key FROM activity_token WHERE token_id = ?)");
}

pub(crate) static TABLE: Table = Table {
    name: "activity",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column],
    indexes: &[
        ("id", "(id)"),
        ("actor", "(actor, order_key)"),
        ("counterparty", "(counterparty, order_key) WHERE counterparty IS NOT NULL"),
        ("kind", "(kind, order_key)"),
        ("transaction", "(tx_hash, order_key)"),
        ("block", "(block_number, order_key)"),
    ],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};

/// The activity.
pub const LIST: List = List { type_name: "activity", columns: &[COLUMNS], source: |_| TABLE.name.into() };
