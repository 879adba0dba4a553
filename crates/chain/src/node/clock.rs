use std::time::SystemTime;

/// Far beyond any real use, yet adding to it cannot overflow.
const LATEST: u64 = 1 << 48;

/// The time that the next block gets. It follows the wall clock, at a distance that tests can change.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    offset: i64,
    exact: Option<u64>,
    /// A fixed step from block to block, in place of the wall clock.
    pub(crate) step: Option<u64>,
}

fn wall() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

impl Clock {
    pub(crate) fn now(&self) -> u64 {
        wall().saturating_add_signed(self.offset).min(LATEST)
    }

    /// Always later than the parent's, as on Ethereum.
    pub(super) fn next_after(&self, parent: u64) -> u64 {
        let stepped = self.step.map(|step| parent.saturating_add(step));
        self.exact.or(stepped).unwrap_or_else(|| self.now()).min(LATEST).max(parent + 1)
    }

    pub(super) fn used(&mut self) {
        if let Some(time) = self.exact.take() {
            self.set(time);
        }
    }

    pub(crate) fn set(&mut self, time: u64) {
        self.offset = time.min(LATEST).cast_signed() - wall().cast_signed();
    }

    pub(crate) fn set_next(&mut self, time: u64) {
        self.exact = Some(time);
    }

    /// Gives the distance from the wall clock. Quick blocks run ahead of the clock, so it counts from the later.
    pub(crate) fn advance(&mut self, seconds: u64, newest_block: u64) -> i64 {
        self.set(self.now().max(newest_block).saturating_add(seconds));
        self.offset
    }
}
