use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_wallet::{amount, ids};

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
        let (id, session) = (ids::one(&self.id)?, self.send.open()?);
        let outputs = amount::denominations(&self.into.join(","), session.client.ladder)?;
        session.operate(&[id], |draft| draft.split(id, &outputs, session.other(self.to)).map(drop))
    }
}
