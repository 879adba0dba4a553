//! Reads that the writer and the readers share.

use super::{
    codec,
    sql::{Connection, values},
    tables::{self, TOKEN},
};
use crate::{BlockId, Error, Result, Settings, TokenState, Totals, ledger::StackedRecord};

/// The newest stored block at or below this one.
pub(super) fn block(db: &mut dyn Connection, at_most: u64) -> Result<Option<(BlockId, Totals)>> {
    let row = db.first("SELECT * FROM block WHERE number <= ?1 ORDER BY number DESC LIMIT 1", &values![at_most])?;
    row.map(|row| codec::read_block(&row)).transpose()
}

pub(super) fn settings(db: &mut dyn Connection, block: u64) -> Result<Settings> {
    let sql = "SELECT json FROM settings WHERE since_block <= ?1 ORDER BY since_block DESC LIMIT 1";
    db.first(sql, &values![block])?.map_or_else(|| Ok(Settings::default()), |row| codec::read_json(&row[0]))
}

pub(super) fn token(db: &mut dyn Connection, id: u64, block: Option<u64>) -> Result<Option<TokenState>> {
    let row = db.first(&format!("SELECT * FROM {} WHERE id = ?1", tables::source(&TOKEN, block)), &values![id])?;
    row.map(|row| codec::read_token(&row)).transpose()
}

pub(super) fn record(db: &mut dyn Connection, key: u64) -> Result<StackedRecord> {
    let row = db.first("SELECT * FROM compose_record WHERE order_key = ?1", &values![key])?;
    codec::read_record(&row.ok_or_else(|| Error::damaged("a compose record is missing"))?)
}
