//! Live Shapes, filtered and paged.

use super::{
    parts::{cards, choice, pager, read_address, text_field},
    query::Query,
};
use crate::failure::Failure;
use alloy_primitives::{Address, B256};
use maud::{Markup, html};
use serde_json::{Value as Json, json};
use shapes_index::store::{Direction, ListQuery, Page, Snapshot, tables::TOKEN};
use shapes_protocol::{Denomination, Formation, Gene, Shape, Token};

const PAGE: usize = 40;
const FORMATIONS: [Formation; 5] =
    [Formation::Direct, Formation::Composed, Formation::Complete, Formation::Fragment, Formation::Black];

/// The newest first.
pub(super) fn fetch(snapshot: &mut Snapshot, query: &Query, filter: Json) -> Result<(Vec<Token>, Page), Failure> {
    let page = snapshot.list(&TOKEN, &ListQuery { filter, direction: Direction::Descending, ..query.paged(PAGE) })?;
    Ok((page.rows.iter().map(|row| Ok(row.token()?.token())).collect::<Result<_, Failure>>()?, page))
}

/// `holder` fixes that filter.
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
            h2 { "Gallery" }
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

fn filter(query: &Query, holder: Option<Address>) -> Result<Json, Failure> {
    fn pick<T: Copy>(query: &Query, name: &str, options: &[T], key: fn(T) -> String) -> Result<Option<T>, Failure> {
        let find = |given: &str| options.iter().copied().find(|option| key(*option).eq_ignore_ascii_case(given));
        query
            .get(name)
            .map(|given| find(given).ok_or_else(|| Failure::bad_request(format!("there is no such {name}"))))
            .transpose()
    }
    let mut filter = json!({ "live": true });
    if let Some(rung) = pick(query, "denomination", &Denomination::ALL, |rung| rung.index().to_string())? {
        filter["denomIndex"] = rung.index().into();
    }
    if let Some(gene) = pick(query, "ink", &Gene::ALL, |gene| gene.name().into())? {
        filter["inkGene"] = gene.index().into();
    }
    if let Some(formation) = pick(query, "formation", &FORMATIONS, |formation| formation.name().into())? {
        filter["isBlack"] = (formation == Formation::Black).into();
        if formation == Formation::Black {
            filter["backingWei"] = 0.into();
        } else {
            filter["OR"] = origin_ranges(formation).collect();
        }
    }
    if let Some(holder) = holder.map(Ok).or(query.get("holder").map(read_address)).transpose()? {
        filter["owner"] = json!(holder);
    }
    Ok(filter)
}

/// Formation is not stored, so the rule is asked which spans of origins give it.
fn origin_ranges(formation: Formation) -> impl Iterator<Item = Json> {
    Denomination::ALL.into_iter().flat_map(move |rung| {
        let spans = [(0, 0), (1, 1), (2, rung.units() - 1), (rung.units(), rung.units())];
        let gives_it = move |&(origin_count, _): &(u32, u32)| Shape { origin_count, ..Shape::minted(B256::ZERO, rung) }.formation() == formation;
        let condition = move |(least, most)| json!({ "denomIndex": rung.index(), "originCount_gte": least, "originCount_lte": most });
        spans.into_iter().filter(gives_it).map(condition)
    })
}
