//! The one writer. After an error it must be dropped, and another opened on what was committed.

mod batch;
mod cache;
mod courier;
mod recent;
mod upkeep;

pub(crate) use upkeep::HeldBlock;

use super::{
    Deployment, Location, lookup, meta,
    sql::{Connection, Role},
};
use crate::{
    BlockId, Error, Result, Settings, Totals,
    block::{Block, digest},
    ledger::{self, Effects, Prior, StackedRecord, Standing},
};
use batch::{Batch, Rows};
use cache::Cache;
use courier::Courier;
use recent::RecentTokens;
use std::{mem, sync::Arc};

/// At most 64 MB of them. Tests keep few, so that theirs overflow.
const CACHED_TOKENS: usize = if cfg!(test) { 512 } else { 1 << 19 };
/// Inputs in each generation of the cache of compose records.
const CACHED_INPUTS: usize = 30_000;
/// Rows are sent off once this many wait and the connection is free. At the second figure the ledger waits for it.
const ROWS_PER_WRITE: usize = 4_000;
const MOST_ROWS_WAITING: usize = 60_000;
/// Tokens and record inputs that may wait in memory for a commit.
const FULL_BATCH: usize = 180_000;

pub(crate) struct Writer {
    location: Location,
    db: Courier,
    /// Reads committed rows while that connection is away.
    spare: Option<Box<dyn Connection>>,
    deployment: Option<Deployment>,
    committed: Option<BlockId>,
    settings: Settings,
    rows: Rows,
    is_in_transaction: bool,
    batch: Batch,
    /// The batch before, until its commit is known to have ended.
    committing: Option<Arc<Batch>>,
    tokens: RecentTokens,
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
            db: Courier::Home(db),
            spare: None,
            committed: None,
            settings: Settings::default(),
            rows: Rows::default(),
            is_in_transaction: false,
            batch: Batch::default(),
            committing: None,
            tokens: RecentTokens::new(CACHED_TOKENS),
            records: Cache::new(CACHED_INPUTS, |stacked| weight(stacked)),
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
        let effects = ledger::apply(deployment.address, deployment.ladder, self, block)?;
        self.absorb(block, effects)?;
        if self.rows.len() >= if self.db.is_busy() { MOST_ROWS_WAITING } else { ROWS_PER_WRITE } {
            let rows = self.take_rows()?;
            self.db.send(|db| rows.write(db))?;
        }
        Ok(())
    }

    fn absorb(&mut self, block: &Block, effects: Effects) -> Result<()> {
        let (known_ids, number) = (self.totals().minted, block.id.number);
        let mut tokens: Vec<&Standing> = effects.tokens.values().collect();
        tokens.sort_unstable_by_key(|token| token.id);
        for token in tokens {
            if token.id < known_ids {
                let former = self.token(token.id)?;
                self.batch.changed.extend(self.batch.has_left_alone(&former).then_some(token.id));
                self.rows.history.push((former, number));
            }
            self.remember(*token);
        }
        for (key, record) in effects.records {
            self.batch.record_weight += weight(&record);
            self.rows.records.push((key, Arc::clone(&record)));
            self.batch.records.insert(key, record);
        }
        if let Some(settings) = effects.settings {
            self.batch.settings.push((number, settings.clone()));
            self.settings = settings;
        }
        self.batch.tip = Some((block.id, effects.totals));
        self.batch.births.extend(effects.births);
        self.batch.texts.extend(effects.texts);
        self.rows.blocks.push((block.id, digest(&block.logs), effects.totals));
        self.rows.edges.extend(effects.edges);
        self.rows.activity.extend(effects.activity);
        Ok(())
    }

    fn remember(&mut self, token: Standing) {
        self.tokens.insert(token, self.committed.map(|block| block.number));
    }

    /// Whether so much waits in memory that it is time to commit.
    pub(crate) fn is_full(&self) -> bool {
        self.batch.changed.len() + self.batch.births.len() + self.batch.record_weight >= FULL_BATCH
    }

    /// Stores every applied block in one transaction.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.start_commit()?;
        self.db().map(drop)
    }

    /// The same, but it does not wait. Anything else that needs the database does.
    pub(crate) fn start_commit(&mut self) -> Result<()> {
        if self.batch.tip.is_none() {
            return Ok(());
        }
        let (rows, next) = (self.take_rows()?, Batch::after(self.batch.tip));
        let mut batch = mem::replace(&mut self.batch, next);
        let newest = |id| *self.tokens.get(id).expect("a changed token stays in memory until it is committed");
        let tokens: Vec<Standing> = batch.ids().map(newest).collect();
        let batch = Arc::clone(self.committing.insert(Arc::new(batch)));
        self.is_in_transaction = false;
        self.db.send(move |db| rows.write(db).and_then(|()| batch.commit(db, &tokens)))
    }

    /// Waits for the connection, and opens a transaction for them.
    fn take_rows(&mut self) -> Result<Rows> {
        self.db()?;
        if !mem::replace(&mut self.is_in_transaction, true) {
            self.db()?.script("BEGIN")?;
        }
        Ok(mem::take(&mut self.rows))
    }

    fn db(&mut self) -> Result<&mut dyn Connection> {
        let db = self.db.connection()?;
        if let Some(batch) = self.committing.take() {
            self.committed = batch.tip.map(|(block, _)| block);
            self.committed.iter().for_each(|block| self.tokens.committed_through(block.number));
            batch.records.iter().for_each(|(key, record)| self.records.insert(*key, Arc::clone(record)));
        }
        Ok(db)
    }

    /// A connection for rows that no uncommitted block has touched.
    fn reader(&mut self) -> Result<&mut dyn Connection> {
        Ok(match (&mut self.db, &mut self.spare) {
            (Courier::Home(db), _) | (_, Some(db)) => &mut **db,
            (_, spare) => &mut **spare.insert(self.location.connect(Role::Reader)?),
        })
    }
}

impl Prior for Writer {
    fn totals(&self) -> Totals {
        self.batch.totals()
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn token(&mut self, id: u64) -> Result<Standing> {
        if let Some(token) = self.tokens.get(id) {
            return Ok(*token);
        }
        let token = lookup::token(self.reader()?, id, None)?;
        let token = token.ok_or_else(|| Error::damaged(format_args!("token {id} is missing")))?.into();
        self.remember(token);
        Ok(token)
    }

    fn record(&mut self, key: u64) -> Result<Arc<StackedRecord>> {
        let uncommitted = self.batch.records.get(&key).or_else(|| self.committing.as_ref()?.records.get(&key));
        match uncommitted.cloned().or_else(|| self.records.get(key)) {
            Some(record) => Ok(record),
            None => lookup::record(self.reader()?, key).map(Arc::new),
        }
    }
}

impl Drop for Writer {
    /// The lock goes with the connection, and the next writer needs it.
    fn drop(&mut self) {
        drop(self.db.connection());
    }
}

/// A record's size, in inputs.
fn weight(stacked: &StackedRecord) -> usize {
    2 + stacked.record.inputs.len()
}
