//! Keeps what the ledger needs in memory, and turns its effects into writes.

mod appended;
mod batch;
mod past;
mod record_cache;
mod token_cache;

use super::{
    Addresses, Settings, Totals,
    ledger::{self, Effects, IssuedId, LedgerToken, Prior, StackedRecord},
    read::lookup,
};
use crate::{
    Error, OrderKey, Result,
    store::{Job, LockedDatabase, sql::Connection},
};
use alloy_primitives::B256;
use appended::AppendedRows;
pub(crate) use appended::write_movements;
use batch::Batch;
use record_cache::RecordCache;
use shapes_protocol::Ladder;
use shapes_rpc::Block;
use std::{
    collections::BTreeMap,
    mem,
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
};
use token_cache::TokenCache;

/// At most 64 MB of them. Tests keep few, so that theirs overflow.
const CACHED_TOKENS: usize = if cfg!(test) { 512 } else { 1 << 19 };
/// Inputs in each generation of the cache of compose records.
const CACHED_INPUTS: usize = 30_000;
/// Tokens and record inputs that may wait in memory for a commit.
const FULL_BATCH: usize = 180_000;

pub(crate) struct WriteBuffer {
    pub(crate) addresses: Addresses,
    /// The signatures that the ledger has passed over, each with its first block.
    pub(crate) unknown_events: BTreeMap<B256, u64>,
    ladder: Ladder,
    state: State,
    appended: AppendedRows,
    /// The emptied buffers of the last write. Growing new ones each time would take a tenth of the ledger's time.
    emptied: Option<Receiver<AppendedRows>>,
}

/// The state at the end of the last block applied. What is not here has been committed, and can be read back.
struct State {
    totals: Totals,
    settings: Settings,
    tokens: TokenCache,
    records: RecordCache,
    batch: Batch,
    /// The batch before, until its commit is known to have ended.
    committing: Option<Arc<Batch>>,
}

impl WriteBuffer {
    /// Starts from what is committed.
    pub(crate) fn load(db: &mut dyn Connection, addresses: Addresses, ladder: Ladder) -> Result<Self> {
        let newest = lookup::totals(db, u64::MAX)?;
        let tip = newest.map(|(block, _)| block.number);
        let totals = newest.map(|(_, totals)| totals).unwrap_or_default();
        let state = State {
            totals,
            settings: lookup::settings(db, u64::MAX)?,
            tokens: TokenCache::new(CACHED_TOKENS, tip),
            records: RecordCache::new(CACHED_INPUTS),
            batch: Batch::after(tip, IssuedId(totals.minted)),
            committing: None,
        };
        Ok(Self {
            addresses,
            unknown_events: BTreeMap::new(),
            ladder,
            state,
            appended: AppendedRows::default(),
            emptied: None,
        })
    }

    /// Runs the ledger over the next block, and changes nothing but what is cached.
    pub(crate) fn check(&mut self, database: &mut LockedDatabase, block: &Block) -> Result<Effects> {
        ledger::apply(&self.addresses, self.ladder, &mut StateAndDatabase { state: &mut self.state, database }, block)
    }

    /// Makes a block's effects the present state, and gives the totals after it.
    pub(crate) fn absorb(&mut self, database: &mut LockedDatabase, block: u64, effects: Effects) -> Result<Totals> {
        let state = &mut self.state;
        let mut tokens: Vec<&LedgerToken> = effects.tokens.values().collect();
        tokens.sort_unstable_by_key(|token| token.id);
        for token in tokens {
            if token.id.0 < state.totals.minted {
                let former = state.token(database, token.id)?;
                state.batch.note_change(&former);
                self.appended.history.push((former, block));
            }
            state.tokens.insert(*token);
        }
        for (key, record) in effects.records {
            self.appended.records.push((key, Arc::clone(&record)));
            state.batch.add_record(key, record);
        }
        if let Some(settings) = effects.settings {
            state.batch.settings.push((block, settings.clone()));
            state.settings = settings;
        }
        state.totals = effects.totals;
        state.batch.births.extend(effects.births);
        state.batch.texts.extend(effects.texts);
        self.appended.edges.extend(effects.edges);
        self.appended.activity.extend(effects.activity);
        self.appended.movements.extend(effects.movements);
        for signature in effects.unknown_events {
            self.unknown_events.entry(signature).or_insert(block);
        }
        Ok(effects.totals)
    }

    pub(crate) fn waiting_rows(&self) -> usize {
        self.appended.len()
    }

    pub(crate) fn take_rows(&mut self) -> Job {
        let (sender, receiver) = mpsc::channel();
        let emptied = self.emptied.replace(receiver).and_then(|last| last.try_recv().ok());
        let mut rows = mem::replace(&mut self.appended, emptied.unwrap_or_default());
        Box::new(move |db| {
            rows.write(db)?;
            rows.clear();
            drop(sender.send(rows));
            Ok(())
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.state.batch.size() >= FULL_BATCH
    }

    pub(crate) fn take_commit(&mut self, tip: u64) -> Job {
        let state = &mut self.state;
        let mut batch = mem::replace(&mut state.batch, Batch::after(Some(tip), IssuedId(state.totals.minted)));
        batch.sort();
        let newest = |id| *state.tokens.get(id).expect("a changed token stays in memory until it is committed");
        let tokens: Vec<LedgerToken> = batch.ids().map(newest).collect();
        let batch = Arc::new(batch);
        state.committing = Some(Arc::clone(&batch));
        Box::new(move |db| batch.write(db, &tokens))
    }

    pub(crate) fn committed(&mut self, tip: u64) {
        if self.appended.len() == 0 {
            // Nothing has come meanwhile, so the large buffers of a sync are of no more use.
            self.appended = AppendedRows::default();
            self.emptied = None;
        }
        let state = &mut self.state;
        state.tokens.committed_through(tip);
        let Some(batch) = state.committing.take() else { return };
        for (key, record) in batch.records() {
            state.records.insert(*key, Arc::clone(record));
        }
    }
}

impl State {
    fn token(&mut self, database: &mut LockedDatabase, id: IssuedId) -> Result<LedgerToken> {
        if let Some(token) = self.tokens.get(id) {
            return Ok(*token);
        }
        let stored = lookup::token(database.committed_rows()?, id.into(), None)?;
        let token = stored.ok_or_else(|| Error::damaged(format_args!("token {} is missing", id.0)))?.into();
        self.tokens.insert(token);
        Ok(token)
    }

    fn record(&self, database: &mut LockedDatabase, key: OrderKey) -> Result<Arc<StackedRecord>> {
        let uncommitted = self.batch.records().get(&key).or_else(|| self.committing.as_ref()?.records().get(&key));
        match uncommitted.or_else(|| self.records.get(key)) {
            Some(record) => Ok(Arc::clone(record)),
            None => lookup::record(database.committed_rows()?, key).map(Arc::new),
        }
    }
}

struct StateAndDatabase<'a> {
    state: &'a mut State,
    database: &'a mut LockedDatabase,
}

impl Prior for StateAndDatabase<'_> {
    fn totals(&self) -> Totals {
        self.state.totals
    }

    fn settings(&self) -> &Settings {
        &self.state.settings
    }

    fn token(&mut self, id: IssuedId) -> Result<LedgerToken> {
        self.state.token(self.database, id)
    }

    fn record(&mut self, key: OrderKey) -> Result<Arc<StackedRecord>> {
        self.state.record(self.database, key)
    }
}
