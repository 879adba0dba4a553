//! What an account has in packs contracts and auction houses. Each list has pages of its own.

use super::{
    Request, auction,
    auctions::{self, in_stage, stage_title},
    clock::Clock,
    contracts::{Contracts, Wanted},
    handle::Handle,
    packs,
    parts::{as_of, cards},
    query::Query,
    tiles,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    auctions::{Auction, tables::auction as of_auction},
    custody::{CustodianKind::AuctionHouse, Custody, CustodyKind, tables::held_shape},
    packs::{Pack, tables::pack},
    store::{Filter, ListQuery, Snapshot},
};
use shapes_plan::custody::Stage;
use std::cmp::Reverse;

const TILES: usize = 12;
const CARDS: usize = 64;

/// A part of the page, or `None` where the account has nothing of the kind.
type Part = Result<Option<Markup>, Failure>;

struct Holdings<'a> {
    account: Address,
    contracts: &'a Contracts,
    query: &'a Query,
    clock: Clock,
}

/// The sections for all that the account has in the contracts that are complete.
pub(super) fn sections(snapshot: &mut Snapshot, request: &Request, contracts: &Contracts, account: Address) -> Part {
    let holdings = Holdings { account, contracts, query: &request.query, clock: Clock::read(snapshot, request)? };
    let in_bid = |is_beaten| held_shape::KIND.is(CustodyKind::Bid).and(held_shape::IS_COLLECTABLE.is(is_beaten));
    let proceeds = held_shape::KIND.is(CustodyKind::Proceeds);
    let sections = [
        ("claims", "To collect: claims", holdings.claims(snapshot)?),
        ("due", "To collect: from auctions that are over", holdings.closed_auctions(snapshot)?),
        ("proceeds", "To collect: proceeds", holdings.escrows(snapshot, "proceeds", proceeds)?),
        ("outbid", "To collect: outbid cards", holdings.escrows(snapshot, "outbid", in_bid(true))?),
        ("packs", "Packs", holdings.packs(snapshot)?),
        ("bids", "Highest bids", holdings.escrows(snapshot, "bids", in_bid(false))?),
        ("lots", "Lots on sale", holdings.lots(snapshot)?),
    ];
    if sections.iter().all(|(.., body)| body.is_none()) {
        return Ok(None);
    }
    Ok(Some(html! {
        @for (id, heading, body) in sections {
            @if let Some(body) = body { section id=(id) { h2 { (heading) } (body) } }
        }
    }))
}

impl Holdings<'_> {
    /// What could be collected at an earlier block may be gone, so only the newest has commands.
    fn command(&self, handle: Handle, action: &str) -> Markup {
        html! { @if self.query.block().is_none() { (handle.command(action)) } }
    }

    fn packs(&self, snapshot: &mut Snapshot) -> Part {
        let query = self.query.of_list("packs");
        let wanted = packs::wanted(&query, pack::OWNER.is(Some(self.account)), TILES);
        self.contracts.draw(snapshot, wanted, |snapshot, rows| packs::grid(snapshot, rows, query.block()))
    }

    fn claims(&self, snapshot: &mut Snapshot) -> Part {
        let query = self.query.of_list("claims");
        let wanted = packs::wanted(&query, pack::CLAIMANT.is(Some(self.account)), TILES);
        self.contracts.draw(snapshot, wanted, |snapshot, claims: &[Pack]| {
            tiles::grid(claims, |claim| {
                let command = self.command(packs::handle(self.contracts, claim), "claim");
                Ok(html! { (packs::tile(snapshot, claim, query.block())?) p { (command) } })
            })
        })
    }

    fn lots(&self, snapshot: &mut Snapshot) -> Part {
        let query = self.query.of_list("lots");
        let on_sale = [Stage::Scheduled, Stage::Open, Stage::Running].map(|stage| in_stage(stage, self.clock));
        let filter = of_auction::SELLER.is(self.account).and(Filter::Any(on_sale.into()));
        let wanted = auctions::wanted(&query, filter, TILES);
        self.contracts.draw(snapshot, wanted, |snapshot, lots| auctions::grid(snapshot, lots, self.clock))
    }

    /// Lots that wait for the account, and auctions that will owe it something once they are settled.
    fn closed_auctions(&self, snapshot: &mut Snapshot) -> Part {
        let query = self.query.of_list("due");
        let is_party = of_auction::SELLER.is(self.account).or(of_auction::HIGHEST_BIDDER.is(Some(self.account)));
        let has_lot_waiting = Filter::All(vec![
            of_auction::SETTLED.is(true),
            of_auction::LOT_CLAIMED.is(false),
            of_auction::LOT_RECIPIENT.is(self.account),
        ]);
        let filter = has_lot_waiting.or(is_party.and(in_stage(Stage::Ended, self.clock)));
        self.contracts.draw(snapshot, auctions::wanted(&query, filter, TILES), |snapshot, closed: &[Auction]| {
            tiles::grid(closed, |auction| {
                let due = match (auction.state.settled, auction.state.seller == self.account) {
                    (true, true) => "The unsold lot",
                    (true, false) => "The lot, which it won",
                    (false, true) => "The proceeds, after settling",
                    (false, false) => "The lot, after settling",
                };
                let command = self.command(auctions::handle(self.contracts, auction), "collect");
                Ok(html! { (auctions::tile(snapshot, auction, self.clock)?) p { (due) ". " (command) } })
            })
        })
    }

    /// Cards in escrow, by auction. A page may end within an escrow, so none is summed.
    fn escrows(&self, snapshot: &mut Snapshot, list: &'static str, filter: Filter) -> Part {
        let query = &self.query.of_list(list);
        let filter = held_shape::BENEFICIARY.is(Some(self.account)).and(filter);
        let rows = ListQuery { filter, order_by: Some(held_shape::HOLDING.column), ..query.paged(CARDS) };
        let wanted = Wanted { kind: AuctionHouse, contract: held_shape::CONTRACT, rows, query };
        self.contracts.draw(snapshot, wanted, |snapshot, held: &[Custody]| {
            let mut held = held.to_vec();
            held.sort_by_key(|card| (Reverse(card.holding), card.contract, card.token));
            let escrows = held.chunk_by(|a, b| (a.holding, a.contract) == (b.holding, b.contract));
            Ok(html! { @for escrow in escrows { (self.escrow(snapshot, escrow)?) } })
        })
    }

    fn escrow(&self, snapshot: &mut Snapshot, held: &[Custody]) -> Result<Markup, Failure> {
        let Some(&Custody { contract, holding: Some(id), is_collectable, .. }) = held.first() else {
            return Ok(html! {});
        };
        let block = self.query.block();
        let Some(auction) = auction::find_at(snapshot, contract, id, block)? else { return Ok(html! {}) };
        let handle = auctions::handle(self.contracts, &auction);
        let tokens = tiles::tokens(snapshot, held.iter().map(|card| &card.token), block)?;
        Ok(html! {
            div.group {
                div {
                    h3 { a href=(as_of(handle.url(), block)) { (handle.title()) } }
                    p.quiet { (stage_title(self.clock.stage(&auction))) }
                    @if let Some(countdown) = self.clock.countdown(&auction) { p { (countdown) } }
                    @if is_collectable { p { (self.command(handle, "collect")) } }
                }
                (cards(&tokens, snapshot.deployment().ladder, block))
            }
        })
    }
}
