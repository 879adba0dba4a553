use anyhow::Result;
use shapes_protocol::abi;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Contract {
    Shapes,
    Renderer,
    Collection,
    Packs,
    #[value(alias = "auctionHouse", alias = "house")]
    AuctionHouse,
}

/// Print a contract's JSON ABI, or its Solidity interface
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Which contract
    #[arg(default_value = "shapes", ignore_case = true)]
    contract: Contract,

    /// Print a Solidity interface
    #[arg(long)]
    solidity: bool,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let (json, source) = match self.contract {
            Contract::Shapes => (abi::IShapes::abi::contract(), abi::SHAPES_SOURCE),
            Contract::Renderer => (abi::IShapeRenderer::abi::contract(), abi::RENDERER_SOURCE),
            Contract::Collection => (abi::IShapeCollection::abi::contract(), abi::COLLECTION_SOURCE),
            Contract::Packs => (abi::IShapePacks::abi::contract(), abi::PACKS_SOURCE),
            Contract::AuctionHouse => (abi::IShapeAuctionHouse::abi::contract(), abi::AUCTION_HOUSE_SOURCE),
        };
        let text = if self.solidity { source.trim_end().into() } else { serde_json::to_string_pretty(&json)? };
        Ok(writeln!(io::stdout(), "{text}")?)
    }
}
