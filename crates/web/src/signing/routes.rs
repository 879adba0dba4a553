//! The page's routes. Every call under `/api` can be repeated without harm, so a tab may retry any of them.

use super::{
    board::{SharedBoard, View},
    guard::{self, Guard},
    page,
    request::{Report, Request, TabId},
};
use crate::{assets, tokens};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, RawQuery, State},
    http::StatusCode,
    middleware,
    response::Html,
    routing::{get, post},
};
use serde::Deserialize;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const MAX_BODY: usize = 8 << 10;
/// A poll is answered after this long even without news, before a browser would give it up.
const LONGEST_POLL: Duration = Duration::from_secs(60);

pub(super) fn router(guard: Guard, board: SharedBoard, chain_id: u64) -> Router {
    let guard = Arc::new(guard);
    Router::new()
        .route("/api/poll", post(poll))
        .route("/api/claim", post(claim))
        .route("/api/hand-over", post(hand_over))
        .route("/api/report", post(report))
        .route_layer(middleware::from_fn_with_state(Arc::clone(&guard), guard::require_token))
        .route("/", get(front).with_state((Arc::clone(&guard), chain_id)))
        .route("/assets/{name}", get(assets::asset))
        .route("/cards/{name}", get(tokens::card))
        .layer(DefaultBodyLimit::max(MAX_BODY))
        .layer(middleware::from_fn_with_state(guard, guard::require_own_site))
        .layer(middleware::map_response(guard::add_headers))
        .with_state(board)
}

async fn front(
    State((guard, chain_id)): State<(Arc<Guard>, u64)>,
    RawQuery(query): RawQuery,
) -> (StatusCode, Html<String>) {
    let query = query.unwrap_or_default();
    let given = query.split('&').find_map(|pair| pair.strip_prefix("token="));
    if given.is_some_and(|given| guard.is_token(given)) {
        (StatusCode::OK, Html(page::signing(chain_id).into_string()))
    } else {
        (StatusCode::FORBIDDEN, Html(page::without_token().into_string()))
    }
}

#[derive(Deserialize)]
struct Poll {
    tab: TabId,
    /// The version of the board that the tab has seen.
    version: Option<u64>,
    /// How many lines of progress it has.
    lines: usize,
}

/// Counts a tab as present while it lives. The server drops it when the tab's connection closes.
struct OpenPoll<'a> {
    board: &'a SharedBoard,
    tab: TabId,
}

impl<'a> OpenPoll<'a> {
    fn new(board: &'a SharedBoard, tab: TabId) -> Self {
        board.change(|board| board.open_poll(tab, Instant::now()));
        Self { board, tab }
    }
}

impl Drop for OpenPoll<'_> {
    fn drop(&mut self) {
        self.board.change(|board| board.close_poll(self.tab, Instant::now()));
    }
}

async fn poll(State(board): State<SharedBoard>, Json(poll): Json<Poll>) -> Json<View> {
    let _open = OpenPoll::new(&board, poll.tab);
    tokio::time::timeout(LONGEST_POLL, board.changed_from(poll.version)).await.ok();
    let view = board.read(|board| board.view(poll.lines));
    if view.ended {
        board.change(|board| board.forget_tab(poll.tab));
    }
    Json(view)
}

/// Which tab speaks, and of which request.
#[derive(Clone, Copy, Deserialize)]
struct Claim {
    tab: TabId,
    id: u64,
}

#[derive(Deserialize)]
struct Reported {
    #[serde(flatten)]
    claim: Claim,
    report: Report,
}

async fn claim(State(board): State<SharedBoard>, Json(claim): Json<Claim>) -> Json<bool> {
    advance(&board, claim, |request| request.claim(claim.tab))
}

async fn hand_over(State(board): State<SharedBoard>, Json(claim): Json<Claim>) -> Json<bool> {
    advance(&board, claim, |request| request.hand_over(claim.tab))
}

async fn report(State(board): State<SharedBoard>, Json(Reported { claim, report }): Json<Reported>) -> Json<bool> {
    advance(&board, claim, |request| request.report(claim.tab, report, Instant::now()))
}

/// Takes a step with a request, and says whether it was allowed. None is allowed with one that has been withdrawn.
fn advance(board: &SharedBoard, claim: Claim, step: impl FnOnce(&mut Request) -> bool) -> Json<bool> {
    Json(board.change(|board| {
        board.see_tab(claim.tab, Instant::now());
        board.request(claim.id).is_some_and(step)
    }))
}
