//! GraphQL over HTTP.

use super::{execute::execute, limits, socket, text};
use crate::{
    MAX_BODY,
    answer::{Answer, AnswerWriter},
    app::App,
    assets,
    failure::Failure,
    readers::Lane,
    serving::Connection,
};
use async_graphql::{Request, Variables};
use axum::{
    Extension,
    body::Bytes,
    extract::{
        self, Query, State,
        rejection::{BytesRejection, QueryRejection},
    },
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{Deserialize, de::DeserializeOwned};
use shapes_index::Phase;
use std::{sync::Arc, time::Duration};

/// On a good node, the index fetches what it lacks within this time, so a request that needs those rows waits.
const BACKFILL_WAIT: Duration = Duration::from_secs(5);
const STATUS_POLL: Duration = Duration::from_millis(50);

async fn answer(
    app: Arc<App>,
    connection: Arc<Connection>,
    read: impl Fn() -> Result<Request, Failure> + Clone + Send + 'static,
) -> Result<Response, Failure> {
    let attempt = || {
        let (shared, connection, read) = (Arc::clone(&app), Arc::clone(&connection), read.clone());
        app.readers.run(Lane::Quick, move |deadline| {
            let mut writer = AnswerWriter::new(&connection, deadline);
            Ok(match execute(&shared, read()?, deadline.clone(), &mut writer) {
                Ok(()) => (writer.finish(), false),
                Err(errors) => {
                    let is_incomplete = errors.is_incomplete();
                    (Answer::new(errors.into_json(), &connection), is_incomplete)
                }
            })
        })
    };
    let (mut body, is_incomplete) = attempt().await?;
    if is_incomplete {
        // Running out of time only means that the second answer is the same refusal.
        drop(tokio::time::timeout(BACKFILL_WAIT, end_of_syncing(&app)).await);
        (body, _) = attempt().await?;
    }
    Ok(([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response())
}

async fn end_of_syncing(app: &App) {
    while app.status().await.phase == Phase::Syncing {
        tokio::time::sleep(STATUS_POLL).await;
    }
}

pub(super) fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<T, Failure> {
    let json = text::prepare(json).map_err(Failure::bad_request)?;
    serde_json::from_str(&json).map_err(|error| Failure::bad_request(format!("{what}: {error}")))
}

pub(crate) async fn post(
    State(app): State<Arc<App>>,
    Extension(connection): Extension<Arc<Connection>>,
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
    answer(app, connection, move || {
        let body = str::from_utf8(&body).map_err(|_| Failure::bad_request("the body is not UTF-8"))?;
        limits::make_room_to_parse(limits::size_when_parsed(body))?;
        match body {
            body if is_bare_query && !body.contains("\"query\"") => Ok(Request::new(body)),
            body if body.trim_start().starts_with('[') => {
                Err(Failure::bad_request("batches are not supported; send one query, with aliases"))
            }
            body => parse("the body must be JSON, like {\"query\": \"…\"}", body),
        }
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
    Extension(connection): Extension<Arc<Connection>>,
    url: Result<Query<InUrl>, QueryRejection>,
    request: extract::Request,
) -> Result<Response, Failure> {
    if socket::is_asked_for(request.headers()) {
        return socket::accept(app, connection, request);
    }
    let Query(InUrl { query, variables, operation_name }) =
        url.map_err(|rejection| Failure::bad_request(rejection.body_text()))?;
    let Some(query) = query else { return Ok(assets::graphiql()) };
    app.authorize_headers(request.headers())?;
    answer(app, connection, move || {
        limits::make_room_to_parse(variables.iter().chain([&query]).map(|text| limits::size_when_parsed(text)).sum())?;
        let variables = variables.as_deref().filter(|json| !json.is_empty());
        let variables = variables.map(|json| parse::<Variables>("variables must be JSON", json));
        let mut request = Request::new(&query).variables(variables.transpose()?.unwrap_or_default());
        request.operation_name = operation_name.clone();
        Ok(request)
    })
    .await
}
