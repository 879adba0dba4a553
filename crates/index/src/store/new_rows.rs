use super::{Table, Value, sql::Connection};
use crate::Result;
use std::collections::BTreeMap;

/// Rows for any tables, encoded ahead of their writing. That is too slow for the many rows of Shapes itself.
#[derive(Default)]
pub(crate) struct NewRows(BTreeMap<&'static str, (&'static Table, Vec<Vec<Value>>)>);

impl NewRows {
    pub(crate) fn add(&mut self, table: &'static Table, row: impl IntoIterator<Item = Value>) {
        self.of(table).push(row.into_iter().collect());
    }

    pub(crate) fn append(&mut self, others: Self) {
        for (table, rows) in others.0.into_values() {
            self.of(table).extend(rows);
        }
    }

    fn of(&mut self, table: &'static Table) -> &mut Vec<Vec<Value>> {
        &mut self.0.entry(table.name).or_insert_with(|| (table, Vec::new())).1
    }

    pub(crate) fn len(&self) -> usize {
        self.0.values().map(|(_, rows)| rows.len()).sum()
    }

    pub(crate) fn write(&self, db: &mut dyn Connection) -> Result<()> {
        self.0.values().try_for_each(|(table, rows)| db.insert_each(table, rows, Vec::clone))
    }
}
