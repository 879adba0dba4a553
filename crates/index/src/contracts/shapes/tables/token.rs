//! Every id ever issued, as it is now.

use super::{token_history, totals};
use crate::{
    OrderKey,
    store::{Column, Columns, Field, List, Table, Unwinding, fields, names},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::{Denomination, Gene, TokenId};

/// The token's id.
pub const ID: Field<TokenId> = Field::shown("id", "id").unique();

// What can change about a token.
fields! { STATE:
    pub DENOMINATION: Denomination = Field::shown("denomIndex", "denom_index");
    pub BACKING_UNITS: u64 = Field::shown("backingWei", "backing_units").in_units();
    pub ORIGIN_COUNT: u32 = Field::shown("originCount", "origin_count");
    pub COMPOSE_DEPTH: u32 = Field::shown("composeDepth", "compose_depth");
    pub GENE: Gene = Field::shown("inkGene", "ink_gene");
    pub MODULES: Option<Vec<u8>> = Field::shown("modules", "modules");
    pub IS_BLACK: bool = Field::shown("isBlack", "is_black");
    pub LIVE: bool = Field::shown("live", "live");
    pub HOLDER: Address = Field::shown("owner", "holder");
    /// The newest record on its stack.
    pub(crate) RECORD: Option<OrderKey> = Field::hidden("record_key");
    /// The block in which it last changed.
    pub(crate) SINCE: u64 = Field::hidden("since_block");
}

// What is fixed when an id is issued.
fields! { BIRTH:
    pub SEED: B256 = Field::shown("seed", "seed");
    pub MINT_DENOMINATION: Denomination = Field::shown("mintDenomIndex", "mint_denom_index");
    pub MINT_BLOCK: u64 = Field::shown("mintedAtBlock", "minted_at_block");
    pub MINT_TIME: u64 = Field::shown("mintedAt", "minted_at");
    pub MINT_TX_HASH: B256 = Field::shown("mintTxHash", "mint_tx_hash");
    pub SPLIT_FROM: Option<Denomination> = Field::shown("splitFromDenom", "split_from_denom");
    pub SPLIT_ORIGIN: Option<Denomination> = Field::shown("splitOriginDenom", "split_origin_denom");
    pub(crate) SPLIT_PARENT: Option<TokenId> = Field::hidden("split_parent_id");
    pub(crate) SPLIT_CHILD_INDEX: Option<u32> = Field::hidden("split_child_index");
}

pub(crate) const COLUMNS: Columns = &[&[ID.column], STATE, BIRTH];

pub(crate) static TABLE: Table = Table {
    name: "token",
    columns: COLUMNS,
    primary_key: &[ID.column],
    indexes: &[
        // This one also has all that the list of holders sums.
        ("holder", "(holder, id, live, backing_units, origin_count)"),
        ("live", "(id) WHERE live = 1"),
        ("denomination", "(denom_index, id) WHERE live = 1"),
        ("backing", "(backing_units, id) WHERE live = 1"),
        ("birth", "(minted_at_block, id)"),
    ],
    unwinding: Unwinding::FromHistory {
        count: totals::MINTED,
        state: STATE,
        history: &token_history::TABLE,
        since: SINCE,
        until: token_history::UNTIL,
    },
};

/// The tokens, now or as of a block.
pub const LIST: List = List::new("token", COLUMNS, source);

pub(crate) fn source(block: Option<u64>) -> String {
    let Some(block) = block else { return "token".into() };
    let of = |table: &str, group: &[Column]| -> String {
        group.iter().map(|column| format!(", {table}.{}", column.name)).collect()
    };
    format!(
        "(SELECT id, {} FROM token WHERE since_block <= {block} UNION ALL \
         SELECT past.id{}{} FROM token_history past JOIN token ON token.id = past.id \
         WHERE past.since_block <= {block} AND past.until_block > {block}) token",
        names(STATE.iter().chain(BIRTH)),
        of("past", STATE),
        of("token", BIRTH),
    )
}
