//! Which earlier run a payment goes on from.

use super::{
    Payment,
    search::{MarkedTransfer, Search},
};
use crate::{
    Error, Index, Result, Sender, Task,
    journal::{Job, Moment, Terms},
};
use std::collections::HashSet;

/// An unfinished payment that no run has sent anything of for this many seconds may have been given up.
const OLD: u64 = 60 * 60;
/// With more nonces than this since a note was written, the logs are searched in place of each nonce.
const MOST_NONCES_READ: u64 = 200;

/// What the holder wants done about an earlier run of the same payment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Earlier {
    /// Continue it if it is recent and in the journal, and otherwise stop.
    Ask,
    /// Continue it.
    Resume,
    /// Pay in full all the same.
    Ignore,
}

/// Why an unfinished payment is not continued unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Doubt {
    #[error("it was left over an hour ago")]
    Old,
    /// The run and this one both ask for a payment in full, so this may be its rerun or the next payment.
    #[error("it was left over an hour ago")]
    OldAndInFull,
    #[error("it is known only from the chain")]
    OnlyOnChain,
}

impl Sender<'_> {
    /// Takes up a payment as [`Self::take_up`] does a command, and also after what only the chain shows of it.
    pub fn take_up_payment<E: From<Error>>(
        &mut self,
        command: &str,
        payment: &Payment,
        wish: Earlier,
        index: Option<&Index>,
        may_continue: impl FnOnce() -> Result<(), E>,
    ) -> Result<Task, E> {
        let earlier = self.earlier_job(payment, wish)?;
        self.clear_the_way(earlier.as_ref(), may_continue)?;
        // Until their landings are read, the job's own transfers look like another machine's.
        if let Some(job) = &earlier {
            self.progress_of(job)?;
        }
        let is_new = wish == Earlier::Ignore;
        let on_chain = if is_new { None } else { self.paid_elsewhere(payment, earlier.as_ref(), wish, index)? };
        let job = match (earlier, on_chain) {
            (Some(job), None) => job,
            (None, None) if wish == Earlier::Resume => return Err(Error::NothingToResume.into()),
            (_, paid) => {
                let (is_list, has_id) = (payment.is_list, payment.has_id());
                let terms = Terms { shares: payment.shares(), paid_before: paid.unwrap_or(0), is_new, is_list, has_id };
                self.new_job(self.key(&payment.identity()), command, Some(terms))?
            }
        };
        Ok(self.task(job, Some(payment.clone()))?)
    }

    fn is_old(&self, then: Moment) -> bool {
        let now = self.now();
        now.machine.saturating_sub(then.machine) > OLD || now.chain.saturating_sub(then.chain) > OLD
    }

    /// The journal's job that this run continues.
    fn earlier_job(&mut self, payment: &Payment, wish: Earlier) -> Result<Option<Job>> {
        let newest = self.journal.newest_job(self.key(&payment.identity()));
        let Some(job) = newest.filter(|job| !job.has_ended || payment.name.is_some()).cloned() else {
            if wish == Earlier::Ask {
                self.check_other_payments(payment)?;
            }
            return Ok(None);
        };
        let was_new = job.payment.as_ref().is_some_and(|terms| terms.is_new);
        if payment.has_id() && job.payment.as_ref().is_none_or(|terms| terms.shares != payment.shares()) {
            let progress = self.progress_of(&job)?;
            let is_unused = progress.units_gone == 0 && progress.open_nonce.is_none();
            return if is_unused { Ok(None) } else { Err(Error::IdInUse { command: Some(job.command) }) };
        }
        let is_left = job.has_ended || self.is_old(job.at);
        match wish {
            Earlier::Ignore if job.has_ended || !was_new => Ok(None),
            // The same command line, run again after an interruption, must not pay in full a second time.
            Earlier::Ignore if is_left => match self.progress_of(&job)?.units_gone {
                0 => Ok(Some(job)),
                paid => Err(self.unfinished_payment(payment, paid, Doubt::OldAndInFull)),
            },
            Earlier::Ask if is_left && !payment.has_id() => {
                let paid = self.progress_of(&job)?.units_gone;
                let is_moot = paid == 0 || (paid == payment.total && payment.name.is_some());
                if is_moot { Ok(Some(job)) } else { Err(self.unfinished_payment(payment, paid, Doubt::Old)) }
            }
            _ => Ok(Some(job)),
        }
    }

    /// A list that was mended after an interruption, or a payment that has gained or lost its id, is another payment,
    /// which would pay the same people again. Two ids are two payments on purpose.
    fn check_other_payments(&mut self, payment: &Payment) -> Result<()> {
        let shares = payment.shares();
        let may_be_the_same = |terms: &&Terms| {
            !(terms.has_id && payment.has_id()) && ((terms.is_list && payment.is_list) || terms.shares == shares)
        };
        let labels: HashSet<&str> = payment.payees.iter().map(|payee| &*payee.label).collect();
        for job in self.journal.unfinished_jobs().cloned().collect::<Vec<_>>() {
            let Some(terms) = job.payment.as_ref().filter(may_be_the_same) else { continue };
            let progress = self.progress_of(&job)?;
            let mut reached = progress.units_gone + u64::from(progress.open_nonce.is_some());
            let mut paid_twice = Vec::new();
            for (label, units) in &terms.shares {
                paid_twice.extend((reached > 0 && labels.contains(&**label)).then(|| label.clone()));
                reached = reached.saturating_sub(*units);
            }
            if !paid_twice.is_empty() {
                return Err(Error::OverlappingPayment { command: job.command_line(), payees: paid_twice });
            }
        }
        Ok(())
    }

    /// The units that runs unknown to the journal have paid, if this run is to go on from there.
    fn paid_elsewhere(
        &self,
        payment: &Payment,
        job: Option<&Job>,
        wish: Earlier,
        index: Option<&Index>,
    ) -> Result<Option<u64>> {
        let note = if job.is_none() { self.read_note(payment)? } else { None };
        let is_thorough = payment.name.is_some() || wish == Earlier::Resume || note.is_some();
        let search = |first_nonce| Search { sender: self, payment, index, first_nonce, is_thorough };
        let mut newest = None;
        if let Some(note) = note
            && self.client.nonce(self.from)?.saturating_sub(note.first_nonce) <= MOST_NONCES_READ
        {
            newest = search(note.first_nonce).newest_by_nonces().unwrap_or_else(|error| {
                tracing::warn!("{error}; only the logs can show what an earlier run has paid");
                None
            });
        }
        let first_nonce = job.map_or(0, |job| job.first_nonce);
        let newest = if newest.is_some() { newest } else { search(first_nonce).newest()? };
        let Some(MarkedTransfer { nonce, block, mark, is_own }) = newest else { return Ok(None) };
        if job.is_some() && (is_own || nonce < first_nonce) {
            return Ok(None);
        }
        if mark.total != payment.total {
            return Err(Error::IdInUse { command: None });
        }
        let paid = mark.total - mark.owed;
        let doubt = match note.filter(|note| note.first_nonce <= nonce) {
            _ if payment.has_id() || (mark.owed == 0 && payment.name.is_some()) => None,
            None if mark.owed == 0 && job.is_none() => return Ok(None),
            None => Some(Doubt::OnlyOnChain),
            Some(note) => {
                let then = Moment { machine: note.written, chain: self.client.header(block)?.time() };
                self.is_old(then).then_some(Doubt::Old)
            }
        };
        match doubt {
            Some(doubt) if wish == Earlier::Ask => Err(self.unfinished_payment(payment, paid, doubt)),
            _ => Ok(Some(paid)),
        }
    }

    fn unfinished_payment(&self, payment: &Payment, paid: u64, doubt: Doubt) -> Error {
        Error::UnfinishedPayment { paid, total: payment.total, ladder: self.client.ladder, doubt }
    }
}
