//! Reads and calls on the state of any block. None of it changes the chain.

use super::{CHAIN_ID, Chain, Mined, mining::Draft, sending::transaction_env};
use crate::{
    RpcError,
    engine::{Environment, Execution, Rejection, View, fold_into},
};
use alloy_eips::{
    BlockId,
    eip2930::{AccessList, AccessListItem},
};
use alloy_primitives::{Address, Bytes, U256};
use alloy_rpc_types_eth::{BlockOverrides, TransactionRequest, state::StateOverride};
use revm::context::{TxEnv, result::ExecutionResult};

/// An estimate may be one part in this many above the least that works.
const ESTIMATE_PRECISION: u64 = 100;

pub(crate) struct State<'c> {
    chain: &'c Chain,
    version: usize,
    environment: Environment,
    overrides: StateOverride,
}

impl Chain {
    pub(crate) fn state(&self, id: BlockId) -> Result<State<'_>, RpcError> {
        if id.is_pending() {
            let (draft, overrides) = self.speculate();
            return Ok(State { chain: self, version: self.world.version(), environment: draft.environment, overrides });
        }
        let block = self.block(id).ok_or_else(|| match id {
            BlockId::Hash(_) => RpcError::unknown_block(),
            BlockId::Number(tag) => RpcError::invalid_params(format!(
                "block {} is out of range: the newest is {}",
                self.number(tag),
                self.head().header.number
            )),
        })?;
        let (version, environment) = (self.version_after(block.header.number), self.environment_of(&block.header));
        Ok(State { chain: self, version, environment, overrides: StateOverride::default() })
    }

    /// The block that mining now would give.
    pub(crate) fn pending_block(&self) -> Mined {
        self.speculate().0.seal()
    }

    fn speculate(&self) -> (Draft, StateOverride) {
        let (mut draft, mut overrides, hashes) = (self.draft(), StateOverride::default(), self.block_hashes());
        for transaction in self.ready() {
            if !draft.has_room_for(transaction) {
                break;
            }
            let view = self.world.view(self.world.version(), &hashes).with_overrides(&overrides);
            if let Ok(Execution { result, state }) = draft.environment.execute(view, transaction_env(transaction)) {
                fold_into(&mut overrides, state);
                draft.include(transaction.clone(), result);
            }
        }
        (draft, overrides)
    }
}

impl State<'_> {
    pub(crate) fn read<T>(&self, read: impl FnOnce(View<'_>) -> T) -> T {
        read(self.chain.world.view(self.version, &self.chain.block_hashes()).with_overrides(&self.overrides))
    }

    pub(crate) fn with_overrides(mut self, accounts: Option<StateOverride>, block: Option<BlockOverrides>) -> Self {
        for (address, given) in accounts.unwrap_or_default() {
            let changes = self.overrides.entry(address).or_default();
            (changes.balance, changes.nonce) = (given.balance.or(changes.balance), given.nonce.or(changes.nonce));
            (changes.code, changes.state) = (given.code.or(changes.code.take()), given.state);
            changes.state_diff.get_or_insert_default().extend(given.state_diff.unwrap_or_default());
        }
        let (given, block) = (block.unwrap_or_default(), &mut self.environment.block);
        block.number = given.number.unwrap_or(block.number);
        block.timestamp = given.time.map_or(block.timestamp, U256::from);
        block.beneficiary = given.coinbase.unwrap_or(block.beneficiary);
        block.prevrandao = given.random.or(block.prevrandao);
        block.basefee = given.base_fee.map_or(block.basefee, |fee| fee.saturating_to());
        self
    }

    /// As on Ethereum's nodes, a call may use more gas than a transaction.
    pub(crate) fn call(&self, request: TransactionRequest) -> Result<Bytes, RpcError> {
        let call = self.prepare(request, self.environment.block.gas_limit)?;
        let result = require_success(self.run(&call, call.gas_limit)?.result, call.gas_limit)?;
        Ok(result.into_output().unwrap_or_default())
    }

    /// The least gas with which the call does what it does with the most.
    pub(crate) fn estimate(&self, request: TransactionRequest) -> Result<u64, RpcError> {
        let call = self.prepare(request, self.chain.gas_cap())?;
        let ample = require_success(self.run(&call, call.gas_limit)?.result, call.gas_limit)?;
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
        let (mut short, mut enough) = (spent, call.gas_limit);
        let mut guess = spent + spent / ESTIMATE_PRECISION + 2_300;
        while enough - short > (enough / ESTIMATE_PRECISION).max(2_300) {
            guess = guess.min(short.midpoint(enough));
            if suffices(guess) { enough = guess } else { (short, guess) = (guess, 2 * guess) }
        }
        Ok(enough)
    }

    /// What the call touches, and the gas that it uses with that list.
    pub(crate) fn access_list(&self, mut request: TransactionRequest) -> Result<(AccessList, u64), RpcError> {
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
        items.iter_mut().for_each(|item| item.storage_keys.sort_unstable());
        request.access_list = Some(AccessList(items.clone()));
        let call = self.prepare(request, self.chain.gas_cap())?;
        Ok((AccessList(items), require_success(self.run(&call, call.gas_limit)?.result, call.gas_limit)?.tx_gas_used()))
    }

    fn prepare(&self, request: TransactionRequest, most_gas: u64) -> Result<TxEnv, RpcError> {
        let caller = request.from.unwrap_or_default();
        let (price, value) = (request.fee_cap().unwrap_or_default(), request.value.unwrap_or_default());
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
            data: request.input.try_into_unique_input().map_err(RpcError::invalid_params)?.unwrap_or_default(),
            access_list: request.access_list.unwrap_or_default(),
            ..TxEnv::default()
        };
        call.set_signed_authorization(request.authorization_list.unwrap_or_default());
        Ok(call)
    }

    fn run(&self, call: &TxEnv, gas_limit: u64) -> Result<Execution, Rejection> {
        let mut environment = self.environment.clone();
        environment.config.disable_base_fee = true;
        environment.config.tx_gas_limit_cap = Some(u64::MAX);
        self.read(|view| environment.execute(view, TxEnv { gas_limit, ..call.clone() }))
    }
}

fn require_success(result: ExecutionResult, gas_limit: u64) -> Result<ExecutionResult, RpcError> {
    match result {
        ExecutionResult::Success { .. } => Ok(result),
        ExecutionResult::Revert { output, .. } => Err(RpcError::reverted(output)),
        ExecutionResult::Halt { reason, .. } => Err(RpcError::halted(&reason, gas_limit)),
    }
}
