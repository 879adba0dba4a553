//! One description of a table gives its SQL, its GraphQL fields, its filters and its export.

use super::{
    codec,
    sql::{Dialect, Value},
};
use alloy_primitives::hex;
use serde_json::Value as Json;
use shapes_protocol::Ladder;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number that fits 32 bits.
    Int,
    /// A number that is shown as a decimal string.
    BigInt,
    /// Wei, stored in units because wei can exceed 64 bits.
    Wei,
    /// Stored as 0 or 1.
    Boolean,
    /// Bytes, shown as hex.
    Hex,
    /// Text, compared by bytes.
    Text,
    /// Token ids, stored as 8 big-endian bytes each.
    Ids,
}

/// What a filter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One value.
    One,
    /// A list of values.
    List,
}

/// A column.
#[derive(Debug)]
pub struct Column {
    /// Its name in GraphQL and exports. Empty for a column that only the store uses.
    pub field: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// Whether it may be null.
    pub nullable: bool,
    pub(super) name: &'static str,
    /// No two rows agree on it, so ordering by it needs no tie-breaker.
    pub(super) unique: bool,
}

impl Column {
    pub(super) const fn new(field: &'static str, name: &'static str, kind: Kind) -> Self {
        Self { field, name, kind, nullable: false, unique: false }
    }

    pub(super) const fn hidden(name: &'static str, kind: Kind) -> Self {
        Self::new("", name, kind)
    }

    pub(super) const fn nullable(self) -> Self {
        Self { nullable: true, ..self }
    }

    pub(super) const fn unique(self) -> Self {
        Self { unique: true, ..self }
    }

    pub(super) fn show(&self, value: &Value, ladder: Ladder) -> Json {
        match (self.kind, value) {
            (_, Value::Null) => Json::Null,
            (Kind::Int, Value::Int(number)) => (*number).into(),
            (Kind::Boolean, Value::Int(number)) => (*number != 0).into(),
            (Kind::Wei, Value::Int(units)) => ladder.units_to_wei(units.cast_unsigned()).to_string().into(),
            (_, Value::Int(number)) => number.to_string().into(),
            (Kind::Ids, Value::Bytes(bytes)) => codec::unpack_ids(bytes).map(|id| id.to_string()).collect(),
            (_, Value::Bytes(bytes)) => hex::encode_prefixed(bytes).into(),
            (_, Value::Text(text)) => text.as_str().into(),
        }
    }
}

/// A table, or a view that is listed like one.
#[derive(Debug)]
pub struct Table {
    /// Its type's name in GraphQL.
    pub type_name: &'static str,
    pub(super) name: &'static str,
    /// In groups, so that two tables can share one. A table that is listed has its `id` first.
    pub(super) groups: &'static [&'static [Column]],
    /// Chosen so that a sync appends.
    pub(super) primary_key: &'static str,
    /// Built after the first sync: a name, and what follows the table's in `CREATE INDEX`.
    pub(super) indexes: &'static [(&'static str, &'static str)],
}

impl Table {
    pub(super) const fn new(
        name: &'static str,
        primary_key: &'static str,
        groups: &'static [&'static [Column]],
    ) -> Self {
        Self { type_name: "", name, groups, primary_key, indexes: &[] }
    }

    /// The columns that users see, each with its place in a [`Row`].
    pub fn fields(&self) -> impl Iterator<Item = (usize, &'static Column)> {
        self.columns().enumerate().filter(|(_, column)| !column.field.is_empty())
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = &'static Column> {
        self.groups.iter().flat_map(|group| group.iter())
    }

    pub(super) fn width(&self) -> usize {
        self.groups.iter().map(|group| group.len()).sum()
    }

    pub(super) fn create(&self, dialect: Dialect) -> String {
        let definitions = self.columns().map(|column| {
            let kind = match (column.kind, dialect) {
                (Kind::Text, Dialect::Sqlite) => "TEXT",
                (Kind::Text, Dialect::Postgres) => "TEXT COLLATE \"C\"",
                (Kind::Hex | Kind::Ids, Dialect::Sqlite) => "BLOB",
                (Kind::Hex | Kind::Ids, Dialect::Postgres) => "BYTEA",
                (_, Dialect::Sqlite) => "INTEGER",
                (_, Dialect::Postgres) => "BIGINT",
            };
            format!("{} {kind}{}, ", column.name, if column.nullable { "" } else { " NOT NULL" })
        });
        let storage = if dialect == Dialect::Sqlite && self.primary_key.contains(',') { " WITHOUT ROWID" } else { "" };
        format!(
            "CREATE TABLE {} ({}PRIMARY KEY ({})){storage};",
            self.name,
            definitions.collect::<String>(),
            self.primary_key
        )
    }

    pub(super) fn create_indexes(&self, dialect: Dialect) -> impl Iterator<Item = String> {
        let (table, key) = (self.name, format!(", {})", self.primary_key));
        self.indexes.iter().map(move |(name, definition)| {
            // SQLite ends every index with the row's key by itself.
            let definition =
                if dialect == Dialect::Sqlite { definition.replace(&key, ")") } else { (*definition).into() };
            format!("CREATE INDEX IF NOT EXISTS {table}_by_{name} ON {table} {definition};")
        })
    }
}

/// A row of a [`Table`].
#[derive(Clone, Debug)]
pub struct Row {
    pub(super) table: &'static Table,
    pub(super) ladder: Ladder,
    pub(super) values: Vec<Value>,
}

impl Row {
    /// One of [`Table::fields`], as users see it.
    pub fn show(&self, place: usize, column: &Column) -> Json {
        column.show(&self.values[place], self.ladder)
    }

    /// The field with this name, as users see it, or null if there is none.
    pub fn get(&self, field: &str) -> Json {
        let found = self.table.fields().find(|(_, column)| column.field == field);
        found.map_or(Json::Null, |(place, column)| self.show(place, column))
    }
}
