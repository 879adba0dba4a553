//! When the next block is due, and when a head has stood for too long. Both follow from the chain's own blocks.

use super::{Situation, context::Goal};
use shapes_protocol::published_deployment;
use shapes_rpc::BlockId;
use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

const SECOND: Duration = Duration::from_secs(1);
/// Ethereum and Sepolia seldom miss ten slots in a row.
const PUBLIC_HEAD_AGE: Duration = Duration::from_secs(120);
/// Elsewhere a steady head has stopped after ten intervals, and no sooner than this.
const SHORTEST_STANDSTILL: Duration = Duration::from_secs(10);
/// Without a rhythm, the wait grows with the silence, from the first of these to the second, and slowly to the third.
const QUICK_POLL: Duration = Duration::from_millis(250);
const SLOW_POLL: Duration = Duration::from_secs(2);
const IDLE_POLL: Duration = Duration::from_secs(12);
/// A subscription can die in silence, so without a rhythm it is checked this often.
const SUBSCRIPTION_CHECK: Duration = Duration::from_secs(10);
/// A head older than this is taken for a recording's, whose timestamps say nothing of what comes next.
const OLDEST_LIVE_HEAD: Duration = Duration::from_secs(3_600);
const GAPS_KEPT: usize = 12;
/// So many gaps give an interval to poll by, and so many more make a chain one that is expected to go on.
const FEWEST_GAPS: usize = 3;
const STEADY_GAPS: usize = 5;
/// On a chain too young to have that many, an interval up to this is believed at once, since a wrong one delays little.
const HARMLESS_INTERVAL: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub(super) struct Rhythm {
    is_public_chain: bool,
    newest: Option<BlockId>,
    /// When the question was put whose answer brought `newest`.
    arrived_at: Instant,
    /// How often the head has been seen to move.
    arrivals: usize,
    /// The time per block between the latest arrivals.
    gaps: VecDeque<Duration>,
    beat: Option<Cadence>,
    /// Since the last arrival, the node has said that it mines on demand.
    is_excused: bool,
}

#[derive(Clone, Copy, Debug)]
struct Cadence {
    interval: Duration,
    next_at: Instant,
    /// It has been kept for long enough that its end means trouble.
    is_steady: bool,
}

impl Rhythm {
    pub(super) fn new(chain_id: u64, now: Instant) -> Self {
        let is_public_chain = published_deployment(chain_id).is_some();
        let gaps = VecDeque::new();
        Self { is_public_chain, newest: None, arrived_at: now, arrivals: 0, gaps, beat: None, is_excused: false }
    }

    pub(super) fn interval(&self) -> Option<Duration> {
        self.beat.map(|beat| beat.interval)
    }

    pub(super) fn still_for(&self, now: Instant) -> Duration {
        now - self.arrived_at
    }

    /// Takes in the index's position, which is the head that was asked for at `asked_at`.
    pub(super) fn observe(&mut self, asked_at: Instant, situation: &Situation) {
        let Some(position) = situation.position.filter(|position| Some(*position) != self.newest) else { return };
        let blocks = self.newest.map_or(0, |newest| position.number.saturating_sub(newest.number));
        // The first head was only come upon, so the time since then is no gap.
        if self.arrivals > 0 && blocks > 0 {
            self.gaps.push_front(per_block(asked_at - self.arrived_at, blocks));
            self.gaps.truncate(GAPS_KEPT);
        }
        self.arrivals += usize::from(blocks > 0);
        self.newest = Some(position);
        self.arrived_at = asked_at;
        self.is_excused = false;
        self.beat = self.beat_by_timestamps(position, blocks == 1, situation).or_else(|| self.beat_by_arrivals());
    }

