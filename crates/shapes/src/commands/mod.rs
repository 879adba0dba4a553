//! One file per command.

mod abi;
mod admin;
mod approve;
mod archive;
mod auction;
mod breed;
mod burn_backing;
mod completions;
mod compose;
mod decompose;
mod dev;
mod export;
mod foundry_answer;
mod index;
mod list;
mod mint;
mod node;
mod pack;
mod pay;
mod pending;
mod redeem;
mod render;
mod replay;
mod reshape;
mod serve;
mod show;
mod split;
mod statement;
mod transfer;
mod verify;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    Dev(dev::Arguments),
    Node(node::Arguments),
    Index(index::Arguments),
    Archive(archive::Arguments),
    Serve(serve::Arguments),
    Verify(verify::Arguments),
    Export(export::Arguments),
    Show(show::Arguments),
    List(list::Arguments),
    Statement(statement::Arguments),
    Render(render::Arguments),
    Mint(mint::Arguments),
    Compose(compose::Arguments),
    Decompose(decompose::Arguments),
    Split(split::Arguments),
    Transfer(transfer::Arguments),
    Redeem(redeem::Arguments),
    BurnBacking(burn_backing::Arguments),
    Reshape(reshape::Arguments),
    Pay(pay::Arguments),
    Breed(breed::Arguments),
    Pack(pack::Arguments),
    Auction(auction::Arguments),
    Approve(approve::Arguments),
    Admin(admin::Arguments),
    Pending(pending::Arguments),
    Replay(replay::Arguments),
    Abi(abi::Arguments),
    #[command(hide = true)]
    FoundryAnswer(foundry_answer::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Dev(arguments) => arguments.run(),
            Self::Node(arguments) => arguments.run(),
            Self::Index(arguments) => arguments.run(),
            Self::Archive(arguments) => arguments.run(),
            Self::Serve(arguments) => arguments.run(),
            Self::Verify(arguments) => arguments.run(),
            Self::Export(arguments) => arguments.run(),
            Self::Show(arguments) => arguments.run(),
            Self::List(arguments) => arguments.run(),
            Self::Statement(arguments) => arguments.run(),
            Self::Render(arguments) => arguments.run(),
            Self::Mint(arguments) => arguments.run(),
            Self::Compose(arguments) => arguments.run(),
            Self::Decompose(arguments) => arguments.run(),
            Self::Split(arguments) => arguments.run(),
            Self::Transfer(arguments) => arguments.run(),
            Self::Redeem(arguments) => arguments.run(),
            Self::BurnBacking(arguments) => arguments.run(),
            Self::Reshape(arguments) => arguments.run(),
            Self::Pay(arguments) => arguments.run(),
            Self::Breed(arguments) => arguments.run(),
            Self::Pack(arguments) => arguments.run(),
            Self::Auction(arguments) => arguments.run(),
            Self::Approve(arguments) => arguments.run(),
            Self::Admin(arguments) => arguments.run(),
            Self::Pending(arguments) => arguments.run(),
            Self::Replay(arguments) => arguments.run(),
            Self::Abi(arguments) => arguments.run(),
            Self::FoundryAnswer(arguments) => arguments.run(),
            Self::Completions(arguments) => arguments.run(),
        }
    }
}
