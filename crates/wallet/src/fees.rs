//! What a transaction offers for its gas.

use crate::{Client, Error, Result};
use alloy_primitives::{U64, U128, U256};
use alloy_rpc_types_eth::FeeHistory;
use serde_json::json;

const GWEI: u128 = 1_000_000_000;
const RECENT_BLOCKS: u64 = 20;
/// A suggested tip is followed up to this many times the usual one.
const MOST_TIMES_USUAL: u128 = 4;
/// A suggested tip up to this is always followed, since on a quiet chain the usual one is next to nothing.
const HARMLESS_TIP: u128 = 2 * GWEI;

/// The prices per gas that the holder has set, in wei.
#[derive(Clone, Copy, Debug, Default)]
pub struct FeeWishes {
    /// The most for base fee and tip together.
    pub max_fee: Option<u128>,
    /// The most for the tip.
    pub tip: Option<u128>,
}

/// The prices per gas that a transaction is signed with, in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fees {
    /// The most for base fee and tip together.
    pub max_fee: u128,
    /// The most for the tip.
    pub tip: u128,
}

/// Fees, and how they were arrived at.
#[derive(Clone, Copy, Debug)]
pub struct Quote {
    /// What will be signed.
    pub fees: Fees,
    /// The base fee now.
    pub base_fee: u128,
    /// The node's suggested tip, if it was too far above recent blocks to be followed.
    pub ignored_tip: Option<u128>,
}

impl Fees {
    /// The most that so much gas can cost.
    pub fn most_for(self, gas: u64) -> U256 {
        U256::from(self.max_fee) * U256::from(gas)
    }

    /// The least with which nodes let a transaction replace one with these fees. Most ask for a tenth more.
    pub(crate) fn outbid(self) -> Self {
        let raise = |fee: u128| fee.saturating_add(fee / 10).saturating_add(1);
        Self { max_fee: raise(self.max_fee), tip: raise(self.tip) }
    }
}

impl Quote {
    /// What so much gas costs at the present base fee.
    pub fn cost_of(self, gas: u64) -> U256 {
        U256::from(self.base_fee.saturating_add(self.fees.tip).min(self.fees.max_fee)) * U256::from(gas)
    }
}

/// The tip to offer in place of a suggestion that is far above `usual`, the tip of recent blocks.
fn restrained(suggested: u128, usual: Option<u128>) -> Option<u128> {
    let ceiling = usual.unwrap_or_default().saturating_mul(MOST_TIMES_USUAL).max(HARMLESS_TIP);
    (suggested > ceiling).then_some(usual.unwrap_or(GWEI))
}

impl Client {
    /// The holder's prices, and the node's advice for those that are left open.
    pub fn quote(&self, wishes: FeeWishes) -> Result<Quote> {
        let recent = json!([U64::from(RECENT_BLOCKS), U64::from(self.height()), [50]]);
        let history = self.request_once::<FeeHistory>("eth_feeHistory", recent).ok().flatten().unwrap_or_default();
        let base_fee = self.head().base_fee().max(history.next_block_base_fee().unwrap_or_default());
        let (tip, ignored_tip) = match wishes.tip {
            Some(tip) => (tip, None),
            None => {
                let suggested = self.suggested_tip()?;
                restrained(suggested, usual_tip(&history)).map_or((suggested, None), |usual| (usual, Some(suggested)))
            }
        };
        // Twice the base fee outlasts six full blocks in a row.
        let max_fee = wishes.max_fee.unwrap_or(base_fee.saturating_mul(2).saturating_add(tip));
        if wishes.tip.is_some_and(|tip| tip > max_fee) {
            return Err(Error::TipAboveMaxFee { tip, max_fee });
        }
        Ok(Quote { fees: Fees { max_fee, tip: tip.min(max_fee) }, base_fee, ignored_tip })
    }

    fn suggested_tip(&self) -> Result<u128> {
        if let Some(tip) = self.request_if_allowed::<U128>("eth_maxPriorityFeePerGas", json!([]))? {
            return Ok(tip.to());
        }
        let price: U128 = self.request("eth_gasPrice", json!([]))?;
        Ok(price.to::<u128>().saturating_sub(self.head().base_fee()))
    }
}

/// The median, over the blocks that have transactions, of each block's median tip.
fn usual_tip(history: &FeeHistory) -> Option<u128> {
    let blocks = history.reward.iter().flatten().zip(&history.gas_used_ratio);
    let mut tips: Vec<u128> =
        blocks.filter(|(_, used)| **used > 0.0).filter_map(|(tips, _)| tips.first().copied()).collect();
    tips.sort_unstable();
    tips.get(tips.len().saturating_sub(1) / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_is_followed_only_near_recent_blocks() {
        for (suggested, usual, expected) in [
            (2 * GWEI, Some(1), None),
            (40 * GWEI, Some(10 * GWEI), None),
            (41 * GWEI, Some(10 * GWEI), Some(10 * GWEI)),
            (100_000 * GWEI, None, Some(GWEI)),
        ] {
            assert_eq!(restrained(suggested, usual), expected);
        }
    }

    #[test]
    fn neither_empty_blocks_nor_one_spendthrift_set_the_usual_tip() {
        let history = FeeHistory {
            reward: Some([0, 0, 0, 7, 1_000_000].map(|tip| vec![tip]).into()),
            gas_used_ratio: vec![0.0, 0.0, 0.0, 0.5, 0.5],
            ..FeeHistory::default()
        };
        assert_eq!(usual_tip(&history), Some(7));
        assert_eq!(usual_tip(&FeeHistory::default()), None);
    }
}
