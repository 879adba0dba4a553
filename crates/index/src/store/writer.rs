//! The one writer. After an error it must be dropped, and another opened on what was committed.

use super::{
    Deployment, Location, Unwind,
    batch::Batch,
    cache::Cache,
    codec,
    flight::Flight,
    lookup,
    meta::{self, Meta},
    sql::{Connection, Dialect, Role, values},
    tables::{STORED, TOKEN_STATE},
};
use crate::{
    BlockId, Error, Result, Settings, TokenState, Totals,
    block::{Block, digest, first_order_key},
    ledger::{self, Prior, StackedRecord},
};
use alloy_primitives::{Address, B256};
use std::{mem, ops::RangeInclusive, sync::Arc};

/// Tokens in each generation of their cache. It fills a hash table of 65,536 slots.
const CACHED_TOKENS: usize = 57_000;
const UNWINDS_KEPT: usize = 256;

/// A stored block, to compare with a node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HeldBlock {
    pub(crate) number: u64,
    pub(crate) hash: B256,
    pub(crate) digest: i64,
}

pub(crate) struct Writer {
    location: Location,
    /// Away while a commit is in flight.
    db: Option<Box<dyn Connection>>,
    flight: Option<Flight>,
    /// Reads what is in neither the caches nor the flight, meanwhile.
    spare: Option<Box<dyn Connection>>,
    deployment: Option<Deployment>,
    committed: Option<BlockId>,
    settings: Settings,
    batch: Batch,
    tokens: Cache<TokenState>,
    records: Cache<Arc<StackedRecord>>,
}

impl Writer {
    /// `None` while another writer holds the lock.
    pub(crate) fn open(location: &Location) -> Result<Option<Self>> {
        let mut db = location.connect(Role::Writer)?;
        if !db.try_lock()? {
            return Ok(None);
        }
        let mut writer = Self {
            deployment: meta::inspect(&mut *db, location)?,
            location: location.clone(),
            db: Some(db),
            flight: None,
            spare: None,
            committed: None,
            settings: Settings::default(),
            batch: Batch::default(),
            tokens: Cache::new(CACHED_TOKENS, |_| 1),
            records: Cache::new(CACHED_TOKENS / 2, |stacked| 2 + stacked.record.inputs.len()),
        };
        if writer.deployment.is_some() {
            writer.load()?;
        }
        Ok(Some(writer))
    }

    /// Creates the tables if there are none, and gives the deployment that they are for.
    pub(crate) fn adopt(&mut self, deployment: Deployment) -> Result<Deployment> {
        if self.deployment.is_none() {
            meta::create(self.db()?, &deployment)?;
        }
        Ok(*self.deployment.get_or_insert(deployment))
    }

    fn load(&mut self) -> Result<()> {
        let tip = lookup::block(self.db()?, u64::MAX)?;
        (self.committed, self.batch) = (tip.map(|(block, _)| block), Batch::after(tip));
        self.settings = lookup::settings(self.db()?, u64::MAX)?;
        self.tokens.clear();
        self.records.clear();
        Ok(())
    }

    /// The newest block committed.
    pub(crate) fn position(&self) -> Option<BlockId> {
        self.committed
    }

    /// Runs the ledger over the next block. A contradiction leaves everything as it was.
    pub(crate) fn apply(&mut self, block: &Block) -> Result<()> {
        let deployment = self.deployment.expect("a writer adopts a deployment before it applies blocks");
        let known_ids = self.totals().minted;
        let effects = ledger::apply(deployment.address, deployment.ladder, self, block)?;
        let mut ids: Vec<u64> = effects.tokens.keys().copied().filter(|id| *id < known_ids).collect();
        ids.sort_unstable();
        let replaced = ids.into_iter().map(|id| self.token(id)).collect::<Result<Vec<_>>>()?;
        if let Some(settings) = &effects.settings {
            self.settings = settings.clone();
        }
        self.batch.add(block.id, digest(&block.logs), effects, &replaced);
        Ok(())
    }

