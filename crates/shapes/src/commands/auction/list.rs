use crate::wallet::{NodeFlags, custody::auctions};
use anyhow::{Result, ensure};
use serde_json::{Value as Json, json};
use shapes_plan::{custody::Listing, words::counted};
use shapes_wallet::CustodianKind;
use std::io::{self, BufWriter, Write};

/// List the auctions that are not settled, in all known houses
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// Also list the auctions that are settled or cancelled
    #[arg(long)]
    all: bool,

    /// Write the list as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    node: NodeFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let client = self.node.connect()?;
        let contracts = self.node.contracts(&client)?;
        let genuine = contracts.genuine(&client)?;
        let mut houses = Vec::new();
        for house in genuine.of_kind(CustodianKind::House) {
            let mut listings = client.listings(house, genuine)?;
            listings.retain(|listing| self.all || !listing.auction.settled);
            houses.push((house, listings));
        }
        ensure!(!houses.is_empty(), "no auction house is known on chain {}; give its --auction-house", client.chain_id);

        let (now, ladder) = (client.time(), client.ladder);
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            let all = houses.iter().flat_map(|(_, listings)| listings).map(|it| auctions::to_json(it, now, ladder));
            writeln!(out, "{}", json!({ "time": now, "auctions": all.collect::<Json>() }))?;
            return Ok(out.flush()?);
        }
        for (house, listings) in &houses {
            let which = if self.all { "auction" } else { "unsettled auction" };
            writeln!(out, "{house} has {}.", counted(listings.len(), which))?;
            for listing @ Listing { id, lot, lot_units, .. } in listings {
                writeln!(out, "{:>6}  {}", id.0, auctions::lot_in_words(lot, *lot_units, ladder))?;
                writeln!(out, "        {}", auctions::stage_in_words(listing, now, ladder))?;
                if let Some(warning) = lot.warning() {
                    writeln!(out, "        Warning: {warning}")?;
                }
            }
        }
        Ok(out.flush()?)
    }
}
