//! What happened: one row for each event that a person would care about.
//!
//! The rows of packs and auctions are in a table of their own, so that those of Shapes keep their short key.

use super::mention::has_token;
use crate::{
    OrderKey, Result,
    custody::{Custodian, CustodianKind, tables::activity as of_custody},
    shapes::ActivityKind,
    store::{Cell, Field, Lead, List, ListQuery, Snapshot, Table, Unwinding, Value, View, fields, names},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    pub ID: String = Field::shown("id", "id").unique().led_by(Lead::Hash("tx_hash"));
    /// Only the first log of a merge gives two rows, which share it.
    pub ORDER_KEY: OrderKey = Field::shown("orderKey", "order_key");
    pub BLOCK: u64 = Field::shown("blockNumber", "block_number");
    pub LOG_INDEX: u32 = Field::shown("logIndex", "log_index");
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash");
    pub KIND: ActivityKind = Field::shown("kind", "kind");
    pub ACTOR: Address = Field::shown("actor", "actor");
    pub COUNTERPARTY: Option<Address> = Field::shown("counterparty", "counterparty");
    pub AMOUNT_UNITS: Option<u64> = Field::shown("amountWei", "amount_units").in_units();
    pub AUCTION_ID: Option<u64> = Field::shown("auctionId", "auction_id");
    pub AUCTION_UNITS: Option<u64> = Field::shown("units", "auction_units");
    pub TOKEN_IDS: Vec<TokenId> = Field::shown("tokenIds", "token_ids")
        .searched_by(concat!("mention_key IN (SELECT order_key FROM mention WHERE ", has_token!("?"), ")"))
        .in_format_1_searched_by("mention_key IN (SELECT order_key FROM activity_token WHERE token_id = ?)");
}

fields! { PACK_COLUMNS:
    pub PACK_ID: Option<u64> = Field::shown("packId", "pack_id");
    pub RELATED_PACK_ID: Option<u64> = Field::shown("relatedPackId", "related_pack_id");
}

pub(crate) static TABLE: Table = Table {
    name: "stored_activity",
    columns: &[COLUMNS.split_at(1).1],
    primary_key: &[ORDER_KEY.column],
    indexes: &[
        ("actor", "(actor, order_key)"),
        ("counterparty", "(counterparty, order_key) WHERE counterparty IS NOT NULL"),
        ("kind", "(kind, order_key)"),
        ("transaction", "(tx_hash, order_key)"),
        ("block", "(block_number, order_key)"),
    ],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};

pub(crate) static VIEW: View = View {
    name: "activity",
    select: "\
SELECT CAST('0x' || lower(hex(tx_hash)) || CASE kind WHEN 'mint' THEN '-mint' ELSE '-' || log_index END AS TEXT) AS id,
    order_key, block_number, log_index, block_time, tx_hash, kind, actor, counterparty, amount_units, auction_id,
    auction_units, token_ids FROM stored_activity",
};

/// The activity.
pub const LIST: List = List::new("activity", &[COLUMNS, PACK_COLUMNS], source)
    .in_format_1(|| format!("({}) activity", rows_of_shapes()))
    .guarded_by(guard);

fn source(_block: Option<u64>) -> String {
    let columns = names(of_custody::TABLE.columns.iter().copied().flatten());
    format!("({} UNION ALL SELECT {columns} FROM {}) activity", rows_of_shapes(), of_custody::TABLE.name)
}

fn rows_of_shapes() -> String {
    format!(
        "SELECT {}, CAST(NULL AS BIGINT) AS pack_id, CAST(NULL AS BIGINT) AS related_pack_id, \
         order_key AS mention_key FROM activity",
        names(COLUMNS)
    )
}

/// The rows of Shapes are served whatever is lacking. Only a query that wants none of them is refused.
fn guard(snapshot: &mut Snapshot, query: &ListQuery) -> Result<()> {
    let own_columns = [
        (CustodianKind::AuctionHouse, [AUCTION_ID.column, AUCTION_UNITS.column]),
        (CustodianKind::Packs, [PACK_ID.column, RELATED_PACK_ID.column]),
    ];
    let may_pass = |kind: ActivityKind| {
        query.filter.may_pass(&|column, test| {
            if *column == KIND.column {
                return test.outcome_for(&kind.into_value());
            }
            let (owner, _) = own_columns.iter().find(|(_, columns)| columns.contains(column))?;
            test.outcome_for(&Value::Null).filter(|_| kind.source() != Some(*owner))
        })
    };
    let sources: Vec<_> = ActivityKind::ALL.iter().filter(|kind| may_pass(**kind)).map(|kind| kind.source()).collect();
    if sources.is_empty() || sources.contains(&None) {
        return Ok(());
    }
    let is_needed = |custodian: &Custodian| custodian.is_primary && sources.contains(&Some(custodian.kind));
    snapshot.require_complete(None, is_needed)
}
