use super::{Cell, Column, Columns, Field, Value, table::each};
use crate::Result;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use shapes_protocol::Ladder;

/// The values of the columns that a statement selected by name.
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) columns: Columns,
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
        column.show(&self.values[place], ladder)
    }

    pub(crate) fn show_field(&self, column: &Column, ladder: Ladder) -> Json {
        column.show(self.value(column), ladder)
    }

    pub(crate) fn value(&self, column: &Column) -> &Value {
        let place = each(self.columns).position(|selected| selected.name == column.name);
        &self.values[place.expect("a row is asked only for columns that were selected")]
    }
}
