//! Reading. Everything is read through a [`Snapshot`], which sees one committed block.

mod filter;
mod lineage;
mod page;
mod snapshot;

pub use filter::parse_integer;
pub use lineage::{Lineage, Relative, Way};
pub use page::{DEFAULT_LIMIT, Direction, ListQuery, MAX_LIMIT, Page};
pub use snapshot::{Collection, Snapshot};

use super::{
    Deployment, Location, meta,
    sql::{Connection, Role},
};
use crate::{Error, Result};
use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

/// Opens snapshots of a database, and keeps their connections for the next. Its calls block.
#[derive(Clone)]
pub struct Reader {
    location: Arc<Location>,
    idle: Arc<Mutex<Vec<Session>>>,
}

struct Session {
    db: Box<dyn Connection>,
    deployment: Deployment,
}

impl Reader {
    /// Connects only when first read, so the database need not exist yet.
    pub fn new(location: Location) -> Self {
        Self { location: Arc::new(location), idle: Arc::default() }
    }

    /// The database as it is now. Reads fail once `time_limit` has passed.
    pub fn snapshot(&self, time_limit: Option<Duration>) -> Result<Snapshot> {
        let deadline = time_limit.map(|limit| Instant::now() + limit);
        // An idle connection may have been closed by the server.
        while let Some(mut session) = self.take_idle() {
            if session.db.begin_snapshot(deadline).is_ok() {
                return Ok(Snapshot::new(self.clone(), session, deadline));
            }
        }
        let mut db = self.location.connect(Role::Reader)?;
        db.begin_snapshot(deadline)?;
        let deployment =
            meta::inspect(&mut *db, &self.location)?.ok_or_else(|| Error::NoIndex(self.location.to_string()))?;
        Ok(Snapshot::new(self.clone(), Session { db, deployment }, deadline))
    }

    fn take_idle(&self) -> Option<Session> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    fn give_back(&self, mut session: Session) {
        if session.db.script("ROLLBACK").is_ok() {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(session);
        }
    }
}
