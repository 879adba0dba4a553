use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::{Context, Result};
use shapes_plan::{Step, ids};

/// Give Shapes to another account
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes, such as 12 3-7
    #[arg(required = true)]
    ids: Vec<String>,

    /// Who gets them
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Address,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let to = runner.unless_sender(Some(self.to)).context("--to is the sending account; name another")?;
        runner.draft_and_run(&ids, |draft| draft.extend(ids.iter().map(|&id| Step::Transfer { id, to })))
    }
}
