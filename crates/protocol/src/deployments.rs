//! Where the protocol's designer has deployed it.

use alloy_primitives::{Address, address};

const ETHEREUM: u64 = 1;
const SEPOLIA: u64 = 11_155_111;

const ETHEREUM_PACKS: &[PublishedDeployment] =
    &[PublishedDeployment { address: address!("0xf21514b090da7df4390803497d6ae673801e5ca7"), block: 26_164_530 }];
const SEPOLIA_PACKS: &[PublishedDeployment] =
    &[PublishedDeployment { address: address!("0x6db763fb3fa5b988beda8e7a4288c79d7e1e6f45"), block: 11_886_596 }];
const ETHEREUM_HOUSES: &[PublishedDeployment] = &[
    PublishedDeployment { address: address!("0xe123d75956cb2c487251593e1be50985b23f427d"), block: 25_941_422 },
    PublishedDeployment { address: address!("0x90b79dbf4f301c239983ee37e6a466132e1532df"), block: 25_898_721 },
];
const SEPOLIA_HOUSES: &[PublishedDeployment] =
    &[PublishedDeployment { address: address!("0xf3f72672330f827549e57f71520b9de145c86435"), block: 11_628_203 }];

/// One of the protocol's contracts on a public chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublishedDeployment {
    /// The contract's address.
    pub address: Address,
    /// The block from which to read its logs.
    pub block: u64,
}

/// The Shapes contract on Ethereum or Sepolia, by the chain's id.
pub const fn published_deployment(chain_id: u64) -> Option<PublishedDeployment> {
    let (address, block) = match chain_id {
        ETHEREUM => (address!("0x6fe9193276bf7abcbee44ab7afd717d637d6faf0"), 25_898_721),
        SEPOLIA => (address!("0x6c2f9c00f44fbbf141dd166979903004b80d5f99"), 11_628_203),
        _ => return None,
    };
    Some(PublishedDeployment { address, block })
}

/// The packs contracts known on a chain, the primary one first.
pub const fn published_packs(chain_id: u64) -> &'static [PublishedDeployment] {
    match chain_id {
        ETHEREUM => ETHEREUM_PACKS,
        SEPOLIA => SEPOLIA_PACKS,
        _ => &[],
    }
}

/// The auction houses known on a chain, the primary one first.
pub const fn published_auction_houses(chain_id: u64) -> &'static [PublishedDeployment] {
    match chain_id {
        ETHEREUM => ETHEREUM_HOUSES,
        SEPOLIA => SEPOLIA_HOUSES,
        _ => &[],
    }
}
