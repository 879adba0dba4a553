//! Lineage: one row for each input or child of a compose, decompose or split.

use super::totals;
use crate::{
    shapes::EdgeKind,
    store::{Field, List, Table, Unwinding, fields},
};
use alloy_primitives::B256;
use shapes_protocol::{Denomination, TokenId};

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique();
    /// The edge's place among all edges.
    pub(crate) SEQUENCE: u64 = Field::hidden("sequence");
    pub KIND: EdgeKind = Field::shown("kind", "kind");
    pub PARENT: TokenId = Field::shown("parentId", "parent_id");
    pub CHILD: TokenId = Field::shown("childId", "child_id");
    pub CHILD_SEED: B256 = Field::shown("childSeed", "child_seed");
    pub PARENT_DENOMINATION: Denomination = Field::shown("parentDenomIndex", "parent_denom_index");
    pub CHILD_MINT_DENOMINATION: Denomination = Field::shown("childMintDenomIndex", "child_mint_denom_index");
    pub BLOCK: u64 = Field::shown("block", "block_number");
    pub LOG_INDEX: u32 = Field::shown("logIndex", "log_index");
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash");
}

pub(crate) static TABLE: Table = Table {
    name: "lineage_edge",
    columns: &[COLUMNS],
    primary_key: &[SEQUENCE.column],
    indexes: &[("id", "(id)"), ("parent", "(parent_id, sequence)"), ("child", "(child_id, sequence)")],
    unwinding: Unwinding::ByCount(totals::EDGES),
};

/// The edges.
pub const LIST: List = List::new("lineageEdge", &[COLUMNS], |_| TABLE.name.into());
