//! Finding mined transactions and their receipts, also on a node that cannot look them up by hash.

use super::{BlockRef, Client};
use crate::Result;
use alloy_eips::eip7702::constants::EIP7702_DELEGATION_DESIGNATOR;
use alloy_primitives::{Address, B256, Bytes, Log, U64, U256};
use serde::Deserialize;
use serde_json::json;

/// A transaction as a node gives it. Alloy's type refuses a whole block for one transaction of a kind that it lacks.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ChainTransaction {
    pub(crate) hash: B256,
    pub(crate) from: Address,
    pub(crate) nonce: U64,
    pub(crate) to: Option<Address>,
    pub(crate) value: U256,
    pub(crate) input: Bytes,
    pub(crate) block_number: Option<U64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub(crate) transaction_hash: B256,
    pub(crate) to: Option<Address>,
    pub(crate) gas_used: U64,
    pub(crate) logs: Vec<Log>,
    status: U64,
    block_number: U64,
    block_hash: B256,
}

impl Receipt {
    pub(crate) fn block(&self) -> BlockRef {
        BlockRef { number: self.block_number.to(), hash: self.block_hash }
    }

    pub(crate) fn is_success(&self) -> bool {
        self.status == U64::ONE
    }
}

#[derive(Deserialize)]
struct FullBlock {
    transactions: Vec<ChainTransaction>,
}

impl Client {
    /// How many of the account's transactions are mined, which is the nonce of its next one.
    pub(crate) fn nonce(&self, account: Address) -> Result<u64> {
        self.nonce_in(self.height(), account)
    }

    pub(crate) fn nonce_in(&self, block: u64, account: Address) -> Result<u64> {
        Ok(self.request::<U64>("eth_getTransactionCount", json!([account, U64::from(block)]))?.to())
    }

    pub(crate) fn balance(&self, account: Address) -> Result<U256> {
        self.request("eth_getBalance", json!([account, U64::from(self.height())]))
    }

    /// Whether the account is a contract, such as a Safe. One that only delegates to code still sends by its own nonces.
    pub fn is_contract(&self, account: Address) -> Result<bool> {
        let code = self.code(account)?;
        Ok(!code.is_empty() && !code.starts_with(&EIP7702_DELEGATION_DESIGNATOR))
    }

    /// Whether the account delegates to code, by EIP-7702.
    pub(crate) fn is_delegated(&self, account: Address) -> Result<bool> {
        Ok(self.code(account)?.starts_with(&EIP7702_DELEGATION_DESIGNATOR))
    }

    pub(crate) fn has_code(&self, account: Address) -> Result<bool> {
        Ok(!self.code(account)?.is_empty())
    }

    fn code(&self, account: Address) -> Result<Bytes> {
        self.request("eth_getCode", json!([account, U64::from(self.height())]))
    }

    /// The transaction's receipt, if the node finds one in a block that is on the chain.
    pub(crate) fn receipt(&self, hash: B256) -> Result<Option<Receipt>> {
        self.keep_canonical(self.request_if_allowed("eth_getTransactionReceipt", json!([hash]))?)
    }

    /// The receipt of a transaction that is known to be in this block.
    pub(crate) fn receipt_in(&self, block: u64, hash: B256) -> Result<Option<Receipt>> {
        match self.receipt(hash)? {
            None => self.receipt_among_its_block(block, hash),
            found => Ok(found),
        }
    }

    pub(crate) fn receipt_among_its_block(&self, block: u64, hash: B256) -> Result<Option<Receipt>> {
        let receipts = self.request_if_allowed::<Vec<Receipt>>("eth_getBlockReceipts", json!([U64::from(block)]))?;
        self.keep_canonical(receipts.into_iter().flatten().find(|receipt| receipt.transaction_hash == hash))
    }

    fn keep_canonical(&self, receipt: Option<Receipt>) -> Result<Option<Receipt>> {
        match receipt {
            Some(receipt) if self.is_canonical(receipt.block())? => Ok(Some(receipt)),
            _ => Ok(None),
        }
    }

    /// The transaction, if the node can look it up.
    pub(crate) fn transaction(&self, hash: B256) -> Result<Option<ChainTransaction>> {
        self.request_if_allowed("eth_getTransactionByHash", json!([hash]))
    }

    /// The first of a block's transactions that passes the test.
    pub(crate) fn find_in_block(
        &self,
        block: BlockRef,
        is_wanted: impl Fn(&ChainTransaction) -> bool,
    ) -> Result<Option<ChainTransaction>> {
        let full: FullBlock = self.request("eth_getBlockByHash", json!([block.hash, true]))?;
        let found = full.transactions.into_iter().find(is_wanted);
        Ok(found.map(|found| ChainTransaction { block_number: Some(U64::from(block.number)), ..found }))
    }

    /// The block in which a used nonce was mined. The search goes back from the head in growing steps, so that it needs
    /// no older state than it must.
    pub(crate) fn block_of_nonce(&self, account: Address, nonce: u64) -> Result<u64> {
        let mut used_by = self.height();
        let mut step = 1;
        let mut free_in = loop {
            let earlier = used_by.saturating_sub(step);
            if earlier == used_by || self.nonce_in(earlier, account)? <= nonce {
                break earlier;
            }
            used_by = earlier;
            step *= 2;
        };
        while free_in + 1 < used_by {
            let middle = free_in.midpoint(used_by);
            if self.nonce_in(middle, account)? > nonce {
                used_by = middle;
            } else {
                free_in = middle;
            }
        }
        Ok(used_by)
    }
}

impl ChainTransaction {
    pub(crate) fn is_of(&self, account: Address, nonce: u64) -> bool {
        self.from == account && self.nonce == U64::from(nonce)
    }
}
