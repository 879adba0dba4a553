//! What is in flight from an account, and speeding it up or cancelling it.

use super::{
    Sender,
    decision::WhenLost,
    fate::{Fate, is_same_call},
    watch::{Watch, WatchOutcome},
};
use crate::{
    Error, Fees, Result,
    chain::Pooled,
    journal::{Attempt, Job, Record, Route},
};
use alloy_consensus::{Transaction, TxEnvelope};
use alloy_primitives::{Address, B256, U256};
use shapes_plan::Step;
use std::collections::BTreeSet;

/// Nodes keep far fewer from one account, so a longer queue is a node's error.
const MOST_LISTED: usize = 1_000;

/// A nonce that is spoken for and not mined.
#[derive(Debug)]
pub struct InFlight {
    /// The nonce.
    pub nonce: u64,
    /// The newest hash that is known.
    pub hash: Option<B256>,
    /// What the transaction does. There are none for a cancellation, or for what another program sent.
    pub steps: Vec<Step>,
    /// Whether the transaction only uses up its nonce.
    pub is_cancellation: bool,
    /// Who is called, and with how many wei, if that is known.
    pub call: Option<(Address, U256)>,
    /// The command that sent the transaction, if the journal has it.
    pub command: Option<String>,
    /// What the transaction offers, if that is known.
    pub fees: Option<Fees>,
    /// Whether the node has the transaction in its pool.
    pub is_pooled: bool,
    /// What a speed-up would send again.
    original: Option<Attempt>,
}

/// A command that was cut off after it had begun to send.
#[derive(Debug)]
pub struct Unfinished {
    /// The command.
    pub command: String,
    /// How many of its transactions have succeeded, unless the node does not show that.
    pub done: Option<usize>,
}

/// What to do about a transaction that is stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Send the same call with higher fees.
    SpeedUp,
    /// Use its nonce for a transaction that does nothing.
    Cancel,
}

/// A transaction that will take another's nonce.
#[derive(Debug)]
pub struct Replacement {
    /// The nonce.
    pub nonce: u64,
    /// A transaction that a reorg has made void is cancelled, even if a speed-up was asked for.
    pub remedy: Remedy,
    /// What the replacement offers.
    pub fees: Fees,
    /// Once the nonce is mined, the transaction that has used it.
    pub mined: Option<B256>,
    attempt: Attempt,
}

impl Replacement {
    /// The most wei that the replacement can spend on gas.
    pub fn most_for_gas(&self) -> U256 {
        self.fees.most_for(self.attempt.transaction.gas.unwrap_or_default())
    }
}

fn fees_of(signed: &TxEnvelope) -> Fees {
    let max_fee = signed.max_fee_per_gas();
    Fees { max_fee, tip: signed.max_priority_fee_per_gas().unwrap_or(max_fee) }
}

