use crate::{
    flags::{self, Named},
    wallet::{NextRound, Runner, SendFlags, command_line},
};
use alloy_primitives::Address;
use anyhow::{Result, ensure};
use shapes_plan::{
    Plan, Step,
    amount::{self, MOST_SHAPES},
    mint_complete,
};
use shapes_protocol::Denomination;
use shapes_wallet::Progress;
use std::collections::BTreeSet;

/// Mint Shapes with ETH
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// What to mint, such as 0.1 or 1,0.01x5
    #[arg(required = true, value_name = "AMOUNT")]
    amounts: Vec<String>,

    /// How many of each
    #[arg(long, short = 'n', alias = "quantity", default_value_t = 1, value_name = "N")]
    count: usize,

    /// Make each one Complete, by minting the smallest Shapes and composing them
    #[arg(long)]
    complete: bool,

    /// Who gets them
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let runner = self.send.connect()?;
        let listed = runner.denominations(&self.amounts)?;
        ensure!(
            (1..=MOST_SHAPES).contains(&listed.len().saturating_mul(self.count)),
            "mint from 1 to {MOST_SHAPES} Shapes at a time"
        );
        let all: Vec<_> = listed.into_iter().flat_map(|rung| std::iter::repeat_n(rung, self.count)).collect();
        let to = runner.recipient(self.to.as_ref())?;
        let amounts = amount::list(&all, runner.ladder);
        if !self.complete {
            return runner.run(&format!("mint {amounts}{}", command_line::to(to)), |progress, gas_cap| {
                runner.draft(&[], gas_cap, |draft| draft.mint(&amount::without(&all, minted(progress)), to))
            });
        }
        let mut run = runner.take_up(&format!("mint {amounts} --complete{}", command_line::to(to)))?;
        run.next_round = NextRound::Reshape(format!("--into {amounts} --complete"), to);
        run.carry_out(|progress, gas_cap| plan_complete(&runner, &all, to, progress, gas_cap))
    }
}

fn minted(progress: &Progress) -> impl Iterator<Item = Denomination> {
    progress.done.iter().flat_map(|done| match done.steps[..] {
        [Step::Mint { denomination, .. }] => vec![denomination; done.issued.len()],
        _ => Vec::new(),
    })
}

fn plan_complete(
    runner: &Runner,
    targets: &[Denomination],
    to: Option<Address>,
    progress: &Progress,
    gas_cap: u64,
) -> Result<Plan> {
    let delivered = progress.steps().filter(|step| matches!(step, Step::Transfer { .. })).flat_map(Step::ids);
    let delivered: BTreeSet<_> = delivered.collect();
    let pieces = progress.unabsorbed(progress.issued().filter(|id| !delivered.contains(id)));
    let wallet = runner.client().selected_holdings(runner.from, &pieces)?;
    let given = progress.done.iter().filter_map(|done| Denomination::from_units(done.units_gone).ok());
    Ok(mint_complete(&wallet, &amount::without(targets, given), to, gas_cap)?)
}
