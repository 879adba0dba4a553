//! How a running job says that its next step is long and cannot be interrupted, or needs much memory.

use super::Readers;
use crate::failure::Failure;
use shapes_index::store::Deadline;
use std::{
    cell::RefCell,
    sync::{Arc, Mutex, MutexGuard, TryLockError},
    thread,
    time::Duration,
};

const PAUSE_FOR_TURN: Duration = Duration::from_millis(5);

static LARGE_JOB: Mutex<()> = Mutex::new(());

thread_local! {
    static RUNNING: RefCell<Option<RunningJob>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Demand {
    /// It would keep a quick place beyond its slice, so the job moves to the costly lane first.
    Time,
    /// It takes tens of megabytes outside the memory budget. Such jobs are costly too, and run one at a time.
    Memory,
}

struct RunningJob {
    readers: Arc<Readers>,
    id: u64,
    deadline: Deadline,
    large_turn: Option<MutexGuard<'static, ()>>,
}

/// Runs a job on this thread. What it demands is its own until it returns.
pub(super) fn run_job<T>(readers: &Arc<Readers>, id: u64, deadline: &Deadline, job: impl FnOnce() -> T) -> T {
    RUNNING.set(Some(RunningJob { readers: Arc::clone(readers), id, deadline: deadline.clone(), large_turn: None }));
    let outcome = job();
    RUNNING.set(None);
    outcome
}

/// On failure the job must return. Unless its time is up, it then runs again when there is a place.
/// Outside the server's readers, as in a command, everything is granted.
pub(crate) fn demand(demand: Demand) -> Result<(), Failure> {
    RUNNING.with_borrow_mut(|running| {
        let Some(job) = running else { return Ok(()) };
        job.readers.state().schedule.declare_costly(job.id);
        while !job.deadline.has_passed() {
            if demand == Demand::Time || job.large_turn.is_some() {
                return Ok(());
            }
            match LARGE_JOB.try_lock() {
                Ok(turn) => job.large_turn = Some(turn),
                Err(TryLockError::Poisoned(turn)) => job.large_turn = Some(turn.into_inner()),
                Err(TryLockError::WouldBlock) => thread::sleep(PAUSE_FOR_TURN),
            }
        }
        Err(Failure::busy())
    })
}
