mod words;

use crate::{
    flags::{self, Named},
    wallet::{NextRound, Runner, SendFlags, command_line},
};
use alloy_primitives::Address;
use anyhow::Result;
use shapes_plan::{Plan, Step, amount};
use shapes_protocol::Denomination;
use shapes_wallet::Progress;
use std::collections::BTreeMap;
use words::Words;

/// Split a Shape into smaller ones, for good
#[derive(Debug, clap::Args)]
#[command(override_usage = "shapes split [OPTIONS] <ID> --into <AMOUNTS>...")]
pub(crate) struct Arguments {
    #[command(flatten)]
    words: Words,

    /// Who gets the pieces
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let (id, pieces) = self.words.id_and_pieces()?;
        let runner = self.send.connect()?;
        let outputs = runner.denominations(&pieces)?;
        let to = runner.recipient(self.to.as_ref())?;
        let into = format!("--into {}", amount::list(&outputs, runner.ladder));
        let mut run = runner.take_up(&format!("split {id} {into}{}", command_line::to(to)))?;
        run.next_round = NextRound::Reshape(into, to);
        run.carry_out(|progress, gas_cap| match progress.done[..] {
            [] => runner.draft(&[id], gas_cap, |draft| draft.split(id, &outputs, to)),
            _ => later_stages(&runner, &outputs, to, progress, gas_cap),
        })
    }
}

fn later_stages(
    runner: &Runner,
    outputs: &[Denomination],
    to: Option<Address>,
    progress: &Progress,
    gas_cap: u64,
) -> Result<Plan> {
    let mut pieces = BTreeMap::new();
    let mut delivered = Vec::new();
    for done in &progress.done {
        for step in &done.steps {
            let used: Vec<Denomination> = step.ids().iter().filter_map(|id| pieces.remove(id)).collect();
            match step {
                Step::Split { outputs, to: None, .. } => {
                    pieces.extend(done.issued.iter().copied().zip(outputs.iter().copied()))
                }
                Step::Split { outputs, .. } => delivered.extend(outputs),
                _ => delivered.extend(used),
            }
        }
    }
    let owed = amount::without(outputs, delivered);
    runner.draft(&Vec::from_iter(pieces.into_keys()), gas_cap, |draft| draft.split_further(&owed, to))
}
