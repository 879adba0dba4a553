use super::{
    Content, Page, Rendered, Request, activity, auctions, chart,
    clock::Clock,
    contracts::Contracts,
    gallery, packs,
    parts::{as_of, backing, count, counted, figures},
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    auctions::tables::auction,
    shapes::Totals,
    store::{Filter, Snapshot},
};

const RECENT_ROWS: usize = 6;
const TILES: usize = 6;

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    if snapshot.position()?.is_none() {
        return Err(Failure::nothing_indexed());
    }
    let block = request.query.block();
    let totals = snapshot.collection(block)?.totals;
    let recent = activity::newest(snapshot, activity::up_to(Filter::EVERYTHING, block), RECENT_ROWS)?;
    let body = html! {
        h1 { "Cards that hold ETH" }
        div #totals { (total_figures(snapshot, &totals)) }
        div.columns {
            section #over-time { h2 { "Over time" } (chart::over_time(snapshot, block)?) }
            section #denominations { h2 { "By denomination" } (chart::by_denomination(snapshot, block)?) }
        }
        section #recent {
            h2 { "Recent activity" a.aside href=(as_of("/activity".into(), block)) { "All activity" } }
            (activity::list(snapshot, &recent, None, block)?)
        }
        (packs_and_auctions(snapshot, request)?)
        (gallery::section(snapshot, &request.query, None)?)
    };
    let summary = format!(
        "{}, with {} in all.",
        counted(totals.supply, "live Shape"),
        backing(snapshot, totals.redeemable_units)
    );
    Ok(Page::Shown(Content { summary: Some(summary), ..Content::new("Overview", body) }))
}

fn packs_and_auctions(snapshot: &mut Snapshot, request: &Request) -> Result<Markup, Failure> {
    let block = request.query.block();
    let contracts = Contracts::at(snapshot, block)?;
    let clock = Clock::read(snapshot, request)?;
    let query = request.query.of_list("auctions");
    let unsettled = auctions::wanted(&query, auction::SETTLED.is(false), TILES);
    let auctions = contracts.draw(snapshot, unsettled, |snapshot, rows| auctions::grid(snapshot, rows, clock))?;
    let query = request.query.of_list("packs");
    let with_shapes = packs::wanted(&query, packs::with_shapes(), TILES);
    let packs = contracts.draw(snapshot, with_shapes, |snapshot, rows| packs::grid(snapshot, rows, block))?;
    let all = |path: &str, text: &str| html! { a.aside href=(as_of(path.into(), block)) { (text) } };
    Ok(html! {
        (contracts.notices("Some packs and auctions, and their activity, are not shown.", |_| true))
        @if let Some(auctions) = auctions { section #auctions { h2 { "Unsettled auctions" (all("/auctions", "All auctions")) } (auctions) } }
        @if let Some(packs) = packs { section #packs { h2 { "Packs and claims" (all("/packs", "All packs")) } (packs) } }
    })
}

fn total_figures(snapshot: &Snapshot, totals: &Totals) -> Markup {
    figures(&[
        ("Backing", backing(snapshot, totals.redeemable_units)),
        ("Live Shapes", count(totals.supply)),
        ("Ever issued", count(totals.minted)),
        ("Black Shapes", count(totals.black)),
        ("Burned", backing(snapshot, totals.burned_units)),
    ])
}
