//! One writer's time with the database: look at the head, mend what differs, move on, and again.

use super::{Options, pulse::Pulse, recheck::Halt};
use crate::{
    Error, Phase, Result,
    source::{Cause, Feed, Filter, Header, NEAR_HEAD, Plan, Source},
    status::{HEARTBEAT, unix_time},
    store::{Deployment, SyncNotes, Writer},
};
use std::{
    pin::pin,
    time::{Duration, Instant},
};

/// While it waits, the session looks up this often to commit and to report.
const TICK: Duration = Duration::from_millis(500);
/// Waiting longer than this for a node is a stall.
const PATIENCE: Duration = Duration::from_secs(10);
/// A head that stands still for this long sends us to the next node, in case that one has moved on.
const STILL_HEAD: Duration = Duration::from_secs(60);

pub(super) struct Session<'a> {
    pub(super) options: &'a Options,
    pub(super) source: &'a mut Source,
    pub(super) pulse: &'a mut Pulse,
    pub(super) writer: Writer,
    pub(super) deployment: Deployment,
    pub(super) notes: SyncNotes,
    pub(super) halt: Option<Halt>,
    /// The head and the window when blocks were last fetched by range.
    pub(super) ranged: Option<(u64, u64)>,
    pub(super) initial_values_due: Option<Instant>,
    /// Nothing is written until the node's chain is known to be the database's.
    pub(super) is_same_chain: bool,
    pub(super) has_looked_for_another_deployment: bool,
    has_surveyed: bool,
    has_indexes: bool,
    behind_since: Option<Instant>,
    moved_at: Instant,
    stored_status: Option<(Phase, Instant)>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        options: &'a Options,
        source: &'a mut Source,
        pulse: &'a mut Pulse,
        mut writer: Writer,
        deployment: Deployment,
    ) -> Result<Self> {
        let notes: SyncNotes = writer.get()?;
        if notes.recheck_from == Some(deployment.block) {
            // Which provider was caught is not stored, since URLs hold keys.
            source.providers().iter().for_each(|provider| provider.trust().is_caught = true);
        }
        let block = writer.position().map(|block| block.number);
        pulse.update(|status| (status.start, status.block, status.halted_at) = (Some(deployment.block), block, None));
        if pulse.status().phase == Phase::Standby {
            pulse.enter(Phase::Syncing, "taking over as the writer");
        }
        Ok(Self {
            options,
            source,
            pulse,
            is_same_chain: block.is_none(),
            writer,
            deployment,
            notes,
            halt: None,
            ranged: None,
            initial_values_due: Some(Instant::now()),
            has_looked_for_another_deployment: false,
            has_surveyed: false,
            has_indexes: false,
            behind_since: None,
            moved_at: Instant::now(),
            stored_status: None,
        })
    }

    pub(super) fn run(mut self) -> Result<()> {
        loop {
            let pause = match self.step() {
                Ok(None) => return self.report(),
                Ok(Some(pause)) => pause,
                Err(Error::Node(fault)) => {
                    self.commit()?;
                    let pause = self.pulse.backoff();
                    // One failure is common: a reorg, or a node whose spare takes over at once.
                    if self.pulse.failures > 2 {
                        self.enter(Phase::Stalled, &format!("{fault}; trying again"));
                    } else {
                        tracing::warn!("{fault}; trying again");
                    }
                    if !matches!(fault.cause, Cause::Moved) || self.pulse.failures > 2 {
                        self.fail_over();
                    }
                    pause
                }
                Err(Error::Contradiction(contradiction)) => {
                    self.commit()?;
                    self.on_contradiction(*contradiction)?
                }
                Err(Error::Stopped) => return self.commit().and(Err(Error::Stopped)),
                Err(error) => return Err(error),
            };
            self.report()?;
            if !pause.is_zero() {
                self.wait(async { tokio::time::sleep(pause).await })?;
            }
        }
    }

    /// Gives the pause before the next step, or `None` at the last block.
    fn step(&mut self) -> Result<Option<Duration>> {
        let provider = self.source.primary();
        let poll_interval =
            self.options.poll_interval.unwrap_or(Duration::from_millis(if provider.is_local() { 25 } else { 1_000 }));
        self.wait(provider.confirm())??;
        let head = if self.has_surveyed { self.wait(provider.head())?? } else { self.wait(provider.survey_head())?? };
        self.has_surveyed = true;

        self.undo_reorg(&head)?;
        let end = self.options.until_block.unwrap_or(u64::MAX);
        if self.next_block() > head.number + 1 && self.next_block() <= end {
            self.wait_for_node(&head);
            return Ok(Some(poll_interval));
        }
        self.behind_since = None;
        self.recheck(&head)?;

        let goal = head.number.min(end);
        self.pulse.update(|status| status.target = Some(goal));
        let gap = (goal + 1).saturating_sub(self.next_block());
        if gap > 0 {
            if gap > NEAR_HEAD || !self.pulse.status().phase.is_ready() {
                self.enter(Phase::Syncing, "catching up with the chain");
            }
            self.advance(
                self.halt.as_ref().map_or(goal, |halt| halt.retry_to().clamp(self.next_block(), goal)),
                head.number,
            )?;
            self.moved_at = Instant::now();
        }
        if self.queue_rechecks()? {
            return Ok(Some(Duration::ZERO));
        }
        self.lift_halt();
        self.pulse.failures = 0;
        if self.next_block() > end {
            self.settle()?;
            self.enter(Phase::Finished, &format!("indexed up to block {}", self.next_block() - 1));
            return Ok(None);
        }
        // After a long fetch the head has moved on, so look again before claiming to be there.
        if gap > NEAR_HEAD || self.next_block() <= goal {
            return Ok(Some(Duration::ZERO));
        }
        self.follow(&head)?;
        Ok(Some(poll_interval))
    }

    fn follow(&mut self, head: &Header) -> Result<()> {
        self.settle()?;
        if !self.pulse.status().phase.is_ready() {
            let provider = self.source.primary();
            if self.wait(provider.syncing_toward())?.is_some_and(|block| block > head.number + NEAR_HEAD) {
                self.enter(Phase::Stalled, &format!("{} is itself still syncing", provider.label()));
                self.fail_over();
                return Ok(());
            }
            self.enter(Phase::Ready, "following the head of the chain");
        }
        if self.moved_at.elapsed() > STILL_HEAD {
            self.moved_at = Instant::now();
            self.fail_over();
        }
        Ok(())
    }

    /// A node behind us is no reorg. One replica may lag for a moment, so only a lasting lag is reported.
    fn wait_for_node(&mut self, head: &Header) {
        let is_lasting = self.behind_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
        let lag = self.next_block() - 1 - head.number;
        if is_lasting
            || lag > self.source.primary().trust().window()
            || !self.pulse.status().phase.is_ready() && lag > NEAR_HEAD
        {
            let reason = match self.source.providers() {
                [only] => format!("{} is behind the index; waiting for it", only.label()),
                _ => "a node is behind the index; trying the others".into(),
            };
            self.enter(Phase::Stalled, &reason);
            self.fail_over();
        }
        self.pulse.update(|status| status.target = Some(head.number));
    }

    /// What is put off until a sync is over.
    fn settle(&mut self) -> Result<()> {
        self.read_initial_values()?;
        self.build_indexes()
    }

    pub(super) fn build_indexes(&mut self) -> Result<()> {
        if !self.has_indexes {
            self.writer.build_indexes()?;
            self.has_indexes = true;
        }
        Ok(())
    }

    pub(super) fn fail_over(&mut self) {
        self.source.fail_over();
        self.has_surveyed &= self.source.providers().len() == 1;
    }

    pub(super) fn next_block(&self) -> u64 {
        self.writer.position().map_or(self.deployment.block, |block| block.number + 1)
    }

    pub(super) fn watched(&self) -> Filter {
        Filter::Watched {
            shapes: self.deployment.address,
            collections: self.notes.collections.iter().copied().collect(),
        }
    }

    pub(super) fn feed(&self, plan: Plan) -> Feed {
        let _context = self.pulse.runtime.enter();
        Feed::start(self.source.panel(), plan)
    }

    /// A halt outranks every other phase until it is lifted.
    pub(super) fn enter(&mut self, phase: Phase, reason: &str) {
        if self.halt.is_none() {
            self.pulse.enter(phase, reason);
        }
    }

    /// Waits for a future, and meanwhile keeps the database and the status current.
    pub(super) fn wait<T>(&mut self, future: impl Future<Output = T>) -> Result<T> {
        let (mut future, started) = (pin!(future), Instant::now());
        loop {
            if let Some(output) = self.pulse.poll(future.as_mut(), TICK)? {
                return Ok(output);
            }
            if started.elapsed() > PATIENCE + self.options.poll_interval.unwrap_or_default() {
                self.enter(
                    Phase::Stalled,
                    &format!("{} is slow to answer; waiting for it", self.source.primary().label()),
                );
            }
            self.commit()?;
        }
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        self.writer.commit()?;
        self.report()
    }

    /// Publishes the status, and stores it for other servers when it is new or due.
    pub(super) fn report(&mut self) -> Result<()> {
        let (requests, failed_requests) = self.source.request_counts();
        self.pulse.update(|status| {
            status.block = self.writer.position().map(|block| block.number);
            status.cross_checking = self.source.is_cross_checking();
            (status.requests, status.failed_requests, status.written_at) = (requests, failed_requests, unix_time());
        });
        let status = self.pulse.status().clone();
        if self.is_same_chain
            && self.stored_status.is_none_or(|(phase, at)| phase != status.phase || at.elapsed() > HEARTBEAT)
        {
            self.writer.set(&status)?;
            self.stored_status = Some((status.phase, Instant::now()));
        }
        Ok(())
    }
}
