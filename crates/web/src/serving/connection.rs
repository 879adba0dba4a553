//! What one connection is doing, and for how long it has kept us waiting.

use super::{MAX_HEAD, Policy, REGISTRY, registry::Reason};
use axum::http::StatusCode;
use std::{
    mem,
    net::IpAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

/// How long a request's line and headers may take. A new connection's time starts at once.
const HEAD_LIMIT: Duration = Duration::from_secs(10);
/// A transfer that is slower falls behind.
const LEAST_BYTES_PER_SECOND: f64 = 8_000.0;
/// Every connection has a buffer of this size, so the cap on connections bounds that memory.
const UNCOUNTED_INPUT: usize = 8 << 10;

/// A client's connection. Each request has it among its extensions.
pub(crate) struct Connection {
    pub(super) id: u64,
    pub(super) peer: IpAddr,
    pub(super) policy: Arc<Policy>,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    ReceivingHead,
    ReceivingBody,
    Working,
    Answering,
    /// Between requests.
    Idle,
    WebSocket,
    /// A WebSocket without operations.
    IdleWebSocket,
}

/// Bytes on their way, in one direction.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub(super) began: Instant,
    pub(super) bytes: usize,
    /// Each byte moves this on, but never past the present, so a quick start buys no long pause.
    kept_up_until: Instant,
}

impl Transfer {
    fn begin() -> Self {
        let now = Instant::now();
        Self { began: now, bytes: 0, kept_up_until: now }
    }

    fn advance(&mut self, bytes: usize) {
        self.bytes += bytes;
        let earned = Duration::from_secs_f64(bytes as f64 / LEAST_BYTES_PER_SECOND);
        self.kept_up_until = Instant::now().min(self.kept_up_until + earned);
    }

    pub(super) fn lag(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.kept_up_until)
    }
}

pub(super) struct State {
    pub(super) phase: Phase,
    /// What has come in this phase.
    pub(super) receiving: Transfer,
    /// Present while we have something to send. It is apart from the phase, since requests may be pipelined.
    pub(super) sending: Option<Transfer>,
    /// Answers that are not yet wholly in the connection's buffer.
    open_answers: usize,
    /// The bytes of the present request.
    received: usize,
    /// The memory that is counted against this connection, of which `input` and `output` are parts.
    pub(super) held: usize,
    input: usize,
    output: usize,
    pub(super) is_closed: bool,
    waker: Option<Waker>,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.receiving = Transfer::begin();
    }

    pub(super) fn time_in_phase(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.receiving.began)
    }
}

impl Connection {
    pub(super) fn new(id: u64, peer: IpAddr, policy: Arc<Policy>) -> Self {
        let state = State {
            phase: Phase::ReceivingHead,
            receiving: Transfer::begin(),
            sending: None,
            open_answers: 0,
            received: 0,
            held: 0,
            input: 0,
            output: 0,
            is_closed: false,
            waker: None,
        };
        Self { id, peer, policy, state: Mutex::new(state) }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn bytes_came(&self, bytes: usize) {
        let mut state = self.state();
        match state.phase {
            // A WebSocket counts its own messages.
            Phase::WebSocket | Phase::IdleWebSocket => return,
            Phase::Idle => state.enter(Phase::ReceivingHead),
            _ => {}
        }
        state.receiving.advance(bytes);
        state.received += bytes;
        // A buffer grows by doubling, and a body is copied once.
        let growth = (2 * state.received.saturating_sub(UNCOUNTED_INPUT)).saturating_sub(state.input);
        state.input += growth;
        drop(state);
        self.take_memory(growth);
    }

    pub(super) fn request_has_reached(&self, phase: Phase) {
        self.state().enter(phase);
    }

    pub(super) fn answer_is_ready(&self, status: StatusCode) {
        let mut state = self.state();
        state.enter(if status == StatusCode::SWITCHING_PROTOCOLS { Phase::WebSocket } else { Phase::Answering });
        state.received = 0;
        // hyper keeps its buffer at the largest size that it has had.
        let freed = state.input.saturating_sub(2 * MAX_HEAD);
        state.input -= freed;
        state.give_back(freed, &self.policy);
    }

    /// Counts an answer's memory and times its transfer, until the first flush after the result is dropped.
    pub(crate) fn begin_answer(self: &Arc<Self>, bytes: usize) -> OpenAnswer {
        let mut state = self.state();
        state.open_answers += 1;
        state.output += bytes;
        state.sending.get_or_insert_with(Transfer::begin);
        drop(state);
        self.take_memory(bytes);
        OpenAnswer(Arc::clone(self))
    }

    pub(super) fn bytes_left(&self, bytes: usize) {
        if let Some(sending) = &mut self.state().sending {
            sending.advance(bytes);
        }
    }

    pub(super) fn write_is_blocked(&self) {
        self.state().sending.get_or_insert_with(Transfer::begin);
    }

    pub(super) fn all_is_flushed(&self) {
        let mut state = self.state();
        if state.open_answers > 0 || state.sending.is_none() {
            return;
        }
        state.sending = None;
        let freed = mem::take(&mut state.output);
        state.give_back(freed, &self.policy);
        if state.phase == Phase::Answering {
            state.enter(Phase::Idle);
        }
    }

    /// A WebSocket without operations is among the first to be shed.
    pub(crate) fn set_has_operations(&self, has_operations: bool) {
        let phase = if has_operations { Phase::WebSocket } else { Phase::IdleWebSocket };
        let mut state = self.state();
        if state.phase != phase {
            state.enter(phase);
        }
    }

    /// The time limit that the client is past, if any.
    pub(super) fn overdue(&self, now: Instant) -> Option<Reason> {
        let state = self.state();
        let Policy { idle_limit, lag_limit, .. } = *self.policy;
        match state.phase {
            _ if state.sending.is_some_and(|sending| sending.lag(now) > lag_limit) => Some(Reason::SlowReader),
            Phase::ReceivingHead if state.time_in_phase(now) > HEAD_LIMIT => Some(Reason::SlowRequest),
            Phase::ReceivingBody if state.receiving.lag(now) > lag_limit => Some(Reason::SlowRequest),
            Phase::Idle if state.time_in_phase(now) > idle_limit => Some(Reason::Idle),
            _ => None,
        }
    }

    /// Counts the reason, and has the connection's task drop it.
    pub(super) fn close_for(&self, reason: Reason) {
        if self.close() {
            REGISTRY.count(reason);
        }
    }

    /// Its memory counts as free from now on, so that no other connection is closed for the same bytes.
    /// Says whether it was open.
    pub(super) fn close(&self) -> bool {
        let mut state = self.state();
        let held = state.held;
        state.give_back(held, &self.policy);
        let was_closed = mem::replace(&mut state.is_closed, true);
        let waker = state.waker.take();
        drop(state);
        if let Some(waker) = waker {
            waker.wake();
        }
        !was_closed
    }

    /// Only the task that polled last is woken.
    pub(super) fn poll_closed(&self, context: &Context<'_>) -> Poll<()> {
        let mut state = self.state();
        if state.is_closed {
            return Poll::Ready(());
        }
        if !state.waker.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            state.waker = Some(context.waker().clone());
        }
        Poll::Pending
    }
}

/// An answer of which some is yet to be written.
pub(crate) struct OpenAnswer(Arc<Connection>);

impl Drop for OpenAnswer {
    fn drop(&mut self) {
        self.0.state().open_answers -= 1;
    }
}
