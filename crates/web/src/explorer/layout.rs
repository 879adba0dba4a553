//! What surrounds every page.

use super::{Page, Rendered, parts::count};
use crate::{app::App, failure::Failure};
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use maud::{DOCTYPE, Markup, html};
use shapes_index::{AuditState, Phase, Status};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; \
                      form-action 'self'; frame-ancestors 'none'; connect-src 'self'";

pub(super) fn respond(app: &App, status: &Status, page: Rendered) -> Response {
    let (code, title, body) = match page {
        Ok(Page::Elsewhere(path)) => return Redirect::to(&path).into_response(),
        Ok(Page::Shown { title, body }) => (StatusCode::OK, title, body),
        Err(failure) => error_page(&failure),
    };
    let policy = format!("{POLICY} {}", app.options.local_node.as_deref().unwrap_or_default());
    let headers = [(header::CONTENT_SECURITY_POLICY, policy.trim_end()), (header::CACHE_CONTROL, "no-cache")];
    (code, headers, Html(document(&title, status, &body).into_string())).into_response()
}

/// An error's text as a sentence.
pub(super) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn error_page(failure: &Failure) -> (StatusCode, String, Markup) {
    let title = match failure.status {
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::BAD_REQUEST => "That cannot be shown",
        _ => "No answer yet",
    };
    let body = html! {
        h1 { (title) }
        p.lead { (sentence(&failure.message)) }
        p {
            "Search above for a Shape's id, “pack 1”, “auction 0”, an address or a transaction hash, or look through the "
            a href="/#gallery" { "gallery" } " or the " a href="/activity" { "activity" } "."
        }
    };
    (failure.status, title.into(), body)
}

pub(super) fn sync_state(status: &Status) -> Markup {
    let name = match status.phase {
        Phase::Ready => "Live",
        Phase::Finished => "Finished",
        Phase::Syncing | Phase::Standby => "Syncing",
        Phase::Stalled => "Stalled",
        Phase::Halted => "Halted",
    };
    html! {
        p #sync .trouble[!status.phase.is_ready()] data-live data-block=[status.block] {
            strong { (name) }
            @if let Some(block) = status.block { " at block " (count(block)) }
            @if !status.phase.is_ready() {
                @if let Some(target) = status.target { " of " (count(target)) }
                ". " (sentence(&status.reason)) " What is shown may be out of date."
            } @else if let Some(audit) = audit_state(status) {
                ". " (audit)
            }
        }
    }
}

fn audit_state(status: &Status) -> Option<String> {
    match (status.audit.state, status.audit.block.map(count)) {
        (AuditState::Unavailable, None) => Some("The node allows no audit.".into()),
        (AuditState::Unavailable, Some(block)) => {
            Some(format!("The node allows no audit; the last was at block {block}."))
        }
        (_, Some(block)) => Some(format!("Audited in full at block {block}.")),
        (AuditState::Agreed, None) => Some("The totals have been audited, and the tokens come next.".into()),
        (_, None) => None,
    }
}

fn document(title: &str, status: &Status, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Shapes" }
                link rel="icon" href="/cards/10.svg";
                link rel="stylesheet" href="/assets/explorer.css";
                script type="module" src="/assets/live.js" {}
            }
            body {
                header {
                    a.skip href="#main" { "Skip to the content" }
                    div.bar {
                        a.brand href="/" { "Shapes" }
                        nav aria-label="Site" {
                            a href="/packs" { "Packs" }
                            a href="/auctions" { "Auctions" }
                            a href="/activity" { "Activity" }
                            a href="/holders" { "Holders" }
                            a href="/workbench" { "Workbench" }
                            a href="/graphql" { "GraphQL" }
                        }
                        form role="search" action="/search" {
                            input type="search" name="q" required aria-label="Shape, pack, auction, address or transaction" placeholder="12, pack 1, auction 0, 0x…";
                            button { "Search" }
                        }
                    }
                    (sync_state(status))
                }
                main #main { (body) }
                footer { "An independent explorer of Shapes, the protocol designed by ripe0x. Times are in UTC." }
            }
        }
    }
}
