//! What applied blocks have changed, on its way into one transaction.
//!
//! [`Rows`] are only ever appended, so they are written as they come. Changing a token rewrites a page anywhere in its
//! table, so tokens wait in the [`Batch`], and each is written once, when that is committed.

use crate::store::{
    codec,
    sql::{Connection, values},
    tables::{
        ACTIVITY, ACTIVITY_TOKEN, BLOCK, COMPOSE_RECORD, LINEAGE_EDGE, METADATA_TEXT, SETTINGS, TOKEN, TOKEN_HISTORY,
    },
};
use crate::{
    Birth, BlockId, Result, Settings, Totals,
    ledger::{Activity, Edge, StackedRecord, Standing, TextChange},
};
use alloy_primitives::map::HashMap;
use std::sync::Arc;

/// Blocks without logs are kept this long, so that a shallow reorg is found at its true depth.
const EMPTY_BLOCKS_KEPT: u64 = 1_024;

#[derive(Default)]
pub(super) struct Rows {
    /// Each with the digest of its logs.
    pub(super) blocks: Vec<(BlockId, i64, Totals)>,
    /// Former states, each with the block that ended it.
    pub(super) history: Vec<(Standing, u64)>,
    pub(super) records: Vec<(u64, Arc<StackedRecord>)>,
    pub(super) edges: Vec<Edge>,
    pub(super) activity: Vec<Activity>,
}

impl Rows {
    pub(super) fn len(&self) -> usize {
        self.blocks.len() + self.history.len() + self.records.len() + self.edges.len() + self.activity.len()
    }

    pub(super) fn write(mut self, db: &mut dyn Connection) -> Result<()> {
        self.records.sort_unstable_by_key(|(key, _)| *key);
        db.insert_each(&COMPOSE_RECORD, &self.records, |(key, record)| codec::record(*key, record))?;
        db.insert_each(&TOKEN_HISTORY, &self.history, |(token, until)| {
            codec::token_state(token).into_iter().chain(values![*until])
        })?;
        db.insert_each(&LINEAGE_EDGE, &self.edges, codec::edge)?;
        db.insert_each(&ACTIVITY, &self.activity, codec::activity)?;
        let mut mentions = Vec::new();
        for activity in &mut self.activity {
            activity.token_ids.sort_unstable();
            mentions.extend(activity.token_ids.iter().map(|id| (activity.place.order_key, *id)));
        }
        db.insert_each(&ACTIVITY_TOKEN, &mentions, |(key, id)| values![*key, *id])?;
        db.insert_each(&BLOCK, &self.blocks, |(block, digest, totals)| codec::block(*block, *digest, totals))
    }
}

#[derive(Default)]
pub(super) struct Batch {
    /// The block that it follows, and its own last one.
    pub(super) base: Option<(BlockId, Totals)>,
    pub(super) tip: Option<(BlockId, Totals)>,
    /// Ids from before the batch whose state it has changed.
    pub(super) changed: Vec<u64>,
    /// Of each id that it has issued, in order.
    pub(super) births: Vec<Birth>,
    /// These are among the rows too, but another connection cannot read them there yet.
    pub(super) records: HashMap<u64, Arc<StackedRecord>>,
    pub(super) record_weight: usize,
    pub(super) settings: Vec<(u64, Settings)>,
    pub(super) texts: Vec<TextChange>,
}

impl Batch {
    pub(super) fn after(base: Option<(BlockId, Totals)>) -> Self {
        Self { base, ..Self::default() }
    }

    pub(super) fn totals(&self) -> Totals {
        self.tip.or(self.base).unwrap_or_default().1
    }

    /// Whether a token has not changed since before the batch.
    pub(super) fn has_left_alone(&self, token: &Standing) -> bool {
        self.base.is_some_and(|(block, _)| token.since <= block.number)
    }

    /// Every id that it has changed or issued, in order.
    pub(super) fn ids(&mut self) -> impl Iterator<Item = u64> {
        self.changed.sort_unstable();
        self.changed.iter().copied().chain(self.base.unwrap_or_default().1.minted..self.totals().minted)
    }

    /// Ends the transaction. `tokens` holds the newest state of each of [`Self::ids`].
    pub(super) fn commit(&self, db: &mut dyn Connection, tokens: &[Standing]) -> Result<()> {
        let (changed, new) = tokens.split_at(self.changed.len());
        db.update_tokens(changed.len(), &|index, row| row.extend(codec::token_state(&changed[index])))?;
        db.insert(&TOKEN, new.len(), &|index, row| {
            row.extend(codec::token_state(&new[index]));
            row.extend(codec::token_birth(&new[index], &self.births[index]));
        })?;
        db.insert_each(&SETTINGS, &self.settings, |(block, settings)| values![*block, codec::json(settings)])?;
        db.insert_each(&METADATA_TEXT, &self.texts, |change| {
            values![change.order_key, change.collection, codec::json(&codec::text(change.text.clone()))]
        })?;
        let ends = [self.base, self.tip].map(|end| end.unwrap_or_default().0.number);
        let expired = ends.map(|number| number.saturating_sub(EMPTY_BLOCKS_KEPT).into());
        db.query("DELETE FROM block WHERE digest = 0 AND number >= ?1 AND number < ?2", &expired)?;
        db.script("COMMIT")
    }
}
