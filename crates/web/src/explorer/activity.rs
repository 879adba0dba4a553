//! What happened: as a list, as a page of its own, and by transaction.

use super::{
    Page, Rendered, Request, auction, auctions,
    clock::Clock,
    contracts::{Contracts, known},
    entry::{entry, title},
    handle, pack, packs,
    parts::{abridged, cards, choice, count, counted, pager, read_address, text_field},
    tiles,
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use maud::{Markup, html};
use shapes_index::{
    custody::CustodianKind::{AuctionHouse, Packs},
    shapes::{Activity, ActivityKind, tables::activity},
    store::{Direction, Filter, ListQuery, Snapshot},
};
use shapes_protocol::TokenId;
use std::collections::BTreeSet;

const PAGE: usize = 30;
const CARDS_SHOWN: usize = 48;

fn in_order(filter: Filter, direction: Direction, query: ListQuery) -> ListQuery {
    ListQuery { filter, order_by: Some(activity::ORDER_KEY.column), direction, ..query }
}

pub(super) fn involving(account: Address) -> Filter {
    activity::ACTOR.is(account).or(activity::COUNTERPARTY.is(Some(account)))
}

pub(super) fn newest(snapshot: &mut Snapshot, filter: Filter, rows: usize) -> Result<Vec<Activity>, Failure> {
    let query = in_order(filter, Direction::Descending, ListQuery { limit: Some(rows), ..ListQuery::default() });
    Ok(snapshot.list(&query)?.rows)
}

/// The newest activity that passes a filter, as a list for another page.
pub(super) fn latest(snapshot: &mut Snapshot, filter: Filter, rows: usize) -> Result<Markup, Failure> {
    let rows = newest(snapshot, filter, rows)?;
    list(snapshot, &rows)
}

fn list(snapshot: &mut Snapshot, rows: &[Activity]) -> Result<Markup, Failure> {
    let ladder = snapshot.deployment().ladder;
    let contracts = Contracts::read(snapshot)?;
    Ok(html! {
        @if rows.is_empty() { p { "No activity was found." } }
        @else { ol.activity { @for row in rows { (entry(row, ladder, &contracts)) } } }
    })
}

/// Only the primary contracts have rows of activity.
fn notices(snapshot: &mut Snapshot) -> Result<Markup, Failure> {
    Ok(Contracts::read(snapshot)?.notices("Activity of packs or auctions may be missing.", |it| it.is_primary))
}

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let mut conditions = Vec::new();
    if let Some(account) = query.get("account") {
        conditions.push(involving(read_address(account)?));
    }
    if let Some(id) = query.get("token") {
        conditions.push(activity::TOKEN_IDS.has(shapes_plan::ids::one(id)?));
    }
    for (kind, column) in [(Packs, activity::PACK_ID), (AuctionHouse, activity::AUCTION_ID)] {
        if let Some(id) = query.get(handle::noun(kind)) {
            conditions.push(column.is(Some(handle::read_id(kind, id)?)));
        }
    }
    if let Some(name) = query.get("kind") {
        let kind = ActivityKind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
        conditions.push(kind.map_or(Filter::NOTHING, |kind| activity::KIND.is(*kind)));
    }
    let page = known(snapshot.list(&in_order(Filter::All(conditions), Direction::Descending, query.paged(PAGE))))?;
    let kinds = ActivityKind::ALL.iter().map(|kind| (kind.name(), title(*kind)));
    Page::new(
        "Activity",
        html! {
            h1 { "Activity" }
            (notices(snapshot)?)
            form.row {
                (choice("Kind", "kind", query, [("", "Any")].into_iter().chain(kinds).map(|(value, text)| (value.into(), text.into()))))
                (text_field("Shape", "token", query.get("token"), "12"))
                (text_field("Pack", "pack", query.get("pack"), "1"))
                (text_field("Auction", "auction", query.get("auction"), "0"))
                (text_field("Account", "account", query.get("account"), "0x…"))
                button { "Filter" }
            }
            @if let Ok(page) = page { (list(snapshot, &page.rows)?) (pager(snapshot, &page, query, "")?) }
        },
    )
}

pub(super) fn transaction(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let Request { subject, query, .. } = request;
    let hash: B256 = (subject.trim().to_ascii_lowercase().parse())
        .map_err(|_| Failure::not_found("that is no transaction hash; one is 0x and 64 hex digits"))?;
    let page =
        snapshot.list::<Activity>(&in_order(activity::TX_HASH.is(hash), Direction::Ascending, query.paged(PAGE)))?;
    let first = page.rows.first().ok_or_else(|| {
        Failure::not_found(
            "the index has no activity of a transaction with this hash; if it is very new, try again in a moment",
        )
    })?;
    let block = first.block;
    let ids: BTreeSet<TokenId> = page.rows.iter().flat_map(|row| &row.token_ids).copied().collect();
    let mut live = Vec::new();
    let mut ended = Vec::new();
    for id in ids.iter().take(CARDS_SHOWN) {
        match snapshot.token(*id, Some(block))? {
            Some(token) if token.live => live.push(token.token()),
            Some(token) => ended.push(token.token()),
            None => {}
        }
    }
    let ladder = snapshot.deployment().ladder;
    Page::new(
        format!("Transaction {}", abridged(&hash.to_string())),
        html! {
            h1 { "Transaction" }
            p.lead.hex { (hash) }
            (notices(snapshot)?)
            (list(snapshot, &page.rows)?)
            (pager(snapshot, &page, query, "")?)
            (packs_and_auctions(snapshot, request, &page.rows, block)?)
            @if !live.is_empty() { section #result { h2 { "Live after block " (count(block)) } (cards(&live, ladder, None)) } }
            @if !ended.is_empty() { section { h2 { "No longer live" } (cards(&ended, ladder, None)) } }
            @if ids.len() > CARDS_SHOWN { p { "These are the first " (CARDS_SHOWN) " of " (counted(ids.len(), "Shape")) "." } }
        },
    )
}

/// The packs that a transaction's rows name, as its block left them, and the auctions, as they are now.
fn packs_and_auctions(
    snapshot: &mut Snapshot,
    request: &Request,
    rows: &[Activity],
    block: u64,
) -> Result<Markup, Failure> {
    let contracts = Contracts::read(snapshot)?;
    let clock = Clock::read(snapshot, request)?;
    let mut packs = Vec::new();
    for id in rows.iter().filter_map(|row| row.pack_id).collect::<BTreeSet<_>>() {
        let found = known(pack::find(snapshot, contracts.primary(Packs)?.address, id, Some(block)))?;
        packs.extend(found.ok().flatten());
    }
    let mut auctions = Vec::new();
    for id in rows.iter().filter_map(|row| row.auction_id).collect::<BTreeSet<_>>() {
        let found = known(auction::find(snapshot, contracts.primary(AuctionHouse)?.address, id))?;
        auctions.extend(found.ok().flatten());
    }
    Ok(html! {
        @if !packs.is_empty() {
            section #packs { h2 { "Packs after block " (count(block)) } (tiles::grid(&packs, |pack| packs::tile(snapshot, pack, Some(block)))?) }
        }
        @if !auctions.is_empty() { section #auctions data-by-block { h2 { "Auctions now" } (auctions::grid(snapshot, &auctions, clock)?) } }
    })
}
