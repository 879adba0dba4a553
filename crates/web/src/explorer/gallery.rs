//! Live Shapes, filtered and paged.

use super::{
    parts::{cards, choice, pager, read_address, text_field},
    query::Query,
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use maud::{Markup, html};
use shapes_index::{
    shapes::{TokenState, tables::token},
    store::{Direction, Filter, ListQuery, Page, Snapshot},
};
use shapes_protocol::{Denomination, Formation, Gene, Shape, Token};

const PAGE: usize = 40;
const FORMATIONS: [Formation; 5] =
    [Formation::Direct, Formation::Composed, Formation::Complete, Formation::Fragment, Formation::Black];

/// One page of the tokens that pass a filter, the newest first.
pub(super) fn fetch(
    snapshot: &mut Snapshot,
    query: &Query,
    filter: Filter,
) -> Result<(Vec<Token>, Page<TokenState>), Failure> {
    let page = snapshot.list(&ListQuery { filter, direction: Direction::Descending, ..query.paged(PAGE) })?;
    Ok((page.rows.iter().map(TokenState::token).collect(), page))
}

/// With a `holder`, it shows only that account's Shapes, and the form has no field for another.
pub(super) fn section(snapshot: &mut Snapshot, query: &Query, holder: Option<Address>) -> Result<Markup, Failure> {
    let ladder = snapshot.deployment().ladder;
    let results = match filter(query, holder) {
        Ok(filter) => {
            let (tokens, page) = fetch(snapshot, query, filter)?;
            html! {
                @if tokens.is_empty() { p { "No live Shape matches." } } @else { (cards(&tokens, ladder, None)) }
                (pager(snapshot, &page, query, "#gallery")?)
            }
        }
        Err(failure) => html! { p.notice { (super::layout::sentence(&failure.message)) } },
    };
    let any = || [(String::new(), "Any".into())].into_iter();
    let named = |name: &str| (name.to_lowercase(), name.to_string());
    Ok(html! {
        section #gallery {
            h2 { @if holder.is_some() { "Held directly" } @else { "Gallery" } }
            form.row action="#gallery" {
                (choice("Denomination", "denomination", query, any().chain(Denomination::ALL.map(|rung| (rung.index().to_string(), ladder.label(rung))))))
                (choice("Ink", "ink", query, any().chain(Gene::ALL.map(|gene| named(gene.name())))))
                (choice("Formation", "formation", query, any().chain(FORMATIONS.map(|formation| named(formation.name())))))
                @if holder.is_none() { (text_field("Holder", "holder", query.get("holder"), "0x…")) }
                button { "Filter" }
            }
            (results)
        }
    })
}

fn filter(query: &Query, holder: Option<Address>) -> Result<Filter, Failure> {
    fn pick<T: Copy>(query: &Query, name: &str, options: &[T], key: fn(T) -> String) -> Result<Option<T>, Failure> {
        let find = |given: &str| options.iter().copied().find(|option| key(*option).eq_ignore_ascii_case(given));
        query
            .get(name)
            .map(|given| find(given).ok_or_else(|| Failure::bad_request(format!("there is no such {name}"))))
            .transpose()
    }
    let mut conditions = vec![token::LIVE.is(true)];
    if let Some(rung) = pick(query, "denomination", &Denomination::ALL, |rung| rung.index().to_string())? {
        conditions.push(token::DENOMINATION.is(rung));
    }
    if let Some(gene) = pick(query, "ink", &Gene::ALL, |gene| gene.name().into())? {
        conditions.push(token::GENE.is(gene));
    }
    if let Some(formation) = pick(query, "formation", &FORMATIONS, |formation| formation.name().into())? {
        conditions.push(with_formation(formation));
    }
    if let Some(holder) = holder.map(Ok).or(query.get("holder").map(read_address)).transpose()? {
        conditions.push(token::HOLDER.is(holder));
    }
    Ok(Filter::All(conditions))
}

/// Formation is not stored, so the rule is asked which spans of origins give it.
fn with_formation(formation: Formation) -> Filter {
    if formation == Formation::Black {
        // Backing has an index, and only a Black Shape is live without any.
        return token::IS_BLACK.is(true).and(token::BACKING_UNITS.is(0));
    }
    let mut spans = Vec::new();
    for rung in Denomination::ALL {
        for (least, most) in [(0, 0), (1, 1), (2, rung.units() - 1), (rung.units(), rung.units())] {
            if (Shape { origin_count: least, ..Shape::minted(B256::ZERO, rung) }).formation() == formation {
                let origins = token::ORIGIN_COUNT.at_least(least).and(token::ORIGIN_COUNT.at_most(most));
                spans.push(token::DENOMINATION.is(rung).and(origins));
            }
        }
    }
    token::IS_BLACK.is(false).and(Filter::Any(spans))
}
