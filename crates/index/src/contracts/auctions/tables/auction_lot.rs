//! A view of the primary house's auctions, as the protocol's own indexer has them.

use super::auction;
use crate::{
    custody::{CustodianKind, guard_primary},
    store::{Field, List, fields},
};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    ID: u64 = Field::shown("id", "id").unique();
    SHAPE: Option<TokenId> = Field::shown("tokenId", "shape_id");
}

/// One row for each auction.
pub const LIST: List = List::new("auctionLot", &[COLUMNS], source)
    .guarded_by(|snapshot, _| guard_primary(snapshot, CustodianKind::AuctionHouse));

fn source(_block: Option<u64>) -> String {
    format!("(SELECT auction_id AS id, shape_id FROM {} WHERE is_primary = 1) auction_lot", auction::source(None))
}
