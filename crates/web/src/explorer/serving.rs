//! From a request to a page. The page, the block that it is of and the line that tops it all come from one snapshot.

use super::{
    Rendered, Request,
    as_of::AsOf,
    layout::{self, Frame},
    query::Query,
    sync::{SyncLine, Version},
};
use crate::{app::App, rest::origin};
use axum::{
    extract::{Path, State},
    http::{HeaderMap, Uri},
    routing::{MethodRouter, get},
};
use shapes_index::store::Snapshot;
use std::sync::Arc;

type Render = fn(&mut Snapshot, &Request) -> Rendered;

/// A page that follows the index while it is open, and that `?block=` takes back to an earlier block.
pub(super) fn live_page(render: Render) -> MethodRouter<Arc<App>> {
    route(render, true)
}

/// A page of the newest block, whose content then stays as it was sent.
pub(super) fn page(render: Render) -> MethodRouter<Arc<App>> {
    route(render, false)
}

fn route(render: Render, is_live: bool) -> MethodRouter<Arc<App>> {
    get(move |State(app): State<Arc<App>>, subject: Option<Path<String>>, uri: Uri, headers: HeaderMap| async move {
        let subject = subject.map(|subject| subject.0).unwrap_or_default();
        let status = app.status().await;
        let query = Query::of(&uri);
        let (typed, phase, shared) = (query.clone(), status.phase, Arc::clone(&app));
        let read = app.read(move |snapshot| {
            let mut request =
                Request { app: Arc::clone(&shared), subject: subject.clone(), query: typed.clone(), phase };
            let version = Version::read(snapshot, request.phase)?;
            let mut as_of = AsOf::Now;
            if is_live {
                as_of = AsOf::read(snapshot, &request.query)?;
                request.query = request.query.at(as_of.block());
            }
            match render(snapshot, &request) {
                // A fault may pass with no new block, so its page has no version, and is asked for again.
                Err(failure) if failure.status.is_server_error() && !failure.is_incomplete => Err(failure),
                page => Ok((version, as_of, page)),
            }
        });
        let (version, as_of, page) = match read.await {
            Ok((version, as_of, page)) => (Ok(version), as_of, page),
            Err(failure) => (Err(failure.clone()), AsOf::Now, Err(failure)),
        };
        let frame = Frame {
            sync: SyncLine::new(status, version),
            query,
            as_of: is_live.then_some(as_of),
            origin: origin::of(&headers).ok(),
        };
        layout::respond_in(&app, &frame, page)
    })
}
