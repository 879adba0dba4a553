//! What happened: as a list, as a page of its own, and by transaction.

use super::{
    Page, Rendered, Request,
    parts::{
        abridged, account, cards, choice, count, counted, ether, field, pager, read_address, text_field, time,
        token_url,
    },
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use maud::{Markup, html};
use serde_json::{Value as Json, json};
use shapes_index::store::{Direction, ListQuery, Row, Snapshot, tables::ACTIVITY};
use std::collections::BTreeSet;

const PAGE: usize = 30;
const IDS_SHOWN: usize = 6;
const CARDS_SHOWN: usize = 48;
const KINDS: [(&str, &str); 8] = [
    ("mint", "Mint"),
    ("compose", "Compose"),
    ("decompose", "Decompose"),
    ("split", "Split"),
    ("transfer", "Transfer"),
    ("redeem", "Redeem"),
    ("burnBacking", "Burn backing"),
    ("ownerTokenMoved", "Owner token"),
];

fn in_order(filter: Json, direction: Direction, query: ListQuery) -> ListQuery {
    ListQuery { filter, order_by: Some("orderKey".into()), direction, ..query }
}

fn token_ids(row: &Row) -> Vec<u64> {
    row.get("tokenIds").as_array().into_iter().flatten().filter_map(|id| id.as_str()?.parse().ok()).collect()
}

pub(super) fn involving(account: Address) -> Json {
    json!({ "OR": [{ "actor": account }, { "counterparty": account }] })
}

pub(super) fn latest(snapshot: &mut Snapshot, filter: Json, rows: usize) -> Result<Markup, Failure> {
    let query = in_order(filter, Direction::Descending, ListQuery { limit: Some(rows), ..ListQuery::default() });
    Ok(list(&snapshot.list(&ACTIVITY, &query)?.rows))
}

fn list(rows: &[Row]) -> Markup {
    html! {
        @if rows.is_empty() { p { "Nothing has happened." } } @else { ol.activity { @for row in rows { (entry(row)) } } }
    }
}

fn entry(row: &Row) -> Markup {
    let (ids, kind, hash) = (token_ids(row), field::<String>(row, "kind"), field::<B256>(row, "txHash").to_string());
    let (block, amount) = (field::<u64>(row, "blockNumber"), ether(field(row, "amountWei")));
    let links = |ids: &[u64]| {
        html! {
            @for (place, id) in ids.iter().take(IDS_SHOWN).enumerate() { @if place > 0 { ", " } a href=(token_url(id, None)) { "#" (id) } }
            @if ids.len() > IDS_SHOWN { " and " (count((ids.len() - IDS_SHOWN) as u64)) " more" }
        }
    };
    let (first, rest) = ids.split_at(ids.len().min(1));
    let (first, rest, actor) = (links(first), links(rest), account(field(row, "actor")));
    html! {
        li {
            img.card src=(format!("/tokens/{}/image.svg?block={block}", ids.first().unwrap_or(&0))) alt="" width="250" height="350";
            strong { (KINDS.iter().find(|known| known.0 == kind).map_or("", |known| known.1)) }
            span.what {
                @match kind.as_str() {
                    "mint" => { (links(&ids)) " with " (amount) " for " (actor) }
                    "compose" => { (first) " absorbed " (rest) ", by " (actor) }
                    "decompose" => { (first) " gave back " (rest) ", by " (actor) }
                    "split" => { (first) " became " (rest) ", by " (actor) }
                    "transfer" => { (first) " from " (actor) " to " (account(field(row, "counterparty"))) }
                    "redeem" => { (first) " paid " (amount) " to " (actor) }
                    "burnBacking" => { (first) " turned Black, burning " (amount) ", by " (actor) }
                    _ => { @if ids.len() > 1 { "moved from " (first) " to " (rest) } @else { "began or ended with " (first) } }
                }
            }
            a.when href=(format!("/tx/{hash}")) title=(abridged(&hash)) { (time(field(row, "timestamp"))) " · " (count(block)) }
        }
    }
}

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let mut filter = query.get("account").map(read_address).transpose()?.map_or(json!({}), involving);
    if let Some(id) = query.get("token") {
        filter["tokenIds_has"] = shapes_plan::ids::one(id)?.0.saturating_to::<u64>().into();
    }
    if let Some(kind) = query.get("kind") {
        filter["kind"] =
            KINDS.iter().map(|known| known.0).find(|known| known.eq_ignore_ascii_case(kind)).unwrap_or(kind).into();
    }
    let page = snapshot.list(&ACTIVITY, &in_order(filter, Direction::Descending, query.paged(PAGE)))?;
    Page::new(
        "Activity",
        html! {
            h1 { "Activity" }
            form.row {
                (choice("Kind", "kind", query, [("", "Any")].into_iter().chain(KINDS).map(|(kind, name)| (kind.into(), name.into()))))
                (text_field("Shape", "token", query.get("token"), "12"))
                (text_field("Account", "account", query.get("account"), "0x…"))
                button { "Filter" }
            }
            (list(&page.rows))
            (pager(snapshot, &page, query, "")?)
        },
    )
}

pub(super) fn transaction(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let hash: B256 = (subject.trim().to_ascii_lowercase().parse())
        .map_err(|_| Failure::not_found("that is no transaction hash; one is 0x and 64 hex digits"))?;
    let page =
        snapshot.list(&ACTIVITY, &in_order(json!({ "txHash": hash }), Direction::Ascending, query.paged(PAGE)))?;
    let first = page.rows.first().ok_or_else(|| {
        Failure::not_found(
            "no transaction with this hash has changed a Shape; if it is very new, try again in a moment",
        )
    })?;
    let (block, ids) =
        (field::<u64>(first, "blockNumber"), page.rows.iter().flat_map(token_ids).collect::<BTreeSet<_>>());
    let (mut live, mut ended) = (Vec::new(), Vec::new());
    for id in ids.iter().take(CARDS_SHOWN) {
        if let Some(token) = snapshot.token(*id, Some(block))? {
            if token.live { &mut live } else { &mut ended }.push(token.token());
        }
    }
    let ladder = snapshot.deployment().ladder;
    Page::new(
        format!("Transaction {}", abridged(&hash.to_string())),
        html! {
            h1 { "Transaction" }
            p.lead.hex { (hash) }
            (list(&page.rows))
            (pager(snapshot, &page, query, "")?)
            @if !live.is_empty() { section #result { h2 { "Live after block " (count(block)) } (cards(&live, ladder, None)) } }
            @if !ended.is_empty() { section { h2 { "No longer live" } (cards(&ended, ladder, None)) } }
            @if ids.len() > CARDS_SHOWN { p { "These are the first " (CARDS_SHOWN) " of " (counted(ids.len(), "Shape")) "." } }
        },
    )
}
