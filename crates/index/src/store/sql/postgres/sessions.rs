//! Sessions as the server sees them: their settings, whether one is at work, and which has the writer's lock.
//!
//! The lock is a session's, and every write goes through that session. So a writer that has lost the lock cannot write.

use super::{client::Client, endpoint::Endpoint};
use crate::{
    Error, Result,
    status::STORED_LEASE,
    store::sql::{LOCK_PATIENCE, Role},
};
use futures_util::future::join_all;
use std::{
    sync::{Mutex, MutexGuard, PoisonError, atomic::AtomicU64},
    time::{Duration, Instant},
};
use tokio_postgres::{Client as Driver, SimpleQueryMessage, types::Type};

/// "shap": the first half of the writer's advisory lock. The second is the schema, so one database can hold many.
const LOCK_SPACE: i32 = 0x7368_6170;
const LOCK_KEY: &str = "hashtext(coalesce(current_schema(), ''))";

/// Names a row of `pg_stat_activity`. A process id alone may be used again.
const SESSION: &str = "pid || ' ' || extract(epoch FROM backend_start)";
/// Changes whenever a session hears from its client.
const PROGRESS: &str = "extract(epoch FROM state_change) || ' ' || coalesce((SELECT bytes_processed \
                        FROM pg_stat_progress_copy copying WHERE copying.pid = activity.pid), 0)";

/// How long a second connection may take to tell what the first is doing.
const INQUIRY_LIMIT: Duration = Duration::from_secs(5);

/// What this process remembers of its sessions on a server.
#[derive(Default)]
pub(super) struct History {
    /// How many have gone silent. Others that were open at the time have probably done so too.
    pub(super) silences: AtomicU64,
    /// The last one that was dropped while it may have had the lock. The server need not have noticed.
    pub(super) abandoned: Mutex<Option<String>>,
    /// The other writer's session with its progress, and since when that has stood still.
    holder: Mutex<Option<((String, String), Instant)>>,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets a session up, and gives its name if the server tells it.
pub(super) async fn begin(driver: &Driver, role: Role) -> Result<Option<String>> {
    let lease = STORED_LEASE.as_millis();
    let (required, optional) = match role {
        Role::Reader => ("SET jit = off".into(), Vec::new()),
        // The server must notice a vanished or frozen writer, or its lock would keep the standby out.
        Role::Writer => (
            format!(
                "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
                 SET tcp_user_timeout = {lease}; SET idle_in_transaction_session_timeout = {lease};
                 SET statement_timeout = 0; {}",
                limit_lock_waits()
            ),
            // Not every version and system has these.
            vec![
                format!("SET idle_session_timeout = {lease}"),
                "SET client_connection_check_interval = 1000".into(),
                "SET transaction_timeout = 0".into(),
            ],
        ),
    };
    let naming = format!("SELECT {SESSION} FROM pg_stat_get_activity(pg_backend_pid())");
    let optional = join_all(optional.iter().map(|setting| driver.batch_execute(setting)));
    let (set_up, _, named) = tokio::join!(driver.batch_execute(&required), optional, driver.simple_query(&naming));
    set_up?;
    Ok(named.iter().flatten().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
        _ => None,
    }))
}

pub(super) fn limit_lock_waits() -> String {
    format!("SET lock_timeout = {}", LOCK_PATIENCE.as_millis())
}

/// What a second connection learns of a session that has not answered.
#[derive(PartialEq, Eq)]
pub(super) enum Finding {
    /// It is running a statement, or the server is alive and does not say.
    Working,
    /// It waits for us, with this progress.
    Waiting(String),
    Gone,
    Unreachable,
}

pub(super) async fn inquire(endpoint: &Endpoint, session: Option<&str>) -> Finding {
    let sql = format!(
        "SELECT CASE WHEN wait_event_type = 'Client' THEN {PROGRESS} END FROM pg_stat_activity activity \
         WHERE {SESSION} = $1"
    );
    let inquiry = async {
        let (driver, connection) = match endpoint.connect().await {
            Ok(connected) => connected,
            Err(failure) if failure.is_answer => return Finding::Working,
            Err(_) => return Finding::Unreachable,
        };
        let asking = async move { driver.query_typed(&sql, &[(&session, Type::TEXT)]).await };
        match tokio::join!(asking, connection).0.as_deref() {
            Ok([]) if session.is_some() => Finding::Gone,
            Ok([row]) => row.try_get(0).map_or(Finding::Working, Finding::Waiting),
            _ => Finding::Working,
        }
    };
    tokio::time::timeout(INQUIRY_LIMIT, inquiry).await.unwrap_or(Finding::Unreachable)
}

/// Takes the writer's lock if it is free, or if the session that holds it is of no more use to anyone.
pub(super) fn try_lock(client: &mut Client) -> Result<bool> {
    // If the answer is lost, the lock may have been granted all the same.
    client.may_hold_lock = true;
    let history = client.history();
    let outcome = client.run(async |driver| {
        let sql = format!("SELECT pg_try_advisory_lock({LOCK_SPACE}, {LOCK_KEY})");
        if driver.query_typed(&sql, &[]).await?.iter().any(|row| row.try_get(0).unwrap_or(false)) {
            return Ok(true);
        }
        // A role may not see or end another role's sessions. The server's own time limits remain for those.
        if !end_dead_holder(driver, &history).await.unwrap_or(false) {
            return Ok(false);
        }
        driver.batch_execute(&format!("SELECT pg_advisory_lock({LOCK_SPACE}, {LOCK_KEY})")).await?;
        Ok(true)
    });
    client.may_hold_lock = !matches!(outcome, Ok(false) | Err(Error::Busy));
    outcome
}

/// Ends the lock's holder if we have abandoned it, or if its client has been silent for a whole lease. The server ends
/// an idle session by itself, but not one whose client froze in the middle of a statement.
async fn end_dead_holder(driver: &Driver, history: &History) -> Result<bool> {
    let sql = format!(
        "SELECT {SESSION}, CASE WHEN wait_event = 'ClientRead' THEN {PROGRESS} END FROM pg_stat_activity activity \
         WHERE datname = current_database() \
         AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 2 \
         AND database = activity.datid AND classid = {LOCK_SPACE} AND objid = {LOCK_KEY}::oid)"
    );
    let Some(row) = driver.query_typed(&sql, &[]).await?.pop() else { return Ok(false) };
    let (session, progress): (String, Option<String>) = (row.try_get(0)?, row.try_get(1)?);
    let is_abandoned = locked(&history.abandoned).as_ref() == Some(&session);
    if !is_abandoned {
        if history.standstill(&session, progress) < STORED_LEASE {
            return Ok(false);
        }
        tracing::warn!("the writer that holds the lock is silent; ending its session");
    }
    let sql = format!("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {SESSION} = $1");
    driver.query_typed(&sql, &[(&session, Type::TEXT)]).await?;
    Ok(true)
}

impl History {
    /// For how long the lock's holder has been seen waiting for its client with this progress.
    fn standstill(&self, session: &str, progress: Option<String>) -> Duration {
        let mut holder = locked(&self.holder);
        let seen = progress.map(|progress| (session.to_owned(), progress));
        if holder.as_ref().map(|(known, _)| known) != seen.as_ref() {
            *holder = seen.map(|seen| (seen, Instant::now()));
        }
        holder.as_ref().map_or(Duration::ZERO, |(_, since)| since.elapsed())
    }
}
