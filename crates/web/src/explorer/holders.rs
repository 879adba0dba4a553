//! Every holder, by its backing.

use super::{
    Page, Rendered, Request,
    contracts::Contracts,
    paging,
    parts::{backing, count},
    query::Query,
};
use crate::failure::Failure;
use maud::html;
use shapes_index::{
    shapes::{Holder, tables::holder},
    store::{Direction, ListQuery, Snapshot},
};

const PAGE: usize = 50;

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let holders = snapshot.holders(None, query.block())?;
    let contracts = Contracts::at(snapshot, query.block())?;
    let query = &by_page_number(snapshot, query, &holders)?;
    let table = |holders: &[Holder]| {
        Ok(html! {
            table {
                thead { tr { th { "Account" } th.number { "Shapes" } th.number { "Origins" } th.number { "Backing" } } }
                tbody {
                    @for holder in holders {
                        tr {
                            td { (contracts.party(holder.address)) }
                            td.number { (count(holder.token_count.into())) }
                            td.number { (count(holder.origin_count.into())) }
                            td.number { (backing(snapshot, holder.backing_units)) }
                        }
                    }
                }
            }
        })
    };
    Page::new(
        "Holders",
        html! {
            h1 { "Holders" }
            p.lead { "By what each holds directly. Shapes in packs and auctions count here for the contract, and on their owners' pages for them." }
            @if holders.is_empty() { p { "Nobody holds a Shape." } }
            @else { (paging::numbered(query, &holders, PAGE, "holder", table)?) }
        },
    )
}

/// An address may give its place by a cursor, which stands for the page that has the holder next to it.
fn by_page_number(snapshot: &mut Snapshot, query: &Query, holders: &[Holder]) -> Result<Query, Failure> {
    if !query.has_cursor() {
        return Ok(query.clone());
    }
    let order_by = Some(holder::BACKING_UNITS.column);
    let beside =
        snapshot.list::<Holder>(&ListQuery { order_by, direction: Direction::Descending, ..query.paged(1) })?;
    let place = holders.iter().position(|holder| beside.rows.contains(holder));
    Ok(query.on_page(place.unwrap_or(0) / PAGE + 1))
}
