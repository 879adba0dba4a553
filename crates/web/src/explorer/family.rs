//! A Shape's lineage: a graph of its nearest family, and a paged list of all of it.

use super::{
    Page, Rendered, Request,
    parts::{as_of, card_url, count, links_around, time, token_url},
    token,
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    shapes::{EdgeKind, Relative, TokenState, Way},
    store::{ListQuery, Snapshot},
};
use shapes_protocol::{Shape, TokenId};

/// The graph is at most this many cards wide, and this many generations deep each way. The rest is folded.
const COLUMNS: u32 = 12;
const GENERATIONS: u32 = 3;
const COLUMN_WIDTH: u32 = 76;
const ROW_HEIGHT: u32 = 136;
const CARD: (u32, u32) = (50, 70);
/// A card with its label.
const NODE_HEIGHT: u32 = 90;
const PAGE: usize = 100;

fn edge_name(kind: EdgeKind) -> &'static str {
    match kind {
        EdgeKind::Continuation => "absorbed",
        EdgeKind::Revival => "revived",
        EdgeKind::Split => "split",
    }
}

struct Node {
    content: Content,
    /// The kind of the edge toward the centre.
    edge: &'static str,
    beyond: Vec<Node>,
}

enum Content {
    Card(TokenId, Shape),
    /// So many more relatives of this token.
    Fold {
        of: TokenId,
        hidden: u64,
    },
}

fn columns(nodes: &[Node]) -> u32 {
    nodes.iter().map(|node| columns(&node.beyond)).sum::<u32>().max(1)
}

fn generations(nodes: &[Node]) -> u32 {
    nodes.iter().map(|node| 1 + generations(&node.beyond)).max().unwrap_or(0)
}

struct TreeBuilder<'a> {
    snapshot: &'a mut Snapshot,
    way: Way,
    block: Option<u64>,
}

impl TreeBuilder<'_> {
    /// The relatives of a token and theirs in turn, in `room` columns. Those that do not fit are folded into one node.
    fn grow(
        &mut self,
        id: TokenId,
        reached_by: Option<&Relative>,
        room: u32,
        generation: u32,
    ) -> Result<Vec<Node>, Failure> {
        let room = if generation < GENERATIONS { room } else { 0 };
        let (mut relatives, total) = self.snapshot.relatives(id, self.way, reached_by, self.block, room)?;
        if total > room.into() {
            relatives.truncate(room.saturating_sub(1) as usize);
        }
        let hidden = total - relatives.len() as u64;
        let mut nodes = Vec::new();
        let mut left = room.saturating_sub((hidden > 0).into());
        for (relative, waiting) in relatives.iter().zip((1..=u32::try_from(relatives.len()).unwrap_or(1)).rev()) {
            let Some(token) = self.snapshot.token(relative.id, Some(relative.block))? else { continue };
            let beyond = self.grow(relative.id, Some(relative), (left / waiting).max(1), generation + 1)?;
            left = left.saturating_sub(columns(&beyond));
            nodes.push(Node { content: Content::Card(token.id, token.shape), edge: edge_name(relative.kind), beyond });
        }
        if hidden > 0 {
            nodes.push(Node { content: Content::Fold { of: id, hidden }, edge: "folded", beyond: Vec::new() });
        }
        Ok(nodes)
    }
}