impl Sender<'_> {
    /// What the node's pool has from the account, and what unfinished commands have signed that is not mined.
    pub fn in_flight(&mut self) -> Result<Vec<InFlight>> {
        let pooled_until = self.client.pending_nonce(self.from)?;
        let pooled = self.client.pooled(self.from);
        self.client.move_to_head()?;
        let next = self.client.nonce(self.from)?;
        let mut nonces: BTreeSet<u64> = (next..pooled_until).take(MOST_LISTED).collect();
        nonces.extend(pooled.range(next..).map(|(nonce, _)| *nonce));
        let signed: Vec<u64> = self.journal.unfinished_jobs().flat_map(|job| self.journal.nonces_of(job.id)).collect();
        for nonce in signed {
            let is_contracts =
                self.journal.newest_attempt(nonce).is_some_and(|attempt| attempt.route == Route::Contract);
            if (nonce >= next || is_contracts) && !self.journal.was_refused(nonce) && self.fate(nonce)? == Fate::Open {
                nonces.insert(nonce);
            }
        }
        let describe = |nonce| self.describe(nonce, pooled.get(&nonce), (next..pooled_until).contains(&nonce));
        Ok(nonces.into_iter().map(describe).collect())
    }

    fn describe(&self, nonce: u64, pooled: Option<&Pooled>, is_counted: bool) -> InFlight {
        let attempts = self.journal.intents().get(&nonce).map_or(&[][..], |intent| &intent.attempts);
        // The node's word on what it has outranks the journal's on what was offered.
        let own = attempts.iter().rfind(|attempt| pooled.is_none_or(|pooled| is_same_call(attempt, &pooled.seen)));
        let signed = pooled.and_then(|pooled| pooled.signed.as_ref());
        // A transaction with blobs or authorisations does more than its call, so the call alone would be another one.
        let foreign = signed.filter(|signed| !signed.is_eip4844() && !signed.is_eip7702()).and_then(|signed| {
            let call = self.call(signed.to()?, signed.value(), signed.input().clone());
            Some(self.attempt(None, call.gas_limit(signed.gas_limit())))
        });
        let original = own.cloned().or(foreign);
        InFlight {
            nonce,
            hash: pooled.map(|pooled| pooled.seen.hash).or_else(|| own?.hash),
            steps: own.map(|attempt| attempt.steps.clone()).unwrap_or_default(),
            is_cancellation: original.as_ref().is_some_and(|it| it.to() == Some(self.from) && it.input().is_empty()),
            call: original.as_ref().and_then(|it| Some((it.to()?, it.transaction.value.unwrap_or_default()))),
            command: own.and_then(|attempt| self.journal.job(attempt.job?)).map(Job::command_line),
            fees: signed.map(fees_of).or_else(|| own?.fees()),
            is_pooled: pooled.is_some() || is_counted,
            original,
        }
    }

    /// The commands that would do less than their whole work if they were run again.
    pub fn unfinished(&mut self) -> Vec<Unfinished> {
        let jobs: Vec<Job> = self.journal.unfinished_jobs().cloned().collect();
        let mut unfinished = Vec::new();
        for job in jobs {
            let progress = self.progress_of(&job).ok();
            if progress.as_ref().is_none_or(|it| it.open_nonce.is_some() || !it.done.is_empty() || it.units_gone > 0) {
                unfinished.push(Unfinished {
                    command: job.command_line(),
                    done: progress.map(|progress| progress.done.len()),
                });
            }
        }
        unfinished
    }

    /// Gives up every unfinished command, so that the next run of each starts anew.
    pub fn forget(&mut self) -> Result<()> {
        for job in self.journal.unfinished_jobs().map(|job| job.id).collect::<Vec<_>>() {
            self.journal.write(Record::Ended { job })?;
        }
        Ok(())
    }

    /// These fees, or as much more as it takes to replace all that is known to have been offered for a nonce.
    pub(super) fn outbidding(&self, nonce: u64, pooled: Option<Fees>, fees: Fees) -> Fees {
        let attempts = self.journal.intents().get(&nonce).into_iter().flat_map(|intent| &intent.attempts);
        let rivals = attempts.filter_map(Attempt::fees).chain(pooled).map(Fees::outbid);
        rivals.fold(fees, |fees, rival| Fees { max_fee: fees.max_fee.max(rival.max_fee), tip: fees.tip.max(rival.tip) })
    }

    /// Works out a replacement. Nothing is signed yet.
    pub fn replacement(&self, stuck: &InFlight, remedy: Remedy) -> Result<Replacement> {
        let InFlight { nonce, original, .. } = stuck;
        let (remedy, attempt) = match (remedy, original) {
            (_, Some(attempt)) if attempt.route == Route::Contract => return Err(Error::ContractAccount),
            (Remedy::SpeedUp, None) => return Err(Error::CallNotShown { nonce: *nonce }),
            (Remedy::SpeedUp, Some(attempt)) if !self.is_void(attempt)? => (remedy, attempt.clone()),
            _ => (Remedy::Cancel, self.cancellation(original.as_ref().and_then(|attempt| attempt.job))),
        };
        let wishes = self.settings.fees;
        let quoted = self.client.quote(wishes)?.fees;
        // A rival that the node does not show is taken to offer what is usual now.
        let rival = stuck.fees.or(Some(quoted).filter(|_| wishes.max_fee.is_none() && wishes.tip.is_none()));
        let fees = self.outbidding(*nonce, rival, quoted);
        if wishes.max_fee.is_some_and(|wish| wish < fees.max_fee) || wishes.tip.is_some_and(|wish| wish < fees.tip) {
            return Err(Error::Underbid { nonce: *nonce, least: fees });
        }
        Ok(Replacement { nonce: *nonce, remedy, fees, mined: None, attempt })
    }

    /// Sends replacements, and waits until their nonces are mined and confirmed.
    pub fn replace(&mut self, replacements: &mut [Replacement]) -> Result<()> {
        // The last goes first, since it could be mined as soon as those before it are.
        for replacement in replacements.iter_mut().rev() {
            let offered = self.offer(replacement.nonce, replacement.fees, replacement.attempt.clone())?;
            if let Some(error) = offered.refusal.and_then(|fault| self.rejected(&fault)) {
                return Err(error);
            }
            if offered.nonce != replacement.nonce {
                return Err(Error::Wallet(format!(
                    "the wallet chose nonce {}, so it has replaced nothing",
                    offered.nonce
                )));
            }
        }
        let nonces: Vec<u64> = replacements.iter().map(|replacement| replacement.nonce).collect();
        let Some(&last) = nonces.last() else { return Ok(()) };
        loop {
            let reorgs = self.client.reorgs();
            match self.watch(Watch::new(&nonces, None, WhenLost::Resend))? {
                WatchOutcome::Landed => self.confirm_nonce(last)?,
                WatchOutcome::Free(refusal) => return Err(self.unknown(last, refusal.map(Error::Rejected))),
                WatchOutcome::Reorged => {}
            }
            if self.client.reorgs() == reorgs {
                break;
            }
        }
        replacements.iter_mut().try_for_each(|replacement| self.check_outcome(replacement))
    }

    /// A speed-up has worked if the call was mined under any of its hashes, and a cancellation if it was not.
    fn check_outcome(&self, replacement: &mut Replacement) -> Result<()> {
        let nonce = replacement.nonce;
        let intent = &self.journal.intents()[&nonce];
        let landing = intent.landing.as_ref().expect("a nonce that has landed has a landing");
        replacement.mined = landing.hash;
        let wanted = &replacement.attempt;
        let is_as_wanted =
            intent.landed_attempt().is_some_and(|it| it.to() == wanted.to() && it.input() == wanted.input());
        match (replacement.remedy, landing.hash) {
            (Remedy::Cancel, Some(hash)) if !is_as_wanted => Err(Error::TooLateToCancel { hash }),
            (Remedy::SpeedUp, by) if !is_as_wanted => Err(Error::Replaced { nonce, by }),
            (Remedy::SpeedUp, Some(hash)) if !landing.is_success => Err(Error::RevertedWhenMined { hash }),
            _ => Ok(()),
        }
    }
}
