use crate::wallet::SendFlags;
use anyhow::Result;
use shapes_plan::{Step, ids};

/// Burn the ETH in a Complete Shape of the highest denomination, which turns it Black
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shape
    id: String,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let id = ids::one(&self.id)?;
        let runner = self.send.connect()?;
        runner.run(&format!("burn-backing {id}"), |progress, gas_cap| {
            let ids = progress.untouched(&[id]);
            runner.draft(&ids, gas_cap, |draft| draft.extend(ids.iter().map(|&id| Step::BurnBacking { id })))
        })
    }
}
