//! A database of the test's own, which the test can also read and change directly.

use super::{Postgres, succeeds};
use alloy_primitives::hex;
use rusqlite::{Connection, OpenFlags, types::ValueRef};
use serde_json::Value as Json;
use shapes_testkit::Rpc;
use std::{collections::BTreeMap, fmt};
use tempfile::TempDir;

/// Values by column. Bytes are text in PostgreSQL's form, `\x` and hex, whichever database they come from.
pub(crate) type Row = BTreeMap<String, Json>;

/// A database, which is removed when dropped. It displays as the value of `--database`.
pub(crate) enum Store {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Store {
    pub(crate) fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub(crate) fn postgres() -> Self {
        Self::Postgres(Postgres::start())
    }

    /// An empty database of each kind, made when its turn comes.
    pub(crate) fn both() -> impl Iterator<Item = Self> {
        [Self::sqlite, Self::postgres].into_iter().map(|open| open())
    }

    /// A new SQLite index of the chain up to this block.
    pub(crate) fn synced(rpc: &Rpc, block: u64) -> Self {
        let store = Self::sqlite();
        store.sync(rpc, block);
        store
    }

    pub(crate) fn sync(&self, rpc: &Rpc, block: u64) {
        succeeds(&format!("index --port 0 --rpc-url {} --database {self} --until-block {block}", rpc.url));
    }

    #[track_caller]
    pub(crate) fn server(&self) -> &Postgres {
        let Self::Postgres(server) = self else { panic!("a SQLite file has no server") };
        server
    }

    pub(crate) fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(_) => Connection::open(self.to_string()).unwrap().execute_batch(sql).unwrap(),
            Self::Postgres(server) => server.connect().batch_execute(sql).unwrap(),
        }
    }

    /// Makes an index that follows no custodian what format 1 has of the same chain.
    pub(crate) fn make_format_1(&self) {
        assert_eq!(self.note("custodians"), Json::Array(Vec::new()));
        let added = "held_shape custody_activity custodian_block pack auction bid bid_card escrowed_card custody_mint \
                     handover movement_run moved_shape stored_edge stored_activity mention";
        self.execute(
            "CREATE TABLE activity_token AS WITH RECURSIVE bit (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM bit WHERE n < 31)
             SELECT order_key, 32 * token_group + n AS token_id FROM mention, bit WHERE (members >> n) & 1 = 1;
             DROP VIEW movement",
        );
        for view in ["lineage_edge", "activity"] {
            let copy = format!("CREATE TABLE copied AS SELECT * FROM {view}");
            self.execute(&format!("{copy}; DROP VIEW {view}; ALTER TABLE copied RENAME TO {view}"));
        }
        added.split(' ').for_each(|table| self.execute(&format!("DROP TABLE {table}")));
        self.execute("DELETE FROM shapes_meta WHERE name = 'custodians'");
        self.set_note("format", &1.into());
    }

    /// Every table that the database's catalogue lists, with its rows in no particular order, from one snapshot.
    pub(crate) fn tables(&self) -> BTreeMap<String, Vec<Row>> {
        self.read_tables(&|_| true)
    }

    /// The rows of one table, or none if it does not exist yet.
    pub(crate) fn table(&self, name: &str) -> Vec<Row> {
        self.read_tables(&|table| table == name).remove(name).unwrap_or_default()
    }

    fn read_tables(&self, is_wanted: &dyn Fn(&str) -> bool) -> BTreeMap<String, Vec<Row>> {
        match self {
            Self::Sqlite(_) => sqlite_tables(&self.to_string(), is_wanted),
            Self::Postgres(server) => postgres_tables(server, is_wanted),
        }
    }

    /// The value with this name in `shapes_meta`, or null.
    pub(crate) fn note(&self, name: &str) -> Json {
        self.table("shapes_meta").iter().find(|row| row["name"] == name).map_or(Json::Null, json_column)
    }

    /// Replaces a value that `shapes_meta` already has.
    pub(crate) fn set_note(&self, name: &str, value: &Json) {
        self.execute(&format!("UPDATE shapes_meta SET json = '{value}' WHERE name = '{name}'"));
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(directory) => directory.path().join("index.db").display().fmt(f),
            Self::Postgres(server) => server.url().fmt(f),
        }
    }
}

/// The value of a row's `json` column.
pub(crate) fn json_column(row: &Row) -> Json {
    serde_json::from_str(row["json"].as_str().unwrap()).unwrap()
}

fn sqlite_tables(path: &str, is_wanted: &dyn Fn(&str) -> bool) -> BTreeMap<String, Vec<Row>> {
    let mut connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    let snapshot = connection.transaction().unwrap();
    let catalogue = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'";
    let mut tables = BTreeMap::new();
    for entry in sqlite_rows(&snapshot, catalogue) {
        let name = entry["name"].as_str().unwrap();
        if !is_wanted(name) {
            continue;
        }
        tables.insert(name.into(), sqlite_rows(&snapshot, &format!("SELECT * FROM \"{name}\"")));
    }
    tables
}

fn sqlite_rows(connection: &Connection, sql: &str) -> Vec<Row> {
    let mut statement = connection.prepare(sql).unwrap();
    let columns: Vec<String> = statement.column_names().map(String::from).collect();
    let rows = statement.query_map([], |row| {
        Ok(columns.iter().map(|column| (column.clone(), sqlite_value(row.get_ref_unwrap(column.as_str())))).collect())
    });
    rows.unwrap().map(Result::unwrap).collect()
}

fn sqlite_value(value: ValueRef<'_>) -> Json {
    match value {
        ValueRef::Null => Json::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => str::from_utf8(text).unwrap().into(),
        ValueRef::Blob(bytes) => format!("\\x{}", hex::encode(bytes)).into(),
    }
}

fn postgres_tables(server: &Postgres, is_wanted: &dyn Fn(&str) -> bool) -> BTreeMap<String, Vec<Row>> {
    let mut client = server.connect();
    client.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY").unwrap();
    let catalogue = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()";
    let mut tables = BTreeMap::new();
    for entry in client.query(catalogue, &[]).unwrap() {
        let name: String = entry.get(0);
        if !is_wanted(&name) {
            continue;
        }
        let rows = client.query(&format!("SELECT row_to_json(whole_row)::text FROM \"{name}\" whole_row"), &[]);
        tables.insert(name, rows.unwrap().iter().map(|row| serde_json::from_str(row.get(0)).unwrap()).collect());
    }
    tables
}
