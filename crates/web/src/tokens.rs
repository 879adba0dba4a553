//! A token's picture and metadata, as files.

use crate::{app::App, failure::Failure, png::png, readers::Lane};
use alloy_primitives::{hex, keccak256};
use axum::{
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use shapes_index::{shapes::TokenState, store::Snapshot};
use shapes_protocol::{Denomination, Modules, TokenId, art};
use std::sync::Arc;

/// The width and the height of `image.png`, which are those that `shapes render` gives by default.
pub(crate) const PNG_SIZE: (u16, u16) = (1_000, 1_400);

#[derive(Deserialize)]
pub(crate) struct AsOf {
    pub(crate) block: Option<u64>,
}

pub(crate) fn find(snapshot: &mut Snapshot, id: &str, block: Option<u64>) -> Result<TokenState, Failure> {
    let digits = id.trim();
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(Failure::bad_request("a token's id is a whole number, such as 12"));
    }
    let token = match digits.parse::<u64>() {
        Ok(id) => snapshot.token(TokenId::from(id), block)?,
        Err(_) => None,
    };
    token.ok_or_else(|| Failure::not_found("no Shape with this id has been issued"))
}

/// A dead token keeps its last picture.
pub(crate) async fn image(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(AsOf { block }): Query<AsOf>,
) -> Result<impl IntoResponse, Failure> {
    let shape = app.read(move |snapshot| find(snapshot, &id, block)).await?.shape;
    let headers = [(header::CONTENT_TYPE, "image/svg+xml"), (header::CACHE_CONTROL, "no-cache")];
    Ok((headers, art::svg(&shape.effective_modules(), shape.is_black)))
}

/// The picture for link previews and other places that show no SVG. It is drawn only for a client that lacks it.
pub(crate) async fn png_image(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(AsOf { block }): Query<AsOf>,
    request: HeaderMap,
) -> Result<Response, Failure> {
    let shape = app.read(move |snapshot| find(snapshot, &id, block)).await?.shape;
    let svg = art::svg(&shape.effective_modules(), shape.is_black);
    let tag = format!("\"{:x}\"", keccak256(&svg));
    let held = request.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    let is_held = held.is_some_and(|tags| tags.contains(&tag));
    let headers = [(header::ETAG, tag), (header::CACHE_CONTROL, "no-cache".into())];
    if is_held {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    let draw = move |_: &_| Ok(png(&svg, PNG_SIZE.0).expect("our own cards can be drawn"));
    let bytes = app.readers.run(Lane::Costly, draw).await?;
    Ok((headers, [(header::CONTENT_TYPE, "image/png")], bytes).into_response())
}

/// A dead token has no metadata, as on chain, since it would claim ETH that it no longer holds.
pub(crate) async fn metadata(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Query(AsOf { block }): Query<AsOf>,
) -> Result<impl IntoResponse, Failure> {
    let json = app.read(move |snapshot| match find(snapshot, &id, block)? {
        token if token.live => Ok(snapshot.metadata(&token, block)?),
        token => {
            Err(Failure::not_found(format!("Shape {} is not live; add ?block= for a block in which it was", token.id)))
        }
    });
    Ok(([(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-cache")], json.await?))
}

/// Any card, named by its modules in hex. A grid's size tells its denomination.
pub(crate) async fn card(Path(name): Path<String>) -> Result<impl IntoResponse, Failure> {
    let modules = name.strip_suffix(".svg").and_then(|name| {
        let bytes = hex::decode(name.strip_prefix("black-").unwrap_or(name)).ok()?;
        Denomination::ALL.into_iter().find_map(|rung| Modules::from_bytes(rung, &bytes).ok())
    });
    let modules = modules.ok_or_else(|| Failure::not_found("no card has these modules"))?;
    let headers =
        [(header::CONTENT_TYPE, "image/svg+xml"), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")];
    Ok((headers, art::svg(&modules, name.starts_with("black-"))))
}
