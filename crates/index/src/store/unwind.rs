//! Taking blocks back. Each table declares how, and the statements follow from that.

use super::{Column, Field, Schema, Table, blocks, sql::Connection};
use crate::{OrderKey, Result};

/// What becomes of a table's rows when a block, and all after it, are taken back.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "each is a part of a static")]
pub(crate) enum Unwinding {
    /// The rows belong to no block, and stay.
    Never,
    /// Each row belongs to the block in this column.
    ByBlock(Field<u64>),
    /// Each row belongs to the log with this key.
    ByOrderKey(Field<OrderKey>),
    /// The primary key counts up from 0, and this column of `block` has the number of rows at each block's end.
    ByCount(Field<u64>),
    /// Rows are counted as with `ByCount`, but they also change in place, so the older ones get their state back.
    FromHistory {
        count: Field<u64>,
        /// The columns that change.
        state: &'static [Column],
        /// Former states under the same key, each true from block `since` to just before block `until`.
        history: &'static Table,
        since: Field<u64>,
        until: Field<u64>,
    },
}

/// Call it inside a transaction.
pub(super) fn unwind(db: &mut dyn Connection, schema: &Schema, from_block: u64) -> Result<()> {
    // States are restored first, since the history that holds them is about to lose those rows.
    let mut statements: String = schema.tables().filter_map(|table| restoration(table, from_block)).collect();
    for table in schema.tables() {
        if let Some((column, least)) = first_removed(db, table, from_block)? {
            statements += &format!("DELETE FROM {} WHERE {} >= {least};", table.name, column.name);
        }
    }
    db.script(&statements)
}

fn restoration(table: &Table, from_block: u64) -> Option<String> {
    let Unwinding::FromHistory { state, history, since, until, .. } = &table.unwinding else { return None };
    let assignments: Vec<String> = state.iter().map(|column| format!("{0} = past.{0}", column.name)).collect();
    Some(format!(
        "UPDATE {table} SET {assignments} FROM {history} past \
         WHERE past.{key} = {table}.{key} AND past.{until} >= {from_block} AND past.{since} < {from_block};",
        table = table.name,
        assignments = assignments.join(", "),
        history = history.name,
        key = table.primary_key[0].name,
        until = until.column.name,
        since = since.column.name,
    ))
}

/// The column that decides which rows go, and its least value among them.
fn first_removed(db: &mut dyn Connection, table: &Table, from_block: u64) -> Result<Option<(Column, u64)>> {
    Ok(match table.unwinding {
        Unwinding::Never => None,
        Unwinding::ByBlock(block) => Some((block.column, from_block)),
        Unwinding::ByOrderKey(key) => Some((key.column, OrderKey::first_of(from_block).0)),
        Unwinding::ByCount(count) | Unwinding::FromHistory { count, .. } => {
            Some((table.primary_key[0], blocks::count_before(db, count, from_block)?))
        }
    })
}
