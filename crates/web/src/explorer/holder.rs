use super::{
    Page, Rendered, Request, activity, gallery,
    parts::{abridged, account, count, ether, figures, pager, read_address},
};
use crate::failure::Failure;
use maud::html;
use shapes_index::{
    shapes::{Holder, tables::holder},
    store::{Direction, ListQuery, Snapshot},
};

const PAGE: usize = 50;
const RECENT_ROWS: usize = 10;

pub(super) fn page(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let address = read_address(subject)?;
    let totals = snapshot.find::<Holder>(holder::ID.is(address), None)?;
    if totals.is_none() && activity::newest(snapshot, activity::involving(address), 1)?.is_empty() {
        return Err(Failure::not_found(format!("{address} holds no Shapes, and no activity names it")));
    }
    let Holder { token_count, backing_units, origin_count, .. } = totals.unwrap_or_default();
    let backing = ether(snapshot.deployment().ladder.units_to_wei(backing_units));
    Page::new(
        format!("Holder {}", abridged(&address.to_string())),
        html! {
            h1 { "Holder" a.aside href=(format!("/workbench?holder={address}")) { "Open in the workbench" } }
            p.lead.hex { (address) }
            (figures(&[("Backing", backing), ("Shapes", count(token_count.into())), ("Origins", count(origin_count.into()))]))
            (gallery::section(snapshot, query, Some(address))?)
            section {
                h2 { "Recent activity" a.aside href=(format!("/activity?account={address}")) { "All of it" } }
                (activity::latest(snapshot, activity::involving(address), RECENT_ROWS)?)
            }
        },
    )
}

pub(super) fn list(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let by_backing = ListQuery {
        order_by: Some(holder::BACKING_UNITS.column),
        direction: Direction::Descending,
        ..query.paged(PAGE)
    };
    let page = snapshot.list::<Holder>(&by_backing)?;
    let ladder = snapshot.deployment().ladder;
    Page::new(
        "Holders",
        html! {
            h1 { "Holders" }
            table {
                thead { tr { th { "Account" } th.number { "Shapes" } th.number { "Origins" } th.number { "Backing" } } }
                tbody {
                    @for holder in &page.rows {
                        tr {
                            td { (account(holder.address)) }
                            td.number { (count(holder.token_count.into())) }
                            td.number { (count(holder.origin_count.into())) }
                            td.number { (ether(ladder.units_to_wei(holder.backing_units))) }
                        }
                    }
                }
            }
            (pager(snapshot, &page, query, "")?)
        },
    )
}
