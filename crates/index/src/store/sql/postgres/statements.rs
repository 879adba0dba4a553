//! A reader's prepared statements. Parsing and planning take longer than most of its queries run.
//!
//! The server still plans a statement for its values, until it finds that a plan for any values is as cheap.

use super::{cells::wire_type, client::Client};
use crate::{Error, Result, store::Value};
use hashlink::LruCache;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio_postgres::{Statement, error::SqlState};

const CAPACITY: usize = 64;
/// A longer statement is seldom repeated, and its plan would take much of the server's memory.
const MAX_LENGTH: usize = 8_192;

/// The process that serves us, if it got the settings of our own first message. A pooler passes those on with `SET`.
const OWN_PROCESS: &str = "SELECT CAST(pg_backend_pid() AS BIGINT) FROM pg_settings \
    WHERE name IN ('application_name', 'client_encoding') AND source = 'client' HAVING count(*) = 2";

/// The default is for spinning disks. With it, a large holder's page is found by reading all live tokens in order.
const PAGES_ARE_CACHED: &str = "SELECT set_config(name, '1.1', false) FROM pg_settings \
    WHERE name = 'random_page_cost' AND source = 'default'";

/// A statement has gone missing, so there is a pooler after all.
static HAS_MET_POOLER: AtomicBool = AtomicBool::new(false);

pub(super) struct Statements {
    /// The query that opens a snapshot, and the command that runs its prepared form.
    first_query: (String, String),
    /// By their SQL. One that was met only once is not prepared yet.
    recent: LruCache<String, Option<Statement>>,
}

/// How to run a query.
pub(super) enum Plan {
    Unprepared,
    Prepare,
    Prepared(Statement),
}

impl Statements {
    /// A transaction pooler serves each snapshot from any of its connections, where a statement's name may mean nothing
    /// or another client's statement.
    pub(super) fn unless_pooled(client: &mut Client, first_query: &str) -> Result<Option<Self>> {
        if HAS_MET_POOLER.load(Relaxed) {
            return Ok(None);
        }
        client.run(async |driver| {
            let Some(row) = driver.query_typed(OWN_PROCESS, &[]).await?.pop() else { return Ok(None) };
            // No other process has this name, so a snapshot that reaches one fails before any statement runs.
            let name = format!("shapes_{}", row.try_get::<_, i64>(0)?);
            let script = format!("{PAGES_ARE_CACHED}; PREPARE {name} AS {first_query}");
            driver.batch_execute(&script).await.map_err(note_error)?;
            let first_query = (first_query.into(), format!("EXECUTE {name}"));
            Ok(Some(Self { first_query, recent: LruCache::new(CAPACITY) }))
        })
    }

    /// What a script should say for the query that opens a snapshot.
    pub(super) fn in_place_of<'a>(&'a self, first_query: &'a str) -> &'a str {
        let (prepared, command) = &self.first_query;
        if prepared == first_query { command } else { first_query }
    }

    pub(super) fn plan(&mut self, sql: &str, parameters: &[Value]) -> Plan {
        if sql.len() > MAX_LENGTH {
            return Plan::Unprepared;
        }
        match self.recent.get(sql) {
            Some(Some(statement)) if statement.params().iter().cloned().eq(parameters.iter().map(wire_type)) => {
                Plan::Prepared(statement.clone())
            }
            Some(_) => Plan::Prepare,
            None => {
                self.recent.insert(sql.into(), None);
                Plan::Unprepared
            }
        }
    }

    pub(super) fn keep(&mut self, sql: &str, statement: Statement) {
        self.recent.insert(sql.into(), Some(statement));
    }

    pub(super) fn clear(&mut self) {
        self.recent.clear();
    }
}

/// After an error that only a pooler causes, new connections prepare nothing.
pub(super) fn note_error(error: tokio_postgres::Error) -> Error {
    if matches!(error.code(), Some(&SqlState::INVALID_SQL_STATEMENT_NAME | &SqlState::DUPLICATE_PSTATEMENT)) {
        HAS_MET_POOLER.store(true, Relaxed);
    }
    error.into()
}
