use super::tables::pack;
use crate::{
    Result,
    custody::{
        Custodian,
        tables::{held_shape, row_id},
    },
    store::{FromRow, List, Row, Snapshot, Value, values},
};
use alloy_primitives::Address;
use shapes_protocol::TokenId;

/// One pack: live, a claim, or gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pack {
    /// Its contract.
    pub contract: Address,
    /// Its id there.
    pub id: u64,
    /// Who made it.
    pub creator: Address,
    /// Its owner, while it is live.
    pub owner: Option<Address>,
    /// Whom its Shapes wait for, once it is unsealed and while any remain.
    pub claimant: Option<Address>,
    /// The backing of its Shapes.
    pub backing_units: u64,
    /// How many Shapes it has.
    pub shape_count: u32,
    /// The pack that took its Shapes.
    pub merged_into: Option<u64>,
    /// The block that made it.
    pub created_block: u64,
    /// When it was made.
    pub created_at: u64,
    /// The last block in which it changed hands, was unsealed or was claimed from.
    pub(super) moved_block: u64,
}

impl Pack {
    /// What `valueOf` gives, or zero unless it is live.
    pub fn value_units(&self) -> u64 {
        self.owner.map_or(0, |_| self.backing_units)
    }

    pub(super) fn version(&self, custodian: &Custodian, block: u64) -> [Value; 15] {
        values![
            row_id(self.contract, self.id),
            self.contract,
            self.id,
            self.creator,
            self.owner,
            self.claimant,
            self.value_units(),
            self.backing_units,
            self.shape_count,
            self.merged_into,
            self.created_block,
            self.created_at,
            block,
            self.moved_block,
            custodian.is_primary,
        ]
    }
}

impl FromRow for Pack {
    const LIST: &'static List = &pack::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            contract: row.get(pack::CONTRACT)?,
            id: row.get(pack::PACK_ID)?,
            creator: row.get(pack::CREATOR)?,
            owner: row.get(pack::OWNER)?,
            claimant: row.get(pack::CLAIMANT)?,
            backing_units: row.get(pack::BACKING_UNITS)?,
            shape_count: row.get(pack::SHAPE_COUNT)?,
            merged_into: row.get(pack::MERGED_INTO)?,
            created_block: row.get(pack::CREATED_BLOCK)?,
            created_at: row.get(pack::CREATED_TIME)?,
            moved_block: row.get(pack::MOVED_BLOCK)?,
        })
    }
}

impl Snapshot {
    /// What `contentsOf` gives for a pack that was read at this block.
    pub fn pack_contents(&mut self, pack: &Pack, block: Option<u64>) -> Result<Vec<TokenId>> {
        if pack.shape_count == 0 {
            return Ok(Vec::new());
        }
        let held = held_shape::of_holding(self.db()?, pack.contract, pack.id, block)?;
        Ok(held.into_iter().map(|(id, _)| id.into()).collect())
    }
}
