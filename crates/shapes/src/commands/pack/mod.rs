mod fill;
mod merge;
mod mints;
mod show;
mod transfer;
mod unpack;

use anyhow::Result;

/// Keep Shapes together in packs, and take them out again
#[derive(Debug, clap::Args)]
#[command(disable_help_subcommand = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Create(fill::Create),
    Add(fill::Add),
    Merge(merge::Arguments),
    Open(unpack::Open),
    Redeem(unpack::Redeem),
    Claim(unpack::Claim),
    Transfer(transfer::Arguments),
    Show(show::Arguments),
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        match self.action {
            Action::Create(arguments) => arguments.run(),
            Action::Add(arguments) => arguments.run(),
            Action::Merge(arguments) => arguments.run(),
            Action::Open(arguments) => arguments.run(),
            Action::Redeem(arguments) => arguments.run(),
            Action::Claim(arguments) => arguments.run(),
            Action::Transfer(arguments) => arguments.run(),
            Action::Show(arguments) => arguments.run(),
        }
    }
}
