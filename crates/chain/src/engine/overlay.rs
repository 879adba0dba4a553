//! Changes that lie over the state for one request, and leave the world as it is.

use super::{SPEC, world::analyse};
use alloy_primitives::{
    Address, B256, Bytes, U256,
    map::{AddressMap, HashMap},
};
use alloy_rpc_types_eth::state::{AccountOverride, StateOverride};
use revm::{
    bytecode::Bytecode,
    handler::EthPrecompiles,
    state::{AccountInfo, EvmState},
};
use std::collections::BTreeMap;

/// A caller's overrides, and what the transactions that ran on them have changed.
#[derive(Default)]
pub(crate) struct Overlay {
    accounts: AddressMap<Changes>,
    /// The precompile that answers at an address, where that is not the usual one. `None` leaves it to the code.
    pub(super) precompiles: AddressMap<Option<Address>>,
    pub(crate) block_hashes: BTreeMap<u64, B256>,
}

#[derive(Default)]
struct Changes {
    balance: Option<U256>,
    nonce: Option<u64>,
    code: Option<(B256, Bytecode)>,
    storage: HashMap<U256, U256>,
    /// Whether every word that `storage` lacks is zero.
    replaces_storage: bool,
}

/// Why state overrides cannot be applied.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OverrideError {
    #[error("account {0} has both state and stateDiff; give one")]
    StateAndDiff(Address),
    #[error("account {0} is not a precompile, so it cannot be moved")]
    NotAPrecompile(Address),
    #[error("the precompile {0} cannot be moved to its own address")]
    MovedToItself(Address),
    #[error("two precompiles are moved to {0}")]
    SharedDestination(Address),
}

impl Overlay {
    /// Adds a caller's overrides. Precompiles that earlier overrides moved are back in their places.
    pub(crate) fn apply(&mut self, overrides: StateOverride) -> Result<(), OverrideError> {
        self.move_precompiles(&overrides)?;
        for (address, AccountOverride { balance, nonce, code, state, state_diff, .. }) in overrides {
            if state.is_some() && state_diff.is_some() {
                return Err(OverrideError::StateAndDiff(address));
            }
            let changes = self.accounts.entry(address).or_default();
            changes.balance = balance.or(changes.balance);
            changes.nonce = nonce.or(changes.nonce);
            if let Some(code) = code {
                changes.set_code(&code);
            }
            if state.is_some() {
                changes.storage.clear();
                changes.replaces_storage = true;
            }
            for (slot, word) in state.or(state_diff).unwrap_or_default() {
                changes.storage.insert(slot.into(), word.into());
            }
        }
        Ok(())
    }

    fn move_precompiles(&mut self, overrides: &StateOverride) -> Result<(), OverrideError> {
        let usual = EthPrecompiles::new(SPEC);
        self.precompiles.clear();
        for (&address, given) in overrides {
            if usual.contains(&address) && (given.code.is_some() || given.move_precompile_to.is_some()) {
                self.precompiles.entry(address).or_insert(None);
            }
            let Some(destination) = given.move_precompile_to else { continue };
            if !usual.contains(&address) {
                return Err(OverrideError::NotAPrecompile(address));
            }
            if destination == address {
                return Err(OverrideError::MovedToItself(address));
            }
            if self.precompiles.insert(destination, Some(address)).flatten().is_some() {
                return Err(OverrideError::SharedDestination(destination));
            }
        }
        Ok(())
    }

    pub(crate) fn set_balance(&mut self, address: Address, balance: U256) {
        self.accounts.entry(address).or_default().balance = Some(balance);
    }

    /// Takes an account's code and nonce away.
    pub(crate) fn remove_contract(&mut self, address: Address) {
        let changes = self.accounts.entry(address).or_default();
        changes.nonce = Some(0);
        changes.set_code(&Bytes::new());
    }

    /// Keeps what a transaction changed.
    pub(crate) fn keep(&mut self, state: EvmState) {
        for (address, account) in state.into_iter().filter(|(_, account)| account.is_touched()) {
            if account.is_selfdestructed() {
                self.remove_contract(address);
                self.set_balance(address, U256::ZERO);
                continue;
            }
            let changes = self.accounts.entry(address).or_default();
            changes.balance = Some(account.info.balance);
            changes.nonce = Some(account.info.nonce);
            if let Some(code) = account.info.code {
                changes.code = Some((account.info.code_hash, code));
            }
            changes.storage.extend(account.storage.into_iter().map(|(slot, word)| (slot, word.present_value)));
        }
    }

    /// The account as it is with the changes.
    pub(super) fn account(&self, address: Address, mut account: AccountInfo) -> AccountInfo {
        let Some(changes) = self.accounts.get(&address) else { return account };
        account.balance = changes.balance.unwrap_or(account.balance);
        account.nonce = changes.nonce.unwrap_or(account.nonce);
        match changes.code.clone() {
            Some((hash, code)) => account.with_code_and_hash(code, hash),
            None => account,
        }
    }

    /// The word, if it is changed.
    pub(super) fn storage_word(&self, address: Address, slot: U256) -> Option<U256> {
        let changes = self.accounts.get(&address)?;
        changes.storage.get(&slot).copied().or(changes.replaces_storage.then_some(U256::ZERO))
    }
}

impl Changes {
    fn set_code(&mut self, code: &Bytes) {
        self.code = Some(analyse(code).unwrap_or_else(|| (AccountInfo::default().code_hash, Bytecode::new())));
    }
}
