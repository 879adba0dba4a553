//! The routes that say whether the index can be relied on.

use crate::{app::App, failure::Failure};
use axum::{Json, extract::State, http::StatusCode, response::IntoResponse};
use serde_json::{Value, json};
use shapes_index::{
    BlockId, Incomplete, Phase, Status,
    store::{Integrity, Snapshot},
};
use std::{
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::{Duration, Instant},
};

/// A database that needs longer for the smallest read is not ready, and whoever asks must hear that in time.
const PROBE_LIMIT: Duration = Duration::from_secs(3);

/// When a read last met damage. A process serves one database, and its errors arise far from the [`App`].
static DAMAGE_MET_AT: Mutex<Option<Instant>> = Mutex::new(None);
static INTEGRITY: LazyLock<Integrity> = LazyLock::new(Integrity::default);

/// Keeps the index from being ready until its database has been found sound again.
pub(crate) fn note_damage() {
    *DAMAGE_MET_AT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
}

impl App {
    /// The writer's status, which is ready only if this process can read the database too. A standby serves what
    /// another process writes, so it answers for that one.
    pub(crate) async fn status(&self) -> Status {
        let outcome = match self.own_status() {
            Some(own) if !own.phase.is_ready() => return own,
            Some(own) => match self.probe(position_if_readable).await {
                Ok(Some(_)) => Ok(own),
                Ok(None) => Err((own, Failure::nothing_indexed())),
                Err(failure) => Err((own, failure)),
            },
            None => self.probe(status_if_readable).await.map_err(|failure| (Status::default(), failure)),
        };
        let failed_at = *DAMAGE_MET_AT.lock().unwrap_or_else(PoisonError::into_inner);
        let is_damaged = || INTEGRITY.is_damaged(&self.options.reader, failed_at);
        let (status, reason) = match outcome {
            Ok(status) if !status.phase.is_ready() || !is_damaged() => return status,
            Err((status, failure)) if !is_damaged() => (status, failure.message),
            Ok(status) | Err((status, _)) => {
                (status, "the database is damaged; the server's log says what to do".into())
            }
        };
        status.into_stall(reason)
    }

    /// A small read that gives up early.
    pub(crate) async fn probe<T: Send + 'static>(
        &self,
        job: impl FnMut(&mut Snapshot) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let too_slow = |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the database is locked, or slow to answer");
        tokio::time::timeout(PROBE_LIMIT, self.read_vital(job)).await.map_err(too_slow)?
    }

    /// The status of this process's indexer, if that is the writer.
    pub(crate) fn own_status(&self) -> Option<Status> {
        let own = self.options.indexer.as_ref().map(|status| status.borrow().clone().unless_lapsed());
        own.filter(|status| status.phase != Phase::Standby)
    }

    /// The rows that cannot be relied on. If no writer has begun on them yet, one entry stands for all.
    pub(crate) async fn incomplete(&self, status: &Status) -> Vec<Value> {
        let has_writer = self.options.indexer.is_some() && !self.is_standby() && status.block.is_some();
        // A stored status can be older than the rows, so a reader goes by what its queries go by.
        let is_unreadable = status.phase == Phase::Stalled && status.block.is_none();
        let stored = if has_writer || is_unreadable { None } else { Some(self.probe(stored_incomplete).await) };
        match stored {
            Some(Ok(incomplete)) => incomplete.iter().map(describe).collect(),
            Some(Err(failure)) if failure.is_incomplete => {
                vec![
                    json!({ "contract": null, "kind": null, "fromBlock": null, "toBlock": null, "reason": failure.message }),
                ]
            }
            Some(Err(_)) | None => status.incomplete.iter().map(describe).collect(),
        }
    }

    /// Whether this process has an indexer that waits for another writer to go.
    pub(crate) fn is_standby(&self) -> bool {
        self.options.indexer.as_ref().is_some_and(|status| status.borrow().phase == Phase::Standby)
    }
}

fn position_if_readable(snapshot: &mut Snapshot) -> Result<Option<BlockId>, Failure> {
    snapshot.check_access()?;
    Ok(snapshot.position()?)
}

fn status_if_readable(snapshot: &mut Snapshot) -> Result<Status, Failure> {
    snapshot.check_access()?;
    Ok(snapshot.status()?)
}

/// The index's position, in the form that Ponder's clients expect.
pub(crate) fn chain_status(snapshot: &mut Snapshot, chain_name: &str) -> shapes_index::Result<Value> {
    let block = snapshot.position()?.map(|block| json!({ "number": block.number, "timestamp": block.timestamp }));
    Ok(json!({ chain_name: { "id": snapshot.deployment().chain_id, "block": block } }))
}

pub(crate) async fn health() -> &'static str {
    "ok\n"
}

pub(crate) async fn ready(State(app): State<Arc<App>>) -> impl IntoResponse {
    let status = app.status().await;
    let Status { phase, reason, block, target, halted_at, audit, .. } = &status;
    let incomplete = app.incomplete(&status).await;
    let code = if phase.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let body = json!({
        "ready": phase.is_ready(), "phase": phase.name(), "reason": reason, "block": block, "target": target, "haltedAt": halted_at,
        "audit": audit.state.name(), "auditedBlock": audit.block, "witnesses": status.witnesses(),
        "incomplete": incomplete,
    });
    (code, Json(body))
}

fn stored_incomplete(snapshot: &mut Snapshot) -> Result<Vec<Incomplete>, Failure> {
    let custodians = snapshot.custodians()?;
    let of_custodians = custodians.iter().filter_map(|it| it.incomplete.clone());
    Ok(of_custodians.chain(snapshot.incomplete_movements()?).collect())
}

fn describe(Incomplete { custodian, from_block, to_block, reason }: &Incomplete) -> Value {
    let contract = custodian.map(|it| format!("{:#x}", it.address));
    let kind = custodian.map_or("movements", |it| it.kind.name());
    json!({ "contract": contract, "kind": kind, "fromBlock": from_block, "toBlock": to_block, "reason": reason })
}

pub(crate) async fn status(State(app): State<Arc<App>>) -> Result<Json<Value>, Failure> {
    let name = app.options.chain_name.clone();
    app.read(move |snapshot| Ok(Json(chain_status(snapshot, &name)?))).await
}
