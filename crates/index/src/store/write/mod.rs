//! The one connection that writes.

mod background;

use super::{
    Deployment, Location, Schema, Table, Unwind, format, meta,
    sql::{Connection, Role},
    unwind::unwind,
};
use crate::Result;
use background::BackgroundConnection;

const UNWINDS_KEPT: usize = 256;

/// Writes that run on another thread.
pub(crate) type Job = Box<dyn FnOnce(&mut dyn Connection) -> Result<()> + Send>;

/// A database in the newest format, with the writer's lock. After an error it must be dropped, and opened again.
pub(crate) struct LockedDatabase {
    location: Location,
    schema: &'static Schema,
    deployment: Deployment,
    connection: BackgroundConnection,
    /// Reads committed rows while the main connection is writing.
    spare: Option<Box<dyn Connection>>,
    is_in_transaction: bool,
}

/// The writer's lock on a database that may still be empty, or in an older format.
pub(crate) struct Lock {
    location: Location,
    db: Box<dyn Connection>,
}

impl Lock {
    /// `None` while another writer holds the lock.
    pub(crate) fn take(location: &Location) -> Result<Option<Self>> {
        let mut db = location.connect(Role::Writer)?;
        if !db.try_lock()? {
            return Ok(None);
        }
        Ok(Some(Self { location: location.clone(), db }))
    }

    /// What the database indexes, or `None` if it is still empty. Nothing is changed.
    pub(crate) fn deployment(&mut self, schema: &Schema) -> Result<Option<Deployment>> {
        format::inspect(&mut *self.db, schema, &self.location)
    }

    /// Migrates the tables, or creates them for `new` if there are none.
    pub(crate) fn open(self, schema: &'static Schema, new: Deployment) -> Result<LockedDatabase> {
        let Self { location, mut db } = self;
        let stored = format::inspect(&mut *db, schema, &location)?;
        match stored {
            Some(_) => format::migrate(&mut *db, schema, &location)?,
            None => format::create(&mut *db, schema, &new)?,
        }
        Ok(LockedDatabase {
            location,
            schema,
            deployment: stored.unwrap_or(new),
            connection: BackgroundConnection::Idle(db),
            spare: None,
            is_in_transaction: false,
        })
    }
}

impl LockedDatabase {
    pub(crate) fn deployment(&self) -> Deployment {
        self.deployment
    }

    /// Whether a job is still running.
    pub(crate) fn is_busy(&self) -> bool {
        self.connection.is_busy()
    }

    /// Waits for the last job, and gives the connection. While a transaction is open, writes become a part of it.
    pub(crate) fn wait(&mut self) -> Result<&mut dyn Connection> {
        self.connection.wait()
    }

    /// A connection that is free at once, for rows that no uncommitted write has touched.
    pub(crate) fn committed_rows(&mut self) -> Result<&mut dyn Connection> {
        let db = match (&mut self.connection, &mut self.spare) {
            (BackgroundConnection::Idle(db), _) | (_, Some(db)) => db,
            (_, spare) => spare.insert(self.location.connect(Role::Reader)?),
        };
        Ok(&mut **db)
    }

    /// Starts a job inside the open transaction, opening one if need be. Readers see nothing of it yet.
    pub(crate) fn start_writing(&mut self, job: Job) -> Result<()> {
        if !self.is_in_transaction {
            self.wait()?.script("BEGIN")?;
            self.is_in_transaction = true;
        }
        self.connection.start(job)
    }

    /// Starts a last job, after which the transaction is committed.
    pub(crate) fn start_committing(&mut self, job: Job) -> Result<()> {
        self.start_writing(Box::new(|db| {
            job(db)?;
            db.script("COMMIT")
        }))?;
        self.is_in_transaction = false;
        Ok(())
    }

    /// Removes a block and all after it, in one transaction. No other may be open.
    pub(crate) fn unwind(&mut self, from_block: u64) -> Result<()> {
        let db = self.connection.wait()?;
        db.script("BEGIN")?;
        unwind(db, self.schema, from_block)?;
        let mut unwinds: Vec<Unwind> = meta::get(db)?.unwrap_or_default();
        let sequence = unwinds.last().map_or(1, |last| last.sequence + 1);
        unwinds.push(Unwind { sequence, from_block });
        unwinds.drain(..unwinds.len().saturating_sub(UNWINDS_KEPT));
        meta::set(db, &unwinds)?;
        db.script("COMMIT")
    }

    /// Builds the secondary indexes that are missing, in one transaction. No other may be open.
    pub(crate) fn build_indexes(&mut self) -> Result<()> {
        let tables: Vec<&Table> = self.schema.tables().filter(|table| !table.indexes.is_empty()).collect();
        self.wait()?.build_indexes(&tables)
    }
}

impl Drop for LockedDatabase {
    /// The lock goes with the connection, and the next writer needs it, so no job may run on.
    fn drop(&mut self) {
        drop(self.connection.wait());
    }
}
