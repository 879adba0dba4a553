//! A token's picture and metadata, as files.

use crate::{app::App, failure::Failure};
use alloy_primitives::hex;
use axum::{
    extract::{Path, Query, State},
    http::header,
    response::IntoResponse,
};
use serde::Deserialize;
use shapes_index::{shapes::TokenState, store::Snapshot};
use shapes_protocol::{Denomination, Modules, TokenId, art};
use std::sync::Arc;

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
