//! What surrounds every page.

use super::{
    Content, Page, Rendered,
    as_of::AsOf,
    parts::{as_of, count},
    query::Query,
    sync::SyncLine,
};
use crate::{app::App, failure::Failure, rest::origin::FORWARDING_HEADERS, tokens::PNG_SIZE};
use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
};
use maud::{DOCTYPE, Markup, html};
use shapes_index::Status;
use shapes_protocol::TokenId;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; \
                      form-action 'self'; frame-ancestors 'none'; connect-src 'self'";

const SUMMARY: &str = "Shapes are cards that each hold an exact amount of ETH.";
const LISTS: [(&str, &str); 4] =
    [("/packs", "Packs"), ("/auctions", "Auctions"), ("/activity", "Activity"), ("/holders", "Holders")];

/// What is known of a request, apart from its page's content.
pub(super) struct Frame {
    pub(super) sync: SyncLine,
    /// The address, as it was typed.
    pub(super) query: Query,
    /// `None` for a page that is of the newest block alone, and does not follow the index.
    pub(super) as_of: Option<AsOf>,
    /// The scheme and host by which the client came, if they are well formed.
    pub(super) origin: Option<String>,
}

impl Frame {
    fn block(&self) -> Option<u64> {
        self.as_of.as_ref().and_then(AsOf::block)
    }
}

/// For a page that reads nothing, and does not depend on its address.
pub(super) fn respond(app: &App, status: &Status, page: Rendered) -> Response {
    let sync = SyncLine::unversioned(status.clone());
    respond_in(app, &Frame { sync, query: Query::default(), as_of: None, origin: None }, page)
}

pub(super) fn respond_in(app: &App, frame: &Frame, page: Rendered) -> Response {
    let content = match page {
        // The block goes along as it was typed, so that the next page says what is wrong with one that is refused.
        Ok(Page::Elsewhere(path)) if frame.as_of.is_some() => {
            return Redirect::to(&frame.query.with_same_block(&path)).into_response();
        }
        Ok(Page::Elsewhere(path)) => return Redirect::to(&path).into_response(),
        Ok(Page::Shown(content)) => content,
        Err(failure) => error_page(&failure, frame.block()),
    };
    let code = match frame.as_of {
        Some(AsOf::Refused(_)) if content.status.is_success() => StatusCode::BAD_REQUEST,
        _ => content.status,
    };
    let policy = format!("{POLICY} {}", app.options.local_node.as_deref().unwrap_or_default());
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy.trim_end()),
        (header::CACHE_CONTROL, "no-cache"),
        (header::VARY, FORWARDING_HEADERS),
    ];
    (code, headers, Html(document(frame, &content).into_string())).into_response()
}

/// An error's text as a sentence.
pub(super) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn error_page(failure: &Failure, block: Option<u64>) -> Content {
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
            a href=(as_of("/".into(), block) + "#gallery") { "gallery" } " or the "
            a href=(as_of("/activity".into(), block)) { "activity" } "."
        }
    };
    Content { status: failure.status, ..Content::new(title, body) }
}

fn document(frame: &Frame, content: &Content) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (content.title) " · Shapes" }
                (link_preview(frame, content))
                link rel="icon" href="/cards/10.svg";
                link rel="stylesheet" href="/assets/explorer.css";
                script type="module" src="/assets/live.js" {}
            }
            body {
                header #top {
                    a.skip href="#main" { "Skip to the content" }
                    (bar(frame))
                    @if let Some(as_of) = &frame.as_of { (as_of.form(&frame.query)) }
                    (frame.sync)
                }
                main #main data-follows[frame.as_of.is_some()] {
                    @match &frame.as_of {
                        Some(as_of) => (as_of.notice(&frame.query)),
                        None if frame.query.get("block").is_some() => {
                            p.notice { "This page is always of the newest block, so the one in its address is not used." }
                        },
                        None => {},
                    }
                    (content.body)
                }
                footer { "An independent explorer of Shapes, the protocol designed by ripe0x. Times are in UTC." }
            }
        }
    }
}

fn bar(frame: &Frame) -> Markup {
    let block = frame.block();
    html! {
        div.bar {
            a.brand href=(as_of("/".into(), block)) { "Shapes" }
            nav aria-label="Site" {
                @for (path, name) in LISTS { a href=(as_of(path.into(), block)) { (name) } }
                a href="/workbench" { "Workbench" }
                a href="/graphql" { "GraphQL" }
            }
            form role="search" action="/search" autocomplete="off" {
                input type="search" name="q" value=[frame.query.get("q")] required
                    aria-label="Shape, pack, auction, address or transaction" placeholder="12, pack 1, 0x…";
                button { "Search" }
                @if let Some(block) = block { input type="hidden" name="block" value=(block); }
            }
        }
    }
}

/// The Open Graph tags, from which other sites draw a link to the page. Its picture is Shape 0, unless it has its own.
fn link_preview(frame: &Frame, content: &Content) -> Markup {
    let summary = content.summary.as_deref().unwrap_or(SUMMARY);
    let summary = match frame.block() {
        Some(block) => format!("As of block {}. {summary}", count(block)),
        None => summary.into(),
    };
    let (id, block) = content.picture.unwrap_or((TokenId::from(0), frame.block()));
    html! {
        meta name="description" content=(summary);
        meta property="og:site_name" content="Shapes";
        meta property="og:type" content="website";
        meta property="og:title" content=(content.title);
        meta property="og:description" content=(summary);
        @if let Some(origin) = &frame.origin {
            meta property="og:url" content=(format!("{origin}{}", frame.query.url()));
            meta property="og:image" content=(as_of(format!("{origin}/tokens/{id}/image.png"), block));
            meta property="og:image:width" content=(PNG_SIZE.0);
            meta property="og:image:height" content=(PNG_SIZE.1);
            meta property="og:image:alt" content=(format!("The card of Shape {id}"));
            meta name="twitter:card" content="summary";
        }
    }
}
