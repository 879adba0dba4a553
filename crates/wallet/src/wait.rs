//! Looking again and again, ever less often.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Wait {
    started: Instant,
    timeout: Duration,
    has_paused: bool,
}

impl Wait {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { started: Instant::now(), timeout, has_paused: false }
    }

    pub(crate) fn is_first(&self) -> bool {
        !self.has_paused
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Sleeps until the next look, or gives `false` if the time is up.
    pub(crate) fn pause(&mut self) -> bool {
        let Some(left) = self.timeout.checked_sub(self.elapsed()) else { return false };
        sleep((self.elapsed() / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE).min(left));
        self.has_paused = true;
        true
    }
}
