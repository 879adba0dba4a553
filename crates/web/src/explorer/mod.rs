//! The explorer: pages rendered on the server, each from one snapshot.

mod activity;
mod as_of;
mod auction;
mod auctions;
mod chart;
mod clock;
mod contracts;
mod entry;
mod family;
mod fate;
mod form;
mod gallery;
mod handle;
mod holder;
mod holders;
mod holdings;
mod home;
mod layout;
mod lineage;
mod lot;
mod pack;
mod packs;
mod paging;
mod parts;
mod query;
mod search;
mod serving;
mod sources;
mod stack;
mod statement;
mod sync;
mod tiles;
mod token;
mod transaction;
mod whereabouts;
mod workbench;

use crate::{app::App, failure::Failure};
use axum::{Router, extract::State, http::StatusCode, response::Response, routing::get};
use maud::Markup;
use query::Query;
use serving::{live_page, page};
use shapes_index::Phase;
use shapes_protocol::TokenId;
use std::sync::Arc;

/// What a page is asked for.
struct Request {
    app: Arc<App>,
    /// The path's one parameter, if it has one.
    subject: String,
    query: Query,
    /// What the index was doing when the request came.
    phase: Phase,
}

enum Page {
    Shown(Content),
    Elsewhere(String),
}

struct Content {
    status: StatusCode,
    title: String,
    body: Markup,
    /// What the preview of a link to the page says, if it is more than the site's own description.
    summary: Option<String>,
    /// The Shape whose card that preview shows, as of a block.
    picture: Option<(TokenId, Option<u64>)>,
}

impl Content {
    fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { status: StatusCode::OK, title: title.into(), body, summary: None, picture: None }
    }
}

impl Page {
    fn new(title: impl Into<String>, body: Markup) -> Rendered {
        Ok(Self::Shown(Content::new(title, body)))
    }

    /// A page that is one filtered list, and so a bad request if its form is.
    fn filtered(title: &str, form: &form::Form<'_>, body: Markup) -> Rendered {
        let status = if form.is_valid() { StatusCode::OK } else { StatusCode::BAD_REQUEST };
        Ok(Self::Shown(Content { status, ..Content::new(title, body) }))
    }
}

type Rendered = Result<Page, Failure>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", live_page(home::page))
        .route("/live", get(sync::live))
        .route("/tokens/{id}", live_page(token::page))
        .route("/tokens/{id}/lineage", live_page(lineage::page))
        .route("/tokens/{id}/records", live_page(stack::page))
        .route("/packs", live_page(packs::page))
        .route("/packs/{id}", live_page(pack::page))
        .route("/auctions", live_page(auctions::page))
        .route("/auctions/{id}", live_page(auction::page))
        .route("/holders", live_page(holders::page))
        .route("/holders/{address}", live_page(holder::page))
        .route("/activity", live_page(activity::page))
        .route("/tx/{hash}", live_page(transaction::page))
        .route("/search", live_page(search::page))
        .merge(statement::routes())
        .merge(workbench::routes())
}

pub(crate) async fn not_found(State(app): State<Arc<App>>) -> Response {
    let failure = Failure::new(StatusCode::NOT_FOUND, "there is no page at this address");
    layout::respond(&app, &app.status().await, Err(failure))
}
