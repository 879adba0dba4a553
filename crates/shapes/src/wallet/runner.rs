//! From a plan to the chain: simulate, show, ask, send.

use super::{
    AccountFlags, NodeFlags,
    account::Account,
    cards, export,
    preview::{Preview, describe},
};
use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;
use serde_json::Value as Json;
use shapes_plan::{Draft, Plan, Wallet, gas, results, words::counted};
use shapes_protocol::TokenId;
use shapes_wallet::{Client, Payment, PaymentProgress, Sender, SentTransaction, Signer};
use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    time::Duration,
};

/// Each transaction is simulated before it is sent. This many are also simulated before the question.
const SIMULATED_AHEAD: usize = 25;

#[derive(Debug, clap::Args)]
pub(crate) struct SendFlags {
    /// Send without asking
    #[arg(long, short)]
    yes: bool,

    /// Show and simulate, but send nothing
    #[arg(long)]
    dry_run: bool,

    /// Write the unsigned calls to a file, for a Safe or another signer, and send nothing
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,

    /// Write the outcome as JSON
    #[arg(long)]
    json: bool,

    /// The most gas for one transaction; larger jobs go in stages
    #[arg(long, default_value_t = gas::CAP, value_parser = clap::value_parser!(u64).range(1..1 << 40), value_name = "GAS")]
    gas_cap: u64,

    /// How long to wait for a transaction to be mined
    #[arg(long, env = "ETH_TIMEOUT", default_value_t = 600, value_name = "SECONDS")]
    timeout: u64,

    #[command(flatten)]
    node: NodeFlags,

    #[command(flatten)]
    account: AccountFlags,
}

/// Runs a command's plan, on the chain and from the account that its flags name.
pub(crate) struct PlanRunner {
    pub(crate) client: Client,
    pub(crate) from: Address,
    signer: Option<Signer>,
    flags: SendFlags,
    /// The command's own fields in the JSON output.
    json_fields: serde_json::Map<String, Json>,
}

impl SendFlags {
    /// Reaches the node and loads the account. A command that will send first waits for the account's pending transactions.
    pub(crate) fn connect(self) -> Result<PlanRunner> {
        let mut client = self.node.connect()?;
        let Account { address: from, signer } = self.account.resolve(&client)?;
        if self.sends() {
            ensure!(
                signer.is_some(),
                "--from alone cannot sign; add --unlocked, --private-key, --keystore or --mnemonic, or use --dry-run"
            );
            client.wait_for_pending(from, Duration::from_secs(self.timeout))?;
        }
        Ok(PlanRunner { client, from, signer, flags: self, json_fields: serde_json::Map::new() })
    }

    fn sends(&self) -> bool {
        !self.dry_run && self.export.is_none()
    }
}

impl PlanRunner {
    pub(crate) fn gas_cap(&self) -> u64 {
        self.flags.gas_cap
    }

    pub(crate) fn sends(&self) -> bool {
        self.flags.sends()
    }

    pub(crate) fn holdings(&self) -> Result<Wallet> {
        self.flags.node.holdings(&self.client, self.from)
    }

    /// A recipient as a step takes it: naming the sender is the same as naming nobody.
    pub(crate) fn unless_sender(&self, to: Option<Address>) -> Option<Address> {
        to.filter(|to| *to != self.from)
    }

    pub(crate) fn add_json_field(&mut self, name: &str, value: Json) {
        self.json_fields.insert(name.into(), value);
    }

    /// Writes words for a person, to standard error if standard output is for JSON.
    pub(crate) fn say(&self, text: &str) {
        let line = format!("{}\n", text.trim_end_matches('\n'));
        let output: &mut dyn Write = if self.flags.json { &mut io::stderr() } else { &mut io::stdout() };
        // A closed output must not stop a plan halfway.
        drop(output.write_all(line.as_bytes()));
    }

