//! One row of activity, in words.

use super::{
    contracts::Contracts,
    handle::Handle,
    parts::{abridged, count, ether, time, token_url},
};
use maud::{Markup, html};
use shapes_index::{
    custody::CustodianKind,
    shapes::{Activity, ActivityKind},
};
use shapes_protocol::{Ladder, TokenId};

const IDS_SHOWN: usize = 6;

pub(super) fn title(kind: ActivityKind) -> &'static str {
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
        ActivityKind::PackMergedAway => "Merged away",
        ActivityKind::PackTransferred => "Pack transfer",
        ActivityKind::PackUnsealed => "Pack unsealed",
        ActivityKind::PackShapesClaimed => "Shapes claimed",
        ActivityKind::PackEthClaimed => "ETH claimed",
        ActivityKind::PackOpened => "Pack opened",
        ActivityKind::PackRedeemed => "Pack redeemed",
    }
}

pub(super) fn entry(row: &Activity, ladder: Ladder, contracts: &Contracts) -> Markup {
    let hash = row.tx_hash.to_string();
    html! {
        li {
            @match row.token_ids.first() {
                Some(id) => { img.card src=(format!("/tokens/{id}/image.svg?block={}", row.block)) alt="" width="250" height="350"; },
                None => span.card.blank {},
            }
            strong { (title(row.kind)) }
            span.what { (words(row, ladder, contracts)) }
            a.when href=(format!("/tx/{hash}")) title=(abridged(&hash)) { (time(row.timestamp)) " · " (count(row.block)) }
        }
    }
}

fn links(ids: &[TokenId]) -> Markup {
    html! {
        @for (place, id) in ids.iter().take(IDS_SHOWN).enumerate() { @if place > 0 { ", " } a href=(token_url(*id, None)) { "#" (id) } }
        @if ids.len() > IDS_SHOWN { " and " (count((ids.len() - IDS_SHOWN) as u64)) " more" }
    }
}

fn words(row: &Activity, ladder: Ladder, contracts: &Contracts) -> Markup {
    let ids = &row.token_ids;
    let all = links(ids);
    let (first, rest) = ids.split_at(ids.len().min(1));
    let first = links(first);
    let rest = links(rest);
    let amount = ether(ladder.units_to_wei(row.amount_units.or(row.auction_units).unwrap_or(0)));
    let actor = contracts.party(row.actor);
    let counterparty = contracts.party(row.counterparty.unwrap_or_default());
    let link = |kind, id: Option<u64>| id.map(|id| Handle::primary(kind, id).link(None)).unwrap_or_default();
    let pack = link(CustodianKind::Packs, row.pack_id);
    let auction = link(CustodianKind::AuctionHouse, row.auction_id);
    let lot = html! { @if ids.is_empty() { "the lot" } @else { (first) } };
    html! {
        @match row.kind {
            ActivityKind::Mint => { (all) " with " (amount) " for " (actor) }
            ActivityKind::Compose => { (first) " absorbed " (rest) ", by " (actor) }
            ActivityKind::Decompose => { (first) " gave back " (rest) ", by " (actor) }
            ActivityKind::Split => { (first) " became " (rest) ", by " (actor) }
            ActivityKind::Transfer => { (first) " from " (actor) " to " (counterparty) }
            ActivityKind::Redeem => { (first) " paid " (amount) " to " (actor) }
            ActivityKind::BurnBacking => { (first) " turned Black, burning " (amount) ", by " (actor) }
            ActivityKind::OwnerTokenMoved => { @if ids.len() > 1 { "moved from " (first) " to " (rest) } @else { "began or ended with " (first) } }
            ActivityKind::AuctionCreated => { (actor) " listed " (lot) " in " (auction) }
            ActivityKind::Bid => { (amount) " for " (lot) " in " (auction) ", by " (actor) }
            ActivityKind::AuctionSettled => { (actor) " won " (lot) " in " (auction) " for " (amount) }
            ActivityKind::LotClaimed => { (lot) " went from " (auction) " to " (actor) }
            ActivityKind::PackCreated => { (pack) " of " (all) " with " (amount) ", by " (actor) }
            ActivityKind::PackExtended | ActivityKind::PackMerged => { (pack) " took in " (all) " with " (amount) ", by " (actor) }
            ActivityKind::PackMergedAway => { (pack) " went into " (link(CustodianKind::Packs, row.related_pack_id)) " with " (amount) ", by " (actor) }
            ActivityKind::PackTransferred => { (pack) " from " (actor) " to " (counterparty) }
            ActivityKind::PackUnsealed => { (pack) " became a claim, by " (actor) }
            ActivityKind::PackShapesClaimed | ActivityKind::PackOpened => { (all) " left " (pack) ", by " (actor) }
            ActivityKind::PackEthClaimed | ActivityKind::PackRedeemed => { (all) " of " (pack) " paid " (amount) ", by " (actor) }
        }
    }
}
