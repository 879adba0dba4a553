//! A Shape's compose records, with their dead inputs drawn.

use super::{
    Page, Rendered, Request,
    parts::{cards, counted, links_around, token_url},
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
    let as_of = block.map(|block| format!("&block={block}")).unwrap_or_default();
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
                            a href=(format!("/tokens/{}/records?record={}{as_of}", token.id, depth + 1)) { "See them all" }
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
    let place = |name, default: usize| {
        Ok::<_, Failure>(query.number(name)?.and_then(|number| usize::try_from(number).ok()).unwrap_or(default))
    };
    let depth = place("record", records.len())?;
    let page = place("page", 1)?;
    let record = records.get(depth.wrapping_sub(1));
    let record = record.ok_or_else(|| {
        Failure::not_found(format!("Shape {} has {}", token.id, counted(token.depth, "compose record")))
    })?;
    let inputs = record
        .inputs
        .chunks(PAGE)
        .nth(page.wrapping_sub(1))
        .ok_or_else(|| Failure::not_found("the record has no such page"))?;
    let link = |page: usize, exists: bool| exists.then(|| query.link("page", &page.to_string()));
    Page::new(
        format!("Record {depth} of Shape {}", token.id),
        html! {
            h1 { "Record " (depth) " of " a href=(token_url(token.id, block)) { "Shape " (token.id) } }
            p.lead { "It absorbed " (counted(record.inputs.len(), "Shape")) "." }
            (cards(inputs, snapshot.deployment().ladder, block))
            (links_around(query, link(page - 1, page > 1), link(page + 1, page * PAGE < record.inputs.len())))
        },
    )
}
