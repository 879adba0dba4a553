use super::Snapshot;
use crate::{
    Error, Result,
    store::{
        Deadline, Deployment, Location, Schema, format,
        sql::{Connection, Dialect, Role},
    },
};
use std::{
    sync::{Arc, Mutex, PoisonError, Weak},
    thread,
    time::Duration,
};

const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(10);
const CONNECTION_POLL: Duration = Duration::from_millis(2);

/// Opens snapshots of a database, and keeps their connections for the next. Its calls block.
#[derive(Clone)]
pub struct Reader {
    location: Arc<Location>,
    schema: &'static Schema,
    idle: Arc<Mutex<Vec<PooledConnection>>>,
    /// Each open connection has a weak reference to it.
    tally: Arc<()>,
}

/// A connection, and the deployment that it found in the database.
pub(super) struct PooledConnection {
    pub(super) db: Box<dyn Connection>,
    pub(super) deployment: Deployment,
    /// The format that its last snapshot found.
    pub(super) format: u32,
    _tally: Weak<()>,
}

impl Reader {
    pub(crate) fn with_schema(location: Location, schema: &'static Schema) -> Self {
        Self { location: Arc::new(location), schema, idle: Arc::default(), tally: Arc::default() }
    }

    /// The database as it is now. Reads fail once `time_limit` has passed.
    pub fn snapshot(&self, time_limit: Option<Duration>) -> Result<Snapshot> {
        self.snapshot_until(time_limit.map_or_else(Deadline::never, Deadline::after))
    }

    /// The database as it is now. Reads fail once the deadline has passed.
    pub fn snapshot_until(&self, deadline: Deadline) -> Result<Snapshot> {
        deadline.check()?;
        if let Some(snapshot) = self.on_idle_connection(&deadline)? {
            return Ok(snapshot);
        }
        let mut db = match self.location.connect_until(Role::Reader, &deadline) {
            Err(error @ Error::Database(_)) => return self.on_next_free_connection(&deadline)?.ok_or(error),
            outcome => outcome?,
        };
        if !format::has_index(&mut *db, self.schema, &self.location)? {
            return Err(Error::NoIndex(self.location.to_string()));
        }
        let format = format::begin_snapshot(&mut *db, self.schema, &self.location, &deadline)?;
        let deployment = format::deployment(&mut *db)?;
        let connection = PooledConnection { db, deployment, format, _tally: Arc::downgrade(&self.tally) };
        Ok(Snapshot::new(self.clone(), connection, format, deadline))
    }

    /// A server may allow no further connection, so this waits for one that is in use, as long as there is any.
    fn on_next_free_connection(&self, deadline: &Deadline) -> Result<Option<Snapshot>> {
        let patience = Deadline::after(WAIT_FOR_CONNECTION);
        while Arc::weak_count(&self.tally) > 0 && !patience.has_passed() {
            deadline.check()?;
            if let Some(snapshot) = self.on_idle_connection(deadline)? {
                return Ok(Some(snapshot));
            }
            thread::sleep(CONNECTION_POLL);
        }
        Ok(None)
    }

    fn on_idle_connection(&self, deadline: &Deadline) -> Result<Option<Snapshot>> {
        while let Some(mut connection) = self.take_idle() {
            match connection.db.is_current() {
                Ok(true) => {}
                Ok(false) => continue,
                Err(error) => {
                    // Only this connection can tell when it is safe to open another.
                    self.keep_idle(connection);
                    return Err(error);
                }
            }
            match format::begin_snapshot(&mut *connection.db, self.schema, &self.location, deadline) {
                Ok(format) => return Ok(Some(Snapshot::new(self.clone(), connection, format, deadline.clone()))),
                // An idle connection may have been closed by the server.
                Err(Error::Database(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// A snapshot and the outcome of its first read, which share a server's round trip. If the connection or the format
    /// turns out to have changed, the read is run again on another snapshot.
    pub fn snapshot_and_read<T>(
        &self,
        deadline: &Deadline,
        mut read: impl FnMut(&mut Snapshot) -> Result<T>,
    ) -> Result<(Snapshot, Result<T>)> {
        let deferred =
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop_if(|idle| idle.db.defer_snapshot(deadline));
        if let Some(mut connection) = deferred
            && connection.db.is_current()?
        {
            let format = connection.format;
            let mut snapshot = Snapshot::new(self.clone(), connection, format, deadline.clone());
            let outcome = read(&mut snapshot);
            if snapshot.is_confirmed() {
                return Ok((snapshot, outcome));
            }
        }
        let mut snapshot = self.snapshot_until(deadline.clone())?;
        let outcome = read(&mut snapshot);
        Ok((snapshot, outcome))
    }

    /// Reads every page of a SQLite file, and fails if one is damaged. A server looks after its own pages.
    pub fn check_integrity(&self) -> Result<()> {
        let mut snapshot = self.snapshot(None)?;
        let db = snapshot.db()?;
        if db.dialect() == Dialect::Postgres {
            return Ok(());
        }
        match db.scalar::<String>("PRAGMA quick_check(1)", &[])? {
            Some(flaw) if flaw != "ok" => Err(Error::damaged(flaw.lines().last().unwrap_or_default())),
            _ => Ok(()),
        }
    }

    pub(super) fn schema(&self) -> &'static Schema {
        self.schema
    }

    pub(super) fn location(&self) -> &Location {
        &self.location
    }

    fn keep_idle(&self, connection: PooledConnection) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
    }

    fn take_idle(&self) -> Option<PooledConnection> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub(super) fn give_back(&self, mut connection: PooledConnection) {
        if connection.db.end_snapshot().is_ok() {
            self.keep_idle(connection);
        }
    }
}
