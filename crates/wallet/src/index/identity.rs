//! Whether an index is of the node's chain.
//!
//! Dev chains and forks share ids and addresses, and an index names no block's hash. So it is judged by what even a
//! pruned node can confirm: the time of its newest block, a transaction, and seeds, which are drawn from their blocks.

use super::{
    Index, IndexFailure,
    state::{UNUSABLE, parse},
};
use crate::{Client, Error, Result};
use alloy_primitives::{Address, B256, U64, U256};
use serde::Deserialize;
use serde_json::json;
use shapes_protocol::TokenId;

const IDENTITY: &str = r#"query($block: BigInt) { _meta { status } collection { chainId address deployedAtBlock }
  activitys(where: {blockNumber_lte: $block}, orderBy: "blockNumber", orderDirection: "desc", limit: 1) {
    items { blockNumber txHash } }
  tokens(where: {live: true, mintedAtBlock_lte: $block}, orderBy: "mintedAtBlock", orderDirection: "desc", limit: 8) {
    items { id seed mintedAtBlock } } }"#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contract {
    chain_id: U64,
    address: Address,
    deployed_at_block: U64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transaction {
    block_number: U64,
    tx_hash: B256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Birth {
    id: U256,
    seed: B256,
    minted_at_block: U64,
}

impl Index {
    /// The index's newest block, unless it disagrees with the node on that one or on what happened up to `block`.
    pub(super) fn position_on_chain_of(&self, client: &Client, block: u64) -> Result<u64> {
        let data = self.ask(IDENTITY, json!({ "block": block }))?;
        let Contract { chain_id, address, deployed_at_block } = parse(&data["collection"])?;
        if chain_id.to::<u64>() != client.chain_id || address != client.address {
            return Err(IndexFailure::OtherContract { chain_id: chain_id.to(), address }.into());
        }
        if block < deployed_at_block.to::<u64>() {
            return Err(Error::NotDeployedYet { block });
        }
        let differs_in = |block: U64| Err(IndexFailure::OtherBlocks { block: block.to() }.into());

        let status = data["_meta"]["status"].as_object().and_then(|chains| chains.values().next()).ok_or(UNUSABLE)?;
        let (position, time): (U64, U64) = (parse(&status["block"]["number"])?, parse(&status["block"]["timestamp"])?);
        if client.outline_of(position.to())?.is_some_and(|outline| outline.timestamp != time) {
            return differs_in(position);
        }
        let Transaction { block_number, tx_hash } = parse(&data["activitys"]["items"][0])?;
        if client.outline_of(block_number.to())?.is_some_and(|outline| !outline.transactions.contains(&tx_hash)) {
            return differs_in(block_number);
        }
        let births: Vec<Birth> = parse(&data["tokens"]["items"])?;
        let live = client.live_tokens(&births.iter().map(|birth| TokenId(birth.id)).collect::<Vec<_>>())?;
        let is_denied = |birth: &&Birth| live.iter().any(|it| it.id.0 == birth.id && it.shape.seed != birth.seed);
        births.iter().find(is_denied).map_or(Ok(position.to()), |birth| differs_in(birth.minted_at_block))
    }
}
