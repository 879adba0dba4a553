//! A view of the live tokens, summed by holder.

use super::token;
use crate::store::{Field, List, fields};
use alloy_primitives::Address;

fields! { COLUMNS:
    pub ID: Address = Field::shown("id", "id").unique();
    pub TOKEN_COUNT: u32 = Field::shown("tokenCount", "token_count");
    pub BACKING_UNITS: u64 = Field::shown("backingWei", "backing_units").in_units();
    pub ORIGIN_COUNT: u32 = Field::shown("originCount", "origin_count");
}

/// The holders, now or as of a block.
pub const LIST: List = List::new("holder", &[COLUMNS], source);

pub(crate) fn source(block: Option<u64>) -> String {
    format!(
        "(SELECT holder AS id, count(*) AS token_count, CAST(sum(backing_units) AS BIGINT) AS backing_units, \
         CAST(sum(origin_count) AS BIGINT) AS origin_count FROM {} WHERE live = 1 GROUP BY holder) holder",
        token::source(block),
    )
}
