//! How long a list is, and lists whose pages go by number.

use super::{
    parts::{count, counted, links_around},
    query::Query,
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::store::{Page, Snapshot};

/// How many rows pass a page's filter. A list of one page needs no second read.
pub(super) fn total<T>(snapshot: &mut Snapshot, page: &Page<T>, query: &Query) -> Result<u64, Failure> {
    if !query.has_cursor() && !page.has_next(snapshot)? {
        return Ok(page.rows.len() as u64);
    }
    Ok(page.total_count(snapshot)?)
}

/// Tops a list, as in `1,234 Shapes`.
pub(super) fn tally(total: u64, noun: &str) -> Markup {
    html! { p.tally { (counted(total, noun)) } }
}

/// Tops one page of a list, as in `65 to 70 of 70 Shapes`. `total` is in words, since it may be a bound.
pub(super) fn tally_of_page(skipped: usize, shown: usize, is_whole: bool, total: &str) -> Markup {
    html! {
        p.tally {
            @if !is_whole { (count(skipped as u64 + 1)) " to " (count((skipped + shown) as u64)) " of " }
            (total)
        }
    }
}

/// The links from a page with this number to those beside it.
pub(super) fn numbered_pager(query: &Query, page: usize, has_next: bool) -> Markup {
    let link = |page: usize| query.link("page", &page.to_string()) + &query.anchor();
    links_around(query, (page > 1).then(|| link(page - 1)), has_next.then(|| link(page + 1)))
}

/// Draws the page of some items that the query names, between their count and their pager.
pub(super) fn numbered<T>(
    query: &Query,
    items: &[T],
    size: usize,
    noun: &str,
    draw: impl FnOnce(&[T]) -> Result<Markup, Failure>,
) -> Result<Markup, Failure> {
    let page = query.page_number()?.unwrap_or(1);
    let shown = items.chunks(size).nth(page.wrapping_sub(1)).ok_or_else(|| {
        Failure::not_found(format!(
            "there is no page {page}; the list has {}",
            counted(items.len().div_ceil(size), "page")
        ))
    })?;
    let skipped = (page - 1) * size;
    Ok(html! {
        (tally_of_page(skipped, shown.len(), items.len() <= size, &counted(items.len(), noun)))
        (draw(shown)?)
        (numbered_pager(query, page, skipped + shown.len() < items.len()))
    })
}
