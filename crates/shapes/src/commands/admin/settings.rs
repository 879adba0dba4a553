//! The contract's settings, as they are now.

use alloy_primitives::Address;
use anyhow::Result;
use serde::Serialize;
use serde_json::json;
use shapes_plan::amount::ether;
use shapes_protocol::abi::{IShapeCollection as Collection, IShapes as I};
use shapes_wallet::Client;
use std::io::{self, Write};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Text {
    pub(super) name_prefix: String,
    pub(super) description: String,
    pub(super) owner_token_description: String,
}

impl Text {
    pub(super) fn read(client: &Client, collection: Address) -> Result<Self> {
        Ok(Self {
            name_prefix: client.view_at(collection, Collection::tokenNamePrefixCall)?,
            description: client.view_at(collection, Collection::descriptionCall)?,
            owner_token_description: client.view_at(collection, Collection::ownerTokenDescriptionCall)?,
        })
    }
}

fn if_set(address: Address) -> Option<Address> {
    Some(address).filter(|address| !address.is_zero())
}

fn shown(address: Address, is_locked: bool) -> String {
    let address = if_set(address).map_or_else(|| "none".into(), |address| address.to_string());
    if is_locked { format!("{address}, locked") } else { address }
}

pub(super) fn show(client: &Client, is_json: bool) -> Result<()> {
    let admin = client.view(I::adminCall)?;
    let mint_fee = client.view(I::mintFeeCall)?;
    let recipient = client.view(I::feeRecipientCall)?;
    let owed = client.view(I::feesOwedToCall { recipient })?;
    let positions = client.view(I::positionsCall)?;
    let market = client.view(I::marketCall)?;
    let renderer = client.view(I::rendererCall)?;
    let collection = client.view(I::collectionCall)?;
    let is_locked = client.view(I::presentationLockedCall)?;
    let text = if_set(collection).map(|collection| Text::read(client, collection)).transpose()?;
    let mut out = io::stdout().lock();
    if is_json {
        let json = json!({
            "admin": if_set(admin),
            "mintFeeWei": mint_fee.to_string(),
            "feeRecipient": recipient,
            "feesOwedWei": owed.to_string(),
            "positions": { "target": if_set(positions.target), "locked": positions.locked },
            "market": { "target": if_set(market.target), "locked": market.locked },
            "renderer": renderer,
            "collection": if_set(collection),
            "presentationLocked": is_locked,
            "text": text,
        });
        return Ok(writeln!(out, "{json}")?);
    }
    let mut rows = vec![
        ("Admin", shown(admin, false)),
        ("Mint fee", format!("{} ETH", ether(mint_fee))),
        ("Fee recipient", format!("{recipient}, owed {} ETH", ether(owed))),
        ("Positions", shown(positions.target, positions.locked)),
        ("Market", shown(market.target, market.locked)),
        ("Renderer", shown(renderer, is_locked)),
        ("Collection", shown(collection, is_locked)),
    ];
    // Quoting escapes whatever a terminal would act on.
    if let Some(text) = text {
        rows.push(("Name prefix", format!("{:?}", text.name_prefix)));
        rows.push(("Description", format!("{:?}", text.description)));
        rows.push(("Owner token", format!("{:?}", text.owner_token_description)));
    }
    for (name, value) in rows {
        writeln!(out, "{name:15}{value}")?;
    }
    Ok(())
}
