//! Telling this process, and the log, how the sync stands.

use crate::{Phase, Status};
use std::time::{Duration, Instant};
use tokio::sync::watch;

/// A lasting fault is logged again this often.
const REMINDER: Duration = Duration::from_secs(60);

pub(super) struct StatusPublisher {
    status: watch::Sender<Status>,
    logged_at: Instant,
}

impl StatusPublisher {
    pub(super) fn new(status: Status) -> Self {
        Self { status: watch::Sender::new(status), logged_at: Instant::now() }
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

    pub(super) fn count_unwind(&self) {
        self.status.send_modify(|status| status.unwinds += 1);
    }

    /// Makes this the status, and logs its phase and reason if they are news.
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
        if status != former {
            self.status.send_replace(status);
        }
    }
}
