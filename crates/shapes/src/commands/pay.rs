use crate::{
    flags,
    wallet::{PolicyFlags, SendFlags},
};
use alloy_primitives::Address;
use anyhow::{Context, Result};
use shapes_wallet::{Payment, Progress, amount, plan};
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
        let mut session = self.send.open()?;
        let (ladder, policy) = (session.client.ladder, self.policy.policy(session.gas_cap())?);
        let total = amount::units(&self.amount.join(" "), ladder)?;
        let to =
            session.other(Some(self.to)).context("--to is the paying account; use `shapes reshape` to make change")?;
        let payment = Payment::new(&session.client, session.from, to, total, notes_directory().as_deref());
        let earlier = if self.new { None } else { payment.interrupted(&session.client)? };
        let progress = earlier.unwrap_or(Progress { total, owed: total });
        let paid = ladder.units_to_wei(total - progress.owed);
        if earlier.is_some() {
            let [paid, total] = [paid, ladder.units_to_wei(total)].map(amount::ether);
            session.say(&format!(
                "An interrupted run has paid {paid} of these {total} ETH. Add --new to pay in full again."
            ));
        }
        session.extras.insert("paidEarlierWei".into(), paid.to_string().into());
        let plan = plan::pay(&session.holdings()?, progress.owed, to, &policy)?;
        session.carry_out(&plan, Some((&payment, progress)))?;
        if session.sends() {
            payment.end();
        }
        Ok(())
    }
}

fn notes_directory() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("shapes"))
}
