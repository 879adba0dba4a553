//! Blocks that have been applied and not yet committed.

use super::{
    codec,
    sql::{Connection, Value, values},
    tables::{
        ACTIVITY, ACTIVITY_TOKEN, BLOCK, COMPOSE_RECORD, LINEAGE_EDGE, METADATA_TEXT, SETTINGS, TOKEN, TOKEN_HISTORY,
    },
};
use crate::{
    BlockId, Result, TokenState, Totals,
    ledger::{Effects, StackedRecord},
};
use alloy_primitives::map::HashMap;
use std::sync::Arc;

/// Blocks without logs are kept this long, so that a shallow reorg is found at its true depth.
const EMPTY_BLOCKS_KEPT: u64 = 1_024;
/// Few enough that their values stay in the processor's cache.
const TOKENS_PER_INSERT: usize = 1_024;

#[derive(Default)]
pub(super) struct Batch {
    /// The block that it follows, and its own last one.
    base: (BlockId, Totals),
    pub(super) tip: Option<(BlockId, Totals)>,
    /// The newest state of each token that changed.
    pub(super) tokens: HashMap<u64, TokenState>,
    pub(super) records: HashMap<u64, Arc<StackedRecord>>,
    blocks: Vec<Value>,
    history: Vec<Value>,
    edges: Vec<Value>,
    activity: Vec<Value>,
    activity_tokens: Vec<Value>,
    settings: Vec<Value>,
    texts: Vec<Value>,
}

impl Batch {
    pub(super) fn after(base: Option<(BlockId, Totals)>) -> Self {
        Self { base: base.unwrap_or_default(), ..Self::default() }
    }

    /// The batch that follows. It starts with as much room as this one needed, which spares copying as it grows.
    pub(super) fn successor(&self) -> Self {
        let like = |rows: &Vec<Value>| Vec::with_capacity(rows.len() + rows.len() / 4);
        Self {
            tokens: HashMap::with_capacity_and_hasher(self.tokens.len(), Default::default()),
            history: like(&self.history),
            edges: like(&self.edges),
            activity: like(&self.activity),
            activity_tokens: like(&self.activity_tokens),
            ..Self::after(self.tip)
        }
    }

    pub(super) fn totals(&self) -> Totals {
        self.tip.unwrap_or(self.base).1
    }

    /// `replaced` holds the states that the block ended, by id.
    pub(super) fn add(&mut self, block: BlockId, digest: i64, effects: Effects, replaced: &[TokenState]) {
        self.tip = Some((block, effects.totals));
        self.blocks.extend(codec::block(block, digest, &effects.totals));
        for token in replaced {
            self.history.extend(codec::token_state(token));
            self.history.push(block.number.into());
        }
        self.tokens.extend(effects.tokens);
        self.records.extend(effects.records);
        for edge in &effects.edges {
            self.edges.extend(codec::edge(block, edge));
        }
        for mut activity in effects.activity {
            self.activity.extend(codec::activity(block, &activity));
            let key = codec::activity_key(block, &activity);
            activity.token_ids.sort_unstable();
            self.activity_tokens.extend(activity.token_ids.iter().flat_map(|id| values![key, *id]));
        }
        if let Some(settings) = &effects.settings {
            self.settings.extend(values![block.number, codec::json(settings)]);
        }
        for change in effects.texts {
            self.texts.extend(values![change.order_key, change.collection, codec::json(&codec::text(change.text))]);
        }
    }

    /// Stores it in one transaction.
    pub(super) fn commit(&self, db: &mut dyn Connection) -> Result<()> {
        db.script("BEGIN")?;
        self.write(db)?;
        let ends = [self.base, self.tip.unwrap_or(self.base)];
        let expired = ends.map(|(block, _)| block.number.saturating_sub(EMPTY_BLOCKS_KEPT).into());
        db.query("DELETE FROM block WHERE digest = 0 AND number >= ?1 AND number < ?2", &expired)?;
        db.script("COMMIT")
    }

    fn write(&self, db: &mut dyn Connection) -> Result<()> {
        let mut tokens: Vec<&TokenState> = self.tokens.values().collect();
        tokens.sort_unstable_by_key(|token| token.id);
        let (known, new) = tokens.split_at(tokens.partition_point(|token| token.id < self.base.1.minted));
        db.update_tokens(&known.iter().flat_map(|token| codec::token_state(token)).collect::<Vec<_>>())?;
        let mut rows = Vec::new();
        for tokens in new.chunks(TOKENS_PER_INSERT) {
            rows.clear();
            for token in tokens {
                rows.extend(codec::token_state(token));
                rows.extend(codec::token_birth(token));
            }
            db.insert(&TOKEN, &rows)?;
        }

        let mut records: Vec<_> = self.records.iter().collect();
        records.sort_unstable_by_key(|(key, _)| **key);
        let rows: Vec<Value> = records.into_iter().flat_map(|(key, record)| codec::record(*key, record)).collect();
        db.insert(&COMPOSE_RECORD, &rows)?;

        db.insert(&TOKEN_HISTORY, &self.history)?;
        db.insert(&LINEAGE_EDGE, &self.edges)?;
        db.insert(&ACTIVITY, &self.activity)?;
        db.insert(&ACTIVITY_TOKEN, &self.activity_tokens)?;
        db.insert(&SETTINGS, &self.settings)?;
        db.insert(&METADATA_TEXT, &self.texts)?;
        db.insert(&BLOCK, &self.blocks)
    }
}
