//! The blocks from which a custodian has rows. A block's own digest leaves the custodians' logs out, so that it stays
//! true when another is added.

use crate::{
    Result,
    digest::Digest,
    store::{Field, Table, Unwinding, Value, fields, sql::Connection, values},
};
use alloy_primitives::Address;
use shapes_rpc::BlockId;
use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
};

fields! { COLUMNS:
    NUMBER: u64 = Field::hidden("number");
    CONTRACT: Address = Field::hidden("contract");
    DIGEST: Digest = Field::hidden("digest");
    /// How many rows fewer Shapes has in `activity` for this custodian's dealings.
    ROWS_SAVED: u64 = Field::hidden("rows_saved");
    TIME: u64 = Field::hidden("block_time");
}

pub(crate) static TABLE: Table = Table {
    name: "custodian_block",
    columns: &[COLUMNS],
    primary_key: &[NUMBER.column, CONTRACT.column],
    indexes: &[("contract", "(contract)")],
    unwinding: Unwinding::ByBlock(NUMBER),
};

pub(crate) fn row(block: BlockId, contract: Address, digest: Digest, rows_saved: u64) -> [Value; 5] {
    values![block.number, contract, digest, rows_saved, block.timestamp]
}

/// The digest of a custodian's own logs, for each of these blocks that has any.
pub(crate) fn digests(
    db: &mut dyn Connection,
    contract: Address,
    blocks: &Range<u64>,
) -> Result<BTreeMap<u64, Digest>> {
    let from = "custodian_block WHERE number >= ?1 AND number < ?2 AND contract = ?3 AND digest <> 0";
    let rows = db.select(&[COLUMNS], from, &values![blocks.start, blocks.end, contract])?;
    rows.iter().map(|row| Ok((row.get(NUMBER)?, row.get(DIGEST)?))).collect()
}

/// The first block from this one on from which any custodian has rows.
pub(crate) fn first_from(db: &mut dyn Connection, block: u64) -> Result<Option<u64>> {
    db.scalar("SELECT number FROM custodian_block WHERE number >= ?1 ORDER BY number LIMIT 1", &values![block])
}

pub(crate) fn rows_saved(db: &mut dyn Connection, blocks: RangeInclusive<u64>) -> Result<u64> {
    let sql = "SELECT CAST(coalesce(sum(rows_saved), 0) AS BIGINT) FROM custodian_block WHERE number BETWEEN ?1 AND ?2";
    Ok(db.scalar(sql, &values![*blocks.start(), *blocks.end()])?.unwrap_or(0))
}
