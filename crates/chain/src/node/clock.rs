use std::time::SystemTime;

/// A time far beyond any real use, yet adding to it cannot overflow.
const LATEST: u64 = 1 << 48;

/// The time that the next block gets. It follows the wall clock, at a distance that tests can change.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    offset: i64,
    /// The time set for the next block alone.
    exact: Option<u64>,
    /// A fixed step from block to block, in place of the wall clock.
    pub(crate) step: Option<u64>,
}

fn wall_clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

impl Clock {
    pub(crate) fn now(&self) -> u64 {
        wall_clock().saturating_add_signed(self.offset).min(LATEST)
    }

    /// The next block's time, which is always later than its parent's, as on Ethereum.
    pub(super) fn next_after(&self, parent: u64) -> u64 {
        let stepped = self.step.map(|step| parent.saturating_add(step));
        self.exact.or(stepped).unwrap_or_else(|| self.now()).min(LATEST).max(parent + 1)
    }

    /// Once a block has had the time set for it, the clock goes on from that time.
    pub(super) fn block_mined(&mut self) {
        if let Some(time) = self.exact.take() {
            self.set(time);
        }
    }

    pub(crate) fn set(&mut self, time: u64) {
        self.offset = time.min(LATEST).cast_signed() - wall_clock().cast_signed();
    }

    pub(crate) fn set_next(&mut self, time: u64) {
        self.exact = Some(time);
    }

    /// Moves the clock on, and gives its distance from the wall clock. Quick blocks run ahead of the clock, so the
    /// seconds count from the later of the two.
    pub(crate) fn advance(&mut self, seconds: u64, newest_block: u64) -> i64 {
        self.set(self.now().max(newest_block).saturating_add(seconds));
        self.offset
    }
}
