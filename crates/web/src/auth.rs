use crate::{app::App, failure::Failure};
use alloy_primitives::keccak256;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::Response,
};
use std::sync::Arc;

impl App {
    /// Checks the value of an `Authorization` header.
    pub(crate) fn authorize(&self, authorization: Option<&str>) -> Result<(), Failure> {
        let Some(token) = &self.options.bearer_token else { return Ok(()) };
        let given = authorization.and_then(|value| value.trim().split_once(' '));
        // Comparing hashes keeps the time taken from telling how much of a guess was right.
        match given {
            Some((scheme, given))
                if scheme.eq_ignore_ascii_case("bearer") && keccak256(given.trim()) == keccak256(token) =>
            {
                Ok(())
            }
            _ => Err(Failure::new(
                StatusCode::UNAUTHORIZED,
                "this server needs the header `Authorization: Bearer <token>`",
            )),
        }
    }

    pub(crate) fn authorize_headers(&self, headers: &HeaderMap) -> Result<(), Failure> {
        self.authorize(headers.get(header::AUTHORIZATION).and_then(|value| str::from_utf8(value.as_bytes()).ok()))
    }
}

pub(crate) async fn require_token(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    app.authorize_headers(request.headers())?;
    Ok(next.run(request).await)
}
