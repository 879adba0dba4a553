//! Many rows at once, and the indexes after them.

use super::Flusher;
use crate::{
    Result,
    store::{
        Columns, Table, names,
        sql::{Dialect, Encode},
        table::each,
    },
};
use rusqlite::Connection;
use std::{mem, ops::Range};

/// Rows per statement. Running a statement costs about as much as storing a row.
const ROWS_PER_INSERT: usize = 128;

pub(super) fn insert(db: &Connection, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
    let columns = names(each(table.columns));
    let grouped = count - count % ROWS_PER_INSERT;
    for (rows, group) in [(0..grouped, ROWS_PER_INSERT), (grouped..count, 1)] {
        if !rows.is_empty() {
            let row = format!("({})", vec!["?"; each(table.columns).count()].join(","));
            // OR FAIL spares the statement's journal where SQLite allows. A failure ends the whole transaction anyway.
            let sql = format!("INSERT OR FAIL INTO {} ({columns}) VALUES {}", table.name, vec![row; group].join(","));
            execute_groups(db, &sql, rows, group, encode)?;
        }
    }
    Ok(())
}

pub(super) fn update(db: &Connection, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()> {
    let terms: Vec<String> =
        (1..).zip(each(columns)).map(|(number, column)| format!("{} = ?{number}", column.name)).collect();
    let sql = format!("UPDATE OR FAIL {} SET {} WHERE {}", table.name, terms[1..].join(", "), terms[0]);
    execute_groups(db, &sql, 0..count, 1, encode)
}

/// Runs the statement once for each group of rows.
fn execute_groups(db: &Connection, sql: &str, rows: Range<usize>, group: usize, encode: Encode<'_>) -> Result<()> {
    let mut statement = db.prepare_cached(sql)?;
    let mut values = Vec::new();
    let mut bound = Vec::new();
    for first in rows.step_by(group) {
        values.clear();
        for index in first..first + group {
            encode(index, &mut values);
        }
        // A parameter keeps its value, and neighbouring rows have much in common.
        for (place, value) in values.iter().enumerate().filter(|(place, value)| bound.get(*place) != Some(*value)) {
            statement.raw_bind_parameter(place + 1, value)?;
        }
        statement.raw_execute()?;
        mem::swap(&mut values, &mut bound);
    }
    Ok(())
}

/// Builds those that are missing, in one transaction.
pub(super) fn build_indexes(db: &Connection, mut flusher: Option<&mut Flusher>, tables: &[&Table]) -> Result<()> {
    let mut flush = || flusher.as_mut().map_or(Ok(()), |flusher| flusher.start());
    // Long sorts spill to files. A second thread for them would be slower, since SQLite then compares whole entries.
    db.execute_batch("PRAGMA temp_store = FILE; PRAGMA wal_autocheckpoint = 0; BEGIN")?;
    for index in tables.iter().flat_map(|table| table.late_indexes(Dialect::Sqlite)) {
        flush()?;
        db.execute_batch(&index.statement)?;
    }
    db.execute_batch("COMMIT; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 1000")?;
    flush()
}
