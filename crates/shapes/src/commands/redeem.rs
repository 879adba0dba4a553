use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_wallet::{ids, plan::Step};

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
        let (ids, session) = (ids::distinct(&self.ids.join(" "))?, self.send.open()?);
        let to = session.other(self.to);
        session.operate(&ids, |draft| ids.iter().try_for_each(|&id| draft.push(Step::Redeem { id, to }).map(drop)))
    }
}
