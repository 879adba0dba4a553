//! Reads and calls on the state of any block. None of it changes the chain.

use super::{CHAIN_ID, Chain, ChainError, MinedBlock, Trace, mining::DraftBlock, sending::transaction_env};
use crate::engine::{Environment, Execution, Overlay, Rejection, StateView};
use alloy_consensus::Header;
use alloy_eips::{
    BlockId,
    eip2930::{AccessList, AccessListItem},
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_rpc_types_eth::{BlockOverrides, TransactionRequest, state::StateOverride};
use revm::{
    context::{TxEnv, result::ExecutionResult},
    interpreter::gas::CALL_STIPEND,
};
use revm_inspectors::tracing::TracingInspectorConfig;

/// An estimate may be one part in this many above the least that works.
const ESTIMATE_PRECISION: u64 = 100;

/// The state at one block, with a caller's overrides.
pub(crate) struct Simulator<'c> {
    pub(super) chain: &'c Chain,
    pub(super) version: usize,
    pub(super) header: Header,
    pub(super) environment: Environment,
    pub(super) overlay: Overlay,
}

impl Chain {
    pub(crate) fn simulator(&self, id: BlockId) -> Result<Simulator<'_>, ChainError> {
        if id.is_pending() {
            let (draft, overlay) = self.run_pending();
            return Ok(Simulator::new(self, self.world.version(), draft.header, overlay));
        }
        let header = self.known_block(id)?.header.inner().clone();
        Ok(Simulator::new(self, self.version_after(header.number), header, Overlay::default()))
    }

    /// The block that mining now would give.
    pub(crate) fn pending_block(&self) -> MinedBlock {
        let (draft, _) = self.run_pending();
        draft.seal()
    }

    /// Runs the pool's ready transactions, and gives their block and what they change.
    fn run_pending(&self) -> (DraftBlock, Overlay) {
        let mut draft = self.draft();
        let mut overlay = Overlay::default();
        let hashes = self.block_hashes();
        for transaction in self.ready() {
            if !draft.has_room_for(transaction) {
                break;
            }
            let view = self.world.view(self.world.version(), &hashes).with_overlay(&overlay);
            if let Ok(Execution { result, state }) = draft.environment.execute(view, transaction_env(transaction)) {
                overlay.keep(state);
                draft.include(transaction.clone(), result);
            }
        }
        (draft, overlay)
    }

    /// The gas that a call may use. As on Ethereum's nodes, that is more than a transaction may.
    pub(super) fn call_gas_cap(&self) -> u64 {
        self.environment.block.gas_limit
    }
}

