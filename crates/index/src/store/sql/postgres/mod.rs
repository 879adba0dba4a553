mod cells;
mod client;
mod endpoint;
mod handshake;
mod host_name;
mod indexes;
mod parameters;
mod reading;
mod server;
mod sessions;
mod statements;
mod tls;
mod writing;

pub(crate) use server::Server;

use super::{Connect, Connection, Dialect, Encode};
use crate::{
    Result,
    store::{Columns, Deadline, Table, Value, meta},
};
use client::Client;
use reading::Reading;

pub(crate) struct Postgres {
    client: Client,
    reading: Reading,
}

impl Postgres {
    fn new(client: Client) -> Self {
        Self { client, reading: Reading::default() }
    }

    /// Makes statements fail that wait long for a lock, as a writer's always do.
    pub(in crate::store) fn limit_lock_waits(&mut self) -> Result<()> {
        self.script(&sessions::limit_lock_waits())
    }
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        self.reading.query(&mut self.client, sql, parameters)
    }

    fn begin_snapshot(&mut self, deadline: &Deadline, first_query: &str) -> Result<Option<Value>> {
        self.reading.begin_snapshot(&mut self.client, deadline, first_query)
    }

    fn defer_snapshot(&mut self, deadline: &Deadline) -> bool {
        self.reading.defer_snapshot(&mut self.client, deadline)
    }

    fn confirm_snapshot(&mut self) -> Result<()> {
        self.reading.confirm_snapshot(&mut self.client)
    }

    fn end_snapshot(&mut self) -> Result<()> {
        self.reading.end_snapshot(&mut self.client)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.client.run(async |driver| Ok(driver.batch_execute(sql).await?))
    }

    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
        writing::insert(&mut self.client, table, count, encode)
    }

    fn update(&mut self, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()> {
        writing::update(&mut self.client, table, columns, count, encode)
    }

    fn build_indexes(&mut self, tables: &[&Table], connect: Connect<'_>) -> Result<()> {
        indexes::build(self, tables, connect)
    }

    fn table_names(&mut self) -> Result<Vec<String>> {
        let rows = self.query("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()", &[])?;
        rows.iter().map(|row| row[0].read()).collect()
    }

    fn try_lock(&mut self) -> Result<bool> {
        sessions::try_lock(&mut self.client)
    }

    fn is_current(&mut self) -> Result<bool> {
        Ok(self.client.is_current())
    }

    fn begin_migration(&mut self) -> Result<()> {
        // A snapshot does not hide changes to tables, and a rewritten table looks empty to it. So none may be open.
        // New readers queue behind a waiting lock, so it waits only briefly, and the writer then tries again.
        self.script(&format!(
            "BEGIN; SET LOCAL lock_timeout = '1s'; LOCK TABLE {} IN ACCESS EXCLUSIVE MODE",
            meta::TABLE.name
        ))
    }
}
