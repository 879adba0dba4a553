use crate::{
    flags,
    wallet::{PolicyFlags, SendFlags},
};
use alloy_primitives::Address;
use anyhow::{Context, Result};
use shapes_plan::{amount, pay};
use shapes_wallet::{Payment, PaymentProgress};
use std::{env, path::PathBuf};

/// Make exact change, and transfer it
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// How much, such as 1.37
    #[arg(required = true, num_args = 1..=2)]
    amount: Vec<String>,

    /// Who is paid
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Address,

    /// Pay in full, even if an earlier payment of this amount to them was left unfinished
    #[arg(long)]
    new: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut runner = self.send.connect()?;
        let ladder = runner.client.ladder;
        let policy = self.policy.policy(runner.gas_cap())?;
        let total = amount::units(&self.amount.join(" "), ladder)?;
        let to = runner
            .unless_sender(Some(self.to))
            .context("--to is the paying account; use `shapes reshape` to make change")?;
        let payment = Payment::new(&runner.client, runner.from, to, total, notes_directory().as_deref());
        let earlier = if self.new { None } else { payment.interrupted(&runner.client)? };
        let progress = earlier.unwrap_or(PaymentProgress { total, owed: total });
        let paid = ladder.units_to_wei(total - progress.owed);
        if earlier.is_some() {
            let paid = amount::ether(paid);
            let total = amount::units_as_ether(total, ladder);
            runner.say(&format!(
                "An interrupted run has paid {paid} of these {total} ETH. Add --new to pay in full again."
            ));
        }
        runner.add_json_field("paidEarlierWei", paid.to_string().into());
        let plan = pay(&runner.holdings()?, progress.owed, to, &policy)?;
        runner.run(&plan, Some((&payment, progress)))?;
        if runner.sends() {
            payment.end();
        }
        Ok(())
    }
}

fn notes_directory() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("shapes"))
}