pub(super) fn graph(snapshot: &mut Snapshot, token: &TokenState, block: Option<u64>) -> Result<Markup, Failure> {
    let mut side = |way| TreeBuilder { snapshot, way, block }.grow(token.id, None, COLUMNS, 0);
    let above = side(Way::Ancestry)?;
    let below = side(Way::Descent)?;
    if above.is_empty() && below.is_empty() {
        return Ok(html! { section #lineage { h2 { "Lineage" } p { "It has never been composed or split." } } });
    }
    let width = columns(&above).max(columns(&below)) * COLUMN_WIDTH;
    let centre = (width / 2, generations(&above) * ROW_HEIGHT + 4);
    let height = centre.1 + generations(&below) * ROW_HEIGHT + NODE_HEIGHT;
    Ok(html! {
        section #lineage {
            h2 { "Lineage" a.aside href=(list_url(token.id, block)) { "Every edge" } }
            p.legend {
                span { "Backing flows downward." }
                @for edge in ["absorbed", "split", "revived"] {
                    span { svg width="32" height="8" aria-hidden="true" { path class=(edge) d="M0 4H32" {} } " " (edge) }
                }
            }
            div.scroll tabindex="0" role="group" aria-label="Lineage graph" {
                svg.family width=(width) height=(height) viewBox=(format!("0 0 {width} {height}")) {
                    (draw(&above, centre, Way::Ancestry, block))
                    g.centre { (card(token.id, &token.shape, centre)) }
                    (draw(&below, centre, Way::Descent, block))
                }
            }
        }
    })
}

fn list_url(id: TokenId, block: Option<u64>) -> String {
    as_of(format!("/tokens/{id}/lineage"), block)
}

/// Draws one generation, centred on the node that it belongs to. A place is the middle of a card's top edge.
fn draw(nodes: &[Node], (from_x, from_y): (u32, u32), way: Way, block: Option<u64>) -> Markup {
    if nodes.is_empty() {
        return html! {};
    }
    let y = if way == Way::Ancestry { from_y - ROW_HEIGHT } else { from_y + ROW_HEIGHT };
    let (start, end) = if way == Way::Ancestry { (from_y - 4, y + NODE_HEIGHT) } else { (from_y + NODE_HEIGHT, y - 4) };
    let mut left = from_x - columns(nodes) * COLUMN_WIDTH / 2;
    let mut places = Vec::new();
    for node in nodes {
        let width = columns(&node.beyond) * COLUMN_WIDTH;
        places.push(left + width / 2);
        left += width;
    }
    html! {
        @for (node, x) in nodes.iter().zip(places) {
            path class=(node.edge) d=(format!("M{x} {end}C{x} {0} {from_x} {0} {from_x} {start}", start.midpoint(end))) {}
            @match &node.content {
                Content::Card(id, shape) => a href=(token_url(*id, block)) aria-label=(format!("#{id}, {}", node.edge)) { (card(*id, shape, (x, y))) },
                Content::Fold { of, hidden } => a href=(list_url(*of, block)) {
                    rect.fold x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
                    text x=(x) y=(y + CARD.1 / 2 + 4) { "+" (count(*hidden)) }
                    text x=(x) y=(y + NODE_HEIGHT - 5) { " more" }
                },
            }
            (draw(&node.beyond, (x, y), way, block))
        }
    }
}

fn card(id: TokenId, shape: &Shape, (x, y): (u32, u32)) -> Markup {
    html! {
        image href=(card_url(shape)) x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
        rect.edge x=(x - CARD.0 / 2) y=(y) width=(CARD.0) height=(CARD.1) {}
        text x=(x) y=(y + NODE_HEIGHT - 5) { "#" (id) }
    }
}

pub(super) fn page(snapshot: &mut Snapshot, request: &Request) -> Rendered {
    let (token, block) = token::subject(snapshot, request)?;
    let lineage = snapshot.lineage(token.id, &ListQuery { block, ..request.query.paged(PAGE) })?;
    let edges = lineage.edges()?;
    let next = lineage.end_cursor.filter(|_| lineage.has_next).map(|cursor| request.query.link("after", &cursor));
    let link = |id: TokenId| html! { td { a href=(token_url(id, block)) { "#" (id) } } };
    Page::new(
        format!("Lineage of Shape {}", token.id),
        html! {
            h1 { "Lineage of " a href=(token_url(token.id, block)) { "Shape " (token.id) } }
            p.lead { "Every move of backing that led to it or followed from it, the nearest first." }
            table {
                thead { tr { th { "Edge" } th { "From" } th { "To" } th.number { "When" } } }
                tbody {
                    @for edge in edges {
                        tr {
                            td { (edge_name(edge.kind)) }
                            @if edge.kind == EdgeKind::Continuation { (link(edge.child)) (link(edge.parent)) }
                            @else { (link(edge.parent)) (link(edge.child)) }
                            td.number { a href=(format!("/tx/{}", edge.tx_hash)) { (time(edge.timestamp)) } }
                        }
                    }
                }
            }
            (links_around(&request.query, None, next))
        },
    )
}
