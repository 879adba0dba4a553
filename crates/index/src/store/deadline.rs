//! When a read must give up.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// A time limit, which any of its clones can also end early.
#[derive(Clone, Debug)]
pub struct Deadline {
    at: Option<Instant>,
    is_cancelled: Arc<AtomicBool>,
}

impl Deadline {
    /// It passes only if it is cancelled.
    pub fn never() -> Self {
        Self { at: None, is_cancelled: Arc::default() }
    }

    /// It passes after this long, or when it is cancelled.
    pub fn after(limit: Duration) -> Self {
        Self { at: Some(Instant::now() + limit), ..Self::never() }
    }

    /// Ends the reads that go by this deadline, the running statement included.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Whether the work was cancelled, whatever the time.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }

    /// Whether the time is up, or the work was cancelled.
    pub fn has_passed(&self) -> bool {
        self.is_cancelled.load(Relaxed) || self.at.is_some_and(|at| Instant::now() > at)
    }

    /// Fails, as a read would, once it has passed.
    pub fn check(&self) -> crate::Result<()> {
        if self.has_passed() { Err(super::sql::too_slow()) } else { Ok(()) }
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        self.at.map(|at| at.saturating_duration_since(Instant::now()))
    }
}
