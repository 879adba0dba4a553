//! What the index claims of the custodians whose rows reach the audited block.

use super::{Custodian, CustodianKind, Roster};
use crate::{
    Result, auctions, packs,
    shapes::audit::Claims,
    store::{meta, sql::Connection},
};
use alloy_primitives::Address;
use serde::Serialize;
use std::fmt;

/// A pass goes through the tokens by id, and then through the packs and auctions. Their places in it start here, above
/// any id, and each custodian has `PLACES_EACH` of them.
const FIRST_PLACE: u64 = 1 << 62;
const PLACES_EACH: u64 = 1 << 40;

/// A pack or an auction, or with no id its contract as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Holding {
    /// What its contract is.
    pub kind: CustodianKind,
    /// Its contract.
    pub contract: Address,
    /// Its id there.
    pub id: Option<u64>,
}

impl fmt::Display for Holding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.id) {
            (CustodianKind::Packs, Some(id)) => write!(f, "pack {id} of {:#x}", self.contract),
            (CustodianKind::AuctionHouse, Some(id)) => write!(f, "auction {id} of {:#x}", self.contract),
            (kind, None) => write!(f, "{} {:#x}", kind.noun(), self.contract),
        }
    }
}

/// Some of one custodian's packs or auctions, by rising id.
#[derive(Clone, Copy)]
pub(crate) struct Selection {
    pub(crate) contract: Address,
    pub(crate) block: u64,
    pub(crate) first_id: u64,
    pub(crate) count: usize,
    /// Whether to include those that can never change again.
    pub(crate) has_finished: bool,
}

/// The custodians that can be audited at one block.
pub(crate) struct Audited {
    block: u64,
    /// Each with its place on the roster, which never changes.
    custodians: Vec<(u64, Custodian)>,
}

impl Audited {
    pub(crate) fn read(db: &mut dyn Connection, block: u64) -> Result<Self> {
        let Roster(roster) = meta::get(db)?.unwrap_or_default();
        let whole = (0..).zip(roster).filter(|(_, it)| it.reaches(Some(block)) && it.custodian.first_block <= block);
        Ok(Self { block, custodians: whole.map(|(index, followed)| (index, followed.custodian)).collect() })
    }

    /// How many packs or auctions each has made, which shows one that was lost whole.
    pub(crate) fn add_totals(&self, db: &mut dyn Connection, claims: &mut Claims) -> Result<()> {
        self.custodians.iter().try_for_each(|(_, custodian)| match custodian.kind {
            CustodianKind::Packs => packs::audit::add_totals(db, claims, custodian.address, self.block),
            CustodianKind::AuctionHouse => auctions::audit::add_totals(db, claims, custodian.address, self.block),
        })
    }

    pub(crate) fn add_one(
        &self,
        db: &mut dyn Connection,
        claims: &mut Claims,
        contract: Address,
        id: u64,
    ) -> Result<()> {
        let Some((_, custodian)) = self.custodians.iter().find(|(_, it)| it.address == contract) else { return Ok(()) };
        let selection = Selection { contract, block: self.block, first_id: id, count: 1, has_finished: true };
        add(db, claims, custodian.kind, selection).map(drop)
    }

    /// Adds up to `count` packs and auctions from a place in the pass on. Gives where to go on, if any are left.
    pub(crate) fn add_from(
        &self,
        db: &mut dyn Connection,
        claims: &mut Claims,
        place: u64,
        mut count: usize,
        has_finished: bool,
    ) -> Result<Option<u64>> {
        for (index, custodian) in &self.custodians {
            let first_place = FIRST_PLACE + index * PLACES_EACH;
            let first_id = place.saturating_sub(first_place);
            let selection = Selection { contract: custodian.address, block: self.block, first_id, count, has_finished };
            let ids = add(db, claims, custodian.kind, selection)?;
            if let Some(next_id) = ids.get(count) {
                return Ok(Some(first_place + next_id));
            }
            count -= ids.len();
        }
        Ok(None)
    }
}

/// Gives the ids that were added, and then the next one if there is one.
fn add(db: &mut dyn Connection, claims: &mut Claims, kind: CustodianKind, selection: Selection) -> Result<Vec<u64>> {
    match kind {
        CustodianKind::Packs => packs::audit::add(db, claims, selection),
        CustodianKind::AuctionHouse => auctions::audit::add(db, claims, selection),
    }
}
