//! A view of the primary contract's packs, as the protocol's own indexer has them.

use super::pack;
use crate::{
    custody::{CustodianKind, guard_primary},
    store::{Field, List, fields},
};
use alloy_primitives::Address;

fields! { COLUMNS:
    ID: u64 = Field::shown("id", "id").unique();
    CONTRACT: Address = Field::shown("contractAddress", "contract");
    OWNER: Option<Address> = Field::shown("owner", "owner");
    CLAIMANT: Option<Address> = Field::shown("claimant", "claimant");
    REMAINING: u64 = Field::shown("remainingCount", "remaining_count");
    MOVED_BLOCK: u64 = Field::shown("updatedAtBlock", "moved_at_block");
}

/// One row for each pack.
pub const LIST: List = List::new("packHolding", &[COLUMNS], source)
    .guarded_by(|snapshot, _| guard_primary(snapshot, CustodianKind::Packs));

fn source(_block: Option<u64>) -> String {
    format!(
        "(SELECT pack_id AS id, contract, owner, claimant, moved_at_block, \
         CASE WHEN claimant IS NULL THEN 0 ELSE shape_count END AS remaining_count \
         FROM {} WHERE is_primary = 1) pack_holding",
        pack::source(None)
    )
}
