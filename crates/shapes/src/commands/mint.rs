use crate::{flags, wallet::SendFlags};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use shapes_plan::amount::{self, MOST_SHAPES};

/// Mint Shapes with ETH
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// What to mint, such as 0.1 or 1,0.01x5
    #[arg(required = true, value_name = "AMOUNT")]
    amounts: Vec<String>,

    /// How many of each
    #[arg(long, short = 'n', alias = "quantity", default_value_t = 1, value_name = "N")]
    count: usize,

    /// Who gets them
    #[arg(long, value_parser = flags::address, value_name = "ADDRESS")]
    to: Option<Address>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let runner = self.send.connect()?;
        let listed = amount::denominations(&self.amounts.join(" "), runner.client.ladder)?;
        ensure!(
            (1..=MOST_SHAPES).contains(&listed.len().saturating_mul(self.count)),
            "mint from 1 to {MOST_SHAPES} Shapes at a time"
        );
        let all: Vec<_> = listed.into_iter().flat_map(|rung| std::iter::repeat_n(rung, self.count)).collect();
        runner.draft_and_run(&[], |draft| draft.mint(&all, runner.unless_sender(self.to)))
    }
}
