//! One node over HTTP. It retries what a second try may mend, for a few seconds; longer waits are the caller's.

use super::{
    Cause, Fault, RpcError,
    body::{Body, read_body, transport_setback},
    endpoint::Endpoint,
    trust::Trust,
    wire::{LARGEST_BATCH, Reply},
};
use crate::{Error, error::with_causes};
use reqwest::{Client, StatusCode, header, redirect};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};
use tokio::time::{Instant, sleep, sleep_until};

/// The most that any reply may hold. All the logs of a full mainnet block take about 40 MB.
pub(super) const LARGEST_REPLY: usize = 96 << 20;
/// The most for a reply that could be asked for in smaller pieces.
pub(super) const DIVISIBLE_REPLY: usize = 24 << 20;
pub(super) const TRIES: u32 = 14;
const TRIES_TO_CONNECT: u32 = 3;
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(45);

/// The wait before another try: 5 ms at first, a quarter of a second at most.
pub(super) fn backoff(tries: u32) -> Duration {
    Duration::from_millis(5 << tries.min(6)).min(Duration::from_millis(250))
}

/// A JSON-RPC node.
pub struct Provider {
    endpoint: Endpoint,
    client: Client,
    paused_until: Mutex<Instant>,
    trust: Mutex<Trust>,
    pub(super) batch_limit: AtomicUsize,
    pub(super) requests: AtomicU64,
    pub(super) failed_requests: AtomicU64,
}

/// Why one try failed.
pub(super) enum Setback {
    Retry(Cause),
    SlowDown(Option<Duration>),
    GiveUp(Cause),
}

