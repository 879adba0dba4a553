use crate::{
    flags,
    wallet::{AccountFlags, NodeFlags, cards},
};
use alloy_primitives::Address;
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_plan::{Wallet, amount::units_as_ether, words::counted};
use shapes_protocol::Token;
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
            None => self.account.resolve(&client)?.address,
        };
        let wallet = self.node.holdings(&client, holder)?;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            writeln!(out, "{}", to_json(&wallet, holder))?;
        } else {
            write_table(&mut out, &wallet, holder)?;
        }
        Ok(out.flush()?)
    }
}

fn to_json(wallet: &Wallet, holder: Address) -> Json {
    let shapes = wallet.tokens().map(|token| {
        let mut json = cards::to_json(&token, wallet.ladder);
        json["composeDepth"] = wallet.stack(token.id).len().into();
        json["isOwnerToken"] = wallet.is_owner_token(token.id).into();
        json
    });
    let backing = wallet.ladder.units_to_wei(wallet.units());
    json!({ "owner": holder, "backingWei": backing.to_string(), "shapes": shapes.collect::<Json>() })
}

fn write_table(out: &mut impl Write, wallet: &Wallet, holder: Address) -> io::Result<()> {
    let ether = |units| units_as_ether(units, wallet.ladder);
    if !wallet.shapes.is_empty() {
        writeln!(
            out,
            "{:>8}  {:>10}  {:9}  {:>7}  {:6}  {:>7}",
            "Shape", "Worth", "Formation", "Origins", "Ink", "Records"
        )?;
    }
    for Token { id, shape } in wallet.tokens() {
        let name = format!("#{id}");
        let worth = format!("{} ETH", ether(shape.backing_units().into()));
        let formation = shape.formation().name();
        let origins = shape.origin_count;
        let ink = shape.gene.name();
        let records = wallet.stack(id).len();
        let role = if wallet.is_owner_token(id) { "  owner token" } else { "" };
        writeln!(out, "{name:>8}  {worth:>10}  {formation:9}  {origins:>7}  {ink:6}  {records:>7}{role}")?;
    }
    writeln!(out, "{holder} holds {} ETH in {}.", ether(wallet.units()), counted(wallet.shapes.len(), "Shape"))
}
