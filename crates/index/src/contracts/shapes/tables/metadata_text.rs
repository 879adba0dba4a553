//! Each change of a collection's text.

use crate::{
    OrderKey,
    store::{Field, Table, Unwinding, fields},
};
use alloy_primitives::Address;

fields! { COLUMNS:
    pub(crate) ORDER_KEY: OrderKey = Field::hidden("order_key");
    COLLECTION: Address = Field::hidden("collection");
    pub(crate) JSON: String = Field::hidden("json");
}

pub(crate) static TABLE: Table = Table {
    name: "metadata_text",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column],
    indexes: &[],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};
