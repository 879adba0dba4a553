mod files;
mod flusher;
mod writing;

pub(crate) use files::Stamp;

use super::{Connect, Connection, Dialect, Encode, LOCK_PATIENCE, Role, too_slow};
use crate::{
    Error, Refusal, Result,
    store::{Columns, Deadline, Table, Value},
};
use files::Files;
use flusher::Flusher;
use rusqlite::{
    ErrorCode, ToSql,
    config::DbConfig,
    params_from_iter,
    types::{Assign, ValueRef},
};
use std::{path::Path, thread, time::Duration};

/// How often a writer tries again for a lock that another connection holds.
const LOCK_POLL: Duration = Duration::from_millis(10);

#[cfg(test)]
thread_local! {
    /// Instructions that this thread's queries have run, which measure work without a clock.
    pub(crate) static STEPS: std::cell::Cell<i32> = const { std::cell::Cell::new(0) };
}

pub(crate) struct Sqlite {
    /// Only a writer has one. It is dropped first, since the last connection to close removes the log.
    flusher: Option<Flusher>,
    connection: rusqlite::Connection,
    files: Files,
}

impl Sqlite {
    /// A writer's statements end at the deadline. A reader's go by that of their snapshot.
    pub(in crate::store) fn open(path: &Path, role: Role, deadline: &Deadline) -> Result<Self> {
        let no_database = || Error::from(Refusal::NotADatabase { location: path.display().to_string() });
        if path.is_dir() {
            return Err(no_database());
        }
        let settings = match role {
            Role::Reader => "PRAGMA query_only = ON; SELECT count(*) FROM sqlite_schema",
            // A sync mostly appends, so a page cache that fits the processor's is fastest. An insert of many rows
            // copies the pages that it changes to a journal, which `temp_store` keeps off the disk. Until the indexes are
            // built, the log may grow long, and the flusher folds it into the database.
            Role::Writer => {
                "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                 PRAGMA cache_size = -2000; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864;
                 PRAGMA wal_autocheckpoint = 8000"
            }
        };
        let prepare = |connection: &mut rusqlite::Connection| {
            connection.set_prepared_statement_cache_capacity(64);
            // Otherwise a statement that could use a partial index is compiled again whenever a value is bound.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, role == Role::Reader)?;
            match role {
                Role::Reader => connection.busy_timeout(LOCK_PATIENCE)?,
                Role::Writer => obey(connection, deadline)?,
            }
            connection.execute_batch(settings)
        };
        match files::open(path, role, prepare) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Err(no_database()),
            Err(error) => Err(error.into()),
            Ok((connection, files)) => {
                let flusher = (role == Role::Writer).then(|| Flusher::open(path)).transpose()?;
                Ok(Self { flusher, connection, files })
            }
        }
    }
}

/// Ends a connection's statements, and its waits for a lock, once the deadline has passed.
fn obey(connection: &mut rusqlite::Connection, deadline: &Deadline) -> rusqlite::Result<()> {
    let (working, waiting) = (deadline.clone(), deadline.clone());
    connection.progress_handler(100_000, Some(move || working.has_passed()))?;
    connection.busy_handler(Some(move |tries: i32| {
        thread::sleep(LOCK_POLL);
        LOCK_POLL * tries.unsigned_abs() < LOCK_PATIENCE && !waiting.has_passed()
    }))
}

impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let width = statement.column_count();
        let rows = statement.query_map(params_from_iter(parameters), |row| {
            let mut values = Vec::with_capacity(width);
            for index in 0..width {
                values.push(match row.get_ref(index)? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(number) => Value::Int(number),
                    ValueRef::Real(number) => Value::Text(number.to_string()),
                    // The lossy conversion is slower, even where nothing is lost.
                    ValueRef::Text(text) => Value::Text(
                        str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text).into(), String::from),
                    ),
                    ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
                });
            }
            Ok(values)
        })?;
        let rows = rows.collect::<Result<_, _>>();
        self.files.confirm_read()?;
        let rows = rows?;
        #[cfg(test)]
        STEPS.set(STEPS.get() + statement.reset_status(rusqlite::StatementStatus::VmStep));
        Ok(rows)
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()> {
        writing::insert(&self.connection, table, count, encode)?;
        self.flusher.as_mut().map_or(Ok(()), |flusher| flusher.note_rows(count))
    }

    fn update(&mut self, table: &Table, columns: Columns, count: usize, encode: Encode<'_>) -> Result<()> {
        writing::update(&self.connection, table, columns, count, encode)?;
        self.flusher.as_mut().map_or(Ok(()), |flusher| flusher.note_rows(count))
    }

    fn build_indexes(&mut self, tables: &[&Table], _: Connect<'_>) -> Result<()> {
        writing::build_indexes(&self.connection, self.flusher.as_mut(), tables)
    }

    fn table_names(&mut self) -> Result<Vec<String>> {
        let rows = self.query("SELECT name FROM sqlite_schema WHERE type = 'table'", &[])?;
        rows.iter().map(|row| row[0].read()).collect()
    }

    fn try_lock(&mut self) -> Result<bool> {
        // `Location::lock_file` has already refused any second writer.
        Ok(true)
    }

    fn is_current(&mut self) -> Result<bool> {
        self.files.is_current(&self.connection)
    }

    fn begin_snapshot(&mut self, deadline: &Deadline, first_query: &str) -> Result<Option<Value>> {
        let deadline = deadline.clone();
        self.connection.progress_handler(10_000, Some(move || deadline.has_passed()))?;
        self.query("BEGIN", &[])?;
        Ok(self.query(first_query, &[])?.into_iter().flatten().next())
    }

    fn end_snapshot(&mut self) -> Result<()> {
        self.query("ROLLBACK", &[]).map(drop)
    }

    fn begin_migration(&mut self) -> Result<()> {
        // A snapshot keeps the tables as they were, so readers need not wait.
        self.script("BEGIN IMMEDIATE")
    }
}

impl ToSql for Value {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Null => parameter.assign_null(),
            Self::Int(number) => parameter.assign_int(*number),
            Self::Text(text) => parameter.assign_transient_text(text),
            Self::Bytes(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => too_slow(),
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::damaged(error),
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                Self::database_setup(format!("{error}; check the permissions of the file and its directory"))
            }
            _ => Self::Database(error.to_string()),
        }
    }
}
