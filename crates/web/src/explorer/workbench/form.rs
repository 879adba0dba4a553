//! What was ticked and typed for one tool. A parameter that the tool does not show is never read.

use super::{
    MOST_SHAPES, MOST_TRANSACTIONS,
    fields::{Field, MORE},
    too_large,
    tools::Tool,
};
use crate::{
    explorer::{contracts::Contracts, handle, query::Query},
    failure::Failure,
};
use alloy_primitives::Address;
use shapes_index::custody::CustodianKind;
use shapes_plan::{ids, words::count};
use shapes_protocol::TokenId;
use std::{collections::HashSet, fmt::Display, hash::Hash};

/// A pack or an auction: its contract, and its id there.
pub(super) type Key = (Address, u64);

pub(super) struct Form<'a> {
    pub(super) tool: &'static Tool,
    pub(super) query: &'a Query,
}

impl Form<'_> {
    /// Ticks go along to another tool. What was typed does not, since a recipient there could mean something else.
    pub(super) fn is_from_another_tool(&self) -> bool {
        self.query.get("form").is_some_and(|name| name != self.tool.name)
    }

    pub(super) fn text(&self, field: Field) -> Option<&str> {
        let mut shown = self.tool.open_fields().chain(self.tool.options);
        let is_kept = field.name == MORE.name || !self.is_from_another_tool();
        self.query.get(field.name).filter(|_| is_kept && shown.any(|it| it.name == field.name))
    }

    pub(super) fn is_on(&self, field: Field) -> bool {
        self.text(field).is_some()
    }

    /// Reads a field that may be empty. An error names the field.
    pub(super) fn optional<T, E: Display>(
        &self,
        field: Field,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Failure> {
        self.text(field).map(read).transpose().map_err(|error| field_error(field, error))
    }

    pub(super) fn required<T, E: Display>(
        &self,
        field: Field,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<T, Failure> {
        self.optional(field, read)?.ok_or_else(|| Failure::bad_request(format!("fill in “{}”", field.label)))
    }

    /// The Shapes that are ticked, each once.
    pub(super) fn ticked(&self) -> Result<Vec<TokenId>, Failure> {
        within_limit(distinct(ids::many(&self.query.all("ids").collect::<Vec<_>>().join(","))?))
    }

    /// The Shapes that are ticked or typed, each once.
    pub(super) fn shapes(&self) -> Result<Vec<TokenId>, Failure> {
        let typed = self.optional(MORE, ids::many)?.unwrap_or_default();
        within_limit(distinct([typed, self.ticked()?].concat()))
    }

    /// The packs or the auctions that are ticked, each once.
    pub(super) fn keys(&self, contracts: &Contracts, kind: CustodianKind) -> Result<Vec<Key>, Failure> {
        let noun = handle::noun(kind);
        let keys = self.query.all(noun).map(|text| handle::read(contracts, kind, text));
        let keys = distinct(keys.collect::<Result<_, _>>()?);
        if keys.len() > MOST_TRANSACTIONS {
            return Err(too_large(&format!("{MOST_TRANSACTIONS} {noun}s")));
        }
        Ok(keys)
    }
}

pub(super) fn field_error(field: Field, error: impl Display) -> Failure {
    Failure::bad_request(format!("{}: {error}", field.label))
}

/// Fails if a plan would name too many Shapes.
pub(super) fn within_limit<T>(shapes: Vec<T>) -> Result<Vec<T>, Failure> {
    if shapes.len() > MOST_SHAPES {
        return Err(too_large(&format!("{} Shapes in a plan", count(MOST_SHAPES as u64))));
    }
    Ok(shapes)
}

pub(super) fn distinct<T: Copy + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(*item));
    items
}
