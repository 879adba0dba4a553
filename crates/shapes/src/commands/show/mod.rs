mod fate;

use crate::wallet::{AsOfFlags, ChainView, NodeFlags, cards, custody::place_json};
use alloy_primitives::Address;
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_plan::{Wallet, ids, words::counted};
use shapes_protocol::{ComposeRecord, Denomination, Ladder, Token, TokenId, abi::IShapes::splitOriginOfReturn, art};
use shapes_wallet::{Place, ShapeDetails};
use std::io::{self, Write};

/// A longer list of inputs, or a longer tree, is cut short.
const INPUTS_SHOWN: usize = 10;
const LINES_SHOWN: usize = 200;
/// An ancestry of more generations is shown as the nearest few and the root.
const LONGEST_UNFOLDED_ANCESTRY: usize = 10;
const NEAREST_ANCESTORS_SHOWN: usize = 5;
/// JSON readers limit nesting, and a line of splits can be any length.
const ANCESTORS_IN_JSON: usize = 32;

/// Show a Shape: its card, its state and where it came from, or what became of it
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The Shape
    id: String,

    /// Write it as JSON, with every record
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    as_of: AsOfFlags,

    #[command(flatten)]
    node: NodeFlags,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let id = ids::one(&self.id)?;
        let client = self.node.connect()?;
        let (contracts, index) = (self.node.contracts(&client)?, self.node.index());
        let view = self.as_of.view(&client, &contracts, index.as_ref())?;
        let Some(details) = view.details(id)? else { return Err(fate::report(&view, id, self.json)?) };
        let places = Places::read(&view, id, details.holder)?;
        view.confirm()?;
        let token = details.wallet.token(id)?;
        if self.json {
            let mut json = to_json(&token, &details, places);
            json["asOf"] = view.to_json();
            return Ok(writeln!(io::stdout(), "{json}")?);
        }
        Ok(writeln!(io::stdout(), "{}{}", view.heading(), to_text(&token, &details, places)?)?)
    }
}

/// Where a Shape is in custody, and where its pack is in turn. Each place comes with its contract.
#[derive(Clone, Copy)]
struct Places {
    of_shape: Option<(Place, Address)>,
    of_pack: Option<(Place, Address)>,
}

impl Places {
    fn read(view: &ChainView, id: TokenId, holder: Address) -> Result<Self> {
        let place = view.place_of_shape(id, holder)?;
        let of_pack = match place {
            Some(Place::Pack(pack, owner)) => view.place_of_pack(holder, pack, owner)?.zip(Some(owner)),
            _ => None,
        };
        Ok(Self { of_shape: place.zip(Some(holder)), of_pack })
    }
}

fn to_text(token: &Token, ShapeDetails { holder, wallet, ancestry }: &ShapeDetails, places: Places) -> Result<String> {
    let role = if wallet.is_owner_token(token.id) { ", the owner token" } else { "" };
    let mut lines = vec![format!("Shape #{}{role}\n", token.id)];
    lines.extend(art::unicode_card(&token.shape.effective_modules()).lines().map(|row| format!("  {row}")));
    lines.push(format!(
        "\n{}\nHolder  {holder}\nSeed    {}",
        cards::traits(&token.shape, wallet.ladder),
        token.shape.seed
    ));
    lines.extend(places.of_shape.map(|(place, _)| format!("It is {place}.")));
    lines.extend(places.of_pack.map(|(place, _)| format!("That pack is {place}.")));
    let mut stack = Vec::new();
    write_stack(&mut stack, wallet, token.id, "");
    if !stack.is_empty() {
        let is_cut = stack.len() > LINES_SHOWN;
        lines.push("\nCompose stack, newest first".into());
        lines.extend(stack.into_iter().take(LINES_SHOWN));
        if is_cut {
            lines.push("…; --json has it all".into());
        }
    }
    if !ancestry.is_empty() {
        lines.push("\nSplit origin".into());
    }
    lines.extend(ancestry_lines(ancestry, wallet.ladder)?);
    Ok(lines.join("\n"))
}

