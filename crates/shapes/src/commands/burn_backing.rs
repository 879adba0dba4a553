use crate::wallet::SendFlags;
use anyhow::Result;
use shapes_wallet::{ids, plan::Step};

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
        self.send.open()?.operate(&[id], |draft| draft.push(Step::BurnBacking { id }).map(drop))
    }
}
