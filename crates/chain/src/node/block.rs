//! A block with its transactions and receipts.

use alloy_consensus::{Header, ReceiptEnvelope, TxEnvelope, transaction::Recovered};
use alloy_primitives::{B256, Sealed};

/// A transaction with its sender, who did not sign it if impersonated.
pub(crate) type SignedTransaction = Recovered<TxEnvelope>;

pub(crate) struct MinedBlock {
    pub(crate) header: Sealed<Header>,
    pub(crate) transactions: Vec<SignedTransaction>,
    pub(crate) receipts: Vec<ReceiptEnvelope>,
    /// The state's version before the block's first transaction.
    pub(super) base_version: usize,
}

impl MinedBlock {
    pub(crate) fn hash(&self) -> B256 {
        self.header.hash()
    }

    pub(crate) fn gas_used_by(&self, index: usize) -> u64 {
        let before = index.checked_sub(1).map_or(0, |previous| self.receipts[previous].cumulative_gas_used());
        self.receipts[index].cumulative_gas_used() - before
    }
}
