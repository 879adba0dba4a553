//! Every table. A change to a stored column needs a new format version and a migration.

use super::{
    Column,
    Kind::{BigInt, Boolean, Hex, Ids, Int, Text, Wei},
    Table,
};

const ID: &[Column] = &[Column::new("id", "id", BigInt).unique()];
const TEXT_ID: &[Column] = &[Column::new("id", "id", Text).unique()];

/// What can change about a token.
pub(super) const TOKEN_STATE: &[Column] = &[
    Column::new("denomIndex", "denom_index", Int),
    Column::new("backingWei", "backing_units", Wei),
    Column::new("originCount", "origin_count", Int),
    Column::new("composeDepth", "compose_depth", Int),
    Column::new("inkGene", "ink_gene", Int),
    Column::new("modules", "modules", Hex).nullable(),
    Column::new("isBlack", "is_black", Boolean),
    Column::new("live", "live", Boolean),
    Column::new("owner", "holder", Hex),
    Column::hidden("record_key", BigInt).nullable(),
    Column::hidden("since_block", BigInt),
];

/// What cannot.
pub(super) const TOKEN_BIRTH: &[Column] = &[
    Column::new("seed", "seed", Hex),
    Column::new("mintDenomIndex", "mint_denom_index", Int),
    Column::new("mintedAtBlock", "minted_at_block", BigInt),
    Column::new("mintedAt", "minted_at", BigInt),
    Column::new("mintTxHash", "mint_tx_hash", Hex),
    Column::new("splitFromDenom", "split_from_denom", Int).nullable(),
    Column::new("splitOriginDenom", "split_origin_denom", Int).nullable(),
    Column::hidden("split_parent_id", BigInt).nullable(),
    Column::hidden("split_child_index", Int).nullable(),
];

/// Every id ever issued, as it is now.
pub static TOKEN: Table = Table {
    type_name: "token",
    indexes: &[
        // It also holds all that the list of holders sums.
        ("holder", "(holder, id, live, backing_units, origin_count)"),
        ("live", "(id) WHERE live = 1"),
        ("denomination", "(denom_index, id) WHERE live = 1"),
        ("backing", "(backing_units, id) WHERE live = 1"),
        ("birth", "(minted_at_block, id)"),
    ],
    ..Table::new("token", "id", &[ID, TOKEN_STATE, TOKEN_BIRTH])
};

/// Former states, each true from `since_block` to just before `until_block`. It serves reorgs and past queries.
pub(super) static TOKEN_HISTORY: Table = Table {
    indexes: &[("id", "(id, until_block)")],
    ..Table::new("token_history", "until_block, id", &[ID, TOKEN_STATE, &[Column::hidden("until_block", BigInt)]])
};

pub(super) static COMPOSE_RECORD: Table = Table::new(
    "compose_record",
    "order_key",
    &[&[
        Column::hidden("order_key", BigInt),
        Column::hidden("below", BigInt).nullable(),
        Column::hidden("record", Hex),
    ]],
);

/// One row per input or child of a compose, decompose or split.
pub static LINEAGE_EDGE: Table = Table {
    type_name: "lineageEdge",
    indexes: &[("id", "(id)"), ("parent", "(parent_id, sequence)"), ("child", "(child_id, sequence)")],
    ..Table::new(
        "lineage_edge",
        "sequence",
        &[
            TEXT_ID,
            &[
                Column::hidden("sequence", BigInt),
                Column::new("kind", "kind", Text),
                Column::new("parentId", "parent_id", BigInt),
                Column::new("childId", "child_id", BigInt),
                Column::new("childSeed", "child_seed", Hex),
                Column::new("parentDenomIndex", "parent_denom_index", Int),
                Column::new("childMintDenomIndex", "child_mint_denom_index", Int),
                Column::new("block", "block_number", BigInt),
                Column::new("logIndex", "log_index", Int),
                Column::new("timestamp", "block_time", BigInt),
                Column::new("txHash", "tx_hash", Hex),
            ],
        ],
    )
};

/// What happened, one row per event that a person would care about.
pub static ACTIVITY: Table = Table {
    type_name: "activity",
    indexes: &[
        ("id", "(id)"),
        ("actor", "(actor, order_key)"),
        ("counterparty", "(counterparty, order_key) WHERE counterparty IS NOT NULL"),
        ("kind", "(kind, order_key)"),
        ("transaction", "(tx_hash, order_key)"),
        ("block", "(block_number, order_key)"),
    ],
    ..Table::new(
        "activity",
        "order_key",
        &[
            TEXT_ID,
            &[
                Column::new("orderKey", "order_key", BigInt).unique(),
                Column::new("blockNumber", "block_number", BigInt),
                Column::new("logIndex", "log_index", Int),
                Column::new("timestamp", "block_time", BigInt),
                Column::new("txHash", "tx_hash", Hex),
                Column::new("kind", "kind", Text),
                Column::new("actor", "actor", Hex),
                Column::new("counterparty", "counterparty", Hex).nullable(),
                Column::new("amountWei", "amount_units", Wei).nullable(),
                Column::new("auctionId", "auction_id", BigInt).nullable(),
                Column::new("units", "auction_units", BigInt).nullable(),
                Column::new("tokenIds", "token_ids", Ids),
            ],
        ],
    )
};

