//! What happened: as a list for other pages, and as a page of its own.

use super::{
    Page, Rendered, Request,
    contracts::{Contracts, known, lack},
    entry::{Entries, title},
    form::Form,
    handle, paging,
    parts::{as_of, count, counted, pager, read_address},
};
use crate::failure::Failure;
use maud::{Markup, html};
use shapes_index::{
    OrderKey,
    custody::CustodianKind::{AuctionHouse, Packs},
    shapes::{Activity, ActivityKind, tables::activity},
    store::{Direction, Filter, ListQuery, Snapshot},
};
use shapes_protocol::TokenId;

pub(super) const PAGE: usize = 30;
const HISTORY_ROWS: usize = 12;

pub(super) fn in_order(filter: Filter, direction: Direction, query: ListQuery) -> ListQuery {
    ListQuery { filter, order_by: Some(activity::ORDER_KEY.column), direction, ..query }
}

/// Says so if an account's history may lack the rows that do not name it.
pub(super) fn notice_of_unnamed(snapshot: &mut Snapshot) -> Result<Markup, Failure> {
    let effect = "An account's history may lack splits and mints to it, and its redeems to others.";
    Ok(snapshot.incomplete_movements()?.map(|it| lack(effect, &it.to_string())).unwrap_or_default())
}

/// The rows that pass a filter and had happened by the end of a block.
pub(super) fn up_to(filter: Filter, block: Option<u64>) -> Filter {
    match block {
        Some(block) => filter.and(activity::ORDER_KEY.below(OrderKey::first_of(block + 1))),
        None => filter,
    }
}

fn newest_first(filter: Filter, rows: usize) -> ListQuery {
    in_order(filter, Direction::Descending, ListQuery { limit: Some(rows), ..ListQuery::default() })
}

pub(super) fn newest(snapshot: &mut Snapshot, filter: Filter, rows: usize) -> Result<Vec<Activity>, Failure> {
    Ok(snapshot.list(&newest_first(filter, rows))?.rows)
}

/// `subject` is the Shape that each row must show, and `block` the one that the page is of.
pub(super) fn list(
    snapshot: &mut Snapshot,
    rows: &[Activity],
    subject: Option<TokenId>,
    block: Option<u64>,
) -> Result<Markup, Failure> {
    let entries = Entries::new(snapshot, subject, block)?;
    Ok(html! { @if !rows.is_empty() { ol.activity { @for row in rows { (entries.draw(snapshot, row)?) } } } })
}

/// The newest activity of a page's subject.
pub(super) struct History {
    pub(super) heading: &'static str,
    pub(super) filter: Filter,
    /// The query that gives the same rows on `/activity`.
    pub(super) search: String,
    /// The Shape that each row must show.
    pub(super) subject: Option<TokenId>,
}

impl History {
    pub(super) fn section(self, snapshot: &mut Snapshot, block: Option<u64>) -> Result<Markup, Failure> {
        let page = snapshot.list::<Activity>(&newest_first(up_to(self.filter, block), HISTORY_ROWS))?;
        let shown = page.rows.len() as u64;
        Ok(html! {
            section #history {
                h2 { (self.heading) a.aside href=(as_of(format!("/activity?{}", self.search), block)) { "All of it" } }
                @if page.has_next(snapshot)? {
                    p.tally { "The newest " (count(shown)) " of " (counted(page.total_count(snapshot)?, "event")) }
                } @else { (tally(shown)) }
                (list(snapshot, &page.rows, self.subject, block)?)
            }
        })
    }
}

fn tally(total: u64) -> Markup {
    if total == 0 {
        html! { p.tally { "No activity was found." } }
    } else {
        paging::tally(total, "event")
    }
}

/// Only the primary contracts have rows of activity.
pub(super) fn notices(snapshot: &mut Snapshot) -> Result<Markup, Failure> {
    Ok(Contracts::read(snapshot)?.notices("Activity of packs or auctions may be missing.", |it| it.is_primary))
}

pub(super) fn page(snapshot: &mut Snapshot, Request { query, .. }: &Request) -> Rendered {
    let block = query.block();
    let mut form = Form::new(query);
    let kinds = ActivityKind::ALL.iter().map(|kind| (kind.name().into(), title(*kind).into(), *kind));
    let kind = form.choice("Kind", "kind", "Any", kinds);
    let token = form.text("Shape", "token", "12", |id| Ok(shapes_plan::ids::one(id)?));
    let pack = form.text("Pack", "pack", "1", |id| handle::read_id(Packs, id));
    let auction = form.text("Auction", "auction", "0", |id| handle::read_id(AuctionHouse, id));
    let account = form.text("Account", "account", "0x…", read_address);
    let conditions = [
        kind.map(|kind| activity::KIND.is(kind)),
        token.map(|id| activity::TOKEN_IDS.has(id)),
        pack.map(|id| activity::PACK_ID.is(Some(id))),
        auction.map(|id| activity::AUCTION_ID.is(Some(id))),
        account.map(|account| snapshot.activity_involving(account)).transpose()?,
    ];
    let filter = up_to(Filter::All(conditions.into_iter().flatten().collect()), block);
    let wanted = in_order(filter, Direction::Descending, query.paged(PAGE));
    let page = if form.is_valid() { known(snapshot.list(&wanted))?.ok() } else { None };
    let body = html! {
        h1 { "Activity" }
        (notices(snapshot)?)
        @if account.is_some() { (notice_of_unnamed(snapshot)?) }
        (form.draw(""))
        @if let Some(page) = page {
            (tally(paging::total(snapshot, &page, query)?))
            (list(snapshot, &page.rows, token, block)?)
            (pager(snapshot, &page, query, "")?)
        }
    };
    Page::filtered("Activity", &form, body)
}
