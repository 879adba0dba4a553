use super::index;
use crate::{
    chain::{self, ChainFlags},
    sample_history,
    server::{self, Host, Service, Web},
};
use anyhow::{Context, Result, anyhow};
use shapes_index::{
    Error, Options, Refusal,
    store::{Location, Reader},
};
use std::{
    fs,
    io::{self, Write},
    path::Path,
    time::Duration,
};

/// Run a dev chain, its index and the explorer, with some history to look at
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Start with nothing but the deployment
    #[arg(long)]
    empty: bool,

    #[command(flatten)]
    chain: ChainFlags,

    #[command(flatten, next_help_heading = "Server")]
    host: Host,

    #[command(flatten)]
    web: Web,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let rpc_listener = self.chain.bind(&self.host)?;
        let web_listener = self.host.bind(self.web.port, "--port")?;
        let web_url = server::url(&web_listener)?;
        // Declared before the service, so that it is removed after the last reader has gone.
        let scratch;
        let directory = match &self.chain.state {
            Some(directory) => directory,
            None => {
                scratch = tempfile::Builder::new().prefix("shapes-dev-").tempdir()?;
                scratch.path()
            }
        };
        let mut service = Service::start()?;
        let fill = |node: &_| if self.empty { Ok(()) } else { sample_history::send(node) };
        let (node, rpc_url) = self.chain.start(&mut service, rpc_listener, fill)?;
        let database = directory.join("index.db");
        remove_if_damaged(&database)?;
        let options = Options {
            rpc_urls: vec![rpc_url.clone()],
            address: Some(node.contracts().shapes),
            packs: Vec::new(),
            auction_houses: Vec::new(),
            from_block: Some(node.contracts().from_block),
            until_block: None,
            cross_check: false,
            owns_node: true,
            poll_interval: Some(Duration::from_millis(20)),
            max_head_age: None,
            max_calls_per_day: None,
            archive: None,
            location: Location::file(database.clone()),
        };
        let (indexer, web) = index::prepare(&service, &self.web, options).map_err(|error| advise(error, &database))?;

        let banner = format!("{}\n{}", chain::summary(&node, &rpc_url), suggestions(&rpc_url, &web_url));
        let mut status = indexer.status();
        // Holding the port back until the history is indexed means that the first answer is a whole one.
        service.serve_after(web_listener, self.web.policy(), || shapes_web::router(web), async move {
            let settled = status.wait_for(|status| status.phase.is_ready());
            drop(tokio::time::timeout(Duration::from_secs(2), settled).await);
            drop(writeln!(io::stdout(), "{banner}"));
        })?;
        index::run(indexer).map(drop).map_err(|error| advise(error, &database))
    }
}

/// The index holds nothing that the chain beside it cannot give again.
fn remove_if_damaged(database: &Path) -> Result<()> {
    let outcome = Reader::new(Location::file(database.into())).check_integrity();
    if let Err(Error::Refused(damage @ (Refusal::Damaged(_) | Refusal::NotADatabase { .. }))) = outcome {
        tracing::warn!("{damage}; building the index anew");
        fs::remove_file(database).with_context(|| format!("cannot remove {}", database.display()))?;
    }
    Ok(())
}

/// The usual advice for a wrong database names flags that this command lacks.
fn advise(error: anyhow::Error, database: &Path) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Refused(
            refusal @ (Refusal::Damaged(_)
            | Refusal::NotADatabase { .. }
            | Refusal::ForeignTable { .. }
            | Refusal::OtherChain { .. }
            | Refusal::OtherAddress { .. }),
        )) => anyhow!("{refusal}; delete {}, and `shapes dev` builds it anew", database.display()),
        _ => error,
    }
}

fn suggestions(rpc_url: &str, web_url: &str) -> String {
    let node = if rpc_url == "http://127.0.0.1:8545" { String::new() } else { format!(" --rpc-url {rpc_url}") };
    let account = shapes_chain::ACCOUNTS[0].address;
    format!(
        "GraphQL   {web_url}/graphql
Explorer  {web_url}/

Three things to try
  Open {web_url}/ and follow a Shape to its family tree.
  shapes mint 0.1 --unlocked --from {account}{node}
  curl {web_url}/graphql -d '{{\"query\": \"{{ collection {{ totalSupply redeemableBacking }} }}\"}}'

Ctrl-C stops it."
    )
}
