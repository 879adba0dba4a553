//! One cell of a table, and the Rust types that are kept in one.

use super::Kind;
use crate::{Error, OrderKey, Result, digest::Digest};
use alloy_primitives::{Address, B256, U256};
use serde::{Serialize, de::DeserializeOwned};
use shapes_protocol::{Denomination, Gene, TokenId};

/// A cell as a database holds it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "these are the storage classes of SQL")]
pub enum Value {
    Null,
    Int(i64),
    Text(String),
    Bytes(Vec<u8>),
}

/// A Rust type that a column can hold.
pub trait Cell: Sized {
    /// How such a column is stored and shown.
    const KIND: Kind;
    /// Whether such a column may be null.
    const IS_NULLABLE: bool = false;
    /// Every value, if they are a closed set of names.
    const NAMES: &'static [&'static str] = &[];
    /// The stored form.
    fn into_value(self) -> Value;
    /// Fails if the database is damaged.
    fn from_value(value: &Value) -> Result<Self>;
}

/// An array of [`Value`]s from [`Cell`]s of any types.
macro_rules! values {
    ($($cell:expr),* $(,)?) => { [$($crate::store::Cell::into_value($cell)),*] };
}
pub(crate) use values;

impl Value {
    pub(crate) fn read<T: Cell>(&self) -> Result<T> {
        T::from_value(self)
    }

    /// A list of ids, stored as 8 big-endian bytes each.
    pub(crate) fn ids(ids: impl Iterator<Item = u64>) -> Self {
        Self::Bytes(ids.flat_map(u64::to_be_bytes).collect())
    }

    pub(crate) fn json(value: &impl Serialize) -> Self {
        Self::Text(serde_json::to_string(value).expect("stored values have string keys"))
    }

    pub(crate) fn read_json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(self.text()?).map_err(Error::damaged)
    }

    pub(crate) fn text(&self) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(Error::damaged("text is missing")),
        }
    }

    fn int<T: TryFrom<i64>>(&self) -> Result<T> {
        let Self::Int(number) = self else { return Err(Error::damaged("a number is missing")) };
        T::try_from(*number).map_err(|_| Error::damaged(format_args!("{number} is out of range")))
    }

    fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            _ => Err(Error::damaged("bytes are missing")),
        }
    }

    fn fixed<T: for<'a> TryFrom<&'a [u8]>>(&self) -> Result<T> {
        T::try_from(self.bytes()?).map_err(|_| Error::damaged("a hash or an address has the wrong length"))
    }
}

/// Each entry is a type, its kind, how it is stored, and how it is read.
macro_rules! cells {
    ($($type:ty: $kind:ident, |$cell:ident| $store:expr, |$value:ident| $read:expr;)*) => {
        $(impl Cell for $type {
            const KIND: Kind = Kind::$kind;

            fn into_value(self) -> Value {
                let $cell = self;
                $store
            }

            fn from_value($value: &Value) -> Result<Self> {
                $read
            }
        })*
    };
}

// A number too large for a column is stored as the largest one, which no row holds, so it finds nothing.
cells! {
    u64: BigInt, |number| Value::Int(number.try_into().unwrap_or(i64::MAX)), |value| value.int();
    i64: BigInt, |number| Value::Int(number), |value| value.int();
    u32: Int, |number| Value::Int(number.into()), |value| value.int();
    u8: Int, |number| Value::Int(number.into()), |value| value.int();
    bool: Boolean, |flag| Value::Int(flag.into()), |value| Ok(value.int::<u8>()? != 0);
    String: Text, |text| Value::Text(text), |value| value.text().map(String::from);
    Vec<u8>: Hex, |bytes| Value::Bytes(bytes), |value| value.bytes().map(Vec::from);
    B256: Hex, |hash| Value::Bytes(hash.to_vec()), |value| value.fixed();
    Address: Hex, |address| Value::Bytes(address.to_vec()), |value| value.fixed();
    U256: Word, |word| B256::from(word).into_value(), |value| value.fixed::<B256>().map(Into::into);
    Digest: BigInt, |digest| Value::Int(digest.0), |value| value.int().map(Digest);
    OrderKey: BigInt, |key| key.0.into_value(), |value| value.int().map(OrderKey);
    TokenId: BigInt, |id| Value::Int(id.0.saturating_to()), |value| value.int::<u64>().map(TokenId::from);
    Vec<TokenId>: Ids,
        |ids| Value::ids(ids.iter().map(|id| id.0.saturating_to())),
        |value| Ok(unpack_ids(value.bytes()?).map(TokenId::from).collect());
    Gene: Int, |gene| gene.index().into_value(), |value| Gene::from_index(value.int()?).map_err(Error::damaged);
    Denomination: Int,
        |denomination| denomination.index().into_value(),
        |value| Denomination::from_index(value.int()?).map_err(Error::damaged);
}

impl<T: Cell> Cell for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_NULLABLE: bool = true;
    const NAMES: &'static [&'static str] = T::NAMES;

    fn into_value(self) -> Value {
        self.map_or(Value::Null, T::into_value)
    }

    fn from_value(value: &Value) -> Result<Self> {
        if *value == Value::Null { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

/// Declares an enum that is stored, and shown, as its variants' names.
macro_rules! named_kinds {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$meaning])* $variant,)*
        }

        impl $name {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The kind's name in GraphQL and exports.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl $crate::store::Cell for $name {
            const KIND: $crate::store::Kind = $crate::store::Kind::Text;
            const NAMES: &'static [&'static str] = &[$($text),*];

            fn into_value(self) -> $crate::store::Value {
                $crate::store::Value::Text(self.name().into())
            }

            fn from_value(value: &$crate::store::Value) -> $crate::Result<Self> {
                let text = value.text()?;
                let kind = Self::ALL.iter().find(|kind| kind.name() == text);
                kind.copied().ok_or_else(|| $crate::Error::damaged("a row is of no known kind"))
            }
        }
    };
}
pub(crate) use named_kinds;

pub(super) fn unpack_ids(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|id| u64::from_be_bytes(*id))
}
