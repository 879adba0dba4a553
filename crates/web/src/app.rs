use crate::{
    failure::Failure,
    graphql,
    metrics::QueryCounters,
    readers::{Lane, Readers},
};
use async_graphql::dynamic::Schema;
use shapes_index::{
    Status,
    store::{Reader, Snapshot},
};
use std::sync::Arc;
use tokio::sync::watch;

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
    pub(crate) readers: Arc<Readers>,
}

impl App {
    pub(crate) fn start(options: Options) -> Arc<Self> {
        let app = Arc::new(Self {
            options,
            schema: graphql::schema(),
            counters: QueryCounters::default(),
            changes: graphql::Changes::default(),
            readers: Readers::start(),
        });
        tokio::spawn(graphql::announce_changes(Arc::downgrade(&app)));
        app
    }

    /// Runs a job on one snapshot, on a thread that may block. A job that makes way for others runs again, on a new one.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        job: impl FnMut(&mut Snapshot) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        self.read_in(Lane::Quick, job).await
    }

    /// Runs one of the server's own small reads, which no client's request can hold up.
    pub(crate) async fn read_vital<T: Send + 'static>(
        &self,
        job: impl FnMut(&mut Snapshot) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        self.read_in(Lane::Vital, job).await
    }

    async fn read_in<T: Send + 'static>(
        &self,
        lane: Lane,
        mut job: impl FnMut(&mut Snapshot) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let reader = self.options.reader.clone();
        self.readers.run(lane, move |deadline| job(&mut reader.snapshot_until(deadline.clone())?)).await
    }
}
