//! How a running job says that its next step is long and cannot be interrupted, or needs much memory.

use super::Readers;
use crate::{
    failure::Failure,
    serving::{WorkingRoom, try_turn},
};
use shapes_index::store::Deadline;
use std::{
    cell::RefCell,
    sync::{Arc, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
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
    /// It takes tens of megabytes. Such jobs are costly too, run one at a time, and wait for room in the memory budget.
    Memory,
}

struct RunningJob {
    readers: Arc<Readers>,
    id: u64,
    deadline: Deadline,
    room: Option<WorkingRoom>,
    large_turn: Option<MutexGuard<'static, ()>>,
}

impl RunningJob {
    fn try_to_make_room(&mut self, waited: Duration) -> bool {
        if self.large_turn.is_none() {
            self.large_turn = try_turn(&LARGE_JOB);
        }
        if self.large_turn.is_some() && self.room.is_none() {
            self.room = WorkingRoom::try_to_take(waited);
        }
        self.room.is_some()
    }
}

/// Runs a job on this thread. What it demands is its own until it returns.
pub(super) fn run_job<T>(readers: &Arc<Readers>, id: u64, deadline: &Deadline, job: impl FnOnce() -> T) -> T {
    let (readers, deadline) = (Arc::clone(readers), deadline.clone());
    RUNNING.set(Some(RunningJob { readers, id, deadline, room: None, large_turn: None }));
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
        let started = Instant::now();
        while !job.deadline.has_passed() {
            if demand == Demand::Time || job.try_to_make_room(started.elapsed()) {
                return Ok(());
            }
            thread::sleep(PAUSE_FOR_TURN);
        }
        Err(Failure::busy())
    })
}
