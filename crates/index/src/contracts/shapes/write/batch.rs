//! What waits in memory for a commit. Changing a token rewrites a page anywhere in its table, so each token is written
//! once per commit, however often it changed.

use crate::{
    OrderKey, Result,
    shapes::{
        Birth, Settings, codec,
        ledger::{IssuedId, LedgerToken, StackedRecord, TextChange},
        tables::{metadata_text, settings, token},
    },
    store::{Cell, Value, sql::Connection},
};
use alloy_primitives::map::HashMap;
use std::sync::Arc;

pub(super) struct Batch {
    /// The last block before the batch.
    base: Option<u64>,
    /// Ids from before the batch whose state it has changed.
    changed: Vec<IssuedId>,
    first_new_id: IssuedId,
    /// The birth of each id that the batch has issued, in order.
    pub(super) births: Vec<Birth>,
    /// The new records. They are among the appended rows too, but another connection cannot read them there before the commit.
    records: HashMap<OrderKey, Arc<StackedRecord>>,
    record_weight: usize,
    pub(super) settings: Vec<(u64, Settings)>,
    pub(super) texts: Vec<TextChange>,
}

impl Batch {
    pub(super) fn after(base: Option<u64>, first_new_id: IssuedId) -> Self {
        Self {
            base,
            changed: Vec::new(),
            first_new_id,
            births: Vec::new(),
            records: HashMap::default(),
            record_weight: 0,
            settings: Vec::new(),
            texts: Vec::new(),
        }
    }

    /// `former` is the state that a token is leaving. Only its first change in the batch needs to be listed.
    pub(super) fn note_change(&mut self, former: &LedgerToken) {
        if self.base.is_some_and(|base| former.since <= base) {
            self.changed.push(former.id);
        }
    }

    pub(super) fn add_record(&mut self, key: OrderKey, record: Arc<StackedRecord>) {
        self.record_weight += record.weight();
        self.records.insert(key, record);
    }

    pub(super) fn records(&self) -> &HashMap<OrderKey, Arc<StackedRecord>> {
        &self.records
    }

    /// How many tokens and record inputs it holds.
    pub(super) fn size(&self) -> usize {
        self.changed.len() + self.births.len() + self.record_weight
    }

    /// Puts the changed tokens in the order of their table, in which they are written fastest.
    pub(super) fn sort(&mut self) {
        self.changed.sort_unstable();
    }

    /// The ids that the batch has changed, then those that it has issued.
    pub(super) fn ids(&self) -> impl Iterator<Item = IssuedId> {
        let issued = (self.first_new_id.0..).take(self.births.len()).map(IssuedId);
        self.changed.iter().copied().chain(issued)
    }

    /// `tokens` holds the newest state of each of [`Self::ids`].
    pub(super) fn write(&self, db: &mut dyn Connection, tokens: &[LedgerToken]) -> Result<()> {
        let (changed, new) = tokens.split_at(self.changed.len());
        db.update(&token::TABLE, &[&[token::ID.column], token::STATE], changed.len(), &|index, row| {
            row.extend(codec::token_state(&changed[index]));
        })?;
        db.insert(&token::TABLE, new.len(), &|index, row| {
            row.extend(codec::token_state(&new[index]));
            row.extend(codec::token_birth(&new[index], &self.births[index]));
        })?;
        db.insert_each(&settings::TABLE, &self.settings, |(block, settings)| {
            [block.into_value(), Value::json(settings)]
        })?;
        db.insert_each(&metadata_text::TABLE, &self.texts, |TextChange { order_key, collection, text }| {
            [order_key.into_value(), collection.into_value(), Value::json(&codec::text(text.clone()))]
        })
    }
}
