//! Whether to send a request again, and when. This policy does no I/O and is handed the time.

use super::{Cause, RpcError, endpoint::Endpoint};
use std::time::Duration;
use tokio::time::Instant;

/// Enough for a few seconds of trying. Longer waits are the caller's.
pub(super) const MOST_TRIES: u32 = 14;
const MOST_TRIES_TO_CONNECT: u32 = 3;
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(45);
const LONGEST_ERROR_DATA: usize = 1 << 20;

/// The wait before another try: 5 ms at first, a quarter of a second at most.
pub(crate) fn backoff(tries: u32) -> Duration {
    Duration::from_millis(5 << tries.min(6)).min(Duration::from_millis(250))
}

/// Why one try failed.
#[derive(Debug)]
pub(super) enum Failure {
    /// Another try may succeed.
    Transient(Cause),
    /// The node asks us to slow down, and may say for how long.
    RateLimited(Option<Duration>),
    /// The same request would fail again.
    Permanent(Cause),
}

impl Failure {
    /// What a JSON-RPC error from the node at `endpoint` amounts to.
    pub(super) fn refusal(endpoint: &Endpoint, method: &'static str, error: RpcError) -> Self {
        let error = RpcError {
            code: error.code,
            message: endpoint.redact(&error.message),
            data: error.data.filter(|data| data.get().len() <= LONGEST_ERROR_DATA),
        };
        if error.is_rate_limit() { Self::RateLimited(None) } else { Self::Permanent(Cause::Refused(method, error)) }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Transient(Cause::Garbled(error.to_string()))
    }
}

/// What to do after a failed try.
#[derive(Debug)]
pub(super) enum Decision {
    RetryAfter(Duration, Cause),
    /// Try again once the pause that the node asked for is over.
    RetryAfterPause,
    GiveUp(Cause),
}

/// The failures of one request so far.
#[derive(Default)]
pub(super) struct RetryPolicy {
    transient_failures: u32,
    rate_limited_since: Option<Instant>,
}

impl RetryPolicy {
    pub(super) fn on_failure(&mut self, failure: Failure, now: Instant) -> Decision {
        match failure {
            Failure::Permanent(cause) => Decision::GiveUp(cause),
            Failure::RateLimited(_) => {
                let since = *self.rate_limited_since.get_or_insert(now);
                if now.duration_since(since) > RATE_LIMIT_PATIENCE {
                    Decision::GiveUp(Cause::RateLimited)
                } else {
                    Decision::RetryAfterPause
                }
            }
            Failure::Transient(cause) => {
                self.transient_failures += 1;
                let most = if matches!(cause, Cause::Unreachable(_)) { MOST_TRIES_TO_CONNECT } else { MOST_TRIES };
                if self.transient_failures >= most {
                    Decision::GiveUp(cause)
                } else {
                    Decision::RetryAfter(backoff(self.transient_failures), cause)
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The waits, in milliseconds, before a request that always fails in this way is given up.
    fn waits(cause: &Cause) -> Vec<u128> {
        let mut policy = RetryPolicy::default();
        let mut waits = Vec::new();
        while let Decision::RetryAfter(wait, _) = policy.on_failure(Failure::Transient(cause.clone()), Instant::now()) {
            waits.push(wait.as_millis());
        }
        waits
    }

    #[test]
    fn a_garbled_reply_gets_more_tries_than_a_refused_connection() {
        assert_eq!(waits(&Cause::Unreachable(String::new())), [10, 20]);
        assert_eq!(waits(&Cause::Garbled(String::new())), [&[10, 20, 40, 80, 160][..], &[250; 8]].concat());
    }

    #[test]
    fn a_rate_limit_is_waited_out_by_time_and_not_by_tries() {
        let mut policy = RetryPolicy::default();
        let start = Instant::now();
        for second in 0..=45 {
            let decision = policy.on_failure(Failure::RateLimited(None), start + Duration::from_secs(second));
            assert!(matches!(decision, Decision::RetryAfterPause), "{decision:?} after {second} s");
        }
        let decision = policy.on_failure(Failure::RateLimited(None), start + Duration::from_secs(46));
        assert!(matches!(decision, Decision::GiveUp(Cause::RateLimited)), "{decision:?}");
    }
}
