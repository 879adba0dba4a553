//! The packs contracts and auction houses that are followed: what to call them, and which have rows to rely on.

use super::{
    form::Form,
    handle,
    layout::sentence,
    paging,
    parts::{abridged, account_at, holder_url, pager},
    query::Query,
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::{
    Error, Incomplete,
    custody::{Coverage, Custodian, CustodianKind, tables::held_shape},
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

pub(super) struct Contracts {
    followed: Known<Arc<Vec<Coverage>>>,
    /// The block that the page is of, up to which rows must be whole, and which links keep.
    block: Option<u64>,
}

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
        Self::at(snapshot, None)
    }

    pub(super) fn at(snapshot: &mut Snapshot, block: Option<u64>) -> Result<Self, Failure> {
        Ok(Self { followed: known(snapshot.custodians())?, block })
    }

    fn lacking<'a>(&self, contract: &'a Coverage) -> Option<&'a Incomplete> {
        contract.incomplete.as_ref().filter(|_| !contract.reaches(self.block))
    }

    fn followed(&self) -> impl Iterator<Item = &Coverage> {
        self.followed.iter().flat_map(|followed| followed.iter())
    }

    fn of_kind(&self, kind: CustodianKind) -> impl Iterator<Item = &Coverage> {
        self.followed().filter(move |it| it.custodian.kind == kind)
    }

    pub(super) fn get(&self, address: Address) -> Option<Custodian> {
        self.followed().map(|it| it.custodian).find(|it| it.address == address)
    }

    /// Fails if there is none, or if the database does not say yet.
    pub(super) fn primary(&self, kind: CustodianKind) -> Result<Custodian, Failure> {
        self.followed.as_ref().map_err(|reason| Error::Incomplete(reason.clone()))?;
        let primary = self.of_kind(kind).map(|it| it.custodian).find(|it| it.is_primary);
        primary.ok_or_else(|| Failure::not_found(format!("this index follows no {}", kind.noun())))
    }

    pub(super) fn are_complete(&self) -> bool {
        self.followed.is_ok() && self.followed().all(|it| it.reaches(self.block))
    }

    /// A notice for each contract that `matters` and lacks rows.
    pub(super) fn notices(&self, effect: &str, matters: impl Fn(&Custodian) -> bool) -> Markup {
        let lacking = self.followed().filter(|it| matters(&it.custodian)).filter_map(|it| self.lacking(it));
        html! {
            @if let Err(reason) = &self.followed { (lack(effect, reason)) }
            @for incomplete in lacking { (lack(effect, &incomplete.to_string())) }
        }
    }

    /// Adds a field for choosing among the contracts of a kind, if there are several or the address names one.
    pub(super) fn add_field(&self, form: &mut Form<'_>, kind: CustodianKind, query: &Query) -> Option<Address> {
        if self.followed.is_err() || (self.of_kind(kind).count() < 2 && query.get("contract").is_none()) {
            return None;
        }
        let option = |address: Address| (format!("{address:#x}"), abridged(&address.to_string()), address);
        form.choice("Contract", "contract", "Any", self.of_kind(kind).map(|it| option(it.custodian.address)))
    }

    /// What to say in place of an empty list. While rows are lacking, their notice is all that can be said.
    pub(super) fn nothing_found(&self, kind: CustodianKind) -> Markup {
        html! {
            @if self.followed.is_ok() && self.of_kind(kind).next().is_none() { p { "This index follows no " (kind.noun()) "." } }
            @else if self.followed.is_ok() && self.of_kind(kind).all(|it| it.reaches(self.block)) { p { "Nothing matches." } }
        }
    }

    /// A link to an account, which says so if it is one of these contracts.
    pub(super) fn party(&self, address: Address) -> Markup {
        let Some(Custodian { kind, is_primary, .. }) = self.get(address) else {
            return account_at(address, self.block);
        };
        html! {
            a href=(holder_url(address, self.block)) title=(address) {
                "the " (kind.noun()) @if !is_primary { " " span.hex { (abridged(&address.to_string())) } }
            }
        }
    }

    /// Draws the wanted rows of the contracts that are complete, with their count and their pager. `None` if there are no such rows.
    pub(super) fn draw<T: FromRow>(
        &self,
        snapshot: &mut Snapshot,
        Wanted { kind, contract, rows, query }: Wanted<'_>,
        draw: impl FnOnce(&mut Snapshot, &[T]) -> Result<Markup, Failure>,
    ) -> Result<Option<Markup>, Failure> {
        let complete = self.of_kind(kind).filter(|it| it.reaches(self.block));
        let complete: Vec<Filter> = complete.map(|it| contract.is(it.custodian.address)).collect();
        if complete.is_empty() {
            return Ok(None);
        }
        let filter = rows.filter.and(Filter::Any(complete));
        let page = snapshot.list(&ListQuery { filter, direction: Direction::Descending, ..rows })?;
        if page.rows.is_empty() && !query.has_cursor() {
            return Ok(None);
        }
        let noun = if T::LIST.type_name == held_shape::LIST.type_name { "Shape" } else { handle::noun(kind) };
        Ok(Some(html! {
            (paging::tally(paging::total(snapshot, &page, query)?, noun))
            (draw(snapshot, &page.rows)?)
            (pager(snapshot, &page, query, &query.anchor())?)
        }))
    }
}
