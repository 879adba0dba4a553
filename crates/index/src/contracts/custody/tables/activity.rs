//! The activity of the primary custodians. It is listed together with that of Shapes.

use crate::{
    OrderKey,
    shapes::{
        Activity, ActivityKind,
        tables::{
            activity,
            mention::{self, Mention},
        },
    },
    store::{Field, NewRows, Table, Unwinding, values},
};

/// The row's key here and in `mention`. It is its order key, unless another row has that too.
const MENTION_KEY: Field<OrderKey> = Field::hidden("mention_key");

pub(crate) static TABLE: Table = Table {
    name: "custody_activity",
    columns: &[activity::COLUMNS, activity::PACK_COLUMNS, &[MENTION_KEY.column]],
    primary_key: &[MENTION_KEY.column],
    indexes: &[
        ("order", "(order_key, id)"),
        ("actor", "(actor, order_key)"),
        ("counterparty", "(counterparty, order_key) WHERE counterparty IS NOT NULL"),
        ("kind", "(kind, order_key)"),
        ("transaction", "(tx_hash, order_key)"),
        ("block", "(block_number, order_key)"),
        ("auction", "(auction_id, order_key) WHERE auction_id IS NOT NULL"),
        ("pack", "(pack_id, order_key) WHERE pack_id IS NOT NULL"),
    ],
    unwinding: Unwinding::ByOrderKey(MENTION_KEY),
};

pub(crate) fn add(rows: &mut NewRows, id: String, row: Activity) {
    let key = if row.kind == ActivityKind::PackMerged { row.order_key.twin() } else { row.order_key };
    for named in Mention::of(key, row.token_ids.iter().map(|id| id.0.saturating_to())) {
        rows.add(&mention::TABLE, named.values());
    }
    let cells = values![
        id,
        row.order_key,
        row.block,
        row.order_key.log_index(),
        row.timestamp,
        row.tx_hash,
        row.kind,
        row.actor,
        row.counterparty,
        row.amount_units,
        row.auction_id,
        row.auction_units,
        row.token_ids,
        row.pack_id,
        row.related_pack_id,
        key,
    ];
    rows.add(&TABLE, cells);
}
