//! Holding back every request to a node that has asked us to slow down.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::time::{Instant, sleep_until};

const USUAL_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// The length of a pause, given the wait that the node asked for, if it named one.
pub(super) fn pause_length(asked: Option<Duration>) -> Duration {
    asked.unwrap_or(USUAL_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}

pub(super) struct RateLimiter {
    paused_until: Mutex<Instant>,
}

impl RateLimiter {
    pub(super) fn new() -> Self {
        Self { paused_until: Mutex::new(Instant::now()) }
    }

    /// A pause that is under way is never cut short.
    pub(super) fn pause(&self, length: Duration) {
        let mut paused_until = self.paused_until();
        *paused_until = (*paused_until).max(Instant::now() + length);
    }

    /// Waits until a request may be sent.
    pub(super) async fn ready(&self) {
        // Another request may lengthen the pause during the sleep.
        loop {
            let paused_until = *self.paused_until();
            if paused_until <= Instant::now() {
                return;
            }
            sleep_until(paused_until).await;
        }
    }

    fn paused_until(&self) -> MutexGuard<'_, Instant> {
        self.paused_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
