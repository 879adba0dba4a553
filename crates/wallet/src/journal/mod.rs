//! What one account has sent on one chain, written down before it left.
//!
//! One nonce is one [`Intent`], whatever hashes it has had. The chain mines at most one of its attempts, so offering
//! another for the same nonce can never do a thing twice.

mod file;
mod record;
#[cfg(test)]
mod tests;

pub(crate) use record::{Attempt, Job, JobId, Landing, Moment, Record, Route, Terms};

use crate::{JournalError, wait::Wait};
use alloy_primitives::{B256, map::B256Map};
use file::Writer;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

/// A journal is compacted once it has this many records that no later run needs.
const MOST_SPARE_RECORDS: usize = 2_000;

/// All that was offered for one nonce, oldest first, and the last that was seen of it on the chain.
#[derive(Default)]
pub(crate) struct Intent {
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) landing: Option<Landing>,
}

impl Intent {
    pub(crate) fn landed_attempt(&self) -> Option<&Attempt> {
        self.attempts.get(self.landing.as_ref()?.attempt?)
    }

    pub(crate) fn has_attempt_of(&self, job: JobId) -> bool {
        self.attempts.iter().any(|attempt| attempt.job == Some(job))
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    path: PathBuf,
    /// Without one, records are kept only in memory.
    writer: Option<Writer>,
    length: u64,
    jobs: BTreeMap<JobId, Job>,
    newest_jobs: B256Map<JobId>,
    intents: BTreeMap<u64, Intent>,
}

impl Journal {
    /// Reads a journal that will not be written, whether or not another process is writing it.
    pub(crate) fn read(path: &Path) -> Result<Self, JournalError> {
        let (records, length) = file::read(path)?;
        Ok(Self::from_records(path, &records, length))
    }

    /// Waits until no other process writes the journal, and keeps the others out.
    pub(crate) fn lock(path: &Path, timeout: Duration) -> Result<Self, JournalError> {
        let unusable = |cause| JournalError::Unusable { path: path.into(), cause };
        let mut wait = Wait::new(timeout);
        let writer = loop {
            if let Some(writer) = Writer::try_lock(path).map_err(unusable)? {
                break writer;
            }
            if wait.is_first() {
                tracing::info!("waiting for another command that sends from this account to end");
            }
            if !wait.pause() {
                return Err(JournalError::Locked);
            }
        };
        let (records, length) = file::read(path)?;
        let mut journal = Self::from_records(path, &records, length);
        let needed = journal.needed_records();
        if records.len() >= needed.len() + MOST_SPARE_RECORDS {
            let length = writer.replace(&needed).map_err(unusable)?;
            journal = Self::from_records(path, &needed, length);
        }
        Ok(Self { writer: Some(writer), ..journal })
    }

    fn from_records(path: &Path, records: &[Record], length: u64) -> Self {
        let mut journal = Self { path: path.into(), length, ..Self::default() };
        for record in records {
            journal.apply(record.clone());
        }
        journal
    }

    /// The fewest records that say what later runs need: the payments, the unfinished jobs, and the newest nonce.
    fn needed_records(&self) -> Vec<Record> {
        let newest = self.intents.last_key_value().map(|(_, intent)| intent);
        let is_needed = |job: &Job| {
            !job.has_ended || job.payment.is_some() || newest.is_some_and(|intent| intent.has_attempt_of(job.id))
        };
        let mut records = Vec::new();
        for job in self.jobs.values().filter(|job| is_needed(job)) {
            records.push(Record::Began(job.clone()));
            records.extend(job.has_ended.then_some(Record::Ended { job: job.id }));
        }
        for (&nonce, intent) in &self.intents {
            if intent.attempts.iter().filter_map(|attempt| self.job(attempt.job?)).any(is_needed) {
                let signed = |attempt: &Attempt| Record::Signed { nonce, attempt: attempt.clone().into() };
                records.extend(intent.attempts.iter().map(signed));
                records.extend(intent.landing.clone().map(|landing| Record::Landed { nonce, landing }));
            }
        }
        records
    }

