//! A Shape as the SDK knows it, and the version that names its picture.

use super::parameters;
use crate::failure::Failure;
use alloy_primitives::hex;
use serde_json::{Value, json};
use shapes_index::{
    shapes::{Activity, TokenState, tables::activity},
    store::{Direction, Filter, ListQuery, Snapshot},
};

/// Whatever changes a picture has a row of activity that names the Shape, and no such row is ever left out. So a version
/// has one picture for as long as its block stays.
pub(super) struct Version {
    /// The order key of the newest activity that names the Shape, or 0.
    pub(super) number: u64,
    /// That activity's block, or without one the block that issued the Shape, and so gave it its seed.
    pub(super) block: u64,
    /// The picture's path.
    pub(super) path: String,
}

impl Version {
    pub(super) fn of(snapshot: &mut Snapshot, token: &TokenState) -> Result<Self, Failure> {
        let newest = newest_activity(snapshot, activity::TOKEN_IDS.has(token.id))?;
        let (number, block) = newest.map_or((0, token.birth.block), |row| (row.order_key.0, row.block));
        let path = format!("/v1/{}/shape/{}/{number}.svg", snapshot.deployment().chain_id, token.id);
        Ok(Self { number, block, path })
    }
}

pub(super) fn newest_activity(snapshot: &mut Snapshot, filter: Filter) -> Result<Option<Activity>, Failure> {
    let newest = ListQuery {
        filter,
        order_by: Some(activity::ORDER_KEY.column),
        direction: Direction::Descending,
        limit: Some(1),
        ..ListQuery::default()
    };
    Ok(snapshot.list(&newest)?.rows.pop())
}

pub(super) fn find(snapshot: &mut Snapshot, id: &str) -> Result<TokenState, Failure> {
    let token = parameters::id(id)?.map(|id| snapshot.token(id, None)).transpose()?.flatten();
    token.ok_or_else(|| Failure::not_found("no Shape with this id has been issued"))
}

pub(super) fn describe(snapshot: &mut Snapshot, token: &TokenState, origin: &str) -> Result<Value, Failure> {
    let version = Version::of(snapshot, token)?;
    let deployment = snapshot.deployment();
    let shape = &token.shape;
    let modules = Some(shape.stored_bytes()).filter(|bytes| !bytes.is_empty());
    Ok(json!({
        "chainId": deployment.chain_id,
        "id": token.id.to_string(),
        "seed": shape.seed,
        "denomIndex": shape.denomination.index(),
        "denomination": deployment.ladder.label(shape.denomination),
        "backingWei": deployment.ladder.units_to_wei(shape.backing_units().into()).to_string(),
        "originCount": shape.origin_count,
        "composeDepth": token.depth,
        "inkGene": shape.gene.index(),
        "modules": modules.map(hex::encode_prefixed),
        "isBlack": shape.is_black,
        "live": token.live,
        "owner": format!("{:#x}", token.holder),
        "version": version.number.to_string(),
        "artUrl": format!("{origin}{}", version.path),
    }))
}
