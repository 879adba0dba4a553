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

/// A table's rows, with the columns that follow from the stored ones.
#[derive(Debug)]
pub(crate) struct View {
    pub(crate) name: &'static str,
    /// In SQLite's words.
    pub(crate) select: &'static str,
}

impl View {
    pub(crate) fn create(&self, dialect: Dialect) -> String {
        format!("CREATE VIEW {} AS {};", self.name, dialect.translate(self.select))
    }
}

/// An index that is built after the first sync.
pub(super) struct LateIndex {
    pub(super) name: String,
    pub(super) statement: String,
}

impl Table {
    pub(crate) fn create(&self, dialect: Dialect) -> String {
        let table = self.name;
        let definitions: Vec<String> = each(self.columns).map(|column| definition(column, dialect)).collect();
        let definitions = definitions.join(", ");
        if self.has_late_key(dialect) {
            // Without a key or this, a database that publishes its changes would refuse to delete rows.
            return format!("CREATE TABLE {table} ({definitions}); ALTER TABLE {table} REPLICA IDENTITY FULL;");
        }
        let storage = if dialect == Dialect::Sqlite && self.primary_key.len() > 1 { " WITHOUT ROWID" } else { "" };
        format!("CREATE TABLE {table} ({definitions}, PRIMARY KEY ({})){storage};", names(self.primary_key))
    }

    /// In PostgreSQL the key is one more index, which is twice as fast to build at once as row by row. A sync needs it
    /// earlier only to change rows in place, and in the tables that have nothing but a key of one column, such as `block`.
    fn has_late_key(&self, dialect: Dialect) -> bool {
        let changes_in_place = matches!(self.unwinding, Unwinding::FromHistory { .. });
        let has_only_a_key = self.indexes.is_empty() && self.primary_key.len() == 1;
        dialect == Dialect::Postgres && !changes_in_place && !has_only_a_key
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

    pub(super) fn late_indexes(&self, dialect: Dialect) -> Vec<LateIndex> {
        let table = self.name;
        let key = names(self.primary_key);
        let index = |kind: &str, name: String, definition: &str| LateIndex {
            statement: format!("CREATE {kind} IF NOT EXISTS {name} ON {table} {definition};"),
            name,
        };
        let mut indexes = Vec::new();
        if self.has_late_key(dialect) {
            // PostgreSQL gives this name to the index of a declared key, which a migrated table has already.
            indexes.push(index("UNIQUE INDEX", format!("{table}_pkey"), &format!("({key})")));
        }
        for (name, definition) in self.indexes {
            let definition = match dialect {
                // SQLite ends every index with the row's key by itself.
                Dialect::Sqlite => definition.replace(&format!(", {key})"), ")"),
                Dialect::Postgres => definition.to_string(),
            };
            indexes.push(index("INDEX", format!("{table}_by_{name}"), &definition));
        }
        indexes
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
