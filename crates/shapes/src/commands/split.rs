use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::{amount, ids};

/// Split a Shape into smaller ones, for good
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shape
    id: String,

    /// The pieces, such as 0.5,0.1x5; its origins go to the first ones
    #[arg(long, required = true, value_name = "AMOUNTS")]
    into: Vec<String>,

    /// Who gets the pieces
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Option<Address>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let id = ids::one(&self.id)?;
        let runner = self.send.connect()?;
        let outputs = amount::denominations(&self.into.join(","), runner.client.ladder)?;
        runner.draft_and_run(&[id], |draft| draft.split(id, &outputs, runner.unless_sender(self.to)))
    }
}
