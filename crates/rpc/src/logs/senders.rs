//! Finding who sent transactions, by the cheapest method that a node has.

use super::{
    Log,
    wire::{BlockTransactions, Transaction},
};
use crate::transport::{Cause, Client, Fault, quantity};
use alloy_primitives::{Address, map::B256Map};
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Cheapest first. The last resort is to fetch whole blocks.
const METHODS_BY_HASH: [&str; 2] = ["eth_getTransactionByHash", "eth_getTransactionReceipt"];
/// Whole blocks are large, so few are held at once.
const WHOLE_BLOCKS_AT_ONCE: usize = 32;

#[derive(Default)]
pub(super) struct SenderLookup {
    /// How many of `METHODS_BY_HASH`, from the first on, the node is known to lack.
    unsupported_methods: AtomicUsize,
}

impl SenderLookup {
    pub(super) async fn senders(&self, client: &Client, logs: &[&Log]) -> Result<B256Map<Address>, Fault> {
        let calls: Vec<Json> = logs.iter().map(|log| json!([log.tx_hash])).collect();
        let unsupported = self.unsupported_methods.load(Relaxed);
        for (index, method) in METHODS_BY_HASH.into_iter().enumerate().skip(unsupported) {
            match client.batch_required::<Transaction>(method, &calls).await {
                Ok(transactions) if logs.iter().zip(&transactions).all(|(log, tx)| is_emitted_by(log, tx)) => {
                    return Ok(transactions.into_iter().map(|tx| (tx.hash, tx.from)).collect());
                }
                Ok(_) => break,
                Err(fault) if fault.is_unsupported() => self.unsupported_methods.store(index + 1, Relaxed),
                // A node with a short transaction index answers null for old hashes, but still has their blocks.
                Err(Fault { cause: Cause::Behind(_) | Cause::Refused(..), .. }) => break,
                Err(fault) => return Err(fault),
            }
        }
        senders_from_blocks(client, logs).await
    }
}

fn is_emitted_by(log: &Log, transaction: &Transaction) -> bool {
    transaction.hash == log.tx_hash && transaction.block_hash == Some(log.block_hash)
}

async fn senders_from_blocks(client: &Client, logs: &[&Log]) -> Result<B256Map<Address>, Fault> {
    let logs_by_block: Vec<&[&Log]> = logs.chunk_by(|a, b| a.block_number == b.block_number).collect();
    let mut senders = B256Map::default();
    for group in logs_by_block.chunks(WHOLE_BLOCKS_AT_ONCE) {
        let calls: Vec<Json> = group.iter().map(|logs| json!([quantity(logs[0].block_number), true])).collect();
        let blocks: Vec<BlockTransactions<Transaction>> = client.batch_required("eth_getBlockByNumber", &calls).await?;
        for (logs, block) in group.iter().zip(blocks) {
            for log in *logs {
                let found = block.transactions.iter().find(|tx| tx.hash == log.tx_hash && block.hash == log.block_hash);
                let transaction = found.ok_or_else(|| client.fault(Cause::Moved))?;
                senders.insert(log.tx_hash, transaction.from);
            }
        }
    }
    Ok(senders)
}
