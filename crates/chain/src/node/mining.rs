//! Making blocks.

use super::{Chain, MinedBlock, SignedTransaction, StateError, sending::transaction_env};
use crate::engine::{Environment, Execution};
use alloy_consensus::{
    EMPTY_OMMER_ROOT_HASH, EMPTY_ROOT_HASH, Header, Receipt, ReceiptEnvelope, Transaction, TxReceipt,
    proofs::{calculate_receipt_root, calculate_transaction_root},
};
use alloy_eips::{eip1559::BaseFeeParams, eip7685::EMPTY_REQUESTS_HASH};
use alloy_primitives::{Address, B256, Bloom, Sealable, U256, map::AddressSet};
use revm::context::result::ExecutionResult;
use std::time::{Duration, Instant};

const FIRST_BASE_FEE: u64 = 1_000_000_000;
/// Far above any real base fee, yet that of the next block cannot overflow.
pub(crate) const HIGHEST_BASE_FEE: u64 = u64::MAX >> 2;
/// How soon a new interval takes effect.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mining {
    /// A block for each transaction.
    Instant,
    Every(Duration),
    /// Only when asked.
    Manual,
}

/// What test controls have set for the blocks to come.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockSettings {
    pub(crate) coinbase: Address,
    pub(crate) gas_limit: Option<u64>,
    pub(crate) next_base_fee: Option<u64>,
    pub(crate) next_prev_randao: Option<B256>,
}

pub(super) fn random_hash() -> B256 {
    B256::from(std::array::from_fn(|_| fastrand::u8(..)))
}

/// The fields that are alike in all of our headers.
pub(super) fn empty_header() -> Header {
    Header {
        ommers_hash: EMPTY_OMMER_ROOT_HASH,
        withdrawals_root: Some(EMPTY_ROOT_HASH),
        blob_gas_used: Some(0),
        excess_blob_gas: Some(0),
        parent_beacon_block_root: Some(B256::ZERO),
        requests_hash: Some(EMPTY_REQUESTS_HASH),
        ..Header::default()
    }
}

/// A block that is being filled.
pub(super) struct DraftBlock {
    pub(super) header: Header,
    pub(super) environment: Environment,
    transactions: Vec<SignedTransaction>,
    receipts: Vec<ReceiptEnvelope>,
    base_version: usize,
}

impl DraftBlock {
    pub(super) fn new(header: Header, environment: Environment, base_version: usize) -> Self {
        Self { header, environment, transactions: Vec::new(), receipts: Vec::new(), base_version }
    }

    pub(super) fn has_room_for(&self, transaction: &SignedTransaction) -> bool {
        transaction.gas_limit() <= self.header.gas_limit - self.header.gas_used
    }

    pub(super) fn include(&mut self, transaction: SignedTransaction, result: ExecutionResult) {
        self.header.gas_used += result.tx_gas_used();
        let is_success = result.is_success();
        let logs = if is_success { result.into_logs() } else { Vec::new() };
        let receipt = Receipt { status: is_success.into(), cumulative_gas_used: self.header.gas_used, logs };
        self.receipts.push(ReceiptEnvelope::from_typed(transaction.tx_type(), receipt.with_bloom()));
        self.transactions.push(transaction);
    }

    pub(super) fn seal(self) -> MinedBlock {
        let Self { mut header, transactions, receipts, base_version, .. } = self;
        header.transactions_root = calculate_transaction_root(&transactions);
        header.receipts_root = calculate_receipt_root(&receipts);
        header.logs_bloom = receipts.iter().fold(Bloom::ZERO, |bloom, receipt| bloom | receipt.bloom());
        MinedBlock { header: header.seal_slow(), transactions, receipts, base_version }
    }
}

impl Chain {
    pub(crate) fn base_fee(&self) -> u64 {
        let following = || self.blocks.last()?.header.next_block_base_fee(BaseFeeParams::ethereum());
        self.settings.next_base_fee.or_else(following).unwrap_or(FIRST_BASE_FEE)
    }

    /// The gas that the next block may use.
    pub(super) fn block_gas_limit(&self) -> u64 {
        self.settings.gas_limit.unwrap_or(self.environment.block.gas_limit)
    }

    pub(super) fn environment_of(&self, header: &Header) -> Environment {
        let mut environment = self.environment.clone();
        let block = &mut environment.block;
        block.number = U256::from(header.number);
        block.timestamp = U256::from(header.timestamp);
        block.beneficiary = header.beneficiary;
        block.gas_limit = header.gas_limit;
        block.prevrandao = Some(header.mix_hash);
        block.basefee = header.base_fee_per_gas.unwrap_or_default();
        environment
    }

