//! How pages name a pack or an auction. Ids repeat between contracts, so only the primary one's stand alone.

use super::{
    contracts::Contracts,
    parts::{abridged, as_of, count, read_address},
};
use crate::failure::Failure;
use alloy_primitives::Address;
use maud::{Markup, html};
use shapes_index::custody::{CustodianKind, tables::row_id};

#[derive(Clone, Copy)]
pub(super) struct Handle {
    kind: CustodianKind,
    /// `None` for the primary contract.
    contract: Option<Address>,
    id: u64,
}

/// What a contract of this kind holds Shapes in.
pub(super) const fn noun(kind: CustodianKind) -> &'static str {
    match kind {
        CustodianKind::Packs => "pack",
        CustodianKind::AuctionHouse => "auction",
    }
}

/// Reads `3` or `#3`.
pub(super) fn read_id(kind: CustodianKind, text: &str) -> Result<u64, Failure> {
    let id = shapes_plan::ids::one(text).map(|id| id.0.saturating_to());
    id.map_err(|_| Failure::not_found(format!("that is no {}'s id; write it like 3", noun(kind))))
}

/// Reads `3`, which is of the primary contract, or `0xCONTRACT-3`. Gives the contract and the id.
pub(super) fn read(contracts: &Contracts, kind: CustodianKind, text: &str) -> Result<(Address, u64), Failure> {
    match text.split_once('-').filter(|(contract, _)| !contract.is_empty()) {
        Some((contract, id)) => Ok((read_address(contract)?, read_id(kind, id)?)),
        None => Ok((contracts.primary(kind)?.address, read_id(kind, text)?)),
    }
}

impl Handle {
    pub(super) fn new(contracts: &Contracts, kind: CustodianKind, contract: Address, id: u64) -> Self {
        let is_primary = contracts.get(contract).is_some_and(|it| it.is_primary);
        Self { kind, contract: Some(contract).filter(|_| !is_primary), id }
    }

    pub(super) const fn primary(kind: CustodianKind, id: u64) -> Self {
        Self { kind, contract: None, id }
    }

    /// Only the primary contracts have rows of activity.
    pub(super) const fn is_primary(self) -> bool {
        self.contract.is_none()
    }

    /// `3`, or `0xCONTRACT-3`.
    fn key(self) -> String {
        self.contract.map_or(self.id.to_string(), |contract| row_id(contract, self.id))
    }

    pub(super) fn url(self) -> String {
        format!("/{}s/{}", noun(self.kind), self.key())
    }

    /// Opens it in the workbench, for an account if it is plain whose it is.
    pub(super) fn workbench_link(self, holder: Option<Address>) -> Markup {
        let holder = holder.map(|holder| format!("&holder={holder}")).unwrap_or_default();
        html! { p.links { a href=(format!("/workbench?{}={}{holder}", noun(self.kind), self.key())) { "Open in the workbench" } } }
    }

    /// `pack 3`, or `pack 3 of 0x1234…abcd`.
    pub(super) fn name(self) -> String {
        let contract = self.contract.map(|contract| format!(" of {}", abridged(&contract.to_string())));
        format!("{} {}{}", noun(self.kind), self.id, contract.unwrap_or_default())
    }

    pub(super) fn title(self) -> String {
        let name = self.name();
        name[..1].to_uppercase() + &name[1..]
    }

    pub(super) fn link(self, block: Option<u64>) -> Markup {
        html! { a href=(as_of(self.url(), block)) { (self.name()) } }
    }

    /// The wallet's command that does this to it.
    pub(super) fn command(self, action: &str) -> Markup {
        let flag = match self.kind {
            CustodianKind::Packs => "--packs",
            CustodianKind::AuctionHouse => "--auction-house",
        };
        html! {
            code {
                "shapes " (noun(self.kind)) " " (action) " " (self.id)
                @if let Some(contract) = self.contract { " " (flag) " " (contract) }
            }
        }
    }

    pub(super) fn not_found(self) -> Failure {
        Failure::not_found(format!("the index has no {}", self.name()))
    }

    pub(super) fn not_found_at(self, block: Option<u64>) -> Failure {
        let too_early = |block| Failure::not_found(format!("there was no {} in block {}", self.name(), count(block)));
        block.map_or_else(|| self.not_found(), too_early)
    }
}
