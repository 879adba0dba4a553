//! The blocks that an older database holds without their movements, until a backfill has gone through them.
//!
//! A movement rests on no earlier one, so those of new blocks are written and served meanwhile.

use super::tables::movement;
use crate::{
    Error, Incomplete, OrderKey, Result, Status,
    store::{
        ListQuery, Snapshot, blocks,
        meta::{self, Meta},
        sql::Connection,
    },
};
use serde::{Deserialize, Serialize};
use std::ops::{Range, RangeInclusive};

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct MovementGap {
    pub(crate) from: u64,
    pub(crate) to: u64,
}

/// The migration writes it. A database without one has all its movements.
impl Meta for MovementGap {
    const NAME: &str = "movementGap";
}

impl MovementGap {
    fn new(from: u64, to: u64) -> Option<Self> {
        (from <= to).then_some(Self { from, to })
    }

    /// What is stored, less any blocks that have been taken back, since those come again with their movements.
    pub(crate) fn load(db: &mut dyn Connection, tip: Option<u64>) -> Result<Option<Self>> {
        let stored: Option<Self> = meta::get(db)?;
        let gap = stored.zip(tip).and_then(|(gap, tip)| Self::new(gap.from, gap.to.min(tip)));
        if gap != stored {
            meta::set_or_remove(db, gap.as_ref())?;
        }
        Ok(gap)
    }

    /// The blocks that a run fills, and what is left. A run that begins beyond the gap's start fills nothing.
    pub(crate) fn filled_by(self, run: &Range<u64>) -> (Range<u64>, Option<Self>) {
        let end = if run.contains(&self.from) { run.end.min(self.to + 1) } else { self.from };
        (self.from..end, Self::new(end, self.to))
    }
}

impl Snapshot {
    fn movement_gap(&mut self) -> Result<Option<MovementGap>> {
        let gap = self.remember(None, |snapshot| {
            if snapshot.format() > 1 {
                return meta::get(snapshot.db()?);
            }
            // Format 1 has no such table, so even a query of blocks to come has no answer.
            Ok(MovementGap::new(snapshot.deployment().block, shapes_rpc::MAX_BLOCK))
        })?;
        Ok(*gap)
    }

    /// Why some movements are lacking, if they are.
    pub fn incomplete_movements(&mut self) -> Result<Option<Incomplete>> {
        let Some(gap) = self.movement_gap()? else { return Ok(None) };
        if self.format() == 1 {
            return Ok(Some(Incomplete::of_movements(
                gap.from,
                None,
                Some("`shapes index` has not begun to fetch them"),
            )));
        }
        let status: Status = meta::get(self.db()?)?.unwrap_or_default();
        // The gap is committed with the rows. The status may be older, and only adds words.
        let stated = status.incomplete.iter().find(|it| it.custodian.is_none() && it.from_block == gap.from);
        Ok(Some(Incomplete::of_movements(gap.from, Some(gap.to), stated.map(|it| it.reason.as_str()))))
    }

    /// Refuses blocks among which some movements are lacking.
    pub fn require_movements(&mut self, blocks: RangeInclusive<u64>) -> Result<()> {
        match self.movement_gap()? {
            Some(gap) if self.format() == 1 || gap.from.max(*blocks.start()) <= gap.to.min(*blocks.end()) => {
                Err(self.lack_of_movements()?)
            }
            _ => Ok(()),
        }
    }

    fn lack_of_movements(&mut self) -> Result<Error> {
        Ok(Error::Incomplete(self.incomplete_movements()?.map(|it| it.to_string()).unwrap_or_default()))
    }
}

/// Refuses a query unless its bounds on the block, the time or the id leave the gap out.
pub(super) fn guard(snapshot: &mut Snapshot, query: &ListQuery) -> Result<()> {
    let Some(gap) = snapshot.movement_gap()? else { return Ok(()) };
    let mut time_of =
        |block| -> Result<u64> { Ok(blocks::at_or_below(snapshot.db()?, block)?.map_or(0, |it| it.timestamp)) };
    let spans = [
        (movement::BLOCK.column, gap.from..=gap.to),
        (movement::TIME.column, time_of(gap.from)?..=time_of(gap.to)?),
        (movement::ID.column, OrderKey::first_of(gap.from).0..=OrderKey::first_of(gap.to + 1).0 - 1),
    ];
    let may_want_gap = query.filter.may_pass(&|column, test| {
        let (_, span) = spans.iter().find(|(bounded, _)| bounded == column)?;
        test.outcome_throughout(span)
    });
    if may_want_gap || snapshot.format() == 1 {
        return snapshot.require_movements(0..=query.block.unwrap_or(u64::MAX));
    }
    Ok(())
}
