use super::{Cell, Column, Columns, Field, Value, table::each};
use crate::Result;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use shapes_protocol::Ladder;

/// Some of a list's columns, by their places in [`List::fields`](super::List::fields). The default is all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnSet(u64);

impl ColumnSet {
    /// Every column, also those that users do not see.
    pub const ALL: Self = Self(u64::MAX);
    /// No column.
    pub const NONE: Self = Self(0);

    /// These columns and one more.
    pub fn with(self, place: usize) -> Self {
        Self(self.0 | 1 << place)
    }

    pub(crate) fn with_column(self, columns: Columns, column: &Column) -> Self {
        place_of(columns, column).map_or(self, |place| self.with(place))
    }

    /// Those of the columns that are in the set, in their order.
    pub(crate) fn pick(self, columns: Columns) -> impl Iterator<Item = &'static Column> {
        each(columns).enumerate().filter(move |(place, _)| self.has(*place)).map(|(_, column)| column)
    }

    fn has(self, place: usize) -> bool {
        self.0 & 1 << place != 0
    }

    fn count_before(self, place: usize) -> usize {
        (self.0 & ((1 << place) - 1)).count_ones() as usize
    }
}

impl Default for ColumnSet {
    fn default() -> Self {
        Self::ALL
    }
}

fn place_of(columns: Columns, column: &Column) -> Option<usize> {
    each(columns).position(|known| known.name == column.name)
}

/// The values of the columns that a statement selected by name.
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) columns: Columns,
    /// Those of the columns that it has values of.
    pub(super) selected: ColumnSet,
    pub(super) values: Vec<Value>,
}

impl Row {
    /// A field of the row, in its own type.
    ///
    /// # Panics
    /// If the field is another table's.
    pub fn get<T: Cell>(&self, field: Field<T>) -> Result<T> {
        self.value(&field.column).read()
    }

    pub(crate) fn get_json<T: DeserializeOwned>(&self, field: Field<String>) -> Result<T> {
        self.value(&field.column).read_json()
    }

    /// One of [`List::fields`](super::List::fields), as users see it.
    pub fn show(&self, place: usize, column: &Column, ladder: Ladder) -> Json {
        column.show(self.cell(place), ladder)
    }

    /// One of [`List::fields`](super::List::fields), as it is stored.
    ///
    /// # Panics
    /// If the column was not selected.
    pub fn cell(&self, place: usize) -> &Value {
        assert!(self.selected.has(place), "a row is asked only for columns that were selected");
        &self.values[self.selected.count_before(place)]
    }

    pub(crate) fn show_field(&self, column: &Column, ladder: Ladder) -> Json {
        column.show(self.value(column), ladder)
    }

    pub(crate) fn value(&self, column: &Column) -> &Value {
        self.cell(place_of(self.columns, column).expect("a row is asked only for its own columns"))
    }
}
