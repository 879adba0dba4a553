use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::{Context, Result};
use shapes_wallet::{ids, plan::Step};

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
        let (ids, session) = (ids::distinct(&self.ids.join(" "))?, self.send.open()?);
        let to = session.other(Some(self.to)).context("--to is the sending account; name another")?;
        session.operate(&ids, |draft| ids.iter().try_for_each(|&id| draft.push(Step::Transfer { id, to }).map(drop)))
    }
}
