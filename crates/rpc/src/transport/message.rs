//! JSON-RPC requests and replies as text.

use super::RpcError;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, SeqAccess, Visitor},
};
use serde_json::{Value as Json, json};
use std::fmt;

/// The most calls that one request holds.
pub(super) const LARGEST_BATCH: usize = 500;

pub(super) fn single_request(method: &str, params: &Json) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

/// A request for the calls at `ids`. Each call's id is its place in `calls`.
pub(super) fn batch_request(method: &str, calls: &[Json], ids: &[usize]) -> String {
    let call = |id: &usize| format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{}}}"#, calls[*id]);
    format!("[{}]", ids.iter().map(call).collect::<Vec<_>>().join(","))
}

/// The reply to one call.
#[derive(Deserialize)]
pub(crate) struct Reply<T> {
    pub(super) id: Option<Quantity>,
    pub(crate) result: Option<T>,
    pub(super) error: Option<RpcError>,
}

impl<T: DeserializeOwned> Reply<T> {
    pub(crate) fn parse(body: &[u8]) -> serde_json::Result<Self> {
        // Checking the whole body's UTF-8 at once is much faster than the parser's check of each string.
        match str::from_utf8(body) {
            Ok(text) => serde_json::from_str(text),
            Err(_) => serde_json::from_slice(body),
        }
    }
}

/// A batch's replies, refused as soon as there are more than any batch asks for.
pub(super) struct Replies<T>(pub(super) Vec<Reply<T>>);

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

/// A number as a call's parameter.
pub(crate) fn quantity(number: u64) -> String {
    format!("{number:#x}")
}

/// A number in a reply: hex, as the specification has it, or the plain number that some nodes send.
#[derive(Clone, Copy, Debug)]
pub struct Quantity(pub u64);

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor).map(Self)
    }
}

struct QuantityVisitor;

impl Visitor<'_> for QuantityVisitor {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity")
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(number)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<u64, E> {
        let number = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        number.map_err(E::custom)
    }
}