    /// Adds a record. When this returns, the record is on the disk.
    pub(crate) fn write(&mut self, record: Record) -> Result<(), JournalError> {
        if let Some(writer) = &self.writer {
            let appended = writer.append(self.length, &record);
            self.length = appended.map_err(|cause| JournalError::Unusable { path: self.path.clone(), cause })?;
        }
        self.apply(record);
        Ok(())
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Began(job) => {
                if let Some(superseded) = self.newest_jobs.insert(job.key, job.id) {
                    self.apply(Record::Ended { job: superseded });
                }
                self.jobs.insert(job.id, job);
            }
            Record::Continued { job, at, flags } => {
                if let Some(job) = self.jobs.get_mut(&job) {
                    job.at = at;
                    job.flags = flags;
                    job.has_ended = false;
                }
            }
            Record::Ended { job } => {
                self.jobs.entry(job).and_modify(|job| job.has_ended = true);
            }
            Record::Signed { nonce, attempt } => self.intents.entry(nonce).or_default().attempts.push(*attempt),
            Record::Named { nonce, hash } => {
                if let Some(attempt) = self.newest_attempt_mut(nonce) {
                    attempt.hash = Some(hash);
                }
            }
            Record::Refused { nonce } => {
                if let Some(attempt) = self.newest_attempt_mut(nonce) {
                    attempt.is_refused = true;
                }
            }
            Record::Withdrawn { nonce } => drop(self.take_newest_attempt(nonce)),
            Record::Renumbered { nonce, chosen } => {
                if let Some(attempt) = self.take_newest_attempt(nonce) {
                    self.intents.entry(chosen).or_default().attempts.push(attempt);
                }
            }
            Record::Landed { nonce, landing } => {
                self.intents.entry(nonce).and_modify(|intent| intent.landing = Some(landing));
            }
        }
    }

    fn newest_attempt_mut(&mut self, nonce: u64) -> Option<&mut Attempt> {
        self.intents.get_mut(&nonce)?.attempts.last_mut()
    }

    fn take_newest_attempt(&mut self, nonce: u64) -> Option<Attempt> {
        let attempts = &mut self.intents.get_mut(&nonce)?.attempts;
        let newest = attempts.pop();
        if attempts.is_empty() {
            self.intents.remove(&nonce);
        }
        newest
    }

    pub(crate) fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.writer.is_some()
    }

    pub(crate) fn job(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id)
    }

    /// An id that neither a job nor an attempt has, though compaction may keep the one without the other.
    pub(crate) fn next_job_id(&self) -> JobId {
        let of_attempts = self.intents.values().flat_map(|intent| &intent.attempts).filter_map(|attempt| attempt.job);
        of_attempts.chain(self.jobs.keys().copied()).max().map_or(0, |id| id.saturating_add(1))
    }

    /// The newest job of a command.
    pub(crate) fn newest_job(&self, key: B256) -> Option<&Job> {
        self.job(*self.newest_jobs.get(&key)?)
    }

    pub(crate) fn unfinished_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.values().filter(|job| !job.has_ended)
    }

    pub(crate) fn intents(&self) -> &BTreeMap<u64, Intent> {
        &self.intents
    }

    /// The nonces for which a job has offered a transaction, in order.
    pub(crate) fn nonces_of(&self, job: JobId) -> Vec<u64> {
        self.intents.iter().filter(|(_, intent)| intent.has_attempt_of(job)).map(|(nonce, _)| *nonce).collect()
    }

    /// Whether all that was offered for a nonce was turned down, so that no pool has it.
    pub(crate) fn was_refused(&self, nonce: u64) -> bool {
        self.intents.get(&nonce).is_some_and(|intent| intent.attempts.iter().all(|attempt| attempt.is_refused))
    }

    pub(crate) fn newest_attempt(&self, nonce: u64) -> Option<&Attempt> {
        self.intents.get(&nonce)?.attempts.last()
    }
}
