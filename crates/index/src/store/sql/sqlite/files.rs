//! The files of a SQLite database: how to open them, and whether they are still the ones that were opened.
//!
//! SQLite notices neither a file that is deleted or replaced under it, nor one that is overwritten.

use crate::{Error, Refusal, Result, store::sql::Role};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, config::DbConfig};
use std::{
    fs::{self, Metadata},
    path::{Path, PathBuf},
    time::SystemTime,
};

/// A database's files, as they were when a connection opened them.
pub(super) struct Files {
    /// As it was given, perhaps through a link.
    path: PathBuf,
    access: Access,
    main: Option<Stamp>,
    /// The write-ahead log, and its index in shared memory.
    log: Sidecar,
    log_index: Sidecar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Writer,
    Reader,
    /// A reader that may not create the log's index, through which it would hold a writer back.
    UnseenReader,
}

struct Sidecar {
    path: PathBuf,
    stamp: Option<Stamp>,
}

/// What changes when a file is written to or replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// No other file can have it while this one is open.
    identity: (u64, u64),
    length: u64,
    modified: Option<SystemTime>,
}

/// Opens a database, and sets its connection up with `prepare`.
pub(super) fn open(
    path: &Path,
    role: Role,
    prepare: impl Fn(&mut Connection) -> rusqlite::Result<()>,
) -> rusqlite::Result<(Connection, Files)> {
    let before = Files::at(path, Access::UnseenReader);
    if role == Role::Writer && before.main.is_none() {
        // A server may still have the index of a deleted database's log open, and SQLite would then share it.
        before.remove_sidecars();
    }
    // A reader may write too, so that the last one to close folds the write-ahead log back into the file.
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    flags.set(OpenFlags::SQLITE_OPEN_CREATE, role == Role::Writer);
    // Without this a path such as `file:x` would be read as a URI.
    let mut connection = Connection::open_with_flags(Path::new(".").join(path), flags)?;
    let has_sidecars = before.log.stamp.is_some() && before.log_index.stamp.is_some();
    let may_go_unseen = role == Role::Reader && !has_sidecars && !beside(path, "-journal").exists();
    // SQLite would give new sidecars the database's permissions, and those would keep the next writer out.
    if !(may_go_unseen && connection.is_readonly(MAIN_DB)?) {
        let is_denied = |error: &rusqlite::Error| {
            matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
        };
        // SQLite opens the log with the first read.
        match prepare(&mut connection).and_then(|()| connection.execute_batch("PRAGMA schema_version")) {
            Err(error) if may_go_unseen && is_denied(&error) => {}
            Err(error) => return Err(error),
            Ok(()) => {
                let after = Files::at(path, if role == Role::Writer { Access::Writer } else { Access::Reader });
                return Ok((connection, Files { main: before.main.or(after.main), ..after }));
            }
        }
    }
    drop(connection);
    let mut connection = open_unseen(path, before.log.stamp.is_some_and(|log| log.length > 0))?;
    prepare(&mut connection)?;
    Ok((connection, before))
}

