use crate::files;
use anyhow::{Context, Result, ensure};
use shapes_chain::foundry;
use shapes_protocol::abi;
use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Marks a file as ours to replace.
const HEADING: &str = "// Written by `shapes abi --foundry`. Running that again replaces this file.";

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Contract {
    Shapes,
    Renderer,
    Collection,
    Packs,
    #[value(alias = "auctionHouse", alias = "house")]
    AuctionHouse,
}

/// Print a contract's ABI as JSON, Solidity or TypeScript, or write what a Foundry project needs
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

    /// Write all five interfaces into DIR, with ShapesBase.sol, whose `deployShapes()` makes the contracts work in forge
    #[arg(long, value_name = "DIR", conflicts_with_all = ["contract", "solidity", "typescript"])]
    foundry: Option<PathBuf>,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        if let Some(directory) = &self.foundry {
            return write_for_foundry(directory);
        }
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

fn write_for_foundry(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory).with_context(|| format!("cannot make the directory {}", directory.display()))?;
    for (name, source) in foundry::FILES {
        refuse_foreign_file(&directory.join(name), source)?;
    }
    for (name, source) in foundry::FILES {
        let path = directory.join(name);
        files::replace(&path, |file| Ok(write!(file, "{HEADING}\n{source}")?))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let advice = "Inherit ShapesBase, call deployShapes() in setUp(), and set `ffi = true` in foundry.toml.";
    Ok(writeln!(io::stderr(), "Wrote {} files to {}. {advice}", foundry::FILES.len(), directory.display())?)
}

/// A file that is empty, or that `--solidity` printed, has no heading but loses nothing by being replaced.
fn refuse_foreign_file(path: &Path, source: &str) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let is_ours = text.contains(HEADING) || text.split_whitespace().eq(source.split_whitespace());
    ensure!(
        is_ours || text.is_empty(),
        "{} was not written by this command; move it, or give another directory",
        path.display()
    );
    Ok(())
}
