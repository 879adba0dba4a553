use crate::{
    flags::{self, Database},
    node_urls::{self, NodeUrls},
    progress,
    server::{self, Host, Service, Web},
};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use shapes_index::{
    Error, Indexer, Options, Refusal,
    store::{Location, Reader},
};
use std::{path::PathBuf, time::Duration};

// The flags of every command that syncs. A doc comment here would become their description.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Sync")]
pub(super) struct SyncFlags {
    /// A JSON-RPC node, over HTTP or WebSocket; repeat the flag to add spares
    #[arg(long, required = true, env = "ETH_RPC_URL", value_parser = node_urls::ALL, value_name = "URL")]
    rpc_url: Vec<NodeUrls>,

    /// A node to turn to after those of --rpc-url; repeat the flag, or list them in the variable
    #[arg(long, env = "SHAPES_SPARE_RPC_URL", value_parser = node_urls::ALL, value_name = "URL")]
    spare_rpc_url: Vec<NodeUrls>,

    /// The Shapes contract; known on Ethereum, Sepolia and the dev chain
    #[arg(long, env = "SHAPES_ADDRESS", value_parser = flags::address)]
    address: Option<Address>,

    /// A packs contract to follow besides the known ones, from now on; repeat the flag to add more
    #[arg(long, env = "SHAPES_PACKS", value_delimiter = ',', value_parser = flags::address, value_name = "ADDRESS")]
    packs: Vec<Address>,

    /// An auction house to follow besides the known ones, from now on; repeat the flag to add more
    #[arg(
        long,
        env = "SHAPES_AUCTION_HOUSE",
        value_delimiter = ',',
        value_parser = flags::address,
        value_name = "ADDRESS"
    )]
    auction_house: Vec<Address>,

    /// A block at or before the deployment, which spares the search for it
    #[arg(long, env = "SHAPES_FROM_BLOCK", value_parser = flags::block_number, value_name = "N")]
    from_block: Option<u64>,

    /// Go up to this block, then exit
    #[arg(long, env = "SHAPES_UNTIL_BLOCK", value_parser = flags::block_number, value_name = "N")]
    pub(super) until_block: Option<u64>,

    /// Fetch every range twice, from a second node if there is one, and accept only answers that agree
    #[arg(long, env = "SHAPES_CROSS_CHECK")]
    cross_check: bool,

    /// Make at most this many calls in any 24 hours, to all nodes together
    #[arg(long, env = "SHAPES_MAX_CALLS_PER_DAY", value_parser = flags::calls, value_name = "N")]
    max_calls_per_day: Option<u64>,
}

impl SyncFlags {
    pub(super) fn options(&self, location: Location) -> Options {
        let urls = self.rpc_url.iter().chain(&self.spare_rpc_url).flat_map(|urls| &urls.0);
        Options {
            rpc_urls: urls.map(|url| url.0.clone()).collect(),
            address: self.address,
            packs: self.packs.clone(),
            auction_houses: self.auction_house.clone(),
            from_block: self.from_block,
            until_block: self.until_block,
            cross_check: self.cross_check,
            owns_node: false,
            poll_interval: None,
            max_head_age: None,
            max_calls_per_day: self.max_calls_per_day,
            archive: None,
            location,
        }
    }
}

/// Follow a chain, check every log against the rules, and serve GraphQL
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Start from this file of `shapes archive`, and ask the node only for later blocks
    #[arg(long, env = "SHAPES_ARCHIVE", value_parser = |path: &str| path.trim().parse::<PathBuf>(), value_name = "FILE")]
    archive: Option<PathBuf>,

    /// Stall when the head is older than this; 0 means never [default: 120 on Ethereum and Sepolia, elsewhere ten
    /// blocks of a steady chain]
    #[arg(long, env = "SHAPES_MAX_HEAD_AGE", value_parser = flags::number::<u32>, value_name = "SECONDS")]
    max_head_age: Option<u32>,

    /// How often to ask for a new head [default: when the next block is due]
    #[arg(long, env = "SHAPES_POLL_INTERVAL", value_parser = milliseconds, value_name = "MS")]
    poll_interval: Option<Duration>,

    #[command(flatten)]
    sync: SyncFlags,

    #[command(flatten)]
    database: Database,

    #[command(flatten, next_help_heading = "Server")]
    host: Host,

    #[command(flatten)]
    web: Web,
}

fn milliseconds(text: &str) -> Result<Duration, String> {
    let number = flags::number(text).ok().filter(|number: &u64| (1..=3_600_000).contains(number));
    number.map(Duration::from_millis).ok_or_else(|| "give milliseconds, from 1 to 3600000".into())
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        self.follow().map_err(|error| match error.downcast_ref::<Error>() {
            Some(Error::Refused(Refusal::Archive { .. })) => error.context("cannot use --archive"),
            _ => error,
        })
    }

    fn follow(self) -> Result<()> {
        let options = Options {
            poll_interval: self.poll_interval,
            max_head_age: self.max_head_age.map(|seconds| Duration::from_secs(seconds.into())),
            archive: self.archive,
            ..self.sync.options(self.database.location()?)
        };
        let listener = self.host.bind(self.web.port, "--port")?;
        let url = server::url(&listener)?;
        let mut service = Service::start()?;
        let (indexer, web) = match prepare(&service, &self.web, options) {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Stopped)) && self.sync.until_block.is_none() => {
                return Ok(());
            }
            prepared => prepared?,
        };
        service.serve(listener, self.web.policy(), || shapes_web::router(web))?;
        tracing::info!("serving GraphQL at {url}/graphql");
        let was_stopped = run(indexer)?;
        ensure!(!was_stopped || self.sync.until_block.is_none(), "stopped before --until-block; run it again to go on");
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
