//! The writer's connection, which can be sent off to write on a thread of its own while the ledger goes on.

use crate::{Error, Result, store::sql::Connection};
use std::{
    mem,
    thread::{self, JoinHandle},
};

pub(super) enum Courier {
    Home(Box<dyn Connection>),
    Away(JoinHandle<Result<Box<dyn Connection>>>),
    Lost,
}

impl Courier {
    /// Waits for the last job, and starts this one.
    pub(super) fn send(&mut self, job: impl FnOnce(&mut dyn Connection) -> Result<()> + Send + 'static) -> Result<()> {
        let mut db = self.take()?;
        let thread = thread::Builder::new().name("store".into()).spawn(move || job(&mut *db).map(|()| db));
        *self = Self::Away(thread.map_err(|error| Error::Database(format!("cannot start a thread: {error}")))?);
        Ok(())
    }

    pub(super) fn is_busy(&self) -> bool {
        matches!(self, Self::Away(thread) if !thread.is_finished())
    }

    /// Waits for the last job.
    pub(super) fn connection(&mut self) -> Result<&mut dyn Connection> {
        *self = Self::Home(self.take()?);
        match self {
            Self::Home(db) => Ok(&mut **db),
            _ => Err(lost()),
        }
    }

    fn take(&mut self) -> Result<Box<dyn Connection>> {
        match mem::replace(self, Self::Lost) {
            Self::Home(db) => Ok(db),
            Self::Away(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Self::Lost => Err(lost()),
        }
    }
}

fn lost() -> Error {
    Error::Database("an earlier write failed".into())
}
