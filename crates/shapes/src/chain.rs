//! What `node` and `dev` share.

use crate::server::{self, Host, Service};
use anyhow::{Result, anyhow};
use shapes_chain::{ACCOUNTS, CHAIN_ID, Config, Contracts, MNEMONIC, Node, RpcServer, StateError, StateFault};
use shapes_protocol::Ladder;
use shapes_web::Policy;
use std::{net::TcpListener, path::PathBuf, time::Duration};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum LadderName {
    /// 0.01 to 100 ETH, as on Ethereum
    #[value(alias = "main")]
    Mainnet,
    /// 0.0001 to 1 ETH, as on Sepolia
    Test,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Dev chain")]
pub(crate) struct ChainFlags {
    /// The port for JSON-RPC; 0 takes any free one
    #[arg(long, default_value_t = 8545, value_name = "PORT")]
    rpc_port: u16,

    /// What the denominations are worth [default: mainnet]
    #[arg(long, ignore_case = true)]
    ladder: Option<LadderName>,

    /// Mine on this interval, in place of a block per transaction
    #[arg(long, short, value_parser = seconds, value_name = "SECONDS")]
    block_time: Option<Duration>,

    /// Let a transaction use more than Ethereum's 16,777,216 gas
    #[arg(long)]
    no_gas_cap: bool,

    /// Give Hardhat's name as the client's, so that its network helpers accept the node
    #[arg(long)]
    hardhat: bool,

    /// Keep the chain in this directory, and go on from it next time
    #[arg(long, value_name = "DIR")]
    pub(crate) state: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let number =
        text.trim().trim_end_matches(['s', 'S']).trim().parse().ok().filter(|n| (0.001..=86_400.0).contains(n));
    number.map(Duration::from_secs_f64).ok_or_else(|| "give seconds, from 0.001 to 86400".into())
}

impl ChainFlags {
    pub(crate) fn bind(&self, host: &Host) -> Result<TcpListener> {
        host.bind(self.rpc_port, "--rpc-port")
    }

    /// Opens the chain, lets `prepare` fill a new one, and serves it. Gives the node and its URL.
    pub(crate) fn start(
        &self,
        service: &mut Service,
        listener: TcpListener,
        prepare: impl FnOnce(&Node) -> Result<()>,
    ) -> Result<(Node, String)> {
        let ladder = self.ladder.map(|name| match name {
            LadderName::Mainnet => Ladder::MAINNET,
            LadderName::Test => Ladder::TEST,
        });
        let config = Config {
            ladder,
            block_time: self.block_time,
            lifts_gas_cap: self.no_gas_cap,
            poses_as_hardhat: self.hardhat,
            state: self.state.clone(),
        };
        let node = Node::open(&config).map_err(with_advice)?;
        let url = server::url(&listener)?;
        node.prepare(|| prepare(&node))?;
        service.serve(listener, Policy::development(), || RpcServer::new(node.clone()).into_router())?;
        service.runtime().spawn(node.clone().mine_on_interval());
        Ok((node, url))
    }
}

fn with_advice(error: StateError) -> anyhow::Error {
    let advice = match error.fault {
        StateFault::Unusable(_) | StateFault::NotAChain => "give another --state",
        StateFault::InUse => "stop that one, or give another --state",
        StateFault::UnknownVersion(_) => "upgrade shapes",
        StateFault::OtherLadder => "leave out --ladder, or give another --state",
        StateFault::DamagedLine(_) => "restore a copy, or give another --state",
        StateFault::Append(_) | StateFault::Io(_) => return error.into(),
    };
    anyhow!("{error}; {advice}")
}

/// The accounts, the contracts and the URL, as printed at the start.
pub(crate) fn summary(node: &Node, url: &str) -> String {
    let mut text = format!("Test accounts, from the public phrase \"{MNEMONIC}\"\n");
    for (index, account) in ACCOUNTS.iter().enumerate() {
        text += &format!("  {index}  {}  {}\n", account.address, account.key);
    }
    let Contracts { shapes, packs, auction_house, .. } = node.contracts();
    let unit = shapes_plan::amount::ether(node.ladder().unit());
    text += &format!("\nShapes    {shapes}, in units of {unit} ETH\nPacks     {packs}\nAuctions  {auction_house}\n");
    text + &format!("JSON-RPC  {url} (chain {CHAIN_ID}, WebSocket too)")
}
