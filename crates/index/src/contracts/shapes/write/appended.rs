//! Rows that are only ever appended, and so can be written as they come, ahead of their commit.

use crate::{
    OrderKey, Result,
    shapes::{
        codec,
        ledger::{LedgerToken, NewActivity, NewEdge, NewMovement, StackedRecord},
        tables::{activity, activity_token, compose_record, edge, movement, token_history},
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

    /// Rows go in by their primary key, which is the fastest order.
    pub(super) fn write(mut self, db: &mut dyn Connection) -> Result<()> {
        self.records.sort_unstable_by_key(|(key, _)| *key);
        db.insert_each(&compose_record::TABLE, &self.records, |(key, record)| codec::record(*key, record))?;
        db.insert_each(&token_history::TABLE, &self.history, |(token, until)| {
            codec::token_state(token).into_iter().chain(values![*until])
        })?;
        db.insert_each(&edge::TABLE, &self.edges, codec::edge)?;
        write_movements(db, &self.movements)?;
        write_activity(db, self.activity)
    }
}

pub(crate) fn write_movements(db: &mut dyn Connection, rows: &[NewMovement]) -> Result<()> {
    db.insert_each(&movement::TABLE, rows, codec::movement)
}

pub(super) fn write_activity(db: &mut dyn Connection, mut rows: Vec<NewActivity>) -> Result<()> {
    db.insert_each(&activity::TABLE, &rows, codec::activity)?;
    let mut mentions = Vec::new();
    for activity in &mut rows {
        activity.token_ids.sort_unstable();
        mentions.extend(activity.token_ids.iter().map(|id| (activity.place.order_key, *id)));
    }
    db.insert_each(&activity_token::TABLE, &mentions, |(key, id)| values![*key, *id])
}
