//! What can be listed, and how a page of it is asked for.

use super::{Filter, Snapshot};
use crate::{
    Error, Result,
    store::{Column, ColumnSet, Columns, Row, Value, table::each},
};

/// The rows in a page, unless the query says.
pub const DEFAULT_LIMIT: usize = 50;
/// The most rows in a page.
pub const MAX_LIMIT: usize = 1_000;

/// A table or a view, as users list it.
#[derive(Debug)]
pub struct List {
    /// Its type's name in GraphQL.
    pub type_name: &'static str,
    /// The first is `id`.
    pub(crate) columns: Columns,
    pub(super) source: Source,
    /// What to select them from in a database of format 1, if that differs.
    pub(super) source_in_format_1: Option<fn() -> String>,
    pub(super) guard: Guard,
}

/// What to select a list's rows from, now or as of a block.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Rows(fn(Option<u64>) -> String),
    /// Sums by `id`, of the rows that pass a condition on it. SQLite would sum a whole union, and filter only then.
    Sums(fn(Option<u64>, &str) -> String),
    /// Rows that need a value which no table has. The first function is given its placeholder, and the second reads it.
    WithValue(fn(Option<u64>, &str) -> String, fn(&mut Snapshot) -> Result<Value>),
}

/// Refuses a query whose answer would lack rows, or hold stale ones.
type Guard = fn(&mut Snapshot, &ListQuery) -> Result<()>;

impl List {
    pub(crate) const fn new(type_name: &'static str, columns: Columns, source: fn(Option<u64>) -> String) -> Self {
        Self::of(type_name, columns, Source::Rows(source))
    }

    pub(crate) const fn of_sums(
        type_name: &'static str,
        columns: Columns,
        source: fn(Option<u64>, &str) -> String,
    ) -> Self {
        Self::of(type_name, columns, Source::Sums(source))
    }

    pub(crate) const fn with_value(
        type_name: &'static str,
        columns: Columns,
        source: fn(Option<u64>, &str) -> String,
        read: fn(&mut Snapshot) -> Result<Value>,
    ) -> Self {
        Self::of(type_name, columns, Source::WithValue(source, read))
    }

    const fn of(type_name: &'static str, columns: Columns, source: Source) -> Self {
        Self { type_name, columns, source, source_in_format_1: None, guard: |_, _| Ok(()) }
    }

    pub(crate) const fn in_format_1(self, source: fn() -> String) -> Self {
        Self { source_in_format_1: Some(source), ..self }
    }

    pub(crate) const fn guarded_by(self, guard: Guard) -> Self {
        Self { guard, ..self }
    }

    /// The columns that users see, each with its place in a [`Row`].
    pub fn fields(&self) -> impl Iterator<Item = (usize, &'static Column)> + use<> {
        each(self.columns).enumerate().filter(|(_, column)| !column.field.is_empty())
    }

    /// The column that users know by this name.
    pub fn field(&self, name: &str) -> Option<&'static Column> {
        self.fields().map(|(_, column)| column).find(|column| column.field == name)
    }

    /// The column that identifies a row.
    pub fn id(&self) -> &'static Column {
        &self.columns[0][0]
    }
}

/// A list's row as a Rust type.
pub trait FromRow: Sized {
    /// The list whose rows it is.
    const LIST: &'static List;
    /// Fails if the database is damaged.
    fn from_row(row: &Row) -> Result<Self>;
}

/// Which way a list runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Smallest first, nulls last.
    #[default]
    Ascending,
    /// Nulls first, then the largest.
    Descending,
}

impl Direction {
    pub(super) fn reversed(self) -> Self {
        if self == Self::Ascending { Self::Descending } else { Self::Ascending }
    }
}

/// What to list. The default is the first 50 rows by id.
#[derive(Clone, Debug, Default)]
pub struct ListQuery {
    /// Which rows.
    pub filter: Filter,
    /// One of the list's columns.
    pub order_by: Option<Column>,
    /// Which way.
    pub direction: Direction,
    /// A cursor to start after.
    pub after: Option<String>,
    /// A cursor to end before.
    pub before: Option<String>,
    /// How many rows.
    pub limit: Option<usize>,
    /// How many to skip.
    pub offset: u64,
    /// Answer as of the end of this block.
    pub block: Option<u64>,
    /// The columns that the rows must have. Typed rows need all.
    pub columns: ColumnSet,
}

impl ListQuery {
    pub(crate) fn checked_limit(&self) -> Result<usize> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if limit > MAX_LIMIT {
            return Err(Error::BadQuery(format!(
                "limit is {limit}, but may be at most {MAX_LIMIT}; page with `after`"
            )));
        }
        Ok(limit)
    }
}
