//! From a plan to the chain: simulate, show, ask, send.

use super::{
    AccountFlags, NodeFlags, cards, export,
    preview::{Preview, describe},
};
use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use indicatif::HumanCount;
use serde_json::Value as Json;
use shapes_wallet::{
    Client, Payment, Progress, Sender, Sent, Signer,
    plan::{Draft, Plan, Wallet, gas, results},
    words::counted,
};
use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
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

pub(crate) struct Session {
    pub(crate) client: Client,
    pub(crate) from: Address,
    signer: Option<Signer>,
    flags: SendFlags,
    /// More fields for the JSON output.
    pub(crate) extras: serde_json::Map<String, Json>,
}

impl SendFlags {
    pub(crate) fn open(self) -> Result<Session> {
        let mut client = self.node.connect()?;
        let (from, signer) = self.account.resolve(&client)?;
        if self.sends() {
            ensure!(
                signer.is_some(),
                "--from alone cannot sign; add --unlocked, --private-key, --keystore or --mnemonic, or use --dry-run"
            );
            client.settle(from, Duration::from_secs(self.timeout))?;
        }
        Ok(Session { client, from, signer, flags: self, extras: serde_json::Map::new() })
    }

    fn sends(&self) -> bool {
        !self.dry_run && self.export.is_none()
    }
}

impl Session {
    pub(crate) fn gas_cap(&self) -> u64 {
        self.flags.gas_cap
    }

    pub(crate) fn sends(&self) -> bool {
        self.flags.sends()
    }

    pub(crate) fn holdings(&self) -> Result<Wallet> {
        Ok(self.client.holdings(self.from, self.flags.node.index_url())?)
    }

    /// Naming oneself is the same as naming nobody.
    pub(crate) fn other(&self, to: Option<Address>) -> Option<Address> {
        to.filter(|to| *to != self.from)
    }

    /// Words for a person. A closed output must not stop a plan halfway, so failures are ignored.
    pub(crate) fn say(&self, text: &str) {
        let line = format!("{}\n", text.trim_end_matches('\n'));
        drop(if self.flags.json {
            io::stderr().write_all(line.as_bytes())
        } else {
            io::stdout().write_all(line.as_bytes())
        });
    }

    /// Carries out steps on these Shapes, which the account must hold.
    pub(crate) fn operate(
        &self,
        ids: &[u64],
        steps: impl FnOnce(&mut Draft<'_>) -> shapes_wallet::Result<()>,
    ) -> Result<()> {
        let wallet = self.client.holding(self.from, ids)?;
        let mut draft = Draft::new(&wallet, self.gas_cap());
        steps(&mut draft)?;
        self.carry_out(&draft.finish()?, None)
    }

    pub(crate) fn carry_out(&self, plan: &Plan, payment: Option<(&Payment, Progress)>) -> Result<()> {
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
            (Some(path), _) if !self.flags.dry_run => {
                export::write(path, plan, &self.client, &sender, self.from)?;
                self.say(&format!(
                    "Wrote {} to {}. Nothing was sent.",
                    counted(plan.transactions.len(), "call"),
                    path.display()
                ));
                if plan.gas() > self.gas_cap() {
                    self.say(
                        "Together they need more gas than one transaction may use, so send them one by one, in order.",
                    );
                }
            }
            _ if plan.transactions.is_empty() => {}
            (_, Some(signer)) if self.sends() => {
                if will_ask {
                    ask()?;
                }
                payment.inspect(|(payment, _)| payment.begin(sender.nonce()));
                sent = self.send(&mut sender, signer, plan, payment.map(|(_, progress)| progress))?;
            }
            _ => self.say("A dry run: nothing was sent."),
        }
        if self.flags.json {
            let mut json = preview.json(&sent);
            self.extras.iter().for_each(|(name, value)| json[name] = value.clone());
            writeln!(io::stdout(), "{json}")?;
        }
        Ok(())
    }

    fn send(
        &self,
        sender: &mut Sender<'_>,
        signer: &Signer,
        plan: &Plan,
        payment: Option<Progress>,
    ) -> Result<Vec<Sent>> {
        let (mut all, total, ladder) = (Vec::new(), plan.transactions.len(), self.client.ladder);
        let outcome = sender.send(signer, plan, payment, |sent| {
            let (what, gas) = (describe(&sent.effects, ladder), HumanCount(sent.gas_used));
            self.say(&format!(
                "Sent {} of {total}: {what}\n  {} in block {}, {gas} gas",
                all.len() + 1,
                sent.hash,
                sent.block
            ));
            all.push(sent);
        });
        outcome.with_context(|| format!("stopped after {} of {}", all.len(), counted(total, "transaction")))?;
        let tokens = results(all.iter().flat_map(|sent| &sent.effects));
        if !self.flags.json && tokens != results(plan.effects()) {
            self.say(&format!("\nOn the chain\n{}", cards::gallery(&tokens, ladder)));
        }
        Ok(all)
    }
}

fn ask() -> Result<()> {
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
