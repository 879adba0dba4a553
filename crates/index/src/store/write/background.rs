//! A connection that can write on a thread of its own, while the ledger goes on.

use super::Job;
use crate::{Error, Result, store::sql::Connection};
use std::{
    mem,
    thread::{self, JoinHandle},
};

pub(super) enum BackgroundConnection {
    Idle(Box<dyn Connection>),
    Writing(JoinHandle<Result<Box<dyn Connection>>>),
    /// A job failed, and the connection was closed with its transaction undone.
    Failed,
}

impl BackgroundConnection {
    /// Waits for the last job, and starts this one.
    pub(super) fn start(&mut self, job: Job) -> Result<()> {
        let mut db = self.take()?;
        let thread = thread::Builder::new().name("store".into()).spawn(move || {
            job(&mut *db)?;
            Ok(db)
        });
        *self = Self::Writing(thread.map_err(|error| Error::Database(format!("cannot start a thread: {error}")))?);
        Ok(())
    }

    pub(super) fn is_busy(&self) -> bool {
        matches!(self, Self::Writing(thread) if !thread.is_finished())
    }

    /// Waits for the last job, and gives the connection.
    pub(super) fn wait(&mut self) -> Result<&mut dyn Connection> {
        *self = Self::Idle(self.take()?);
        match self {
            Self::Idle(db) => Ok(&mut **db),
            _ => Err(failed()),
        }
    }

    fn take(&mut self) -> Result<Box<dyn Connection>> {
        match mem::replace(self, Self::Failed) {
            Self::Idle(db) => Ok(db),
            Self::Writing(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Self::Failed => Err(failed()),
        }
    }
}

fn failed() -> Error {
    Error::Database("an earlier write failed".into())
}
