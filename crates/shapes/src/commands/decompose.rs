use crate::{
    flags::{self, Named},
    wallet::{SendFlags, command_line},
};
use anyhow::Result;
use shapes_plan::{Depth, Draft, Step, ids};
use std::collections::BTreeSet;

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
    #[arg(long, value_parser = flags::named, value_name = "ADDRESS")]
    to: Option<Named>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        let (depth, flag) = match (self.tree, self.all) {
            (true, _) => (Depth::Tree, " --tree"),
            (_, true) => (Depth::Stack, " --all"),
            _ => (Depth::Record, ""),
        };
        let to = runner.recipient(self.to.as_ref())?;
        let command = format!("decompose {}{flag}{}", command_line::ids(&ids), command_line::to(to));
        runner.run(&command, |progress, gas_cap| {
            let untouched = progress.untouched(&ids);
            // Those that earlier transactions have reached, and that may have records left.
            let begun = match depth {
                Depth::Record => Vec::new(),
                Depth::Stack => Vec::from_iter(progress.steps().flat_map(Step::ids).collect::<BTreeSet<_>>()),
                Depth::Tree => progress.changed(),
            };
            let wallet = runner.client().selected_holdings(runner.from, &[&begun[..], &untouched].concat())?;
            let mut draft = Draft::new(&wallet, gas_cap);
            for id in begun.into_iter().filter(|id| !wallet.stack(*id).is_empty()).chain(untouched) {
                draft.decompose(id, depth, to)?;
            }
            Ok(draft.finish()?)
        })
    }
}
