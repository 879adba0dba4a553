//! Lineage: one row for each input or child of a compose, decompose or split.

use super::totals;
use crate::{
    shapes::EdgeKind,
    store::{Field, Lead, List, Table, Unwinding, View, fields},
};
use alloy_primitives::B256;
use shapes_protocol::{Denomination, TokenId};

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique().led_by(Lead::Hash("tx_hash"));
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

/// The child's place among those that the log names.
const POSITION: Field<u64> = Field::hidden("child_position");

pub(crate) static TABLE: Table = Table {
    name: "stored_edge",
    columns: &[&[POSITION.column], COLUMNS.split_at(1).1],
    primary_key: &[SEQUENCE.column],
    indexes: &[
        ("transaction", "(tx_hash)"),
        // A lineage follows either a token's inputs or its children, and passes over the others here.
        ("parent", "(parent_id, (kind = 'continuation'), sequence)"),
        ("child", "(child_id, sequence)"),
    ],
    unwinding: Unwinding::ByCount(totals::EDGES),
};

pub(crate) static VIEW: View = View {
    name: "lineage_edge",
    select: "\
SELECT CAST('0x' || lower(hex(tx_hash)) || '-' || log_index || '-' || child_position AS TEXT) AS id, sequence, kind,
    parent_id, child_id, child_seed, parent_denom_index, child_mint_denom_index, block_number, log_index, block_time,
    tx_hash FROM stored_edge",
};

/// The edges.
pub const LIST: List = List::new("lineageEdge", &[COLUMNS], |_| VIEW.name.into());
