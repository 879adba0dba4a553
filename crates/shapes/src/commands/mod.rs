//! One file per command.

mod abi;
mod dev;
mod export;
mod index;
mod node;
mod replay;
mod serve;
mod verify;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Dev(dev::Arguments),
    Node(node::Arguments),
    Abi(abi::Arguments),
    Index(index::Arguments),
    Serve(serve::Arguments),
    Verify(verify::Arguments),
    Export(export::Arguments),
    Replay(replay::Arguments),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(arguments) => arguments.run(),
            Self::Node(arguments) => arguments.run(),
            Self::Abi(arguments) => arguments.run(),
            Self::Index(arguments) => arguments.run(),
            Self::Serve(arguments) => arguments.run(),
            Self::Verify(arguments) => arguments.run(),
            Self::Export(arguments) => arguments.run(),
            Self::Replay(arguments) => arguments.run(),
        }
    }
}
