//! The one connection that writes.

mod background;

use super::{
    Deployment, Location, Schema, Table, format, meta,
    sql::{Connection, Role},
    unwind::unwind,
};
use crate::Result;
use background::BackgroundConnection;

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
    transaction: Transaction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transaction {
    None,
    /// It ends with the next commit.
    Ordinary,
    /// It outlasts commits, so that all of them can still be undone, and readers see none of them.
    Draft,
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
        let mut database = self.open_tentatively(schema, new)?;
        database.keep_draft()?;
        Ok(database)
    }

    /// Like [`Self::open`], but new tables are the start of a draft.
    pub(crate) fn open_tentatively(self, schema: &'static Schema, new: Deployment) -> Result<LockedDatabase> {
        let Self { location, mut db } = self;
        let stored = format::inspect(&mut *db, schema, &location)?;
        let transaction = if stored.is_some() {
            format::migrate(&mut *db, schema, &location)?;
            Transaction::None
        } else {
            db.script("BEGIN")?;
            format::create(&mut *db, schema, &new)?;
            Transaction::Draft
        };
        Ok(LockedDatabase {
            location,
            schema,
            deployment: stored.unwrap_or(new),
            connection: BackgroundConnection::Idle(db),
            spare: None,
            transaction,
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

    /// A connection for rows that nothing has touched since the last commit. Outside a draft it is free at once.
    pub(crate) fn committed_rows(&mut self) -> Result<&mut dyn Connection> {
        if self.is_draft() || matches!(self.connection, BackgroundConnection::Idle(_)) {
            self.wait()
        } else {
            self.served_rows()
        }
    }

    /// A connection that sees what readers see.
    pub(crate) fn served_rows(&mut self) -> Result<&mut dyn Connection> {
        let db = match &mut self.spare {
            Some(db) => db,
            spare => spare.insert(self.location.connect(Role::Reader)?),
        };
        Ok(&mut **db)
    }

    /// Starts a job inside the open transaction, opening one if need be. Readers see nothing of it yet.
    pub(crate) fn start_writing(&mut self, job: Job) -> Result<()> {
        if self.transaction == Transaction::None {
            self.wait()?.script("BEGIN")?;
            self.transaction = Transaction::Ordinary;
        }
        self.connection.start(job)
    }

    /// Starts a last job, after which the transaction is committed, unless it is a draft.
    pub(crate) fn start_committing(&mut self, job: Job) -> Result<()> {
        if self.is_draft() {
            return self.start_writing(job);
        }
        self.start_writing(Box::new(|db| {
            job(db)?;
            db.script("COMMIT")
        }))?;
        self.transaction = Transaction::None;
        Ok(())
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.transaction == Transaction::Draft
    }

    /// Opens a draft, unless one is open. No other transaction may be.
    pub(crate) fn begin_draft(&mut self) -> Result<()> {
        if !self.is_draft() {
            self.wait()?.script("BEGIN")?;
            self.transaction = Transaction::Draft;
        }
        Ok(())
    }

    pub(crate) fn keep_draft(&mut self) -> Result<()> {
        self.end_draft("COMMIT")
    }

    pub(crate) fn drop_draft(&mut self) -> Result<()> {
        self.end_draft("ROLLBACK")
    }

    fn end_draft(&mut self, statement: &str) -> Result<()> {
        if self.is_draft() {
            self.wait()?.script(statement)?;
            self.transaction = Transaction::None;
        }
        Ok(())
    }

    /// Removes a block and all after it from the draft.
    pub(crate) fn unwind(&mut self, from_block: u64) -> Result<()> {
        assert!(self.is_draft(), "blocks are taken back only in a draft");
        let db = self.connection.wait()?;
        unwind(db, self.schema, from_block)?;
        meta::add_unwind(db, from_block)
    }

    /// Builds the secondary indexes that are missing. No transaction may be open.
    pub(crate) fn build_indexes(&mut self) -> Result<()> {
        let tables: Vec<&Table> = self.schema.tables().collect();
        self.connection.wait()?.build_indexes(&tables, &|| self.location.connect(Role::Writer))
    }
}

impl Drop for LockedDatabase {
    /// The lock goes with the connection, and the next writer needs it, so no job may run on.
    fn drop(&mut self) {
        drop(self.connection.wait());
    }
}
