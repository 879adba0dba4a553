//! JSON-RPC in, whole and ordered blocks of logs out. Every provider's quirk ends here.

mod batch;
mod body;
mod compact;
mod discover;
mod endpoint;
mod fault;
mod feed;
mod filter;
mod logs;
mod lookup;
mod pacer;
mod panel;
mod provider;
mod scan;
mod search;
mod trust;
mod wire;

pub use discover::known_deployment;
pub(crate) use discover::{discover, first_mint_in};
pub use fault::{Cause, Fault, RpcError};
pub(crate) use feed::{Feed, Plan};
pub(crate) use filter::Filter;
pub(crate) use panel::{Panel, Source};
pub use provider::Provider;
pub use search::TopicLog;
pub(crate) use trust::NEAR_HEAD;
pub(crate) use wire::Header;

use tokio::task::JoinHandle;

/// A spawned task that ends when it is dropped.
struct Task<T>(JoinHandle<T>);

impl<T: Send + 'static> Task<T> {
    fn spawn(future: impl Future<Output = T> + Send + 'static) -> Self {
        Self(tokio::spawn(future))
    }

    async fn join(mut self) -> T {
        match (&mut self.0).await {
            Ok(output) => output,
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // Only a runtime that is shutting down cancels a task that we still hold.
            Err(_) => std::future::pending().await,
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

fn quantity(number: u64) -> String {
    format!("{number:#x}")
}
