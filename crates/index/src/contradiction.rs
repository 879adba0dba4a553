//! Logs that break a contract's rules.

use crate::{Error, Result};
use alloy_primitives::{B256, U256, hex};
use alloy_sol_types::{SolEventInterface, abi::AbiDecoderConfig};
use shapes_protocol::TokenId;
use shapes_rpc::{Log, excerpt};
use std::fmt::{self, Debug, Display};

/// The most characters kept of what was expected, and of what was found.
const LONGEST_TEXT: usize = 600;
/// The most bytes shown of a malformed log's data.
const LONGEST_DATA: usize = 192;

/// A place where the logs and the rules disagree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Contradiction {
    /// The block.
    pub block: u64,
    /// The transaction.
    pub tx_hash: B256,
    /// The log's index in the block.
    pub log_index: u32,
    /// The token concerned.
    pub token: Option<TokenId>,
    /// What the rules give.
    pub expected: String,
    /// What the node sent.
    pub found: String,
}

impl Display for Contradiction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "contradiction in block {}, transaction {}, log {}", self.block, self.tx_hash, self.log_index)?;
        if let Some(token) = self.token {
            write!(f, ", token {token}")?;
        }
        write!(f, ": the rules give {}, but the node sent {}", self.expected, self.found)
    }
}

pub(crate) fn contradiction(log: &Log, token: Option<TokenId>, expected: impl Display, found: &str) -> Error {
    Error::Contradiction(Box::new(Contradiction {
        block: log.block_number,
        tx_hash: log.tx_hash,
        log_index: log.index,
        token,
        expected: excerpt(&expected.to_string(), LONGEST_TEXT),
        found: excerpt(found, LONGEST_TEXT),
    }))
}

/// An event as `Name { field: value }`, without the variant that wraps it.
pub(crate) fn describe(event: &impl Debug) -> String {
    let wrapped = format!("{event:?}");
    wrapped.split_once('(').and_then(|(_, inner)| inner.strip_suffix(')')).unwrap_or(&wrapped).to_owned()
}

/// Solidity encodes an event in exactly one way, so stray padding or spare bytes mean that the log was altered.
pub(crate) fn decode_strictly<E: SolEventInterface>(log: &Log) -> Result<E> {
    let strict = AbiDecoderConfig::new().strict(true);
    let event = log.data.as_ref().and_then(|data| E::decode_raw_log_with_config(&log.topics, data, strict).ok());
    event.ok_or_else(|| malformed(log))
}

fn malformed(log: &Log) -> Error {
    let data = match &log.data {
        Some(data) => hex::encode_prefixed(&data[..data.len().min(LONGEST_DATA)]),
        None => "that is not hex".into(),
    };
    let token = likely_id(log).map(TokenId::from);
    contradiction(log, token, "a well-formed event", &format!("data {data} under topics {:?}", &log.topics[..]))
}

/// The first indexed argument that is too small for an address or a hash, and is not the zero address.
pub(crate) fn likely_id(log: &Log) -> Option<u64> {
    let small = log.topics.iter().skip(1).filter_map(|topic| u64::try_from(U256::from_be_bytes(topic.0)).ok());
    small.reduce(|first, next| if first == 0 { next } else { first })
}
