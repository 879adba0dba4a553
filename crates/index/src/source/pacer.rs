//! How many blocks to ask for at once. It is learned from replies and refusals, since limits differ and change.

const FIRST_WIDTH: u64 = 1_000;
const WIDEST: u64 = 1 << 24;
/// Under the common cap of 10,000, and a reply of about 3 MB.
const TARGET_LOGS: u64 = 4_000;

#[derive(Debug)]
pub(super) struct Pacer {
    width: u64,
    /// A refusal seldom says which limit was met, so it lowers both of these.
    most_blocks: u64,
    most_logs: u64,
    longest_reply: u64,
    /// Logs per `WIDEST` blocks, in the busiest of the recent replies. Activity comes in bursts, so one lull says little.
    density: u64,
    /// Replies until the limits are tried again, and what that is reset to.
    countdown: u32,
    patience: u32,
}

impl Pacer {
    pub(super) fn new() -> Self {
        Self {
            width: FIRST_WIDTH,
            most_blocks: WIDEST,
            most_logs: TARGET_LOGS,
            longest_reply: 0,
            density: 0,
            countdown: 0,
            patience: 1,
        }
    }

    pub(super) fn width(&self) -> u64 {
        self.width
    }

    pub(super) fn answered(&mut self, blocks: u64, logs: usize) {
        let logs = logs as u64;
        self.longest_reply = self.longest_reply.max(logs);
        self.countdown = self.countdown.saturating_sub(1);
        if self.countdown == 0 {
            self.most_blocks = (self.most_blocks * 2).min(WIDEST);
            self.most_logs = (self.most_logs * 2).min(TARGET_LOGS);
            self.countdown = self.patience;
            self.patience = (self.patience / 2).max(1);
        }
        self.density = (logs * WIDEST / blocks).max(self.density * 3 / 4);
        let fitting = WIDEST * self.most_logs / self.density.max(1);
        // A short reply, such as the rest of a cut one, says little about how sparse the chain is.
        let width = if logs > self.most_logs { fitting } else { fitting.min(blocks * 4).max(self.width) };
        self.width = width.clamp(1, self.most_blocks);
    }

    /// `suggested` is the width that the node says would work.
    pub(super) fn refused(&mut self, blocks: u64, suggested: Option<u64>) {
        let width = suggested.filter(|width| (1..blocks).contains(width)).unwrap_or(blocks / 2).max(1);
        self.width = self.width.min(width);
        self.most_blocks = self.most_blocks.min(width.max(2));
        if self.longest_reply > 0 {
            self.most_logs = self.most_logs.min((self.longest_reply * 3 / 4).max(1));
        }
        self.patience = (self.patience * 4).min(32);
        self.countdown = self.patience;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Requests to cover the chain, when a node with these limits has `density` logs in each block.
    fn requests(blocks: u64, density: impl Fn(u64) -> u64, most_blocks: u64, most_logs: u64) -> u32 {
        let (mut pacer, mut next, mut requests) = (Pacer::new(), 0, 0);
        while next < blocks {
            let width = pacer.width().min(blocks - next);
            let logs: u64 = (next..next + width).map(&density).sum();
            requests += 1;
            if width > 1 && (width > most_blocks || logs > most_logs) {
                pacer.refused(width, None);
            } else {
                pacer.answered(width, usize::try_from(logs).unwrap());
                next += width;
            }
        }
        requests
    }

    #[test]
    fn it_stays_near_a_limit_that_it_is_not_told() {
        assert!(requests(400_000, |_| 1, 800, u64::MAX) < 2 * 500);
        assert!(requests(100_000, |_| 1, u64::MAX, 100) < 2 * 1_000);
    }

    #[test]
    fn it_grows_again_where_logs_are_sparse() {
        assert!(requests(5_000_000, |block| if block < 100 { 90 } else { 0 }, u64::MAX, 100) < 200);
    }
}
