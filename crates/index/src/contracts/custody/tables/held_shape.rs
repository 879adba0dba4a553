//! The Shapes that custodians hold. A row names only its place, so a pack changes hands without touching its Shapes.

use super::row_id;
use crate::{
    Error, Result,
    auctions::tables::auction,
    custody::{CustodyKind, Held, Place, guard_kind},
    packs::tables::pack,
    shapes::ledger::IssuedId,
    store::{Field, List, Row, Table, Unwinding, Value, fields, sql::Connection, values},
};
use alloy_primitives::Address;
use shapes_protocol::TokenId;
use std::collections::BTreeMap;

fields! { COLUMNS:
    pub ID: TokenId = Field::shown("id", "id").unique();
    pub CONTRACT: Address = Field::shown("contract", "contract");
    /// The id of its pack or auction.
    pub HOLDING: Option<u64> = Field::shown("holdingId", "holding_id");
    pub BIDDER: Option<Address> = Field::shown("bidder", "bidder");
    /// Its index in its pack or escrow.
    pub POSITION: u32 = Field::shown("position", "list_position");
    pub BACKING_UNITS: u64 = Field::shown("backingWei", "backing_units").in_units();
}

fields! { STORED:
    /// `pack`, `lot`, `bid` or `stranded`, and null from when it has left.
    PLACE: Option<CustodyKind> = Field::hidden("place");
    /// The `id` of its pack's or auction's row.
    HOLDING_KEY: Option<String> = Field::hidden("holding_key");
    SINCE: u64 = Field::hidden("since_block");
}

/// The packs and auctions in which an account has ever had a part. No index can have the beneficiary itself.
const IN_A_HOLDING_OF: &str = "holding_key IN (\
    SELECT id FROM pack WHERE owner = ? UNION ALL SELECT id FROM pack WHERE claimant = ? UNION ALL \
    SELECT id FROM auction WHERE seller = ? UNION ALL SELECT id FROM auction WHERE lot_recipient = ? UNION ALL \
    SELECT holding_key FROM held_shape WHERE bidder = ?)";

// What follows from the state of its pack or auction.
fields! { DERIVED:
    pub KIND: CustodyKind = Field::shown("kind", "kind");
    pub BENEFICIARY: Option<Address> = Field::shown("beneficiary", "beneficiary").searched_by(IN_A_HOLDING_OF);
    pub IS_COLLECTABLE: bool = Field::shown("collectable", "is_collectable");
}

pub(crate) static TABLE: Table = Table {
    name: "held_shape",
    columns: &[COLUMNS, STORED],
    primary_key: &[ID.column, CONTRACT.column, SINCE.column],
    indexes: &[
        ("holding", "(holding_key)"),
        ("bidder", "(bidder) WHERE bidder IS NOT NULL"),
        ("block", "(since_block)"),
    ],
    unwinding: Unwinding::ByBlock(SINCE),
};

/// The Shapes in custody, now or as of a block.
pub const LIST: List =
    List::new("heldShape", &[COLUMNS, DERIVED], source).guarded_by(|snapshot, query| guard_kind(snapshot, query, None));

/// The condition that a card is among its auction's proceeds.
pub(super) const IS_WON: &str = "auction.settled = 1 AND held.bidder = auction.highest_bidder";

fn source(block: Option<u64>) -> String {
    format!(
        "(SELECT held.id, held.contract, held.holding_id, held.holding_key, held.bidder, held.list_position, \
         held.backing_units, \
         CASE WHEN pack.claimant IS NOT NULL THEN 'claim' WHEN {IS_WON} THEN 'proceeds' ELSE held.place END AS kind, \
         CASE WHEN {IS_WON} THEN auction.seller \
              ELSE coalesce(pack.owner, pack.claimant, held.bidder, auction.lot_recipient) END AS beneficiary, \
         CAST(CASE WHEN pack.claimant IS NOT NULL OR auction.settled = 1 OR held.bidder <> auction.highest_bidder \
              THEN 1 ELSE 0 END AS BIGINT) AS is_collectable \
         FROM {} held LEFT JOIN {} pack ON pack.id = held.holding_key \
         LEFT JOIN {} auction ON auction.id = held.holding_key WHERE held.place IS NOT NULL) held_shape",
        TABLE.versions_at(block),
        pack::TABLE.versions_at(block),
        auction::TABLE.versions_at(block),
    )
}

/// `held` is `None` for a Shape that has left.
pub(crate) fn version(contract: Address, id: IssuedId, block: u64, held: Option<&Held>) -> [Value; 9] {
    let (place, holding, bidder) = match held.map(|held| held.place) {
        Some(Place::Pack(pack)) => (Some(CustodyKind::Pack), Some(pack), None),
        Some(Place::Lot(auction)) => (Some(CustodyKind::Lot), Some(auction), None),
        Some(Place::Escrow(auction, bidder)) => (Some(CustodyKind::Bid), Some(auction), Some(bidder)),
        Some(Place::Stranded) => (Some(CustodyKind::Stranded), None, None),
        None => (None, None, None),
    };
    let (position, units) = held.map_or((0, 0), |held| (held.position, held.units));
    values![id, contract, holding, bidder, position, units, place, holding.map(|id| row_id(contract, id)), block]
}

fn read(row: &Row) -> Result<(IssuedId, Held)> {
    let place = match (row.get(PLACE)?, row.get(HOLDING)?, row.get(BIDDER)?) {
        (Some(CustodyKind::Pack), Some(pack), None) => Place::Pack(pack),
        (Some(CustodyKind::Lot), Some(auction), None) => Place::Lot(auction),
        (Some(CustodyKind::Bid), Some(auction), Some(bidder)) => Place::Escrow(auction, bidder),
        (Some(CustodyKind::Stranded), None, None) => Place::Stranded,
        _ => return Err(Error::damaged("a held Shape is in no place")),
    };
    Ok((IssuedId::of(row.get(ID)?), Held { place, position: row.get(POSITION)?, units: row.get(BACKING_UNITS)? }))
}

/// All that a custodian holds now.
pub(crate) fn load(db: &mut dyn Connection, contract: Address) -> Result<BTreeMap<IssuedId, Held>> {
    let from = format!("{} held WHERE place IS NOT NULL AND contract = ?1", TABLE.versions_at(None));
    db.select(TABLE.columns, &from, &values![contract])?.iter().map(read).collect()
}

/// What is held for one pack or auction, in the order of its lists.
pub(crate) fn of_holding(
    db: &mut dyn Connection,
    contract: Address,
    holding: u64,
    block: Option<u64>,
) -> Result<Vec<(IssuedId, Held)>> {
    let from = format!("{} held WHERE holding_key = ?1 ORDER BY list_position", TABLE.versions_at(block));
    db.select(TABLE.columns, &from, &values![row_id(contract, holding)])?.iter().map(read).collect()
}
