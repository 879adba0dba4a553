//! Keeps other sites and other local users away from the page.

use crate::failure::Failure;
use alloy_primitives::{hex, keccak256};
use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    middleware::Next,
    response::Response,
};
use std::{io, net::SocketAddr, sync::Arc};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(super) struct Guard {
    host: String,
    origin: String,
    token: String,
}

impl Guard {
    pub(super) fn new(address: SocketAddr) -> io::Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        // Browsers leave HTTP's own port out of `Host` and `Origin`.
        let host = if address.port() == 80 { address.ip().to_string() } else { address.to_string() };
        Ok(Self { origin: format!("http://{host}"), host, token: hex::encode(secret) })
    }

    pub(super) fn url(&self) -> String {
        format!("{}/?token={}", self.origin, self.token)
    }

    pub(super) fn is_token(&self, given: &str) -> bool {
        // Comparing hashes keeps the time taken from telling how much of a guess was right.
        keccak256(given) == keccak256(&self.token)
    }
}

/// A site that points its own name at 127.0.0.1 still sends that name as `Host`.
pub(super) async fn require_own_site(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let headers = request.headers();
    let own_host = headers.get(header::HOST).is_some_and(|host| *host == guard.host);
    let own_origin = match headers.get(header::ORIGIN) {
        Some(origin) => *origin == guard.origin,
        None => request.method().is_safe(),
    };
    if !(own_host && own_origin) {
        return Err(Failure::new(StatusCode::FORBIDDEN, "use the link that the command printed"));
    }
    Ok(next.run(request).await)
}

pub(super) async fn require_token(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let authorization = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let given = authorization.and_then(|value| value.strip_prefix("Bearer "));
    if !given.is_some_and(|given| guard.is_token(given)) {
        return Err(Failure::new(StatusCode::UNAUTHORIZED, "the token is not this command's"));
    }
    Ok(next.run(request).await)
}

pub(super) async fn add_headers(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
