//! What waits to be collected, in words and in JSON.

use super::{Contracts, auctions, ids_json, wei_json};
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_plan::custody::{Due, DueKind};
use shapes_protocol::Ladder;
use shapes_wallet::{Client, CustodianKind, InCustody};

pub(crate) use shapes_plan::custody::due_in_words as in_words;

/// The command that fetches this alone.
pub(crate) fn command(due: &Due, contracts: &Contracts, client: &Client) -> Result<String> {
    let (command, kind) = match due.kind {
        DueKind::Claim(pack) => (format!("pack claim {pack}"), CustodianKind::Packs),
        DueKind::Outbid(id) | DueKind::Proceeds(id) | DueKind::WonLot(id, _) | DueKind::UnsoldLot(id, _) => {
            (format!("auction collect {id}"), CustodianKind::House)
        }
    };
    Ok(format!("shapes {command}{}", contracts.flag_if_needed(client, kind, due.custodian)?))
}

pub(crate) fn to_json(due: &Due, command: &str, ladder: Ladder) -> Json {
    let (kind, pack) = match due.kind {
        DueKind::Claim(pack) => ("claim", Some(pack)),
        DueKind::Outbid(_) => ("outbid", None),
        DueKind::Proceeds(_) => ("proceeds", None),
        DueKind::WonLot(..) => ("wonLot", None),
        DueKind::UnsoldLot(..) => ("unsoldLot", None),
    };
    json!({
        "kind": kind,
        "contract": due.custodian,
        "packId": pack.map(|id| id.to_string()),
        "auctionId": due.kind.auction().map(|id| id.to_string()),
        "lot": due.kind.lot().as_ref().map(auctions::lot_json),
        "shapeIds": ids_json(&due.shapes),
        "backingWei": wei_json(due.units, ladder),
        "needsSettling": due.needs_settling,
        "command": command,
        "warnings": auctions::warnings_json(due.kind.lot()),
    })
}

pub(crate) fn warn_of_unread(in_custody: &InCustody) {
    for (contract, cause) in &in_custody.unread {
        tracing::warn!("what {contract} holds for this account is left out, since it cannot be read: {cause}");
    }
}
