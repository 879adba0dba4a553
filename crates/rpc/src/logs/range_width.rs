//! How many blocks to ask for at once. The width is learned from replies and refusals, since limits differ and change.

use crate::RpcError;
use alloy_primitives::U64;
use serde::Deserialize;

const FIRST_WIDTH: u64 = 1_000;
const WIDEST: u64 = 1 << 24;
/// Under the common cap of 10,000, and a reply of about 3 MB.
const TARGET_LOGS: u64 = 4_000;

#[derive(Debug)]
pub(super) struct RangeWidth {
    width: u64,
    /// A refusal seldom says which limit was met, so it lowers both `most_blocks` and `most_logs`.
    most_blocks: u64,
    most_logs: u64,
    longest_reply: u64,
    /// Logs per `WIDEST` blocks, in the busiest of the recent replies. Logs come in bursts, so one lull says little.
    density: u64,
    /// Replies to go until the limits are raised, to see whether they still hold.
    replies_until_raise: u32,
    /// Refusals make raises rarer, and raises make them more frequent again.
    replies_between_raises: u32,
}

impl RangeWidth {
    pub(super) fn new() -> Self {
        Self {
            width: FIRST_WIDTH,
            most_blocks: WIDEST,
            most_logs: TARGET_LOGS,
            longest_reply: 0,
            density: 0,
            replies_until_raise: 0,
            replies_between_raises: 1,
        }
    }

    pub(super) fn blocks(&self) -> u64 {
        self.width
    }

    pub(super) fn saw_reply(&mut self, blocks: u64, logs: usize) {
        let logs = logs as u64;
        self.longest_reply = self.longest_reply.max(logs);
        self.replies_until_raise = self.replies_until_raise.saturating_sub(1);
        if self.replies_until_raise == 0 {
            self.raise_limits();
        }
        self.density = (logs * WIDEST / blocks).max(self.density * 3 / 4);
        let fitting = WIDEST * self.most_logs / self.density.max(1);
        // A short reply, such as the rest of a cut one, says little about how sparse the chain is.
        let width = if logs > self.most_logs { fitting } else { fitting.min(blocks * 4).max(self.width) };
        self.width = width.clamp(1, self.most_blocks);
    }

    /// `suggested` is the width that the node says would work.
    pub(super) fn saw_refusal(&mut self, blocks: u64, suggested: Option<u64>) {
        let width = suggested.filter(|width| (1..blocks).contains(width)).unwrap_or(blocks / 2).max(1);
        self.width = self.width.min(width);
        self.most_blocks = self.most_blocks.min(width.max(2));
        if self.longest_reply > 0 {
            self.most_logs = self.most_logs.min((self.longest_reply * 3 / 4).max(1));
        }
        self.replies_between_raises = (self.replies_between_raises * 4).min(32);
        self.replies_until_raise = self.replies_between_raises;
    }

    fn raise_limits(&mut self) {
        self.most_blocks = (self.most_blocks * 2).min(WIDEST);
        self.most_logs = (self.most_logs * 2).min(TARGET_LOGS);
        self.replies_until_raise = self.replies_between_raises;
        self.replies_between_raises = (self.replies_between_raises / 2).max(1);
    }
}

/// The last block of a range that a refusal says would work.
pub(super) fn suggested_end(error: &RpcError) -> Option<u64> {
    end_in_data(error).or_else(|| end_in_message(&error.message))
}

/// Infura sends `{"from": "0x1", "to": "0x20"}` as the error's data.
fn end_in_data(error: &RpcError) -> Option<u64> {
    #[derive(Deserialize)]
    struct Range {
        to: U64,
    }
    let range: Range = serde_json::from_str(error.data.as_ref()?.get()).ok()?;
    Some(range.to.to())
}

/// Alchemy ends the error's message with `[0x1, 0x20]`.
fn end_in_message(message: &str) -> Option<u64> {
    let (_, after_bracket) = message.rsplit_once('[')?;
    let (range, _) = after_bracket.split_once(']')?;
    let (_, end) = range.split_once(',')?;
    u64::from_str_radix(end.trim().strip_prefix("0x")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Requests to cover the chain, when a node with these limits has `density` logs in each block.
    fn requests(blocks: u64, density: impl Fn(u64) -> u64, most_blocks: u64, most_logs: u64) -> u64 {
        let mut range_width = RangeWidth::new();
        let mut next = 0;
        let mut requests = 0;
        while next < blocks {
            let width = range_width.blocks().min(blocks - next);
            let logs: u64 = (next..next + width).map(&density).sum();
            requests += 1;
            if width > 1 && (width > most_blocks || logs > most_logs) {
                range_width.saw_refusal(width, None);
            } else {
                range_width.saw_reply(width, usize::try_from(logs).unwrap());
                next += width;
            }
        }
        requests
    }

    #[test]
    fn the_width_stays_near_a_limit_that_is_not_told() {
        assert!(requests(400_000, |_| 1, 800, u64::MAX) < 2 * 500);
        assert!(requests(100_000, |_| 1, u64::MAX, 100) < 2 * 1_000);
    }

    #[test]
    fn the_width_grows_again_where_logs_are_sparse() {
        assert!(requests(5_000_000, |block| if block < 100 { 90 } else { 0 }, u64::MAX, 100) < 200);
    }

    #[test]
    fn a_suggested_range_is_read_from_the_data_or_the_message() {
        for (body, end) in [
            (r#"{"code":-32005,"message":"rate limit exceeded"}"#, None),
            (r#"{"code":429,"message":"capacity"}"#, None),
            (r#"{"code":-32005,"message":"more than 10000 results","data":{"from":"0x1","to":"0x20"}}"#, Some(32)),
            (r#"{"code":-32602,"message":"this block range should work: [0x1, 0xff]"}"#, Some(255)),
            (r#"{"code":-32603,"message":"internal error","data":"[]"}"#, None),
        ] {
            assert_eq!(suggested_end(&serde_json::from_str(body).unwrap()), end, "{body}");
        }
    }

    proptest! {
        #![proptest_config(crate::property_config(32))]

        #[test]
        fn any_cap_on_blocks_costs_under_three_times_the_fewest_requests(most_blocks in 2..2_000u64) {
            prop_assert!(requests(200 * most_blocks, |_| 1, most_blocks, u64::MAX) < 3 * 200);
        }
    }
}
