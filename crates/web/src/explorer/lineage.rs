//! Every edge of a Shape's lineage, in pages.

use super::{
    Content, Page, Rendered, Request,
    family::edge_name,
    paging,
    parts::{counted, token_url, when},
    query::Query,
    token,
};
use crate::failure::Failure;
use maud::html;
use shapes_index::{
    shapes::{EdgeKind, tables::edge},
    store::{ListQuery, Snapshot},
};
use shapes_protocol::TokenId;

const PAGE: usize = 100;
/// Counting walks the family, so it stops this far beyond the page.
const COUNTED_AHEAD: usize = 2_000;

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let (token, block) = token::subject(snapshot, request)?;
    let id = token.id;
    let page = page_number(snapshot, &request.query, id)?;
    let no_such_page = || Failure::not_found(format!("the lineage of Shape {id} has no page {page}"));
    let offset = page.checked_sub(1).ok_or_else(no_such_page)? as u64 * PAGE as u64;
    let mut lineage = snapshot.lineage(id, &ListQuery { block, offset, limit: Some(PAGE), ..ListQuery::default() })?;
    let edges = lineage.edges()?;
    if edges.is_empty() && page > 1 {
        return Err(no_such_page());
    }
    let (total, has_more) = lineage.count_up_to(snapshot, lineage.skipped + COUNTED_AHEAD)?;
    let total_in_words = format!("{}{}", if has_more { "more than " } else { "" }, counted(total, "edge"));
    let link = |id: TokenId| html! { td { a href=(token_url(id, block)) { "#" (id) } } };
    let body = html! {
        h1 { "Lineage of " a href=(token_url(id, block)) { "Shape " (id) } }
        p.lead { "Every move of backing that led to it or followed from it, the nearest first." }
        (paging::tally_of_page(lineage.skipped, edges.len(), total <= PAGE, &total_in_words))
        @if !edges.is_empty() {
            table {
                thead { tr { th { "Edge" } th { "From" } th { "To" } th.number { "When" } } }
                tbody {
                    @for (edge, row) in edges.iter().zip(&lineage.rows) {
                        tr data-key=(row.get(edge::ID)?) {
                            td { (edge_name(edge.kind)) }
                            @if edge.kind == EdgeKind::Continuation { (link(edge.child)) (link(edge.parent)) }
                            @else { (link(edge.parent)) (link(edge.child)) }
                            td.number { (when(edge.timestamp, row.get(edge::BLOCK)?, edge.tx_hash, block)) }
                        }
                    }
                }
            }
        }
        (paging::numbered_pager(&request.query, page, lineage.has_next))
    };
    Ok(Page::Shown(Content { picture: Some((id, block)), ..Content::new(format!("Lineage of Shape {id}"), body) }))
}

/// A cursor only gives the place. Its own pages leave out newer edges, and so would not follow the index.
fn page_number(snapshot: &mut Snapshot, query: &Query, id: TokenId) -> Result<usize, Failure> {
    match query.page_number()? {
        Some(page) => Ok(page),
        None if query.has_cursor() => Ok(snapshot.lineage(id, &query.paged(0))?.skipped / PAGE + 1),
        None => Ok(1),
    }
}
