use crate::{
    flags,
    wallet::{PolicyFlags, SendFlags},
};
use anyhow::{Result, bail, ensure};
use serde_json::json;
use shapes_plan::{amount, breed, words::counted};
use shapes_protocol::{Denomination, Gene};

/// Search the wallet for a compose that gives a wanted ink
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The denomination to make
    #[arg(long, value_name = "AMOUNT")]
    into: String,

    /// Void, Faint, Sparse, Murk, Dense, Rich or Solid
    #[arg(long, value_parser = flags::gene)]
    ink: Gene,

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
        let into = amount::denomination(&self.into, ladder)?;
        ensure!(into > Denomination::MIN, "nothing composes into the smallest Shape; choose a larger --into");
        let search = breed(&runner.holdings()?, into, self.ink, &policy)?;
        let extent = if search.is_exhaustive { "exhaustive" } else { "not exhaustive" };
        let report = format!("The search was {extent}, and tried {}", counted(search.tried, "compose"));
        let Some(plan) = search.plan else {
            bail!(
                "found no compose that gives {} with {} ink. {report}. A gene moves one step per rung, toward its donors', \
                 so get Shapes nearer that ink, or aim for a larger Shape",
                ladder.label(into),
                self.ink.name()
            );
        };
        runner.say(&format!("{report}."));
        runner.add_json_field("search", json!({ "exhaustive": search.is_exhaustive, "tried": search.tried }));
        runner.run(&plan, None)
    }
}
