//! Every id ever issued, as it is now.

use super::{token_history, totals};
use crate::{
    OrderKey,
    store::{Column, Columns, Field, List, Table, Unwinding, fields, names},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::{Denomination, Formation, Gene, Shape, TokenId};
use shapes_rpc::MAX_BLOCK;
use std::sync::LazyLock;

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

const FORMATIONS: [&str; 5] = {
    use Formation::*;
    [Fragment.name(), Direct.name(), Composed.name(), Complete.name(), Black.name()]
};
const INKS: [&str; Gene::ALL.len()] = {
    use Gene::*;
    [Void.name(), Faint.name(), Sparse.name(), Murk.name(), Dense.name(), Rich.name(), Solid.name()]
};

// What follows from the state. Only the list has these.
fields! { DERIVED:
    pub FORMATION: String = Field::shown("formation", "formation").one_of(&FORMATIONS);
    pub INK: String = Field::shown("ink", "ink").one_of(&INKS);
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
pub const LIST: List = List::new("token", &[&[ID.column], STATE, BIRTH, DERIVED], with_derived);

fn with_derived(block: Option<u64>) -> String {
    static DERIVATIONS: LazyLock<String> = LazyLock::new(|| {
        let inks = Gene::ALL.map(|gene| format!("WHEN {} THEN '{}' ", gene.index(), gene.name())).concat();
        format!("{} AS formation, CASE ink_gene {inks}END AS ink", formation_in_sql())
    });
    format!("(SELECT token.*, {} FROM {}) token", *DERIVATIONS, source(block))
}

/// The protocol's rule is asked for the name at each count of origins at which that can change.
fn formation_in_sql() -> String {
    let of_rung = |rung: Denomination| {
        let name = |origin_count| Shape { origin_count, ..Shape::minted(B256::ZERO, rung) }.formation().name();
        let cases = [0, 1, rung.units()].map(|origins| format!("WHEN {origins} THEN '{}' ", name(origins))).concat();
        format!("WHEN denom_index = {} THEN CASE origin_count {cases}ELSE '{}' END ", rung.index(), name(2))
    };
    format!("CASE WHEN is_black = 1 THEN '{}' {}END", Formation::Black.name(), Denomination::ALL.map(of_rung).concat())
}

pub(crate) fn source(block: Option<u64>) -> String {
    let Some(block) = block else { return "token".into() };
    let of = |table: &str, group: &[Column]| -> String {
        group.iter().map(|column| format!(", {table}.{}", column.name)).collect()
    };
    // The upper bound is always met. Without it SQLite reads all history in the order of ids to spare a sort.
    format!(
        "(SELECT id, {} FROM token WHERE since_block <= {block} UNION ALL \
         SELECT past.id{}{} FROM token_history past JOIN token ON token.id = past.id \
         WHERE past.since_block <= {block} AND past.until_block > {block} AND past.until_block <= {MAX_BLOCK}) token",
        names(STATE.iter().chain(BIRTH)),
        of("past", STATE),
        of("token", BIRTH),
    )
}
