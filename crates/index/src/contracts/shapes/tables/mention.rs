//! Which activity names which tokens. Ids that are named together mostly lie close together, so a row covers a group of
//! 32 of them, with a bit for each.

use crate::{
    OrderKey,
    store::{Field, Table, Unwinding, Value, fields, values},
};

const GROUP_SIZE: u64 = 32;

fields! { COLUMNS:
    ORDER_KEY: OrderKey = Field::hidden("order_key");
    GROUP: u64 = Field::hidden("token_group");
    MEMBERS: u64 = Field::hidden("members");
}

pub(crate) static TABLE: Table = Table {
    name: "mention",
    columns: &[COLUMNS],
    primary_key: &[ORDER_KEY.column, GROUP.column],
    indexes: &[("token", "(token_group, order_key, members)")],
    unwinding: Unwinding::ByOrderKey(ORDER_KEY),
};

/// The condition that a row has the token whose id this SQL gives.
macro_rules! has_token {
    ($id:literal) => {
        concat!("token_group = ", $id, " / 32 AND (members >> CAST(", $id, " % 32 AS INT)) & 1 = 1")
    };
}
pub(crate) use has_token;

/// A row on its way into the table.
pub(crate) struct Mention {
    key: OrderKey,
    group: u64,
    members: u64,
}

impl Mention {
    /// The rows for the activity with this key, in order.
    pub(crate) fn of(key: OrderKey, ids: impl Iterator<Item = u64>) -> Vec<Self> {
        let mut ids: Vec<u64> = ids.collect();
        ids.sort_unstable();
        let row = |ids: &[u64]| {
            let members = ids.iter().fold(0, |members, id| members | 1 << (id % GROUP_SIZE));
            Self { key, group: ids[0] / GROUP_SIZE, members }
        };
        ids.chunk_by(|a, b| a / GROUP_SIZE == b / GROUP_SIZE).map(row).collect()
    }

    pub(crate) fn values(&self) -> [Value; 3] {
        values![self.key, self.group, self.members]
    }
}
