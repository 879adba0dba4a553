//! The routes that operators and their machines watch.

use crate::{app::App, failure::Failure};
use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use serde_json::{Value, json};
use shapes_index::{Phase, Status, store::Snapshot};
use std::{
    fmt::Display,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

#[derive(Default)]
pub(crate) struct Counters {
    requests: AtomicU64,
    errors: AtomicU64,
    microseconds: AtomicU64,
}

impl Counters {
    pub(crate) fn record(&self, took: Duration, is_ok: bool) {
        self.requests.fetch_add(1, Relaxed);
        self.errors.fetch_add((!is_ok).into(), Relaxed);
        self.microseconds.fetch_add(u64::try_from(took.as_micros()).unwrap_or(u64::MAX), Relaxed);
    }
}

impl App {
    /// The writer's status. A standby serves what another process writes, so it answers for that one.
    pub(crate) async fn status(&self) -> Status {
        let own = self.options.indexer.as_ref().map(|status| status.borrow().clone());
        match own {
            Some(status) if status.phase != Phase::Standby => status,
            _ => self
                .read(|snapshot| Ok(snapshot.status()?))
                .await
                .unwrap_or_else(|failure| Status::stalled(failure.message)),
        }
    }
}

/// In Ponder's form.
pub(crate) fn chain_status(snapshot: &mut Snapshot, chain_name: &str) -> shapes_index::Result<Value> {
    let block = snapshot.position()?.map(|block| json!({ "number": block.number, "timestamp": block.timestamp }));
    Ok(json!({ chain_name: { "id": snapshot.deployment().chain_id, "block": block } }))
}

pub(crate) async fn health() -> &'static str {
    "ok\n"
}

pub(crate) async fn ready(State(app): State<Arc<App>>) -> impl IntoResponse {
    let Status { phase, reason, block, target, halted_at, .. } = app.status().await;
    let code = if phase.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    let body = json!({
        "ready": phase.is_ready(), "phase": phase.name(), "reason": reason, "block": block, "target": target, "haltedAt": halted_at,
    });
    (code, Json(body))
}

pub(crate) async fn status(State(app): State<Arc<App>>) -> Result<Json<Value>, Failure> {
    let name = app.options.chain_name.clone();
    app.read(move |snapshot| Ok(Json(chain_status(snapshot, &name)?))).await
}

pub(crate) async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let status = app.status().await;
    let position = app.read(|snapshot| Ok(snapshot.position()?)).await.ok().flatten();
    let is_standby = app.options.indexer.as_ref().is_some_and(|status| status.borrow().phase == Phase::Standby);
    let mut page = String::from("# HELP shapes_phase 1 for the writer's present phase.\n# TYPE shapes_phase gauge\n");
    for phase in Phase::ALL {
        let is_present = phase == status.phase || (phase == Phase::Standby && is_standby);
        page += &format!("shapes_phase{{phase=\"{}\"}} {}\n", phase.name(), u8::from(is_present));
    }
    let mut add = |name: &str, help: &str, value: &dyn Display| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        page += &format!("# HELP shapes_{name} {help}\n# TYPE shapes_{name} {kind}\nshapes_{name} {value}\n");
    };
    add("ready", "1 when /ready answers 200.", &u8::from(status.phase.is_ready()));
    if let Some(block) = position {
        add("indexed_block", "The newest block indexed.", &block.number);
        add("indexed_block_timestamp_seconds", "That block's time.", &block.timestamp);
    }
    if let Some(target) = status.target {
        add("target_block", "The node's head, or the last block to index.", &target);
    }
    add("cross_checking", "1 while every range is fetched more than once.", &u8::from(status.cross_checking));
    add("logs_total", "Logs applied.", &status.logs);
    add("rpc_requests_total", "HTTP requests to nodes.", &status.requests);
    add("rpc_failed_requests_total", "Those that failed or were refused.", &status.failed_requests);
    add("unwinds_total", "Times that blocks were taken back.", &status.unwinds);
    add("contradictions_total", "Times that logs broke the rules.", &status.contradictions);
    let Counters { requests, errors, microseconds } = &app.counters;
    add("graphql_requests_total", "GraphQL queries.", &requests.load(Relaxed));
    add("graphql_errors_total", "Those answered with an error.", &errors.load(Relaxed));
    add(
        "graphql_seconds_total",
        "Time spent on them.",
        &Duration::from_micros(microseconds.load(Relaxed)).as_secs_f64(),
    );
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page)
}
