//! One command's work, which may take several runs.

use super::{
    Sender,
    decision::WhenLost,
    fate::Fate,
    watch::{Watch, WatchOutcome},
};
use crate::{
    Error, Payment, Result,
    journal::{Job, JobId, Moment, Record, Route, Terms},
};
use alloy_primitives::{B256, U256, keccak256};
use shapes_plan::{
    Step,
    custody::{Call, Subject},
};
use shapes_protocol::TokenId;
use std::{collections::BTreeSet, time::SystemTime};

/// A command that a run has taken up.
pub struct Task {
    pub(super) job: Job,
    pub(super) payment: Option<Payment>,
    /// The account's nonce when the run had looked at all that came before. Later ones must be the job's own.
    pub(super) checked_nonce: u64,
}

/// What the chain shows of a task.
#[derive(Debug, Default)]
pub struct Progress {
    /// The transactions that have succeeded, in order. After a reorg, one may be here though an earlier one is not.
    pub done: Vec<Done>,
    /// The backing that has left the wallet, with what only the chain knows of a payment.
    pub units_gone: u64,
    /// The first nonce whose transaction has left and may yet be mined, with its hash if that is known.
    pub open_nonce: Option<(u64, Option<B256>)>,
}

/// A transaction that succeeded.
#[derive(Clone, Debug)]
pub struct Done {
    /// The hash under which the transaction was mined.
    pub hash: B256,
    /// The block that holds the transaction.
    pub block: u64,
    /// The gas that the transaction used.
    pub gas_used: u64,
    /// The wei that the transaction sent along.
    pub value: U256,
    /// What the transaction did.
    pub steps: Vec<Step>,
    /// The ids that the steps brought to life, in order.
    pub issued: Vec<TokenId>,
    /// The id of the pack or the auction that the steps created.
    pub created: Option<u64>,
    /// The backing that left the wallet.
    pub units_gone: u64,
}

impl Task {
    /// Whether an earlier run has reported the task's outcome already.
    pub fn was_reported(&self) -> bool {
        self.job.has_ended
    }

    /// Notes the flags that limit this run's plans, so that the command is shown with them if it stays unfinished.
    pub fn set_flags(&mut self, flags: String) {
        self.job.flags = flags;
    }
}

impl Progress {
    /// Each step that is done, in order.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.done.iter().flat_map(|done| &done.steps)
    }

    /// Each call to a packs contract or a house that is done, in order, with its Shapes.
    pub fn custody_calls(&self) -> impl Iterator<Item = (&Call, &[TokenId])> {
        self.steps().filter_map(|step| match step {
            Step::Custody { call, shapes, .. } => Some((call, &shapes[..])),
            _ => None,
        })
    }

    /// Whether a call about this pack or auction is done.
    pub fn has_reached(&self, subject: Subject) -> bool {
        self.custody_calls().any(|(call, _)| call.subject() == Some(subject))
    }

    /// The id of the pack or the auction that was created.
    pub fn created(&self) -> Option<u64> {
        self.done.iter().find_map(|done| done.created)
    }

    /// Each id that was brought to life, in order.
    pub fn issued(&self) -> impl Iterator<Item = TokenId> {
        self.done.iter().flat_map(|done| &done.issued).copied()
    }

    /// Each id that was made, changed or moved, in ascending order. Some may have ended since.
    pub fn changed(&self) -> Vec<TokenId> {
        let named = self.steps().filter(|step| !matches!(step, Step::Configure { .. })).flat_map(Step::ids);
        Vec::from_iter(named.chain(self.issued()).collect::<BTreeSet<_>>())
    }

    /// Those of these ids that no compose has absorbed.
    pub fn unabsorbed(&self, ids: impl IntoIterator<Item = TokenId>) -> Vec<TokenId> {
        let inputs = self.steps().flat_map(|step| match step {
            Step::Compose { inputs, .. } => &inputs[..],
            _ => &[],
        });
        let absorbed: BTreeSet<&TokenId> = inputs.collect();
        ids.into_iter().filter(|id| !absorbed.contains(id)).collect()
    }

    /// Those of these ids that no step has been done to.
    pub fn untouched(&self, ids: &[TokenId]) -> Vec<TokenId> {
        let touched: BTreeSet<TokenId> = self.steps().flat_map(Step::ids).collect();
        ids.iter().copied().filter(|id| !touched.contains(id)).collect()
    }
}

