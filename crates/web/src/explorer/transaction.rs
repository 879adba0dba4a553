//! One transaction's page: what it left, what it did, and what it ended.

use super::{
    Content, Page, Rendered, Request,
    activity::{self, in_order},
    auction, auctions,
    clock::Clock,
    contracts::{Contracts, known},
    pack, packs, paging,
    parts::{abridged, cards, count, counted, pager, time},
    query::Query,
};
use crate::{failure::Failure, token_states};
use alloy_primitives::B256;
use maud::{Markup, html};
use shapes_index::{
    custody::CustodianKind::{AuctionHouse, Packs},
    shapes::{Activity, TokenState, tables::activity::TX_HASH},
    store::{Direction, ListQuery, MAX_LIMIT, Snapshot},
};
use shapes_protocol::TokenId;
use std::collections::BTreeSet;

const CARDS: usize = 48;
const TILES: usize = 12;

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let Request { subject, query, .. } = request;
    let hash: B256 = (subject.trim().to_ascii_lowercase().parse())
        .map_err(|_| Failure::not_found("that is no transaction hash; one is 0x and 64 hex digits"))?;
    let rows = all_rows(snapshot, hash)?;
    let &Activity { block, timestamp, .. } = rows.first().ok_or_else(|| {
        Failure::not_found(
            "the index has no activity of a transaction with this hash; if it is very new, try again in a moment",
        )
    })?;
    if query.block().is_some_and(|as_of| as_of < block) {
        return Err(Failure::not_found(format!("this transaction came only in block {}", count(block))));
    }
    let ids: Vec<TokenId> = distinct(rows.iter().flat_map(|row| &row.token_ids).copied());
    let mut tokens = token_states::by_ids(snapshot, &ids, Some(block))?;
    tokens.sort_unstable_by_key(|token| token.id);
    let (live, ended): (Vec<_>, Vec<_>) = tokens.into_iter().partition(|token| token.live);
    let page = snapshot.list(&in_order(TX_HASH.is(hash), Direction::Ascending, query.paged(activity::PAGE)))?;
    let body = html! {
        h1 { "Transaction" }
        p.lead.hex { (hash) }
        p { "In block " (count(block)) ", made at " (time(timestamp)) "." }
        (activity::notices(snapshot)?)
        (shapes(snapshot, query, "result", &format!("Live after block {}", count(block)), &live)?)
        (packs_and_auctions(snapshot, request, &rows, block)?)
        section #events {
            h2 { "What happened" }
            (paging::tally(rows.len() as u64, "event"))
            (activity::list(snapshot, &page.rows, None, query.block())?)
            (pager(snapshot, &page, query, "#events")?)
        }
        (shapes(snapshot, query, "ended", &format!("Not live after block {}", count(block)), &ended)?)
    };
    let summary =
        format!("{} in block {}, with {}.", counted(rows.len(), "event"), count(block), counted(ids.len(), "Shape"));
    let picture = live.first().or(ended.first()).map(|token| (token.id, Some(block)));
    let content = Content::new(format!("Transaction {}", abridged(&hash.to_string())), body);
    Ok(Page::Shown(Content { summary: Some(summary), picture, ..content }))
}

fn all_rows(snapshot: &mut Snapshot, hash: B256) -> Result<Vec<Activity>, Failure> {
    let mut rows = Vec::new();
    let mut after = None;
    loop {
        let place = ListQuery { after, limit: Some(MAX_LIMIT), ..ListQuery::default() };
        let mut page = snapshot.list(&in_order(TX_HASH.is(hash), Direction::Ascending, place))?;
        rows.append(&mut page.rows);
        if !page.has_next(snapshot)? {
            return Ok(rows);
        }
        after = page.end_cursor();
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}

fn shapes(
    snapshot: &Snapshot,
    query: &Query,
    id: &'static str,
    heading: &str,
    tokens: &[TokenState],
) -> Result<Markup, Failure> {
    let tokens: Vec<_> = tokens.iter().map(TokenState::token).collect();
    let draw = |tokens: &[_]| Ok(cards(tokens, snapshot.deployment().ladder, query.block()));
    Ok(html! {
        @if !tokens.is_empty() {
            section id=(id) { h2 { (heading) } (paging::numbered(&query.of_list(id), &tokens, CARDS, "Shape", draw)?) }
        }
    })
}

/// The packs that the rows name, as their block left them, and the auctions, as of the page's block.
fn packs_and_auctions(
    snapshot: &mut Snapshot,
    request: &Request,
    rows: &[Activity],
    block: u64,
) -> Result<Markup, Failure> {
    let query = &request.query;
    let contracts = Contracts::read(snapshot)?;
    let clock = Clock::read(snapshot, request)?;
    let mut packs = Vec::new();
    for id in distinct(rows.iter().filter_map(|row| row.pack_id)) {
        let found = known(pack::find(snapshot, contracts.primary(Packs)?.address, id, Some(block)))?;
        packs.extend(found.ok().flatten());
    }
    let mut auctions = Vec::new();
    for id in distinct(rows.iter().filter_map(|row| row.auction_id)) {
        let found = known(auction::find_at(snapshot, contracts.primary(AuctionHouse)?.address, id, query.block()))?;
        auctions.extend(found.ok().flatten());
    }
    Ok(html! {
        @if !packs.is_empty() {
            section #packs {
                h2 { "Packs after block " (count(block)) }
                (paging::numbered(&query.of_list("packs"), &packs, TILES, "pack", |shown| packs::grid(snapshot, shown, Some(block)))?)
            }
        }
        @if !auctions.is_empty() {
            section #auctions {
                h2 { @if let Some(block) = query.block() { "Auctions at block " (count(block)) } @else { "Auctions now" } }
                (paging::numbered(&query.of_list("auctions"), &auctions, TILES, "auction", |shown| auctions::grid(snapshot, shown, clock))?)
            }
        }
    })
}
