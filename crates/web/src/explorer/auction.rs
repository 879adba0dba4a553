//! One auction's page.

use super::{
    Content, Page, Rendered, Request,
    activity::History,
    auctions,
    clock::{Clock, span},
    contracts::{Contracts, lack},
    handle::{self, Handle},
    lot::{Kind, Lot},
    paging,
    parts::{backing, cards, count, counted, pager, time, when},
    query::Query,
    tiles,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    auctions::{
        Auction, Bid,
        tables::{auction, bid},
    },
    custody::{
        CustodianKind::AuctionHouse,
        Custody, CustodyKind,
        tables::{held_shape, row_id},
    },
    shapes::tables::activity::AUCTION_ID,
    store::{Direction, Filter, ListQuery, Snapshot},
};
use shapes_plan::{Warning, custody::Stage};

const LOT_CARDS: usize = 32;
/// Each may have 64 cards.
const BIDS: usize = 8;

pub(super) fn find_at(
    snapshot: &mut Snapshot,
    house: Address,
    id: u64,
    block: Option<u64>,
) -> shapes_index::Result<Option<Auction>> {
    snapshot.find(auction::ID.is(row_id(house, id)), block)
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let block = request.query.block();
    let contracts = Contracts::at(snapshot, block)?;
    let (house, id) = handle::read(&contracts, AuctionHouse, &request.subject)?;
    let handle = Handle::new(&contracts, AuctionHouse, house, id);
    let auction = find_at(snapshot, house, id, block)?.ok_or_else(|| handle.not_found_at(block))?;
    let clock = Clock::read(snapshot, request)?;
    let stage = clock.stage(&auction);
    let lot = Lot::read_at(snapshot, &auction, LOT_CARDS, block)?;
    let history =
        History { heading: "History", filter: AUCTION_ID.is(Some(id)), search: format!("auction={id}"), subject: None };
    let body = html! {
        div #auction .hero {
            (lot.fan())
            div {
                h1 { (handle.title()) }
                @match &lot.kind {
                    Kind::Unknown => p.notice { strong { "Warning. " } (Warning::UnknownCollection(auction.nft)) },
                    Kind::Pack(Err(reason)) => (lack("What the pack holds cannot be shown.", reason)),
                    Kind::Shape(_) | Kind::Pack(Ok(_)) => {},
                }
                (standing(snapshot, &auction, handle, clock))
                (traits(snapshot, &contracts, &auction, &lot, block)?)
                @if block.is_none() { (handle.workbench_link((stage == Stage::Cancelled).then_some(auction.state.seller))) }
                @if clock.countdown(&auction).is_some() { p.quiet { (clock.explanation()) } }
            }
        }
        @if let Kind::Pack(Ok(pack)) = &lot.kind {
            section #lot {
                h2 { "In the pack" }
                (cards(&lot.cards, snapshot.deployment().ladder, lot.block))
                @if pack.shape_count as usize > LOT_CARDS {
                    p { "These are the first " (LOT_CARDS) " of the " (counted(pack.shape_count, "Shape")) " in " (lot.link(&contracts, &auction)) "." }
                }
            }
        }
        section #bids { h2 { "Bids" } (bids(snapshot, &request.query, &contracts, &auction)?) }
        @if handle.is_primary() { (history.section(snapshot, block)?) }
    };
    let summary = format!("{}. The lot: {}.", auctions::stage_title(stage), lot.name(&contracts, &auction));
    let picture = lot.cards.first().map(|card| (card.id, lot.block));
    Ok(Page::Shown(Content { summary: Some(summary), picture, ..Content::new(handle.title(), body) }))
}

/// The stage, the price and the time, and what can be done next.
fn standing(snapshot: &Snapshot, auction: &Auction, handle: Handle, clock: Clock) -> Markup {
    let state = &auction.state;
    let stage = clock.stage(auction);
    let price = match stage {
        Stage::Scheduled | Stage::Open => Some(("Least first bid", state.minimum_bid(0))),
        Stage::Running => Some(("Leading bid", state.highest_units)),
        Stage::Ended | Stage::Settled => Some(("Winning bid", state.highest_units)),
        Stage::Cancelled => None,
    };
    // What could be done at an earlier block may no longer be possible.
    let advice = |before: &str, action, after: &str| {
        html! { @if clock.as_of.is_none() { " " (before) " " (handle.command(action)) (after) } }
    };
    let how_to_bid = advice("Bid with", "bid", " and an amount.");
    html! {
        dl.figures {
            @if let Some((name, units)) = price { div { dt { (name) } dd { (backing(snapshot, units)) } } }
            @if let Some(countdown) = clock.countdown(auction) { div { dt { "Time" } dd { (countdown) } } }
        }
        p #stage {
            strong { (auctions::stage_title(stage)) ". " }
            @match stage {
                Stage::Scheduled => { "It takes bids from " (time(state.start_time)) ", and runs for " (span(state.duration)) " from the first." },
                Stage::Open => { "The first bid starts the clock, which runs for " (span(state.duration)) "." (how_to_bid) },
                Stage::Running => { "A late bid can move its end." (how_to_bid) },
                Stage::Ended => { "It takes no more bids." (advice("Anyone can settle it, with", "settle", ".")) },
                Stage::Settled => (advice("Each party fetches its own, with", "collect", ".")),
                Stage::Cancelled => "The seller took it back before any bid.",
            }
        }
    }
}

