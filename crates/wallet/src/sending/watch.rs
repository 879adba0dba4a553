//! Waiting for the chain: for nonces to be mined, for the pool to empty, and for confirmations.

use super::{
    Sender,
    decision::{self, Next, Offer, WhenLost},
    fate::Fate,
    offer::Offered,
};
use crate::{
    Error, Fees, Result, Signer,
    error::transaction,
    journal::{Attempt, JobId, Route},
    wait::Wait,
};
use shapes_rpc::Fault;
use std::{collections::BTreeSet, time::Duration};

/// A wait that lasts this long is announced.
const QUIET: Duration = Duration::from_millis(300);
/// How long a node may fail to show what used a nonce. After that it is taken to have pruned it.
const PATIENCE_WITH_UNCLEAR: Duration = Duration::from_secs(60);
const LONGEST_BETWEEN_SENDS: Duration = Duration::from_secs(30);
/// A refusal whose words are not understood may come from a replica that lags.
const MOST_REFUSALS: u32 = 4;

/// Some nonces that are waited for.
pub(super) struct Watch {
    nonces: BTreeSet<u64>,
    /// Only this job's attempts are sent again. Without a job, anyone's are.
    job: Option<JobId>,
    when_lost: WhenLost,
    refusal: Option<Fault>,
    refusals: u32,
    next_send: Duration,
    unclear_since: Option<Duration>,
}

pub(super) enum WatchOutcome {
    Landed,
    /// The last nonce is in no block and no pool, with the node's reason if it has given one.
    Free(Option<Fault>),
    /// What was read before may no longer hold.
    Reorged,
}

impl Watch {
    pub(super) fn new(nonces: &[u64], job: Option<JobId>, when_lost: WhenLost) -> Self {
        let nonces = nonces.iter().copied().collect();
        Self { nonces, job, when_lost, refusal: None, refusals: 0, next_send: Duration::ZERO, unclear_since: None }
    }

    /// Notes what the node said to a send.
    pub(super) fn heard(&mut self, refusal: Option<Fault>) {
        self.refusals += u32::from(refusal.is_some());
        self.refusal = refusal;
    }
}

