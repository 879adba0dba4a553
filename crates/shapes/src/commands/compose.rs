use crate::wallet::SendFlags;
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
        runner.draft_and_run(&ids, |draft| draft.compose(&ids))
    }
}
