//! Waiting for the disk on another thread, while the writer goes on.
//!
//! Each commit still flushes the write-ahead log itself. It only finds most of that done, and the earlier commits
//! folded into the database.

use super::files::beside;
use crate::{Error, Result};
use rusqlite::{Connection, OpenFlags, config::DbConfig};
use std::{
    fs::File,
    io,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
    thread::{self, JoinHandle},
};

/// About 3 MB of them.
const ROWS_PER_FLUSH: usize = 30_000;

pub(super) struct Flusher {
    /// A second connection, and the log. They are opened only once, since the path may come to name another database.
    files: Arc<Mutex<(Connection, File)>>,
    /// Written since the last flush began.
    rows: usize,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Flusher {
    /// The writer's own connection must be open.
    pub(super) fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(Path::new(".").join(path), flags)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA schema_version")?;
        // SQLite holds no lock on the log, so closing this descriptor loses none.
        let log = File::open(beside(path, "-wal")).map_err(cannot_flush)?;
        Ok(Self { files: Arc::new(Mutex::new((db, log))), rows: 0, thread: None })
    }

    pub(super) fn note_rows(&mut self, rows: usize) -> Result<()> {
        self.rows += rows;
        if self.rows >= ROWS_PER_FLUSH { self.start() } else { Ok(()) }
    }

    /// Starts a flush, unless one is under way. It fails if the last one did.
    pub(super) fn start(&mut self) -> Result<()> {
        if self.thread.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return Ok(());
        }
        self.finish()?;
        let files = Arc::clone(&self.files);
        let flush = move || {
            let (db, log) = &*files.lock().unwrap_or_else(PoisonError::into_inner);
            log.sync_data().map_err(cannot_flush)?;
            Ok(db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
        };
        self.thread = Some(thread::Builder::new().name("flusher".into()).spawn(flush).map_err(cannot_flush)?);
        self.rows = 0;
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let Some(thread) = self.thread.take() else { return Ok(()) };
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Flusher {
    /// A failure no longer matters: all that was committed has been flushed by its commit.
    fn drop(&mut self) {
        drop(self.finish());
    }
}

fn cannot_flush(error: io::Error) -> Error {
    Error::Database(format!("cannot flush the write-ahead log: {error}"))
}
