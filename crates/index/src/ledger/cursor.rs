//! Reading one transaction's logs in order, and saying where they go wrong.

use crate::{Error, Result, block::Log, error::excerpt};
use alloy_primitives::{B256, U256, hex};
use alloy_sol_types::{SolEventInterface, abi::AbiDecoderConfig};
use shapes_protocol::events::Event;
use std::fmt::{self, Display};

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
    pub token: Option<U256>,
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

fn contradiction(log: &Log, token: Option<U256>, expected: impl Display, found: &str) -> Error {
    Error::Contradiction(Box::new(Contradiction {
        block: log.block_number,
        tx_hash: log.tx_hash,
        log_index: log.index,
        token,
        expected: excerpt(&expected.to_string(), 600),
        found: excerpt(found, 600),
    }))
}

pub(super) struct Entry<'a> {
    pub(super) log: &'a Log,
    pub(super) event: Event,
}

/// Solidity encodes an event in exactly one way, so stray padding or spare bytes mean that the log was altered.
pub(super) fn decode_strictly<E: SolEventInterface>(log: &Log) -> Result<E> {
    let strict = AbiDecoderConfig::new().strict(true);
    let event = log.data.as_ref().and_then(|data| E::decode_raw_log_with_config(&log.topics, data, strict).ok());
    event.ok_or_else(|| {
        let data = log
            .data
            .as_ref()
            .map_or("that is not hex".into(), |data| hex::encode_prefixed(&data[..data.len().min(192)]));
        let token = log.topics[1.min(log.topics.len())..].iter().map(|topic| U256::from_be_bytes(topic.0));
        let token = token.clone().find(|word| word.bit_len() <= 64);
        contradiction(log, token, "a well-formed event", &format!("data {data} under topics {:?}", &log.topics[..]))
    })
}

pub(super) struct Cursor<'a> {
    /// Never empty.
    entries: &'a [Entry<'a>],
    next: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(entries: &'a [Entry<'a>]) -> Self {
        Self { entries, next: 0 }
    }

    pub(super) fn peek(&self) -> Option<&'a Event> {
        self.entries.get(self.next).map(|entry| &entry.event)
    }

    pub(super) fn rest(&self) -> &'a [Entry<'a>] {
        &self.entries[self.next..]
    }

    /// The next log, or the last when none is left.
    pub(super) fn log(&self) -> &'a Log {
        self.entries[self.next.min(self.entries.len() - 1)].log
    }

    pub(super) fn skip(&mut self) {
        self.next += 1;
    }

    /// Moves past these events, which must be the next ones.
    pub(super) fn expect(&mut self, script: impl IntoIterator<Item = Event>) -> Result<()> {
        for event in script {
            if self.peek() != Some(&event) {
                return Err(self.contradiction(subject(&event), describe(&event)));
            }
            self.skip();
        }
        Ok(())
    }

    pub(super) fn contradiction(&self, token: Option<U256>, expected: impl Display) -> Error {
        let found = self.peek().map_or("no further log".into(), describe);
        contradiction(self.log(), token.or_else(|| self.peek().and_then(subject)), expected, &found)
    }
}

/// `Name { field: value }`, without the variant that wraps it.
pub(super) fn describe(event: &Event) -> String {
    let wrapped = format!("{event:?}");
    wrapped.split_once('(').and_then(|(_, inner)| inner.strip_suffix(')')).unwrap_or(&wrapped).to_owned()
}

fn subject(event: &Event) -> Option<U256> {
    Some(match event {
        Event::Approval(e) => e.tokenId,
        Event::BlackShapeCreated(e) => e.tokenId,
        Event::Composed(e) => e.survivorId,
        Event::Decomposed(e) => e.survivorId,
        Event::InkGene(e) => e.tokenId,
        Event::MetadataUpdate(e) => e.tokenId,
        Event::ModulesSampled(e) => e.tokenId,
        Event::OwnerTokenMoved(e) => e.fromTokenId.min(e.toTokenId),
        Event::ShapeAbsorbed(e) => e.burnedId,
        Event::ShapeFragmentCreated(e) => e.childId,
        Event::ShapeMinted(e) => e.tokenId,
        Event::ShapeRedeemed(e) => e.tokenId,
        Event::ShapeRevived(e) => e.revivedId,
        Event::Split(e) => e.tokenId,
        Event::Transfer(e) => e.tokenId,
        _ => return None,
    })
}
