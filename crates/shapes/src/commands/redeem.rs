use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::{Step, ids};

/// Destroy Shapes, and take out their ETH
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes, such as 12 3-7
    #[arg(required = true)]
    ids: Vec<String>,

    /// Who gets the ETH
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Option<Address>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let to = runner.unless_sender(self.to);
        runner.draft_and_run(&ids, |draft| draft.extend(ids.iter().map(|&id| Step::Redeem { id, to })))
    }
}
