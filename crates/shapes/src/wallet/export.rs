//! Unsigned calls, in the form that Safe's Transaction Builder reads.

use super::{Runner, command_line, safe_checksum::checksum};
use crate::files;
use alloy_primitives::Address;
use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};
use shapes_plan::{Effect, Plan, Policy, Step, amount::units_as_ether, words::counted};
use shapes_wallet::{Estimates, Sender};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

#[derive(Debug, clap::Args)]
pub(super) struct ExportFlags {
    /// Write the unsigned calls to a file or to -, for a Safe or another signer, and send nothing
    #[arg(id = "export", long, value_name = "FILE")]
    pub(super) path: Option<PathBuf>,

    /// Let --export replace a file
    #[arg(long, requires = "export")]
    force: bool,
}

impl ExportFlags {
    pub(super) fn is_to_output(&self) -> bool {
        self.path.as_deref() == Some(Path::new("-"))
    }

    pub(super) fn check(&self, is_json: bool) -> Result<()> {
        if self.is_to_output() {
            ensure!(!is_json, "--export - and --json both want standard output; export to a file, or leave out --json");
        } else if let Some(path) = self.path.as_ref().filter(|_| !self.force) {
            // An empty file, as mktemp makes, holds nothing to lose.
            let has_content = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
            ensure!(!has_content, "{} exists already; name another file, or add --force to replace it", path.display());
        }
        Ok(())
    }
}

/// How a command goes on once the first round of its exported plan is mined. No journal knows of that round.
pub(crate) enum NextRound {
    /// By the same command, since it plans from what the account holds.
    Again,
    /// By `reshape` with these flags, on the Shapes that the first round makes. A recipient is then paid with them.
    Reshape(String, Option<Address>),
}

impl NextRound {
    /// The command lines that follow the first round. There are none if it is the whole plan.
    pub(super) fn commands(&self, runner: &Runner, command: &str, plan: &Plan) -> Result<Vec<String>> {
        let commands = match self {
            _ if plan.first_round() == plan.transactions.len() => Vec::new(),
            Self::Again => vec![command.into()],
            Self::Reshape(flags, to) => {
                let keep =
                    runner.holdings()?.shapes.into_keys().filter(|id| !plan.before.shapes.contains_key(id)).collect();
                let others = command_line::policy(&Policy { keep, ..Policy::default() });
                let pay =
                    to.map(|to| format!("pay {} --to {to}{others}", units_as_ether(plan.units_gone(), runner.ladder)));
                [format!("reshape {flags}{others} --break-complete")].into_iter().chain(pay).collect()
            }
        };
        Ok(commands.iter().map(|command| format!("shapes {command} --from {} --export FILE", runner.from)).collect())
    }
}

fn batch(runner: &Runner, sender: &Sender<'_>, transactions: &[Vec<Effect>], estimates: &Estimates) -> Json {
    let calls = transactions.iter().map(|effects| {
        let steps: Vec<Step> = effects.iter().map(|effect| effect.step.clone()).collect();
        let call = sender.call_for(&steps, estimates.mint_fee);
        json!({
            "to": steps[0].contract(runner.client().address).to_string(),
            "value": call.value.unwrap_or_default().to_string(),
            "data": call.input.input(),
            "description": Step::describe_all(&steps, runner.ladder),
        })
    });
    let mut batch = json!({
        "version": "1.0",
        "chainId": runner.client().chain_id.to_string(),
        "createdAt": SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() * 1_000),
        "meta": { "name": "Shapes", "createdFromSafeAddress": runner.from.to_string() },
        "transactions": calls.collect::<Json>(),
    });
    batch["meta"]["checksum"] = json!(checksum(&batch));
    batch
}

/// Writes the plan's first round, says what follows, and gives the same as JSON. `next` has the later command lines.
pub(super) fn write(
    runner: &Runner,
    sender: &Sender<'_>,
    plan: &Plan,
    estimates: &Estimates,
    next: &[String],
) -> Result<Json> {
    let Runner { connection, export, .. } = runner;
    let round = plan.first_round();
    let batch = batch(runner, sender, &plan.transactions[..round], estimates);
    let place = match export.path.as_ref().filter(|_| !export.is_to_output()) {
        Some(path) => {
            let written = files::replace(path, |file| Ok(writeln!(file, "{batch:#}")?));
            written.with_context(|| format!("cannot write {}", path.display()))?;
            path.display().to_string()
        }
        None => {
            writeln!(io::stdout(), "{batch:#}")?;
            "standard output".into()
        }
    };
    connection.say(&format!("Wrote {} to {place}. Nothing was sent.", counted(round, "call")));
    if estimates.transactions[..round].iter().map(|estimate| estimate.gas).sum::<u64>() > runner.gas_cap {
        connection.say("Together they need more gas than one transaction may use, so send them one by one, in order.");
    }
    if !next.is_empty() {
        connection.say(&format!(
            "That is only the first round: later steps name Shapes whose ids are certain only once it is mined.\n\
             When it is mined, go on with this, on the same chain and with a new file:\n  {}",
            next.join("\nand once that has nothing left to do:\n  ")
        ));
    }
    Ok(json!({ "calls": round, "next": next }))
}
