//! Heads, headers and senders.

use super::{
    Cause, Fault, Header, Provider, quantity,
    wire::{Body, Quantity, Sent},
};
use crate::block::Log;
use alloy_primitives::{Address, B256, map::B256Map};
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// Separate requests at first contact, so that a load balancer shows its lagging replicas.
const HEAD_PROBES: usize = 12;

impl Provider {
    /// The id of the chain that it serves.
    pub async fn chain_id(&self) -> Result<u64, Fault> {
        let id: Quantity = match self.find("eth_chainId", json!([])).await {
            Err(fault) if fault.is_unsupported() => self.find("net_version", json!([])).await?,
            answer => answer?,
        };
        Ok(id.0)
    }

    /// Checks, once, that it serves the chain that it must.
    pub(crate) async fn confirm(&self) -> Result<(), Fault> {
        let Some((expected, genesis)) = self.trust().unconfirmed_chain else { return Ok(()) };
        let found = self.chain_id().await?;
        if found != expected {
            return Err(self.fault(Cause::OtherChain(format!("chain {found}, not chain {expected}"))));
        }
        if genesis.zip(self.genesis().await?).is_some_and(|(expected, found)| expected != found) {
            return Err(self.fault(Cause::OtherChain(format!("a chain {found} with another block 0"))));
        }
        self.trust().unconfirmed_chain = None;
        Ok(())
    }

    pub(crate) async fn head(&self) -> Result<Header, Fault> {
        let head: Header = self.find("eth_getBlockByNumber", json!(["latest", false])).await?;
        self.trust().saw_head(head.number);
        Ok(head)
    }

    /// The highest head among its replicas.
    pub(crate) async fn survey_head(&self) -> Result<Header, Fault> {
        let heads = try_join_all((0..HEAD_PROBES).map(|_| self.head())).await?;
        // The lowest may have come first, before there was a higher one to compare it with.
        heads.iter().for_each(|head| self.trust().saw_head(head.number));
        Ok(heads.into_iter().max_by_key(|head| head.number).expect("there are probes"))
    }

    /// The block that it is catching up with, if it says that it is.
    pub(crate) async fn syncing_toward(&self) -> Option<u64> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Syncing {
            No(#[allow(dead_code, reason = "only its type matters")] bool),
            #[serde(rename_all = "camelCase")]
            Yes {
                highest_block: Quantity,
            },
        }
        let reply = self.call_within(1 << 16, "eth_syncing", &json!([])).await;
        if let Ok(Some(Syncing::Yes { highest_block })) = reply { Some(highest_block.0) } else { None }
    }

    /// `None` from a node that has pruned block 0.
    pub(crate) async fn genesis(&self) -> Result<Option<B256>, Fault> {
        let answers = self.batch::<Header>("eth_getBlockByNumber", &[json!(["0x0", false])]).await?;
        Ok(answers.into_iter().flatten().flatten().next().map(|header| header.hash))
    }

    pub(crate) async fn header(&self, number: u64) -> Result<Header, Fault> {
        Ok(self.headers(&[number]).await?.remove(0))
    }

    pub(super) async fn headers(&self, numbers: &[u64]) -> Result<Vec<Header>, Fault> {
        let calls: Vec<Json> = numbers.iter().map(|number| json!([quantity(*number), false])).collect();
        let headers: Vec<Header> = self.find_all("eth_getBlockByNumber", &calls).await?;
        if !headers.iter().map(|header| &header.number).eq(numbers) {
            return Err(self.fault(Cause::Garbled("another block than the one asked for".into())));
        }
        Ok(headers)
    }

    /// The senders of these logs' transactions, by the cheapest method that the node has.
    pub(super) async fn senders(&self, logs: &[&Log]) -> Result<B256Map<Address>, Fault> {
        let calls: Vec<Json> = logs.iter().map(|log| json!([log.tx_hash])).collect();
        let first_method = self.trust().sender_method;
        for (index, method) in
            ["eth_getTransactionByHash", "eth_getTransactionReceipt"].into_iter().enumerate().skip(first_method)
        {
            match self.find_all::<Sent>(method, &calls).await {
                Ok(sent) => {
                    let is_same =
                        |(log, tx): (&&Log, &Sent)| tx.hash == log.tx_hash && tx.block_hash == Some(log.block_hash);
                    if logs.iter().zip(&sent).all(is_same) {
                        return Ok(sent.into_iter().map(|tx| (tx.hash, tx.from)).collect());
                    }
                    break;
                }
                Err(fault) if fault.is_unsupported() => self.trust().sender_method = index + 1,
                // A node with a short transaction index answers null for old hashes, but still has their blocks.
                Err(Fault { cause: Cause::Behind(_) | Cause::Refused(..), .. }) => break,
                Err(fault) => return Err(fault),
            }
        }
        self.senders_from_blocks(logs).await
    }

    async fn senders_from_blocks(&self, logs: &[&Log]) -> Result<B256Map<Address>, Fault> {
        let blocks: Vec<&[&Log]> = logs.chunk_by(|a, b| a.block_number == b.block_number).collect();
        let mut senders = B256Map::default();
        // Full blocks are large, so few are held at once.
        for blocks in blocks.chunks(32) {
            let calls: Vec<Json> = blocks.iter().map(|logs| json!([quantity(logs[0].block_number), true])).collect();
            for (logs, body) in blocks.iter().zip(self.find_all::<Body<Sent>>("eth_getBlockByNumber", &calls).await?) {
                for log in *logs {
                    let tx = body.transactions.iter().find(|tx| tx.hash == log.tx_hash && body.hash == log.block_hash);
                    senders.insert(log.tx_hash, tx.ok_or_else(|| self.fault(Cause::Moved))?.from);
                }
            }
        }
        Ok(senders)
    }
}
