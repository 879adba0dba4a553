use crate::{
    flags,
    wallet::{AccountFlags, NodeFlags, cards},
};
use alloy_primitives::Address;
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_protocol::Token;
use shapes_wallet::{amount::ether, words::counted};
use std::io::{self, BufWriter, Write};

/// List what an account holds
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The account [default: the one that the account flags name]
    #[arg(value_parser = flags::address, value_name = "ADDRESS")]
    holder: Option<Address>,

    /// Write the list as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    node: NodeFlags,

    #[command(flatten)]
    account: AccountFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let client = self.node.connect()?;
        let holder = match self.holder {
            Some(holder) => holder,
            None => self.account.resolve(&client)?.0,
        };
        let wallet = client.holdings(holder, self.node.index_url())?;
        let (ladder, mut out) = (wallet.ladder, BufWriter::new(io::stdout().lock()));
        let backing = ladder.units_to_wei(wallet.units());
        if self.json {
            let shapes = wallet.shapes.iter().map(|(id, shape)| {
                let mut json = cards::to_json(&Token::new(*id, *shape), ladder);
                json["composeDepth"] = wallet.stack(*id).len().into();
                json["isOwnerToken"] = (wallet.owner_token == Some(*id)).into();
                json
            });
            writeln!(
                out,
                "{}",
                json!({ "owner": holder, "backingWei": backing.to_string(), "shapes": shapes.collect::<Json>() })
            )?;
            return Ok(out.flush()?);
        }
        if !wallet.shapes.is_empty() {
            writeln!(
                out,
                "{:>8}  {:>10}  {:9}  {:>7}  {:6}  {:>7}",
                "Shape", "Worth", "Formation", "Origins", "Ink", "Records"
            )?;
        }
        for (id, shape) in &wallet.shapes {
            let (name, worth) =
                (format!("#{id}"), format!("{} ETH", ether(ladder.units_to_wei(shape.backing_units().into()))));
            let (formation, origins, ink) = (shape.formation().name(), shape.origin_count, shape.gene.name());
            let role = if wallet.owner_token == Some(*id) { "  owner token" } else { "" };
            writeln!(
                out,
                "{name:>8}  {worth:>10}  {formation:9}  {origins:>7}  {ink:6}  {:>7}{role}",
                wallet.stack(*id).len()
            )?;
        }
        writeln!(out, "{holder} holds {} ETH in {}.", ether(backing), counted(wallet.shapes.len(), "Shape"))?;
        Ok(out.flush()?)
    }
}
