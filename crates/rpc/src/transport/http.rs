//! One try of a request over HTTP.

use super::{Cause, Reply, RpcError, SetupError, endpoint::Endpoint, retry::Failure};
use crate::with_causes;
use reqwest::{Response, StatusCode, header, redirect};
use std::time::Duration;

const LONGEST_ERROR_PAGE: usize = 1 << 16;

/// The cryptography behind TLS.
#[allow(deprecated, reason = "it lacks only post-quantum key exchange, and the alternative takes minutes to build")]
pub fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Takes in the body of a reply as it arrives.
pub(crate) trait BodyReader {
    /// `length` is what the node announced, or 0.
    fn for_length(length: usize) -> Self;

    fn receive(&mut self, chunk: &[u8]);
}

impl BodyReader for Vec<u8> {
    fn for_length(length: usize) -> Self {
        Self::with_capacity(length)
    }

    fn receive(&mut self, chunk: &[u8]) {
        self.extend_from_slice(chunk);
    }
}

pub(super) struct Http {
    client: reqwest::Client,
}

impl Http {
    pub(super) fn new(endpoint: &Endpoint) -> Result<Self, SetupError> {
        // Installing fails only if a provider is installed already.
        let _ = crypto_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("shapes/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(20))
            .timeout(Duration::from_secs(120));
        if endpoint.is_loopback() {
            builder = builder.no_proxy().no_gzip();
        }
        if endpoint.url().scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| SetupError::HttpClient(with_causes(&error.without_url())))?;
        Ok(Self { client })
    }

    pub(super) async fn post<B: BodyReader>(
        &self,
        endpoint: &Endpoint,
        method: &'static str,
        request: String,
        most_bytes: usize,
    ) -> Result<B, Failure> {
        let post = self.client.post(endpoint.url().clone()).header(header::CONTENT_TYPE, "application/json");
        let response = post.body(request).send().await.map_err(network_failure)?;
        if response.status().is_success() {
            read_body(response, most_bytes).await
        } else {
            Err(status_failure(endpoint, method, response).await)
        }
    }
}

async fn read_body<B: BodyReader>(mut response: Response, most_bytes: usize) -> Result<B, Failure> {
    let announced = response.content_length().map_or(0, |length| usize::try_from(length).unwrap_or(usize::MAX));
    if announced > most_bytes {
        return Err(Failure::Permanent(Cause::TooLarge));
    }
    let mut body = B::for_length(announced);
    let mut received = 0;
    while let Some(chunk) = response.chunk().await.map_err(network_failure)? {
        received += chunk.len();
        if received > most_bytes {
            return Err(Failure::Permanent(Cause::TooLarge));
        }
        body.receive(&chunk);
    }
    Ok(body)
}

/// What a response with an error status amounts to.
async fn status_failure(endpoint: &Endpoint, method: &'static str, response: Response) -> Failure {
    let status = response.status();
    let retry_after = response.headers().get(header::RETRY_AFTER);
    let wait = retry_after.and_then(|value| value.to_str().ok()?.trim().parse().ok()).map(Duration::from_secs);
    if status == StatusCode::TOO_MANY_REQUESTS || wait.is_some() {
        return Failure::RateLimited(wait);
    }
    // Some providers send JSON-RPC errors under an HTTP error status.
    let body: Vec<u8> = read_body(response, LONGEST_ERROR_PAGE).await.unwrap_or_default();
    let error = Reply::<bool>::parse(&body).ok().and_then(|reply| reply.error);
    match (status.as_u16(), error) {
        (code @ 401, _) | (code @ (300..=399 | 403..=405), None) => Failure::Permanent(Cause::Denied(code)),
        (code @ (408 | 501..), _) | (code @ 500, None) => Failure::Transient(Cause::Garbled(format!("HTTP {code}"))),
        (_, Some(error)) => Failure::refusal(endpoint, method, error),
        (code, None) => {
            let error = RpcError { code: code.into(), message: format!("HTTP {status}"), data: None };
            Failure::refusal(endpoint, method, error)
        }
    }
}

fn network_failure(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let root = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    let text = root.map(ToString::to_string).unwrap_or_default();
    match (error.is_connect(), error.is_timeout()) {
        (true, true) => Failure::Permanent(Cause::Unreachable(text)),
        (true, false) => Failure::Transient(Cause::Unreachable(text)),
        (false, true) => Failure::Permanent(Cause::TimedOut),
        (false, false) => Failure::Transient(Cause::Garbled(text)),
    }
}
