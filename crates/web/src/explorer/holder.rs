use super::{
    Page, Rendered, Request, activity, gallery,
    parts::{abridged, account, count, ether, field, figures, pager, read_address},
};
use crate::failure::Failure;
use maud::html;
use serde_json::json;
use shapes_index::store::{
    Direction, ListQuery, Snapshot,
    tables::{ACTIVITY, HOLDER},
};

const PAGE: usize = 50;
const RECENT_ROWS: usize = 10;

pub(super) fn page(snapshot: &mut Snapshot, Request { subject, query, .. }: &Request) -> Rendered {
    let address = read_address(subject)?;
    let totals = snapshot.row(&HOLDER, json!(address), None)?;
    let any_activity = ListQuery {
        filter: activity::involving(address),
        order_by: Some("orderKey".into()),
        limit: Some(1),
        ..ListQuery::default()
    };
    if totals.is_none() && snapshot.list(&ACTIVITY, &any_activity)?.rows.is_empty() {
        return Err(Failure::not_found(format!("{address} holds no Shapes, and no activity names it")));
    }
    let number = |name| count(totals.as_ref().map_or(0, |row| field(row, name)));
    let backing = ether(totals.as_ref().map(|row| field(row, "backingWei")).unwrap_or_default());
    Page::new(
        format!("Holder {}", abridged(&address.to_string())),
        html! {
            h1 { "Holder" a.aside href=(format!("/workbench?holder={address}")) { "Open in the workbench" } }
            p.lead.hex { (address) }
            (figures(&[("Backing", backing), ("Shapes", number("tokenCount")), ("Origins", number("originCount"))]))
            (gallery::section(snapshot, query, Some(address))?)
            section {
                h2 { "Recent activity" a.aside href=(format!("/activity?account={address}")) { "All of it" } }
                (activity::latest(snapshot, activity::involving(address), RECENT_ROWS)?)
            }
        },
    )
}

pub(super) fn list(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let by_backing =
        ListQuery { order_by: Some("backingWei".into()), direction: Direction::Descending, ..query.paged(PAGE) };
    let page = snapshot.list(&HOLDER, &by_backing)?;
    Page::new(
        "Holders",
        html! {
            h1 { "Holders" }
            table {
                thead { tr { th { "Account" } th.number { "Shapes" } th.number { "Origins" } th.number { "Backing" } } }
                tbody {
                    @for row in &page.rows {
                        tr {
                            td { (account(field(row, "id"))) }
                            td.number { (count(field(row, "tokenCount"))) }
                            td.number { (count(field(row, "originCount"))) }
                            td.number { (ether(field(row, "backingWei"))) }
                        }
                    }
                }
            }
            (pager(snapshot, &page, query, "")?)
        },
    )
}