/// A line for each generation, nearest first. The middle of a long ancestry is folded into one line.
fn ancestry_lines(ancestry: &[splitOriginOfReturn], ladder: Ladder) -> Result<Vec<String>> {
    let describe = |origin: &splitOriginOfReturn| -> Result<String> {
        let parent = ladder.label(Denomination::from_index(origin.parentDenomIndex)?);
        Ok(format!("child {} of #{}, {parent}", origin.childIndex, origin.parentId))
    };
    let mut lines = Vec::new();
    if ancestry.len() <= LONGEST_UNFOLDED_ANCESTRY {
        for origin in ancestry {
            lines.push(describe(origin)?);
        }
    } else {
        for origin in &ancestry[..NEAREST_ANCESTORS_SHOWN] {
            lines.push(describe(origin)?);
        }
        let root = ancestry.len() - 1;
        lines.push(format!("… {}", counted(root - NEAREST_ANCESTORS_SHOWN, "more generation")));
        lines.push(describe(&ancestry[root])?);
    }
    Ok(lines.iter().enumerate().map(|(depth, line)| format!("{}└─ {line}", "   ".repeat(depth))).collect())
}

/// Adds a Shape's records as a tree, and stops soon after the tree has more lines than are shown.
fn write_stack(lines: &mut Vec<String>, wallet: &Wallet, id: TokenId, indent: &str) {
    let branch = |is_last| if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
    for (depth, record) in wallet.stack(id).iter().enumerate().rev() {
        if lines.len() > LINES_SHOWN {
            return;
        }
        let (twig, trunk) = branch(depth == 0);
        lines.push(format!("{indent}{twig}#{id} was {}, and absorbed", cards::traits(&record.survivor, wallet.ladder)));
        for (place, input) in record.inputs.iter().enumerate().take(INPUTS_SHOWN) {
            let (twig, below) = branch(place + 1 == record.inputs.len());
            lines.push(format!("{indent}{trunk}{twig}#{} {}", input.id, cards::traits(&input.shape, wallet.ladder)));
            write_stack(lines, wallet, input.id, &format!("{indent}{trunk}{below}"));
        }
        if record.inputs.len() > INPUTS_SHOWN {
            lines.push(format!("{indent}{trunk}└─ and {} more", record.inputs.len() - INPUTS_SHOWN));
        }
    }
}

fn with_records(token: &Token, wallet: &Wallet) -> Json {
    let record = |record: &ComposeRecord| {
        json!({
            "survivor": cards::to_json(&Token::new(token.id, record.survivor), wallet.ladder),
            "ownerTokenFrom": record.owner_token_from.map(|id| id.to_string()),
            "inputs": record.inputs.iter().map(|input| with_records(input, wallet)).collect::<Vec<_>>(),
        })
    };
    let mut json = cards::to_json(token, wallet.ladder);
    json["composeDepth"] = wallet.stack(token.id).len().into();
    json["composeRecords"] = wallet.stack(token.id).iter().map(record).collect();
    json
}

fn to_json(token: &Token, ShapeDetails { holder, wallet, ancestry }: &ShapeDetails, places: Places) -> Json {
    let origin = |above: Json, origin: &splitOriginOfReturn| {
        json!({
            "parentId": origin.parentId.to_string(), "parentSeed": origin.parentSeed, "parentDenomIndex": origin.parentDenomIndex,
            "originDenomIndex": origin.originDenomIndex, "parentInkGene": origin.parentInkGene, "parentModules": origin.parentModules,
            "childIndex": origin.childIndex.saturating_to::<u64>(), "splitOrigin": above,
        })
    };
    let mut json = with_records(token, wallet);
    json["live"] = true.into();
    json["fate"] = Json::Null;
    json["owner"] = json!(holder);
    for (field, place) in [("custody", places.of_shape), ("packCustody", places.of_pack)] {
        json[field] = json!(place.map(|(place, contract)| place_json(place, contract)));
    }
    json["isOwnerToken"] = wallet.is_owner_token(token.id).into();
    json["splitOrigin"] = ancestry.iter().take(ANCESTORS_IN_JSON).rev().fold(Json::Null, origin);
    json
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::{B256, Bytes, U256};

    fn ancestry_of(generations: u64) -> Vec<String> {
        let origin = |parent: u64| splitOriginOfReturn {
            parentSeed: B256::ZERO,
            parentId: U256::from(parent),
            parentDenomIndex: 1,
            originDenomIndex: 1,
            parentInkGene: 0,
            parentModules: Bytes::new(),
            childIndex: U256::ZERO,
        };
        let ancestry: Vec<_> = (1..=generations).rev().map(origin).collect();
        ancestry_lines(&ancestry, Ladder::MAINNET).unwrap()
    }

    #[test]
    fn only_a_long_ancestry_is_folded() {
        assert_eq!(ancestry_of(10).len(), 10);
        assert_eq!(
            ancestry_of(12_000)[4..],
            [
                "            └─ child 0 of #11996, 0.05 ETH",
                "               └─ … 11,994 more generations",
                "                  └─ child 0 of #1, 0.05 ETH",
            ]
        );
    }
}
