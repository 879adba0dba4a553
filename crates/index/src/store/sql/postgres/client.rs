//! The asynchronous driver, behind calls that block.

use crate::{
    Error, Result,
    store::{Deadline, sql::too_slow},
};
use shapes_rpc::with_causes;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    runtime::{Builder, Runtime},
};
use tokio_postgres::error::SqlState;

/// The driver's runtime has no thread of its own. It runs only during a call, on the caller's thread.
pub(super) struct Client {
    /// Taken only when dropped.
    runtime: Option<Runtime>,
    driver: tokio_postgres::Client,
    pub(super) deadline: Deadline,
}

impl Client {
    pub(super) fn connect<S, T>(
        connecting: impl Future<
            Output = Result<(tokio_postgres::Client, tokio_postgres::Connection<S, T>), tokio_postgres::Error>,
        >,
    ) -> Result<Result<Self, tokio_postgres::Error>>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
        T: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Database(format!("cannot open a connection: {error}")))?;
        Ok(runtime.block_on(connecting).map(|(driver, connection)| {
            runtime.spawn(connection);
            Self { runtime: Some(runtime), driver, deadline: Deadline::never() }
        }))
    }

    /// Every exchange with the server goes through here. Requests that the job awaits together share a round trip.
    pub(super) fn run<T>(&mut self, job: impl AsyncFnOnce(&tokio_postgres::Client) -> Result<T>) -> Result<T> {
        if self.deadline.has_passed() {
            return Err(too_slow());
        }
        self.runtime.as_ref().expect("the runtime is present until dropped").block_on(job(&self.driver))
    }
}

impl Drop for Client {
    /// A runtime's own drop blocks, which is not allowed inside an async task.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::QUERY_CANCELED) if with_causes(&error).contains("timeout") => too_slow(),
            Some(&SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            Some(&SqlState::INSUFFICIENT_PRIVILEGE | &SqlState::INVALID_SCHEMA_NAME) => {
                Self::database_setup(format!("{}; the role needs a schema that it may use", with_causes(&error)))
            }
            _ => Self::Database(with_causes(&error)),
        }
    }
}
