//! Small pieces that many pages use.

use super::query::Query;
use crate::failure::Failure;
use alloy_primitives::{Address, B256, U256, hex, utils::Unit};
use maud::{Markup, html};
use shapes_index::store::{ListQuery, Page, Snapshot};
pub(super) use shapes_plan::words::{count, counted};
use shapes_protocol::{Ladder, Shape, Token, TokenId};
use std::time::{Duration, SystemTime};

/// The last second that a four-digit year can show.
const END_OF_TIME: u64 = 253_402_300_799;

pub(super) fn ether(wei: U256) -> String {
    let plain = shapes_plan::amount::ether(wei);
    let fraction = &plain[plain.find('.').unwrap_or(plain.len())..];
    let whole = wei / Unit::ETHER.wei();
    format!("{}{fraction} ETH", u64::try_from(whole).map_or_else(|_| whole.to_string(), count))
}

pub(super) fn backing(snapshot: &Snapshot, units: u64) -> String {
    ether(snapshot.deployment().ladder.units_to_wei(units))
}

pub(super) fn time(seconds: u64) -> Markup {
    let stamp =
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.min(END_OF_TIME)))
            .to_string();
    html! { time datetime=(stamp) { (stamp[..16].replace('T', " ")) } }
}

pub(super) fn abridged(hex: &str) -> String {
    format!("{}…{}", &hex[..6], &hex[hex.len() - 4..])
}

/// Links a time and its block to the transaction. `as_of_block` is the block of the page that it is on.
pub(super) fn when(timestamp: u64, block: u64, hash: B256, as_of_block: Option<u64>) -> Markup {
    html! {
        a.when href=(as_of(format!("/tx/{hash}"), as_of_block)) title=(abridged(&hash.to_string())) {
            (time(timestamp)) " · " span { "block " (count(block)) }
        }
    }
}

pub(super) fn holder_url(address: Address, block: Option<u64>) -> String {
    as_of(format!("/holders/{address:#x}"), block)
}

pub(super) fn account_at(address: Address, block: Option<u64>) -> Markup {
    html! { a.hex href=(holder_url(address, block)) title=(address) { (abridged(&address.to_string())) } }
}

pub(super) fn read_address(text: &str) -> Result<Address, Failure> {
    text.trim()
        .to_ascii_lowercase()
        .parse()
        .map_err(|_| Failure::not_found("that is no address; one is 0x and 40 hex digits"))
}

pub(super) fn token_url(id: TokenId, block: Option<u64>) -> String {
    as_of(format!("/tokens/{id}"), block)
}

/// A path, with or without a query, as of a block.
pub(super) fn as_of(path: String, block: Option<u64>) -> String {
    match block {
        Some(block) => format!("{path}{}block={block}", if path.contains('?') { '&' } else { '?' }),
        None => path,
    }
}

/// A picture is named by its modules, so it never changes and needs no database.
pub(super) fn card_url(shape: &Shape) -> String {
    format!(
        "/cards/{}{}.svg",
        if shape.is_black { "black-" } else { "" },
        hex::encode(shape.effective_modules().to_bytes())
    )
}

pub(super) fn picture(shape: &Shape) -> Markup {
    html! { img.card src=(card_url(shape)) alt="" width="250" height="350"; }
}

pub(super) fn caption(name: &str, shape: &Shape, ladder: Ladder) -> Markup {
    html! {
        span.name { span { (name) } " " span { (ether(ladder.units_to_wei(shape.backing_units().into()))) } }
        " "
        span.quiet { (shape.formation().name()) " · " (shape.gene.name()) }
    }
}

/// Cards that link to their pages.
pub(super) fn cards<'a>(tokens: impl IntoIterator<Item = &'a Token>, ladder: Ladder, block: Option<u64>) -> Markup {
    html! {
        ul.cards {
            @for Token { id, shape } in tokens {
                li { a href=(token_url(*id, block)) { (picture(shape)) (caption(&format!("#{id}"), shape, ladder)) } }
            }
        }
    }
}

pub(super) fn figures(entries: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (name, value) in entries { div { dt { (name) } dd { (value) } } } } }
}

pub(super) fn links_around(query: &Query, previous: Option<String>, next: Option<String>) -> Markup {
    html! {
        @if previous.is_some() || next.is_some() {
            nav.pager aria-label=(query.pager_label()) {
                @if let Some(href) = previous { a rel="prev" href=(href) { "← Previous" } }
                @if let Some(href) = next { a rel="next" href=(href) { "Next →" } }
            }
        }
    }
}

/// `anchor` is the place on the page to come back to.
pub(super) fn pager<T>(
    snapshot: &mut Snapshot,
    page: &Page<T>,
    query: &Query,
    anchor: &str,
) -> Result<Markup, Failure> {
    if page.rows.is_empty() && query.has_cursor() {
        let first = query.first_page() + anchor;
        return Ok(html! { p { "Nothing is left on this page." } (links_around(query, Some(first), None)) });
    }
    let link = |name, cursor: Option<String>, exists: bool| {
        cursor.filter(|_| exists).map(|cursor| query.link(name, &cursor) + anchor)
    };
    // The lists of an earlier block never change, so the page that a cursor came from is there, and needs no read.
    let ListQuery { after, before, block, .. } = query.paged(0);
    let has_previous = (block.is_some() && after.is_some()) || page.has_previous(snapshot)?;
    let has_next = (block.is_some() && before.is_some()) || page.has_next(snapshot)?;
    let previous = link("before", page.start_cursor(), has_previous);
    let next = link("after", page.end_cursor(), has_next);
    Ok(links_around(query, previous, next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_grouped_and_exact() {
        assert_eq!([0, 999, 1_000, 25_898_721].map(count), ["0", "999", "1,000", "25,898,721"]);
        assert_eq!(ether(U256::from(1_234_500_000_000_000_000_001u128)), "1,234.500000000000000001 ETH");
        assert!(time(u64::MAX).into_string().contains("9999-12-31 23:59"));
    }
}
