//! What waits in a node's pool.

use super::{ChainTransaction, Client};
use crate::Result;
use alloy_consensus::{Transaction, TxEnvelope, transaction::SignerRecoverable};
use alloy_primitives::{Address, U64};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// A transaction in a node's pool.
pub(crate) struct Pooled {
    /// What the node says.
    pub(crate) seen: ChainTransaction,
    /// The transaction, if the account's signature bears it out. Nothing else may shape what is signed in its place.
    pub(crate) signed: Option<TxEnvelope>,
}

impl Client {
    /// The first nonce after those that are mined or that wait in the node's pool.
    pub(crate) fn pending_nonce(&self, account: Address) -> Result<u64> {
        Ok(self.request::<U64>("eth_getTransactionCount", json!([account, "pending"]))?.to())
    }

    /// The account's waiting transactions by nonce, as far as the node shows them. Many show none.
    pub(crate) fn pooled(&self, account: Address) -> BTreeMap<u64, Pooled> {
        let read = |json: &Json| {
            let seen = ChainTransaction::deserialize(json).ok().filter(|seen| seen.from == account)?;
            let is_genuine = |signed: &TxEnvelope| {
                signed.chain_id().is_none_or(|id| id == self.chain_id) && signed.recover_signer().ok() == Some(account)
            };
            let signed = TxEnvelope::deserialize(json).ok().filter(is_genuine);
            Some((seen.nonce.to(), Pooled { seen, signed }))
        };
        self.pool_content(account).iter().filter_map(read).collect()
    }

    fn pool_content(&self, account: Address) -> Vec<Json> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Content {
            pending: BTreeMap<String, Json>,
            queued: BTreeMap<String, Json>,
        }
        #[derive(Deserialize)]
        struct PendingBlock {
            transactions: Vec<Json>,
        }
        if let Ok(Some(content)) = self.request_once::<Content>("txpool_contentFrom", json!([account])) {
            return content.pending.into_values().chain(content.queued.into_values()).collect();
        }
        let block = self.request_once::<PendingBlock>("eth_getBlockByNumber", json!(["pending", true]));
        block.ok().flatten().map(|block| block.transactions).unwrap_or_default()
    }
}
