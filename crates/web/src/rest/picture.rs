//! A Shape's picture by its version, and how long it may be kept.

use super::{
    BRIEFLY, Request, parameters,
    shape::{self, Version},
};
use crate::failure::Failure;
use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use shapes_index::{Phase, store::Snapshot};
use shapes_protocol::art;

/// Three epochs, which is the longest that Ethereum ordinarily takes to finalise a block.
const FINAL_DEPTH: u64 = 96;
const FOR_A_YEAR: &str = "max-age=31536000, immutable";

/// A picture that is not final has the ETag of the final one, which a reorg may make another picture. So it also gets
/// this `Last-Modified`, which a cache sends back as `If-Modified-Since`, and by which its copy is known to be in doubt.
const PROVISIONAL_MARK: &str = "Thu, 01 Jan 1970 00:00:01 GMT";

/// Redirects to the current version, unless that is the one `asked` for.
pub(super) fn respond(
    snapshot: &mut Snapshot,
    request: &Request,
    id: &str,
    asked: Option<&str>,
) -> Result<Response, Failure> {
    let asked = asked.map(|text| parameters::digits(text, "a version")).transpose()?;
    let token = shape::find(snapshot, id)?;
    let version = Version::of(snapshot, &token)?;
    if asked != Some(&version.number.to_string()) {
        let location = [(header::LOCATION, version.path)];
        return Ok((StatusCode::FOUND, request.cache_control(BRIEFLY), location).into_response());
    }
    let tag = format!("\"{}-{}\"", token.id, version.number);
    let is_held = holds_final_copy(&request.headers, &tag);
    let etag = [(header::ETAG, tag)];
    let svg = art::svg(&token.shape.effective_modules(), token.shape.is_black);
    let picture = ([(header::CONTENT_TYPE, "image/svg+xml")], svg);
    Ok(if !is_final(snapshot, version.block)? {
        (request.cache_control(BRIEFLY), etag, [(header::LAST_MODIFIED, PROVISIONAL_MARK)], picture).into_response()
    } else if is_held {
        (StatusCode::NOT_MODIFIED, request.cache_control(FOR_A_YEAR), etag).into_response()
    } else {
        (request.cache_control(FOR_A_YEAR), etag, picture).into_response()
    })
}

/// A halted index may lack logs at any depth, so it promises nothing.
fn is_final(snapshot: &mut Snapshot, block: u64) -> Result<bool, Failure> {
    let status = snapshot.status()?;
    let depth = status.block.map_or(0, |head| head.saturating_sub(block));
    Ok(depth >= FINAL_DEPTH && status.phase != Phase::Halted)
}

fn holds_final_copy(headers: &HeaderMap, tag: &str) -> bool {
    let lists = headers.get_all(header::IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    let mut tags = lists.flat_map(|list| list.split(',')).map(|held| held.trim().trim_start_matches("W/"));
    let is_provisional = headers.get(header::IF_MODIFIED_SINCE).is_some_and(|date| date == PROVISIONAL_MARK);
    !is_provisional && tags.any(|held| held == tag || held == "*")
}
