//! A view of the live tokens, summed by whose they are, wherever they are held.

use super::held_shape;
use crate::{
    auctions::tables::auction,
    shapes::tables::token,
    store::{Field, List, fields},
};
use alloy_primitives::Address;

fields! { COLUMNS:
    pub ID: Address = Field::shown("id", "id").unique();
    pub TOKEN_COUNT: u32 = Field::shown("tokenCount", "token_count");
    pub BACKING_UNITS: u64 = Field::shown("backingWei", "backing_units").in_units();
    pub DIRECT_UNITS: u64 = Field::shown("directWei", "direct_units").in_units();
    pub PACK_UNITS: u64 = Field::shown("packWei", "pack_units").in_units();
    pub CLAIM_UNITS: u64 = Field::shown("claimWei", "claim_units").in_units();
    pub BID_UNITS: u64 = Field::shown("bidWei", "bid_units").in_units();
    pub LOT_UNITS: u64 = Field::shown("lotWei", "lot_units").in_units();
    pub PROCEEDS_UNITS: u64 = Field::shown("proceedsWei", "proceeds_units").in_units();
}

/// The accounts, now or as of a block. Any custodian may hold something of any account.
pub const LIST: List = List::new("account", &[COLUMNS], source)
    .guarded_by(|snapshot, query| snapshot.require_complete(query.block, |_| true));

fn source(block: Option<u64>) -> String {
    let part = |way| format!(", CAST(sum(CASE WHEN way = '{way}' THEN units ELSE 0 END) AS BIGINT) AS {way}_units");
    let parts = ["direct", "pack", "claim", "bid", "lot", "proceeds"].map(part).concat();
    // A pack that is a lot belongs to the house, so its Shapes count for whoever the lot is for.
    format!(
        "(SELECT id, count(*) AS token_count, CAST(sum(units) AS BIGINT) AS backing_units{parts} FROM (\
         SELECT holder AS id, CAST('direct' AS TEXT) AS way, backing_units AS units FROM {tokens} \
         WHERE live = 1 AND holder NOT IN (SELECT DISTINCT contract FROM custodian_block) UNION ALL \
         SELECT coalesce(listing.lot_recipient, beneficiary), CASE WHEN listing.id IS NULL THEN kind ELSE 'lot' END, \
         backing_units FROM {held} LEFT JOIN {auctions} listing ON listing.lot_key = holding_key AND kind = 'pack' \
         AND listing.contract = beneficiary AND listing.lot_claimed = 0 WHERE beneficiary IS NOT NULL\
         ) owned GROUP BY id) account",
        tokens = token::source(block),
        held = held_shape::source(block),
        auctions = auction::TABLE.versions_at(block),
    )
}
