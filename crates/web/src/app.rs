use crate::{failure::Failure, graphql, metrics::QueryCounters};
use async_graphql::dynamic::Schema;
use axum::http::StatusCode;
use shapes_index::{
    Status,
    store::{Reader, Snapshot},
};
use std::{sync::Arc, time::Duration};
use tokio::sync::{Semaphore, watch};

/// Each read has a thread and a connection of its own, so a slow one holds up no other.
const READS_AT_ONCE: usize = 16;
/// How long a read may take, and also how long it may wait for its turn.
pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(10);

/// What to serve, and how.
pub struct Options {
    /// The database.
    pub reader: Reader,
    /// The status of an indexer in this process. Without it, the stored status is served.
    pub indexer: Option<watch::Receiver<Status>>,
    /// A node on this machine. If it is a dev chain, the workbench offers its test accounts.
    pub local_node: Option<String>,
    /// The key in `_meta.status` and `/status`.
    pub chain_name: String,
    /// A token that requests for data must carry.
    pub bearer_token: Option<String>,
}

pub(crate) struct App {
    pub(crate) options: Options,
    pub(crate) schema: Schema,
    pub(crate) counters: QueryCounters,
    pub(crate) changes: graphql::Changes,
    reads: Arc<Semaphore>,
}

impl App {
    pub(crate) fn start(options: Options) -> Arc<Self> {
        let app = Arc::new(Self {
            options,
            schema: graphql::schema(),
            counters: QueryCounters::default(),
            changes: graphql::Changes::default(),
            reads: Arc::new(Semaphore::new(READS_AT_ONCE)),
        });
        tokio::spawn(graphql::announce_changes(Arc::downgrade(&app)));
        app
    }

    /// Runs a job on one snapshot, on a thread that may block.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Snapshot) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let reader = self.options.reader.clone();
        self.run_blocking(move || job(&mut reader.snapshot(Some(TIME_LIMIT))?)).await
    }

    /// Runs a job on a thread that may block, once it is its turn. The job opens a snapshot only if it needs one.
    pub(crate) async fn run_blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let Ok(Ok(permit)) = tokio::time::timeout(TIME_LIMIT, Arc::clone(&self.reads).acquire_owned()).await else {
            return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the server is too busy; try again"));
        };
        let outcome = tokio::task::spawn_blocking(move || {
            // The turn lasts until the job ends, even if its client has gone.
            let _turn = permit;
            job()
        })
        .await;
        outcome.unwrap_or_else(|_| {
            Err(Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log says why"))
        })
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot, Failure> {
        Ok(self.options.reader.snapshot(Some(TIME_LIMIT))?)
    }
}