impl Sender<'_> {
    /// Takes up a command, after whatever an earlier run of it has left unfinished.
    ///
    /// `command` is the same for each run of the same wish. `may_continue` is asked before a transaction of an earlier
    /// run can be sent again.
    pub fn take_up<E: From<Error>>(
        &mut self,
        command: &str,
        may_continue: impl FnOnce() -> Result<(), E>,
    ) -> Result<Task, E> {
        let key = self.key(command);
        let earlier = self.journal.newest_job(key).filter(|job| !job.has_ended).cloned();
        self.clear_the_way(earlier.as_ref(), may_continue)?;
        let job = match earlier {
            Some(job) if !self.may_be_undone(&job)? => job,
            _ => self.new_job(key, command, None)?,
        };
        Ok(self.task(job, None)?)
    }

    /// Whether a job makes settings, which a later transaction may have changed again. To repeat one does no harm.
    fn may_be_undone(&self, job: &Job) -> Result<bool> {
        let Some(&last) = self.journal.nonces_of(job.id).last() else { return Ok(false) };
        let mut steps = self.journal.intents()[&last].attempts.iter().flat_map(|attempt| &attempt.steps);
        let is_setting = steps.any(|step| matches!(step, Step::Configure { .. }));
        let has_later = self.journal.intents().range(last.saturating_add(1)..).next().is_some();
        Ok(is_setting && (has_later || self.client.nonce(self.from)? > last.saturating_add(1)))
    }

    pub(crate) fn key(&self, text: &str) -> B256 {
        keccak256(format!("{:#x} {text}", self.client.address))
    }

    pub(crate) fn now(&self) -> Moment {
        let machine = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs());
        Moment { machine, chain: self.client.head().time() }
    }

    /// The job is written down with its first transaction.
    pub(crate) fn new_job(&self, key: B256, command: &str, payment: Option<Terms>) -> Result<Job> {
        let (id, first_nonce) = (self.journal.next_job_id(), self.client.nonce(self.from)?);
        Ok(Job {
            id,
            key,
            command: command.into(),
            flags: String::new(),
            first_nonce,
            at: self.now(),
            payment,
            has_ended: false,
        })
    }

    pub(crate) fn task(&self, job: Job, payment: Option<Payment>) -> Result<Task> {
        Ok(Task { job, payment, checked_nonce: self.client.nonce(self.from)? })
    }

    /// Waits until nothing from the account is in flight, neither an earlier run's transactions nor anyone else's.
    pub(crate) fn clear_the_way<E: From<Error>>(
        &mut self,
        earlier: Option<&Job>,
        may_continue: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(signer) = self.signer else { return Ok(()) };
        if let Some(job) = earlier {
            if self.progress_of(job).is_ok_and(|progress| progress.open_nonce.is_some()) {
                tracing::info!("waiting for an earlier transaction of this command");
                may_continue()?;
            }
            self.settle_job(job.id)?;
        }
        if signer.route() != Route::Contract {
            self.wait_for_pool()?;
        }
        Ok(())
    }

    /// Waits until each of the task's transactions is mined and confirmed, or is known to no pool.
    pub fn settle(&mut self, task: &Task) -> Result<()> {
        self.settle_job(task.job.id)
    }

    fn settle_job(&mut self, job: JobId) -> Result<()> {
        loop {
            let reorgs = self.client.reorgs();
            let watched = self.watch(Watch::new(&self.journal.nonces_of(job), Some(job), WhenLost::Free))?;
            let mut nonces = self.journal.nonces_of(job);
            match watched {
                WatchOutcome::Reorged => continue,
                WatchOutcome::Landed => {}
                WatchOutcome::Free(_) => {
                    let freed = nonces.pop().and_then(|nonce| self.journal.newest_attempt(nonce));
                    if freed.is_some_and(|attempt| attempt.is_by_browser() && attempt.hash.is_none()) {
                        tracing::warn!("if your wallet still shows a request of an earlier run, decline that one");
                    }
                }
            }
            if let Some(&last) = nonces.last() {
                self.confirm_nonce(last)?;
            }
            if self.client.reorgs() == reorgs {
                return Ok(());
            }
        }
    }

    /// As [`Progress::open_nonce`], and by the journal alone if the node fails.
    pub fn open_nonce(&mut self, task: &Task) -> Option<(u64, Option<B256>)> {
        if let Ok(progress) = self.progress(task) {
            return progress.open_nonce;
        }
        let is_open =
            |nonce: &u64| self.journal.intents()[nonce].landing.is_none() && !self.journal.was_refused(*nonce);
        let nonce = self.journal.nonces_of(task.job.id).into_iter().find(is_open)?;
        Some((nonce, self.newest_hash(nonce)))
    }

    /// What the chain shows of a task now.
    pub fn progress(&mut self, task: &Task) -> Result<Progress> {
        self.progress_of(&task.job)
    }

    pub(crate) fn progress_of(&mut self, job: &Job) -> Result<Progress> {
        let units_gone = job.payment.as_ref().map_or(0, |terms| terms.paid_before);
        let mut progress = Progress { units_gone, ..Progress::default() };
        for nonce in self.journal.nonces_of(job.id) {
            match self.fate(nonce).map_err(|cause| self.unknown(nonce, Some(cause)))? {
                Fate::Open if self.journal.was_refused(nonce) => {}
                Fate::Open => progress.open_nonce = progress.open_nonce.or(Some((nonce, self.newest_hash(nonce)))),
                Fate::Unclear => return Err(self.unknown(nonce, Some(Error::NotShown))),
                Fate::Landed => progress.done.extend(self.done(job.id, nonce)),
            }
        }
        progress.units_gone = progress.done.iter().map(|done| done.units_gone).fold(units_gone, u64::saturating_add);
        Ok(progress)
    }

    /// What a nonce that has landed did for a job.
    pub(super) fn done(&self, job: JobId, nonce: u64) -> Option<Done> {
        let intent = self.journal.intents().get(&nonce)?;
        let landing = intent.landing.as_ref().filter(|landing| landing.is_success)?;
        let attempt =
            intent.landed_attempt().filter(|attempt| attempt.job == Some(job) && !attempt.steps.is_empty())?;
        Some(Done {
            hash: landing.hash?,
            block: landing.block.number,
            gas_used: landing.gas_used,
            value: attempt.transaction.value.unwrap_or_default(),
            steps: attempt.steps.clone(),
            issued: landing.issued.iter().copied().map(TokenId).collect(),
            created: landing.created,
            units_gone: landing.units,
        })
    }

    /// Writes down that a run is at work on the task.
    pub(super) fn note_run(&mut self, task: &mut Task) -> Result<()> {
        task.job.at = self.now();
        task.job.has_ended = false;
        let record = match self.journal.job(task.job.id) {
            Some(job) => Record::Continued { job: job.id, at: task.job.at, flags: task.job.flags.clone() },
            None => Record::Began(task.job.clone()),
        };
        Ok(self.journal.write(record)?)
    }

    /// Ends a task whose outcome has been reported. The same command then starts anew, unless it is a payment with a name.
    pub fn finish(&mut self, mut task: Task) -> Result<()> {
        if !self.journal.is_writable() || task.job.has_ended {
            return Ok(());
        }
        if let Some(payment) = &task.payment {
            self.remove_note(payment);
            // What only the chain knew is kept, in case a node's logs lack it later.
            if self.journal.job(task.job.id).is_none() {
                self.note_run(&mut task)?;
            }
        }
        if self.journal.job(task.job.id).is_some() {
            self.journal.write(Record::Ended { job: task.job.id })?;
        }
        Ok(())
    }
}
