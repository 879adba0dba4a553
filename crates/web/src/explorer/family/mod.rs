//! The graph of a Shape's nearest family, in which each Shape stands once.

mod members;
mod placing;
#[cfg(test)]
mod tests;

use super::parts::{as_of, card_url, count, token_url};
use crate::{failure::Failure, token_states};
use maud::{Markup, html};
use members::{Family, Link, Member};
use placing::{COLUMN_WIDTH, Place, Placing};
use shapes_index::{
    shapes::{EdgeKind, TokenState},
    store::Snapshot,
};
use shapes_protocol::{Shape, TokenId};
use std::collections::HashMap;

const ROW_HEIGHT: i32 = 136;
const CARD: (i32, i32) = (50, 70);
/// A card with its label.
const NODE_HEIGHT: i32 = 90;
/// The space above a card.
const GAP: i32 = 4;

pub(super) fn edge_name(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Continuation => "absorbed",
        EdgeKind::Revival => "revived",
        EdgeKind::Split => "split",
    }
}

pub(super) fn graph(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let family = Family::gather(token.id, &mut |ids| Ok(snapshot.relatives(ids, block)?))?;
    if family.links.is_empty() {
        return Ok(html! { section #lineage { h2 { "Lineage" } p { "It has never been composed or split." } } });
    }
    let ids: Vec<TokenId> = family.members.iter().filter_map(Member::id).collect();
    let shapes: HashMap<_, _> =
        token_states::by_ids(snapshot, &ids, block)?.iter().map(|it| (it.id, it.shape)).collect();
    let Placing { places, steps } = Placing::of(&family);
    // The Shape stands in the middle, which is where a graph that is wider than the screen starts.
    let half_width = places.iter().map(|place| place.x.abs()).max().unwrap_or(0) + COLUMN_WIDTH / 2;
    let top = places.iter().map(|place| place.row).min().unwrap_or(0) * ROW_HEIGHT - GAP;
    let height = places.iter().map(|place| place.row).max().unwrap_or(0) * ROW_HEIGHT + NODE_HEIGHT - top;
    let width = 2 * half_width;
    Ok(html! {
        section #lineage {
            h2 { "Lineage" a.aside href=(list_url(token.id, block)) { "Every edge" } }
            p.legend {
                span { "Backing flows downward." }
                @for (edge, note) in [("absorbed", ""), ("split", ""), ("revived", ", which undid a compose")] {
                    span { svg width="32" height="8" aria-hidden="true" { path class=(edge) d="M0 4H32" {} } " " (edge) (note) }
                }
            }
            div.scroll tabindex="0" role="group" aria-label="Lineage graph" {
                svg.family width=(width) height=(height) viewBox=(format!("{} {top} {width} {height}", -half_width)) {
                    @for step in &steps { (line(step, &places, step.to >= family.members.len())) }
                    @for (member, place) in family.members.iter().zip(&places) {
                        @match *member {
                            Member::Card(id) if id == token.id => g.centre { (card(id, Some(&token.shape), *place)) },
                            Member::Card(id) => a href=(token_url(id, block)) { (card(id, shapes.get(&id), *place)) },
                            Member::Fold { of, hidden } => (fold(of, hidden, *place, block)),
                        }
                    }
                }
            }
        }
    })
}

fn list_url(id: TokenId, block: Option<u64>) -> String {
    as_of(format!("/tokens/{id}/lineage"), block)
}

/// A line from one row to the next. If it ends in a lane, it runs on through that row.
fn line(step: &Link, places: &[Place], ends_in_lane: bool) -> Markup {
    let (from, to) = (places[step.from], places[step.to]);
    let start = from.row * ROW_HEIGHT + NODE_HEIGHT;
    let end = to.row * ROW_HEIGHT - GAP;
    let lane = if ends_in_lane { format!("v{}", GAP + NODE_HEIGHT) } else { String::new() };
    let path = format!("M{0} {start}C{0} {2} {1} {2} {1} {end}{lane}", from.x, to.x, start.midpoint(end));
    html! { path class=(step.kind.map_or("folded", edge_name)) d=(path) {} }
}

fn card(id: TokenId, shape: Option<&Shape>, Place { x, row }: Place) -> Markup {
    let y = row * ROW_HEIGHT;
    html! {
        image href=[shape.map(card_url)] x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
        rect.edge x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
        text x=(x) y=(y + NODE_HEIGHT - 5) { "#" (id) }
    }
}

fn fold(of: TokenId, hidden: usize, Place { x, row }: Place, block: Option<u64>) -> Markup {
    let y = row * ROW_HEIGHT;
    html! {
        a href=(list_url(of, block)) {
            rect.fold x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
            text x=(x) y=(y + CARD.1 / 2 + 4) { "+" (count(hidden as u64)) }
            text x=(x) y=(y + NODE_HEIGHT - 5) { " more" }
        }
    }
}
