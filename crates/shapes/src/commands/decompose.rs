use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_wallet::{ids, plan::Depth};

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
        let (ids, session) = (ids::distinct(&self.ids.join(" "))?, self.send.open()?);
        let depth = match (self.tree, self.all) {
            (true, _) => Depth::Tree,
            (_, true) => Depth::Stack,
            _ => Depth::Record,
        };
        session.operate(&ids, |draft| ids.iter().try_for_each(|id| draft.decompose(*id, depth, session.other(self.to))))
    }
}
