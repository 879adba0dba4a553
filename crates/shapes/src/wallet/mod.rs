//! What the wallet's commands share: flags, previews, and the way from a plan to the chain.

mod account;
mod as_of;
mod browser;
pub(crate) mod cards;
pub(crate) mod command_line;
mod connection;
pub(crate) mod custody;
mod export;
pub(crate) mod names;
mod outcome;
pub(crate) mod payees;
mod preview;
mod run;
mod runner;
mod safe_checksum;

pub(crate) use account::AccountFlags;
pub(crate) use as_of::{AsOfFlags, ChainView};
pub(crate) use connection::{Connection, ConnectionFlags, unknown_outcome};
pub(crate) use export::NextRound;
pub(crate) use outcome::steps_json;
pub(crate) use preview::ether_rounded_up;
pub(crate) use runner::{Runner, SendFlags};

use crate::{
    flags::{self, Named, Secret},
    node_urls, wording,
};
use anyhow::{Result, ensure};
use custody::{ContractFlags, Contracts};
use shapes_plan::{Permissions, Policy, gas, ids};
use shapes_protocol::TokenId;
use shapes_wallet::{Client, Index};
use std::time::Duration;

pub(crate) const DEFAULT_RPC_URL: &str = "http://127.0.0.1:8545";
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const POLICY_HEADING: &str = "Choice of Shapes";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Chain")]
pub(crate) struct NodeFlags {
    /// A JSON-RPC node
    #[arg(
        long,
        short,
        env = "ETH_RPC_URL",
        default_value = DEFAULT_RPC_URL,
        value_parser = node_urls::FIRST,
        value_name = "URL"
    )]
    rpc_url: Secret,

    /// The Shapes contract; known on Ethereum, Sepolia and the dev chain
    #[arg(long, env = "SHAPES_ADDRESS", value_parser = flags::named)]
    address: Option<Named>,

    /// An index to ask for holdings, earlier payments and the past, which spares the node's logs
    #[arg(long, env = "SHAPES_INDEX_URL", value_name = "URL")]
    index_url: Option<Secret>,

    #[command(flatten)]
    contracts: ContractFlags,
}

impl NodeFlags {
    pub(crate) fn connect(&self) -> Result<Client> {
        let client = Client::connect(&self.rpc_url.0)?;
        let address = self.address.as_ref().map(|named| names::resolve(named, &client)).transpose()?;
        Ok(client.find_contract(address)?)
    }

    pub(crate) fn contracts(&self, client: &Client) -> Result<Contracts> {
        self.contracts.resolve(client)
    }

    pub(crate) fn index(&self) -> Option<Index> {
        let url = self.index_url.as_ref().filter(|url| !url.0.is_empty())?;
        let bearer_token = std::env::var("SHAPES_BEARER_TOKEN").ok();
        Some(Index::new(&url.0, bearer_token, |failure| tracing::warn!("{}", wording::index_failure(&failure))))
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct PolicyFlags {
    /// Shapes to leave out of the plan, such as 12,3-7
    #[arg(long, help_heading = POLICY_HEADING, value_name = "IDS")]
    keep: Vec<String>,

    /// Use the owner token if nothing else will do
    #[arg(long, help_heading = POLICY_HEADING)]
    use_owner_token: bool,

    /// Break a Complete Shape if nothing else will do
    #[arg(long, help_heading = POLICY_HEADING)]
    break_complete: bool,
}

impl PolicyFlags {
    /// For a command in which a second id after `--keep` would pass for its amount, or for a Shape to give away.
    pub(crate) fn keep_takes_words(keep: clap::Arg) -> clap::Arg {
        keep.num_args(1..)
    }

    /// The policy of a command that also spends these Shapes by name.
    pub(crate) fn policy_beside(&self, named: &[TokenId]) -> Result<Policy> {
        let policy = self.policy()?;
        let both: Vec<TokenId> = named.iter().copied().filter(|id| policy.keep.contains(id)).collect();
        ensure!(both.is_empty(), "--keep has {}, which would also be put in; name each only once", ids::list(&both));
        Ok(policy)
    }

    /// The policy under Ethereum's gas cap. Each plan is made under a cap of its own.
    pub(crate) fn policy(&self) -> Result<Policy> {
        let keep = ids::many(&self.keep.join(","))?.into_iter().collect();
        let permissions = Permissions { use_owner_token: self.use_owner_token, break_complete: self.break_complete };
        Ok(Policy { keep, permissions, gas_cap: gas::CAP })
    }
}
