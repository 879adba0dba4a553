//! Looking on the chain for a payment's newest mark, where the journal does not account for every nonce.

use super::{Mark, Payment};
use crate::{Error, Index, Result, Sender, chain::ChainTransaction, index::TransferSeen, journal::Intent};
use alloy_primitives::{Address, map::B256Set};
use alloy_sol_types::SolEvent;
use shapes_protocol::abi::IShapes::Transfer;
use shapes_rpc::{Cause, Fault, Log};
use std::collections::BTreeSet;

/// The account's newest transaction is read if it is in this many blocks, whose state even a pruned node has.
const RECENT_BLOCKS: u64 = 64;
/// An index's newest blocks are read from the node too, in case it has not seen a reorg yet.
const INDEX_OVERLAP: u64 = 4;
const FIRST_WINDOW: u64 = 100;
/// A brief search ends after about this many calls for logs, or this many transactions in a window.
const BRIEF: u64 = 100;

/// A marked transfer that was mined.
#[derive(Clone, Copy)]
pub(super) struct MarkedTransfer {
    pub(super) nonce: u64,
    pub(super) block: u64,
    pub(super) mark: Mark,
    /// Whether this journal sent the transfer.
    pub(super) is_own: bool,
}

pub(super) struct Search<'s> {
    pub(super) sender: &'s Sender<'s>,
    pub(super) payment: &'s Payment,
    pub(super) index: Option<&'s Index>,
    /// Marks under earlier nonces are of no interest.
    pub(super) first_nonce: u64,
    /// Whether all of the history is searched, however many calls that takes.
    pub(super) is_thorough: bool,
}

