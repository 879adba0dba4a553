use crate::{
    flags::{self, Database, Secret},
    node_urls,
    progress::Progress,
    wallet::DEFAULT_RPC_URL,
};
use anyhow::{Result, ensure};
use serde_json::json;
use shapes_index::{Provider, shapes::Verification};
use std::io::{self, Write};
use tokio::runtime::Runtime;

/// Compare an index with the contract's own answers, and list each difference
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// A JSON-RPC node that has the state of the block
    #[arg(
        long,
        env = "ETH_RPC_URL",
        default_value = DEFAULT_RPC_URL,
        value_parser = node_urls::FIRST,
        value_name = "URL"
    )]
    rpc_url: Secret,

    /// The block to compare at [default: the newest one indexed]
    #[arg(long, value_parser = flags::block_number, value_name = "N")]
    block: Option<u64>,

    /// Write the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    database: Database,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let provider = Provider::new(&self.rpc_url.0)?;
        let runtime = Runtime::new()?;
        let mut verification =
            Verification::start(self.database.snapshot()?, provider, runtime.handle().clone(), self.block)?;
        let mut progress = Progress::new("tokens");
        while verification.step()? {
            progress.set(verification.ids_done, verification.ids);
        }
        drop(progress);

        let Verification { block, live_tokens, differences, left_out, .. } = &verification;
        left_out.iter().for_each(|reason| tracing::warn!("not all is compared, since {reason}"));
        let mut out = io::stdout().lock();
        let written = if self.json {
            writeln!(
                out,
                "{}",
                json!({ "block": block, "liveTokens": live_tokens, "differences": differences, "leftOut": left_out })
            )
        } else if differences.is_empty() {
            let custody = if left_out.is_empty() { " So do all its packs and auctions." } else { "" };
            writeln!(
                out,
                "The index agrees with the contract at block {block}: the totals and {live_tokens} live tokens.{custody}"
            )
        } else {
            differences.iter().try_for_each(|difference| writeln!(out, "{difference}"))
        };
        let count = differences.len();
        let is_only_custody = differences.iter().all(|difference| difference.holding.is_some());
        let otherwise = ". If that changes nothing, those contracts work otherwise than the published ones";
        ensure!(
            count == 0,
            "the index differs from the contract at block {block}, in {count} of its values; index again into a new database, with `shapes index --cross-check`{}",
            if is_only_custody { otherwise } else { "" }
        );
        Ok(written?)
    }
}
