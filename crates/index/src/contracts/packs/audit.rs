//! What the index claims of a packs contract.

use super::{Pack, tables::pack};
use crate::{
    Result,
    custody::{
        CustodianKind,
        audit::{Holding, Selection},
        tables::held_shape,
    },
    shapes::audit::Claims,
    store::{FromRow, sql::Connection, values},
};
use alloy_primitives::{Address, U256};
use shapes_protocol::abi::IShapePacks as I;

pub(crate) fn add_totals(db: &mut dyn Connection, claims: &mut Claims, contract: Address, block: u64) -> Result<()> {
    let holding = Holding { kind: CustodianKind::Packs, contract, id: None };
    let mut count = |what: &str| -> Result<u64> {
        let sql = format!("SELECT count({what}) FROM {} WHERE contract = ?1", pack::source(Some(block)));
        Ok(db.scalar(&sql, &values![contract])?.unwrap_or(0))
    };
    claims.add_count(holding, "totalMinted", count("*")?, I::totalMintedCall);
    claims.add_count(holding, "totalSupply", count("owner")?, I::totalSupplyCall);
    Ok(())
}

pub(crate) fn add(db: &mut dyn Connection, claims: &mut Claims, selection: Selection) -> Result<Vec<u64>> {
    let Selection { contract, block, first_id, count, has_finished } = selection;
    let unfinished = if has_finished { "" } else { "AND shape_count > 0" };
    let source = pack::source(Some(block));
    let from =
        format!("{source} WHERE contract = ?1 AND pack_id >= ?2 {unfinished} ORDER BY pack_id LIMIT {}", count + 1);
    let rows = db.select(pack::TABLE.columns, &from, &values![contract, first_id])?;
    let packs: Vec<Pack> = rows.iter().map(Pack::from_row).collect::<Result<_>>()?;
    for pack in packs.iter().take(count) {
        let holding = Holding { kind: CustodianKind::Packs, contract, id: Some(pack.id) };
        let id = U256::from(pack.id);
        let held = held_shape::of_holding(db, contract, pack.id, Some(block))?;
        let contents = held.iter().map(|(id, _)| U256::from(id.0)).collect();
        let value = pack.owner.map(|_| claims.deployment.ladder.units_to_wei(pack.backing_units));
        claims.add_view(holding, "owner", pack.owner, I::ownerOfCall { tokenId: id });
        claims.add_view(holding, "claimant", Some(pack.claimant.unwrap_or_default()), I::claimantOfCall { packId: id });
        claims.add_view(holding, "creator", Some(pack.creator), I::creatorOfCall { packId: id });
        claims.add_view(holding, "shapeIds", Some(contents), I::contentsOfCall { packId: id });
        claims.add_view(holding, "valueWei", value, I::valueOfCall { packId: id });
    }
    Ok(packs.iter().map(|pack| pack.id).collect())
}
