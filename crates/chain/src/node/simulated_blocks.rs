//! Blocks of calls that follow a block of the chain, and are not kept.

use super::{
    CHAIN_ID, ChainError, MinedBlock, SignedTransaction,
    mining::{DraftBlock, HIGHEST_BASE_FEE, empty_header},
    sending::{impersonate, transaction_env, unsigned},
    simulation::Simulator,
    transfers,
};
use crate::engine::{Execution, MOST_TRACE_BYTES, size};
use alloy_consensus::{Header, proofs::calculate_withdrawals_root};
use alloy_eips::{calc_next_block_base_fee, eip1559::BaseFeeParams, eip4895::Withdrawals};
use alloy_primitives::{Log, U256};
use alloy_rpc_types_eth::{
    BlockOverrides, TransactionRequest,
    simulate::{MAX_SIMULATE_BLOCKS, SimBlock, SimulatePayload},
};
use revm::context::result::ExecutionResult;
use revm_inspectors::tracing::TracingInspectorConfig;

/// The time from block to block, unless it is overridden.
const BLOCK_SECONDS: u64 = 12;
const MOST_CALLS: usize = 10_000;
/// The gas of all calls together, unless one block of the chain may use more.
const MOST_GAS: u64 = 600_000_000;

/// Why blocks cannot be simulated, beside what makes a transaction invalid.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SimulationError {
    #[error("blockStateCalls is empty; give at least one block")]
    NoBlocks,
    #[error("too many blocks: the last may be at most {MAX_SIMULATE_BLOCKS} after the block that they follow")]
    TooManyBlocks,
    #[error("too many calls: at most {MOST_CALLS} are simulated at once")]
    TooManyCalls,
    #[error("too much gas: the calls may use {0} in all; simulate fewer at once")]
    TooMuchGas(u64),
    #[error("the calls' results and logs would take more than {} MiB; simulate fewer at once", MOST_TRACE_BYTES >> 20)]
    TooLarge,
    #[error("block numbers must be in order: {number} is not after {parent}")]
    NumberOutOfOrder { number: u64, parent: u64 },
    #[error("block timestamps must be in order: {timestamp} is not after {parent}")]
    TimestampOutOfOrder { timestamp: u64, parent: u64 },
    #[error("block gas limit reached: a call asks for {asked} gas, and {left} is left")]
    BlockFull { asked: u64, left: u64 },
    #[error("baseFeePerGas may be at most {HIGHEST_BASE_FEE}")]
    BaseFeeTooHigh,
}

pub(crate) struct SimulatedBlock {
    pub(crate) block: MinedBlock,
    pub(crate) withdrawals: Withdrawals,
    pub(crate) calls: Vec<SimulatedCall>,
}

pub(crate) struct SimulatedCall {
    pub(crate) result: ExecutionResult,
    /// With the transfers of ETH among them, if those were asked for. Receipts never have those.
    pub(crate) logs: Vec<Log>,
}

/// A simulation under way. Its simulator is at the newest block so far.
struct Simulation<'c> {
    simulator: Simulator<'c>,
    validates: bool,
    traces_transfers: bool,
    gas_used: u64,
    bytes: usize,
}

impl Simulator<'_> {
    /// Runs the blocks in turn. Empty blocks fill any gap between their numbers.
    pub(crate) fn simulate_blocks(self, payload: SimulatePayload) -> Result<Vec<SimulatedBlock>, ChainError> {
        let SimulatePayload { block_state_calls: given, trace_transfers, validation, .. } = payload;
        if given.iter().map(|block| block.calls.len()).sum::<usize>() > MOST_CALLS {
            return Err(SimulationError::TooManyCalls.into());
        }
        let blocks = without_gaps(self.header.number, given)?;
        let mut simulation = Simulation {
            simulator: self,
            validates: validation,
            traces_transfers: trace_transfers,
            gas_used: 0,
            bytes: 0,
        };
        blocks.into_iter().map(|block| simulation.run_block(block)).collect()
    }
}

fn without_gaps(base: u64, given: Vec<SimBlock>) -> Result<Vec<SimBlock>, SimulationError> {
    if given.is_empty() {
        return Err(SimulationError::NoBlocks);
    }
    let mut blocks = Vec::new();
    for block in given {
        let parent = base + blocks.len() as u64;
        let number = block.block_number_override().map_or(parent + 1, |number| number.saturating_to());
        if number <= parent {
            return Err(SimulationError::NumberOutOfOrder { number, parent });
        }
        if number - base > MAX_SIMULATE_BLOCKS {
            return Err(SimulationError::TooManyBlocks);
        }
        blocks.extend((parent + 1..number).map(|_| SimBlock::default()));
        blocks.push(block);
    }
    Ok(blocks)
}

