//! Whether a custodian's rows can be relied on. A read that needs rows which cannot is refused, and says why.

use super::{Custodian, CustodianKind, Followed, Roster};
use crate::{
    Error, Incomplete, Result, Status,
    store::{Cell, Column, ListQuery, Operand, Snapshot, Test, Value, meta},
};
use alloy_primitives::Address;
use std::sync::Arc;

/// A followed custodian, and what its rows lack.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// The contract.
    pub custodian: Custodian,
    /// `None` if its rows are whole.
    pub incomplete: Option<Incomplete>,
    followed: Followed,
}

impl Coverage {
    /// Whether its rows are whole at the end of this block, or with `None` at the newest.
    pub fn reaches(&self, block: Option<u64>) -> bool {
        self.incomplete.as_ref().is_none_or(|it| block.is_some_and(|block| block < it.from_block))
    }

    /// Whether it has rows up to this block, disputed or not.
    pub(crate) fn has_rows_of(&self, block: u64) -> bool {
        self.followed.reaches(Some(block))
    }
}

impl Snapshot {
    /// Every followed custodian. It is [`Error::Incomplete`] for a database that no writer has added them to yet.
    pub fn custodians(&mut self) -> Result<Arc<Vec<Coverage>>> {
        self.remember(None, |snapshot| {
            let Roster(roster) = meta::get(snapshot.db()?)?.ok_or_else(|| {
                Error::Incomplete(
                    "packs and auctions are incomplete: `shapes index` has not begun to fetch them".into(),
                )
            })?;
            let status: Status = meta::get(snapshot.db()?)?.unwrap_or_default();
            let coverage = |followed: Followed| {
                // The roster is committed with the rows. The status may be older, and only adds words.
                let stated = status.incomplete.iter().find(|it| it.custodian == Some(followed.custodian));
                let setback =
                    stated.filter(|it| Some(it.from_block) == followed.lacks_from).map(|it| it.reason.as_str());
                let incomplete = Incomplete::of(&followed, &status.audit, setback);
                Coverage { custodian: followed.custodian, incomplete, followed }
            };
            Ok(roster.into_iter().map(coverage).collect())
        })
    }

    pub(crate) fn require_complete(
        &mut self,
        block: Option<u64>,
        is_needed: impl Fn(&Custodian) -> bool,
    ) -> Result<()> {
        let custodians = self.custodians()?;
        let lacking = custodians.iter().find(|it| !it.reaches(block) && is_needed(&it.custodian));
        lacking.and_then(|it| it.incomplete.as_ref()).map_or(Ok(()), |it| Err(Error::Incomplete(it.to_string())))
    }
}

/// For a list of the rows of all custodians of a kind, or of both kinds. A filter can leave a contract out.
pub(crate) fn guard_kind(snapshot: &mut Snapshot, query: &ListQuery, kind: Option<CustodianKind>) -> Result<()> {
    snapshot.require_complete(query.block, |custodian| {
        kind.is_none_or(|kind| kind == custodian.kind)
            && query.filter.may_pass(&|column, test| outcome_for_row_of(custodian, column, test))
    })
}

pub(crate) fn guard_primary(snapshot: &mut Snapshot, kind: CustodianKind) -> Result<()> {
    snapshot.require_complete(None, |custodian| custodian.is_primary && custodian.kind == kind)
}

fn outcome_for_row_of(custodian: &Custodian, column: &Column, test: &Test) -> Option<bool> {
    match test {
        _ if column.field == "contract" => test.outcome_for(&custodian.address.into_value()),
        // The id of a pack or an auction begins with its contract. That of a bid does not.
        Test::Equals(Operand::Stored(Value::Text(id))) if column.field == "id" => {
            let contract: Address = id.split_once('-')?.0.parse().ok()?;
            (contract != custodian.address).then_some(false)
        }
        _ => None,
    }
}
