//! A column that needs no index, because its rows are in the order of another column that has one.

use super::Value;
use crate::OrderKey;
use alloy_primitives::B256;
use shapes_rpc::MAX_BLOCK;

/// The indexed column, by its name, and how the other follows from it. Ordering by the other column and then by `id`
/// must be the same as ordering by this one and then by `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lead {
    /// An [`OrderKey`], of which the other column is the block.
    Key(&'static str),
    /// The [`OrderKey`] with which a run of rows begins, all of one block. The other column is each row's own key.
    RunKey(&'static str),
    /// A hash, with whose hex the other column's text begins.
    Hash(&'static str),
}

impl Lead {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Key(name) | Self::RunKey(name) | Self::Hash(name) => name,
        }
    }

    /// Rows in which the other column has at least this value have at least the first of these in the indexed one, and
    /// those with at most this value have at most the second. `None` if no row can have the value.
    pub(super) fn span(self, value: &Value) -> Option<(Value, Value)> {
        match (self, value) {
            (Self::Key(_), Value::Int(block)) => {
                let block = u64::try_from(*block).unwrap_or(0).min(MAX_BLOCK);
                let (first, next) = (OrderKey::first_of(block).0, OrderKey::first_of(block + 1).0);
                Some((Value::Int(first.cast_signed()), Value::Int(next.cast_signed() - 1)))
            }
            (Self::RunKey(_), Value::Int(key)) => {
                let first = OrderKey::first_of(OrderKey(u64::try_from(*key).unwrap_or(0)).block());
                Some((Value::Int(first.0.cast_signed()), Value::Int(*key)))
            }
            (Self::Hash(_), Value::Text(text)) => {
                let start = text.get(..2 + 2 * B256::len_bytes())?;
                // Capitals would sort elsewhere.
                let hash = start.parse::<B256>().ok().filter(|hash| hash.to_string() == start)?;
                Some((Value::Bytes(hash.to_vec()), Value::Bytes(hash.to_vec())))
            }
            _ => None,
        }
    }
}
