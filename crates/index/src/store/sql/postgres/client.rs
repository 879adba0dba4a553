//! The asynchronous driver, behind calls that block, and that end at a deadline or when the server goes silent.

use super::{
    endpoint::{ConnectFailure, Endpoint},
    sessions::{self, Finding, History, locked},
};
use crate::{
    Error, Result,
    store::{
        Deadline,
        sql::{Role, too_slow},
    },
};
use shapes_rpc::with_causes;
use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};
use tokio::{
    runtime::{Builder, Handle, Runtime},
    task::JoinHandle,
    time::{Interval, MissedTickBehavior, interval, sleep, timeout},
};
use tokio_postgres::error::SqlState;

/// How often a waiting call looks at its deadline.
const TICK: Duration = Duration::from_millis(20);
/// A server that takes longer than this to end a cancelled statement counts as silent.
const CANCEL_LIMIT: Duration = Duration::from_secs(1);
/// After this long without a byte, a second connection asks what the first is doing. Most reads have a deadline that
/// comes sooner.
const WRITER_QUIET: Duration = Duration::from_secs(4);
const READER_QUIET: Duration = Duration::from_secs(15);
/// How often a writer tells the server that its process runs.
const KEEP_ALIVE: Duration = Duration::from_secs(3);
/// Enough to send a message whose answer is not needed.
const MOMENT: Duration = Duration::from_millis(50);

pub(super) struct Client {
    /// Shared only with a writer's keep-alive.
    link: Arc<Mutex<Link>>,
    pub(super) deadline: Deadline,
    endpoint: Arc<Endpoint>,
    role: Role,
    /// The server's name for this session.
    session: Option<String>,
    pub(super) may_hold_lock: bool,
    /// A call was given up. Its answer or its cancellation may still be under way, so no other can follow.
    is_broken: bool,
    /// Counts the times that the socket was ready.
    traffic: Arc<AtomicU64>,
    history: Arc<History>,
    silences_before: u64,
    /// The keep-alive ends when this is dropped.
    keep_alive: Option<mpsc::Sender<()>>,
}

/// The fields are dropped in this order, and the runtime then sends the driver's goodbye.
struct Link {
    driver: tokio_postgres::Client,
    /// One timer serves every call, which is cheaper than setting one for each.
    ticks: Interval,
    runtime: CallerRuntime,
}

/// It has no thread of its own, and runs only during a call, on the caller's thread.
struct CallerRuntime {
    /// Taken only when dropped.
    runtime: Option<Runtime>,
    connection: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
}

enum Interruption {
    Deadline,
    Silence,
}

