//! A view of the live tokens, summed by whose they are, wherever they are held.

use super::held_shape::{self, IS_WON};
use crate::{
    Result,
    auctions::tables::auction,
    custody::Coverage,
    packs::tables::pack,
    shapes::tables::{holder, token},
    store::{Field, List, ListQuery, Snapshot, fields, sql::Connection, values},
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

/// The accounts, now or as of a block. A custodian is none: what it holds is another's, or stranded.
pub const LIST: List = List::of_sums("account", &[COLUMNS], source).guarded_by(guard);

/// Any custodian may hold something of any account, unless it holds nothing at all.
fn guard(snapshot: &mut Snapshot, query: &ListQuery) -> Result<()> {
    let mut needed = Vec::new();
    for Coverage { custodian, .. } in snapshot.custodians()?.iter().filter(|it| !it.reaches(query.block)) {
        if may_hold_something(snapshot.db()?, custodian.address, query.block)? {
            needed.push(*custodian);
        }
    }
    snapshot.require_complete(query.block, |custodian| needed.contains(custodian))
}

/// By the rows of Shapes and of packs, or by its own, which may be out of date.
fn may_hold_something(db: &mut dyn Connection, contract: Address, block: Option<u64>) -> Result<bool> {
    let sql = format!(
        "SELECT id FROM {} WHERE live = 1 AND holder = ?1 UNION ALL SELECT pack_id FROM {} WHERE owner = ?1 UNION ALL \
         SELECT id FROM {} held WHERE place IS NOT NULL AND contract = ?1 LIMIT 1",
        token::source(block),
        pack::source(block),
        held_shape::TABLE.versions_at(block),
    );
    Ok(!db.query(&sql, &values![contract])?.is_empty())
}

fn source(block: Option<u64>, on_id: &str) -> String {
    let part = |way| format!(", CAST(sum(CASE WHEN way = '{way}' THEN units ELSE 0 END) AS BIGINT) AS {way}_units");
    let parts = ["direct", "pack", "claim", "bid", "lot", "proceeds"].map(part).concat();
    format!(
        "(SELECT id, CAST(sum(shapes) AS BIGINT) AS token_count, CAST(sum(units) AS BIGINT) AS backing_units{parts} \
         FROM ({}) owned WHERE {on_id} GROUP BY id \
         HAVING NOT EXISTS (SELECT 1 FROM custodian_block WHERE contract = owned.id)) account",
        ways_to_own(block).join(" UNION ALL ")
    )
}

/// Each has its account in a column with an index, so that one account is summed without reading the others' rows.
fn ways_to_own(block: Option<u64>) -> [String; 7] {
    let holders = holder::source(block);
    let packs = pack::source(block);
    let auctions = auction::source(block);
    let in_auctions =
        format!("{auctions} JOIN {} held ON held.holding_key = auction.id", held_shape::TABLE.versions_at(block));
    let is_listed = "auction.lot_key = pack.id AND auction.contract = pack.owner AND auction.lot_claimed = 0";
    let of_pack = "pack.shape_count, pack.backing_units";
    let of_shape = "1, held.backing_units";
    [
        format!("SELECT id, 'direct' AS way, token_count AS shapes, backing_units AS units FROM {holders}"),
        format!("SELECT pack.owner, 'pack', {of_pack} FROM {packs} WHERE pack.owner IS NOT NULL"),
        format!("SELECT pack.claimant, 'claim', {of_pack} FROM {packs} WHERE pack.claimant IS NOT NULL"),
        // A pack that is a lot belongs to the house, so its Shapes count for whoever the lot is for.
        format!("SELECT auction.lot_recipient, 'lot', {of_pack} FROM {auctions} JOIN {packs} ON {is_listed}"),
        format!("SELECT auction.lot_recipient, 'lot', {of_shape} FROM {in_auctions} WHERE held.place = 'lot'"),
        format!("SELECT held.bidder, 'bid', {of_shape} FROM {in_auctions} WHERE held.place = 'bid' AND NOT ({IS_WON})"),
        format!("SELECT auction.seller, 'proceeds', {of_shape} FROM {in_auctions} WHERE {IS_WON}"),
    ]
}
