//! The open connections of the process: their cap, their time limits, and what is told of those that we close.

use super::{Connection, Policy, connection::Phase};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::ConstGauge};
use std::{
    collections::BTreeMap,
    net::IpAddr,
    pin::pin,
    sync::{
        Arc, LazyLock, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};
use tokio::sync::Notify;

/// Each costs up to 20 kB that the memory budget does not count.
const MAX_CONNECTIONS: u64 = 2_048;
/// For the database, the nodes, and connections that are being closed.
const RESERVED_FILES: u64 = 160;
/// Connections that are shed take a moment to close. Accepting waits while there are more of them than this.
const MOST_CLOSING: usize = 16;
/// A request that has taken less is kept in preference to a subscription.
const ORDINARY_REQUEST: Duration = Duration::from_millis(500);
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const WARNING_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::new);

/// Why we closed a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Idle,
    SlowRequest,
    SlowReader,
    Cap,
    Memory,
}

/// The labels in `/metrics`, in the order of [`Reason`].
const REASON_NAMES: [&str; 5] = ["idle", "slow_request", "slow_reader", "cap", "memory"];

pub(crate) struct Registry {
    cap: usize,
    next_id: AtomicU64,
    open: Mutex<BTreeMap<u64, Arc<Connection>>>,
    removals: Notify,
    closed: [AtomicU64; REASON_NAMES.len()],
    /// For the cap and for memory: the count at the last warning, and its time.
    warnings: Mutex<[(u64, Option<Instant>); 2]>,
}

impl Registry {
    fn new() -> Self {
        let files = raise_file_limit(MAX_CONNECTIONS + RESERVED_FILES);
        let cap = MAX_CONNECTIONS.min(files - RESERVED_FILES.min(files / 2));
        Self {
            cap: usize::try_from(cap).expect("the cap is small"),
            next_id: AtomicU64::new(0),
            open: Mutex::default(),
            removals: Notify::new(),
            closed: Default::default(),
            warnings: Mutex::default(),
        }
    }

    fn open(&self) -> MutexGuard<'_, BTreeMap<u64, Arc<Connection>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn all(&self) -> Vec<Arc<Connection>> {
        self.open().values().cloned().collect()
    }

    pub(super) fn add(&self, peer: IpAddr, policy: Arc<Policy>) -> Arc<Connection> {
        let connection = Arc::new(Connection::new(self.next_id.fetch_add(1, Relaxed), peer, policy));
        self.open().insert(connection.id, Arc::clone(&connection));
        connection
    }

    pub(super) fn remove(&self, connection: &Connection) {
        self.open().remove(&connection.id);
        self.removals.notify_waiters();
    }

    pub(super) fn count(&self, reason: Reason) {
        self.closed[reason as usize].fetch_add(1, Relaxed);
    }

    /// Makes way for a newcomer, which is never refused.
    pub(super) async fn keep_within_cap(&self) {
        if self.open().len() > self.cap {
            self.shed_if_more_than(self.cap);
        }
        loop {
            let removal = pin!(self.removals.notified());
            if self.open().len() <= self.cap + MOST_CLOSING {
                return;
            }
            // A dev chain's WebSocket closes only after its running call.
            if tokio::time::timeout(SWEEP_INTERVAL, removal).await.is_err() {
                return;
            }
        }
    }

    pub(super) fn shed_one(&self) {
        self.shed_if_more_than(0);
    }

    /// Closes the connection that has kept us waiting longest in mid-transfer, or else the idlest, or else the one with
    /// the longest request or the newest subscription. A small group is passed over, or each newcomer would be the next.
    fn shed_if_more_than(&self, most: usize) {
        let now = Instant::now();
        let open = self.open();
        let [mut in_transfer, mut idle, mut in_use] = [const { Vec::new() }; 3];
        for connection in open.values() {
            let state = connection.state();
            let lag = state.sending.map_or(Duration::ZERO, |sending| sending.lag(now));
            let time = state.time_in_phase(now);
            match state.phase {
                _ if state.is_closed => {}
                Phase::ReceivingHead => in_transfer.push((time, connection)),
                Phase::ReceivingBody => in_transfer.push((state.receiving.lag(now), connection)),
                Phase::Answering => in_transfer.push((lag, connection)),
                Phase::Idle | Phase::IdleWebSocket => idle.push((time, connection)),
                Phase::Working => in_use.push((time, connection)),
                Phase::WebSocket => in_use.push((lag + ORDINARY_REQUEST, connection)),
            }
        }
        let count = in_transfer.len() + idle.len() + in_use.len();
        let group = [in_transfer, idle, in_use].into_iter().find(|group| count > most && 8 * group.len() >= count);
        // Among equals this takes the last, which is the newest.
        if let Some((_, connection)) = group.into_iter().flatten().max_by_key(|(time, _)| *time) {
            connection.close_for(Reason::Cap);
        }
    }

    /// Closes the connections that are past a time limit.
    pub(super) async fn sweep_forever(&self) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            let now = Instant::now();
            for connection in self.all() {
                if let Some(reason) = connection.overdue(now) {
                    connection.close_for(reason);
                }
            }
            self.warn(now);
        }
    }

    fn warn(&self, now: Instant) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        for (reason, (told, told_at)) in [Reason::Cap, Reason::Memory].into_iter().zip(warnings.iter_mut()) {
            let total = self.closed[reason as usize].load(Relaxed);
            if total == *told || told_at.is_some_and(|at| now < at + WARNING_INTERVAL) {
                continue;
            }
            let closed = total - *told;
            if reason == Reason::Cap {
                tracing::warn!(closed, most = self.cap, "too many connections are open, so the idlest are closed");
            } else {
                tracing::warn!(closed, "requests and answers hold too much memory, so the slowest clients are dropped");
            }
            (*told, *told_at) = (total, Some(now));
        }
    }

    pub(crate) fn register_metrics(&self, metrics: &mut prometheus_client::registry::Registry) {
        let gauges = [
            ("connections", "Open connections", self.open().len()),
            ("connections_limit", "The most connections that stay open", self.cap),
            ("buffered_bytes", "Memory held by requests, answers and subscriptions", self.bytes_held()),
        ];
        for (name, help, value) in gauges {
            metrics.register(name, help, ConstGauge::new(value as u64));
        }
        let closed = Family::<[(&str, &str); 1], Counter>::default();
        for (name, count) in REASON_NAMES.into_iter().zip(&self.closed) {
            closed.get_or_create(&[("reason", name)]).inc_by(count.load(Relaxed));
        }
        metrics.register("connections_dropped", "Connections that the server closed, by the limit behind it", closed);
    }
}

/// Raises the soft limit on open files towards `wanted`, and gives the limit.
#[cfg(unix)]
fn raise_file_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let present = limit.current.unwrap_or(u64::MAX);
    let raised = wanted.min(limit.maximum.unwrap_or(u64::MAX));
    let is_raised = raised > present && setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit }).is_ok();
    if is_raised { raised } else { present }
}

#[cfg(not(unix))]
fn raise_file_limit(wanted: u64) -> u64 {
    wanted
}
