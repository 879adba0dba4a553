//! A stored table, and the SQL that creates it.

use super::{Column, Kind, Unwinding, sql::Dialect};

/// Columns in groups, so that two tables can share a group.
pub(crate) type Columns = &'static [&'static [Column]];

pub(super) fn each(columns: Columns) -> impl Iterator<Item = &'static Column> + Clone {
    columns.iter().copied().flatten()
}

/// The names of these columns, as a statement lists them.
pub(crate) fn names<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    columns.into_iter().map(|column| column.name).collect::<Vec<_>>().join(", ")
}

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) name: &'static str,
    pub(crate) columns: Columns,
    /// Chosen so that a sync appends.
    pub(crate) primary_key: &'static [Column],
    /// Built after the first sync. Each is a name, and what follows the table's name in `CREATE INDEX`.
    pub(crate) indexes: &'static [(&'static str, &'static str)],
    pub(crate) unwinding: Unwinding,
}

impl Table {
    pub(crate) fn create(&self, dialect: Dialect) -> String {
        let definitions: String = each(self.columns).map(|column| definition(column, dialect) + ", ").collect();
        let storage = if dialect == Dialect::Sqlite && self.primary_key.len() > 1 { " WITHOUT ROWID" } else { "" };
        format!("CREATE TABLE {} ({definitions}PRIMARY KEY ({})){storage};", self.name, names(self.primary_key))
    }

    /// For a table of versions, whose key ends with the block from which each holds: a subquery for the rows that hold
    /// now, or at the end of a block.
    pub(crate) fn versions_at(&self, block: Option<u64>) -> String {
        let table = self.name;
        let (since, key) = self.primary_key.split_last().expect("a table has a key");
        let since = since.name;
        let same_key: String = key.iter().map(|column| format!("later.{0} = version.{0} AND ", column.name)).collect();
        let in_time = |row: &str| block.map(|block| format!("{row}.{since} <= {block} AND ")).unwrap_or_default();
        format!(
            "(SELECT * FROM {table} version WHERE {}NOT EXISTS \
             (SELECT 1 FROM {table} later WHERE {same_key}{}later.{since} > version.{since}))",
            in_time("version"),
            in_time("later"),
        )
    }

    pub(super) fn create_indexes(&self, dialect: Dialect) -> String {
        let table = self.name;
        let trailing_key = format!(", {})", names(self.primary_key));
        let statement = |&(name, definition): &(&str, &str)| {
            let definition = match dialect {
                // SQLite ends every index with the row's key by itself.
                Dialect::Sqlite => definition.replace(&trailing_key, ")"),
                Dialect::Postgres => definition.into(),
            };
            format!("CREATE INDEX IF NOT EXISTS {table}_by_{name} ON {table} {definition};")
        };
        self.indexes.iter().map(statement).collect()
    }
}

fn definition(column: &Column, dialect: Dialect) -> String {
    let kind = match (column.kind, dialect) {
        (Kind::Text, Dialect::Sqlite) => "TEXT",
        (Kind::Text, Dialect::Postgres) => "TEXT COLLATE \"C\"",
        (Kind::Hex | Kind::Ids | Kind::Word, Dialect::Sqlite) => "BLOB",
        (Kind::Hex | Kind::Ids | Kind::Word, Dialect::Postgres) => "BYTEA",
        (_, Dialect::Sqlite) => "INTEGER",
        (_, Dialect::Postgres) => "BIGINT",
    };
    format!("{} {kind}{}", column.name, if column.is_nullable { "" } else { " NOT NULL" })
}
