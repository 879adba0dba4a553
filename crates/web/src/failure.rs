use crate::{operations, statement::PeriodError, wording};
use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use shapes_index::Error;
use shapes_plan::{PlanError, amount::AmountError, ids::IdError};
use std::sync::Arc;

/// A request that gets no answer. It is sent in GraphQL's form, whatever the route.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
    /// Rows are lacking that the index may soon have, such as those of packs, auctions or movements.
    pub(crate) is_incomplete: bool,
    /// The server or the client is past a limit, and the same request may succeed in a second.
    pub(crate) is_momentary: bool,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), is_incomplete: false, is_momentary: false }
    }

    pub(crate) fn for_a_moment(status: StatusCode, message: impl Into<String>) -> Self {
        Self { is_momentary: true, ..Self::new(status, message) }
    }

    pub(crate) fn busy() -> Self {
        Self::for_a_moment(StatusCode::SERVICE_UNAVAILABLE, "the server is too busy; try again")
    }

    pub(crate) fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub(crate) fn nothing_indexed() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "nothing is indexed yet; see /ready")
    }
}

/// Paths, hosts and the database's own words go to the log, not to the client.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::BadQuery(message) => Self::bad_request(message),
            Error::Incomplete(message) => {
                Self { is_incomplete: true, ..Self::new(StatusCode::SERVICE_UNAVAILABLE, message) }
            }
            Error::NoIndex(_) => Self::nothing_indexed(),
            error => {
                if error.is_damage() {
                    operations::note_damage();
                }
                tracing::warn!("cannot answer a request: {}", wording::index_error(&error));
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the database cannot be read; the server's log says why")
            }
        }
    }
}

impl From<PlanError> for Failure {
    fn from(error: PlanError) -> Self {
        Self::bad_request(wording::plan_error(&error))
    }
}

impl From<AmountError> for Failure {
    fn from(error: AmountError) -> Self {
        Self::bad_request(error.to_string())
    }
}

impl From<PeriodError> for Failure {
    fn from(error: PeriodError) -> Self {
        Self::bad_request(error.to_string())
    }
}

impl From<IdError> for Failure {
    fn from(error: IdError) -> Self {
        Self::bad_request(error.to_string())
    }
}

impl From<Failure> for async_graphql::Error {
    fn from(failure: Failure) -> Self {
        Self { message: failure.message.clone(), source: Some(Arc::new(failure)), extensions: None }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(json!({ "errors": [{ "message": self.message }] }))).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if self.is_momentary {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
