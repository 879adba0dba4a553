//! Transactions that wait for a block, or for an earlier nonce.

use super::{ChainError, SignedTransaction};
use alloy_consensus::Transaction;
use alloy_primitives::{
    Address, B256,
    map::{AddressMap, B256Map},
};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
};

const MOST_TRANSACTIONS: usize = 50_000;
const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(crate) struct Pool {
    /// The transactions by sender and nonce, each with its place in the order of arrival.
    queues: AddressMap<BTreeMap<u64, (u64, SignedTransaction)>>,
    /// Each transaction's sender and nonce.
    places: B256Map<(Address, u64)>,
    arrivals: u64,
    bytes: usize,
}

impl Pool {
    pub(super) fn add(&mut self, transaction: SignedTransaction) -> Result<(), ChainError> {
        let sender = transaction.signer();
        let nonce = transaction.nonce();
        if let Some((_, rival)) = self.queues.get(&sender).and_then(|queue| queue.get(&nonce)) {
            if rival.tx_hash() == transaction.tx_hash() {
                return Err(ChainError::AlreadyInPool);
            }
            if rival.max_fee_per_gas() >= transaction.max_fee_per_gas() {
                return Err(ChainError::ReplacementUnderpriced);
            }
            self.remove(*rival.tx_hash());
        } else if self.places.len() >= MOST_TRANSACTIONS || self.bytes >= MOST_BYTES {
            return Err(ChainError::PoolFull);
        }
        self.arrivals += 1;
        self.bytes += transaction.eip2718_encoded_length();
        self.places.insert(*transaction.tx_hash(), (sender, nonce));
        self.queues.entry(sender).or_default().insert(nonce, (self.arrivals, transaction));
        Ok(())
    }

    pub(crate) fn remove(&mut self, hash: B256) -> Option<SignedTransaction> {
        let (sender, nonce) = self.places.remove(&hash)?;
        let queue = self.queues.get_mut(&sender)?;
        let (_, transaction) = queue.remove(&nonce)?;
        if queue.is_empty() {
            self.queues.remove(&sender);
        }
        self.bytes -= transaction.eip2718_encoded_length();
        Some(transaction)
    }

    pub(crate) fn get(&self, hash: B256) -> Option<&SignedTransaction> {
        let (sender, nonce) = self.places.get(&hash)?;
        self.queues.get(sender)?.get(nonce).map(|(_, transaction)| transaction)
    }

    /// One sender's transactions, by nonce.
    pub(crate) fn sent_by(&self, sender: Address) -> impl Iterator<Item = &SignedTransaction> {
        self.queues.get(&sender).into_iter().flat_map(BTreeMap::values).map(|(_, transaction)| transaction)
    }

    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    /// The first nonce from this one on that nothing in the pool has.
    pub(super) fn free_nonce(&self, sender: Address, from: u64) -> u64 {
        let waiting = self.queues.get(&sender).into_iter().flat_map(|queue| queue.range(from..));
        let without_gap = waiting.zip(from..=u64::MAX).take_while(|((nonce, _), expected)| *nonce == expected);
        from.saturating_add(without_gap.count() as u64)
    }

    /// The transactions that can run in turn at this base fee: by nonce for each sender, and otherwise as they arrived.
    pub(super) fn ready(
        &self,
        nonce_of: impl Fn(Address) -> u64,
        base_fee: u64,
    ) -> impl Iterator<Item = &SignedTransaction> {
        let entry = move |sender: Address, nonce: u64| {
            let (arrival, transaction) = self.queues.get(&sender)?.get(&nonce)?;
            (transaction.max_fee_per_gas() >= base_fee.into()).then_some(Reverse((*arrival, sender, nonce)))
        };
        let mut fronts: BinaryHeap<_> =
            self.queues.keys().filter_map(|sender| entry(*sender, nonce_of(*sender))).collect();
        std::iter::from_fn(move || {
            let Reverse((_, sender, nonce)) = fronts.pop()?;
            if let Some(following) = nonce.checked_add(1).and_then(|next| entry(sender, next)) {
                fronts.push(following);
            }
            Some(&self.queues[&sender][&nonce].1)
        })
    }
}
