//! The explorer: pages rendered on the server, each from one snapshot.

mod activity;
mod auction;
mod auctions;
mod chart;
mod clock;
mod contracts;
mod entry;
mod family;
mod fate;
mod gallery;
mod handle;
mod holder;
mod holdings;
mod home;
mod layout;
mod lot;
mod pack;
mod packs;
mod parts;
mod query;
mod search;
mod sources;
mod stack;
mod tiles;
mod token;
mod whereabouts;
mod workbench;

use crate::{app::App, failure::Failure};
use axum::{
    Router,
    extract::{Path, State},
    http::{StatusCode, Uri},
    response::Response,
    routing::{MethodRouter, get},
};
use maud::Markup;
use query::Query;
use shapes_index::{Phase, store::Snapshot};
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
    Shown { title: String, body: Markup },
    Elsewhere(String),
}

impl Page {
    fn new(title: impl Into<String>, body: Markup) -> Rendered {
        Ok(Self::Shown { title: title.into(), body })
    }
}

type Rendered = Result<Page, Failure>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", page(home::page))
        .route("/live", get(home::live))
        .route("/tokens/{id}", page(token::page))
        .route("/tokens/{id}/lineage", page(family::page))
        .route("/tokens/{id}/records", page(stack::page))
        .route("/packs", page(packs::page))
        .route("/packs/{id}", page(pack::page))
        .route("/auctions", page(auctions::page))
        .route("/auctions/{id}", page(auction::page))
        .route("/holders", page(holder::list))
        .route("/holders/{address}", page(holder::page))
        .route("/activity", page(activity::page))
        .route("/tx/{hash}", page(activity::transaction))
        .route("/search", page(search::page))
        .merge(workbench::routes())
}

fn page(render: fn(&mut Snapshot, &Request) -> Rendered) -> MethodRouter<Arc<App>> {
    get(move |State(app): State<Arc<App>>, subject: Option<Path<String>>, uri: Uri| async move {
        let subject = subject.map(|subject| subject.0).unwrap_or_default();
        let status = app.status().await;
        let request = Request { app: Arc::clone(&app), subject, query: Query::of(&uri), phase: status.phase };
        let page = app.read(move |snapshot| render(snapshot, &request)).await;
        layout::respond(&app, &status, page)
    })
}

pub(crate) async fn not_found(State(app): State<Arc<App>>) -> Response {
    let failure = Failure::new(StatusCode::NOT_FOUND, "there is no page at this address");
    layout::respond(&app, &app.status().await, Err(failure))
}
