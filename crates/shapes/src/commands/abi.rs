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

/// Print a contract's ABI as JSON, Solidity or TypeScript
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// Which contract
    #[arg(default_value = "shapes", ignore_case = true)]
    contract: Contract,

    /// Print a Solidity interface
    #[arg(long)]
    solidity: bool,

    /// Print a TypeScript module with the ABI `as const`, from which viem and wagmi infer types
    #[arg(long, conflicts_with = "solidity")]
    typescript: bool,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let (name, json, source) = match self.contract {
            Contract::Shapes => ("shapes", abi::IShapes::abi::contract(), abi::SHAPES_SOURCE),
            Contract::Renderer => ("renderer", abi::IShapeRenderer::abi::contract(), abi::RENDERER_SOURCE),
            Contract::Collection => ("collection", abi::IShapeCollection::abi::contract(), abi::COLLECTION_SOURCE),
            Contract::Packs => ("packs", abi::IShapePacks::abi::contract(), abi::PACKS_SOURCE),
            Contract::AuctionHouse => {
                ("auctionHouse", abi::IShapeAuctionHouse::abi::contract(), abi::AUCTION_HOUSE_SOURCE)
            }
        };
        let json = serde_json::to_string_pretty(&json)?;
        let text = if self.solidity {
            source.trim_end().into()
        } else if self.typescript {
            format!("export const {name}Abi = {json} as const;")
        } else {
            json
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }
}