impl Client {
    /// Connects to the first endpoint that takes us.
    pub(super) fn connect(
        endpoints: &[Arc<Endpoint>],
        role: Role,
        history: &Arc<History>,
        deadline: &Deadline,
    ) -> Result<Result<Self, ConnectFailure>> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(cannot_open)?;
        let mut runtime = CallerRuntime { runtime: Some(runtime), connection: None };
        let mut ticks = runtime.get().block_on(async { interval(TICK) });
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let connecting = async {
            let mut failure: Option<ConnectFailure> = None;
            for endpoint in endpoints {
                match (endpoint.connect().await, failure) {
                    (Ok(connected), _) => return Ok((Arc::clone(endpoint), connected)),
                    (Err(later), Some(earlier)) => failure = Some(earlier.and("the next host", later)),
                    (Err(first), None) => failure = Some(first),
                }
            }
            Err(failure.expect("a server has an endpoint"))
        };
        let outcome = runtime.get().block_on(async {
            tokio::select! {
                outcome = Box::pin(connecting) => Ok(outcome),
                () = passing(deadline, &mut ticks) => Err(too_slow()),
            }
        });
        let (endpoint, (driver, mut connection)) = match outcome? {
            Ok(connected) => connected,
            Err(failure) => return Ok(Err(failure)),
        };
        let traffic = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&traffic);
        runtime.connection = Some(runtime.get().spawn(poll_fn(move |context| {
            counter.fetch_add(1, Relaxed);
            Pin::new(&mut connection).poll(context)
        })));
        let mut client = Self {
            link: Arc::new(Mutex::new(Link { driver, ticks, runtime })),
            deadline: deadline.clone(),
            endpoint,
            role,
            session: None,
            may_hold_lock: false,
            is_broken: false,
            traffic,
            history: Arc::clone(history),
            silences_before: history.silences.load(Relaxed),
            keep_alive: None,
        };
        // No inquiry can find a session that has no name yet, so this has a limit of its own.
        let beginning =
            async |driver: &_| timeout(WRITER_QUIET * 2, sessions::begin(driver, role)).await.map_err(|_| silent());
        client.session = client.run(beginning)??;
        if role == Role::Writer {
            client.start_keep_alive()?;
        }
        Ok(Ok(client))
    }

    /// Every exchange with the server goes through here. Requests that the job awaits together share a round trip.
    ///
    /// Once the deadline passes, the server is told to cancel the statement, and this and every later call fail.
    pub(super) fn run<T>(&mut self, job: impl AsyncFnOnce(&tokio_postgres::Client) -> Result<T>) -> Result<T> {
        if self.deadline.has_passed() {
            return Err(too_slow());
        }
        let mut link = locked(&self.link);
        let Link { driver, ticks, runtime } = &mut *link;
        if self.is_broken || driver.is_closed() {
            return Err(Error::Database("the connection is closed".into()));
        }
        let outcome = runtime.get().block_on(async {
            let mut job = pin!(job(driver));
            tokio::select! {
                biased;
                outcome = &mut job => return Ok(outcome),
                _ = ticks.tick() => {}
            }
            tokio::select! {
                biased;
                outcome = &mut job => return Ok(outcome),
                () = passing(&self.deadline, ticks) => {}
                () = Box::pin(self.silence()) => return Err(Interruption::Silence),
            }
            let token = driver.cancel_token();
            let cancelling = Box::pin(token.cancel_query(self.endpoint.handshake()));
            let (_, ending) = tokio::join!(timeout(CANCEL_LIMIT, cancelling), timeout(CANCEL_LIMIT, job));
            Err(if ending.is_ok() { Interruption::Deadline } else { Interruption::Silence })
        });
        self.is_broken = outcome.is_err();
        outcome.unwrap_or_else(|interruption| match interruption {
            Interruption::Deadline => Err(too_slow()),
            Interruption::Silence => {
                self.history.silences.fetch_add(1, Relaxed);
                Err(silent())
            }
        })
    }

    /// Ends once nothing has arrived while two inquiries in a row found the same sign of a dead connection. A statement
    /// that the server is working on may take as long as it needs.
    async fn silence(&self) {
        let quiet = if self.role == Role::Writer { WRITER_QUIET } else { READER_QUIET };
        let mut former = Finding::Working;
        loop {
            let traffic = self.traffic.load(Relaxed);
            let is_quiet = || self.traffic.load(Relaxed) == traffic;
            sleep(quiet).await;
            let finding = if is_quiet() {
                sessions::inquire(&self.endpoint, self.session.as_deref()).await
            } else {
                Finding::Working
            };
            if finding != Finding::Working && finding == former && is_quiet() {
                return;
            }
            former = finding;
        }
    }

    /// The server ends a writer's session that is idle for a lease, as one in a long draft would be without this.
    fn start_keep_alive(&mut self) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        let link = Arc::downgrade(&self.link);
        let keep_alive = move || {
            while receiver.recv_timeout(KEEP_ALIVE) == Err(RecvTimeoutError::Timeout) {
                if let Some(link) = link.upgrade()
                    && let Ok(link) = link.try_lock()
                {
                    // Whatever fails here, the next call finds.
                    drop(link.runtime.get().block_on(async { timeout(MOMENT, link.driver.batch_execute("")).await }));
                }
            }
        };
        thread::Builder::new().name("keep-alive".into()).spawn(keep_alive).map_err(cannot_open)?;
        self.keep_alive = Some(sender);
        Ok(())
    }

    pub(super) fn history(&self) -> Arc<History> {
        Arc::clone(&self.history)
    }

    /// Whether a pool may hand this connection out again. A writer's is judged by its own calls.
    pub(super) fn is_current(&self) -> bool {
        self.role == Role::Writer || (!self.is_broken && self.history.silences.load(Relaxed) == self.silences_before)
    }
}

async fn passing(deadline: &Deadline, ticks: &mut Interval) {
    while !deadline.has_passed() {
        ticks.tick().await;
    }
}

fn silent() -> Error {
    Error::Database("the connection has gone silent".into())
}

fn cannot_open(error: std::io::Error) -> Error {
    Error::Database(format!("cannot open a connection: {error}"))
}

impl Drop for Client {
    fn drop(&mut self) {
        if self.may_hold_lock {
            *locked(&self.history.abandoned) = self.session.take();
        }
    }
}

impl CallerRuntime {
    fn get(&self) -> &Runtime {
        self.runtime.as_ref().expect("the runtime is present until dropped")
    }
}

impl Drop for CallerRuntime {
    /// Nothing may block inside an async task, not even a runtime's own drop.
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(connection) = self.connection.take().filter(|_| Handle::try_current().is_err()) {
            drop(runtime.block_on(async { timeout(MOMENT, connection).await }));
        }
        runtime.shutdown_background();
    }
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::QUERY_CANCELED) if with_causes(&error).contains("timeout") => too_slow(),
            Some(&SqlState::LOCK_NOT_AVAILABLE) => Self::Busy,
            Some(&SqlState::INSUFFICIENT_PRIVILEGE | &SqlState::INVALID_SCHEMA_NAME) => Self::database_setup(format!(
                "{}; a writer's role needs a schema that it may use, and a reader's SELECT on every table and view",
                with_causes(&error)
            )),
            _ => Self::Database(with_causes(&error)),
        }
    }
}