impl Search<'_> {
    pub(super) fn newest(&self) -> Result<Option<MarkedTransfer>> {
        let next_nonce = self.sender.client.nonce(self.sender.from)?;
        let own = self.in_journal(next_nonce)?;
        let first_nonce = self.first_nonce.max(own.map_or(0, |own| own.nonce + 1));
        let is_paid_for_good = own.is_some_and(|own| own.mark.owed == 0 && own.mark.name.is_some());
        if first_nonce >= next_nonce || is_paid_for_good {
            return Ok(own);
        }
        let is_known = |nonce| self.sender.journal.intents().get(&nonce).and_then(Intent::landed_attempt).is_some();
        let knows_the_last = is_known(next_nonce - 1) && self.sender.has_landed(next_nonce - 1)?;
        if knows_the_last && (first_nonce..next_nonce).all(is_known) {
            return Ok(own);
        }
        // Logs are most often late or lost for the newest blocks, and an interrupted payment's last transfer is most
        // often the account's last transaction.
        if !knows_the_last && let Some(newest) = self.if_recent(next_nonce - 1) {
            return Ok(Some(newest));
        }
        let first_block = own.map_or(self.sender.client.first_block, |own| own.block);
        Ok(self.in_history(first_block)?.filter(|found| found.nonce >= first_nonce).or(own))
    }

    /// The newest mark among the account's transactions from the first nonce on, each read by its nonce and not by logs.
    pub(super) fn newest_by_nonces(&self) -> Result<Option<MarkedTransfer>> {
        let nonces = self.first_nonce..self.sender.client.nonce(self.sender.from)?;
        nonces.rev().find_map(|nonce| self.at_nonce(nonce).transpose()).transpose()
    }

    fn in_journal(&self, next_nonce: u64) -> Result<Option<MarkedTransfer>> {
        for (&nonce, intent) in self.sender.journal.intents().range(..next_nonce).rev() {
            if let Some(landing) = intent.landing.as_ref().filter(|landing| landing.is_success)
                && let Some(mark) = intent.landed_attempt().and_then(|attempt| self.payment.mark_in(attempt.input()))
                && self.sender.has_landed(nonce)?
            {
                return Ok(Some(MarkedTransfer { nonce, block: landing.block.number, mark, is_own: true }));
            }
        }
        Ok(None)
    }

    /// This only backs up the logs, so a node that cannot do it is let off.
    fn if_recent(&self, nonce: u64) -> Option<MarkedTransfer> {
        let client = self.sender.client;
        let used_before = client.nonce_in(client.height().saturating_sub(RECENT_BLOCKS), self.sender.from).ok()?;
        if used_before > nonce { None } else { self.at_nonce(nonce).ok()? }
    }

    fn at_nonce(&self, nonce: u64) -> Result<Option<MarkedTransfer>> {
        let Sender { client, from, .. } = self.sender;
        let block = client.header(client.block_of_nonce(*from, nonce)?)?.block();
        let Some(mined) = client.find_in_block(block, |mined| mined.is_of(*from, nonce))? else { return Ok(None) };
        let Some(marked_transfer) = self.marked_transfer(&mined) else { return Ok(None) };
        let receipt = client.receipt_in(block.number, mined.hash)?.ok_or(Error::NotShown)?;
        Ok(receipt.is_success().then_some(marked_transfer))
    }

    fn marked_transfer(&self, mined: &ChainTransaction) -> Option<MarkedTransfer> {
        let is_ours = mined.from == self.sender.from && mined.to == Some(self.sender.client.address);
        let mark = self.payment.mark_in(&mined.input).filter(|_| is_ours)?;
        Some(MarkedTransfer { nonce: mined.nonce.to(), block: mined.block_number?.to(), mark, is_own: false })
    }

    fn in_history(&self, first_block: u64) -> Result<Option<MarkedTransfer>> {
        let Sender { client, from, .. } = self.sender;
        let payees: Vec<Address> = self.payment.payees.iter().map(|payee| payee.address).collect();
        let listed = self.index.and_then(|index| {
            let listed = index.transfers(client.chain_id, *from, &payees);
            listed.map_err(|failure| index.report(failure)).ok()
        });
        let Some((mut transfers, through)) = listed else { return self.in_logs(first_block, &payees) };
        let unlisted = through.min(client.height()).saturating_sub(INDEX_OVERLAP).max(first_block);
        transfers.retain(|transfer| (first_block..=client.height()).contains(&transfer.block));
        let found = [self.in_logs(unlisted, &payees)?, self.among(transfers)?];
        Ok(found.into_iter().flatten().max_by_key(|found| found.nonce))
    }

    /// Reads ever wider windows back from the head. A node that lacks older logs ends the search with a warning.
    fn in_logs(&self, first_block: u64, payees: &[Address]) -> Result<Option<MarkedTransfer>> {
        let Sender { client, from, .. } = self.sender;
        let only_payee = Some(payees[0].into_word()).filter(|_| payees.len() == 1);
        let topics = [Some(Transfer::SIGNATURE_HASH), Some(from.into_word()), only_payee];
        let payees: B256Set = payees.iter().map(Address::into_word).collect();
        let is_to_payee = |log: &&Log| log.topics.get(2).is_some_and(|to| payees.contains(to));
        let mut unread = first_block..client.height() + 1;
        let mut width = FIRST_WINDOW;
        while !unread.is_empty() {
            let start = unread.end.saturating_sub(width).max(unread.start);
            let logs = match client.logs(client.address, &topics, start..=unread.end - 1) {
                Ok(logs) => logs,
                Err(Error::Node(Fault { cause: Cause::Lacks { to, .. }, .. })) if to >= start => {
                    unread.start = to + 1;
                    continue;
                }
                Err(Error::Node(Fault { cause: Cause::Refused(..) | Cause::Denied(_), .. })) => break,
                Err(error) => return Err(error),
            };
            let seen = |log: &Log| TransferSeen { block: log.block_number, hash: log.tx_hash };
            if let Some(found) = self.among(logs.iter().filter(is_to_payee).map(seen).collect())? {
                return Ok(Some(found));
            }
            unread.end = start;
            match client.range_cap().map(|cap| cap.max(1)) {
                Some(cap) if !self.is_thorough => {
                    unread.start = unread.start.max(client.height().saturating_sub(cap * BRIEF))
                }
                Some(cap) if width == FIRST_WINDOW && start - first_block > cap * BRIEF => {
                    let calls = (start - first_block) / cap;
                    tracing::info!(
                        "looking for an earlier run of this payment, in about {calls} calls that an index would spare"
                    );
                }
                _ => {}
            }
            width = width.saturating_mul(8);
        }
        if unread.end > first_block {
            let end = unread.end;
            tracing::warn!(
                "no logs before block {end} were read, so a run of this payment that the journal lacks may go unseen"
            );
        }
        Ok(None)
    }

    fn among(&self, transfers: BTreeSet<TransferSeen>) -> Result<Option<MarkedTransfer>> {
        let client = self.sender.client;
        let intents = self.sender.journal.intents().values().filter(|intent| intent.landed_attempt().is_some());
        let known: B256Set = intents.filter_map(|intent| intent.landing.as_ref()?.hash).collect();
        let mut newest: Option<MarkedTransfer> = None;
        for (TransferSeen { block, hash }, read) in
            transfers.into_iter().rev().filter(|it| !known.contains(&it.hash)).zip(0..)
        {
            // Within a block, only the nonces tell the order.
            if newest.is_some_and(|newest| newest.block > block) || (read >= BRIEF && !self.is_thorough) {
                break;
            }
            let mined = match client.transaction(hash)?.filter(|mined| mined.block_number.is_some()) {
                None => client.find_in_block(client.header(block)?.block(), |mined| mined.hash == hash)?,
                mined => mined,
            };
            let found = mined.and_then(|mined| self.marked_transfer(&mined));
            newest = newest.into_iter().chain(found).max_by_key(|found| found.nonce);
        }
        Ok(newest)
    }
}
