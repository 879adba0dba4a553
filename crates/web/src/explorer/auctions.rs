//! Auctions in lists.

use super::{
    Page, Rendered, Request,
    clock::Clock,
    contracts::{Contracts, Wanted},
    form::Form,
    handle::Handle,
    lot::{Kind, Lot},
    parts::{as_of, backing, counted, read_address},
    query::Query,
    tiles::{self, CARDS_IN_A_FAN},
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    auctions::{Auction, tables::auction},
    custody::CustodianKind::AuctionHouse,
    store::{Filter, ListQuery, Snapshot},
};
use shapes_plan::custody::Stage;

const PAGE: usize = 30;
const STAGES: [Stage; 6] =
    [Stage::Scheduled, Stage::Open, Stage::Running, Stage::Ended, Stage::Settled, Stage::Cancelled];

pub(super) const fn stage_title(stage: Stage) -> &'static str {
    match stage {
        Stage::Scheduled => "Not started",
        Stage::Open => "Waiting for a first bid",
        Stage::Running => "Running",
        Stage::Ended => "Ended, not settled",
        Stage::Settled => "Settled",
        Stage::Cancelled => "Cancelled",
    }
}

/// The auctions for which [`Clock::stage`] gives this stage.
pub(super) fn in_stage(stage: Stage, clock: Clock) -> Filter {
    let now = clock.block.timestamp;
    let later = now.saturating_add(1);
    let without_bids = auction::BID_COUNT.is(0);
    let with_bids = auction::BID_COUNT.at_least(1);
    let is_settled = auction::SETTLED.is(matches!(stage, Stage::Settled | Stage::Cancelled));
    is_settled.and(match stage {
        Stage::Scheduled => without_bids.and(auction::START_TIME.at_least(later)),
        Stage::Open => without_bids.and(auction::START_TIME.at_most(now)),
        Stage::Running => with_bids.and(auction::END_TIME.at_least(later)),
        Stage::Ended => with_bids.and(auction::END_TIME.at_most(now)),
        Stage::Settled => with_bids,
        Stage::Cancelled => without_bids,
    })
}

pub(super) fn handle(contracts: &Contracts, auction: &Auction) -> Handle {
    Handle::new(contracts, AuctionHouse, auction.contract, auction.id)
}

pub(super) fn wanted(query: &Query, filter: Filter, rows: usize) -> Wanted<'_> {
    let rows = ListQuery { filter, order_by: Some(auction::CREATED_BLOCK.column), ..query.paged(rows) };
    Wanted { kind: AuctionHouse, contract: auction::CONTRACT, rows, query }
}

pub(super) fn tile(snapshot: &mut Snapshot, auction: &Auction, clock: Clock) -> Result<Markup, Failure> {
    let contracts = Contracts::read(snapshot)?;
    let handle = handle(&contracts, auction);
    let lot = Lot::read_at(snapshot, auction, CARDS_IN_A_FAN, clock.as_of)?;
    let stage = clock.stage(auction);
    let highest = backing(snapshot, auction.state.highest_units);
    let details = html! {
        span.quiet.warning[matches!(lot.kind, Kind::Unknown)] {
            (lot.name(&contracts, auction))
            @if let Some(units) = lot.units() { " · " (backing(snapshot, units)) }
        }
        " "
        span.line {
            @match stage {
                Stage::Scheduled | Stage::Open => { "From " (backing(snapshot, auction.state.minimum_bid(0))) },
                Stage::Cancelled => "No bid",
                Stage::Running => { "Leading bid " (highest) },
                Stage::Ended | Stage::Settled => { "Won for " (highest) },
            }
        }
        " "
        span.quiet { (stage_title(stage)) @if stage == Stage::Running { " · " (counted(auction.bid_count, "bid")) } }
        @if let Some(countdown) = clock.countdown(auction) { " " span.line { (countdown) } }
    };
    Ok(tiles::tile(&as_of(handle.url(), clock.as_of), &lot.fan(), &handle.title(), None, &details))
}

pub(super) fn grid(snapshot: &mut Snapshot, auctions: &[Auction], clock: Clock) -> Result<Markup, Failure> {
    tiles::grid(auctions, |auction| tile(snapshot, auction, clock))
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let query = &request.query;
    let contracts = Contracts::at(snapshot, query.block())?;
    let clock = Clock::read(snapshot, request)?;
    let mut form = Form::new(query);
    let stages = STAGES.map(|stage| (stage.name().into(), stage_title(stage).into(), stage));
    let stage = form.choice("State", "state", "Any", stages);
    let account = form.text("Seller or highest bidder", "account", "0x…", read_address);
    let contract = contracts.add_field(&mut form, AuctionHouse, query);
    let conditions = [
        stage.map(|stage| in_stage(stage, clock)),
        account.map(|account| auction::SELLER.is(account).or(auction::HIGHEST_BIDDER.is(Some(account)))),
        contract.map(|contract| auction::CONTRACT.is(contract)),
    ];
    let wanted = wanted(query, Filter::All(conditions.into_iter().flatten().collect()), PAGE);
    let body = html! {
        h1 { "Auctions" }
        p.lead { "Bids are made of Shapes. The first one starts the clock, and a late one can move the end." }
        (contracts.notices("Some auctions are not shown.", |it| it.kind == AuctionHouse))
        (form.draw(""))
        @if form.is_valid() {
            @let found = contracts.draw(snapshot, wanted, |snapshot, auctions| grid(snapshot, auctions, clock))?;
            div #auctions { (found.unwrap_or_else(|| contracts.nothing_found(AuctionHouse))) }
        }
    };
    Page::filtered("Auctions", &form, body)
}
