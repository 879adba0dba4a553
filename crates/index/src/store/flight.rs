//! A commit that runs on a thread of its own, while the ledger goes on with later blocks.

use super::{batch::Batch, sql::Connection};
use crate::{Error, Result};
use std::{
    sync::Arc,
    thread::{self, JoinHandle},
};

type Landing = (Box<dyn Connection>, Result<()>);

/// It has the writer's connection until it lands.
pub(super) struct Flight {
    pub(super) batch: Arc<Batch>,
    thread: JoinHandle<Landing>,
}

impl Flight {
    pub(super) fn start(mut db: Box<dyn Connection>, batch: Batch) -> Result<Self> {
        let batch = Arc::new(batch);
        let shared = Arc::clone(&batch);
        let thread = thread::Builder::new().name("commit".into()).spawn(move || {
            let outcome = shared.commit(&mut *db);
            (db, outcome)
        });
        Ok(Self { batch, thread: thread.map_err(|error| Error::Database(format!("cannot start a thread: {error}")))? })
    }

    pub(super) fn land(self) -> Result<(Box<dyn Connection>, Arc<Batch>)> {
        let (db, outcome) = self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        outcome.map(|()| (db, self.batch))
    }
}
