//! Calls to one node, and the loop that obeys the retry policy.

use super::{
    BodyReader, CallResult, Cause, Fault, Reply, RpcError, SetupError, backoff,
    batch::{Batch, BatchLimit},
    endpoint::Endpoint,
    http::Http,
    message::single_request,
    pacing::{RateLimiter, pause_length},
    retry::{Decision, Failure, MOST_TRIES, RetryPolicy},
};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};
use tokio::time::{Instant, sleep};

/// The most bytes that any reply may hold. The largest replies about one mainnet block take about 40 MB.
pub(crate) const LARGEST_REPLY: usize = 96 << 20;
/// The most bytes for a reply that could be asked for in smaller pieces.
pub(crate) const DIVISIBLE_REPLY: usize = 24 << 20;

/// Counts of requests. A batch is one request, and each try counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RequestCounts {
    /// Requests sent.
    pub sent: u64,
    /// Requests that failed.
    pub failed: u64,
}

/// A JSON-RPC client for one node.
pub(crate) struct Client {
    endpoint: Endpoint,
    http: Http,
    rate_limiter: RateLimiter,
    batch_limit: BatchLimit,
    sent_requests: AtomicU64,
    failed_requests: AtomicU64,
}

impl Client {
    pub(crate) fn new(url: &str) -> Result<Self, SetupError> {
        let endpoint = Endpoint::parse(url)?;
        Ok(Self {
            http: Http::new(&endpoint)?,
            endpoint,
            rate_limiter: RateLimiter::new(),
            batch_limit: BatchLimit::new(),
            sent_requests: AtomicU64::new(0),
            failed_requests: AtomicU64::new(0),
        })
    }

    pub(crate) fn label(&self) -> &str {
        self.endpoint.label()
    }

    pub(crate) fn is_local(&self) -> bool {
        self.endpoint.is_loopback()
    }

    pub(crate) fn request_counts(&self) -> RequestCounts {
        RequestCounts { sent: self.sent_requests.load(Relaxed), failed: self.failed_requests.load(Relaxed) }
    }

    pub(crate) fn fault(&self, cause: Cause) -> Fault {
        let cause = match cause {
            Cause::Unreachable(text) => Cause::Unreachable(self.endpoint.redact(&text)),
            Cause::Garbled(text) => Cause::Garbled(self.endpoint.redact(&text)),
            other => other,
        };
        Fault { node: self.label().into(), cause }
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, method: &'static str, params: &Json) -> CallResult<T> {
        self.call_within(method, params, LARGEST_REPLY).await
    }

    /// One call, whose reply may hold at most `most_bytes`.
    pub(crate) async fn call_within<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: &Json,
        most_bytes: usize,
    ) -> CallResult<T> {
        self.call_with_parser(method, params, most_bytes, |body: Vec<u8>| Reply::parse(&body)).await
    }

    /// One call, whose reply is taken in by a `B` and then read by `parse`.
    pub(crate) async fn call_with_parser<B: BodyReader, T>(
        &self,
        method: &'static str,
        params: &Json,
        most_bytes: usize,
        parse: impl Fn(B) -> serde_json::Result<Reply<T>>,
    ) -> CallResult<T> {
        let read = |body| match parse(body)? {
            Reply { error: Some(error), .. } => Err(self.refusal(method, error)),
            Reply { result, .. } => Ok(result),
        };
        self.send(method, single_request(method, params), most_bytes, read).await
    }

    /// One result for each set of parameters, in their order.
    pub(crate) async fn batch<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        calls: &[Json],
    ) -> Result<Vec<CallResult<T>>, Fault> {
        Batch::new(self, &self.batch_limit, method, calls).run().await
    }

    /// One call for a thing that must exist, as in [`Self::batch_required`].
    pub(crate) async fn call_required<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<T, Fault> {
        let mut results = self.batch_required(method, &[params]).await?;
        Ok(results.remove(0))
    }

    /// Calls for things that must exist. A null or a refusal may come from a replica that lags, so such calls are
    /// made again.
    pub(crate) async fn batch_required<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        calls: &[Json],
    ) -> Result<Vec<T>, Fault> {
        let mut results = self.batch::<T>(method, calls).await?;
        for tries in 0..MOST_TRIES {
            let missing: Vec<usize> = (0..calls.len()).filter(|id| !matches!(results[*id], Ok(Some(_)))).collect();
            let Some(&first_missing) = missing.first() else { break };
            if results[first_missing].as_ref().is_err_and(Fault::is_unsupported) {
                break;
            }
            sleep(backoff(tries)).await;
            let again: Vec<Json> = missing.iter().map(|id| calls[*id].clone()).collect();
            for (id, result) in missing.into_iter().zip(self.batch(method, &again).await?) {
                results[id] = result;
            }
        }
        results.into_iter().map(|result| result?.ok_or_else(|| self.fault(Cause::Behind(method)))).collect()
    }

    /// Sends a request until `read` accepts a reply or the retry policy gives up.
    pub(super) async fn send<B: BodyReader, T>(
        &self,
        method: &'static str,
        request: String,
        most_bytes: usize,
        read: impl Fn(B) -> Result<T, Failure>,
    ) -> Result<T, Fault> {
        let mut policy = RetryPolicy::default();
        loop {
            self.rate_limiter.ready().await;
            self.sent_requests.fetch_add(1, Relaxed);
            let body = self.http.post(&self.endpoint, method, request.clone(), most_bytes);
            let failure = match body.await.and_then(&read) {
                Ok(result) => return Ok(result),
                Err(failure) => failure,
            };
            self.failed_requests.fetch_add(1, Relaxed);
            if let Failure::RateLimited(wait) = failure {
                self.slow_down(wait);
            }
            match policy.on_failure(failure, Instant::now()) {
                Decision::GiveUp(cause) => return Err(self.fault(cause)),
                Decision::RetryAfterPause => {}
                Decision::RetryAfter(wait, cause) => {
                    tracing::debug!("{}; trying again", self.fault(cause));
                    sleep(wait).await;
                }
            }
        }
    }

    pub(super) fn refusal(&self, method: &'static str, error: RpcError) -> Failure {
        Failure::refusal(&self.endpoint, method, error)
    }

    /// Holds back every request to this node.
    pub(super) fn slow_down(&self, asked: Option<Duration>) {
        let wait = pause_length(asked);
        self.rate_limiter.pause(wait);
        tracing::debug!("{} asks us to slow down; waiting {wait:?}", self.label());
    }
}
