//! What waits to be collected, in words and in JSON.

use super::{Contracts, auctions, ids_json, wei_json, worth};
use anyhow::Result;
use serde_json::{Value as Json, json};
use shapes_plan::custody::{Due, DueKind};
use shapes_protocol::Ladder;
use shapes_wallet::{Client, CustodianKind, InCustody};

/// What is owed, and why.
pub(crate) fn in_words(due: &Due, ladder: Ladder) -> String {
    let cards = worth(due.units, due.shapes.len(), ladder);
    let lot = |lot| auctions::lot_in_words(&lot, Some(due.units), ladder);
    let what = match due.kind {
        DueKind::Claim(pack) => format!("{cards}, left in the unsealed pack {pack}"),
        DueKind::Outbid(auction) => format!("{cards}, outbid in auction {auction}"),
        DueKind::Proceeds(auction) => format!("{cards}, the proceeds of auction {auction}"),
        DueKind::WonLot(auction, won) => format!("{}, won in auction {auction}", lot(won)),
        DueKind::UnsoldLot(auction, unsold) => format!("{}, unsold in auction {auction}", lot(unsold)),
    };
    if due.needs_settling { what + " once that is settled" } else { what }
}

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
