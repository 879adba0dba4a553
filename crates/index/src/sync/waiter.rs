use crate::{Error, Result};
use std::time::Duration;
use tokio::{runtime::Handle, sync::watch};

/// Blocks the sync's thread on a future. Every wait ends with [`Error::Stopped`] once the process is shutting down.
pub(super) struct Waiter {
    pub(super) runtime: Handle,
    pub(super) stop: watch::Receiver<bool>,
}

impl Waiter {
    /// `None` if the future is still pending after `patience`.
    pub(super) fn wait<T>(&mut self, future: impl Future<Output = T>, patience: Duration) -> Result<Option<T>> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = self.stop.wait_for(|stop| *stop) => Err(Error::Stopped),
                output = tokio::time::timeout(patience, future) => Ok(output.ok()),
            }
        })
    }

    pub(super) fn sleep(&mut self, duration: Duration) -> Result<()> {
        self.wait(std::future::pending::<()>(), duration).map(drop)
    }
}
