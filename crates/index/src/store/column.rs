//! One description of a column gives its SQL, its Rust type, its GraphQL field, its filters and its export.

use super::{Cell, Lead, Value, value::unpack_ids};
use alloy_primitives::{U256, hex};
use serde_json::Value as Json;
use shapes_protocol::Ladder;
use std::marker::PhantomData;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number that fits 32 bits.
    Int,
    /// A number that is shown as a decimal string.
    BigInt,
    /// A number of up to 256 bits, stored as 32 big-endian bytes and shown as a decimal string.
    Word,
    /// Wei, stored in units because wei can exceed 64 bits. It may be negative.
    Wei,
    /// Stored as 0 or 1.
    Boolean,
    /// Bytes, shown as hex.
    Hex,
    /// Text, compared by bytes.
    Text,
    /// A list of token ids.
    Ids,
}

/// A column of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column {
    /// Its name in GraphQL and exports. Empty for a column that users do not see.
    pub field: &'static str,
    /// What it holds.
    pub kind: Kind,
    /// Whether it may be null.
    pub is_nullable: bool,
    /// Every value that it can hold, if those are a closed set of names.
    pub names: &'static [&'static str],
    pub(crate) name: &'static str,
    /// No two rows agree on it, so ordering by it needs no tie-breaker.
    pub(super) is_unique: bool,
    /// It is text in lower case, and a filter's text is put in lower case too.
    pub(crate) is_lower_case: bool,
    /// A filter's value must be a whole address. Older lists take any hex, which then matches nothing.
    pub(super) is_address: bool,
    /// A condition that finds a value by an index, which stands in it as `?`. For a list of ids, it gives the rows that
    /// hold that id. For any other column, it gives at least the rows that equal the value.
    pub(super) search: Option<&'static str>,
    /// The search in a database of format 1, if that differs.
    pub(super) search_in_format_1: Option<&'static str>,
    /// It is found and ordered through another column's index. Format 1 has an index of its own for it.
    pub(super) lead: Option<Lead>,
}

impl Column {
    /// A stored value as users see it.
    pub fn show(&self, value: &Value, ladder: Ladder) -> Json {
        match (self.kind, value) {
            (_, Value::Null) => Json::Null,
            (Kind::Int, Value::Int(number)) => (*number).into(),
            (Kind::Boolean, Value::Int(number)) => (*number != 0).into(),
            (Kind::Wei, Value::Int(units)) => {
                let sign = if *units < 0 { "-" } else { "" };
                format!("{sign}{}", ladder.units_to_wei(units.unsigned_abs())).into()
            }
            (_, Value::Int(number)) => number.to_string().into(),
            (Kind::Ids, Value::Bytes(bytes)) => unpack_ids(bytes).map(|id| id.to_string()).collect(),
            (Kind::Word, Value::Bytes(bytes)) => U256::try_from_be_slice(bytes).map(|word| word.to_string()).into(),
            (_, Value::Bytes(bytes)) => hex::encode_prefixed(bytes).into(),
            (_, Value::Text(text)) => text.as_str().into(),
        }
    }

    /// Appends the JSON of [`show`](Self::show). The usual values are written without an allocation.
    pub fn write_json(&self, value: &Value, ladder: Ladder, out: &mut Vec<u8>) {
        match (self.kind, value) {
            (Kind::Int, Value::Int(number)) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
            (Kind::BigInt, Value::Int(number)) => write_quoted(*number, out),
            (Kind::Wei, Value::Int(units @ 0..))
                if let Ok(wei) = u128::try_from(ladder.units_to_wei(units.unsigned_abs())) =>
            {
                write_quoted(wei, out);
            }
            (Kind::Ids, Value::Bytes(bytes)) => {
                out.push(b'[');
                for (place, id) in unpack_ids(bytes).enumerate() {
                    if place > 0 {
                        out.push(b',');
                    }
                    write_quoted(id, out);
                }
                out.push(b']');
            }
            (Kind::Hex, Value::Bytes(bytes)) => {
                out.extend_from_slice(b"\"0x");
                let start = out.len();
                out.resize(start + 2 * bytes.len(), 0);
                hex::encode_to_slice(bytes, &mut out[start..]).expect("there is room for two digits a byte");
                out.push(b'"');
            }
            (_, Value::Text(text)) => serde_json::to_writer(out, text).expect("memory can be written"),
            _ => serde_json::to_writer(out, &self.show(value, ladder)).expect("memory can be written"),
        }
    }
}

