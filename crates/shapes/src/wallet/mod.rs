//! What the wallet's commands share: flags, previews, and the way from a plan to the chain.

mod account;
pub(crate) mod cards;
mod export;
pub(crate) mod names;
pub(crate) mod payees;
mod preview;
mod runner;
mod safe_checksum;

pub(crate) use account::AccountFlags;
pub(crate) use runner::SendFlags;

use crate::{
    flags::{self, Secret},
    wording,
};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::{Permissions, Policy, Wallet, ids};
use shapes_wallet::Client;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Chain")]
pub(crate) struct NodeFlags {
    /// A JSON-RPC node
    #[arg(
        long,
        short,
        env = "ETH_RPC_URL",
        hide_env_values = true,
        default_value = "http://127.0.0.1:8545",
        value_name = "URL"
    )]
    rpc_url: Secret,

    /// The Shapes contract; known on Ethereum, Sepolia and the dev chain
    #[arg(long, env = "SHAPES_ADDRESS", value_parser = flags::address)]
    address: Option<Address>,

    /// An index to ask what an account holds, which is faster than reading logs
    #[arg(long, env = "SHAPES_INDEX_URL", hide_env_values = true, value_name = "URL")]
    index_url: Option<Secret>,
}

impl NodeFlags {
    pub(crate) fn connect(&self) -> Result<Client> {
        Ok(Client::connect(&self.rpc_url.0, self.address)?)
    }

    /// All that an account holds, by the index if there is one.
    pub(crate) fn holdings(&self, client: &Client, account: Address) -> Result<Wallet> {
        let index_url = self.index_url.as_ref().map(|url| url.0.as_str()).filter(|url| !url.is_empty());
        Ok(client.holdings(account, index_url, |failure| tracing::warn!("{}", wording::index_failure(&failure)))?)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct PolicyFlags {
    /// Shapes to leave out of the plan, such as 12,3-7
    #[arg(long, value_name = "IDS")]
    keep: Vec<String>,

    /// Use the owner token if nothing else will do
    #[arg(long)]
    use_owner_token: bool,

    /// Break a Complete Shape if nothing else will do
    #[arg(long)]
    break_complete: bool,
}

impl PolicyFlags {
    pub(crate) fn policy(&self, gas_cap: u64) -> Result<Policy> {
        let keep = ids::many(&self.keep.join(","))?.into_iter().collect();
        let permissions = Permissions { use_owner_token: self.use_owner_token, break_complete: self.break_complete };
        Ok(Policy { keep, permissions, gas_cap })
    }
}
