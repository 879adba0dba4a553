//! Which activity names which token.

use crate::{
    OrderKey,
    store::{Field, Table, Unwinding, fields},
};
use shapes_protocol::TokenId;

fields! { COLUMNS:
    ORDER_KEY: OrderKey = Field::hidden("order_key");
    TOKEN: TokenId = Field::hidden("token_id");
}

pub(crate) static TABLE: Table = Table {
    name: "activity_token",
    columns: &[COLUMNS],
    primary_key: COLUMNS,
    indexes: &[("token", "(token_id, order_key)")],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};
