//! Live Shapes, filtered and paged.

use super::{
    form::{Form, named},
    paging,
    parts::{cards, pager, read_address},
    query::Query,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    shapes::{TokenState, tables::token},
    store::{Direction, Filter, ListQuery, Page, Snapshot},
};
use shapes_protocol::{Denomination, Formation, Gene, Token, TokenId};

const PAGE: usize = 40;
const FORMATIONS: [Formation; 5] =
    [Formation::Direct, Formation::Composed, Formation::Complete, Formation::Fragment, Formation::Black];

/// One page of the tokens that pass a filter, the newest first.
fn fetch(snapshot: &mut Snapshot, query: &Query, filter: Filter) -> Result<(Vec<Token>, Page<TokenState>), Failure> {
    let page = snapshot.list(&ListQuery { filter, direction: Direction::Descending, ..query.paged(PAGE) })?;
    Ok((page.rows.iter().map(TokenState::token).collect(), page))
}

/// With a `holder`, it shows only that account's Shapes, and the form has no field for another.
pub(super) fn section(snapshot: &mut Snapshot, query: &Query, holder: Option<Address>) -> Result<Markup, Failure> {
    let ladder = snapshot.deployment().ladder;
    let mut form = Form::new(query);
    let rungs = Denomination::ALL.map(|rung| (rung.index().to_string(), ladder.label(rung), rung));
    let conditions = [
        form.choice("Denomination", "denomination", "Any", rungs).map(|rung| token::DENOMINATION.is(rung)),
        form.choice("Ink", "ink", "Any", Gene::ALL.map(|gene| named(gene.name(), gene)))
            .map(|gene| token::GENE.is(gene)),
        form.choice("Formation", "formation", "Any", FORMATIONS.map(|it| named(it.name(), it))).map(with_formation),
        holder.or_else(|| form.text("Holder", "holder", "0x…", read_address)).map(|holder| token::HOLDER.is(holder)),
    ];
    Ok(html! {
        section #gallery {
            h2 { @if holder.is_some() { "Held directly" } @else { "Gallery" } }
            (form.draw("#gallery"))
            @if form.is_valid() { (matches(snapshot, query, conditions.into_iter().flatten().collect())?) }
        }
    })
}

fn matches(snapshot: &mut Snapshot, query: &Query, mut conditions: Vec<Filter>) -> Result<Markup, Failure> {
    let block = query.block();
    let totals = snapshot.collection(block)?.totals;
    let is_filtered = !conditions.is_empty();
    conditions.push(token::LIVE.is(true));
    // This changes no answer, and spares reading through all the tokens that came later.
    conditions.extend(block.map(|_| token::ID.below(TokenId::from(totals.minted))));
    let (tokens, page) = fetch(snapshot, query, Filter::All(conditions))?;
    let total = if is_filtered { paging::total(snapshot, &page, query)? } else { totals.supply };
    Ok(html! {
        @if total == 0 { p.tally { "No live Shape matches." } } @else {
            (paging::tally(total, "live Shape"))
            (cards(&tokens, snapshot.deployment().ladder, block))
            (pager(snapshot, &page, query, "#gallery")?)
        }
    })
}

fn with_formation(formation: Formation) -> Filter {
    let filter = token::FORMATION.is(formation.name().into());
    // Backing has an index, and only a Black Shape is live without any.
    if formation == Formation::Black { filter.and(token::BACKING_UNITS.is(0)) } else { filter }
}
