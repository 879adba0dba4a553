//! The explorer: pages rendered on the server, each from one snapshot.

mod activity;
mod chart;
mod family;
mod gallery;
mod holder;
mod home;
mod layout;
mod parts;
mod preview;
mod query;
mod search;
mod sources;
mod stack;
mod token;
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
use shapes_index::store::Snapshot;
use std::sync::Arc;

/// What a page is asked for.
struct Request {
    app: Arc<App>,
    /// The path's one parameter, if it has one.
    subject: String,
    query: Query,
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
        .route("/holders", page(holder::list))
        .route("/holders/{address}", page(holder::page))
        .route("/activity", page(activity::page))
        .route("/tx/{hash}", page(activity::transaction))
        .route("/search", page(search::page))
        .route("/workbench", page(workbench::page))
        .route("/workbench/revert", get(preview::explain))
}

fn page(render: fn(&mut Snapshot, &Request) -> Rendered) -> MethodRouter<Arc<App>> {
    get(move |State(app): State<Arc<App>>, subject: Option<Path<String>>, uri: Uri| async move {
        let subject = subject.map(|subject| subject.0).unwrap_or_default();
        let request = Request { app: Arc::clone(&app), subject, query: Query::of(&uri) };
        let page = app.read(move |snapshot| render(snapshot, &request)).await;
        layout::respond(&app, page).await
    })
}

pub(crate) async fn not_found(State(app): State<Arc<App>>) -> Response {
    layout::respond(&app, Err(Failure::new(StatusCode::NOT_FOUND, "there is no page at this address"))).await
}
