use crate::wallet::{PolicyFlags, SendFlags};
use anyhow::Result;
use shapes_plan::{amount, fewest, reshape};

/// Reach some denominations from what the wallet holds
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub(crate) struct Arguments {
    /// The Shapes to end with, such as 1x2,0.5; the rest stays as it is, or becomes change
    #[arg(long, group = "goal", value_name = "AMOUNTS")]
    into: Vec<String>,

    /// End with as few Shapes as possible
    #[arg(long, group = "goal")]
    fewest: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let runner = self.send.connect()?;
        let policy = self.policy.policy(runner.gas_cap())?;
        let plan = if self.fewest {
            fewest(&runner.holdings()?, &policy)?
        } else {
            let targets = amount::denominations(&self.into.join(","), runner.client.ladder)?;
            reshape(&runner.holdings()?, &targets, &policy)?
        };
        runner.run(&plan, None)
    }
}
