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
use shapes_protocol::TokenId;
use shapes_rpc::BlockId;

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

pub(crate) fn token(db: &mut dyn Connection, id: TokenId, block: Option<u64>) -> Result<Option<TokenState>> {
    let row = db.select_one(token::COLUMNS, &format!("{} WHERE id = ?1", token::source(block)), &values![id])?;
    row.as_ref().map(TokenState::from_row).transpose()
}

pub(crate) fn record(db: &mut dyn Connection, key: OrderKey) -> Result<StackedRecord> {
    let row = db.select_one(&[compose_record::COLUMNS], "compose_record WHERE order_key = ?1", &values![key])?;
    codec::decode_record(&row.ok_or_else(|| Error::damaged("a compose record is missing"))?)
}
