//! Compose records, each linked to the one below it on its stack.

use crate::{
    OrderKey,
    store::{Field, Table, Unwinding, fields},
};

fields! { COLUMNS:
    /// The key of the `Composed` log.
    ORDER_KEY: OrderKey = Field::hidden("order_key");
    pub(crate) BELOW: Option<OrderKey> = Field::hidden("below");
    pub(crate) RECORD: Vec<u8> = Field::hidden("record");
}

pub(crate) static TABLE: Table = Table {
    name: "compose_record",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column],
    indexes: &[],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};
