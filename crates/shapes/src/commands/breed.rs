use crate::wallet::{PolicyFlags, SendFlags};
use anyhow::{Result, bail, ensure};
use serde_json::json;
use shapes_protocol::{Denomination, Gene};
use shapes_wallet::{amount, plan, words::counted};

/// Search the wallet for a compose that gives a wanted ink
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The denomination to make
    #[arg(long, value_name = "AMOUNT")]
    into: String,

    /// Void, Faint, Sparse, Murk, Dense, Rich or Solid
    #[arg(long, value_parser = gene)]
    ink: Gene,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    send: SendFlags,
}

fn gene(text: &str) -> Result<Gene, String> {
    let is_meant =
        |gene: &Gene| gene.name().eq_ignore_ascii_case(text.trim()) || gene.index().to_string() == text.trim();
    Gene::ALL
        .into_iter()
        .find(is_meant)
        .ok_or_else(|| format!("an ink is one of {}", Gene::ALL.map(Gene::name).join(", ")))
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let mut session = self.send.open()?;
        let (ladder, policy) = (session.client.ladder, self.policy.policy(session.gas_cap())?);
        let into = amount::denomination(&self.into, ladder)?;
        ensure!(into > Denomination::MIN, "nothing composes into the smallest Shape; choose a larger --into");
        let search = plan::breed(&session.holdings()?, into, self.ink, &policy)?;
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
        session.say(&format!("{report}."));
        session.extras.insert("search".into(), json!({ "exhaustive": search.is_exhaustive, "tried": search.tried }));
        session.carry_out(&plan, None)
    }
}
