//! One pack's page.

use super::{
    Page, Rendered, Request, activity,
    contracts::Contracts,
    handle::{self, Handle},
    packs::{self, State},
    parts::{as_of_notice, backing, cards, count, links_around, text_field, time},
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
    shapes::tables::activity::{BLOCK, PACK_ID},
    store::Snapshot,
};

const PAGE: usize = 64;
const HISTORY_ROWS: usize = 12;

pub(super) fn find(
    snapshot: &mut Snapshot,
    contract: Address,
    id: u64,
    block: Option<u64>,
) -> shapes_index::Result<Option<Pack>> {
    snapshot.find(pack::ID.is(row_id(contract, id)), block)
}

pub(super) fn page(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let contracts = Contracts::read(snapshot)?;
    let (contract, id) = handle::read(&contracts, Packs, subject)?;
    let handle = Handle::new(&contracts, Packs, contract, id);
    let block = query.number("block")?;
    let Some(pack) = find(snapshot, contract, id, block)? else {
        let too_early = |block| Failure::not_found(format!("there was no {} in block {}", handle.name(), count(block)));
        return Err(block.map_or_else(|| handle.not_found(), too_early));
    };
    let history = PACK_ID.is(Some(id)).and(BLOCK.at_most(block.unwrap_or(u64::MAX)));
    Page::new(
        handle.title(),
        html! {
            (as_of_notice(block, &handle.url()))
            div #pack data-by-block {
                div.hero {
                    (tiles::fan(&packs::first_cards(snapshot, &pack, block, CARDS_IN_A_FAN)?, "Empty"))
                    div {
                        h1 { (handle.title()) }
                        (summary(&contracts, &pack, block))
                        (traits(snapshot, &contracts, &pack, block)?)
                        form.row { (text_field("As of block", "block", query.get("block"), &count(pack.created_block))) button { "Show" } }
                    }
                }
                @if pack.shape_count > 0 { (contents(snapshot, query, &pack, block, "Shapes")?) }
                @else if let Some(new) = find(snapshot, contract, id, Some(pack.created_block))? {
                    (contents(snapshot, query, &new, Some(pack.created_block), "What it held when it was new")?)
                }
                @if handle.is_primary() {
                    section {
                        h2 { "History" a.aside href=(format!("/activity?pack={id}")) { "All of it" } }
                        (activity::latest(snapshot, history, HISTORY_ROWS)?)
                    }
                }
            }
        },
    )
}

fn summary(contracts: &Contracts, pack: &Pack, block: Option<u64>) -> Markup {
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
    let page = query.number("page")?.and_then(|page| usize::try_from(page).ok()).unwrap_or(1);
    let shown = ids.chunks(PAGE).nth(page.wrapping_sub(1));
    let shown = shown.ok_or_else(|| Failure::not_found("the pack has no such page"))?;
    let skipped = (page - 1) * PAGE;
    let link = |page: usize, exists: bool| exists.then(|| query.link("page", &page.to_string()) + "#shapes");
    Ok(html! {
        section #shapes {
            h2 {
                (heading)
                @if ids.len() > PAGE {
                    span.aside { (count(skipped as u64 + 1)) " to " (count((skipped + shown.len()) as u64)) " of " (count(ids.len() as u64)) }
                }
            }
            (cards(&tiles::tokens(snapshot, shown, block)?, snapshot.deployment().ladder, block))
            (links_around(query, link(page - 1, page > 1), link(page + 1, skipped + shown.len() < ids.len())))
        }
    })
}
