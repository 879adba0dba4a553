//! The few threads on which requests read the database and build their answers.
//!
//! Each thread has a heap of its own, which keeps the size of its largest job. So there is at most one for each place
//! in the [`Schedule`], and a thread ends after a costly job or a rest.

mod demand;
mod schedule;

pub(crate) use demand::{Demand, demand};
pub(crate) use schedule::Lane;

use crate::failure::Failure;
use axum::http::StatusCode;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};
use schedule::{Schedule, TIME_LIMIT};
use shapes_index::store::Deadline;
use std::{
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};
use tokio::sync::{Notify, oneshot};

const REVIEW_INTERVAL: Duration = Duration::from_millis(10);
/// A thread ends after a job that took this long.
const LONG_JOB: Duration = Duration::from_millis(50);
const LONGEST_REST: Duration = Duration::from_secs(3);

/// Says whether it is finished.
type Job = Box<dyn FnMut(&Deadline) -> bool + Send>;

pub(crate) struct Readers {
    state: Mutex<State>,
    calls: Condvar,
    first_job: Notify,
    refused: Counter,
    abandoned: Counter,
}

struct State {
    schedule: Schedule<Job>,
    resting: usize,
    /// A thread has been woken or started, and has not yet looked for a job. When it takes one it calls the next.
    is_thread_coming: bool,
    is_under_review: bool,
}

impl Readers {
    /// Call it inside a runtime.
    pub(crate) fn start() -> Arc<Self> {
        // Twice the cores, since a read of PostgreSQL mostly waits.
        let quick_places = (2 * thread::available_parallelism().map_or(1, NonZero::get)).clamp(4, 8);
        let schedule = Schedule::new(quick_places);
        let readers = Arc::new(Self {
            state: Mutex::new(State { schedule, resting: 0, is_thread_coming: false, is_under_review: false }),
            calls: Condvar::new(),
            first_job: Notify::new(),
            refused: Counter::default(),
            abandoned: Counter::default(),
        });
        tokio::spawn(Arc::clone(&readers).review_forever());
        readers
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a job on a thread that may block. Dropping the future cancels the job's deadline.
    ///
    /// The deadline is also cancelled to make way for cheaper jobs. Then the outcome is dropped, and the job runs again.
    pub(crate) async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        lane: Lane,
        mut job: impl FnMut(&Deadline) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (sender, receiver) = oneshot::channel();
        let mut sender = Some(sender);
        let attempt = move |deadline: &Deadline| {
            let Some(waiter) = sender.take().filter(|waiter| !waiter.is_closed()) else { return true };
            let outcome = catch_unwind(AssertUnwindSafe(|| job(deadline))).unwrap_or_else(|_| {
                Err(Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log says why"))
            });
            if deadline.is_cancelled() && !waiter.is_closed() {
                sender = Some(waiter);
                return false;
            }
            drop(waiter.send(outcome));
            true
        };
        let mut waiting = Waiting { readers: self, id: Some(self.add(lane, Box::new(attempt))), receiver };
        let outcome = (&mut waiting.receiver).await;
        waiting.id = None;
        outcome.unwrap_or_else(|_| {
            self.refused.inc();
            Err(Failure::busy())
        })
    }

    fn add(self: &Arc<Self>, lane: Lane, job: Job) -> u64 {
        let mut state = self.state();
        let id = state.schedule.add(lane, job, Instant::now());
        if !state.is_under_review {
            state.is_under_review = true;
            self.first_job.notify_one();
        }
        self.call_a_thread(state);
        id
    }

    /// Wakes or starts a thread, if a job could start.
    fn call_a_thread(self: &Arc<Self>, mut state: MutexGuard<'_, State>) {
        if state.is_thread_coming || state.schedule.ready_lane().is_none() {
            return;
        }
        state.is_thread_coming = true;
        let is_any_resting = state.resting > 0;
        drop(state);
        if is_any_resting {
            return self.calls.notify_one();
        }
        let readers = Arc::clone(self);
        if thread::Builder::new().name("reader".into()).spawn(move || readers.work()).is_err() {
            // The next review tries again.
            self.state().is_thread_coming = false;
        }
    }

    fn work(self: Arc<Self>) {
        let mut state = self.state();
        state.is_thread_coming = false;
        let mut has_rested = false;
        loop {
            let started = Instant::now();
            let Some((id, mut job, deadline)) = state.schedule.start_next(started) else {
                if has_rested {
                    return;
                }
                state.resting += 1;
                let rest = self.calls.wait_timeout(state, LONGEST_REST).unwrap_or_else(PoisonError::into_inner);
                (state, has_rested) = (rest.0, rest.1.timed_out());
                state.resting -= 1;
                state.is_thread_coming = false;
                continue;
            };
            has_rested = false;
            self.call_a_thread(state);
            let is_finished = demand::run_job(&self, id, &deadline, || job(&deadline));
            let unfinished = (!is_finished).then_some(job);
            let ended = Instant::now();
            state = self.state();
            state.schedule.end(id, unfinished, ended);
            if ended > started + LONG_JOB {
                return self.call_a_thread(state);
            }
        }
    }

    async fn review_forever(self: Arc<Self>) {
        loop {
            self.first_job.notified().await;
            loop {
                tokio::time::sleep(REVIEW_INTERVAL).await;
                if !self.review() {
                    break;
                }
            }
        }
    }

    /// Says whether jobs remain.
    fn review(self: &Arc<Self>) -> bool {
        let mut state = self.state();
        let expired = state.schedule.review(Instant::now());
        let has_jobs = !state.schedule.is_empty();
        state.is_under_review = has_jobs;
        self.call_a_thread(state);
        // Dropping a job tells its waiter that the server is busy.
        drop(expired);
        has_jobs
    }

    pub(crate) fn register_metrics(&self, registry: &mut Registry) {
        let reads = Family::<[(&str, &str); 2], Gauge>::default();
        let state = self.state();
        for (lane, name) in [(Lane::Quick, "quick"), (Lane::Costly, "costly")] {
            let counts = [("running", state.schedule.running_in(lane)), ("waiting", state.schedule.waiting_in(lane))];
            for (doing, count) in counts {
                reads.get_or_create(&[("lane", name), ("state", doing)]).set(count.try_into().unwrap_or(i64::MAX));
            }
        }
        drop(state);
        registry.register("reads", "Reads for clients that run or wait", reads);
        let help = format!("Reads that found no turn within {} seconds", TIME_LIMIT.as_secs());
        registry.register("reads_refused", help, self.refused.clone());
        registry.register("reads_abandoned", "Reads whose client went away", self.abandoned.clone());
    }
}

/// Abandons its job if it is dropped before the outcome has come.
struct Waiting<'a, T> {
    readers: &'a Readers,
    id: Option<u64>,
    receiver: oneshot::Receiver<T>,
}

impl<T> Drop for Waiting<'_, T> {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            self.receiver.close();
            let unstarted = self.readers.state().schedule.abandon(id);
            drop(unstarted);
            self.readers.abandoned.inc();
        }
    }
}