impl Simulation<'_> {
    fn run_block(&mut self, given: SimBlock) -> Result<SimulatedBlock, ChainError> {
        let mut overrides = given.block_overrides.unwrap_or_default();
        let withdrawals = overrides.withdrawals.take().unwrap_or_default();
        let header = self.next_header(&overrides, &withdrawals)?;
        let simulator = &mut self.simulator;
        simulator.overlay.block_hashes.insert(simulator.header.number, header.parent_hash);
        simulator.environment = simulator.chain.environment_of(&header);
        simulator.apply(given.state_overrides, Some(overrides))?;
        let config = &mut simulator.environment.config;
        if !self.validates {
            config.disable_nonce_check = true;
            config.disable_base_fee = true;
            config.tx_gas_limit_cap = Some(u64::MAX);
        }

        let mut draft = DraftBlock::new(header, simulator.environment.clone(), simulator.version);
        let calls = given.calls.into_iter().map(|request| self.run_call(&mut draft, request));
        let calls = calls.collect::<Result<_, _>>()?;
        for withdrawal in withdrawals.iter() {
            let balance = self.simulator.read(|view| view.account(withdrawal.address).balance);
            self.simulator.overlay.set_balance(withdrawal.address, balance.saturating_add(withdrawal.amount_wei()));
        }
        let block = draft.seal();
        self.simulator.header = block.header.inner().clone();
        Ok(SimulatedBlock { block, withdrawals, calls })
    }

    fn next_header(&self, given: &BlockOverrides, withdrawals: &Withdrawals) -> Result<Header, SimulationError> {
        let parent = &self.simulator.header;
        let timestamp = given.time.unwrap_or(parent.timestamp.saturating_add(BLOCK_SECONDS));
        if timestamp <= parent.timestamp {
            return Err(SimulationError::TimestampOutOfOrder { timestamp, parent: parent.timestamp });
        }
        let base_fee = match given.base_fee {
            Some(fee) if fee > U256::from(HIGHEST_BASE_FEE) => return Err(SimulationError::BaseFeeTooHigh),
            Some(fee) => fee.to(),
            None if self.validates => {
                let fee = parent.base_fee_per_gas.unwrap_or_default().min(HIGHEST_BASE_FEE);
                calc_next_block_base_fee(parent.gas_used, parent.gas_limit, fee, BaseFeeParams::ethereum())
            }
            None => 0,
        };
        Ok(Header {
            parent_hash: parent.hash_slow(),
            number: parent.number + 1,
            timestamp,
            gas_limit: given.gas_limit.unwrap_or(parent.gas_limit),
            beneficiary: given.coinbase.unwrap_or(parent.beneficiary),
            mix_hash: given.random.unwrap_or_default(),
            base_fee_per_gas: Some(base_fee),
            withdrawals_root: Some(calculate_withdrawals_root(withdrawals)),
            parent_beacon_block_root: Some(given.beacon_root.unwrap_or_default()),
            ..empty_header()
        })
    }

    fn run_call(&mut self, draft: &mut DraftBlock, request: TransactionRequest) -> Result<SimulatedCall, ChainError> {
        let most_gas = MOST_GAS.max(self.simulator.chain.call_gas_cap());
        if self.gas_used >= most_gas {
            return Err(SimulationError::TooMuchGas(most_gas).into());
        }
        let transaction = self.fill(request, draft.header.gas_limit - draft.header.gas_used, most_gas)?;
        let config = self.traces_transfers.then(|| TracingInspectorConfig::none().record_logs());
        let call = transaction_env(&transaction);
        let (Execution { result, state }, recording) =
            self.simulator.read(|view| draft.environment.trace(view, call, None, config))?;
        let recording = recording.ok_or(SimulationError::TooLarge)?;
        let logs = match result.is_success() {
            true if self.traces_transfers => transfers::among_logs(&recording.frames),
            true => result.logs().to_vec(),
            false => Vec::new(),
        };

        self.gas_used += result.gas().total_gas_spent();
        // Revert data is in the reply twice.
        self.bytes += 2 * size::DATA_BYTE * result.output().map_or(0, |output| output.len());
        self.bytes += logs.iter().map(|log| size::LOG + size::DATA_BYTE * log.data.data.len()).sum::<usize>();
        if self.bytes > MOST_TRACE_BYTES {
            return Err(SimulationError::TooLarge.into());
        }
        self.simulator.overlay.keep(state);
        draft.include(transaction, result.clone());
        Ok(SimulatedCall { result, logs })
    }

    /// The call as a transaction. Unless it says otherwise, it pays no fee and may use the gas that its block has left.
    fn fill(&self, mut request: TransactionRequest, left: u64, most_gas: u64) -> Result<SignedTransaction, ChainError> {
        if request.has_eip4844_fields() {
            return Err(ChainError::BlobTransaction);
        }
        let from = request.from.unwrap_or_default();
        let cap = self.simulator.environment.config.tx_gas_limit_cap.unwrap_or(u64::MAX);
        let asked = request.gas.unwrap_or(left.min(cap));
        if asked > left {
            return Err(SimulationError::BlockFull { asked, left }.into());
        }
        request.gas = Some(asked.min(most_gas));
        request.chain_id.get_or_insert(CHAIN_ID);
        request.nonce.get_or_insert_with(|| self.simulator.read(|view| view.account(from).nonce));
        Ok(impersonate(unsigned(request, 0, 0)?, from))
    }
}
