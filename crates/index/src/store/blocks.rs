//! The part of the `block` table that every contract shares: which blocks are held, and what logs they had.

use super::{Columns, Field, Row, Value, fields, sql::Connection, values};
use crate::{Result, digest::Digest};
use alloy_primitives::B256;
use shapes_rpc::BlockId;
use std::ops::RangeInclusive;

pub(crate) const TABLE: &str = "block";

/// Blocks without logs are kept this long, so that a shallow reorg is found at its true depth.
pub(crate) const EMPTY_BLOCKS_KEPT: u64 = 1_024;

fields! { COLUMNS:
    pub(crate) NUMBER: u64 = Field::hidden("number");
    HASH: B256 = Field::hidden("hash");
    TIME: u64 = Field::hidden("block_time");
    DIGEST: Digest = Field::hidden("digest");
}

pub(crate) fn values(id: BlockId, digest: Digest) -> [Value; 4] {
    values![id.number, id.hash, id.timestamp, digest]
}

pub(crate) fn read_id(row: &Row) -> Result<BlockId> {
    Ok(BlockId { number: row.get(NUMBER)?, hash: row.get(HASH)?, timestamp: row.get(TIME)? })
}

/// These columns of the newest held block at or below a number.
pub(crate) fn row_at_or_below(db: &mut dyn Connection, columns: Columns, number: u64) -> Result<Option<Row>> {
    db.select_one(columns, "block WHERE number <= ?1 ORDER BY number DESC LIMIT 1", &values![number])
}

pub(crate) fn at_or_below(db: &mut dyn Connection, number: u64) -> Result<Option<BlockId>> {
    row_at_or_below(db, &[COLUMNS], number)?.as_ref().map(read_id).transpose()
}

pub(crate) fn newest(db: &mut dyn Connection) -> Result<Option<BlockId>> {
    at_or_below(db, u64::MAX)
}

/// The newest held blocks, oldest first.
pub(crate) fn newest_few(db: &mut dyn Connection, count: usize) -> Result<Vec<BlockId>> {
    let rows = db.select(&[COLUMNS], &format!("block ORDER BY number DESC LIMIT {count}"), &[])?;
    rows.iter().rev().map(read_id).collect()
}

/// The held blocks in a range that have logs, in order.
pub(crate) fn with_logs(db: &mut dyn Connection, range: RangeInclusive<u64>) -> Result<Vec<(BlockId, Digest)>> {
    let from = "block WHERE digest <> 0 AND number BETWEEN ?1 AND ?2 ORDER BY number";
    let rows = db.select(&[COLUMNS], from, &values![*range.start(), *range.end()])?;
    rows.iter().map(|row| Ok((read_id(row)?, row.get(DIGEST)?))).collect()
}

/// A running count as it stood before this block.
pub(super) fn count_before(db: &mut dyn Connection, count: Field<u64>, number: u64) -> Result<u64> {
    let sql = format!("SELECT {} FROM block WHERE number < ?1 ORDER BY number DESC LIMIT 1", count.column.name);
    Ok(db.scalar(&sql, &values![number])?.unwrap_or(0))
}

/// Removes the blocks without logs that expired while the newest block went from `former_tip` to `tip`.
pub(crate) fn remove_expired(db: &mut dyn Connection, former_tip: u64, tip: u64) -> Result<()> {
    let expired = values![former_tip.saturating_sub(EMPTY_BLOCKS_KEPT), tip.saturating_sub(EMPTY_BLOCKS_KEPT)];
    db.execute("DELETE FROM block WHERE digest = 0 AND number >= ?1 AND number < ?2", &expired)
}
