//! What happened: as a list, as a page of its own, and by transaction.

use super::{
    Page, Rendered, Request,
    parts::{
        abridged, account, cards, choice, count, counted, ether, pager, read_address, text_field, time, token_url,
    },
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use maud::{Markup, html};
use shapes_index::{
    shapes::{Activity, ActivityKind, tables::activity},
    store::{Direction, Filter, ListQuery, Snapshot},
};
use shapes_protocol::{Ladder, TokenId};
use std::collections::BTreeSet;

const PAGE: usize = 30;
const IDS_SHOWN: usize = 6;
const CARDS_SHOWN: usize = 48;

fn title(kind: ActivityKind) -> &'static str {
    match kind {
        ActivityKind::Mint => "Mint",
        ActivityKind::Compose => "Compose",
        ActivityKind::Decompose => "Decompose",
        ActivityKind::Split => "Split",
        ActivityKind::Transfer => "Transfer",
        ActivityKind::Redeem => "Redeem",
        ActivityKind::BurnBacking => "Burn backing",
        ActivityKind::OwnerTokenMoved => "Owner token",
        ActivityKind::AuctionCreated => "Auction",
        ActivityKind::Bid => "Bid",
        ActivityKind::AuctionSettled => "Auction settled",
        ActivityKind::LotClaimed => "Lot claimed",
        ActivityKind::PackCreated => "New pack",
        ActivityKind::PackExtended => "Pack extended",
        ActivityKind::PackMerged => "Packs merged",
        ActivityKind::PackMergedAway => "Pack merged away",
        ActivityKind::PackTransferred => "Pack transfer",
        ActivityKind::PackUnsealed => "Pack unsealed",
        ActivityKind::PackShapesClaimed => "Shapes claimed",
        ActivityKind::PackEthClaimed => "ETH claimed",
        ActivityKind::PackOpened => "Pack opened",
        ActivityKind::PackRedeemed => "Pack redeemed",
    }
}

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
    Ok(list(&newest(snapshot, filter, rows)?, snapshot.deployment().ladder))
}

fn list(rows: &[Activity], ladder: Ladder) -> Markup {
    html! {
        @if rows.is_empty() { p { "Nothing has happened." } } @else { ol.activity { @for row in rows { (entry(row, ladder)) } } }
    }
}

fn entry(row: &Activity, ladder: Ladder) -> Markup {
    let ids = &row.token_ids;
    let hash = row.tx_hash.to_string();
    let amount = ether(ladder.units_to_wei(row.amount_units.unwrap_or(0)));
    let links = |ids: &[TokenId]| {
        html! {
            @for (place, id) in ids.iter().take(IDS_SHOWN).enumerate() { @if place > 0 { ", " } a href=(token_url(*id, None)) { "#" (id) } }
            @if ids.len() > IDS_SHOWN { " and " (count((ids.len() - IDS_SHOWN) as u64)) " more" }
        }
    };
    let (first, rest) = ids.split_at(ids.len().min(1));
    let first = links(first);
    let rest = links(rest);
    let actor = account(row.actor);
    let pictured = ids.first().copied().unwrap_or(0.into());
    html! {
        li {
            img.card src=(format!("/tokens/{pictured}/image.svg?block={}", row.block)) alt="" width="250" height="350";
            strong { (title(row.kind)) }
            span.what {
                @match row.kind {
                    ActivityKind::Mint => { (links(ids)) " with " (amount) " for " (actor) }
                    ActivityKind::Compose => { (first) " absorbed " (rest) ", by " (actor) }
                    ActivityKind::Decompose => { (first) " gave back " (rest) ", by " (actor) }
                    ActivityKind::Split => { (first) " became " (rest) ", by " (actor) }
                    ActivityKind::Transfer => { (first) " from " (actor) " to " (account(row.counterparty.unwrap_or_default())) }
                    ActivityKind::Redeem => { (first) " paid " (amount) " to " (actor) }
                    ActivityKind::BurnBacking => { (first) " turned Black, burning " (amount) ", by " (actor) }
                    ActivityKind::OwnerTokenMoved => { @if ids.len() > 1 { "moved from " (first) " to " (rest) } @else { "began or ended with " (first) } }
                    _ => { (links(ids)) " by " (actor) }
                }
            }
            a.when href=(format!("/tx/{hash}")) title=(abridged(&hash)) { (time(row.timestamp)) " · " (count(row.block)) }
        }
    }
}

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let mut conditions = Vec::new();
    if let Some(account) = query.get("account") {
        conditions.push(involving(read_address(account)?));
    }
    if let Some(id) = query.get("token") {
        conditions.push(activity::TOKEN_IDS.has(shapes_plan::ids::one(id)?));
    }
    if let Some(name) = query.get("kind") {
        let kind = ActivityKind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
        conditions.push(kind.map_or(Filter::NOTHING, |kind| activity::KIND.is(*kind)));
    }
    let page = snapshot.list(&in_order(Filter::All(conditions), Direction::Descending, query.paged(PAGE)))?;
    let ladder = snapshot.deployment().ladder;
    let kinds = ActivityKind::ALL.iter().map(|kind| (kind.name(), title(*kind)));
    Page::new(
        "Activity",
        html! {
            h1 { "Activity" }
            form.row {
                (choice("Kind", "kind", query, [("", "Any")].into_iter().chain(kinds).map(|(value, text)| (value.into(), text.into()))))
                (text_field("Shape", "token", query.get("token"), "12"))
                (text_field("Account", "account", query.get("account"), "0x…"))
                button { "Filter" }
            }
            (list(&page.rows, ladder))
            (pager(snapshot, &page, query, "")?)
        },
    )
}

pub(super) fn transaction(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let hash: B256 = (subject.trim().to_ascii_lowercase().parse())
        .map_err(|_| Failure::not_found("that is no transaction hash; one is 0x and 64 hex digits"))?;
    let page =
        snapshot.list::<Activity>(&in_order(activity::TX_HASH.is(hash), Direction::Ascending, query.paged(PAGE)))?;
    let first = page.rows.first().ok_or_else(|| {
        Failure::not_found(
            "no transaction with this hash has changed a Shape; if it is very new, try again in a moment",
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
            (list(&page.rows, ladder))
            (pager(snapshot, &page, query, "")?)
            @if !live.is_empty() { section #result { h2 { "Live after block " (count(block)) } (cards(&live, ladder, None)) } }
            @if !ended.is_empty() { section { h2 { "No longer live" } (cards(&ended, ladder, None)) } }
            @if ids.len() > CARDS_SHOWN { p { "These are the first " (CARDS_SHOWN) " of " (counted(ids.len(), "Shape")) "." } }
        },
    )
}
