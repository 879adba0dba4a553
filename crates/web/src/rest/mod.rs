//! The routes under `/v1/`, which the protocol's SDK calls. `docs/rest.md` describes them.

pub(crate) mod origin;
mod parameters;
mod picture;
mod shape;

use crate::{app::App, failure::Failure};
use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
    routing::any,
};
use parameters::Selection;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use shapes_index::{
    shapes::{TokenState, tables::token},
    store::{Direction, Filter, ListQuery, Snapshot},
};
use std::sync::Arc;

const BRIEFLY: &str = "max-age=5";

/// What a route is asked for.
struct Request {
    uri: Uri,
    headers: HeaderMap,
    /// The answer is only for those who have the bearer token.
    is_private: bool,
}

impl Request {
    fn cache_control(&self, lifetime: &str) -> [(header::HeaderName, String); 1] {
        [(header::CACHE_CONTROL, format!("{}, {lifetime}", if self.is_private { "private" } else { "public" }))]
    }

    /// An answer that has URLs made from the request's headers, by which a cache must therefore tell it apart.
    fn json(&self, body: Value) -> Response {
        (self.cache_control(BRIEFLY), [(header::VARY, origin::FORWARDING_HEADERS)], Json(body)).into_response()
    }
}

/// One handler takes every path and method, so that every error has the same form.
pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new().route("/v1", any(respond)).route("/v1/", any(respond)).route("/v1/{*path}", any(respond))
}

async fn respond(State(app): State<Arc<App>>, method: Method, uri: Uri, headers: HeaderMap) -> Response {
    if method != Method::GET && method != Method::HEAD {
        let failure = Failure::new(StatusCode::METHOD_NOT_ALLOWED, "these routes take only GET");
        return ([(header::ALLOW, "GET, HEAD")], failure).into_response();
    }
    let request = Request { uri, headers, is_private: app.options.bearer_token.is_some() };
    let mut response = app.read(move |snapshot| route(snapshot, &request)).await.into_response();
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

fn route(snapshot: &mut Snapshot, request: &Request) -> Result<Response, Failure> {
    let segments = request.uri.path().split_terminator('/').skip(2);
    let segments: Vec<_> = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(|segment| segment.trim()).collect();
    let chain_id = snapshot.deployment().chain_id;
    let unknown = || {
        Failure::not_found(format!(
            "there is no such route; under /v1/{chain_id}/ are shape/<id>.json, shape/<id>.svg, \
             shape/<id>/<version>.svg, shapes and health"
        ))
    };
    let (chain, path) = segments.split_first().ok_or_else(unknown)?;
    if chain.parse() != Ok(chain_id) {
        return Err(Failure::not_found(format!("this index has only chain {chain_id}")));
    }
    if snapshot.position()?.is_none() {
        return Err(Failure::nothing_indexed());
    }
    match *path {
        ["health"] => health(snapshot),
        ["shapes"] => shapes(snapshot, request),
        ["shape", file] => match file.rsplit_once('.') {
            Some((id, "json")) => {
                let token = shape::find(snapshot, id)?;
                Ok(request.json(shape::describe(snapshot, &token, &origin::of(&request.headers)?)?))
            }
            Some((id, "svg")) => picture::respond(snapshot, request, id, None),
            _ => Err(unknown()),
        },
        ["shape", id, file] => {
            let version = file.strip_suffix(".svg").ok_or_else(unknown)?;
            picture::respond(snapshot, request, id, Some(version))
        }
        _ => Err(unknown()),
    }
}

fn health(snapshot: &mut Snapshot) -> Result<Response, Failure> {
    let block = shape::newest_activity(snapshot, Filter::EVERYTHING)?.map_or(0, |activity| activity.block);
    let body = json!({ "chainId": snapshot.deployment().chain_id, "latestIndexedBlock": block.to_string() });
    Ok(Json(body).into_response())
}

fn shapes(snapshot: &mut Snapshot, request: &Request) -> Result<Response, Failure> {
    let tokens: Vec<TokenState> = match Selection::of(&request.uri)? {
        Selection::Ids(ids) => {
            ids.into_iter().filter_map(|id| snapshot.token(id, None).transpose()).collect::<Result<_, _>>()?
        }
        Selection::Owner { owner, limit } => {
            let newest_first = ListQuery {
                filter: token::HOLDER.is(owner).and(token::LIVE.is(true)),
                order_by: Some(token::MINT_BLOCK.column),
                direction: Direction::Descending,
                limit: Some(limit),
                ..ListQuery::default()
            };
            snapshot.list(&newest_first)?.rows
        }
    };
    let origin = origin::of(&request.headers)?;
    let shapes = tokens.iter().map(|token| shape::describe(snapshot, token, &origin)).collect::<Result<Vec<_>, _>>()?;
    Ok(request.json(json!({ "chainId": snapshot.deployment().chain_id, "shapes": shapes })))
}
