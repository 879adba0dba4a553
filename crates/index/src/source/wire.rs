//! The parts of a node's replies that we use. Logs go straight from the body into their final form.

use super::RpcError;
use crate::{
    BlockId,
    block::{Log, MAX_BLOCK, MAX_LOG_INDEX, Topics},
};
use alloy_primitives::{Address, B256, Bloom, FixedBytes, hex};
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};
use std::fmt;

#[derive(Deserialize)]
pub(super) struct Reply<T> {
    pub(super) id: Option<Quantity>,
    pub(super) result: Option<T>,
    pub(super) error: Option<RpcError>,
}

/// Hex, as the specification has it, or the plain number that some nodes send for `blockTimestamp`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantity(pub(super) u64);

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Number;
        impl Visitor<'_> for Number {
            type Value = u64;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a quantity")
            }
            fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
                Ok(number)
            }
            fn visit_str<E: Error>(self, text: &str) -> Result<u64, E> {
                text.strip_prefix("0x")
                    .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
                    .map_err(E::custom)
            }
        }
        deserializer.deserialize_any(Number).map(Self)
    }
}

fn bounded<'de, D: Deserializer<'de>, const MOST: u64>(deserializer: D) -> Result<u64, D::Error> {
    let Quantity(number) = Quantity::deserialize(deserializer)?;
    if number <= MOST { Ok(number) } else { Err(D::Error::custom(format_args!("{number} is above {MOST}"))) }
}

/// Hex of a fixed length. Taking the string as bytes spares a check for escapes, which hex cannot hold.
struct Hex<const N: usize>(FixedBytes<N>);

fn visit_raw<'de, D: Deserializer<'de>, T>(deserializer: D, read: fn(&[u8]) -> Option<T>) -> Result<T, D::Error> {
    struct Raw<T>(fn(&[u8]) -> Option<T>);
    impl<T> Visitor<'_> for Raw<T> {
        type Value = T;
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a hex string")
        }
        fn visit_bytes<E: Error>(self, text: &[u8]) -> Result<T, E> {
            self.0(text).ok_or_else(|| E::custom("a hash or an address is malformed"))
        }
    }
    deserializer.deserialize_bytes(Raw(read))
}

impl<'de, const N: usize> Deserialize<'de> for Hex<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        visit_raw(deserializer, |text| hex::decode_to_array(text).ok().map(|bytes| Self(FixedBytes(bytes))))
    }
}

fn data<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
    visit_raw(deserializer, |text| Some(hex::decode(text).ok()))
}

fn topics<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Topics, D::Error> {
    struct List;
    impl<'de> Visitor<'de> for List {
        type Value = Topics;
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("up to four topics")
        }
        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Topics, A::Error> {
            let mut topics = Topics::default();
            while let Some(Hex(topic)) = list.next_element()? {
                topics.push(topic).ok_or_else(|| A::Error::custom("a log has more than four topics"))?;
            }
            Ok(topics)
        }
    }
    deserializer.deserialize_seq(List)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WireLog {
    address: Hex<20>,
    #[serde(deserialize_with = "topics")]
    topics: Topics,
    #[serde(deserialize_with = "data")]
    data: Option<Vec<u8>>,
    #[serde(deserialize_with = "bounded::<_, MAX_BLOCK>")]
    block_number: u64,
    block_hash: Hex<32>,
    block_timestamp: Option<Quantity>,
    transaction_hash: Hex<32>,
    #[serde(deserialize_with = "bounded::<_, MAX_LOG_INDEX>")]
    log_index: u64,
    removed: Option<bool>,
}

impl WireLog {
    /// `None` for a log that a reorg removed.
    pub(super) fn into_log(self) -> Option<Log> {
        (self.removed != Some(true)).then(|| Log {
            address: Address(self.address.0),
            topics: self.topics,
            data: self.data,
            block_number: self.block_number,
            block_hash: self.block_hash.0,
            timestamp: self.block_timestamp.map(|time| time.0).filter(|time| *time > 0),
            tx_hash: self.transaction_hash.0,
            index: u32::try_from(self.log_index).unwrap_or(u32::MAX),
        })
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    #[serde(deserialize_with = "bounded::<_, MAX_BLOCK>")]
    pub(crate) number: u64,
    pub(crate) hash: B256,
    pub(crate) parent_hash: B256,
    #[serde(deserialize_with = "bounded::<_, { u64::MAX >> 2 }>")]
    timestamp: u64,
    pub(super) logs_bloom: Option<Bloom>,
}

impl Header {
    pub(crate) fn id(&self) -> BlockId {
        BlockId { number: self.number, hash: self.hash, timestamp: self.timestamp }
    }
}

/// A block's transactions, as hashes or in full.
#[derive(Deserialize)]
pub(super) struct Body<T> {
    pub(super) hash: B256,
    pub(super) transactions: Vec<T>,
}

/// A transaction or its receipt.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sent {
    #[serde(alias = "transactionHash")]
    pub(super) hash: B256,
    pub(super) from: Address,
    pub(super) block_hash: Option<B256>,
}

#[derive(Deserialize)]
pub(super) struct Receipt {
    pub(super) logs: Vec<WireLog>,
}

/// A batch's replies, refused as soon as there are more than any batch asks for.
pub(super) struct Replies<T>(pub(super) Vec<Reply<T>>);

pub(super) const LARGEST_BATCH: usize = 500;

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Replies<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Replies<T> {
    type Value = Self;
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of replies")
    }
    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(reply) = list.next_element()? {
            if self.0.len() == LARGEST_BATCH {
                return Err(A::Error::custom("a batch has more replies than calls"));
            }
            self.0.push(reply);
        }
        Ok(self)
    }
}
