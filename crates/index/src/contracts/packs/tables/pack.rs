//! Every pack ever made, in versions. Its Shapes are in `held_shape`.

use crate::{
    custody::{CustodianKind, guard_kind},
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::Address;

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique().in_lower_case();
    pub CONTRACT: Address = Field::shown("contract", "contract");
    pub PACK_ID: u64 = Field::shown("packId", "pack_id");
    pub CREATOR: Address = Field::shown("creator", "creator");
    pub OWNER: Option<Address> = Field::shown("owner", "owner");
    pub CLAIMANT: Option<Address> = Field::shown("claimant", "claimant");
    /// Zero unless it is live.
    pub VALUE_UNITS: u64 = Field::shown("valueWei", "value_units").in_units();
    /// Of its Shapes, also while it is a claim.
    pub BACKING_UNITS: u64 = Field::shown("backingWei", "backing_units").in_units();
    pub SHAPE_COUNT: u32 = Field::shown("shapeCount", "shape_count");
    pub MERGED_INTO: Option<u64> = Field::shown("mergedInto", "merged_into");
    pub CREATED_BLOCK: u64 = Field::shown("createdAtBlock", "created_at_block");
    pub CREATED_TIME: u64 = Field::shown("createdAt", "created_at");
    pub SINCE: u64 = Field::shown("updatedAtBlock", "since_block");
    /// The last block in which it changed hands, was unsealed or was claimed from.
    pub(crate) MOVED_BLOCK: u64 = Field::hidden("moved_at_block");
    IS_PRIMARY: bool = Field::hidden("is_primary");
}

pub(crate) static TABLE: Table = Table {
    name: "pack",
    columns: &[COLUMNS],
    primary_key: &[ID.column, SINCE.column],
    indexes: &[
        ("number", "(pack_id)"),
        ("owner", "(owner) WHERE owner IS NOT NULL"),
        ("claimant", "(claimant) WHERE claimant IS NOT NULL"),
        ("block", "(since_block)"),
    ],
    unwinding: Unwinding::ByBlock(SINCE),
};

/// The packs of every followed contract, now or as of a block.
pub const LIST: List = List::new("pack", &[COLUMNS], source)
    .guarded_by(|snapshot, query| guard_kind(snapshot, query, Some(CustodianKind::Packs)));

pub(crate) fn source(block: Option<u64>) -> String {
    format!("{} pack", TABLE.versions_at(block))
}