    fn beat_by_timestamps(&self, newest: BlockId, is_in_step: bool, situation: &Situation) -> Option<Cadence> {
        let gap = |pair: &[BlockId]| {
            let time = Duration::from_secs(pair[1].timestamp.saturating_sub(pair[0].timestamp));
            per_block(time, pair[1].number - pair[0].number)
        };
        let gaps: Vec<Duration> = situation.recent.windows(2).map(gap).collect();
        let is_young = gaps.len() < FEWEST_GAPS;
        let interval = regular(gaps, 1).filter(|interval| !is_young || *interval <= HARMLESS_INTERVAL)?;
        let made_at = Duration::from_secs(newest.timestamp);
        let age = situation.clock.saturating_sub(made_at);
        if made_at > situation.clock + 2 * SECOND || age > OLDEST_LIVE_HEAD {
            return None;
        }
        let next_at = if is_in_step { self.next_at(interval) } else { situation.now + interval.saturating_sub(age) };
        // A development chain gives blocks that are mined at once timestamps a second apart.
        let is_steady = !is_young && (self.arrivals >= 2 || interval >= 2 * SECOND);
        Some(Cadence { interval, next_at, is_steady })
    }

    fn beat_by_arrivals(&self) -> Option<Cadence> {
        let interval = regular(self.gaps.iter().copied().collect(), FEWEST_GAPS)?;
        Some(Cadence { interval, next_at: self.next_at(interval), is_steady: self.gaps.len() >= STEADY_GAPS })
    }

    /// Each poll comes a little earlier in its interval than the last, until one misses, so polls stay close to blocks.
    fn next_at(&self, interval: Duration) -> Instant {
        self.arrived_at + interval - interval / 30
    }

    /// How long to wait before asking for the head again.
    pub(super) fn wait(&self, situation: &Situation) -> Duration {
        let now = situation.now;
        let still = self.still_for(now);
        let longest = (still / 60).clamp(SLOW_POLL, IDLE_POLL);
        match self.beat {
            Some(beat) if situation.primary().is_subscribed => (3 * beat.interval).max(SUBSCRIPTION_CHECK / 2),
            None if situation.primary().is_subscribed => SUBSCRIPTION_CHECK,
            Some(Cadence { next_at, .. }) if now < next_at => next_at - now,
            Some(Cadence { next_at, interval, .. }) => (now - next_at).clamp(interval / 6, interval.max(longest)),
            None => (still / 2).clamp(QUICK_POLL, longest),
        }
    }

    /// The limit that the head's age has passed, if it has.
    pub(super) fn passed_limit(&self, goal: Goal, situation: &Situation) -> Option<Duration> {
        let still = self.still_for(situation.now);
        let age = still.max(situation.clock.saturating_sub(Duration::from_secs(self.newest?.timestamp)));
        let (age, limit) = match goal.max_head_age {
            Some(Duration::ZERO) => return None,
            Some(limit) => (age, limit),
            None if self.is_excused || goal.owns_node => return None,
            None if self.is_public_chain => (age, PUBLIC_HEAD_AGE),
            None => (still, SHORTEST_STANDSTILL.max(10 * self.beat.filter(|beat| beat.is_steady)?.interval)),
        };
        (age > limit).then_some(limit)
    }

    pub(super) fn excuse(&mut self) {
        self.is_excused = true;
    }
}

fn per_block(time: Duration, blocks: u64) -> Duration {
    time / u32::try_from(blocks).unwrap_or(u32::MAX).max(1)
}

/// The mean of the gaps that are near the median, if three in four are. A missed slot thus changes nothing.
fn regular(mut gaps: Vec<Duration>, fewest: usize) -> Option<Duration> {
    /// Beyond these, the interval is no guide to polling.
    const INTERVALS: std::ops::RangeInclusive<Duration> = Duration::from_millis(200)..=Duration::from_secs(30);
    gaps.sort();
    let median = *gaps.get(gaps.len() / 2).filter(|median| INTERVALS.contains(median))?;
    let near: Vec<Duration> = gaps.iter().copied().filter(|gap| gap.abs_diff(median) <= median / 2).collect();
    let is_regular = near.len() >= fewest && 4 * near.len() >= 3 * gaps.len();
    is_regular.then(|| per_block(near.iter().sum(), near.len() as u64))
}
