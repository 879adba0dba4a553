//! The state at one version, as revm reads it.

use super::{WorldState, world::analyse};
use alloy_primitives::{Address, B256, U256};
use alloy_rpc_types_eth::state::StateOverride;
use revm::{
    Database,
    bytecode::Bytecode,
    state::{AccountInfo, EvmState},
};
use std::convert::Infallible;

#[derive(Clone, Copy)]
pub(crate) struct StateView<'w> {
    world: &'w WorldState,
    version: usize,
    block_hash: &'w dyn Fn(u64) -> B256,
    overrides: Option<&'w StateOverride>,
}

impl<'w> StateView<'w> {
    pub(super) fn new(world: &'w WorldState, version: usize, block_hash: &'w dyn Fn(u64) -> B256) -> Self {
        Self { world, version, block_hash, overrides: None }
    }

    pub(crate) fn with_overrides(self, overrides: &'w StateOverride) -> Self {
        Self { overrides: Some(overrides), ..self }
    }

    pub(crate) fn account(&self, address: Address) -> AccountInfo {
        let mut account = self.world.account(address, self.version);
        if let Some(changes) = self.overrides.and_then(|overrides| overrides.get(&address)) {
            account.balance = changes.balance.unwrap_or(account.balance);
            account.nonce = changes.nonce.unwrap_or(account.nonce);
            if let Some(code) = &changes.code {
                let (hash, code) = analyse(code).unwrap_or_else(|| (AccountInfo::default().code_hash, Bytecode::new()));
                account = account.with_code_and_hash(code, hash);
            }
        }
        account
    }

    pub(crate) fn storage_word(&self, address: Address, slot: U256) -> U256 {
        let key = B256::from(slot);
        let changed = self.overrides.and_then(|overrides| overrides.get(&address)).and_then(|changes| {
            let replaced = changes.state.as_ref().map(|whole| whole.get(&key).copied().unwrap_or_default());
            replaced.or_else(|| changes.state_diff.as_ref()?.get(&key).copied())
        });
        changed.map_or_else(|| self.world.storage(address, slot, self.version), Into::into)
    }
}

/// Keeps what a transaction changed as overrides, which leaves the world as it is.
pub(crate) fn keep_as_overrides(overrides: &mut StateOverride, state: EvmState) {
    for (address, account) in state.into_iter().filter(|(_, account)| account.is_touched()) {
        let changes = overrides.entry(address).or_default();
        let info = if account.is_selfdestructed() { AccountInfo::default() } else { account.info };
        changes.balance = Some(info.balance);
        changes.nonce = Some(info.nonce);
        changes.code = info.code.map(|code| code.original_bytes());
        let words = account.storage.into_iter().map(|(slot, word)| (B256::from(slot), B256::from(word.present_value)));
        changes.state_diff.get_or_insert_default().extend(words);
    }
}

impl Database for StateView<'_> {
    type Error = Infallible;

    fn basic(&mut self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(Some(self.account(address)).filter(|account| !account.is_empty()))
    }

    /// revm never asks this, since `basic` gives the code with the account.
    fn code_by_hash(&mut self, _: B256) -> Result<Bytecode, Infallible> {
        Ok(Bytecode::default())
    }

    fn storage(&mut self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(self.storage_word(address, slot))
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, Infallible> {
        Ok((self.block_hash)(number))
    }
}
