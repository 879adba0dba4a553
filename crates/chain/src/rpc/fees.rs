//! `eth_feeHistory`.

use super::{Params, RpcError};
use crate::node::{Chain, MinedBlock};
use alloy_consensus::Transaction;
use alloy_rpc_types_eth::FeeHistory;

const MOST_BLOCKS: u64 = 1_024;
const MOST_PERCENTILES: usize = 100;

pub(super) fn history(chain: &Chain, params: &Params) -> Result<FeeHistory, RpcError> {
    let newest = chain.number(params.get(1)?);
    let percentiles: Vec<f64> = params.optional(2)?.unwrap_or_default();
    let are_valid = percentiles.is_sorted() && percentiles.iter().all(|share| (0.0..=100.0).contains(share));
    if !are_valid || percentiles.len() > MOST_PERCENTILES {
        return Err(RpcError::invalid_params("the percentiles must rise from 0 to 100, and be at most 100"));
    }
    if chain.block(newest).is_none() {
        return Err(RpcError::invalid_params("the newest block asked for is beyond the head"));
    }
    let oldest_block = (newest + 1).saturating_sub(params.number(0)?.min(MOST_BLOCKS));
    let blocks: Vec<&MinedBlock> =
        (oldest_block..=newest).filter_map(|number| chain.block(number)).map(AsRef::as_ref).collect();
    if blocks.is_empty() {
        return Ok(FeeHistory::default());
    }
    let base_fee = |number| chain.block(number).and_then(|block| block.header.base_fee_per_gas);
    Ok(FeeHistory {
        base_fee_per_gas: (oldest_block..=newest + 1)
            .map(|at| base_fee(at).unwrap_or(chain.base_fee()).into())
            .collect(),
        gas_used_ratio: blocks
            .iter()
            .map(|block| block.header.gas_used as f64 / block.header.gas_limit as f64)
            .collect(),
        base_fee_per_blob_gas: vec![1; blocks.len() + 1],
        blob_gas_used_ratio: vec![0.0; blocks.len()],
        oldest_block,
        reward: (!percentiles.is_empty()).then(|| blocks.iter().map(|block| tips(block, &percentiles)).collect()),
    })
}

/// The tip paid at each percentile of the block's gas.
fn tips(block: &MinedBlock, percentiles: &[f64]) -> Vec<u128> {
    let base_fee = block.header.base_fee_per_gas.unwrap_or_default();
    let mut paid: Vec<(u128, u64)> = (block.transactions.iter().enumerate())
        .map(|(index, sent)| (sent.effective_tip_per_gas(base_fee).unwrap_or_default(), block.gas_used_by(index)))
        .collect();
    paid.sort_unstable();
    let tip_at = |percentile: &f64| {
        let mut gas = 0;
        for (tip, used) in &paid {
            gas += used;
            if gas as f64 * 100.0 >= block.header.gas_used as f64 * percentile {
                return *tip;
            }
        }
        paid.last().map_or(0, |(tip, _)| *tip)
    };
    percentiles.iter().map(tip_at).collect()
}
