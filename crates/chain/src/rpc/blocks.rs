//! Blocks, transactions, receipts and logs in their JSON-RPC forms.

use crate::node::MinedBlock;
use alloy_consensus::{BlockBody, ReceiptEnvelope, Transaction as _, transaction::Recovered};
use alloy_primitives::{Log, U256};
use alloy_rlp::Encodable;
use alloy_rpc_types_eth::{self as rpc, BlockTransactions, Filter, TransactionReceipt};

impl MinedBlock {
    pub(super) fn rpc_header(&self) -> rpc::Header {
        let transactions = self.transactions.iter().map(Recovered::inner).collect();
        let body = BlockBody { transactions, ommers: Vec::new(), withdrawals: Some(Default::default()) };
        let size = alloy_consensus::Block::new(self.header.inner().clone(), body).length();
        rpc::Header::from_consensus(self.header.clone(), Some(U256::ZERO), Some(U256::from(size)))
    }

    pub(super) fn rpc_block(&self, in_full: bool) -> rpc::Block {
        let transactions = if in_full {
            BlockTransactions::Full((0..self.transactions.len()).filter_map(|at| self.rpc_transaction(at)).collect())
        } else {
            BlockTransactions::Hashes(self.transactions.iter().map(|transaction| *transaction.tx_hash()).collect())
        };
        rpc::Block {
            header: self.rpc_header(),
            uncles: Vec::new(),
            transactions,
            withdrawals: Some(Default::default()),
        }
    }

    pub(super) fn rpc_transaction(&self, index: usize) -> Option<rpc::Transaction> {
        let transaction = self.transactions.get(index)?;
        Some(rpc::Transaction {
            inner: transaction.clone(),
            block_hash: Some(self.hash()),
            block_number: Some(self.header.number),
            transaction_index: Some(index as u64),
            effective_gas_price: Some(transaction.effective_gas_price(self.header.base_fee_per_gas)),
            block_timestamp: Some(self.header.timestamp),
        })
    }

    /// The receipts of the transactions from index `first` on.
    pub(super) fn rpc_receipts(&self, first: usize) -> impl Iterator<Item = TransactionReceipt> {
        let logs_before: u64 = self.receipts[..first].iter().map(|receipt| receipt.logs().len() as u64).sum();
        // Logs are numbered through the whole block.
        let mut log_indices = logs_before..;
        self.transactions.iter().zip(&self.receipts).enumerate().skip(first).map(move |(index, (sent, receipt))| {
            TransactionReceipt {
                inner: receipt.clone().map_logs(|log| self.rpc_log(index, log_indices.next().unwrap_or_default(), log)),
                transaction_hash: *sent.tx_hash(),
                transaction_index: Some(index as u64),
                block_hash: Some(self.hash()),
                block_number: Some(self.header.number),
                gas_used: self.gas_used_by(index),
                effective_gas_price: sent.effective_gas_price(self.header.base_fee_per_gas),
                blob_gas_used: None,
                blob_gas_price: None,
                from: sent.signer(),
                to: sent.to(),
                contract_address: sent.is_create().then(|| sent.signer().create(sent.nonce())),
            }
        })
    }

    pub(super) fn count_logs(&self, filter: &Filter) -> usize {
        self.receipts.iter().flat_map(ReceiptEnvelope::logs).filter(|log| filter.matches(log)).count()
    }

    pub(super) fn rpc_logs(&self, filter: &Filter) -> impl Iterator<Item = rpc::Log> {
        let logs =
            self.receipts.iter().enumerate().flat_map(|(at, receipt)| receipt.logs().iter().map(move |log| (at, log)));
        let wanted = logs.zip(0..).filter(|((_, log), _)| filter.matches(log));
        wanted.map(|((transaction, log), index)| self.rpc_log(transaction, index, log.clone()))
    }

    pub(super) fn rpc_log(&self, transaction: usize, index: u64, inner: Log) -> rpc::Log {
        rpc::Log {
            inner,
            block_hash: Some(self.hash()),
            block_number: Some(self.header.number),
            block_timestamp: Some(self.header.timestamp),
            transaction_hash: Some(*self.transactions[transaction].tx_hash()),
            transaction_index: Some(transaction as u64),
            log_index: Some(index),
            removed: false,
        }
    }
}
