use crate::wallet::{SendFlags, command_line};
use anyhow::Result;
use shapes_plan::ids;

/// Compose Shapes into one
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The survivor, then its inputs, such as 12 3-6
    #[arg(required = true)]
    ids: Vec<String>,

    #[command(flatten)]
    send: SendFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let ids = ids::distinct(&self.ids.join(" "))?;
        let runner = self.send.connect()?;
        runner.run(&format!("compose {}", command_line::ids(&ids)), |progress, gas_cap| {
            match &progress.unabsorbed(ids.iter().copied())[..] {
                [_survivor] if !progress.done.is_empty() => runner.empty_plan(),
                ids => runner.draft(ids, gas_cap, |draft| draft.compose(ids)),
            }
        })
    }
}