impl Provider {
    /// Checks the URL. It does not connect yet.
    pub fn new(url: &str) -> Result<Self, Error> {
        let endpoint = Endpoint::parse(url)?;
        // It fails only if it is installed already.
        let _ = crate::crypto_provider().install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("shapes/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(20))
            .timeout(Duration::from_secs(120));
        if endpoint.is_loopback() {
            builder = builder.no_proxy().no_gzip();
        }
        if endpoint.url.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            client: builder.build().map_err(|error| Error::Refused(with_causes(&error.without_url())))?,
            endpoint,
            paused_until: Mutex::new(Instant::now()),
            trust: Mutex::default(),
            batch_limit: LARGEST_BATCH.into(),
            requests: 0.into(),
            failed_requests: 0.into(),
        })
    }

    /// Its URL, without credentials.
    pub fn label(&self) -> &str {
        &self.endpoint.label
    }

    /// Whether it is on this machine.
    pub fn is_local(&self) -> bool {
        self.endpoint.is_loopback()
    }

    /// One call. `None` is a null result.
    pub async fn call<T: DeserializeOwned>(&self, method: &'static str, params: Json) -> Result<Option<T>, Fault> {
        self.call_within(LARGEST_REPLY, method, &params).await
    }

    pub(super) async fn call_within<T: DeserializeOwned>(
        &self,
        most_bytes: usize,
        method: &'static str,
        params: &Json,
    ) -> Result<Option<T>, Fault> {
        self.exchange(method, request(method, params), most_bytes, false, |body| self.read_reply(method, &body.text))
            .await
    }

    pub(super) fn read_reply<T: DeserializeOwned>(
        &self,
        method: &'static str,
        body: &[u8],
    ) -> Result<Option<T>, Setback> {
        match parse::<Reply<T>>(body)? {
            Reply { error: Some(error), .. } => Err(self.refusal(method, error)),
            Reply { result, .. } => Ok(result),
        }
    }

    pub(super) fn refusal(&self, method: &'static str, mut error: RpcError) -> Setback {
        error.message = self.endpoint.redact(&error.message);
        error.data.take_if(|data| data.get().len() > 1 << 20);
        if error.is_rate_limit() { Setback::SlowDown(None) } else { Setback::GiveUp(Cause::Refused(method, error)) }
    }

    pub(super) async fn exchange<T>(
        &self,
        method: &'static str,
        request: String,
        most_bytes: usize,
        skims_logs: bool,
        read: impl Fn(Body) -> Result<T, Setback>,
    ) -> Result<T, Fault> {
        let (mut tries, mut limited_since) = (0, None);
        loop {
            let paused_until = *lock(&self.paused_until);
            if paused_until > Instant::now() {
                sleep_until(paused_until).await;
                continue;
            }
            self.requests.fetch_add(1, Relaxed);
            let setback = match self.post(method, request.clone(), most_bytes, skims_logs).await.and_then(&read) {
                Ok(answer) => return Ok(answer),
                Err(setback) => setback,
            };
            self.failed_requests.fetch_add(1, Relaxed);
            match setback {
                Setback::GiveUp(cause) => return Err(self.fault(cause)),
                Setback::SlowDown(wait) => {
                    self.pause(wait);
                    if limited_since.get_or_insert_with(Instant::now).elapsed() > RATE_LIMIT_PATIENCE {
                        return Err(self.fault(Cause::RateLimited));
                    }
                }
                Setback::Retry(cause) => {
                    tries += 1;
                    let most = if matches!(cause, Cause::Unreachable(_)) { TRIES_TO_CONNECT } else { TRIES };
                    let fault = self.fault(cause);
                    if tries >= most {
                        return Err(fault);
                    }
                    tracing::debug!("{fault}; trying again");
                    sleep(backoff(tries)).await;
                }
            }
        }
    }

    /// Holds back every request to this node.
    pub(super) fn pause(&self, wait: Option<Duration>) {
        let wait = wait.unwrap_or(Duration::from_secs(1)).clamp(Duration::from_millis(100), Duration::from_secs(300));
        let mut paused_until = lock(&self.paused_until);
        *paused_until = (*paused_until).max(Instant::now() + wait);
        tracing::debug!("{} asks us to slow down; waiting {wait:?}", self.label());
    }

    async fn post(
        &self,
        method: &'static str,
        request: String,
        most_bytes: usize,
        skims_logs: bool,
    ) -> Result<Body, Setback> {
        let request =
            self.client.post(self.endpoint.url.clone()).header(header::CONTENT_TYPE, "application/json").body(request);
        let response = request.send().await.map_err(transport_setback)?;
        let status = response.status();
        if status.is_success() {
            return read_body(response, most_bytes, skims_logs).await;
        }
        let retry_after = response.headers().get(header::RETRY_AFTER);
        let wait = retry_after.and_then(|value| value.to_str().ok()?.trim().parse().ok()).map(Duration::from_secs);
        if status == StatusCode::TOO_MANY_REQUESTS || wait.is_some() {
            return Err(Setback::SlowDown(wait));
        }
        // Some providers send JSON-RPC errors under an HTTP error status.
        let body = read_body(response, 1 << 16, false).await.unwrap_or_default().text;
        let error = parse::<Reply<bool>>(&body).ok().and_then(|reply| reply.error);
        Err(match (status.as_u16(), error) {
            (code @ 401, _) | (code @ (300..=399 | 403..=405), None) => Setback::GiveUp(Cause::Denied(code)),
            (code @ (408 | 501..), _) | (code @ 500, None) => Setback::Retry(Cause::Garbled(format!("HTTP {code}"))),
            (_, Some(error)) => self.refusal(method, error),
            (code, None) => {
                self.refusal(method, RpcError { code: code.into(), message: format!("HTTP {status}"), data: None })
            }
        })
    }

    pub(crate) fn fault(&self, cause: Cause) -> Fault {
        let cause = match cause {
            Cause::Unreachable(text) => Cause::Unreachable(self.endpoint.redact(&text)),
            Cause::Garbled(text) => Cause::Garbled(self.endpoint.redact(&text)),
            other => other,
        };
        Fault { node: self.label().into(), cause }
    }

    pub(crate) fn trust(&self) -> MutexGuard<'_, Trust> {
        lock(&self.trust)
    }
}

pub(super) fn request(method: &str, params: &Json) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Setback> {
    serde_json::from_slice(body).map_err(|error| Setback::Retry(Cause::Garbled(error.to_string())))
}
