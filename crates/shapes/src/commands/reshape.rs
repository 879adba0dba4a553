use crate::wallet::{PolicyFlags, SendFlags, command_line};
use anyhow::Result;
use shapes_plan::{Policy, amount, fewest, reshape, reshape_complete};

/// Reach some denominations from what the wallet holds
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub(crate) struct Arguments {
    /// The Shapes to end with, such as 1x2,0.5; the rest stays as it is, or becomes change
    #[arg(long, group = "goal", num_args = 1.., value_name = "AMOUNTS")]
    into: Vec<String>,

    /// End with as few Shapes as possible
    #[arg(long, group = "goal")]
    fewest: bool,

    /// Make each Shape of --into Complete; --fewest always makes all that it can
    #[arg(long)]
    complete: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let policy = self.policy.policy()?;
        let runner = self.send.connect()?;
        let flags = command_line::policy(&policy);
        if self.fewest {
            return runner
                .take_up("reshape --fewest")?
                .with_flags(flags)
                .carry_out(|_, gas_cap| Ok(fewest(&runner.holdings()?, &Policy { gas_cap, ..policy.clone() })?));
        }
        let targets = runner.denominations(&self.into)?;
        let flag = if self.complete { " --complete" } else { "" };
        let plan = if self.complete { reshape_complete } else { reshape };
        let command = format!("reshape --into {}{flag}", amount::list(&targets, runner.ladder));
        let run = runner.take_up(&command)?.with_flags(flags);
        run.carry_out(|_, gas_cap| Ok(plan(&runner.holdings()?, &targets, &Policy { gas_cap, ..policy.clone() })?))
    }
}
