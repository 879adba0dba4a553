//! Packs in words, and in JSON.

use super::{ids_json, wei_json, worth};
use serde_json::{Value as Json, json};
use shapes_plan::custody::{Pack, PackHolder};
use shapes_protocol::Ladder;

/// `Pack 3 of 0x… holds 0.37 ETH in 6 Shapes.`
pub(crate) fn summary(pack: &Pack, ladder: Ladder) -> String {
    format!("Pack {} of {} holds {}.", pack.id, pack.contract, worth(pack.units, pack.shapes.len(), ladder))
}

pub(crate) fn to_json(pack: &Pack, ladder: Ladder) -> Json {
    let (state, owner, claimant) = match pack.holder {
        PackHolder::Owner(owner) => ("sealed", Some(owner), None),
        PackHolder::Claimant(claimant) => ("unsealed", None, Some(claimant)),
        PackHolder::Nobody => ("gone", None, None),
    };
    json!({
        "contract": pack.contract,
        "packId": pack.id.to_string(),
        "state": state,
        "owner": owner,
        "claimant": claimant,
        "shapeIds": ids_json(&pack.shapes),
        "backingWei": wei_json(pack.units, ladder),
    })
}
