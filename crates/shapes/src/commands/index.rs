use crate::{
    flags::{self, Database, Secret},
    progress,
    server::{self, Host, Service, Web},
};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use shapes_index::{Error, Indexer, Options, store::Reader};
use std::time::Duration;

/// Follow a chain, check every log against the rules, and serve GraphQL
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A JSON-RPC node; repeat the flag to add spares
    #[arg(long, required = true, env = "ETH_RPC_URL", hide_env_values = true, value_name = "URL")]
    rpc_url: Vec<Secret>,

    /// The Shapes contract; known on Ethereum, Sepolia and the dev chain
    #[arg(long, value_parser = flags::address)]
    address: Option<Address>,

    /// A block at or before the deployment, which spares the search for it
    #[arg(long, value_parser = flags::block_number, value_name = "N")]
    from_block: Option<u64>,

    /// Index up to this block, then exit
    #[arg(long, value_parser = flags::block_number, value_name = "N")]
    until_block: Option<u64>,

    /// Fetch every range twice, from a second node if there is one, and accept only answers that agree
    #[arg(long)]
    cross_check: bool,

    /// How often to ask for a new head [default: 1000, or 25 for a node on this machine]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..=3_600_000))]
    poll_interval: Option<u64>,

    #[command(flatten)]
    database: Database,

    #[command(flatten)]
    host: Host,

    #[command(flatten)]
    web: Web,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let options = Options {
            rpc_urls: self.rpc_url.into_iter().map(|url| url.0).collect(),
            address: self.address,
            from_block: self.from_block,
            until_block: self.until_block,
            cross_check: self.cross_check,
            owns_node: false,
            poll_interval: self.poll_interval.map(Duration::from_millis),
            location: self.database.location()?,
        };
        let listener = self.host.bind(self.web.port, "--port")?;
        let url = server::url(&listener)?;
        let mut service = Service::start()?;
        let (indexer, web) = prepare(&service, &self.web, options)?;
        service.serve(listener, || shapes_web::router(web))?;
        tracing::info!("serving GraphQL at {url}/graphql");
        let was_stopped = run(indexer)?;
        ensure!(!was_stopped || self.until_block.is_none(), "stopped before --until-block; run it again to go on");
        Ok(())
    }
}

/// An indexer, and the server's options for showing what it writes.
pub(super) fn prepare(service: &Service, web: &Web, options: Options) -> Result<(Indexer, shapes_web::Options)> {
    let web = web.options(Reader::new(options.location.clone()))?;
    let indexer = Indexer::new(options, service.runtime().handle().clone(), service.stop_signal())?;
    service.runtime().spawn(progress::show_sync(indexer.status()));
    let web = shapes_web::Options { indexer: Some(indexer.status()), local_node: indexer.local_node(), ..web };
    Ok((indexer, web))
}

/// Runs an indexer to its end, and says whether a signal ended it.
pub(super) fn run(indexer: Indexer) -> Result<bool> {
    match indexer.run() {
        Err(Error::Stopped) => Ok(true),
        outcome => Ok(outcome.map(|()| false)?),
    }
}
