//! Where the protocol's designer has deployed it.

use alloy_primitives::{Address, address};

const ETHEREUM: u64 = 1;
const SEPOLIA: u64 = 11_155_111;

/// The Shapes contract on a public chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublishedDeployment {
    /// The contract's address.
    pub address: Address,
    /// The block from which to read its logs.
    pub block: u64,
}

/// The deployment on Ethereum or Sepolia, by the chain's id.
pub const fn published_deployment(chain_id: u64) -> Option<PublishedDeployment> {
    let (address, block) = match chain_id {
        ETHEREUM => (address!("0x6fe9193276bf7abcbee44ab7afd717d637d6faf0"), 25_898_721),
        SEPOLIA => (address!("0x6c2f9c00f44fbbf141dd166979903004b80d5f99"), 11_628_203),
        _ => return None,
    };
    Some(PublishedDeployment { address, block })
}
