//! A Shape's compose records, with their dead inputs drawn.

use super::{
    Page, Rendered, Request, paging,
    parts::{as_of, cards, counted, token_url},
    token,
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{shapes::TokenState, store::Snapshot};
use shapes_protocol::{ComposeRecord, Ladder, Token};

/// Cards for the whole stack, shared out among its records.
const CARDS_SHOWN: usize = 32;
const PAGE: usize = 64;

pub(super) fn section(token: &TokenState, records: &[ComposeRecord], ladder: Ladder, block: Option<u64>) -> Markup {
    let shown = (CARDS_SHOWN / records.len().max(1)).min(16) - 1;
    html! {
        @if !records.is_empty() {
            section #stack {
                h2 { "Compose stack" }
                @for (depth, record) in records.iter().enumerate().rev() {
                    h3 {
                        "Record " (depth + 1)
                        @if depth + 1 == records.len() && token.live && !token.shape.is_black { ": what a decompose would give back" }
                    }
                    p.quiet {
                        "#" (token.id) " as it was, and the " (counted(record.inputs.len(), "Shape")) " that it absorbed. "
                        @if let Some(id) = record.owner_token_from { "#" (id) " was the owner token. " }
                        @if record.inputs.len() > shown {
                            a href=(as_of(format!("/tokens/{}/records?record={}", token.id, depth + 1), block)) { "See them all" }
                        }
                    }
                    (cards([&Token::new(token.id, record.survivor)].into_iter().chain(record.inputs.iter().take(shown)), ladder, block))
                }
            }
        }
    }
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let (token, block) = token::subject(snapshot, request)?;
    let query = &request.query;
    let records = snapshot.compose_records(&token)?;
    let depth = query.number("record")?.and_then(|depth| usize::try_from(depth).ok()).unwrap_or(records.len());
    let record = records.get(depth.wrapping_sub(1));
    let record = record.ok_or_else(|| {
        Failure::not_found(format!("Shape {} has {}", token.id, counted(token.depth, "compose record")))
    })?;
    let ladder = snapshot.deployment().ladder;
    Page::new(
        format!("Record {depth} of Shape {}", token.id),
        html! {
            h1 { "Record " (depth) " of " a href=(token_url(token.id, block)) { "Shape " (token.id) } }
            p.lead { "What it absorbed in that compose." }
            (paging::numbered(query, &record.inputs, PAGE, "Shape", |inputs| Ok(cards(inputs, ladder, block)))?)
        },
    )
}
