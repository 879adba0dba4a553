//! Telling this process, and the log, how the sync stands.

use crate::{Phase, Status};
use alloy_primitives::B256;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// A lasting fault is logged again this often.
const REMINDER: Duration = Duration::from_secs(60);
/// No contract has more events than this, so a node that invents signatures cannot fill the log or the memory.
const MOST_SIGNATURES: usize = 100;

pub(super) struct StatusPublisher {
    status: watch::Sender<Status>,
    logged_at: Instant,
    unknown_events: u64,
    unknown_signatures: BTreeSet<B256>,
}

impl StatusPublisher {
    pub(super) fn new(status: Status) -> Self {
        let status = watch::Sender::new(status);
        Self { status, logged_at: Instant::now(), unknown_events: 0, unknown_signatures: BTreeSet::new() }
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    pub(super) fn status(&self) -> Status {
        self.status.borrow().clone()
    }

    pub(super) fn count_logs(&self, applied: u64) {
        self.status.send_modify(|status| status.logs += applied);
    }

    pub(super) fn count_unwinds(&self, unwinds: u64) {
        self.status.send_modify(|status| status.unwinds += unwinds);
    }

    /// Takes a block for each signature, and warns once of each.
    pub(super) fn warn_of_unknown_events(&mut self, events: BTreeMap<B256, u64>) {
        for (signature, block) in events {
            self.unknown_events += 1;
            if self.unknown_signatures.len() < MOST_SIGNATURES && self.unknown_signatures.insert(signature) {
                tracing::warn!(%signature, block, "an unknown event of Shapes is left out; auditing the index");
            }
        }
    }

    pub(super) fn unknown_events(&self) -> u64 {
        self.unknown_events
    }

    /// Makes this the status, renews its lease, and logs its phase and reason if they are news.
    pub(super) fn publish(&mut self, status: Status) {
        let former = self.status();
        let Status { phase, reason, .. } = &status;
        let is_trouble = matches!(phase, Phase::Stalled | Phase::Halted);
        if *phase != former.phase || *reason != former.reason || (is_trouble && self.logged_at.elapsed() > REMINDER) {
            match phase {
                Phase::Halted => tracing::error!(phase = phase.name(), "{reason}"),
                Phase::Stalled => tracing::warn!(phase = phase.name(), "{reason}"),
                _ => tracing::info!(phase = phase.name(), "{reason}"),
            }
            self.logged_at = Instant::now();
        }
        let is_news = Status { renewed_at: former.renewed_at, ..status.clone() } != former;
        self.status.send_if_modified(|published| {
            *published = Status { renewed_at: Some(Instant::now()), ..status };
            is_news
        });
    }
}