    /// Stores every applied block in one transaction.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.db()?;
        if let Some(batch) = self.take_batch() {
            batch.commit(self.db()?)?;
            self.remember(&batch);
        }
        Ok(())
    }

    /// The same, but it does not wait. Anything else that needs the database does.
    pub(crate) fn start_commit(&mut self) -> Result<()> {
        self.db()?;
        if let Some(batch) = self.take_batch() {
            self.flight = self.db.take().map(|db| Flight::start(db, batch)).transpose()?;
        }
        Ok(())
    }

    fn take_batch(&mut self) -> Option<Batch> {
        let next = self.batch.tip.map(|_| self.batch.successor())?;
        Some(mem::replace(&mut self.batch, next))
    }

    fn remember(&mut self, committed: &Batch) {
        self.committed = committed.tip.map(|(block, _)| block);
        committed.tokens.iter().for_each(|(id, token)| self.tokens.insert(*id, *token));
        committed.records.iter().for_each(|(key, record)| self.records.insert(*key, Arc::clone(record)));
    }

    fn db(&mut self) -> Result<&mut dyn Connection> {
        if let Some(flight) = self.flight.take() {
            let (db, batch) = flight.land()?;
            self.db = Some(db);
            self.remember(&batch);
        }
        match &mut self.db {
            Some(db) => Ok(&mut **db),
            None => Err(Error::Database("an earlier commit failed".into())),
        }
    }

    /// A connection for rows that no uncommitted block has touched.
    fn reader(&mut self) -> Result<&mut dyn Connection> {
        Ok(match (&mut self.db, &mut self.spare) {
            (Some(db), _) | (None, Some(db)) => &mut **db,
            (None, spare) => &mut **spare.insert(self.location.connect(Role::Reader)?),
        })
    }

    fn uncommitted(&self) -> impl Iterator<Item = &Batch> {
        [&self.batch].into_iter().chain(self.flight.as_ref().map(|flight| &*flight.batch))
    }

    /// Removes this block and all after it, in one transaction.
    pub(crate) fn unwind(&mut self, from_block: u64) -> Result<()> {
        let kept = from_block.checked_sub(1).map(|last| lookup::block(self.db()?, last)).transpose()?;
        let Totals { minted, edges, .. } = kept.flatten().unwrap_or_default().1;
        let key = first_order_key(from_block);
        let restored: Vec<String> = TOKEN_STATE.iter().map(|column| format!("{0} = past.{0}", column.name)).collect();
        self.db()?.script(&format!(
            "BEGIN;
             DELETE FROM token WHERE id >= {minted};
             UPDATE token SET {} FROM token_history past
               WHERE past.id = token.id AND past.until_block >= {from_block} AND past.since_block < {from_block};
             DELETE FROM token_history WHERE until_block >= {from_block};
             DELETE FROM compose_record WHERE order_key >= {key};
             DELETE FROM lineage_edge WHERE sequence >= {edges};
             DELETE FROM activity WHERE order_key >= {key};
             DELETE FROM activity_token WHERE order_key >= {key};
             DELETE FROM metadata_text WHERE order_key >= {key};
             DELETE FROM settings WHERE since_block >= {from_block};
             DELETE FROM block WHERE number >= {from_block};",
            restored.join(", ")
        ))?;
        let mut unwinds: Vec<Unwind> = self.get()?;
        unwinds.push(Unwind { sequence: unwinds.last().map_or(1, |last| last.sequence + 1), from_block });
        unwinds.drain(..unwinds.len().saturating_sub(UNWINDS_KEPT));
        self.set(&unwinds)?;
        self.db()?.script("COMMIT")?;
        self.load()
    }

    /// Builds the secondary indexes that are missing. A first sync is much faster without them.
    pub(crate) fn build_indexes(&mut self) -> Result<()> {
        let dialect = self.db()?.dialect();
        let statements: String = STORED.iter().flat_map(|table| table.create_indexes(dialect)).collect();
        self.db()?.script(&match dialect {
            // They are durable in the log, so folding that into the file can wait for the next commit.
            Dialect::Sqlite => {
                format!("PRAGMA wal_autocheckpoint = 0; BEGIN; {statements} COMMIT; PRAGMA wal_autocheckpoint = 1000")
            }
            Dialect::Postgres => {
                format!(
                    "BEGIN; {statements} COMMIT; ANALYZE token, token_history, lineage_edge, activity, activity_token"
                )
            }
        })
    }

    /// The newest stored block at or below this one.
    pub(crate) fn held_at_or_below(&mut self, number: u64) -> Result<Option<BlockId>> {
        Ok(lookup::block(self.db()?, number)?.map(|(block, _)| block))
    }

    /// The stored blocks that have logs.
    pub(crate) fn held_with_logs(&mut self, range: RangeInclusive<u64>) -> Result<Vec<HeldBlock>> {
        let sql =
            "SELECT number, hash, digest FROM block WHERE digest <> 0 AND number BETWEEN ?1 AND ?2 ORDER BY number";
        let rows = self.db()?.query(sql, &values![*range.start(), *range.end()])?;
        rows.iter()
            .map(|row| Ok(HeldBlock { number: row[0].int()?, hash: row[1].fixed()?, digest: row[2].int()? }))
            .collect()
    }

    /// Each block that changed the settings, with the result.
    pub(crate) fn settings_history(&mut self) -> Result<Vec<(u64, Settings)>> {
        let rows = self.db()?.query("SELECT since_block, json FROM settings ORDER BY since_block", &[])?;
        rows.iter().map(|row| Ok((row[0].int()?, codec::read_json(&row[1])?))).collect()
    }

    /// The block in which this collection first changed its text.
    pub(crate) fn first_text_change(&mut self, collection: Address) -> Result<Option<u64>> {
        let sql = "SELECT order_key >> 32 FROM metadata_text WHERE collection = ?1 ORDER BY order_key LIMIT 1";
        self.db()?.first(sql, &values![collection])?.map(|row| row[0].int()).transpose()
    }

    pub(crate) fn get<T: Meta + Default>(&mut self) -> Result<T> {
        Ok(meta::get(self.db()?)?.unwrap_or_default())
    }

    pub(crate) fn set<T: Meta>(&mut self, value: &T) -> Result<()> {
        meta::set(self.db()?, value)
    }
}

impl Prior for Writer {
    fn totals(&self) -> Totals {
        self.batch.totals()
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn token(&mut self, id: u64) -> Result<TokenState> {
        if let Some(token) =
            self.uncommitted().find_map(|batch| batch.tokens.get(&id)).copied().or_else(|| self.tokens.get(id))
        {
            return Ok(token);
        }
        let token = lookup::token(self.reader()?, id, None)?;
        let token = token.ok_or_else(|| Error::damaged(format_args!("token {id} is missing")))?;
        self.tokens.insert(id, token);
        Ok(token)
    }

    fn record(&mut self, key: u64) -> Result<Arc<StackedRecord>> {
        let known = self.uncommitted().find_map(|batch| batch.records.get(&key)).cloned();
        match known.or_else(|| self.records.get(key)) {
            Some(record) => Ok(record),
            None => lookup::record(self.reader()?, key).map(Arc::new),
        }
    }
}

impl Drop for Writer {
    /// The lock goes with the connection, and the next writer needs it.
    fn drop(&mut self) {
        drop(self.flight.take().map(Flight::land));
    }
}
