//! Many calls of one method, in batches as large as the node takes.

use super::{
    Cause, Fault, Provider,
    body::Body,
    provider::{DIVISIBLE_REPLY, Setback, TRIES, backoff, parse},
    wire::{Replies, Reply},
};
use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use std::sync::atomic::Ordering::Relaxed;

const BATCHES_AT_ONCE: usize = 6;

/// One call's result, where `None` is null, or the node's refusal of that call.
pub(crate) type Answer<T> = Result<Option<T>, Fault>;

impl Provider {
    /// One answer for each set of parameters, in their order.
    pub async fn batch<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        calls: &[Json],
    ) -> Result<Vec<Answer<T>>, Fault> {
        let mut answers: Vec<Option<Answer<T>>> = calls.iter().map(|_| None).collect();
        let mut idle_rounds = 0;
        loop {
            let open: Vec<usize> = (0..calls.len()).filter(|id| answers[*id].is_none()).collect();
            if open.is_empty() {
                return Ok(answers.into_iter().flatten().collect());
            }
            let limit = self.batch_limit.load(Relaxed);
            let sends: Vec<_> = open.chunks(limit).map(|ids| self.send(method, calls, ids)).collect();
            let mut sends = stream::iter(sends).buffer_unordered(BATCHES_AT_ONCE);
            idle_rounds += 1;
            while let Some(answered) = sends.next().await {
                for (id, answer) in answered? {
                    (answers[id], idle_rounds) = (Some(answer), 0);
                }
            }
            if idle_rounds > 2 * TRIES {
                return Err(self.fault(Cause::RateLimited));
            }
        }
    }

    /// The answers that one request gets. It may get none, having learned to ask for fewer.
    async fn send<T: DeserializeOwned>(
        &self,
        method: &'static str,
        calls: &[Json],
        ids: &[usize],
    ) -> Result<Vec<(usize, Answer<T>)>, Fault> {
        if let [id] = *ids {
            return match self.call(method, calls[id].clone()).await {
                Err(fault) if !matches!(fault.cause, Cause::Refused(..)) => Err(fault),
                answer => Ok(vec![(id, answer)]),
            };
        }
        if ids.len() > self.batch_limit.load(Relaxed) {
            return Ok(Vec::new());
        }
        let request = ids
            .iter()
            .map(|id| format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{}}}"#, calls[*id]));
        let request = format!("[{}]", request.collect::<Vec<_>>().join(","));
        let replies =
            self.exchange(method, request, DIVISIBLE_REPLY, false, |Body { text, .. }| match text.trim_ascii_start() {
                [b'{', ..] => {
                    parse::<Reply<T>>(&text)?.error.map_or(Ok(Vec::new()), |error| Err(self.refusal(method, error)))
                }
                _ => Ok(parse::<Replies<T>>(&text)?.0),
            });
        let replies = match replies.await {
            Ok(replies) => replies,
            Err(fault) if matches!(fault.cause, Cause::Refused(..) | Cause::TooLarge | Cause::Denied(403..)) => {
                Vec::new()
            }
            Err(fault) => {
                // A batch can by itself be more than a second's allowance, or take too long.
                if matches!(fault.cause, Cause::RateLimited | Cause::TimedOut) {
                    self.batch_limit.fetch_min(ids.len() / 2, Relaxed);
                }
                return Err(fault);
            }
        };
        // geth refuses a long batch with a list of one error.
        let is_refused = replies.len() < ids.len() && replies.iter().all(|reply| reply.error.is_some());
        let mut answers = Vec::with_capacity(ids.len());
        for Reply { id, result, error } in replies.into_iter().filter(|_| !is_refused) {
            let id = id.and_then(|id| usize::try_from(id.0).ok()).filter(|id| ids.binary_search(id).is_ok());
            match (id, error.map(|error| self.refusal(method, error))) {
                (Some(id), None) => answers.push((id, Ok(result))),
                (Some(id), Some(Setback::GiveUp(cause))) => answers.push((id, Err(self.fault(cause)))),
                (_, Some(Setback::SlowDown(wait))) => self.pause(wait),
                _ => {}
            }
        }
        if answers.is_empty() {
            self.batch_limit.fetch_min(ids.len() / 2, Relaxed);
        }
        Ok(answers)
    }

    /// For things that must exist. A null or a refusal may come from a replica that lags, so those are asked again.
    pub(crate) async fn find_all<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        calls: &[Json],
    ) -> Result<Vec<T>, Fault> {
        let mut answers = self.batch::<T>(method, calls).await?;
        for tries in 0..TRIES {
            let open: Vec<usize> = (0..calls.len()).filter(|id| !matches!(answers[*id], Ok(Some(_)))).collect();
            if open.first().is_none_or(|id| answers[*id].as_ref().is_err_and(Fault::is_unsupported)) {
                break;
            }
            tokio::time::sleep(backoff(tries)).await;
            let again: Vec<Json> = open.iter().map(|id| calls[*id].clone()).collect();
            for (id, answer) in open.into_iter().zip(self.batch(method, &again).await?) {
                answers[id] = answer;
            }
        }
        answers.into_iter().map(|answer| answer?.ok_or_else(|| self.fault(Cause::Behind(method)))).collect()
    }

    pub(crate) async fn find<T: DeserializeOwned + Send>(
        &self,
        method: &'static str,
        params: Json,
    ) -> Result<T, Fault> {
        Ok(self.find_all(method, &[params]).await?.remove(0))
    }
}
