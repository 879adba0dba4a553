//! One row for each change in the backing of one Shape held by one account. An account's rows sum to what it holds.

use crate::{
    OrderKey, Result,
    shapes::{InitialValues, MovementCause, gap},
    store::{Cell, Field, Filter, List, Operand, Snapshot, Table, Test, Unwinding, Value, fields, meta, names},
};
use alloy_primitives::{Address, B256, U256};
use shapes_protocol::TokenId;
use std::ops::RangeInclusive;

/// A token has a state from each block that changed it, which spares this large table an index.
const IN_A_BLOCK_OF_TOKEN: &str = "block_number IN \
    (SELECT since_block FROM token WHERE id = ? UNION ALL SELECT since_block FROM token_history WHERE id = ?)";
/// Only a transaction's first movement is in the index, which makes that far quicker to build.
const IN_THE_BLOCK_OF_TRANSACTION: &str =
    "block_number IN (SELECT block_number FROM movement WHERE tx_hash = ? AND is_first = 1)";

fields! { COLUMNS:
    /// Its block in the upper 32 bits, and its place among that block's movements in the lower.
    pub ID: OrderKey = Field::shown("id", "id").unique();
    pub ACCOUNT: Address = Field::shown("account", "account").of_whole_addresses();
    pub TOKEN: TokenId = Field::shown("tokenId", "token_id").searched_by(IN_A_BLOCK_OF_TOKEN);
    pub DELTA_UNITS: i64 = Field::shown("deltaWei", "delta_units").in_units();
    pub CAUSE: MovementCause = Field::shown("cause", "cause");
    pub COUNTERPARTY: Option<Address> = Field::shown("counterparty", "counterparty").of_whole_addresses();
    pub BLOCK: u64 = Field::shown("blockNumber", "block_number");
    pub TIME: u64 = Field::shown("timestamp", "block_time");
    pub TX_HASH: B256 = Field::shown("txHash", "tx_hash").searched_by(IN_THE_BLOCK_OF_TRANSACTION);
    pub FEE: Option<U256> = Field::shown("feeWei", "fee");
}

fields! { STORED:
    /// Null until an event has named one.
    FEE_RECIPIENT: Option<Address> = Field::hidden("fee_recipient");
    /// It is the first of its transaction.
    IS_FIRST: bool = Field::hidden("is_first");
}

fields! { DERIVED:
    /// Who is owed a mint's fee, or was paid a redeem's ETH.
    pub PAYEE: Option<Address> = Field::shown("payee", "payee").of_whole_addresses();
}

pub(crate) static TABLE: Table = Table {
    name: "movement",
    columns: &[COLUMNS, STORED],
    primary_key: &[ID.column],
    indexes: &[
        ("account", "(account, id)"),
        ("counterparty", "(counterparty, id) WHERE counterparty IS NOT NULL"),
        ("transaction", "(tx_hash) WHERE is_first = 1"),
        ("block", "(block_number, id)"),
    ],
    unwinding: Unwinding::ByOrderKey(ID),
};

/// The movements, all or up to a block.
pub const LIST: List =
    List::with_value("movement", &[COLUMNS, DERIVED], source, first_fee_recipient).guarded_by(gap::guard);

fn source(block: Option<u64>, first_fee_recipient: &str) -> String {
    let in_time = block.map(|block| format!(" WHERE id < {}", OrderKey::first_of(block + 1).0));
    format!(
        "(SELECT {}, CASE cause WHEN 'redeem' THEN counterparty \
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

/// The movements of these blocks. The bounds are on the id, since the indexes of accounts end with that.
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
