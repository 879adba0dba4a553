use super::{
    Page, Rendered, Request, activity, auctions, chart,
    clock::Clock,
    contracts::Contracts,
    gallery, layout, packs,
    parts::{count, ether, figures},
    query::Query,
};
use crate::{app::App, failure::Failure};
use axum::{
    extract::State,
    http::{Uri, header},
    response::{Html, IntoResponse},
};
use maud::{Markup, html};
use shapes_index::{
    auctions::tables::auction,
    store::{Filter, Snapshot},
};
use std::sync::Arc;

const RECENT_ROWS: usize = 6;
const TILES: usize = 6;

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    if snapshot.position()?.is_none() {
        return Err(Failure::nothing_indexed());
    }
    Page::new(
        "Overview",
        html! {
            h1 { "Cards that hold ETH" }
            (totals(snapshot)?)
            div.columns {
                section { h2 { "Over time" } (chart::over_time(snapshot)?) }
                section { h2 { "By denomination" } (chart::by_denomination(snapshot)?) }
            }
            section {
                h2 { "Recent activity" a.aside href="/activity" { "All activity" } }
                (recent(snapshot)?)
            }
            (packs_and_auctions(snapshot, request)?)
            (gallery::section(snapshot, &request.query, None)?)
        },
    )
}

fn packs_and_auctions(snapshot: &mut Snapshot, request: &Request) -> Result<Markup, Failure> {
    let contracts = Contracts::read(snapshot)?;
    let clock = Clock::read(snapshot, request)?;
    let query = request.query.of_list("auctions");
    let unsettled = auctions::wanted(&query, auction::SETTLED.is(false), TILES);
    let auctions = contracts.draw(snapshot, unsettled, |snapshot, rows| auctions::grid(snapshot, rows, clock))?;
    let query = request.query.of_list("packs");
    let packs = contracts.draw(snapshot, packs::wanted(&query, packs::with_shapes(), TILES), packs::grid)?;
    Ok(html! {
        (contracts.notices("Some packs and auctions, and their activity, are not shown.", |_| true))
        div #auctions data-by-block {
            @if let Some(auctions) = auctions { section { h2 { "Auctions" a.aside href="/auctions" { "All auctions" } } (auctions) } }
        }
        @if let Some(packs) = packs { section #packs { h2 { "Packs" a.aside href="/packs" { "All packs" } } (packs) } }
    })
}

fn totals(snapshot: &mut Snapshot) -> Result<Markup, Failure> {
    let totals = snapshot.collection(None)?.totals;
    let ladder = snapshot.deployment().ladder;
    let entries = [
        ("Backing", ether(ladder.units_to_wei(totals.redeemable_units))),
        ("Live Shapes", count(totals.supply)),
        ("Ever issued", count(totals.minted)),
        ("Black Shapes", count(totals.black)),
        ("Burned", ether(ladder.units_to_wei(totals.burned_units))),
    ];
    Ok(html! { div #totals data-live { (figures(&entries)) } })
}

fn recent(snapshot: &mut Snapshot) -> Result<Markup, Failure> {
    Ok(html! { div #recent data-live { (activity::latest(snapshot, Filter::EVERYTHING, RECENT_ROWS)?) } })
}

/// The parts of a page that its script keeps current.
pub(super) async fn live(State(app): State<Arc<App>>, uri: Uri) -> impl IntoResponse {
    let mut parts = layout::sync_state(&app.status().await).into_string();
    if Query::of(&uri).get("page") == Some("home") {
        let rest = app.read(|snapshot| Ok(html! { (totals(snapshot)?) (recent(snapshot)?) })).await;
        parts += &rest.unwrap_or_default().into_string();
    }
    ([(header::CACHE_CONTROL, "no-store")], Html(parts))
}
