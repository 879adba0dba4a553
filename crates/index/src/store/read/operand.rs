//! The values that filters and cursors compare a column with.

use crate::{
    Error, Result,
    store::{Cell, Column, Kind, Value},
};
use alloy_primitives::{Address, Sign, U256, hex};
use serde_json::Value as Json;
use shapes_protocol::Ladder;
use shapes_rpc::excerpt;

/// A value to compare a column with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A value in the form that the column stores.
    Stored(Value),
    /// An amount, which may lie between two whole units.
    Wei(U256),
    /// An amount that lies this far below zero.
    NegativeWei(U256),
    /// A well-formed value that no row could hold.
    Unmatchable,
}

impl Operand {
    /// Reads a value in the form that users see a column of this kind.
    pub fn parse(kind: Kind, json: &Json) -> Result<Self> {
        if json.is_null() {
            return Ok(Self::Stored(Value::Null));
        }
        Ok(match kind {
            Kind::Int | Kind::BigInt => Self::Stored(Value::Int(clamped_integer(json)?)),
            Kind::Wei => match parse_signed(json)? {
                (Sign::Positive, wei) => Self::Wei(wei),
                (Sign::Negative, wei) => Self::NegativeWei(wei),
            },
            Kind::Word => {
                // No bytes sort below every word, as a negative number does.
                Self::Stored(parse_integer(json)?.map_or(Value::Bytes(Vec::new()), Cell::into_value))
            }
            Kind::Boolean => json.as_bool().map_or(Self::Unmatchable, |flag| Self::Stored(flag.into_value())),
            Kind::Text => Self::Stored(Value::Text(parse_text(json)?)),
            Kind::Hex => {
                let text = parse_text(json)?.trim().to_ascii_lowercase();
                let digits = text.strip_prefix("0x").unwrap_or(&text);
                if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                    return Err(Error::BadQuery(format!("{:?} is not hex", excerpt(&text, 80))));
                }
                hex::decode(digits).map_or(Self::Unmatchable, |bytes| Self::Stored(Value::Bytes(bytes)))
            }
            Kind::Ids => {
                let ids = one_or_many(json).iter().map(clamped_integer).collect::<Result<Vec<i64>>>()?;
                Self::Stored(Value::ids(ids.into_iter().map(i64::cast_unsigned)))
            }
        })
    }

    /// Reads a whole value of this column. One of a closed set of names may be in any case, and must be in the set.
    pub fn parse_for(column: &Column, json: &Json) -> Result<Self> {
        if let Some(text) = json.as_str().filter(|_| column.is_address) {
            let address: Result<Address, _> = text.trim().to_ascii_lowercase().parse();
            let refusal =
                || Error::BadQuery(format!("{:?} is no address; one is 0x and 40 hex digits", excerpt(text, 80)));
            return address.map(|address| Self::Stored(address.into_value())).map_err(|_| refusal());
        }
        let Some(text) = json.as_str().filter(|_| !column.names.is_empty()) else {
            return Self::parse(column.kind, json);
        };
        match column.names.iter().find(|name| name.eq_ignore_ascii_case(text.trim())) {
            Some(name) => Ok(Self::Stored(Value::Text((*name).into()))),
            None => Err(Error::BadQuery(format!(
                "there is no {} {:?}; use one of {}",
                column.field,
                excerpt(text, 80),
                column.names.join(", ")
            ))),
        }
    }

    /// The stored value that equals this one, if a row could hold it.
    pub(super) fn exactly(&self, ladder: Ladder) -> Option<Value> {
        let (floor, is_exact) = self.floor(ladder);
        is_exact.then_some(floor)
    }

    /// The largest stored value that is not above this one, and whether the two are equal.
    pub(super) fn floor(&self, ladder: Ladder) -> (Value, bool) {
        match self {
            Self::Stored(value) => (value.clone(), true),
            Self::Wei(wei) => {
                let (units, rest) = wei.div_rem(ladder.unit());
                (Value::Int(units.saturating_to()), rest.is_zero())
            }
            Self::NegativeWei(wei) => {
                let units: i64 = wei.div_ceil(ladder.unit()).saturating_to();
                (Value::Int(-units), (wei % ladder.unit()).is_zero())
            }
            Self::Unmatchable => (Value::Null, false),
        }
    }
}

/// Stored counts and ids lie strictly between this and `i64::MAX`, so those two stand for everything beyond.
const BELOW_ZERO: i64 = -1;

fn clamped_integer(json: &Json) -> Result<i64> {
    Ok(parse_integer(json)?.map_or(BELOW_ZERO, |number| number.saturating_to()))
}

/// A `BigInt` as a request may give it. `None` is below zero; anything past 256 bits is the largest value.
pub fn parse_integer(json: &Json) -> Result<Option<U256>> {
    let (sign, size) = parse_signed(json)?;
    Ok(sign.is_positive().then_some(size))
}

/// Zero counts as positive.
fn parse_signed(json: &Json) -> Result<(Sign, U256)> {
    let text = match json {
        Json::String(text) => text.trim().to_ascii_lowercase(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or(f64::NAN).to_string(),
        other => other.to_string(),
    };
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let (digits, radix) = unsigned.strip_prefix("0x").map_or((unsigned, 10), |digits| (digits, 16));
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err(Error::BadQuery(format!("{} is not a whole number", excerpt(&json.to_string(), 80))));
    }
    let size = U256::from_str_radix(digits, radix.into()).unwrap_or(U256::MAX);
    let is_negative = text.starts_with('-') && !size.is_zero();
    Ok((if is_negative { Sign::Negative } else { Sign::Positive }, size))
}

/// A string as a request gives it. PostgreSQL refuses NUL, so that becomes another character that no row holds.
pub fn parse_text(json: &Json) -> Result<String> {
    json.as_str().map(|text| text.replace('\0', "\u{1}")).ok_or_else(|| Error::BadQuery("a string is needed".into()))
}

/// The items of a list. As in GraphQL, one value stands for a list of one.
pub fn one_or_many(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}