impl<'c> Simulator<'c> {
    pub(super) fn new(chain: &'c Chain, version: usize, header: Header, overlay: Overlay) -> Self {
        let mut environment = chain.environment_of(&header);
        environment.config.disable_base_fee = true;
        environment.config.disable_block_gas_limit = true;
        environment.config.tx_gas_limit_cap = Some(u64::MAX);
        Self { chain, version, header, environment, overlay }
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(StateView<'_>) -> T) -> T {
        read(self.chain.world.view(self.version, &self.chain.block_hashes()).with_overlay(&self.overlay))
    }

    /// Adds a caller's overrides.
    pub(crate) fn apply(
        &mut self,
        accounts: Option<StateOverride>,
        block: Option<BlockOverrides>,
    ) -> Result<(), ChainError> {
        self.overlay.apply(accounts.unwrap_or_default()).map_err(ChainError::InvalidOverride)?;
        let given = block.unwrap_or_default();
        self.overlay.block_hashes.extend(given.block_hash.unwrap_or_default());
        let block = &mut self.environment.block;
        block.number = given.number.unwrap_or(block.number);
        block.timestamp = given.time.map_or(block.timestamp, U256::from);
        block.gas_limit = given.gas_limit.unwrap_or(block.gas_limit);
        block.beneficiary = given.coinbase.unwrap_or(block.beneficiary);
        block.prevrandao = given.random.or(block.prevrandao);
        block.basefee = given.base_fee.map_or(block.basefee, |fee| fee.saturating_to());
        if let (Some(blobs), Some(fee)) = (&mut block.blob_excess_gas_and_price, given.blob_base_fee) {
            blobs.blob_gasprice = fee.saturating_to();
        }
        Ok(())
    }

    /// Runs a call, whether or not it succeeds. Without a `config` nothing is recorded.
    pub(crate) fn trace<T>(
        &self,
        request: TransactionRequest,
        config: Option<TracingInspectorConfig>,
        read: impl FnOnce(Trace<'_>) -> T,
    ) -> Result<T, ChainError> {
        let call = self.prepare(request, self.chain.call_gas_cap())?;
        self.read(|before| {
            let (execution, recording) = self.environment.trace(before, call, None, config)?;
            Ok(read(Trace { before, execution, recording: recording.ok_or(ChainError::TraceTooLarge)? }))
        })
    }

    pub(crate) fn call(&self, request: TransactionRequest) -> Result<Bytes, ChainError> {
        let call = self.prepare(request, self.chain.call_gas_cap())?;
        let result = self.run_to_success(&call)?;
        Ok(result.into_output().unwrap_or_default())
    }

    /// The least gas with which the call does what it does with the most.
    pub(crate) fn estimate(&self, request: TransactionRequest) -> Result<u64, ChainError> {
        let call = self.prepare(request, self.chain.gas_cap())?;
        let ample = self.run_to_success(&call)?;
        // A contract that catches failures can succeed on less gas by doing less.
        let suffices = |gas| {
            self.run(&call, gas).is_ok_and(|Execution { result, .. }| {
                result.is_success() && result.logs().len() == ample.logs().len() && result.output() == ample.output()
            })
        };
        let spent = ample.gas().total_gas_spent().max(ample.tx_gas_used());
        if suffices(spent) {
            return Ok(spent);
        }
        let mut short = spent;
        let mut enough = call.gas_limit;
        let mut guess = spent + spent / ESTIMATE_PRECISION + CALL_STIPEND;
        while enough - short > (enough / ESTIMATE_PRECISION).max(CALL_STIPEND) {
            guess = guess.min(short.midpoint(enough));
            if suffices(guess) {
                enough = guess;
            } else {
                short = guess;
                guess *= 2;
            }
        }
        Ok(enough)
    }

    /// What the call touches, and the gas that it uses with that list.
    pub(crate) fn access_list(&self, mut request: TransactionRequest) -> Result<(AccessList, u64), ChainError> {
        let call = self.prepare(request.clone(), self.chain.gas_cap())?;
        let is_warm = |address: &Address| {
            let is_precompile = address[..18] == [0; 18];
            is_precompile || *address == call.caller || call.kind.to() == Some(address)
        };
        let touched = self.run(&call, call.gas_limit)?.state.into_iter();
        let mut items: Vec<AccessListItem> = touched
            .map(|(address, account)| AccessListItem {
                address,
                storage_keys: account.storage.into_keys().map(Into::into).collect(),
            })
            .filter(|item| !item.storage_keys.is_empty() || !is_warm(&item.address))
            .collect();
        items.sort_unstable_by_key(|item| item.address);
        for item in &mut items {
            item.storage_keys.sort_unstable();
        }
        request.access_list = Some(AccessList(items.clone()));
        let call = self.prepare(request, self.chain.gas_cap())?;
        let gas_used = self.run_to_success(&call)?.tx_gas_used();
        Ok((AccessList(items), gas_used))
    }

    fn prepare(&self, request: TransactionRequest, most_gas: u64) -> Result<TxEnv, ChainError> {
        let caller = request.from.unwrap_or_default();
        let price = request.fee_cap().unwrap_or_default();
        let value = request.value.unwrap_or_default();
        let account = self.read(|view| view.account(caller));
        let affordable = account.balance.saturating_sub(value).checked_div(U256::from(price));
        let affordable = affordable.map(|gas| gas.saturating_to()).filter(|gas| *gas >= 21_000);
        let mut call = TxEnv {
            tx_type: request.minimal_tx_type() as u8,
            caller,
            gas_limit: request.gas.or(affordable).unwrap_or(most_gas).min(most_gas),
            gas_price: price,
            gas_priority_fee: request.max_priority_fee_per_gas.map(|tip| tip.min(price)),
            kind: request.to.unwrap_or_default(),
            value,
            nonce: account.nonce,
            chain_id: Some(CHAIN_ID),
            data: request.input.try_into_unique_input().map_err(ChainError::ConflictingInput)?.unwrap_or_default(),
            access_list: request.access_list.unwrap_or_default(),
            ..TxEnv::default()
        };
        call.set_signed_authorization(request.authorization_list.unwrap_or_default());
        Ok(call)
    }

    fn run(&self, call: &TxEnv, gas_limit: u64) -> Result<Execution, Rejection> {
        self.read(|view| self.environment.execute(view, TxEnv { gas_limit, ..call.clone() }))
    }

    fn run_to_success(&self, call: &TxEnv) -> Result<ExecutionResult, ChainError> {
        let Execution { result, .. } = self.run(call, call.gas_limit)?;
        match result {
            ExecutionResult::Success { .. } => Ok(result),
            ExecutionResult::Revert { output, .. } => Err(ChainError::Reverted(output)),
            ExecutionResult::Halt { reason, .. } => Err(ChainError::Halted { reason, gas_limit: call.gas_limit }),
        }
    }
}
