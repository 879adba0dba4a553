//! Finding the contract, its first block and its ladder.

use super::logs::first_mint;
use crate::{Refusal, Result, store::Deployment};
use alloy_primitives::{Address, Bytes, U256};
use serde::Deserialize;
use serde_json::json;
use shapes_protocol::{Ladder, published_deployment};
use shapes_rpc::{Cause, Fault, Log, LogFetcher, Provider};
use std::{
    ops::RangeInclusive,
    sync::Arc,
    time::{Duration, Instant},
};

/// A node may lose the one log that is looked for, so a search that finds nothing is made at least this often.
const FEWEST_SEARCHES: u32 = 2;
/// Searches that are quick are repeated for this long, but no more than `MOST_SEARCHES` times.
const SEARCH_TIME: Duration = Duration::from_secs(2);
const MOST_SEARCHES: u32 = 10;

pub(crate) async fn discover(
    fetcher: Arc<LogFetcher>,
    chain_id: u64,
    address: Option<Address>,
    from_block: Option<u64>,
) -> Result<Deployment> {
    let provider = fetcher.primary();
    let address = match address {
        Some(address) => address,
        None => known_address(&provider, chain_id).await?.ok_or(Refusal::NoKnownDeployment { chain_id })?,
    };
    let head = provider.survey_head().await?.number;
    let published_block =
        published_deployment(chain_id).filter(|known| known.address == address).map(|known| known.block);
    let code = provider.call::<Bytes>("eth_getCode", json!([address, "latest"])).await;
    let has_no_code = matches!(code, Ok(Some(code)) if code.is_empty());

    let mint = if has_no_code { None } else { search(&fetcher, address, from_block.or(published_block), head).await? };
    let Some(mint) = mint else {
        let syncing_toward = provider.syncing_toward().await;
        if syncing_toward.max(published_block).is_some_and(|block| block > head) {
            return Err(provider.fault(Cause::Behind("the deployment's block")).into());
        }
        return Err(Refusal::NoDeployment { address, chain_id, head }.into());
    };
    // Shape 0 holds exactly one unit.
    let amount = mint.data.as_ref().and_then(|data| data.get(..32)).map(U256::from_be_slice);
    let ladder = amount.and_then(Ladder::new).ok_or(Refusal::NoLadder { address })?;
    Ok(Deployment { chain_id, genesis: provider.genesis().await?, address, block: mint.block_number, ladder })
}

/// The contract on this chain, if it is a published one or the node is our dev chain.
async fn known_address(provider: &Provider, chain_id: u64) -> Result<Option<Address>, Fault> {
    #[derive(Deserialize)]
    struct Announced {
        shapes: Address,
    }
    if let Some(published) = published_deployment(chain_id) {
        return Ok(Some(published.address));
    }
    let announced = provider.call_if_allowed::<Announced>("shapes_deployment", json!([])).await?;
    Ok(announced.map(|announced| announced.shapes))
}

async fn search(
    fetcher: &Arc<LogFetcher>,
    address: Address,
    likely: Option<u64>,
    head: u64,
) -> Result<Option<Log>, Fault> {
    let started = Instant::now();
    for searches in 1..=MOST_SEARCHES {
        let found = fetcher.first_log(first_mint(address), search_order(likely, head)).await?;
        if found.is_some() || (searches >= FEWEST_SEARCHES && started.elapsed() > SEARCH_TIME) {
            return Ok(found);
        }
    }
    Ok(None)
}

/// Just after the likely block, then back from the head in growing steps, since deployments tend to be recent.
fn search_order(likely: Option<u64>, head: u64) -> Vec<RangeInclusive<u64>> {
    let mut ranges = Vec::new();
    if let Some(block) = likely.filter(|block| *block <= head) {
        ranges.push(block..=head.min(block + 999));
    }
    let mut end = Some(head);
    let mut width = 1_000u64;
    while let Some(to) = end {
        let from = to.saturating_sub(width - 1);
        ranges.push(from..=to);
        end = from.checked_sub(1);
        width += width.min(500_000);
    }
    ranges
}

/// The block among these in which the contract minted Shape 0.
pub(crate) async fn first_mint_in(
    fetcher: Arc<LogFetcher>,
    address: Address,
    blocks: RangeInclusive<u64>,
) -> Result<Option<u64>, Fault> {
    Ok(fetcher.first_log(first_mint(address), vec![blocks]).await?.map(|log| log.block_number))
}