impl Sender<'_> {
    /// Waits until the nonces are mined, sending again what the node loses and cancelling what a reorg has made void.
    pub(super) fn watch(&mut self, mut watch: Watch) -> Result<WatchOutcome> {
        if watch.nonces.is_empty() {
            return Ok(WatchOutcome::Landed);
        }
        let reorgs = self.client.reorgs();
        let mut wait = Wait::new(self.settings.timeout);
        let mut is_announced = false;
        loop {
            let looked = self.client.move_to_head().and_then(|()| match self.client.reorgs() {
                now if now != reorgs => Ok(Some(WatchOutcome::Reorged)),
                _ => self.look(&mut watch, wait.elapsed()),
            });
            let nonce = watch.nonces.first().copied().unwrap_or_default();
            let cause = match looked {
                Ok(Some(watched)) => return Ok(watched),
                Ok(None) => None,
                // A node that fails for a while is no reason to lose track of a transaction.
                Err(error @ (Error::Node(_) | Error::NoAnswer { .. })) => Some(error),
                Err(error @ Error::Unknown { .. }) => return Err(error),
                Err(error) => return Err(self.unknown(nonce, Some(error))),
            };
            if !is_announced && wait.elapsed() >= QUIET {
                let hash = self.journal.newest_attempt(nonce).and_then(|attempt| attempt.hash);
                tracing::info!("waiting for the {} to be mined", transaction(nonce, hash));
                is_announced = true;
            }
            if !wait.pause() {
                return Err(self.unknown(nonce, cause));
            }
        }
    }

    /// Reads the nonces' fates, and takes the next step. Those that have landed leave the watch.
    fn look(&mut self, watch: &mut Watch, now: Duration) -> Result<Option<WatchOutcome>> {
        while let Some(&first) = watch.nonces.first() {
            match self.fate(first)? {
                Fate::Landed => watch.nonces.remove(&first),
                Fate::Unclear => {
                    let since = *watch.unclear_since.get_or_insert(now);
                    return if now - since < PATIENCE_WITH_UNCLEAR { Ok(None) } else { Err(Error::NotShown) };
                }
                Fate::Open if self.journal.newest_attempt(first).is_some_and(|it| it.route == Route::Contract) => {
                    return Ok(None);
                }
                Fate::Open => return self.act(watch, now),
            };
        }
        Ok(Some(WatchOutcome::Landed))
    }

    fn act(&mut self, watch: &mut Watch, now: Duration) -> Result<Option<WatchOutcome>> {
        let last = watch.nonces.last().copied().unwrap_or_default();
        let pooled_until = self.client.pending_nonce(self.from)?;
        let offer = |nonce| Ok((nonce, self.offer_at(nonce, nonce < pooled_until, watch)?));
        let open = (self.client.nonce(self.from)?..=last).map(offer);
        let open = open.collect::<Result<Vec<_>>>()?;
        let next = decision::next(&open, pooled_until, watch.when_lost);
        // The nonces may have been read on both sides of a reorg.
        if next != Next::Wait && self.was_reorged()? {
            return Ok(Some(WatchOutcome::Reorged));
        }
        match next {
            Next::Wait => {}
            Next::Free => return Ok(Some(WatchOutcome::Free(watch.refusal.take()))),
            Next::Cancel(nonce) => {
                let offered = self.cancel_unasked(nonce, watch.job)?;
                watch.heard(offered.refusal);
                watch.nonces.insert(offered.nonce);
            }
            Next::Resend(nonce) => {
                let is_final = |fault: &mut Fault| watch.refusals >= MOST_REFUSALS || self.rejected(fault).is_some();
                match watch.refusal.take_if(is_final) {
                    Some(fault) if open.len() == 1 => return Ok(Some(WatchOutcome::Free(Some(fault)))),
                    Some(fault) => return Err(self.unknown(nonce, Some(Error::Rejected(fault)))),
                    None if now < watch.next_send => {}
                    None => {
                        let refusal = self.broadcast(nonce)?;
                        watch.heard(refusal);
                        watch.next_send = now + (now / 2).min(LONGEST_BETWEEN_SENDS);
                    }
                }
            }
        }
        Ok(None)
    }

    /// Nobody has agreed to this transaction, so it may cost no more than the one that it replaces could.
    fn cancel_unasked(&mut self, nonce: u64, job: Option<JobId>) -> Result<Offered> {
        let fees = self.outbidding(nonce, None, self.client.quote(self.settings.fees)?.fees);
        let cancellation = self.cancellation(job);
        let most = |fees: Fees, attempt: &Attempt| fees.most_for(attempt.transaction.gas.unwrap_or_default());
        let agreed = self.journal.newest_attempt(nonce).and_then(|voided| Some(most(voided.fees()?, voided)));
        let is_above_wish = self.settings.fees.max_fee.is_some_and(|wish| wish < fees.max_fee);
        if is_above_wish || agreed.is_some_and(|agreed| agreed < most(fees, &cancellation)) {
            return Err(self.unknown(nonce, Some(Error::Voided)));
        }
        tracing::warn!("cancelling nonce {nonce}, since a reorg has taken away what it was planned on");
        self.offer(nonce, fees, cancellation)
    }

    fn offer_at(&self, nonce: u64, is_pooled: bool, watch: &Watch) -> Result<Offer> {
        let Some(intent) = self.journal.intents().get(&nonce) else { return Ok(Offer::Missing) };
        let is_watched =
            |attempt: &Attempt| watch.nonces.contains(&nonce) && watch.job.is_none_or(|job| attempt.job == Some(job));
        // What was mined once may have been reported, so it is sent again whichever command it was of.
        let was_mined =
            intent.landing.as_ref().is_some_and(|landing| landing.attempt == intent.attempts.len().checked_sub(1));
        let Some(attempt) = intent.attempts.last().filter(|attempt| was_mined || is_watched(attempt)) else {
            return Ok(Offer::Missing);
        };
        // A dev chain that is taken back stays short, and would never show whether the block is gone.
        let may_lag = attempt.basis.number > self.client.height() && (is_pooled || !self.client.is_dev_chain());
        Ok(match attempt.route {
            _ if may_lag => Offer::Unverified,
            _ if self.is_void(attempt)? => Offer::Void,
            Route::Key => Offer::Repeatable,
            Route::Node if matches!(self.signer, Some(Signer::Node(_))) => Offer::Repeatable,
            Route::Browser if attempt.hash.is_some() => Offer::Entrusted,
            _ => Offer::Missing,
        })
    }

    pub(super) fn is_void(&self, attempt: &Attempt) -> Result<bool> {
        Ok(!attempt.steps.is_empty() && !self.client.is_canonical(attempt.basis)?)
    }

    /// Waits until the node's pool has nothing from the account.
    pub(super) fn wait_for_pool(&self) -> Result<()> {
        let mut wait = Wait::new(self.settings.timeout);
        loop {
            let nonce = self.client.nonce(self.from)?;
            if self.client.pending_nonce(self.from)? <= nonce {
                return Ok(());
            }
            let hash = || {
                let pooled = self.client.pooled(self.from).get(&nonce).map(|pooled| pooled.seen.hash);
                pooled.or_else(|| self.journal.newest_attempt(nonce)?.hash)
            };
            if wait.is_first() {
                tracing::info!("waiting for an earlier {} to be mined", transaction(nonce, hash()));
            }
            if !wait.pause() {
                return Err(Error::EarlierPending { nonce, hash: hash() });
            }
            self.client.move_to_head()?;
        }
    }

    /// Waits until a block has its confirmations, or there is a reorg. The time allowed is for each new block.
    pub(super) fn confirm(&self, block: u64) -> Result<()> {
        let wanted = self.settings.confirmations;
        let enough = block.saturating_add(wanted - 1);
        let reorgs = self.client.reorgs();
        if self.client.height() < enough {
            tracing::info!("waiting for block {block} to have {wanted} confirmations");
        }
        let mut wait = Wait::new(self.settings.timeout);
        while self.client.height() < enough && self.client.reorgs() == reorgs {
            let height = self.client.height();
            if !wait.pause() {
                return Err(Error::Unconfirmed { block, wanted });
            }
            match self.client.move_to_head() {
                Err(error) => tracing::debug!("{error}"),
                Ok(()) if self.client.height() > height => wait = Wait::new(self.settings.timeout),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// Waits until a nonce that has landed has its confirmations, or there is a reorg.
    pub(super) fn confirm_nonce(&self, nonce: u64) -> Result<()> {
        let Some(landing) = &self.journal.intents()[&nonce].landing else { return Ok(()) };
        let unknown = |cause: Error| Error::Unknown { nonce, hash: landing.hash, cause: Some(cause.into()) };
        self.confirm(landing.block.number).map_err(unknown)
    }
}
