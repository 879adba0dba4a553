//! Waiting, stopping, and saying how things stand.

use crate::{Error, Phase, Result, Status};
use std::{
    pin::{Pin, pin},
    time::{Duration, Instant},
};
use tokio::{runtime::Handle, sync::watch};

const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// A lasting fault is logged again this often.
const REMINDER: Duration = Duration::from_secs(60);

pub(super) struct Pulse {
    pub(super) runtime: Handle,
    stop: watch::Receiver<bool>,
    status: watch::Sender<Status>,
    /// Failures since the last progress.
    pub(super) failures: u32,
    logged_at: Instant,
}

impl Pulse {
    pub(super) fn new(runtime: Handle, stop: watch::Receiver<bool>, status: Status) -> Self {
        Self { runtime, stop, status: watch::Sender::new(status), failures: 0, logged_at: Instant::now() }
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    pub(super) fn status(&self) -> watch::Ref<'_, Status> {
        self.status.borrow()
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut Status)) {
        self.status.send_modify(change);
    }

    /// Sets the phase, and logs it if that is news.
    pub(super) fn enter(&mut self, phase: Phase, reason: &str) {
        let (is_new, is_reworded) = (self.status().phase != phase, self.status().reason != reason);
        let is_trouble = matches!(phase, Phase::Stalled | Phase::Halted);
        if is_new || is_reworded || (is_trouble && self.logged_at.elapsed() > REMINDER) {
            match phase {
                Phase::Halted => tracing::error!(phase = phase.name(), "{reason}"),
                Phase::Stalled => tracing::warn!(phase = phase.name(), "{reason}"),
                _ => tracing::info!(phase = phase.name(), "{reason}"),
            }
            self.logged_at = Instant::now();
            self.update(|status| (status.phase, status.reason) = (phase, reason.into()));
        }
    }

    /// `None` if the future is still pending after `patience`.
    pub(super) fn poll<T>(
        &mut self,
        future: Pin<&mut impl Future<Output = T>>,
        patience: Duration,
    ) -> Result<Option<T>> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = self.stop.wait_for(|stop| *stop) => Err(Error::Stopped),
                output = tokio::time::timeout(patience, future) => Ok(output.ok()),
            }
        })
    }

    pub(super) fn wait<T>(&mut self, future: impl Future<Output = T>) -> Result<T> {
        let mut future = pin!(future);
        loop {
            if let Some(output) = self.poll(future.as_mut(), REMINDER)? {
                return Ok(output);
            }
        }
    }

    pub(super) fn sleep(&mut self, duration: Duration) -> Result<()> {
        self.poll(pin!(std::future::pending::<()>()), duration).map(drop)
    }

    /// Counts a failure, and gives the wait before the next try.
    pub(super) fn backoff(&mut self) -> Duration {
        self.failures = self.failures.saturating_add(1);
        Duration::from_millis(25 << self.failures.min(10)).min(LONGEST_BACKOFF)
    }

    /// Reports a stall, and waits before the next try.
    pub(super) fn wait_out(&mut self, error: &Error) -> Result<()> {
        self.enter(Phase::Stalled, &format!("{error}; trying again"));
        let wait = self.backoff();
        self.sleep(wait)
    }
}
