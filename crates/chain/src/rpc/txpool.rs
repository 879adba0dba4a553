//! geth's views of the pool. A transaction is pending if it can run in the next block, and queued otherwise.

use super::{Answer, answer};
use crate::node::Chain;
use alloy_consensus::Transaction as _;
use alloy_primitives::{Address, U64};
use alloy_rpc_types_eth::Transaction;
use serde_json::json;
use std::collections::BTreeMap;

pub(super) fn status(chain: &Chain) -> Answer {
    let pending = chain.ready().count();
    answer(json!({ "pending": U64::from(pending), "queued": U64::from(chain.pool.len() - pending) }))
}

/// One sender's transactions, under their nonces in decimal.
pub(super) fn content_from(chain: &Chain, sender: Address) -> Answer {
    let ready = chain.ready().filter(|transaction| transaction.signer() == sender);
    let last_ready = ready.map(|transaction| transaction.nonce()).max();
    let (pending, queued): (BTreeMap<_, _>, BTreeMap<_, _>) = chain
        .pool
        .sent_by(sender)
        .map(|waiting| (waiting.nonce(), Transaction::from_transaction(waiting.clone(), Default::default())))
        .partition(|(nonce, _)| last_ready.is_some_and(|last| *nonce <= last));
    answer(json!({ "pending": pending, "queued": queued }))
}
