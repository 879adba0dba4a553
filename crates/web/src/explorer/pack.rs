//! One pack's page.

use super::{
    Content, Page, Rendered, Request,
    activity::History,
    contracts::Contracts,
    handle::{self, Handle},
    packs::{self, State},
    paging,
    parts::{backing, cards, count, counted, time},
    query::Query,
    tiles::{self, CARDS_IN_A_FAN},
    whereabouts,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    custody::{CustodianKind::Packs, tables::row_id},
    packs::{Pack, tables::pack},
    shapes::tables::activity::PACK_ID,
    store::Snapshot,
};

const PAGE: usize = 64;

pub(super) fn find(
    snapshot: &mut Snapshot,
    contract: Address,
    id: u64,
    block: Option<u64>,
) -> shapes_index::Result<Option<Pack>> {
    snapshot.find(pack::ID.is(row_id(contract, id)), block)
}

pub(super) fn page(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let block = query.block();
    let contracts = Contracts::at(snapshot, block)?;
    let (contract, id) = handle::read(&contracts, Packs, subject)?;
    let handle = Handle::new(&contracts, Packs, contract, id);
    let pack = find(snapshot, contract, id, block)?.ok_or_else(|| handle.not_found_at(block))?;
    let history =
        History { heading: "History", filter: PACK_ID.is(Some(id)), search: format!("pack={id}"), subject: None };
    let first_cards = packs::first_cards(snapshot, &pack, block, CARDS_IN_A_FAN)?;
    let holder = pack.owner.or(pack.claimant).filter(|holder| contracts.get(*holder).is_none());
    let body = html! {
        div #pack .hero {
            (tiles::fan(&first_cards, "Empty"))
            div {
                h1 { (handle.title()) }
                (standing(&contracts, &pack, block))
                (traits(snapshot, &contracts, &pack, block)?)
                @if block.is_none() && pack.shape_count > 0 { (handle.workbench_link(holder)) }
            }
        }
        @if pack.shape_count > 0 { (contents(snapshot, query, &pack, block, "Shapes")?) }
        @else if let Some(new) = find(snapshot, contract, id, Some(pack.created_block))? {
            (contents(snapshot, query, &new, Some(pack.created_block), "What it held when it was new")?)
        }
        @if handle.is_primary() { (history.section(snapshot, block)?) }
    };
    let (state, shapes) = (State::of(&pack).name(), counted(pack.shape_count, "Shape"));
    let summary = format!("{state}: {shapes}, with {} in all.", backing(snapshot, pack.backing_units));
    let picture = first_cards.first().map(|card| (card.id, block));
    Ok(Page::Shown(Content { summary: Some(summary), picture, ..Content::new(handle.title(), body) }))
}

fn standing(contracts: &Contracts, pack: &Pack, block: Option<u64>) -> Markup {
    html! {
        @match (State::of(pack), pack.merged_into) {
            (State::Live, _) => p.lead { "One token over these Shapes. Its owner can open it for them, or redeem it for their ETH." },
            (State::Claim, _) => p.notice {
                "This pack was unsealed, and is no longer a token. Its Shapes wait for the claimant"
                @if block.is_none() { ", who fetches them with " (packs::handle(contracts, pack).command("claim")) } "."
            },
            (_, Some(target)) => p.notice {
                "This pack is gone, and holds no ETH: its Shapes went into "
                (Handle::new(contracts, Packs, pack.contract, target).link(block)) "."
            },
            (_, None) => p.notice { "This pack is gone, and holds no ETH: all of its Shapes were taken out or redeemed." },
        }
    }
}

fn traits(snapshot: &mut Snapshot, contracts: &Contracts, pack: &Pack, block: Option<u64>) -> Result<Markup, Failure> {
    Ok(html! {
        dl.traits {
            dt { "State" } dd { (State::of(pack).name()) }
            dt { "Backing" } dd { (backing(snapshot, pack.backing_units)) }
            dt { "Shapes" } dd { (count(pack.shape_count.into())) }
            @if let Some(owner) = pack.owner {
                (whereabouts::of_pack(snapshot, contracts, (pack.contract, pack.id), owner, block)?)
            }
            @if let Some(claimant) = pack.claimant { dt { "Claimant" } dd { (contracts.party(claimant)) } }
            dt { "Made" }
            dd { (time(pack.created_at)) ", in block " (count(pack.created_block)) ", by " (contracts.party(pack.creator)) }
            dt { "Contract" } dd { (contracts.party(pack.contract)) }
        }
    })
}

fn contents(
    snapshot: &mut Snapshot,
    query: &Query,
    pack: &Pack,
    block: Option<u64>,
    heading: &str,
) -> Result<Markup, Failure> {
    let ids = snapshot.pack_contents(pack, block)?;
    if ids.is_empty() {
        return Ok(html! {});
    }
    let ladder = snapshot.deployment().ladder;
    let draw = |shown: &[_]| Ok(cards(&tiles::tokens(snapshot, shown, block)?, ladder, block));
    Ok(
        html! { section #shapes { h2 { (heading) } (paging::numbered(&query.anchored("shapes"), &ids, PAGE, "Shape", draw)?) } },
    )
}