/// Opens a database without locks, and without making any file.
fn open_unseen(path: &Path, has_log: bool) -> rusqlite::Result<Connection> {
    // An immutable database ignores its log. In exclusive mode SQLite reads the log, and keeps its index on the heap.
    let parameters = if has_log { "vfs=unix-none" } else { "immutable=1" };
    let uri = format!("file:{}?{parameters}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    Ok(connection)
}

impl Files {
    fn at(path: &Path, access: Access) -> Self {
        let [log, log_index] = ["-wal", "-shm"].map(|suffix| {
            let path = beside(path, suffix);
            Sidecar { stamp: Stamp::of(&path), path }
        });
        Self { path: path.into(), access, main: Stamp::of(path), log, log_index }
    }

    /// Must follow every read. A writer that does not know of a reader may have changed the pages under it.
    pub(super) fn confirm_read(&self) -> Result<()> {
        if self.access == Access::UnseenReader && Stamp::of(&self.path) != self.main {
            return Err(Error::Database("a writer changed it during a read that could take no lock; try again".into()));
        }
        Ok(())
    }

    /// See [`super::Connection::is_current`].
    pub(super) fn is_current(&self, connection: &Connection) -> Result<bool> {
        let outcome = self.compare(connection);
        if !matches!(outcome, Ok(true)) {
            // The file and the log may no longer belong together.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        }
        outcome
    }

    fn compare(&self, connection: &Connection) -> Result<bool> {
        let main = Stamp::of(&self.path);
        let is_emptied = main.is_some_and(|main| main.length == 0);
        if identity(main) != identity(self.main) {
            return self.leave(connection, main.is_some()).map(|()| false);
        }
        if is_emptied && self.access != Access::Writer {
            tracing::warn!("{} was emptied while in use; it must be restored, or indexed again", self.path.display());
        }
        match self.access {
            // A checkpoint cannot be told from an overwritten file, whose old pages must not stay in the cache.
            Access::Reader => Ok(main == self.main && self.log.is_in_place()),
            Access::UnseenReader => {
                Ok(main == self.main && Stamp::of(&self.log.path) == self.log.stamp && self.log_index.is_in_place())
            }
            Access::Writer if is_emptied => Err(Error::damaged("its file was emptied")),
            Access::Writer if self.log.is_in_place() && self.log_index.is_in_place() => Ok(true),
            Access::Writer => {
                fold_log(connection);
                let path = self.path.display();
                Err(Error::database_setup(format!(
                    "the -wal or -shm file of {path} was deleted while in use; start again"
                )))
            }
        }
    }

    /// Gives up a file that is no longer at its path. SQLite would apply its log to whichever file is there now.
    fn leave(&self, connection: &Connection, is_replaced: bool) -> Result<()> {
        let now = Self::at(&self.path, self.access);
        let has_our_log = self.log.stamp.is_some() && identity(now.log.stamp) == identity(self.log.stamp);
        if has_our_log && self.access == Access::Writer {
            // The file may only have been renamed, and is whole without its log after this.
            fold_log(connection);
            now.remove_sidecars();
        } else if has_our_log && is_replaced && now.log.stamp.is_some_and(|log| log.length > 0) {
            return Err(Refusal::StaleLog { location: self.path.display().to_string() }.into());
        }
        if is_replaced {
            tracing::warn!("{} was replaced while in use; going on with the new file", self.path.display());
        } else {
            tracing::warn!("{} was deleted while in use; it must be restored, or indexed again", self.path.display());
        }
        Ok(())
    }

    /// Only the holder of the writer's lock may do this.
    fn remove_sidecars(&self) {
        for sidecar in [&self.log_index, &self.log] {
            drop(fs::remove_file(&sidecar.path));
        }
    }
}

/// Moves what the log holds into the file that the connection has open, as far as it can.
fn fold_log(connection: &Connection) {
    drop(connection.execute_batch("PRAGMA wal_checkpoint(FULL)"));
}

/// SQLite follows links before it names a sidecar.
pub(super) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.into()).into_os_string();
    name.push(suffix);
    name.into()
}

impl Sidecar {
    fn is_in_place(&self) -> bool {
        identity(Stamp::of(&self.path)) == identity(self.stamp)
    }
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        Some(Self { identity: device_and_inode(&file), length: file.len(), modified: file.modified().ok() })
    }
}

fn identity(stamp: Option<Stamp>) -> Option<(u64, u64)> {
    stamp.map(|stamp| stamp.identity)
}

#[cfg(unix)]
fn device_and_inode(file: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    (file.dev(), file.ino())
}

/// Elsewhere a file that is open cannot be replaced.
#[cfg(not(unix))]
fn device_and_inode(_: &Metadata) -> (u64, u64) {
    (0, 0)
}
