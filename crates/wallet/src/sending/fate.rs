//! Reading from the chain what became of a nonce.

use super::Sender;
use crate::{
    Error, Result,
    chain::{BlockRef, ChainTransaction, Receipt},
    journal::{Attempt, Landing, Record, Route},
    rejection::Rejection,
};
use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::{SolCall, SolEvent, sol};
use shapes_plan::Step;
use shapes_protocol::{
    Denomination,
    abi::{IEarlyAuctionHouse, IShapeAuctionHouse, IShapePacks, IShapes as I},
};
use shapes_rpc::Log;

/// Where a node has no old nonces, this many blocks after the signing are searched.
const BLOCKS_SEARCHED: u64 = 64;

sol! {
    /// A Safe's log of a transaction that it ran. Before version 1.4 the hash is not indexed.
    event ExecutionSuccess(bytes32 indexed txHash, uint256 payment);
    event ExecutionFailure(bytes32 indexed txHash, uint256 payment);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// The nonce is not used yet.
    Open,
    /// The nonce is used, and the node does not show by what.
    Unclear,
    /// The journal has the nonce's landing, and its block is on the chain.
    Landed,
}

/// A mined transaction, and which of the nonce's attempts it is.
struct Found {
    receipt: Receipt,
    attempt: Option<usize>,
}

/// Anyone who has the key can send the same call again with other fees, and it then counts as the attempt.
pub(super) fn is_same_call(attempt: &Attempt, seen: &ChainTransaction) -> bool {
    attempt.to() == seen.to
        && attempt.transaction.value.unwrap_or_default() == seen.value
        && *attempt.input() == *seen.input
}

