//! The little that differs between SQLite and PostgreSQL.

pub(super) mod postgres;
pub(super) mod sqlite;
mod tls;

use super::Table;
use crate::{Error, Result};
use alloy_primitives::{Address, B256};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Reader,
    Writer,
}

/// Appends the values of the row with this index. Rows are encoded as they are sent, to stay in the processor's cache.
pub(super) type Encode<'a> = &'a dyn Fn(usize, &mut Vec<Value>);

/// Statements number their parameters `?1`, `?2`, ….
pub(super) trait Connection: Send {
    fn dialect(&self) -> Dialect;
    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Vec<Value>>>;
    /// Several statements without parameters.
    fn script(&mut self, sql: &str) -> Result<()>;
    fn insert(&mut self, table: &Table, count: usize, encode: Encode<'_>) -> Result<()>;
    /// A row is a token's id and the columns of `TOKEN_STATE`.
    fn update_tokens(&mut self, count: usize, encode: Encode<'_>) -> Result<()>;
    fn table_names(&mut self) -> Result<Vec<String>>;
    /// Whether this connection is now the one writer.
    fn try_lock(&mut self) -> Result<bool>;
    /// Opens a read transaction, whose statements fail after the deadline.
    fn begin_snapshot(&mut self, deadline: Option<Instant>) -> Result<()>;

    fn first(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<Vec<Value>>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }
}

impl dyn Connection + '_ {
    pub(super) fn insert_each<T, R: IntoIterator<Item = Value>>(
        &mut self,
        table: &Table,
        items: &[T],
        row: impl Fn(&T) -> R,
    ) -> Result<()> {
        self.insert(table, items.len(), &|index, values| values.extend(row(&items[index])))
    }
}

pub(super) fn too_slow() -> Error {
    Error::BadQuery("the query ran past its time limit; narrow its filter or ask for less".into())
}

/// One cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Null,
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    pub(super) fn int<T: TryFrom<i64>>(&self) -> Result<T> {
        match self {
            Self::Int(number) => {
                T::try_from(*number).map_err(|_| Error::damaged(format_args!("{number} is out of range")))
            }
            _ => Err(Error::damaged("a number is missing")),
        }
    }

    pub(super) fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(Error::damaged("bytes are missing")),
        }
    }

    pub(super) fn fixed<T: for<'a> TryFrom<&'a [u8]>>(&self) -> Result<T> {
        T::try_from(self.bytes()?).map_err(|_| Error::damaged("a hash or an address has the wrong length"))
    }

    pub(super) fn text(&self) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(Error::damaged("text is missing")),
        }
    }

    pub(super) fn optional<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        (*self != Self::Null).then(|| read(self)).transpose()
    }
}

macro_rules! value_from {
    ($($type:ty => |$it:ident| $value:expr),* $(,)?) => {
        $(impl From<$type> for Value {
            fn from($it: $type) -> Self {
                $value
            }
        })*
    };
}

value_from! {
    i64 => |number| Self::Int(number),
    u64 => |number| Self::Int(i64::try_from(number).unwrap_or(i64::MAX)),
    u32 => |number| Self::Int(number.into()),
    u8 => |number| Self::Int(number.into()),
    bool => |flag| Self::Int(flag.into()),
    &str => |text| Self::Text(text.into()),
    String => |text| Self::Text(text),
    Vec<u8> => |bytes| Self::Bytes(bytes),
    B256 => |hash| Self::Bytes(hash.to_vec()),
    Address => |address| Self::Bytes(address.to_vec()),
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// An array of [`Value`]s from anything that converts.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::store::sql::Value::from($value)),*] };
}
pub(super) use values;
