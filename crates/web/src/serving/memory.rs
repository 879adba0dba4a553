//! One budget for the memory of all requests and answers, and who is disconnected when it runs out.
//!
//! What is small or exists already is counted at once, and others make way. A large answer waits for room as it grows.

use super::{
    Connection, Policy, REGISTRY, Registry,
    connection::{Phase, State},
    registry::Reason,
};
use std::{
    sync::{
        Arc, Mutex, MutexGuard, TryLockError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// Up to here, any answer may grow.
const SHARED_LIMIT: usize = 24 << 20;
/// Up to here, the answer with the [`Overdraft`] may. The largest fits between the two.
const OVERDRAFT_LIMIT: usize = 58 << 20;
/// An answer needs no overdraft up to this size, and may pass its limit by as much, so that huge ones cannot hold it up.
const MODEST_ANSWER: usize = 4 << 20;
/// Beyond this, connections are closed at once.
const HARD_LIMIT: usize = 64 << 20;
/// What subscriptions and resting connections may keep in all before an answer takes it from them.
const RESTING_ALLOWANCE: usize = 16 << 20;
/// A client has this long to show its speed.
const GRACE: Duration = Duration::from_millis(250);
/// A client that will be done within this time is waited for.
const WORTH_WAITING: Duration = Duration::from_secs(5);

static USED: AtomicUsize = AtomicUsize::new(0);
static OVERDRAFT: Mutex<()> = Mutex::new(());

/// The right to grow past the shared limit. One answer has it, so half-built answers never all wait for each other.
#[derive(Default)]
pub(crate) struct Overdraft(Option<MutexGuard<'static, ()>>);

impl Overdraft {
    fn try_to_take(&mut self) -> bool {
        if self.0.is_none() {
            self.0 = try_turn(&OVERDRAFT);
        }
        self.0.is_some()
    }
}

/// A lock that guards no data is as good after a panic.
pub(crate) fn try_turn(turn: &'static Mutex<()>) -> Option<MutexGuard<'static, ()>> {
    match turn.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(error)) => Some(error.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// Room in the budget for the one job that needs tens of megabytes to work in. The largest answer fits beside it.
pub(crate) struct WorkingRoom(usize);

impl WorkingRoom {
    /// Closes the connections of slow clients to make room. Once all have had their grace, it takes what there is,
    /// since the rest may be held by requests that wait for this one.
    pub(crate) fn try_to_take(waited: Duration) -> Option<Self> {
        REGISTRY.evict_down_to(OVERDRAFT_LIMIT - SHARED_LIMIT, Urgency::AnySlowClient);
        let bytes = OVERDRAFT_LIMIT.saturating_sub(USED.load(Relaxed)).min(SHARED_LIMIT);
        if bytes < SHARED_LIMIT && waited < 2 * GRACE {
            return None;
        }
        USED.fetch_add(bytes, Relaxed);
        Some(Self(bytes))
    }
}

impl Drop for WorkingRoom {
    fn drop(&mut self) {
        USED.fetch_sub(self.0, Relaxed);
    }
}

/// Memory that counts against a connection until this is dropped.
pub(crate) struct Hold {
    connection: Arc<Connection>,
    bytes: usize,
}

impl Hold {
    /// Counts more, whether or not there is room.
    pub(crate) fn grow(&mut self, bytes: usize) {
        self.bytes += bytes;
        self.connection.take_memory(bytes);
    }

    /// Follows a buffer that never shrinks.
    pub(crate) fn grow_to(&mut self, bytes: usize) {
        self.grow(bytes.saturating_sub(self.bytes));
    }

    /// Counts more if there is room, or if closing the connections of slow clients makes room.
    pub(crate) fn try_to_grow(&mut self, bytes: usize, overdraft: &mut Overdraft) -> bool {
        let fits = |limit| USED.load(Relaxed) + bytes <= limit;
        let has_room = fits(SHARED_LIMIT) || {
            let (limit, urgency) = if self.bytes < MODEST_ANSWER {
                (OVERDRAFT_LIMIT + MODEST_ANSWER, Urgency::AnySlowClient)
            } else if overdraft.try_to_take() {
                (OVERDRAFT_LIMIT, Urgency::AnySlowClient)
            } else {
                (SHARED_LIMIT, Urgency::SlowReaders)
            };
            REGISTRY.evict_down_to(limit.saturating_sub(bytes), urgency);
            fits(limit)
        };
        if has_room {
            self.grow(bytes);
        }
        has_room
    }

    pub(crate) const fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.connection.state().give_back(self.bytes, &self.connection.policy);
    }
}

impl Connection {
    /// Counts memory against this connection, whether or not there is room.
    pub(crate) fn hold(self: &Arc<Self>, bytes: usize) -> Hold {
        self.take_memory(bytes);
        Hold { connection: Arc::clone(self), bytes }
    }

    pub(super) fn take_memory(&self, bytes: usize) {
        if bytes == 0 || !self.policy.counts_memory {
            return;
        }
        let mut state = self.state();
        if state.is_closed {
            return;
        }
        state.held += bytes;
        let used = USED.fetch_add(bytes, Relaxed) + bytes;
        drop(state);
        if used > HARD_LIMIT {
            REGISTRY.evict_down_to(HARD_LIMIT, Urgency::Anyone);
        }
    }
}

impl State {
    pub(super) fn give_back(&mut self, bytes: usize, policy: &Policy) {
        if policy.counts_memory && !self.is_closed {
            self.held -= bytes;
            USED.fetch_sub(bytes, Relaxed);
        }
    }
}

/// Who may be disconnected to make room.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    SlowReaders,
    AnySlowClient,
    Anyone,
}

/// A connection that holds memory.
struct Holder {
    connection: Arc<Connection>,
    bytes: usize,
    /// How much longer it seems to need them. It is zero while the client waits for us.
    seconds_to_go: f64,
    is_slow: bool,
    is_reader: bool,
}

impl Holder {
    fn of(connection: Arc<Connection>, now: Instant) -> Option<Self> {
        let state = connection.state();
        let bytes = state.held;
        let (waited, seconds_to_go) = match (state.sending, state.phase) {
            (Some(sending), _) => {
                let waited = now.saturating_duration_since(sending.began);
                let times_as_much = bytes.saturating_sub(sending.bytes) as f64 / (sending.bytes + 1) as f64;
                (waited, waited.as_secs_f64() * times_as_much)
            }
            (None, Phase::Working) => (Duration::ZERO, 0.0),
            // Nothing tells when the rest of a request will come, or a subscription end.
            (None, _) => (state.time_in_phase(now), WORTH_WAITING.as_secs_f64()),
        };
        let is_reader = state.sending.is_some();
        drop(state);
        let is_slow = waited >= GRACE && seconds_to_go >= WORTH_WAITING.as_secs_f64();
        (bytes > 0).then_some(Self { connection, bytes, seconds_to_go, is_slow, is_reader })
    }

    /// Bytes times seconds.
    fn burden(&self) -> f64 {
        self.bytes as f64 * (1.0 + self.seconds_to_go.min(60.0))
    }
}

impl Registry {
    pub(crate) fn bytes_held(&self) -> usize {
        USED.load(Relaxed)
    }

    /// Closes the most burdensome connections that the urgency allows.
    fn evict_down_to(&self, limit: usize, urgency: Urgency) {
        if USED.load(Relaxed) <= limit {
            return;
        }
        let now = Instant::now();
        let mut holders: Vec<Holder> = self.all().into_iter().filter_map(|it| Holder::of(it, now)).collect();
        if urgency != Urgency::Anyone {
            // A large holder will soon be done or turn out slow, so small ones are not closed in its stead.
            let undecided = holders.iter().filter(|it| it.is_reader && !it.is_slow).map(|it| it.bytes).max();
            let least = undecided.unwrap_or(0) / 4;
            holders.retain(|it| it.is_slow && it.bytes >= least && (it.is_reader || urgency != Urgency::SlowReaders));
        }
        holders.sort_by(|a, b| b.burden().total_cmp(&a.burden()));
        let mut resting: usize = holders.iter().filter(|it| !it.is_reader).map(|it| it.bytes).sum();
        for holder in holders.iter().take_while(|_| USED.load(Relaxed) > limit) {
            if !holder.is_reader {
                if urgency != Urgency::Anyone && resting <= RESTING_ALLOWANCE {
                    continue;
                }
                resting -= holder.bytes;
            }
            holder.connection.close_for(Reason::Memory);
        }
    }
}