fn traits(
    snapshot: &mut Snapshot,
    contracts: &Contracts,
    auction: &Auction,
    lot: &Lot,
    block: Option<u64>,
) -> Result<Markup, Failure> {
    let state = &auction.state;
    let collected = |is_collected: bool| if is_collected { "Collected by " } else { "Waiting for " };
    Ok(html! {
        dl.traits {
            dt { "Lot" }
            dd {
                (lot.link(contracts, auction))
                @if let Some(units) = lot.units() {
                    @if state.lot_claimed { ", which held " (backing(snapshot, units)) " when it was listed" }
                    @else { ", which holds " (backing(snapshot, units)) }
                }
            }
            dt { "Seller" } dd { (contracts.party(state.seller)) }
            @if let Some(bidder) = state.highest_bidder {
                dt { "Highest bidder" } dd { (contracts.party(bidder)) }
                dt { "End" } dd { (time(state.end_time)) }
            }
            @if state.settled {
                dt { "Delivery" } dd { (collected(state.lot_claimed)) (contracts.party(state.lot_recipient())) }
            }
            @if state.settled && state.highest_bidder.is_some() {
                dt { "Proceeds" } dd { (collected(!has_proceeds(snapshot, auction, block)?)) (contracts.party(state.seller)) }
            }
            dt { "Reserve" } dd { (backing(snapshot, state.reserve_units)) }
            dt { "Listed" } dd { (time(auction.created_at)) ", in block " (count(auction.created_block)) }
            dt { "Contract" } dd { (contracts.party(auction.contract)) }
        }
    })
}

fn has_proceeds(snapshot: &mut Snapshot, auction: &Auction, block: Option<u64>) -> Result<bool, Failure> {
    let filter = Filter::All(vec![
        held_shape::CONTRACT.is(auction.contract),
        held_shape::HOLDING.is(Some(auction.id)),
        held_shape::KIND.is(CustodyKind::Proceeds),
    ]);
    Ok(!snapshot.list::<Custody>(&ListQuery { filter, block, limit: Some(1), ..ListQuery::default() })?.rows.is_empty())
}

fn bids(snapshot: &mut Snapshot, query: &Query, contracts: &Contracts, auction: &Auction) -> Result<Markup, Failure> {
    let page = snapshot.list::<Bid>(&ListQuery {
        filter: bid::CONTRACT.is(auction.contract).and(bid::AUCTION_ID.is(auction.id)),
        order_by: Some(bid::ORDER_KEY.column),
        direction: Direction::Descending,
        ..query.paged(BIDS)
    })?;
    Ok(html! {
        @if auction.bid_count == 0 { p { "Nobody has bid." } } @else { (paging::tally(auction.bid_count.into(), "bid")) }
        @for bid in &page.rows {
            div.group data-key=(format!("{}-{}", bid.block, bid.units)) {
                div {
                    h3 { (backing(snapshot, bid.units)) @if bid.units == auction.state.highest_units { ", the highest" } }
                    p { "By " (contracts.party(bid.bidder)) }
                    @if bid.added_units < bid.units { p.quiet { "It added " (backing(snapshot, bid.added_units)) " to an earlier bid." } }
                    @if bid.minted_units > 0 { p.quiet { (backing(snapshot, bid.minted_units)) " was minted for it." } }
                    p { (when(bid.timestamp, bid.block, bid.tx_hash, query.block())) }
                }
                // A card that has left the house may have changed since.
                (cards(&tiles::tokens(snapshot, &bid.escrow_ids, Some(bid.block))?, snapshot.deployment().ladder, Some(bid.block)))
            }
        }
        (pager(snapshot, &page, query, "#bids")?)
    })
}
