//! Rows that are only ever appended, and so can be written as they come, ahead of their commit.

use crate::{
    OrderKey, Result,
    shapes::{
        codec,
        ledger::{LedgerToken, NewActivity, NewEdge, NewMovement, StackedRecord},
        tables::{
            activity, compose_record, edge,
            mention::{self, Mention},
            movement, token_history,
        },
    },
    store::{sql::Connection, values},
};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct AppendedRows {
    /// Former states of tokens, each with the block that ended it.
    pub(super) history: Vec<(LedgerToken, u64)>,
    pub(super) records: Vec<(OrderKey, Arc<StackedRecord>)>,
    pub(super) edges: Vec<NewEdge>,
    pub(super) activity: Vec<NewActivity>,
    pub(super) movements: Vec<NewMovement>,
}

impl AppendedRows {
    pub(super) fn len(&self) -> usize {
        self.history.len() + self.records.len() + self.edges.len() + self.activity.len() + self.movements.len()
    }

    /// Keeps the memory.
    pub(super) fn clear(&mut self) {
        self.history.clear();
        self.records.clear();
        self.edges.clear();
        self.activity.clear();
        self.movements.clear();
    }

    /// Rows go in by their primary key, which is the fastest order.
    pub(super) fn write(&mut self, db: &mut dyn Connection) -> Result<()> {
        self.records.sort_unstable_by_key(|(key, _)| *key);
        db.insert_each(&compose_record::TABLE, &self.records, |(key, record)| codec::record(*key, record))?;
        db.insert_each(&token_history::TABLE, &self.history, |(token, until)| {
            codec::token_state(token).into_iter().chain(values![*until])
        })?;
        db.insert_each(&edge::TABLE, &self.edges, codec::edge)?;
        write_movements(db, &self.movements)?;
        write_activity(db, &self.activity)
    }
}

/// The rows must be those of whole blocks.
pub(crate) fn write_movements(db: &mut dyn Connection, rows: &[NewMovement]) -> Result<()> {
    let runs: Vec<&[NewMovement]> = rows.chunk_by(NewMovement::is_like).collect();
    db.insert_each(&movement::RUNS, &runs, |run| codec::movement_run(&run[0]))?;
    let shapes: Vec<_> = runs.iter().flat_map(|run| run.iter().map(|row| (run[0].id, row))).collect();
    db.insert_each(&movement::SHAPES, &shapes, |(run_key, row)| codec::moved_shape(*run_key, row))
}

pub(super) fn write_activity(db: &mut dyn Connection, rows: &[NewActivity]) -> Result<()> {
    db.insert_each(&activity::TABLE, rows, codec::activity)?;
    let of_row = |row: &NewActivity| Mention::of(row.place.order_key, row.token_ids.iter().map(|id| id.0));
    let mentions: Vec<Mention> = rows.iter().flat_map(of_row).collect();
    db.insert_each(&mention::TABLE, &mentions, Mention::values)
}
