//! The large card, on which each cell shows the donor's cell that it came from. Styles alone do the showing.

use super::parts::{card_url, picture};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{shapes::TokenState, store::Snapshot};
use shapes_protocol::{CellSource, ComposeRecord, Shape, art};

pub(super) fn figure(
    snapshot: &mut Snapshot,
    token: &TokenState,
    newest: Option<&ComposeRecord>,
) -> Result<Markup, Failure> {
    let (cells, is_redrawn) = match (newest, snapshot.split_origin(token)?) {
        (Some(record), _) => (record.cell_sources(token.id), false),
        (None, Some(origin)) => {
            let record = match snapshot.token(origin.parent.id, None)? {
                Some(parent) => snapshot.compose_records(&parent)?.pop(),
                None => None,
            };
            (origin.cell_sources(token.shape.denomination, record.as_ref()), record.is_none())
        }
        (None, None) => {
            return Ok(
                html! { figure.plain { (picture(&token.shape)) figcaption.quiet { "Drawn from its own seed." } } },
            );
        }
    };
    let owner = |source: &CellSource| match source.donor.id {
        id if is_redrawn => format!("#{id}'s seed"),
        id if id == token.id => format!("#{id}, earlier"),
        id => format!("#{id}"),
    };
    Ok(html! {
        figure {
            svg.sources viewBox="0 0 390 350" role="group" aria-label=(format!("The card of Shape {}", token.id)) {
                (card(&token.shape))
                g.hint aria-hidden="true" {
                    rect x="264" y="1" width="125" height="174" {}
                    text x="326" y="92" text-anchor="middle" { "Point at a cell" }
                }
                @for (index, source) in cells.iter().enumerate() {
                    g.cell tabindex="0" role="img" aria-label=(format!("Cell {}, from cell {} of {}", index + 1, source.cell + 1, owner(source))) {
                        (frame(&token.shape, index))
                    }
                    g.donor aria-hidden="true" {
                        g transform="translate(264 0) scale(.5)" { (card(&source.donor.shape)) (frame(&source.donor.shape, source.cell)) }
                        text x="264" y="196" { "Cell " (source.cell + 1) " of" }
                        text x="264" y="214" { (owner(source)) }
                    }
                }
            }
            figcaption.quiet {
                @if is_redrawn { "Its cells were sampled from its parent's seed, drawn on this grid." }
                @else if newest.is_some() { "Its cells were sampled from the Shapes in its newest compose." }
                @else { "Its cells were sampled from the Shapes in its parent's newest compose." }
            }
        }
    })
}

fn card(shape: &Shape) -> Markup {
    html! { image href=(card_url(shape)) width="250" height="350" {} rect.edge width="250" height="350" {} }
}

fn frame(shape: &Shape, cell: usize) -> Markup {
    let [x, y, size] = art::cell_square(shape.denomination, cell).map(|length| format!("{length:.1}"));
    html! { rect.frame x=(x) y=(y) width=(size) height=(size) {} }
}
