//! Former states of tokens, each true from `since_block` to just before `until_block`. They serve reorgs and queries
//! as of a block.

use super::token;
use crate::store::{Field, Table, Unwinding};

pub(super) const UNTIL: Field<u64> = Field::hidden("until_block");

pub(crate) static TABLE: Table = Table {
    name: "token_history",
    columns: &[&[token::ID.column], token::STATE, &[UNTIL.column]],
    primary_key: &[UNTIL.column, token::ID.column],
    indexes: &[("id", "(id, until_block)")],
    unwinding: Unwinding::ByBlock(UNTIL),
};