    pub(super) fn draft(&self) -> DraftBlock {
        let parent = self.blocks.last();
        let header = Header {
            parent_hash: parent.map(|parent| parent.hash()).unwrap_or_default(),
            beneficiary: self.settings.coinbase,
            number: self.blocks.len() as u64,
            gas_limit: self.block_gas_limit(),
            timestamp: self.clock.next_after(parent.map_or(0, |parent| parent.header.timestamp)),
            // Random, so that no two dev chains, and no two sides of a reorg, share a hash.
            mix_hash: self.settings.next_prev_randao.unwrap_or_else(random_hash),
            base_fee_per_gas: Some(self.base_fee()),
            ..empty_header()
        };
        let environment = self.environment_of(&header);
        DraftBlock::new(header, environment, self.world.version())
    }

    pub(super) fn nonce(&self, account: Address) -> u64 {
        self.world.account(account, self.world.version()).nonce
    }

    /// The pool's transactions that can run now, in order.
    pub(crate) fn ready(&self) -> impl Iterator<Item = &SignedTransaction> {
        self.pool.ready(|sender| self.nonce(sender), self.base_fee())
    }

    /// Mines one block, with as much of the pool as fits.
    pub(crate) fn mine(&mut self) -> Result<(), StateError> {
        // No transaction uses less than 21,000 gas.
        let most = usize::try_from(self.block_gas_limit() / 21_000).unwrap_or(usize::MAX);
        let candidates = self.ready().take(most).cloned().collect();
        self.mine_with(candidates)
    }

    /// Under instant mining, gives each transaction that can run a block of its own.
    pub(crate) fn mine_ready(&mut self) -> Result<(), StateError> {
        while self.mining == Mining::Instant {
            let Some(next) = self.ready().next().cloned() else { break };
            self.mine_with(vec![next])?;
        }
        Ok(())
    }

    /// Mines one block of these candidates. One that can no longer run, say for lack of funds, leaves the pool.
    fn mine_with(&mut self, candidates: Vec<SignedTransaction>) -> Result<(), StateError> {
        let mut draft = self.draft();
        // Once one of a sender's transactions is left out, its later nonces cannot run either.
        let mut held_up = AddressSet::default();
        for transaction in candidates {
            let waits = held_up.contains(&transaction.signer()) || !draft.has_room_for(&transaction);
            if waits && !draft.transactions.is_empty() {
                held_up.insert(transaction.signer());
                continue;
            }
            self.pool.remove(*transaction.tx_hash());
            let outcome = {
                let hashes = self.block_hashes();
                draft.environment.execute(self.world.view(self.world.version(), &hashes), transaction_env(&transaction))
            };
            match outcome {
                Ok(Execution { result, state }) => {
                    self.world.commit(state);
                    draft.include(transaction, result);
                }
                Err(rejection) => {
                    tracing::warn!("dropped transaction {}: {rejection}", transaction.tx_hash());
                    held_up.insert(transaction.signer());
                }
            }
        }
        self.publish(draft)
    }

    /// Seals, stores and announces a block. If it cannot be stored, its writes are taken back.
    pub(super) fn publish(&mut self, draft: DraftBlock) -> Result<(), StateError> {
        let block = draft.seal();
        if let Some(journal) = &mut self.journal {
            let stored = journal.append_block(&block, self.world.writes_since(block.base_version));
            if stored.is_err() {
                self.world.rewind(block.base_version);
                return stored;
            }
        }
        tracing::debug!(number = block.header.number, transactions = block.transactions.len(), "mined a block");
        self.clock.block_mined();
        self.settings.next_base_fee = None;
        self.settings.next_prev_randao = None;
        self.append(block);
        Ok(())
    }

    /// Mines if the interval has passed, and gives the pause before the next look.
    pub(super) fn tick(&mut self) -> Duration {
        let Mining::Every(interval) = self.mining else {
            self.mined_at = Instant::now();
            return LONGEST_PAUSE;
        };
        if self.mined_at.elapsed() >= interval {
            self.mined_at = Instant::now();
            if let Err(error) = self.mine() {
                tracing::error!("{error}");
            }
        }
        interval.saturating_sub(self.mined_at.elapsed()).min(LONGEST_PAUSE)
    }
}
