//! GraphQL over HTTP.

use super::{execute::execute, socket, text};
use crate::{
    MAX_BODY,
    app::{App, TIME_LIMIT},
    assets,
    failure::Failure,
};
use async_graphql::{Request, Variables};
use axum::{
    body::Bytes,
    extract::{
        Query, State, WebSocketUpgrade,
        rejection::{BytesRejection, QueryRejection},
        ws::rejection::WebSocketUpgradeRejection,
    },
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, de::DeserializeOwned};
use shapes_index::{Phase, store::Deadline};
use std::{sync::Arc, time::Duration};

/// On a good node, the index fetches what it lacks within this time, so a request that needs those rows waits.
const BACKFILL_WAIT: Duration = Duration::from_secs(5);
const STATUS_POLL: Duration = Duration::from_millis(50);

/// The answer's JSON, and whether rows were lacking.
pub(super) fn respond(app: &Arc<App>, request: Request) -> (Vec<u8>, bool) {
    let mut body = Vec::new();
    match execute(app, request, Deadline::after(TIME_LIMIT), &mut body) {
        Ok(()) => (body, false),
        Err(errors) => {
            let is_incomplete = errors.is_incomplete();
            (errors.into_json(), is_incomplete)
        }
    }
}

async fn answer(
    app: Arc<App>,
    read: impl FnOnce() -> Result<Request, Failure> + Clone + Send + 'static,
) -> Result<Response, Failure> {
    let attempt = || {
        let (shared, read) = (Arc::clone(&app), read.clone());
        app.run_blocking(move || Ok(respond(&shared, read()?)))
    };
    let (mut body, is_incomplete) = attempt().await?;
    if is_incomplete {
        // Running out of time only means that the second answer is the same refusal.
        drop(tokio::time::timeout(BACKFILL_WAIT, end_of_syncing(&app)).await);
        (body, _) = attempt().await?;
    }
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}

async fn end_of_syncing(app: &App) {
    while app.status().await.phase == Phase::Syncing {
        tokio::time::sleep(STATUS_POLL).await;
    }
}

fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<T, Failure> {
    let json = text::prepare(json).map_err(Failure::bad_request)?;
    serde_json::from_str(&json).map_err(|error| Failure::bad_request(format!("{what}: {error}")))
}

pub(crate) async fn post(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    body: Result<Bytes, BytesRejection>,
) -> Result<Response, Failure> {
    let body = body.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Failure::new(status, format!("a request may hold at most {MAX_BODY} bytes"))
        }
        status => Failure::new(status, rejection.body_text()),
    })?;
    let is_bare_query =
        headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"application/graphql"));
    answer(app, move || match str::from_utf8(&body).map_err(|_| Failure::bad_request("the body is not UTF-8"))? {
        body if is_bare_query && !body.contains("\"query\"") => Ok(Request::new(body)),
        body if body.trim_start().starts_with('[') => {
            Err(Failure::bad_request("batches are not supported; send one query, with aliases"))
        }
        body => parse("the body must be JSON, like {\"query\": \"…\"}", body),
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InUrl {
    query: Option<String>,
    variables: Option<String>,
    operation_name: Option<String>,
}

/// A WebSocket, a query in the URL, or GraphiQL.
pub(crate) async fn get(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    url: Result<Query<InUrl>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Failure> {
    if let Ok(upgrade) = upgrade {
        return Ok(socket::accept(app, &headers, upgrade));
    }
    let Query(InUrl { query, variables, operation_name }) =
        url.map_err(|rejection| Failure::bad_request(rejection.body_text()))?;
    let Some(query) = query else { return Ok(assets::graphiql()) };
    app.authorize_headers(&headers)?;
    answer(app, move || {
        let variables =
            variables.filter(|json| !json.is_empty()).map(|json| parse::<Variables>("variables must be JSON", &json));
        let mut request = Request::new(query).variables(variables.transpose()?.unwrap_or_default());
        request.operation_name = operation_name;
        Ok(request)
    })
    .await
}