    /// Drafts steps on these Shapes, which the account must hold, and runs the plan.
    pub(crate) fn draft_and_run(
        &self,
        ids: &[TokenId],
        add_steps: impl FnOnce(&mut Draft<'_>) -> shapes_plan::Result<()>,
    ) -> Result<()> {
        let wallet = self.client.selected_holdings(self.from, ids)?;
        let mut draft = Draft::new(&wallet, self.gas_cap());
        add_steps(&mut draft)?;
        self.run(&draft.finish()?, None)
    }

    /// Simulates and shows a plan, and then sends it, exports it or leaves it, as the flags say.
    pub(crate) fn run(&self, plan: &Plan, payment: Option<(&Payment, PaymentProgress)>) -> Result<()> {
        let mut sender = Sender::new(&self.client, self.from, self.gas_cap(), Duration::from_secs(self.flags.timeout))?;
        let preview = Preview {
            plan,
            from: self.from,
            chain_id: self.client.chain_id,
            estimates: sender.simulate(plan, SIMULATED_AHEAD)?,
            value: sender.value(plan.effects()),
            gas_price: sender.gas_price()?,
        };
        let will_ask = self.sends() && !self.flags.yes;
        if plan.transactions.is_empty() {
            self.say("There is nothing to send.");
        } else if !self.flags.json || will_ask {
            self.say(&preview.text());
        }
        let mut sent = Vec::new();
        match (&self.flags.export, &self.signer) {
            (Some(path), _) if !self.flags.dry_run => self.export(path, plan, &sender)?,
            _ if plan.transactions.is_empty() => {}
            (_, Some(signer)) if self.sends() => {
                if will_ask {
                    confirm()?;
                }
                if let Some((payment, _)) = payment {
                    payment.begin(sender.nonce());
                }
                sent = self.send(&mut sender, signer, plan, payment.map(|(_, progress)| progress))?;
            }
            _ => self.say("A dry run: nothing was sent."),
        }
        if self.flags.json {
            let mut json = preview.json(&sent);
            for (name, value) in &self.json_fields {
                json[name] = value.clone();
            }
            writeln!(io::stdout(), "{json}")?;
        }
        Ok(())
    }

    fn export(&self, path: &Path, plan: &Plan, sender: &Sender<'_>) -> Result<()> {
        export::write(path, plan, &self.client, sender, self.from)?;
        let calls = counted(plan.transactions.len(), "call");
        self.say(&format!("Wrote {calls} to {}. Nothing was sent.", path.display()));
        if plan.gas() > self.gas_cap() {
            self.say("Together they need more gas than one transaction may use, so send them one by one, in order.");
        }
        Ok(())
    }

    fn send(
        &self,
        sender: &mut Sender<'_>,
        signer: &Signer,
        plan: &Plan,
        payment: Option<PaymentProgress>,
    ) -> Result<Vec<SentTransaction>> {
        let total = plan.transactions.len();
        let ladder = self.client.ladder;
        let mut sent = Vec::new();
        let outcome = sender.send(signer, plan, payment, |transaction| {
            self.say(&format!(
                "Sent {} of {total}: {}\n  {} in block {}, {} gas",
                sent.len() + 1,
                describe(&transaction.effects, ladder),
                transaction.hash,
                transaction.block,
                HumanCount(transaction.gas_used),
            ));
            sent.push(transaction);
        });
        outcome.with_context(|| format!("stopped after {} of {}", sent.len(), counted(total, "transaction")))?;
        let tokens = results(sent.iter().flat_map(|transaction| &transaction.effects));
        if !self.flags.json && tokens != results(plan.effects()) {
            self.say(&format!("\nOn the chain\n{}", cards::gallery(&tokens, ladder)));
        }
        Ok(sent)
    }
}

/// Asks whether to send, and fails unless the answer is yes.
fn confirm() -> Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask on, so nothing was sent; add --yes to send, or --dry-run to look"
    );
    write!(io::stderr(), "Send? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was sent");
    Ok(())
}
