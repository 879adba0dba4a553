//! One row for each change in the backing of one Shape held by one account. An account's rows sum to what it holds.
//!
//! Most operations move many Shapes. So neighbouring movements that differ only in their Shape and amount are stored as
//! a run, and only runs are indexed.

use crate::{
    OrderKey, Result,
    shapes::{InitialValues, MovementCause, gap},
    store::{
        Cell, Field, Filter, Lead, List, Operand, Snapshot, Table, Test, Unwinding, Value, View, fields, meta, names,
    },
};
use alloy_primitives::{Address, B256, U256};
use shapes_protocol::TokenId;
use std::ops::RangeInclusive;

/// A token has a state from each block that changed it, which spares this large table an index.
const IN_A_BLOCK_OF_TOKEN: &str = "block_number IN \
    (SELECT since_block FROM token WHERE id = ? UNION ALL SELECT since_block FROM token_history WHERE id = ?)";

fields! { COLUMNS:
    /// Its block in the upper 32 bits, and its place among that block's movements in the lower.
    pub ID: OrderKey = Field::shown("id", "id").unique().led_by(Lead::RunKey("run_key"));
    pub ACCOUNT: Address = Field::shown("account", "account").of_whole_addresses();
    pub TOKEN: TokenId = Field::shown("tokenId", "token_id").searched_by(IN_A_BLOCK_OF_TOKEN);
    pub DELTA_UNITS: i64 = Field::shown("deltaWei", "delta_units").in_units();
    pub CAUSE: MovementCause = Field::shown("cause", "cause");
    pub COUNTERPARTY: Option<Address> = Field::shown("counterparty", "counterparty").of_whole_addresses();
    pub BLOCK: u64 = Field::shown("blockNumber", "block_number").led_by(Lead::Key("run_key"));
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash");
    pub FEE: Option<U256> = Field::shown("feeWei", "fee");
}

/// The id of the first movement of its run.
const RUN_KEY: Field<OrderKey> = Field::hidden("run_key");
/// Null until an event has named one.
const FEE_RECIPIENT: Field<Option<Address>> = Field::hidden("fee_recipient");

fields! { DERIVED:
    /// Who is owed a mint's fee, or was paid a redeem's ETH.
    pub PAYEE: Option<Address> = Field::shown("payee", "payee").of_whole_addresses();
}

/// What a run of movements has in common.
pub(crate) static RUNS: Table = Table {
    name: "movement_run",
    columns: &[&[
        RUN_KEY.column,
        ACCOUNT.column,
        CAUSE.column,
        COUNTERPARTY.column,
        BLOCK.column,
        TIME.column,
        TX_HASH.column,
        FEE.column,
        FEE_RECIPIENT.column,
    ]],
    primary_key: &[RUN_KEY.column],
    indexes: &[
        ("account", "(account, run_key)"),
        ("counterparty", "(counterparty, run_key) WHERE counterparty IS NOT NULL"),
        ("transaction", "(tx_hash, run_key)"),
        ("block", "(block_number, run_key)"),
    ],
    unwinding: Unwinding::ByOrderKey(RUN_KEY),
};

/// What differs within a run.
pub(crate) static SHAPES: Table = Table {
    name: "moved_shape",
    columns: &[&[RUN_KEY.column, ID.column, TOKEN.column, DELTA_UNITS.column]],
    primary_key: &[RUN_KEY.column, ID.column],
    indexes: &[],
    unwinding: Unwinding::ByOrderKey(RUN_KEY),
};

/// `+ 0` keeps PostgreSQL from merging the two tables for a page, for which it would read all Shapes up to that page.
pub(crate) static VIEW: View = View {
    name: "movement",
    select: "\
SELECT id, account, token_id, delta_units, cause, counterparty, block_number, block_time, tx_hash, fee, fee_recipient,
    run.run_key FROM movement_run run JOIN moved_shape shape ON shape.run_key = run.run_key + 0",
};

/// The movements, all or up to a block.
pub const LIST: List =
    List::with_value("movement", &[COLUMNS, DERIVED], source, first_fee_recipient).guarded_by(gap::guard);

fn source(block: Option<u64>, first_fee_recipient: &str) -> String {
    let in_time = block.map(|block| format!(" WHERE run_key < {}", OrderKey::first_of(block + 1).0));
    format!(
        "(SELECT {}, run_key, CASE cause WHEN 'redeem' THEN counterparty \
         WHEN 'mint' THEN coalesce(fee_recipient, {first_fee_recipient}) END AS payee FROM movement{}) movement",
        names(COLUMNS),
        in_time.unwrap_or_default(),
    )
}

/// No event announces it, so it may become known only after the rows that need it.
fn first_fee_recipient(snapshot: &mut Snapshot) -> Result<Value> {
    let initial = snapshot.remember(None, |it| Ok(meta::get::<InitialValues>(it.db()?)?.unwrap_or_default()))?;
    Ok(initial.fee_recipient.into_value())
}

/// The movements of these blocks. The bounds are on the id, since the indexes of accounts end with its lead.
pub fn in_blocks(blocks: RangeInclusive<u64>) -> Filter {
    ID.at_least(OrderKey::first_of(*blocks.start())).and(ID.below(OrderKey::first_of(blocks.end() + 1)))
}

/// All movements but those of reshaping within one account, which sum to nothing.
pub fn changes_the_total() -> Filter {
    let has_counterparty = Filter::Fails(COUNTERPARTY.column, Test::IsNull);
    has_counterparty.or(CAUSE.is(MovementCause::Mint)).or(CAUSE.is(MovementCause::BurnBacking))
}

/// The movements of every account but this.
pub fn of_others_than(account: Address) -> Filter {
    Filter::Fails(ACCOUNT.column, Test::Equals(Operand::Stored(account.into_value())))
}
