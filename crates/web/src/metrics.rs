//! The route that Prometheus reads.

use crate::{app::App, serving::REGISTRY};
use axum::{extract::State, http::header, response::IntoResponse};
use prometheus_client::{
    encoding::prometheus_text,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};
use shapes_index::{AuditState, BlockId, Phase, Status};
use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

/// What this server has answered. The writer's figures come with its status, which may be another process's.
#[derive(Default)]
pub(crate) struct QueryCounters {
    requests: Counter,
    errors: Counter,
    seconds: Counter<f64, AtomicU64>,
}

impl QueryCounters {
    pub(crate) fn record(&self, took: Duration, is_ok: bool) {
        self.requests.inc();
        self.seconds.inc_by(took.as_secs_f64());
        if !is_ok {
            self.errors.inc();
        }
    }

    fn register(&self, registry: &mut Registry) {
        registry.register("graphql_requests", "GraphQL queries", self.requests.clone());
        registry.register("graphql_errors", "GraphQL queries answered with an error", self.errors.clone());
        registry.register("graphql_seconds", "Time spent on GraphQL queries", self.seconds.clone());
    }
}

pub(crate) async fn page(State(app): State<Arc<App>>) -> impl IntoResponse {
    let (status, position) = tokio::join!(app.status(), app.probe(|snapshot| Ok(snapshot.position()?)));
    let position = position.ok().flatten();
    let mut registry = Registry::with_prefix("shapes");
    register_phase(&mut registry, status.phase, app.is_standby());
    register_sync(&mut registry, &status, position, app.incomplete(&status).await.len());
    register_audit(&mut registry, status.audit.state);
    register_calls(&mut registry, &status);
    app.counters.register(&mut registry);
    app.readers.register_metrics(&mut registry);
    app.changes.register_metrics(&mut registry);
    REGISTRY.register_metrics(&mut registry);
    let mut page = String::new();
    prometheus_text::encode(&mut page, &registry).expect("writing to a string cannot fail");
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page)
}

/// A standby shows the writer's phase beside its own.
fn register_phase(registry: &mut Registry, present: Phase, is_standby: bool) {
    let phases = Family::<[(&str, &str); 1], Gauge>::default();
    for phase in Phase::ALL {
        let is_present = phase == present || (phase == Phase::Standby && is_standby);
        phases.get_or_create(&[("phase", phase.name())]).set(is_present.into());
    }
    registry.register("phase", "1 for the writer's present phase", phases);
}

fn register_audit(registry: &mut Registry, present: AuditState) {
    let states = Family::<[(&str, &str); 1], Gauge>::default();
    for state in AuditState::ALL {
        states.get_or_create(&[("state", state.name())]).set((state == present).into());
    }
    registry.register("audit", "1 for what came of the last comparison with the contract", states);
}

fn register_calls(registry: &mut Registry, status: &Status) {
    let calls = Family::<[(&str, String); 1], Counter>::default();
    for (method, count) in &status.calls {
        calls.get_or_create(&[("method", method.clone())]).inc_by(*count);
    }
    registry.register("rpc_calls", "Calls to nodes, counting each in a batch and each try", calls);
}

fn register_sync(registry: &mut Registry, status: &Status, position: Option<BlockId>, incomplete: usize) {
    let gauges = [
        ("ready", "1 when /ready answers 200", Some(status.phase.is_ready().into())),
        ("indexed_block", "The newest block indexed", position.map(|block| block.number)),
        (
            "indexed_block_timestamp_seconds",
            "The time of the newest block indexed",
            position.map(|block| block.timestamp),
        ),
        ("target_block", "The node's head, or the last block to index", status.target),
        ("audited_block", "The block at which the index was last audited in full", status.audit.block),
        (
            "incomplete_contracts",
            "Packs contracts and auction houses whose rows are incomplete",
            Some(incomplete as u64),
        ),
        ("cross_checking", "1 while every range is fetched more than once", Some(status.cross_checking.into())),
    ];
    for (name, help, value) in gauges {
        if let Some(value) = value {
            registry.register(name, help, ConstGauge::<u64>::new(value));
        }
    }
    let counters = [
        ("logs", "Logs applied", status.logs),
        ("rpc_requests", "Requests to nodes; a batch is one", status.requests),
        ("rpc_failed_requests", "Requests to nodes that failed or were refused", status.failed_requests),
        ("unwinds", "Times that blocks were taken back", status.unwinds),
        ("contradictions", "Times that logs broke the rules", status.contradictions),
    ];
    for (name, help, value) in counters {
        registry.register(name, help, ConstCounter::new(value));
    }
}
