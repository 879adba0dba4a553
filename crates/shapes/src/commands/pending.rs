use crate::wallet::{Connection, ConnectionFlags, ether_rounded_up, steps_json};
use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use shapes_plan::{
    Step,
    amount::{ether, gwei},
    gas,
    words::counted,
};
use shapes_protocol::Ladder;
use shapes_wallet::{InFlight, Remedy, Replacement, Sender, Unfinished};

/// List an account's transactions that are in flight, and speed them up or cancel them
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("action"))]
pub(crate) struct Arguments {
    /// Send them again with higher fees
    #[arg(long, group = "action")]
    speed_up: bool,

    /// Replace them with transactions that do nothing
    #[arg(long, group = "action")]
    cancel: bool,

    /// Give up the unfinished commands, so that no later run takes them up unasked
    #[arg(long, group = "action")]
    forget: bool,

    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let connection = self.connection.connect(gas::CAP)?;
        let remedy = self.speed_up.then_some(Remedy::SpeedUp).or(self.cancel.then_some(Remedy::Cancel));
        let acts = (remedy.is_some() || self.forget) && !connection.is_dry_run;
        if acts && remedy.is_some() {
            connection.require_signer()?;
        }
        let mut sender = if acts { connection.sender_to_write()? } else { connection.sender_to_look()? };
        let in_flight = sender.in_flight()?;
        if !connection.is_json || (acts && !connection.is_agreed) {
            connection.say(&listing(&in_flight, &connection));
        }
        let replaced = match remedy {
            Some(remedy) if !in_flight.is_empty() => {
                connection.noting_unknown(replace(&connection, &mut sender, &in_flight, remedy))?
            }
            _ => Vec::new(),
        };
        let unfinished = sender.unfinished();
        if !unfinished.is_empty() && (!connection.is_json || (acts && !connection.is_agreed)) {
            connection.say(&unfinished_listing(&unfinished));
        }
        if self.forget && acts {
            forget(&connection, &mut sender, &in_flight, &unfinished)?;
        } else if self.forget {
            connection
                .say(&format!("A dry run: {} would be given up.", counted(unfinished.len(), "unfinished command")));
        }
        if !connection.is_json {
            return Ok(());
        }
        let ladder = connection.client.ladder;
        connection.write_json(json!({
            "pending": in_flight.iter().map(|waiting| in_flight_json(waiting, ladder)).collect::<Json>(),
            "replacements": replaced.iter().map(replacement_json).collect::<Json>(),
            "unfinished": unfinished.iter().map(|job| json!({ "command": job.command, "done": job.done })).collect::<Json>(),
        }))
    }
}

fn replace(
    connection: &Connection,
    sender: &mut Sender<'_>,
    in_flight: &[InFlight],
    remedy: Remedy,
) -> Result<Vec<Replacement>> {
    let replacements = in_flight.iter().map(|stuck| sender.replacement(stuck, remedy));
    let mut replacements = replacements.collect::<Result<Vec<_>, _>>()?;
    for Replacement { nonce, remedy: chosen, fees, .. } in &replacements {
        let what = match (remedy, chosen) {
            (_, Remedy::SpeedUp) => format!("Speed up nonce {nonce}"),
            (Remedy::Cancel, _) => format!("Cancel nonce {nonce}"),
            _ => format!("Cancel nonce {nonce}, since a reorg may have given its ids to other Shapes"),
        };
        connection.say(&format!("{what}, at up to {} with a tip of {}.", gwei(fees.max_fee), gwei(fees.tip)));
    }
    let most = replacements.iter().map(Replacement::most_for_gas).sum();
    connection.say(&format!("At most {} ETH is spent on gas.", ether_rounded_up(most)));
    if connection.is_dry_run {
        connection.say("A dry run: nothing was sent.");
        return Ok(replacements);
    }
    connection.confirm("Send?")?;
    sender.replace(&mut replacements)?;
    for Replacement { nonce, remedy, mined, .. } in &replacements {
        let what = if *remedy == Remedy::Cancel { "cancelled" } else { "mined" };
        let hash = mined.map(|hash| format!(": {hash}")).unwrap_or_default();
        connection.announce(&format!("Nonce {nonce} is {what}{hash}"));
    }
    Ok(replacements)
}

fn forget(
    connection: &Connection,
    sender: &mut Sender<'_>,
    in_flight: &[InFlight],
    unfinished: &[Unfinished],
) -> Result<()> {
    let is_own_and_pooled = |waiting: &InFlight| waiting.is_pooled && waiting.command.is_some();
    ensure!(
        !in_flight.iter().any(is_own_and_pooled),
        "a transaction of an unfinished command waits in the node's pool; wait for it or --cancel it first"
    );
    if !unfinished.is_empty() {
        connection.confirm("Give them up?")?;
        sender.forget()?;
    }
    connection.say(&format!("Gave up {}.", counted(unfinished.len(), "unfinished command")));
    Ok(())
}

fn listing(in_flight: &[InFlight], connection: &Connection) -> String {
    let (from, chain_id) = (connection.account.address, connection.client.chain_id);
    if in_flight.is_empty() {
        return format!("Nothing is in flight from {from} on chain {chain_id}.");
    }
    let mut text = format!("{} in flight from {from} on chain {chain_id}\n", counted(in_flight.len(), "transaction"));
    for waiting in in_flight {
        let what = match &waiting.steps[..] {
            [] if waiting.is_cancellation => "a cancellation".into(),
            [] => match waiting.call {
                Some((to, value)) => format!("a call of {to} with {} ETH, by another program", ether(value)),
                None => "sent by another program".into(),
            },
            steps => Step::describe_all(steps, connection.client.ladder),
        };
        let hash = waiting.hash.map_or_else(|| "no hash is known".into(), |hash| hash.to_string());
        let fees =
            waiting.fees.map(|fees| format!(", at up to {} with a tip of {}", gwei(fees.max_fee), gwei(fees.tip)));
        let place = if waiting.is_pooled { "in the node's pool" } else { "not in the node's pool" };
        text += &format!("  Nonce {}: {what}\n    {hash}\n    {place}{}\n", waiting.nonce, fees.unwrap_or_default());
    }
    text
}

fn unfinished_listing(unfinished: &[Unfinished]) -> String {
    let line = |Unfinished { command, done }: &Unfinished| match done {
        Some(done) => format!("  shapes {command}  ({} done)\n", counted(*done, "transaction")),
        None => format!("  shapes {command}  (the node does not show how far it got)\n"),
    };
    format!(
        "\nUnfinished commands, which go on when they are run again\n{}",
        unfinished.iter().map(line).collect::<String>()
    )
}

fn in_flight_json(waiting: &InFlight, ladder: Ladder) -> Json {
    json!({
        "nonce": waiting.nonce,
        "hash": waiting.hash,
        "steps": steps_json(&waiting.steps, ladder),
        "command": waiting.command,
        "inPool": waiting.is_pooled,
        "maxFeePerGas": waiting.fees.map(|fees| fees.max_fee.to_string()),
        "maxPriorityFeePerGas": waiting.fees.map(|fees| fees.tip.to_string()),
    })
}

fn replacement_json(replacement: &Replacement) -> Json {
    json!({
        "nonce": replacement.nonce,
        "kind": if replacement.remedy == Remedy::Cancel { "cancel" } else { "speed-up" },
        "maxGasCostWei": replacement.most_for_gas().to_string(),
        "hash": replacement.mined,
    })
}
