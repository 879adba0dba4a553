//! The state at one version, as revm reads it.

use super::{Overlay, StateWrite, WorldState};
use alloy_primitives::{Address, B256, U256};
use revm::{
    Database, DatabaseRef,
    bytecode::Bytecode,
    state::{AccountInfo, EvmState},
};
use std::convert::Infallible;

#[derive(Clone, Copy)]
pub(crate) struct StateView<'w> {
    world: &'w WorldState,
    version: usize,
    block_hash: &'w dyn Fn(u64) -> B256,
    overlay: Option<&'w Overlay>,
}

impl<'w> StateView<'w> {
    pub(super) fn new(world: &'w WorldState, version: usize, block_hash: &'w dyn Fn(u64) -> B256) -> Self {
        Self { world, version, block_hash, overlay: None }
    }

    pub(crate) fn with_overlay(self, overlay: &'w Overlay) -> Self {
        Self { overlay: Some(overlay), ..self }
    }

    pub(crate) fn account(&self, address: Address) -> AccountInfo {
        let account = self.world.account(address, self.version);
        match self.overlay {
            Some(overlay) => overlay.account(address, account),
            None => account,
        }
    }

    pub(crate) fn storage_word(&self, address: Address, slot: U256) -> U256 {
        let changed = self.overlay.and_then(|overlay| overlay.storage_word(address, slot));
        changed.unwrap_or_else(|| self.world.storage(address, slot, self.version))
    }

    /// The address whose precompile, if it has one, answers calls to this one.
    pub(super) fn precompile_for(&self, address: Address) -> Option<Address> {
        self.overlay.and_then(|overlay| overlay.precompiles.get(&address).copied()).unwrap_or(Some(address))
    }

    /// What a transaction that ran on this view has changed.
    pub(crate) fn writes_of(&self, state: &EvmState) -> Vec<StateWrite> {
        let empty = AccountInfo::default();
        let mut writes = Vec::new();
        for (&address, account) in state.iter().filter(|(_, account)| account.is_touched()) {
            let old = self.account(address);
            let destroyed = account.is_selfdestructed();
            let new = if destroyed { &empty } else { &account.info };
            if new.balance != old.balance {
                writes.push(StateWrite::Balance(address, new.balance));
            }
            if new.nonce != old.nonce {
                writes.push(StateWrite::Nonce(address, new.nonce));
            }
            if new.code_hash != old.code_hash {
                let code = new.code.as_ref().map(Bytecode::original_bytes);
                writes.push(StateWrite::Code(address, code.unwrap_or_default()));
            }
            // Only a contract made in the same transaction can destroy itself, so it has no storage to clear.
            for (slot, value) in account.storage.iter().filter(|(_, value)| !destroyed && value.is_changed()) {
                writes.push(StateWrite::Storage(address, *slot, value.present_value));
            }
        }
        writes
    }
}

impl DatabaseRef for StateView<'_> {
    type Error = Infallible;

    fn basic_ref(&self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        Ok(Some(self.account(address)).filter(|account| !account.is_empty()))
    }

    /// revm never asks this, since `basic_ref` gives the code with the account.
    fn code_by_hash_ref(&self, _: B256) -> Result<Bytecode, Infallible> {
        Ok(Bytecode::default())
    }

    fn storage_ref(&self, address: Address, slot: U256) -> Result<U256, Infallible> {
        Ok(self.storage_word(address, slot))
    }

    fn block_hash_ref(&self, number: u64) -> Result<B256, Infallible> {
        let changed = self.overlay.and_then(|overlay| overlay.block_hashes.get(&number).copied());
        Ok(changed.unwrap_or_else(|| (self.block_hash)(number)))
    }
}

impl Database for StateView<'_> {
    type Error = Infallible;

    fn basic(&mut self, address: Address) -> Result<Option<AccountInfo>, Infallible> {
        self.basic_ref(address)
    }

    fn code_by_hash(&mut self, hash: B256) -> Result<Bytecode, Infallible> {
        self.code_by_hash_ref(hash)
    }

    fn storage(&mut self, address: Address, slot: U256) -> Result<U256, Infallible> {
        self.storage_ref(address, slot)
    }

    fn block_hash(&mut self, number: u64) -> Result<B256, Infallible> {
        self.block_hash_ref(number)
    }
}
