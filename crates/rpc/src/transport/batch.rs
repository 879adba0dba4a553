//! Many calls of one method, in requests as large as the node takes.

use super::{
    Cause, Client, DIVISIBLE_REPLY, Fault, Reply,
    message::{LARGEST_BATCH, Replies, batch_request},
    retry::{Failure, MOST_TRIES},
};
use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const REQUESTS_AT_ONCE: usize = 6;
const MOST_IDLE_ROUNDS: u32 = 2 * MOST_TRIES;

/// One call's result, where `None` is null, or the reason why there is none.
pub type CallResult<T> = Result<Option<T>, Fault>;

/// The most calls that a node takes in one request, as learned from its refusals.
pub(super) struct BatchLimit(AtomicUsize);

impl BatchLimit {
    pub(super) fn new() -> Self {
        Self(AtomicUsize::new(LARGEST_BATCH))
    }

    fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// `calls` is at least 2, since a single call is not sent as a batch.
    fn saw_too_many(&self, calls: usize) {
        self.0.fetch_min(calls / 2, Relaxed);
    }
}

/// Calls of one method. A call's id is its place in the list.
pub(super) struct Batch<'a> {
    client: &'a Client,
    limit: &'a BatchLimit,
    method: &'static str,
    calls: &'a [Json],
}

impl<'a> Batch<'a> {
    pub(super) fn new(client: &'a Client, limit: &'a BatchLimit, method: &'static str, calls: &'a [Json]) -> Self {
        Self { client, limit, method, calls }
    }

    /// Sends the unanswered calls, round after round, until each has a result or a refusal.
    pub(super) async fn run<T: DeserializeOwned + Send>(&self) -> Result<Vec<CallResult<T>>, Fault> {
        let mut results: Vec<Option<CallResult<T>>> = self.calls.iter().map(|_| None).collect();
        let mut idle_rounds = 0;
        loop {
            let unanswered: Vec<usize> = (0..results.len()).filter(|id| results[*id].is_none()).collect();
            if unanswered.is_empty() {
                return Ok(results.into_iter().flatten().collect());
            }
            let requests: Vec<_> = unanswered.chunks(self.limit.get()).map(|ids| self.send(ids)).collect();
            let mut requests = stream::iter(requests).buffer_unordered(REQUESTS_AT_ONCE);
            idle_rounds += 1;
            while let Some(answered) = requests.next().await {
                for (id, result) in answered? {
                    results[id] = Some(result);
                    idle_rounds = 0;
                }
            }
            if idle_rounds > MOST_IDLE_ROUNDS {
                return Err(self.client.fault(Cause::RateLimited));
            }
        }
    }

    /// The results that one request gets, by id. It may get none, having learned to ask for fewer.
    async fn send<T: DeserializeOwned>(&self, ids: &[usize]) -> Result<Vec<(usize, CallResult<T>)>, Fault> {
        if let [id] = *ids {
            return match self.client.call(self.method, &self.calls[id]).await {
                Err(fault) if !fault.is_refusal() => Err(fault),
                result => Ok(vec![(id, result)]),
            };
        }
        // Another request may have lowered the limit while this one waited its turn.
        if ids.len() > self.limit.get() {
            return Ok(Vec::new());
        }
        let request = batch_request(self.method, self.calls, ids);
        let read = |body: Vec<u8>| self.read_replies(&body);
        let results = match self.client.send(self.method, request, DIVISIBLE_REPLY, read).await {
            Ok(replies) => self.match_replies(ids, replies),
            Err(Fault { cause: Cause::Refused(..) | Cause::TooLarge | Cause::Denied(403..), .. }) => Vec::new(),
            // A batch can by itself be more than a second's allowance, or take too long.
            Err(fault @ Fault { cause: Cause::RateLimited | Cause::TimedOut, .. }) => {
                self.limit.saw_too_many(ids.len());
                return Err(fault);
            }
            Err(fault) => return Err(fault),
        };
        if results.is_empty() {
            self.limit.saw_too_many(ids.len());
        }
        Ok(results)
    }

    fn read_replies<T: DeserializeOwned>(&self, body: &[u8]) -> Result<Vec<Reply<T>>, Failure> {
        // A node that refuses a batch may answer with one object in place of a list.
        if body.trim_ascii_start().starts_with(b"{") {
            return match Reply::<T>::parse(body)?.error {
                Some(error) => Err(self.client.refusal(self.method, error)),
                None => Ok(Vec::new()),
            };
        }
        let Replies(replies) = serde_json::from_slice(body)?;
        Ok(replies)
    }

    /// Pairs replies, which may come in any order, with the sorted `ids` that were asked.
    fn match_replies<T>(&self, ids: &[usize], replies: Vec<Reply<T>>) -> Vec<(usize, CallResult<T>)> {
        // geth refuses a long batch with a list of one error.
        if replies.len() < ids.len() && replies.iter().all(|reply| reply.error.is_some()) {
            return Vec::new();
        }
        let mut results = Vec::with_capacity(ids.len());
        for Reply { id, result, error } in replies {
            let id = id.and_then(|id| usize::try_from(id.0).ok()).filter(|id| ids.binary_search(id).is_ok());
            let failure = error.map(|error| self.client.refusal(self.method, error));
            match (id, failure) {
                (Some(id), None) => results.push((id, Ok(result))),
                (Some(id), Some(Failure::Permanent(cause))) => results.push((id, Err(self.client.fault(cause)))),
                (_, Some(Failure::RateLimited(wait))) => self.client.slow_down(wait),
                _ => {}
            }
        }
        results
    }
}
