//! How the protocol's values are written in a stored step. Each module is for `#[serde(with)]`.

use alloy_primitives::U256;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use shapes_protocol::{Denomination, TokenId};

fn read_decimal<E: Error>(text: &str) -> Result<U256, E> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let number = U256::from_str_radix(text, 10).ok().filter(|_| is_digits);
    number.ok_or_else(|| E::custom(format_args!("{} is not a decimal number of 256 bits", crate::words::quoted(text))))
}

fn read_index<E: Error>(index: u8) -> Result<Denomination, E> {
    Denomination::from_index(index).map_err(E::custom)
}

/// A number as a decimal string, since many readers of JSON round large numbers.
pub(crate) mod decimal {
    use super::{Deserialize, Deserializer, Serializer, U256, read_decimal};

    pub(crate) fn serialize<S: Serializer>(number: &U256, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<U256, D::Error> {
        read_decimal(&String::deserialize(deserializer)?)
    }
}

/// An id as a decimal string.
pub(crate) mod id {
    use super::{Deserializer, Serializer, TokenId, decimal};

    pub(crate) fn serialize<S: Serializer>(id: &TokenId, serializer: S) -> Result<S::Ok, S::Error> {
        decimal::serialize(&id.0, serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TokenId, D::Error> {
        decimal::deserialize(deserializer).map(TokenId)
    }
}

/// Ids as decimal strings.
pub(crate) mod ids {
    use super::{Deserialize, Deserializer, Serializer, TokenId, read_decimal};

    pub(crate) fn serialize<S: Serializer>(ids: &[TokenId], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(ids.iter().map(TokenId::to_string))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TokenId>, D::Error> {
        Vec::<String>::deserialize(deserializer)?.iter().map(|text| read_decimal(text).map(TokenId)).collect()
    }
}

/// A denomination as its ladder index.
pub(crate) mod denomination {
    use super::{Denomination, Deserialize, Deserializer, Serialize, Serializer, read_index};

    pub(crate) fn serialize<S: Serializer>(rung: &Denomination, serializer: S) -> Result<S::Ok, S::Error> {
        rung.index().serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Denomination, D::Error> {
        read_index(u8::deserialize(deserializer)?)
    }
}

/// Denominations as their ladder indices.
pub(crate) mod denominations {
    use super::{Denomination, Deserialize, Deserializer, Serializer, read_index};

    pub(crate) fn serialize<S: Serializer>(rungs: &[Denomination], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(rungs.iter().map(|rung| rung.index()))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Denomination>, D::Error> {
        Vec::<u8>::deserialize(deserializer)?.into_iter().map(read_index).collect()
    }
}
