use crate::{Error, Result, store::Deadline};
use std::time::Duration;
use tokio::{runtime::Handle, sync::watch};

/// How long a sync that is told to stop has for its last commit.
const LAST_WRITES: Duration = Duration::from_secs(2);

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

    pub(super) fn is_stopping(&self) -> bool {
        *self.stop.borrow()
    }

    /// A deadline for the database's work, which passes a moment after the process begins to shut down.
    pub(super) fn deadline(&self) -> Deadline {
        let deadline = Deadline::never();
        let (mut stop, cancelled) = (self.stop.clone(), deadline.clone());
        self.runtime.spawn(async move {
            if stop.wait_for(|stop| *stop).await.is_ok() {
                tokio::time::sleep(LAST_WRITES).await;
                cancelled.cancel();
            }
        });
        deadline
    }

    pub(super) fn sleep(&mut self, duration: Duration) -> Result<()> {
        self.wait(std::future::pending::<()>(), duration).map(drop)
    }
}
