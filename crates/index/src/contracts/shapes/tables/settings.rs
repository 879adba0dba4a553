//! The admin's settings after each block that changed them.

use crate::store::{Field, Table, Unwinding, fields};

fields! { COLUMNS:
    pub(crate) SINCE: u64 = Field::hidden("since_block");
    pub(crate) JSON: String = Field::hidden("json");
}

pub(crate) static TABLE: Table = Table {
    name: "settings",
    columns: &[COLUMNS],
    primary_key: &[SINCE.column],
    indexes: &[],
    unwinding: Unwinding::ByBlock(SINCE),
};
