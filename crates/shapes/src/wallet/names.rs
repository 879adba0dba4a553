//! From an account as someone names it to its address on the node's chain.

use crate::flags::Named;
use alloy_primitives::Address;
use anyhow::{Result, anyhow, ensure};
use shapes_plan::address::is_usable_on;
use shapes_wallet::{Client, ens::NameError};

pub(crate) fn resolve(named: &Named, client: &Client) -> Result<Address> {
    match named {
        Named::Address(address) => Ok(*address),
        Named::OnChain { chain_id, address, .. } => {
            ensure!(
                is_usable_on(*chain_id, client.chain_id),
                "{named} is an account on chain {chain_id}, but the node is on chain {}; check --rpc-url",
                client.chain_id
            );
            Ok(*address)
        }
        Named::Ens(name) => client.resolve_name(name).map_err(|error| match error {
            NameError::Node(error) => error.into(),
            NameError::NoResolver { .. } => anyhow!("{error}; check its spelling, or give the address"),
            _ => anyhow!("{error}; give the address instead"),
        }),
    }
}

/// A resolved account as it is shown: `alice.eth (0x…)` for a name, and else its address.
pub(crate) fn label(named: &Named, address: Address) -> String {
    match named {
        Named::Ens(name) => format!("{name} ({address})"),
        Named::Address(_) | Named::OnChain { .. } => address.to_string(),
    }
}
