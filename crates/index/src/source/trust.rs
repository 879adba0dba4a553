//! What a provider's answers have shown about it.

use alloy_primitives::B256;

/// Blocks this close to the head are always fetched by hash.
pub(crate) const NEAR_HEAD: u64 = 64;
const WIDEST_WINDOW: u64 = 10_000;
/// The chance that we accept of every answer about a range lacking the same block.
const LOSS_TOLERANCE: f64 = 1e-5;
const MOST_ASKS: u32 = 16;
/// No honest provider cuts replies off below this many logs.
const SMALLEST_SILENT_CAP: usize = 10;

#[derive(Debug, Default)]
pub(crate) struct Trust {
    /// The chain that it must serve and has yet to show: its id, and the hash of its block 0 if known.
    pub(crate) unconfirmed_chain: Option<(u64, Option<B256>)>,
    /// It has lost or altered logs.
    pub(crate) is_caught: bool,
    /// What it gave before it was caught has been queued for checking.
    pub(crate) is_recheck_queued: bool,
    /// Its logs' times have differed from its headers'.
    pub(super) has_bad_log_times: bool,
    /// Which way of finding senders it supports.
    pub(super) sender_method: usize,
    compared_replies: u32,
    lossy_replies: u32,
    longest_reply: usize,
    highest_head: u64,
    lag: u64,
}

impl Trust {
    pub(super) fn saw_head(&mut self, number: u64) {
        self.highest_head = self.highest_head.max(number);
        self.lag = self.lag.max(self.highest_head - number);
    }

    /// How far below the head a range must end, so that a lagging replica cannot silently clip it.
    pub(crate) fn window(&self) -> u64 {
        (2 * self.lag).clamp(NEAR_HEAD, WIDEST_WINDOW)
    }

    /// A provider that silently caps its replies never sends a longer one than before, so only the longest are in doubt.
    pub(super) fn may_be_cut(&mut self, logs: usize) -> bool {
        self.longest_reply = self.longest_reply.max(logs);
        logs == self.longest_reply && logs >= if self.is_caught { 1 } else { SMALLEST_SILENT_CAP }
    }

    pub(super) fn compared(&mut self, was_lossy: bool) {
        self.compared_replies = self.compared_replies.saturating_add(1);
        self.lossy_replies = self.lossy_replies.saturating_add(was_lossy.into());
        self.is_caught |= was_lossy;
    }

    /// How many answers it takes to trust that a range with this many busy blocks has no other.
    pub(super) fn asks_needed(&self, blocks: usize) -> u32 {
        if !self.is_caught {
            return 2;
        }
        let loss_rate = (f64::from(self.lossy_replies) + 2.0) / (f64::from(self.compared_replies) + 2.0);
        let blocks = blocks.max(1) as f64;
        let risk = |asks: u32| blocks * (loss_rate / blocks).powf(asks.into());
        (2..MOST_ASKS).find(|asks| risk(*asks) <= LOSS_TOLERANCE).unwrap_or(MOST_ASKS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lossy_provider_is_asked_most_about_quiet_ranges() {
        let mut trust = Trust::default();
        assert_eq!(trust.asks_needed(1), 2);
        (0..1_000).for_each(|reply| trust.compared(reply % 10 < 3));
        assert_eq!([1, 100].map(|blocks| trust.asks_needed(blocks)), [10, 3]);
    }

    #[test]
    fn the_window_covers_twice_the_lag() {
        let mut trust = Trust::default();
        [1_000, 997].into_iter().for_each(|head| trust.saw_head(head));
        assert_eq!(trust.window(), NEAR_HEAD);
        trust.saw_head(700);
        assert_eq!(trust.window(), 600);
    }
}
