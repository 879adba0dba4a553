//! The packs contracts and auction houses that are followed: what to call them, and which have rows to rely on.

use super::{
    layout::sentence,
    parts::{abridged, account, choice, pager},
    query::Query,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    Error,
    custody::{Coverage, Custodian, CustodianKind},
    store::{Direction, Field, Filter, FromRow, ListQuery, Snapshot},
};
use std::sync::Arc;

/// What was read, or why the index cannot tell yet.
pub(super) type Known<T> = Result<T, String>;

/// Lets a page go on without the rows that the index lacks.
pub(super) fn known<T>(read: shapes_index::Result<T>) -> Result<Known<T>, Failure> {
    match read {
        Err(Error::Incomplete(reason)) => Ok(Err(reason)),
        read => Ok(Ok(read?)),
    }
}

/// Stands where rows are lacking. `effect` says what the page cannot show.
pub(super) fn lack(effect: &str, reason: &str) -> Markup {
    html! { p.notice.incomplete { strong { (effect) } " " (sentence(reason)) } }
}

pub(super) struct Contracts(Known<Arc<Vec<Coverage>>>);

/// One page of a list of packs, auctions or held Shapes, the newest first.
pub(super) struct Wanted<'a> {
    pub(super) kind: CustodianKind,
    /// The list's column of contracts.
    pub(super) contract: Field<Address>,
    pub(super) rows: ListQuery,
    pub(super) query: &'a Query,
}

impl Contracts {
    pub(super) fn read(snapshot: &mut Snapshot) -> Result<Self, Failure> {
        known(snapshot.custodians()).map(Self)
    }

    fn followed(&self) -> impl Iterator<Item = &Coverage> {
        self.0.iter().flat_map(|followed| followed.iter())
    }

    fn of_kind(&self, kind: CustodianKind) -> impl Iterator<Item = &Coverage> {
        self.followed().filter(move |it| it.custodian.kind == kind)
    }

    pub(super) fn get(&self, address: Address) -> Option<Custodian> {
        self.followed().map(|it| it.custodian).find(|it| it.address == address)
    }

    /// Fails if there is none, or if the database does not say yet.
    pub(super) fn primary(&self, kind: CustodianKind) -> Result<Custodian, Failure> {
        self.0.as_ref().map_err(|reason| Error::Incomplete(reason.clone()))?;
        let primary = self.of_kind(kind).map(|it| it.custodian).find(|it| it.is_primary);
        primary.ok_or_else(|| Failure::not_found(format!("this index follows no {}", kind.noun())))
    }

    pub(super) fn are_complete(&self) -> bool {
        self.0.is_ok() && self.followed().all(|it| it.incomplete.is_none())
    }

    /// A notice for each contract that `matters` and lacks rows.
    pub(super) fn notices(&self, effect: &str, matters: impl Fn(&Custodian) -> bool) -> Markup {
        let lacking = self.followed().filter(|it| matters(&it.custodian)).filter_map(|it| it.incomplete.as_ref());
        html! {
            @if let Err(reason) = &self.0 { (lack(effect, reason)) }
            @for incomplete in lacking { (lack(effect, &incomplete.to_string())) }
        }
    }

    /// A field by which to choose among the contracts of a kind, if there are several.
    pub(super) fn choice(&self, kind: CustodianKind, query: &Query) -> Markup {
        let addresses = self.of_kind(kind).map(|it| it.custodian.address);
        let mut options = vec![(String::new(), "Any".into())];
        options.extend(addresses.map(|address| (format!("{address:#x}"), abridged(&address.to_string()))));
        html! { @if self.of_kind(kind).count() > 1 { (choice("Contract", "contract", query, options)) } }
    }

    /// What to say in place of an empty list. While rows are lacking, their notice is all that can be said.
    pub(super) fn nothing_found(&self, kind: CustodianKind) -> Markup {
        html! {
            @if self.0.is_ok() && self.of_kind(kind).next().is_none() { p { "This index follows no " (kind.noun()) "." } }
            @else if self.0.is_ok() && self.of_kind(kind).all(|it| it.incomplete.is_none()) { p { "Nothing matches." } }
        }
    }

    /// A link to an account, which says so if it is one of these contracts.
    pub(super) fn party(&self, address: Address) -> Markup {
        let Some(Custodian { kind, is_primary, .. }) = self.get(address) else { return account(address) };
        html! {
            a href=(format!("/holders/{address:#x}")) title=(address) {
                "the " (kind.noun()) @if !is_primary { " " span.hex { (abridged(&address.to_string())) } }
            }
        }
    }

    /// Draws the wanted rows of the contracts that are complete, and their pager. `None` if there are no such rows.
    pub(super) fn draw<T: FromRow>(
        &self,
        snapshot: &mut Snapshot,
        Wanted { kind, contract, rows, query }: Wanted<'_>,
        draw: impl FnOnce(&mut Snapshot, &[T]) -> Result<Markup, Failure>,
    ) -> Result<Option<Markup>, Failure> {
        let complete = self.of_kind(kind).filter(|it| it.incomplete.is_none());
        let complete: Vec<Filter> = complete.map(|it| contract.is(it.custodian.address)).collect();
        if complete.is_empty() {
            return Ok(None);
        }
        let filter = rows.filter.and(Filter::Any(complete));
        let page = snapshot.list(&ListQuery { filter, direction: Direction::Descending, ..rows })?;
        if page.rows.is_empty() {
            return Ok(None);
        }
        Ok(Some(html! { (draw(snapshot, &page.rows)?) (pager(snapshot, &page, query, &query.anchor())?) }))
    }
}
