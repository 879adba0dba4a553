//! Which job runs next, and which must make way. It does no I/O and is handed its clock.
//!
//! A query's text does not tell its cost, so a job is judged by the time that it has used. It starts in the quick lane,
//! and moves to the costly one after a short slice. Where it finds no place, it is interrupted and later starts again.

use shapes_index::store::Deadline;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// How long a job may run, and also how long after its arrival it may start.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(10);
const VITAL_PLACES: usize = 2;
/// Only costly jobs have the time to use much memory, so this number bounds it.
const COSTLY_PLACES: usize = 3;
const SHORTEST_SLICE: Duration = Duration::from_millis(25);
const LONGEST_SLICE: Duration = Duration::from_millis(100);
/// Costly jobs rank by how many of these times they have used. Each is four times the last, so restarts waste little.
const RANKS: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1_600)];

/// Each lane has places and a queue of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// For the server's own small reads, such as those of `/ready` and `/metrics`.
    Vital,
    Quick,
    /// A job starts here if it can never be interrupted.
    Costly,
}

const LANES: [Lane; 3] = [Lane::Vital, Lane::Quick, Lane::Costly];

#[derive(Clone, Copy)]
struct Ticket {
    id: u64,
    arrived: Instant,
    /// Its longest run so far.
    used: Duration,
}

fn rank(used: Duration) -> usize {
    RANKS.iter().filter(|time| used >= **time).count()
}

struct Running {
    ticket: Ticket,
    lane: Lane,
    started: Instant,
    deadline: Deadline,
    is_interrupted: bool,
    /// One costly place goes by arrival and is never taken away, so that long jobs end under any load.
    is_protected: bool,
}

impl Running {
    fn used(&self, now: Instant) -> Duration {
        self.ticket.used.max(now.saturating_duration_since(self.started))
    }

    fn interrupt(&mut self) {
        self.is_interrupted = true;
        self.deadline.cancel();
    }
}

pub(super) struct Schedule<Job> {
    quick_places: usize,
    next_id: u64,
    /// By lane, each in order of arrival.
    queues: [VecDeque<(Ticket, Job)>; LANES.len()],
    running: Vec<Running>,
    /// The time of the quickest recent job. A distant database makes every job slow, but none costly.
    quickest: Duration,
}

impl<Job> Schedule<Job> {
    pub(super) fn new(quick_places: usize) -> Self {
        Self { quick_places, next_id: 0, queues: Default::default(), running: Vec::new(), quickest: Duration::ZERO }
    }

