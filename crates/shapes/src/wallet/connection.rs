//! A chain, an account on it, and the holder at the terminal: what every command that sends starts from.

use super::{AccountFlags, DEFAULT_TIMEOUT, NodeFlags, account::Account, custody::Contracts};
use crate::flags;
use alloy_primitives::B256;
use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};
use shapes_wallet::{Client, Error, FeeWishes, Index, Sender, Settings, Signer};
use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

/// Reorgs of one block happen on Ethereum every day.
const USUAL_CONFIRMATIONS: u64 = 2;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Sending")]
pub(crate) struct ConnectionFlags {
    /// Send without asking
    #[arg(long, short)]
    yes: bool,

    /// Show and simulate, but send nothing
    #[arg(long)]
    dry_run: bool,

    /// Write the outcome as JSON
    #[arg(long)]
    pub(super) json: bool,

    /// The most to pay for each gas, tip included: wei, or like 10gwei [default: twice the base fee, and the tip]
    #[arg(long, env = "ETH_GAS_PRICE", value_parser = flags::gas_price, value_name = "PRICE")]
    gas_price: Option<u128>,

    /// The most to tip for each gas [default: the node's suggestion, if it is near recent blocks]
    #[arg(long, env = "ETH_PRIORITY_GAS_PRICE", value_parser = flags::gas_price, value_name = "PRICE")]
    priority_gas_price: Option<u128>,

    /// Blocks that must hold or follow a transaction before it is relied on [default: 2, or 1 on a dev chain]
    #[arg(long, value_parser = clap::value_parser!(u64).range(..=1_000), value_name = "N")]
    confirmations: Option<u64>,

    /// How long to wait for a transaction, a block, a wallet or another command
    #[arg(long, env = "ETH_TIMEOUT", default_value_t = DEFAULT_TIMEOUT.as_secs(), value_name = "SECONDS")]
    timeout: u64,

    #[command(flatten)]
    pub(super) node: NodeFlags,

    #[command(flatten)]
    account: AccountFlags,
}

pub(crate) struct Connection {
    pub(crate) client: Client,
    pub(crate) account: Account,
    pub(crate) contracts: Contracts,
    pub(super) index: Option<Index>,
    pub(crate) is_dry_run: bool,
    pub(crate) is_json: bool,
    /// Whether the holder has agreed beforehand.
    pub(crate) is_agreed: bool,
    /// Whether standard output is for a program, so that words go to standard error.
    pub(super) is_output_taken: bool,
    settings: Settings,
}

impl ConnectionFlags {
    /// Reaches the node, and loads the account.
    pub(crate) fn connect(self, gas_cap: u64) -> Result<Connection> {
        let client = self.node.connect()?;
        let timeout = Duration::from_secs(self.timeout);
        let usual = if client.is_dev_chain() { 1 } else { USUAL_CONFIRMATIONS };
        let confirmations = self.confirmations.unwrap_or(usual).max(1);
        let fees = FeeWishes { max_fee: self.gas_price, tip: self.priority_gas_price };
        Ok(Connection {
            account: self.account.resolve(&client, timeout)?,
            contracts: self.node.contracts(&client)?,
            client,
            index: self.node.index(),
            is_dry_run: self.dry_run,
            is_json: self.json,
            is_agreed: self.yes,
            is_output_taken: self.json,
            settings: Settings { timeout, confirmations, gas_cap, fees },
        })
    }
}

fn journal_directory() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("shapes"))
}

/// The nonce and the hash of the transaction whose outcome an error leaves open.
pub(crate) fn unknown_outcome(error: &anyhow::Error) -> Option<(u64, Option<B256>)> {
    match error.downcast_ref()? {
        Error::Unknown { nonce, hash, .. } => Some((*nonce, *hash)),
        _ => None,
    }
}

impl Connection {
    /// A sender that reads the journal, and neither writes nor sends.
    pub(crate) fn sender_to_look(&self) -> Result<Sender<'_>> {
        Ok(Sender::to_look(&self.client, self.account.address, journal_directory().as_deref(), self.settings)?)
    }

    /// A sender that has the journal to itself.
    pub(crate) fn sender_to_write(&self) -> Result<Sender<'_>> {
        let directory =
            journal_directory().context("there is no home directory for the journal; set XDG_STATE_HOME")?;
        let Account { address, signer, .. } = &self.account;
        Ok(Sender::to_write(&self.client, *address, signer.as_ref(), &directory, self.settings)?)
    }

    pub(crate) fn require_signer(&self) -> Result<&Signer> {
        self.account.signer.as_ref().context(
            "--from alone cannot sign; add --unlocked, --private-key, --keystore, --mnemonic or --browser, or use --dry-run",
        )
    }

    /// Writes words for a person.
    pub(crate) fn say(&self, text: &str) {
        let line = format!("{}\n", text.trim_end_matches('\n'));
        let output: &mut dyn Write = if self.is_output_taken { &mut io::stderr() } else { &mut io::stdout() };
        // A closed output must not stop a plan halfway.
        drop(output.write_all(line.as_bytes()));
    }

    /// Says something that the browser's page shows too.
    pub(crate) fn announce(&self, text: &str) {
        self.say(text);
        if let Some(page) = &self.account.page {
            page.tell(text);
        }
    }

    /// Fails unless the holder has agreed, or says yes now.
    pub(crate) fn confirm(&self, question: &str) -> Result<()> {
        if self.is_agreed {
            return Ok(());
        }
        ensure!(
            io::stdin().is_terminal(),
            "standard input is no terminal to ask on, so nothing was sent; add --yes to send, or --dry-run to look"
        );
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was sent");
        Ok(())
    }

    /// Writes a command's one JSON object, with the account and the chain. A reader that has left counts as told.
    pub(crate) fn write_json(&self, mut json: Json) -> Result<()> {
        json["from"] = json!(self.account.address);
        json["chainId"] = json!(self.client.chain_id);
        match writeln!(io::stdout(), "{json}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot write the outcome"),
            _ => Ok(()),
        }
    }

    /// Passes a result on. Under `--json`, an outcome that is not known yet is written down for programs too.
    pub(crate) fn noting_unknown<T>(&self, result: Result<T>) -> Result<T> {
        if let Some((nonce, hash)) = result.as_ref().err().and_then(unknown_outcome).filter(|_| self.is_json) {
            drop(self.write_json(json!({ "unknown": { "nonce": nonce, "hash": hash } })));
        }
        result
    }
}
