//! Every bid, with its cards.

use crate::{
    OrderKey,
    custody::{CustodianKind, guard_kind},
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique().in_lower_case();
    pub ORDER_KEY: OrderKey = Field::shown("orderKey", "order_key").unique();
    pub CONTRACT: Address = Field::shown("contract", "contract");
    pub AUCTION_ID: u64 = Field::shown("auctionId", "auction_id");
    pub BIDDER: Address = Field::shown("bidder", "bidder");
    /// The bidder's whole escrow.
    pub UNITS: u64 = Field::shown("units", "units");
    pub ADDED_UNITS: u64 = Field::shown("addedWei", "added_units").in_units();
    /// The part of that which was minted from ETH.
    pub MINTED_UNITS: u64 = Field::shown("mintedWei", "minted_units").in_units();
    /// The cards that this bid added.
    pub CARD_IDS: Vec<TokenId> = Field::shown("cardIds", "card_ids")
        .searched_by("order_key IN (SELECT order_key FROM bid_card WHERE token_id = ? AND is_added = 1)");
    pub ESCROW_IDS: Vec<TokenId> = Field::shown("escrowIds", "escrow_ids")
        .searched_by("order_key IN (SELECT order_key FROM bid_card WHERE token_id = ?)");
    pub END_TIME: u64 = Field::shown("endTime", "end_time");
    pub BLOCK: u64 = Field::shown("blockNumber", "block_number");
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash");
}

pub(crate) static TABLE: Table = Table {
    name: "bid",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column],
    indexes: &[("id", "(id)"), ("auction", "(auction_id, order_key)"), ("bidder", "(bidder, order_key)")],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};

fields! { CARD_COLUMNS:
    CARD: TokenId = Field::hidden("token_id");
    IS_ADDED: bool = Field::hidden("is_added");
}

/// Which bid's escrow has which card.
pub(crate) static CARDS: Table = Table {
    name: "bid_card",
    columns: &[&[ORDER_KEY.column], CARD_COLUMNS],
    primary_key: &[ORDER_KEY.column, CARD.column],
    indexes: &[("token", "(token_id)")],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};

/// The bids in every followed house, so far or up to a block.
pub const LIST: List = List::new("bid", &[COLUMNS], source)
    .guarded_by(|snapshot, query| guard_kind(snapshot, query, Some(CustodianKind::AuctionHouse)));

fn source(block: Option<u64>) -> String {
    block.map_or(TABLE.name.into(), |block| format!("(SELECT * FROM bid WHERE block_number <= {block}) bid"))
}
