//! Every auction ever made, in versions. Its lot, if that is a Shape, and its escrows are in `held_shape`.

use crate::{
    custody::{CustodianKind, guard_kind},
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::{Address, U256};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique().in_lower_case();
    pub CONTRACT: Address = Field::shown("contract", "contract");
    pub AUCTION_ID: u64 = Field::shown("auctionId", "auction_id");
    pub SELLER: Address = Field::shown("seller", "seller");
    pub NFT: Address = Field::shown("nft", "nft");
    pub TOKEN_ID: U256 = Field::shown("tokenId", "token_id");
    /// The lot, if it is a Shape.
    pub SHAPE: Option<TokenId> = Field::shown("shapeId", "shape_id");
    pub START_TIME: u64 = Field::shown("startTime", "start_time");
    pub DURATION: u64 = Field::shown("duration", "duration");
    pub END_TIME: u64 = Field::shown("endTime", "end_time");
    /// A seller may ask for more than a signed 64-bit column holds.
    pub RESERVE_UNITS: U256 = Field::shown("reserveUnits", "reserve_units");
    pub HIGHEST_UNITS: u64 = Field::shown("highestUnits", "highest_units");
    pub HIGHEST_BIDDER: Option<Address> = Field::shown("highestBidder", "highest_bidder");
    pub SETTLED: bool = Field::shown("settled", "settled");
    pub LOT_CLAIMED: bool = Field::shown("lotClaimed", "lot_claimed");
    pub LOT_RECIPIENT: Address = Field::shown("lotRecipient", "lot_recipient");
    pub BID_COUNT: u32 = Field::shown("bidCount", "bid_count");
    pub CREATED_BLOCK: u64 = Field::shown("createdAtBlock", "created_at_block");
    pub CREATED_TIME: u64 = Field::shown("createdAt", "created_at");
    pub SINCE: u64 = Field::shown("updatedAtBlock", "since_block");
    /// The `id` that the lot's row has, if it is a pack.
    LOT_KEY: String = Field::hidden("lot_key");
    IS_PRIMARY: bool = Field::hidden("is_primary");
}

pub(crate) static TABLE: Table = Table {
    name: "auction",
    columns: &[COLUMNS],
    primary_key: &[ID.column, SINCE.column],
    indexes: &[
        ("number", "(auction_id)"),
        ("seller", "(seller)"),
        ("recipient", "(lot_recipient)"),
        ("lot", "(lot_key)"),
        ("block", "(since_block)"),
    ],
    unwinding: Unwinding::ByBlock(SINCE),
};

/// The auctions of every followed house, now or as of a block.
pub const LIST: List = List::new("auction", &[COLUMNS], source)
    .guarded_by(|snapshot, query| guard_kind(snapshot, query, Some(CustodianKind::AuctionHouse)));

pub(crate) fn source(block: Option<u64>) -> String {
    format!("{} auction", TABLE.versions_at(block))
}
