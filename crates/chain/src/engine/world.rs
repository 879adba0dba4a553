//! Accounts and storage, with every earlier value kept.

use super::{StateView, native_marker, placeholder::PLACEHOLDER};
use alloy_primitives::{
    Address, B256, Bytes, U256,
    map::{AddressMap, HashMap},
};
use revm::{
    bytecode::Bytecode,
    state::{AccountInfo, EvmState},
};
use serde::{Deserialize, Serialize};

/// One change to the state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StateWrite {
    Balance(Address, U256),
    Nonce(Address, u64),
    Code(Address, Bytes),
    Storage(Address, U256, U256),
}

/// A contract that no transaction deploys.
pub(crate) struct Preinstalled {
    pub(crate) address: Address,
    pub(crate) nonce: u64,
    pub(crate) code: Bytes,
}

/// The values that one place has had, each with the version that set it.
#[derive(Default)]
struct History<T>(Vec<(usize, T)>);

impl<T: Clone + Default> History<T> {
    fn set(&mut self, version: usize, value: T) {
        self.0.push((version, value));
    }

    fn forget_newest(&mut self) {
        self.0.pop();
    }

    fn until(&self, version: usize) -> &[(usize, T)] {
        &self.0[..self.0.partition_point(|(set_at, _)| *set_at <= version)]
    }

    fn at(&self, version: usize) -> T {
        self.until(version).last().map(|(_, value)| value.clone()).unwrap_or_default()
    }
}

#[derive(Default)]
struct Account {
    balance: History<U256>,
    nonce: History<u64>,
    code: History<Option<(B256, Bytecode)>>,
    storage: HashMap<U256, History<U256>>,
}

/// The state is a list of writes, and a version is a length of that list.
#[derive(Default)]
pub(crate) struct WorldState {
    accounts: AddressMap<Account>,
    writes: Vec<StateWrite>,
}

impl WorldState {
    /// A state that has had these contracts from the start. That takes no write, so stored writes and versions mean
    /// the same with and without them.
    pub(crate) fn with_contracts(contracts: impl IntoIterator<Item = Preinstalled>) -> Self {
        let mut world = Self::default();
        for Preinstalled { address, nonce, code } in contracts {
            let account = world.accounts.entry(address).or_default();
            account.code.set(0, analyse(&code));
            account.nonce.set(0, nonce);
        }
        world
    }

    pub(crate) fn version(&self) -> usize {
        self.writes.len()
    }

    pub(crate) fn view<'w>(&'w self, version: usize, block_hash: &'w dyn Fn(u64) -> B256) -> StateView<'w> {
        StateView::new(self, version, block_hash)
    }

    pub(crate) fn writes_since(&self, version: usize) -> &[StateWrite] {
        &self.writes[version..]
    }

    /// Forgets every write after this version.
    pub(crate) fn rewind(&mut self, version: usize) {
        for write in self.writes.drain(version..) {
            let account = self.accounts.entry(write.address()).or_default();
            match write {
                StateWrite::Balance(..) => account.balance.forget_newest(),
                StateWrite::Nonce(..) => account.nonce.forget_newest(),
                StateWrite::Code(..) => account.code.forget_newest(),
                StateWrite::Storage(_, slot, _) => account.storage.entry(slot).or_default().forget_newest(),
            }
        }
    }

    pub(crate) fn write(&mut self, write: StateWrite) {
        let version = self.version() + 1;
        let account = self.accounts.entry(write.address()).or_default();
        match &write {
            StateWrite::Balance(_, balance) => account.balance.set(version, *balance),
            StateWrite::Nonce(_, nonce) => account.nonce.set(version, *nonce),
            StateWrite::Code(_, code) => account.code.set(version, analyse(code)),
            StateWrite::Storage(_, slot, value) => account.storage.entry(*slot).or_default().set(version, *value),
        }
        self.writes.push(write);
    }

    /// Keeps what a transaction changed, and gives those writes.
    pub(crate) fn commit(&mut self, state: EvmState) -> &[StateWrite] {
        let before = self.version();
        for write in self.view(before, &|_| B256::ZERO).writes_of(&state) {
            self.write(write);
        }
        &self.writes[before..]
    }

    pub(crate) fn account(&self, address: Address, version: usize) -> AccountInfo {
        let Some(account) = self.accounts.get(&address) else { return AccountInfo::default() };
        let info =
            AccountInfo::default().with_balance(account.balance.at(version)).with_nonce(account.nonce.at(version));
        match account.code.at(version) {
            Some((hash, code)) => info.with_code_and_hash(code, hash),
            None => info,
        }
    }

    /// Whether the account has had code from the start, and nothing up to this version has replaced it.
    pub(crate) fn has_preinstalled_code(&self, address: Address, version: usize) -> bool {
        self.accounts.get(&address).is_some_and(|account| matches!(account.code.until(version), [(0, _)]))
    }

    pub(crate) fn storage(&self, address: Address, slot: U256, version: usize) -> U256 {
        let history = self.accounts.get(&address).and_then(|account| account.storage.get(&slot));
        history.map(|history| history.at(version)).unwrap_or_default()
    }
}

impl StateWrite {
    fn address(&self) -> Address {
        let (Self::Balance(address, _) | Self::Nonce(address, _) | Self::Code(address, _) | Self::Storage(address, ..)) =
            self;
        *address
    }
}

/// The code's hash and its form for revm, or `None` for no code.
pub(super) fn analyse(code: &Bytes) -> Option<(B256, Bytecode)> {
    if *code == native_marker() {
        return Some(PLACEHOLDER.clone());
    }
    let code = Bytecode::new_raw_checked(code.clone()).unwrap_or_else(|_| Bytecode::new_legacy(code.clone()));
    (!code.is_empty()).then(|| (code.hash_slow(), code))
}
