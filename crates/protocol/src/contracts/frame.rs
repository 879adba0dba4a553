//! What every contract with state has during a call.

use super::{
    Host, Message,
    failure::{Result, require},
    storage::Slot,
};
use crate::{Ladder, abi::IShapes};
use alloy_sol_types::SolEvent;

/// The re-entry lock. Once used it is never zero, since changing a word costs far less than creating one.
pub(super) const LOCK: Slot<u64> = Slot::at(0);
pub(super) const NOT_ENTERED: u64 = 1;
const ENTERED: u64 = 2;

/// One call in progress to a contract of type `C`.
pub(super) struct Frame<'a, C> {
    pub(super) host: &'a mut dyn Host,
    pub(super) ladder: Ladder,
    pub(super) message: Message,
    pub(super) contract: C,
}

impl<'a, C> Frame<'a, C> {
    pub(super) fn new(host: &'a mut dyn Host, ladder: Ladder, contract: C) -> Self {
        Self { message: host.message(), host, ladder, contract }
    }

    /// Runs an operation under the contract's one lock.
    pub(super) fn locked<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        require(LOCK.get(self.host)? != ENTERED, IShapes::ReentrancyGuardReentrantCall)?;
        LOCK.set(self.host, ENTERED)?;
        let result = operation(self)?;
        LOCK.set(self.host, NOT_ENTERED)?;
        Ok(result)
    }

    pub(super) fn emit(&mut self, event: impl SolEvent) -> Result<()> {
        Ok(self.host.log(event.encode_log_data())?)
    }
}
