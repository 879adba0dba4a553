//! The little that differs between SQLite and PostgreSQL.

pub(super) mod postgres;
pub(crate) mod sqlite;

use super::{Cell, ColumnSet, Columns, Deadline, Row, Table, Value, names};
use crate::{Error, Result};
use std::time::Duration;

/// How long the sync waits for a lock that another connection holds, before it says so and starts again.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    /// Definitions are written in SQLite's words, of which PostgreSQL has its own for a few. Released migrations rest
    /// on this.
    pub(crate) fn translate(self, definitions: &str) -> String {
        match self {
            Self::Sqlite => definitions.into(),
            Self::Postgres => definitions
                .replace("INTEGER", "BIGINT")
                .replace("BLOB", "BYTEA")
                .replace("TEXT", "TEXT COLLATE \"C\"")
                .replace("AS TEXT COLLATE \"C\")", "AS TEXT) COLLATE \"C\"")
                .replace("lower(hex(tx_hash))", "encode(tx_hash, 'hex')")
                .replace(" WITHOUT ROWID", ""),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Reader,
    Writer,
}

/// Appends the values of the row with this index. Rows are encoded as they are sent, to stay in the processor's cache.
pub(crate) type Encode<'a> = &'a dyn Fn(usize, &mut Vec<Value>);

/// Opens one more connection that may write, to the same database.
pub(crate) type Connect<'a> = &'a (dyn Fn() -> Result<Box<dyn Connection>> + Sync);

/// Statements number their parameters `?1`, `?2`, ….
pub(crate) trait Connection: Send {
    fn dialect(&self) -> Dialect;
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>>;
    /// Runs several statements without parameters.
    fn script(&mut self, sql: &str) -> Result<()>;
    /// Each encoded row has the table's columns, in their order.
    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()>;
    /// Each encoded row has these columns. The first finds the row, and the others are set.
    fn update(&mut self, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()>;
    /// Builds whichever of these tables' secondary indexes are missing.
    fn build_indexes(&mut self, tables: &[&Table], connect: Connect<'_>) -> Result<()>;
    fn table_names(&mut self) -> Result<Vec<String>>;
    /// Whether this connection is now the one writer.
    fn try_lock(&mut self) -> Result<bool>;
    /// Whether it still leads to the database that its location names. If not, it must be dropped. After an error a
    /// new connection would be no better.
    fn is_current(&mut self) -> Result<bool>;
    /// Opens a read transaction, whose statements fail after the deadline. It also answers a first query for one
    /// text, which spares a server's round trip.
    fn begin_snapshot(&mut self, deadline: &Deadline, first_query: &str) -> Result<Option<Value>>;
    /// Like the last `begin_snapshot`, but sent with the next query, which fails unless the first query is answered as
    /// it was then. It gives false, and does nothing, if that would spare no round trip.
    fn defer_snapshot(&mut self, _: &Deadline) -> bool {
        false
    }
    /// Fails unless the deferred snapshot could be opened, and its first query was answered as before.
    fn confirm_snapshot(&mut self) -> Result<()> {
        Ok(())
    }
    /// Ends the read transaction, even after its deadline.
    fn end_snapshot(&mut self) -> Result<()>;
    /// Opens a transaction that may change the tables themselves, and of which no snapshot sees a part.
    fn begin_migration(&mut self) -> Result<()>;
}

impl dyn Connection + '_ {
    pub(crate) fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.query(sql, parameters).map(drop)
    }

    /// The first column of the first row.
    pub(crate) fn scalar<T: Cell>(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<T>> {
        self.query(sql, parameters)?.iter().flatten().next().map(Value::read).transpose()
    }

    /// Seconds since 1970 by the database's clock, which is the same for every machine that uses it.
    pub(crate) fn unix_time(&mut self) -> Result<u64> {
        let sql = match self.dialect() {
            Dialect::Sqlite => "SELECT unixepoch()",
            Dialect::Postgres => "SELECT floor(extract(epoch FROM clock_timestamp()))::bigint",
        };
        Ok(self.scalar(sql, &[])?.unwrap_or_default())
    }

    /// Selects columns by name. `from` is all that follows `FROM`.
    pub(crate) fn select(&mut self, columns: Columns, from: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.select_some(columns, ColumnSet::ALL, from, parameters)
    }

    /// Selects at least one of the columns.
    pub(crate) fn select_some(
        &mut self,
        columns: Columns,
        selected: ColumnSet,
        from: &str,
        parameters: &[Value],
    ) -> Result<Vec<Row>> {
        let rows = self.query(&format!("SELECT {} FROM {from}", names(selected.pick(columns))), parameters)?;
        Ok(rows.into_iter().map(|values| Row { columns, selected, values }).collect())
    }

    pub(crate) fn select_one(&mut self, columns: Columns, from: &str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.select(columns, from, parameters)?.into_iter().next())
    }

    pub(crate) fn insert_each<T, R: IntoIterator<Item = Value>>(
        &mut self,
        table: &Table,
        items: &[T],
        row: impl Fn(&T) -> R,
    ) -> Result<()> {
        self.insert(table, items.len(), &|index, values| values.extend(row(&items[index])))
    }
}

pub(super) fn too_slow() -> Error {
    Error::BadQuery("the query ran past its time limit; narrow its filter or ask for less".into())
}
