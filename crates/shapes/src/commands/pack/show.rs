use crate::wallet::{
    NodeFlags, cards,
    custody::{ids, packs, place_json},
};
use anyhow::Result;
use serde_json::json;
use shapes_plan::custody::PackHolder;
use shapes_wallet::CustodianKind;
use std::io::{self, Write};

/// Show a pack: whose it is, and its cards
#[derive(Debug, clap::Args)]
pub(super) struct Arguments {
    /// The pack
    pack: String,

    /// Write it as JSON, with every Shape
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    node: NodeFlags,
}

impl Arguments {
    pub(super) fn run(self) -> Result<()> {
        let id = ids::pack(&self.pack)?;
        let client = self.node.connect()?;
        let contracts = self.node.contracts(&client)?;
        let pack = client.pack(contracts.chosen(&client, CustodianKind::Packs)?, id)?;
        let tokens = client.live_tokens(&pack.shapes)?;
        let creator = client.creator_of(&pack)?;
        let in_custody = match pack.holder {
            PackHolder::Owner(owner) => contracts.place_of_pack(&client, pack.contract, id, owner)?.zip(Some(owner)),
            _ => None,
        };
        if self.json {
            let mut json = packs::to_json(&pack, client.ladder);
            json["creator"] = json!(creator);
            json["custody"] = json!(in_custody.map(|(place, owner)| place_json(place, owner)));
            json["shapes"] = tokens.iter().map(|token| cards::to_json(token, client.ladder)).collect();
            return Ok(writeln!(io::stdout(), "{json}")?);
        }
        let mut text =
            format!("{}\n\n{}", packs::summary(&pack, client.ladder), cards::gallery(&tokens, client.ladder));
        text += &match pack.holder {
            PackHolder::Owner(owner) => format!("Holder   {owner}\n"),
            PackHolder::Claimant(claimant) => format!("It is unsealed, and {claimant} may claim these Shapes.\n"),
            PackHolder::Nobody => "It is gone: it was opened, redeemed or merged into another.\n".into(),
        };
        text.extend(creator.map(|creator| format!("Creator  {creator}\n")));
        text.extend(in_custody.map(|(place, _)| format!("It is {place}.\n")));
        Ok(write!(io::stdout(), "{text}")?)
    }
}