fn write_quoted(number: impl itoa::Integer, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    out.push(b'"');
}

/// A column that holds a `T`. Rows are read, and filters are built, through these.
#[derive(Debug)]
pub struct Field<T> {
    /// The column, without its type.
    pub column: Column,
    holds: PhantomData<fn() -> T>,
}

impl<T> Clone for Field<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Field<T> {}

impl<T: Cell> Field<T> {
    /// A column that users see as `field`, and that SQL knows as `name`.
    pub(crate) const fn shown(field: &'static str, name: &'static str) -> Self {
        let column = Column {
            field,
            name,
            kind: T::KIND,
            is_nullable: T::IS_NULLABLE,
            names: T::NAMES,
            is_unique: false,
            is_lower_case: false,
            is_address: false,
            search: None,
            search_in_format_1: None,
            lead: None,
        };
        Self { column, holds: PhantomData }
    }

    pub(crate) const fn hidden(name: &'static str) -> Self {
        Self::shown("", name)
    }

    pub(crate) const fn unique(mut self) -> Self {
        self.column.is_unique = true;
        self
    }

    /// The text holds an address or a hash, which people write in any case.
    pub(crate) const fn in_lower_case(mut self) -> Self {
        self.column.is_lower_case = true;
        self
    }

    /// The number is an amount in units, which users see in wei.
    pub(crate) const fn in_units(mut self) -> Self {
        self.column.kind = Kind::Wei;
        self
    }

    /// A program that waits for a payment to a mistyped address must not wait in silence.
    pub(crate) const fn of_whole_addresses(mut self) -> Self {
        self.column.is_address = true;
        self
    }

    /// The text is always one of these names.
    pub(crate) const fn one_of(mut self, names: &'static [&'static str]) -> Self {
        self.column.names = names;
        self
    }

    pub(crate) const fn searched_by(mut self, condition: &'static str) -> Self {
        self.column.search = Some(condition);
        self
    }

    pub(crate) const fn in_format_1_searched_by(mut self, condition: &'static str) -> Self {
        self.column.search_in_format_1 = Some(condition);
        self
    }

    pub(crate) const fn led_by(mut self, lead: Lead) -> Self {
        self.column.lead = Some(lead);
        self
    }
}

/// Declares a constant for each field, and one more, named first, with all of their columns in order.
macro_rules! fields {
    ($group:ident: $($(#[$about:meta])* $visibility:vis $name:ident: $type:ty = $field:expr;)*) => {
        $(
            $(#[$about])*
            #[allow(missing_docs, reason = "the GraphQL schema describes the fields that users see")]
            $visibility const $name: $crate::store::Field<$type> = $field;
        )*
        pub(crate) const $group: &[$crate::store::Column] = &[$($name.column),*];
    };
}
pub(crate) use fields;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_written_as_it_is_shown() {
        let numbers = [0, 1, -1, 12_345, i64::MAX, i64::MIN].map(Value::Int);
        let bytes = [0, 8, 32, 40].map(|length| Value::Bytes((200..).take(length).collect()));
        let others = [Value::Null, Value::Text("a \"b\"\n\\ é".into())];
        let ladders = [16, 30].map(|zeros| Ladder::new(U256::from(10u128.pow(zeros))).unwrap());
        for kind in [Kind::Int, Kind::BigInt, Kind::Word, Kind::Wei, Kind::Boolean, Kind::Hex, Kind::Text, Kind::Ids] {
            let column = Column { kind, ..Field::<u8>::hidden("cell").column };
            for value in numbers.iter().chain(&bytes).chain(&others) {
                for ladder in ladders {
                    let mut written = Vec::new();
                    column.write_json(value, ladder, &mut written);
                    assert_eq!(String::from_utf8(written).unwrap(), column.show(value, ladder).to_string());
                }
            }
        }
    }
}
