//! Reads that the writer and the readers share.

use crate::{
    Error, OrderKey, Result,
    shapes::{
        Settings, TokenState, Totals, codec,
        ledger::StackedRecord,
        tables::{compose_record, settings, token, totals},
    },
    store::{FromRow, blocks, sql::Connection, values},
};
use shapes_protocol::{ComposeRecord, SplitOrigin, TokenId};
use shapes_rpc::BlockId;
use std::ops::RangeInclusive;

/// The totals at the end of a block, with the newest held block at or below it. `None` before the deployment.
pub(crate) fn totals(db: &mut dyn Connection, block: u64) -> Result<Option<(BlockId, Totals)>> {
    let row = blocks::row_at_or_below(db, &[blocks::COLUMNS, totals::COLUMNS], block)?;
    row.map(|row| Ok((blocks::read_id(&row)?, codec::read_totals(&row)?))).transpose()
}

pub(crate) fn settings(db: &mut dyn Connection, block: u64) -> Result<Settings> {
    let from = "settings WHERE since_block <= ?1 ORDER BY since_block DESC LIMIT 1";
    let row = db.select_one(&[settings::COLUMNS], from, &values![block])?;
    row.map_or_else(|| Ok(Settings::default()), |row| row.get_json(settings::JSON))
}

/// Each block that changed the settings, with the result.
pub(crate) fn settings_history(db: &mut dyn Connection) -> Result<Vec<(u64, Settings)>> {
    let rows = db.select(&[settings::COLUMNS], "settings ORDER BY since_block", &[])?;
    rows.iter().map(|row| Ok((row.get(settings::SINCE)?, row.get_json(settings::JSON)?))).collect()
}

pub(crate) fn token(db: &mut dyn Connection, id: TokenId, block: Option<u64>) -> Result<Option<TokenState>> {
    let row = db.select_one(token::COLUMNS, &format!("{} WHERE id = ?1", token::source(block)), &values![id])?;
    row.as_ref().map(TokenState::from_row).transpose()
}

pub(crate) fn record(db: &mut dyn Connection, key: OrderKey) -> Result<StackedRecord> {
    let row = db.select_one(&[compose_record::COLUMNS], "compose_record WHERE order_key = ?1", &values![key])?;
    codec::decode_record(&row.ok_or_else(|| Error::damaged("a compose record is missing"))?)
}

/// A token's stack, oldest first.
pub(crate) fn compose_records(db: &mut dyn Connection, token: &TokenState) -> Result<Vec<ComposeRecord>> {
    let mut records = Vec::new();
    let mut next = token.record;
    while let Some(key) = next {
        let stacked = record(db, key)?;
        // Keys fall toward the bottom. Insisting on it keeps a damaged row from making a loop.
        next = stacked.below.filter(|below| *below < key);
        records.push(stacked.record);
    }
    records.reverse();
    Ok(records)
}

pub(crate) fn split_origin(db: &mut dyn Connection, child: &TokenState) -> Result<Option<SplitOrigin>> {
    let Some(split) = child.birth.split else { return Ok(None) };
    let parent = token(db, split.parent, None)?.ok_or_else(|| Error::damaged("a split's parent is missing"))?;
    Ok(Some(SplitOrigin::new(parent.token(), Some(split.origin_denomination), split.child_index)))
}

/// The stored rows of Shapes' own activity in these blocks.
pub(crate) fn count_activity(db: &mut dyn Connection, blocks: RangeInclusive<u64>) -> Result<u64> {
    let bounds = values![OrderKey::first_of(*blocks.start()), OrderKey::first_of(blocks.end() + 1)];
    let count = db.scalar("SELECT count(*) FROM activity WHERE order_key >= ?1 AND order_key < ?2", &bounds)?;
    Ok(count.unwrap_or(0))
}
