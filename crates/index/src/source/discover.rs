//! Finding the contract, its first block and its ladder.

use super::{Cause, Fault, Filter, Panel, Provider, scan::Scan, wire::Quantity};
use crate::{Error, Result, block::Log, store::Deployment};
use alloy_primitives::{Address, Bytes, U256, address};
use serde::Deserialize;
use serde_json::json;
use shapes_protocol::Ladder;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// Chain, address and block of the published deployments: Ethereum and Sepolia.
const PUBLISHED: [(u64, Address, u64); 2] = [
    (1, address!("0x6fe9193276bf7abcbee44ab7afd717d637d6faf0"), 25_898_721),
    (11_155_111, address!("0x6c2f9c00f44fbbf141dd166979903004b80d5f99"), 11_628_203),
];

/// The contract on this chain and its first block, if it is a published one or the node is our dev chain.
pub async fn known_deployment(provider: &Provider, chain_id: u64) -> Result<Option<(Address, u64)>, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Announced {
        shapes: Address,
        from_block: Quantity,
    }
    if let Some((_, address, block)) = PUBLISHED.iter().find(|published| published.0 == chain_id) {
        return Ok(Some((*address, *block)));
    }
    match provider.call::<Announced>("shapes_deployment", json!([])).await {
        Err(Fault { cause: Cause::Refused(..) | Cause::Denied(_), .. }) => Ok(None),
        reply => Ok(reply?.map(|announced| (announced.shapes, announced.from_block.0))),
    }
}

pub(crate) async fn discover(
    panel: Arc<Panel>,
    chain_id: u64,
    address: Option<Address>,
    from_block: Option<u64>,
) -> Result<Deployment> {
    let provider = Arc::clone(&panel.primary);
    let address = match address {
        Some(address) => address,
        None => known_deployment(&provider, chain_id).await?.map(|known| known.0).ok_or_else(|| {
            Error::Refused(format!("no Shapes deployment is known on chain {chain_id}; give its --address"))
        })?,
    };
    let head = provider.survey_head().await?.number;
    let published = PUBLISHED.iter().find(|published| (published.0, published.1) == (chain_id, address));
    let likely = from_block.or(published.map(|published| published.2));
    let code = provider.call::<Bytes>("eth_getCode", json!([address, "latest"])).await;

    let mut found = None;
    if !code.is_ok_and(|code| code.is_some_and(|code| code.is_empty())) {
        // A node may lose the one log that we look for, so a search that finds nothing is repeated.
        let started = Instant::now();
        for round in 0..10 {
            if found.is_some() || (round >= 2 && started.elapsed() > Duration::from_secs(2)) {
                break;
            }
            found = search(&panel, address, likely, head).await?;
        }
    }
    let Some(mint) = found else {
        if provider.syncing_toward().await.is_some_and(|block| block > head) || published.is_some_and(|p| p.2 > head) {
            return Err(provider.fault(Cause::Behind("the deployment's block")).into());
        }
        return Err(Error::Refused(format!(
            "there is no Shapes deployment at {address} on chain {chain_id}: it minted no Shape 0 up to block {head}; \
             check --address and --rpc-url"
        )));
    };
    let amount = mint.data.as_ref().and_then(|data| data.get(..32)).map(U256::from_be_slice);
    let ladder = amount.and_then(Ladder::new).ok_or_else(|| {
        Error::Refused(format!("there is no Shapes deployment at {address}: its first mint has no usable amount"))
    })?;
    Ok(Deployment { chain_id, genesis: provider.genesis().await?, address, block: mint.block_number, ladder })
}

/// Looks just after the likely block, then back from the head in growing steps: deployments tend to be recent.
async fn search(panel: &Arc<Panel>, address: Address, likely: Option<u64>, head: u64) -> Result<Option<Log>, Fault> {
    let mut scan = Scan::new(Arc::clone(panel), Arc::new(Filter::FirstMint(address)));
    if let Some(block) = likely.filter(|block| *block <= head) {
        scan.queue(block, head.min(block + 999));
    }
    let (mut end, mut width) = (Some(head), 1_000u64);
    while let Some(to) = end {
        let from = to.saturating_sub(width - 1);
        scan.queue(from, to);
        (end, width) = (from.checked_sub(1), (width * 2).min(width + 500_000));
    }
    first_log(scan).await
}

/// The block in this range in which the contract minted Shape 0.
pub(crate) async fn first_mint_in(
    panel: Arc<Panel>,
    address: Address,
    from: u64,
    to: u64,
) -> Result<Option<u64>, Fault> {
    let mut scan = Scan::new(panel, Arc::new(Filter::FirstMint(address)));
    scan.queue(from, to);
    Ok(first_log(scan).await?.map(|log| log.block_number))
}

async fn first_log(mut scan: Scan) -> Result<Option<Log>, Fault> {
    while let Some(answer) = scan.next().await? {
        if let Some(log) = answer.logs.into_iter().next() {
            return Ok(Some(log));
        }
    }
    Ok(None)
}
