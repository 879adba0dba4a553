use crate::{
    files,
    flags::{self, Named, Secret},
    node_urls,
    wallet::{DEFAULT_RPC_URL, names},
};
use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use shapes_index::{
    Error,
    store::{Location, Reader},
};
use shapes_plan::address::is_usable_on;
use shapes_wallet::{Client, Index, IndexFailure};
use shapes_web::statement::{self, Period, Statement};
use std::{env, path::PathBuf};

const QUERY: &str =
    "query($account: String!, $from: String, $to: String) { statement(account: $account, from: $from, to: $to) }";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
}

/// Write an account's opening, in, out, fees and closing for a period, from an index
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// An address or an ENS name
    #[arg(value_parser = flags::named, value_name = "ADDRESS")]
    account: Named,

    /// A calendar year, in UTC
    #[arg(long, conflicts_with_all = ["from", "to"])]
    year: Option<String>,

    /// The first day, such as 2026-04-06; or a month, or a time with its offset [default: the deployment]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,

    /// The last day, which is included [default: the index's newest block]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,

    /// [default: csv or json for a file named so, otherwise text]
    #[arg(long, ignore_case = true, group = "written_as")]
    format: Option<Format>,

    /// Short for --format csv
    #[arg(long, group = "written_as")]
    csv: bool,

    /// Short for --format json
    #[arg(long, group = "written_as")]
    json: bool,

    /// A file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// A running index [default without --database: SHAPES_INDEX_URL]
    #[arg(long, conflicts_with = "database", value_name = "URL")]
    index_url: Option<Secret>,

    /// An index's SQLite file, or its postgres:// URL [default without an index's URL: DATABASE_URL, or shapes.db]
    #[arg(long, value_name = "PATH")]
    database: Option<Secret>,

    /// A JSON-RPC node, which is asked only for an ENS name
    #[arg(
        long,
        short,
        env = "ETH_RPC_URL",
        default_value = DEFAULT_RPC_URL,
        value_parser = node_urls::FIRST,
        value_name = "URL"
    )]
    rpc_url: Secret,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let period = Period::read(self.year.as_deref(), self.from.as_deref(), self.to.as_deref())?;
        let (account, chain_id) = self.resolve()?;
        // A flag counts for more than either variable, so clap cannot read those.
        let variable = |name| env::var(name).ok().map(Secret::from).filter(|value| !value.0.is_empty());
        let index_url =
            self.index_url.clone().or_else(|| variable("SHAPES_INDEX_URL").filter(|_| self.database.is_none()));
        let statement = match index_url {
            Some(url) => ask(&url, account, period)?,
            None => {
                let database = self.database.clone().or_else(|| variable("DATABASE_URL"));
                read(database.as_ref().map_or(flags::DEFAULT_DATABASE, |it| &it.0), account, period)?
            }
        };
        if let Some(chain_id) = chain_id {
            let indexed = statement.chain_id;
            ensure!(
                is_usable_on(chain_id, indexed),
                "{} is an account on chain {chain_id}, and the index is of chain {indexed}",
                self.account
            );
        }
        let format = self.format();
        if format != statement::Format::Text || self.output.is_some() {
            statement.shown_notes().for_each(|note| tracing::warn!("{note}"));
        }
        files::write_output(self.output.as_deref(), |out| Ok(out.write_all(statement.write(format).as_bytes())?))
    }

    /// The account, and the chain that its name is of.
    fn resolve(&self) -> Result<(Address, Option<u64>)> {
        Ok(match self.account {
            Named::Address(address) => (address, None),
            Named::OnChain { chain_id, address, .. } => (address, Some(chain_id)),
            Named::Ens(_) => {
                let client = Client::connect(&self.rpc_url.0)?;
                (names::resolve(&self.account, &client)?, Some(client.chain_id))
            }
        })
    }

    fn format(&self) -> statement::Format {
        let extension = self.output.as_ref().and_then(|path| path.extension()?.to_str());
        let by_name = extension.and_then(|name| <Format as clap::ValueEnum>::from_str(name, true).ok());
        match self.format.or(self.csv.then_some(Format::Csv)).or(self.json.then_some(Format::Json)).or(by_name) {
            None | Some(Format::Text) => statement::Format::Text,
            Some(Format::Csv) => statement::Format::Csv,
            Some(Format::Json) => statement::Format::Json,
        }
    }
}

fn read(database: &str, account: Address, period: Period) -> Result<Statement> {
    let mut snapshot = match Reader::new(Location::parse(database)?).snapshot(None) {
        Err(error @ Error::NoIndex(_)) => bail!("{error}; give a running index's --index-url, or another --database"),
        snapshot => snapshot?,
    };
    Ok(Statement::read(&mut snapshot, account, period)?)
}

fn ask(url: &Secret, account: Address, period: Period) -> Result<Statement> {
    let index = Index::new(&url.0, env::var("SHAPES_BEARER_TOKEN").ok(), drop);
    let [from, to] = period.dates();
    match index.ask(QUERY, json!({ "account": account, "from": from, "to": to })) {
        Ok(mut data) => serde_json::from_value(data["statement"].take())
            .ok()
            .context("the index's answer is no statement; check --index-url"),
        // Each GraphQL server quotes the field that it does not know.
        Err(IndexFailure::Refused(message)) if message.contains("\"statement\"") => {
            bail!("the index at --index-url makes no statements; upgrade it, or run `shapes index` yourself")
        }
        Err(failure @ IndexFailure::Refused(_)) => bail!("{failure}"),
        Err(failure) => bail!("{failure}; check --index-url, and SHAPES_BEARER_TOKEN if it needs one"),
    }
}