/// Finds the activity that names a token.
pub(super) static ACTIVITY_TOKEN: Table = Table {
    indexes: &[("token", "(token_id, order_key)")],
    ..Table::new(
        "activity_token",
        "order_key, token_id",
        &[&[Column::hidden("order_key", BigInt), Column::hidden("token_id", BigInt)]],
    )
};

/// Every block with logs and the most recent ones without, each with the totals at its end.
pub(super) static BLOCK: Table = Table::new(
    "block",
    "number",
    &[&[
        Column::hidden("number", BigInt),
        Column::hidden("hash", Hex),
        Column::hidden("block_time", BigInt),
        Column::hidden("digest", BigInt),
        Column::hidden("total_supply", BigInt),
        Column::hidden("total_minted", BigInt),
        Column::hidden("black_count", BigInt),
        Column::hidden("redeemable_units", Wei),
        Column::hidden("burned_units", Wei),
        Column::hidden("pending_fees", Hex),
        Column::hidden("owner_token", BigInt).nullable(),
        Column::hidden("owner_address", Hex).nullable(),
        Column::hidden("owner_token_moved_at", BigInt),
        Column::hidden("edge_count", BigInt),
    ]],
);

pub(super) static SETTINGS: Table =
    Table::new("settings", "since_block", &[&[Column::hidden("since_block", BigInt), Column::hidden("json", Text)]]);

pub(super) static METADATA_TEXT: Table = Table::new(
    "metadata_text",
    "order_key",
    &[&[Column::hidden("order_key", BigInt), Column::hidden("collection", Hex), Column::hidden("json", Text)]],
);

pub(super) static META: Table =
    Table::new("shapes_meta", "name", &[&[Column::hidden("name", Text), Column::hidden("json", Text)]]);

pub(super) static STORED: [&Table; 10] = [
    &META,
    &BLOCK,
    &TOKEN,
    &TOKEN_HISTORY,
    &COMPOSE_RECORD,
    &LINEAGE_EDGE,
    &ACTIVITY,
    &ACTIVITY_TOKEN,
    &SETTINGS,
    &METADATA_TEXT,
];

/// A view of the newest block: one row, `singleton`.
pub static COLLECTION_OWNER: Table = Table {
    type_name: "collectionOwner",
    ..Table::new(
        "collection_owner",
        "id",
        &[
            TEXT_ID,
            &[
                Column::new("ownerTokenId", "owner_token", BigInt).nullable(),
                Column::new("ownerAddress", "owner_address", Hex).nullable(),
                Column::new("updatedAtBlock", "owner_token_moved_at", BigInt),
            ],
        ],
    )
};

/// A view of the live tokens, summed by holder.
pub static HOLDER: Table = Table {
    type_name: "holder",
    ..Table::new(
        "holder",
        "id",
        &[&[
            Column::new("id", "id", Hex).unique(),
            Column::new("tokenCount", "token_count", Int),
            Column::new("backingWei", "backing_units", Wei),
            Column::new("originCount", "origin_count", Int),
        ]],
    )
};

/// What to select a table's rows from, now or as of a block.
pub(super) fn source(table: &Table, block: Option<u64>) -> String {
    let columns = |alias: &str, group: &[Column]| -> String {
        group.iter().map(|column| format!(", {alias}.{}", column.name)).collect()
    };
    match (table.name, block) {
        ("token", Some(block)) => format!(
            "(SELECT * FROM token WHERE since_block <= {block} UNION ALL \
             SELECT past.id{}{} FROM token_history past JOIN token ON token.id = past.id \
             WHERE past.since_block <= {block} AND past.until_block > {block}) token",
            columns("past", TOKEN_STATE),
            columns("token", TOKEN_BIRTH),
        ),
        ("holder", _) => format!(
            "(SELECT holder AS id, count(*) AS token_count, CAST(sum(backing_units) AS BIGINT) AS backing_units, \
             CAST(sum(origin_count) AS BIGINT) AS origin_count FROM {} WHERE live = 1 GROUP BY holder) holder",
            source(&TOKEN, block),
        ),
        ("collection_owner", _) => "(SELECT CAST('singleton' AS TEXT) AS id, owner_token, owner_address, \
             owner_token_moved_at FROM block ORDER BY number DESC LIMIT 1) collection_owner"
            .into(),
        (name, _) => name.into(),
    }
}
