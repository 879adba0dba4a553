use crate::{
    flags,
    wallet::{PolicyFlags, Runner, SendFlags, command_line},
};
use anyhow::{Result, bail, ensure};
use serde_json::json;
use shapes_plan::{Plan, Policy, amount, breed, words::counted};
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
        let policy = self.policy.policy()?;
        let runner = self.send.connect()?;
        let into = amount::denomination(&self.into, runner.ladder)?;
        ensure!(into > Denomination::MIN, "nothing composes into the smallest Shape; choose a larger --into");
        let command = format!("breed --into {} --ink {}", amount::list(&[into], runner.ladder), self.ink.name());
        runner.take_up(&command)?.with_flags(command_line::policy(&policy)).carry_out(|progress, gas_cap| {
            let made = runner.client().live_tokens(&progress.changed())?;
            if made.iter().any(|token| token.shape.denomination == into) {
                return runner.empty_plan();
            }
            search(&runner, into, self.ink, &Policy { gas_cap, ..policy.clone() })
        })
    }
}

fn search(runner: &Runner, into: Denomination, ink: Gene, policy: &Policy) -> Result<Plan> {
    let search = breed(&runner.holdings()?, into, ink, policy)?;
    let extent = if search.is_exhaustive { "exhaustive" } else { "not exhaustive" };
    let report = format!("The search was {extent}, and tried {}", counted(search.tried, "compose"));
    let Some(plan) = search.plan else {
        bail!(
            "found no compose that gives {} with {} ink. {report}. A gene moves one step per rung, toward its donors', \
             so get Shapes nearer that ink, or aim for a larger Shape",
            runner.ladder.label(into),
            ink.name()
        );
    };
    runner.connection.say(&format!("{report}."));
    runner.add_json_field("search", json!({ "exhaustive": search.is_exhaustive, "tried": search.tried }));
    Ok(plan)
}
