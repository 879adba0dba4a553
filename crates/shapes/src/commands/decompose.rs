use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::{Depth, ids};

/// Undo a Shape's newest compose
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shapes
    #[arg(required = true)]
    ids: Vec<String>,

    /// Undo every compose on its stack
    #[arg(long)]
    all: bool,

    /// Undo those, and every compose of the Shapes that come out
    #[arg(long)]
    tree: bool,

    /// Who gets the restored Shapes
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Option<Address>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let depth = match (self.tree, self.all) {
            (true, _) => Depth::Tree,
            (_, true) => Depth::Stack,
            _ => Depth::Record,
        };
        let to = runner.unless_sender(self.to);
        runner.draft_and_run(&ids, |draft| ids.iter().try_for_each(|id| draft.decompose(*id, depth, to)))
    }
}