impl Sender<'_> {
    pub(crate) fn has_landed(&self, nonce: u64) -> Result<bool> {
        let landing = self.journal.intents().get(&nonce).and_then(|intent| intent.landing.as_ref());
        landing.map_or(Ok(false), |landing| self.client.is_canonical(landing.block))
    }

    /// What became of a nonce that the journal has, as of the block at which reads are made.
    pub(super) fn fate(&mut self, nonce: u64) -> Result<Fate> {
        if self.has_landed(nonce)? {
            return Ok(Fate::Landed);
        }
        let attempts = &self.journal.intents()[&nonce].attempts;
        let has_nonces = attempts.iter().all(|attempt| attempt.route != Route::Contract);
        let is_used = has_nonces && self.client.nonce(self.from)? > nonce;
        // A browser's wallet may have sent under another nonce, or through a relayer.
        let mut found =
            if is_used || attempts.iter().any(Attempt::is_by_browser) { self.by_hash(attempts)? } else { None };
        if found.is_none() && !has_nonces {
            found = self.by_safe_log(attempts)?;
        }
        let landing = match found {
            Some(found) => self.landing(attempts, found)?,
            None if is_used => self.by_nonce(nonce, attempts)?,
            None => return Ok(Fate::Open),
        };
        let Some(landing) = landing else { return Ok(Fate::Unclear) };
        self.journal.write(Record::Landed { nonce, landing })?;
        Ok(Fate::Landed)
    }

    fn by_hash(&self, attempts: &[Attempt]) -> Result<Option<Found>> {
        for (index, attempt) in attempts.iter().enumerate().rev() {
            if let Some(hash) = attempt.hash
                && let Some(receipt) = self.client.receipt(hash)?
            {
                return Ok(Some(Found { receipt, attempt: Some(index) }));
            }
        }
        Ok(None)
    }

    fn by_nonce(&self, nonce: u64, attempts: &[Attempt]) -> Result<Option<Landing>> {
        let number = match self.client.block_of_nonce(self.from, nonce) {
            Ok(number) => number,
            Err(error) => {
                let is_pruned = matches!(&error, Error::Node(fault) if Rejection::of(fault) == Some(Rejection::Pruned));
                self.search_blocks(nonce, attempts)?.ok_or(if is_pruned { Error::NotShown } else { error })?
            }
        };
        let block = self.client.header(number)?.block();
        let Some(mined) = self.client.find_in_block(block, |mined| mined.is_of(self.from, nonce))? else {
            // An EIP-7702 authorisation uses a nonce too. A reorg in mid-search looks the same, but leaves no such code.
            let is_steady =
                self.client.block_of_nonce(self.from, nonce)? == number && self.client.is_delegated(self.from)?;
            return Ok(is_steady.then(|| Landing::without_effect(block, None)));
        };
        let attempt = attempts.iter().rposition(|attempt| is_same_call(attempt, &mined));
        if attempt.is_none() {
            return Ok(Some(Landing::without_effect(block, Some(mined.hash))));
        }
        match self.client.receipt_in(number, mined.hash)? {
            Some(receipt) => self.landing(attempts, Found { receipt, attempt }),
            None => Ok(None),
        }
    }

    fn search_blocks(&self, nonce: u64, attempts: &[Attempt]) -> Result<Option<u64>> {
        let first = attempts.last().map_or(0, |attempt| attempt.basis.number).saturating_add(1);
        for number in first..=self.client.height().min(first.saturating_add(BLOCKS_SEARCHED)) {
            let block = self.client.header(number)?.block();
            if self.client.find_in_block(block, |mined| mined.is_of(self.from, nonce))?.is_some() {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    /// A Safe's wallet gives the Safe's own hash of a transaction, which appears on the chain only in the Safe's log.
    fn by_safe_log(&self, attempts: &[Attempt]) -> Result<Option<Found>> {
        let Some(Attempt { hash: Some(hash), basis, .. }) = attempts.last() else { return Ok(None) };
        let logs = self.client.logs(self.from, &[], basis.number..=self.client.height())?;
        let Some(log) = logs.iter().find(|log| executed_hash(log) == Some(*hash)) else { return Ok(None) };
        let receipt = self.client.receipt_in(log.block_number, log.tx_hash)?;
        Ok(receipt.map(|receipt| Found { receipt, attempt: Some(attempts.len() - 1) }))
    }

    /// `None` if the node's receipts lack logs that the attempt must have made.
    fn landing(&self, attempts: &[Attempt], Found { mut receipt, attempt: index }: Found) -> Result<Option<Landing>> {
        let (block, hash) = (receipt.block(), receipt.transaction_hash);
        let failed =
            Landing { attempt: index, gas_used: receipt.gas_used.to(), ..Landing::without_effect(block, Some(hash)) };
        let Some(attempt) = index.map(|index| &attempts[index]).filter(|attempt| has_worked(attempt, &receipt)) else {
            return Ok(Some(failed));
        };
        let shapes = self.client.address;
        let lacks_creation = |receipt: &Receipt| attempt.creates() && created_id(attempt, receipt).is_none();
        if issued_ids(attempt, &receipt, shapes).len() != attempt.issues || lacks_creation(&receipt) {
            receipt = self.client.receipt_among_its_block(block.number, hash)?.unwrap_or(receipt);
        }
        if lacks_creation(&receipt) {
            return Ok(None);
        }
        let issued = issued_ids(attempt, &receipt, shapes);
        // After a reorg, a decompose may have met another record than the one that was planned for.
        let is_as_planned = self.client.is_canonical(attempt.basis)?;
        if issued.len() != attempt.issues && (is_as_planned || issued.is_empty()) {
            return Ok(None);
        }
        let units = match attempt.steps[..] {
            [Step::Transfer { id, .. }] if !is_as_planned => self.units_in(block, id.0)?,
            _ => attempt.units,
        };
        Ok(Some(Landing { is_success: true, issued, created: created_id(attempt, &receipt), units, ..failed }))
    }

    /// The backing of a Shape that was transferred in this block. Its recipient may have ended it in the same block.
    fn units_in(&self, block: BlockRef, id: U256) -> Result<u64> {
        let rung_in = |block| self.client.try_view_in(block, self.client.address, I::denomIndexOfCall { tokenId: id });
        let index = match rung_in(block.number)? {
            Ok(index) => index,
            Err(_) => rung_in(block.number.saturating_sub(1))?.map_err(Error::Reverted)?,
        };
        let undecodable = Error::Undecodable { function: I::denomIndexOfCall::SIGNATURE };
        Ok(Denomination::from_index(index).or(Err(undecodable))?.units().into())
    }
}

fn executed_hash(log: &Log) -> Option<B256> {
    let is_execution = log.is(ExecutionSuccess::SIGNATURE_HASH) || log.is(ExecutionFailure::SIGNATURE_HASH);
    let in_data = || Some(B256::new(*log.data.as_ref()?.first_chunk()?));
    log.topics.get(1).copied().or_else(in_data).filter(|_| is_execution)
}

/// A transaction that only carries the call can succeed though the call has failed. The call's logs tell.
fn has_worked(attempt: &Attempt, receipt: &Receipt) -> bool {
    let is_carried = attempt.is_by_browser() && receipt.to != attempt.to();
    receipt.is_success() && (!is_carried || receipt.logs.iter().any(|log| Some(log.address) == attempt.to()))
}

fn created_id(attempt: &Attempt, receipt: &Receipt) -> Option<u64> {
    const CREATIONS: [B256; 3] = [
        IShapePacks::PackCreated::SIGNATURE_HASH,
        IShapeAuctionHouse::AuctionCreated::SIGNATURE_HASH,
        IEarlyAuctionHouse::AuctionCreated::SIGNATURE_HASH,
    ];
    let mut logs = receipt.logs.iter().filter(|log| attempt.creates() && Some(log.address) == attempt.to());
    logs.find_map(|log| match log.topics() {
        [signature, id, ..] if CREATIONS.contains(signature) => U256::from_be_bytes(id.0).try_into().ok(),
        _ => None,
    })
}

fn issued_ids(attempt: &Attempt, receipt: &Receipt, shapes: Address) -> Vec<U256> {
    if attempt.issues == 0 {
        return Vec::new();
    }
    let logs = receipt.logs.iter().filter(|log| log.address == shapes);
    let transfers = logs.filter_map(|log| I::Transfer::decode_log_data(&log.data).ok());
    transfers.filter(|transfer| transfer.from == Address::ZERO).map(|transfer| transfer.tokenId).collect()
}