    /// Gives the job's id.
    pub(super) fn add(&mut self, lane: Lane, job: Job, now: Instant) -> u64 {
        self.next_id += 1;
        self.queues[lane as usize].push_back((Ticket { id: self.next_id, arrived: now, used: Duration::ZERO }, job));
        self.next_id
    }

    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty() && self.queues.iter().all(VecDeque::is_empty)
    }

    pub(super) fn waiting_in(&self, lane: Lane) -> usize {
        self.queues[lane as usize].len()
    }

    pub(super) fn running_in(&self, lane: Lane) -> usize {
        self.running.iter().filter(|job| job.lane == lane).count()
    }

    fn has_place(&self, lane: Lane) -> bool {
        self.running_in(lane) < [VITAL_PLACES, self.quick_places, COSTLY_PLACES][lane as usize]
    }

    fn has_protected(&self) -> bool {
        self.running.iter().any(|job| job.is_protected)
    }

    /// The first lane with a waiting job and a place for it.
    pub(super) fn ready_lane(&self) -> Option<Lane> {
        LANES.into_iter().find(|lane| self.waiting_in(*lane) > 0 && self.has_place(*lane))
    }

    /// The place in its queue and the rank of the costly job that has used least.
    fn cheapest_waiting(&self) -> Option<(usize, usize)> {
        let ranks = self.queues[Lane::Costly as usize].iter().map(|(ticket, _)| rank(ticket.used));
        ranks.enumerate().min_by_key(|(_, rank)| *rank)
    }

    pub(super) fn start_next(&mut self, now: Instant) -> Option<(u64, Job, Deadline)> {
        let lane = self.ready_lane()?;
        let is_protected = lane == Lane::Costly && !self.has_protected();
        let place = if lane == Lane::Costly && !is_protected { self.cheapest_waiting()?.0 } else { 0 };
        let (ticket, job) = self.queues[lane as usize].remove(place)?;
        let deadline = Deadline::after(TIME_LIMIT);
        let running =
            Running { ticket, lane, started: now, deadline: deadline.clone(), is_interrupted: false, is_protected };
        self.running.push(running);
        Some((ticket.id, job, deadline))
    }

    /// Frees a job's place. One that is unfinished waits to start again.
    pub(super) fn end(&mut self, id: u64, unfinished: Option<Job>, now: Instant) {
        let Some(place) = self.running.iter().position(|job| job.ticket.id == id) else { return };
        let ended = self.running.swap_remove(place);
        let used = ended.used(now);
        if let Some(job) = unfinished {
            let queue = &mut self.queues[Lane::Costly as usize];
            let place = queue.partition_point(|(ticket, _)| ticket.id < id);
            queue.insert(place, (Ticket { used, ..ended.ticket }, job));
        } else if ended.lane != Lane::Vital {
            self.quickest = used.min(self.quickest + Duration::from_millis(1)).min(LONGEST_SLICE);
        }
    }

    /// Interrupts a job that nobody waits for, or gives it back if it has not started.
    pub(super) fn abandon(&mut self, id: u64) -> Option<Job> {
        if let Some(job) = self.running.iter_mut().find(|job| job.ticket.id == id) {
            job.interrupt();
        }
        self.queues.iter_mut().find_map(|queue| {
            let place = queue.binary_search_by_key(&id, |(ticket, _)| ticket.id).ok()?;
            queue.remove(place).map(|(_, job)| job)
        })
    }

    /// Moves or interrupts the jobs that have had their time, and gives back those that have waited too long.
    pub(super) fn review(&mut self, now: Instant) -> Vec<Job> {
        self.end_slices(now);
        self.make_way(now);
        let mut expired = Vec::new();
        for queue in &mut self.queues {
            let count = queue.partition_point(|(ticket, _)| now > ticket.arrived + TIME_LIMIT);
            expired.extend(queue.drain(..count).map(|(_, job)| job));
        }
        expired
    }

    fn end_slices(&mut self, now: Instant) {
        let slice = (4 * self.quickest).clamp(SHORTEST_SLICE, LONGEST_SLICE);
        for place in 0..self.running.len() {
            if self.running[place].used(now) >= slice {
                self.leave_quick_lane(place);
            }
        }
    }

    /// Treats a running job as if it had used the time of the first rank already.
    pub(super) fn declare_costly(&mut self, id: u64) {
        let Some(place) = self.running.iter().position(|job| job.ticket.id == id) else { return };
        let ticket = &mut self.running[place].ticket;
        ticket.used = ticket.used.max(RANKS[0]);
        self.leave_quick_lane(place);
    }

    fn leave_quick_lane(&mut self, place: usize) {
        let can_move = self.has_place(Lane::Costly) && self.waiting_in(Lane::Costly) == 0;
        let has_protected = self.has_protected();
        let job = &mut self.running[place];
        if job.lane != Lane::Quick || job.is_interrupted {
            return;
        }
        if can_move {
            job.lane = Lane::Costly;
            job.is_protected = !has_protected;
        } else {
            job.interrupt();
        }
    }

    /// Interrupts the costly job that has used most, if one that waits has a lower rank.
    fn make_way(&mut self, now: Instant) {
        let Some((_, waiting_rank)) = self.cheapest_waiting() else { return };
        let is_place_coming = self.running.iter().any(|job| job.lane == Lane::Costly && job.is_interrupted);
        if is_place_coming || self.has_place(Lane::Costly) {
            return;
        }
        let unprotected = self.running.iter_mut().filter(|job| job.lane == Lane::Costly && !job.is_protected);
        if let Some(job) = unprotected.max_by_key(|job| job.used(now))
            && rank(job.used(now)) > waiting_rank
        {
            job.interrupt();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: u64 = 5;

    /// Jobs are their arrival and their length in milliseconds. Gives when each ends, or `None` if it is refused.
    fn simulate(jobs: &[(u64, u64)]) -> Vec<Option<u64>> {
        let start = Instant::now();
        let mut schedule = Schedule::new(4);
        let mut running: Vec<(u64, usize, Deadline, u64)> = Vec::new();
        let mut ends = vec![None; jobs.len()];
        for time in (0..30_000 / TICK).map(|tick| tick * TICK) {
            let now = start + Duration::from_millis(time);
            running.retain(|(id, job, deadline, started)| {
                let is_done = time >= started + jobs[*job].1;
                if is_done || deadline.has_passed() {
                    ends[*job] = is_done.then_some(time);
                    schedule.end(*id, (!is_done).then_some(*job), now);
                }
                !is_done && !deadline.has_passed()
            });
            for job in (0..jobs.len()).filter(|job| jobs[*job].0 == time) {
                schedule.add(Lane::Quick, job, now);
            }
            schedule.review(now);
            while let Some((id, job, deadline)) = schedule.start_next(now) {
                running.push((id, job, deadline, time));
            }
            assert!(schedule.running_in(Lane::Costly) <= COSTLY_PLACES);
        }
        assert!(schedule.is_empty());
        ends
    }

    #[test]
    fn a_lone_costly_job_is_never_interrupted() {
        assert_eq!(simulate(&[(0, 9_000)]), [Some(9_000)]);
    }

    #[test]
    fn cheaper_jobs_pass_costlier_ones_of_which_the_first_still_ends() {
        let mut jobs = vec![(0, 9_000); 16];
        jobs.extend([(1_000, 5), (1_000, 80), (5_000, 300)]);
        let ends = simulate(&jobs);
        assert_eq!(ends[0], Some(9_000));
        assert!(ends[..16].contains(&None), "some wait too long");
        assert_eq!(ends[16], Some(1_005));
        assert!(ends[17].unwrap() < 1_200 && ends[18].unwrap() < 5_500, "{ends:?}");
    }

    #[test]
    fn a_long_job_ends_under_a_stream_of_shorter_ones() {
        let mut jobs: Vec<_> = (0..400).map(|job| (job * 25, 90)).collect();
        jobs.push((500, 3_000));
        assert!(simulate(&jobs)[400].is_some());
    }

    #[test]
    fn a_job_that_declares_its_cost_takes_a_costly_place_or_stops() {
        let (mut schedule, now) = (Schedule::new(1), Instant::now());
        let are_interrupted = [(); 4].map(|job| {
            schedule.add(Lane::Quick, job, now);
            let (id, (), deadline) = schedule.start_next(now).unwrap();
            schedule.declare_costly(id);
            deadline.has_passed()
        });
        assert_eq!(are_interrupted, [false, false, false, true]);
    }

    #[test]
    fn an_abandoned_job_is_dropped_or_interrupted() {
        let (mut schedule, now) = (Schedule::new(1), Instant::now());
        let [first, second] = ["first", "second"].map(|job| schedule.add(Lane::Quick, job, now));
        let (_, _, deadline) = schedule.start_next(now).unwrap();
        assert_eq!([second, first].map(|id| schedule.abandon(id)), [Some("second"), None]);
        assert!(deadline.has_passed());
    }
}
