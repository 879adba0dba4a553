//! What the source hands to the ledger.

use alloy_primitives::{Address, B256, map::B256Map};
use std::{
    ops::{Deref, Range},
    sync::Arc,
};

/// A block, as far as the index needs to know it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockId {
    /// Its height.
    pub number: u64,
    /// Its hash.
    pub hash: B256,
    /// Its time, in seconds since 1970.
    pub timestamp: u64,
}

/// A block with every watched log in it, in order.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) id: BlockId,
    pub(crate) logs: Logs,
    /// By transaction hash, for those whose rows name the sender.
    pub(crate) senders: B256Map<Address>,
}

/// A run of one reply's logs. Its blocks share them, which spares a copy of each.
#[derive(Debug, Default)]
pub(crate) struct Logs {
    reply: Arc<Vec<Log>>,
    range: Range<usize>,
}

impl Logs {
    /// Parts sorted logs by block.
    pub(crate) fn by_block(sorted: Vec<Log>) -> Vec<Self> {
        let (reply, mut end) = (Arc::new(sorted), 0);
        let run = |logs: &[Log]| {
            end += logs.len();
            Self { reply: Arc::clone(&reply), range: end - logs.len()..end }
        };
        by_block(&reply).map(run).collect()
    }
}

impl From<Vec<Log>> for Logs {
    fn from(logs: Vec<Log>) -> Self {
        Self { range: 0..logs.len(), reply: Arc::new(logs) }
    }
}

impl Deref for Logs {
    type Target = [Log];

    fn deref(&self) -> &[Log] {
        &self.reply[self.range.clone()]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Log {
    pub(crate) address: Address,
    pub(crate) topics: Topics,
    /// `None` when the node sent something other than hex.
    pub(crate) data: Option<Vec<u8>>,
    pub(crate) block_number: u64,
    pub(crate) block_hash: B256,
    pub(crate) timestamp: Option<u64>,
    pub(crate) tx_hash: B256,
    pub(crate) index: u32,
}

impl Log {
    pub(crate) fn order_key(&self) -> u64 {
        first_order_key(self.block_number) | u64::from(self.index)
    }

    pub(crate) fn is(&self, signature: B256) -> bool {
        self.topics.first() == Some(&signature)
    }
}

/// The lowest order key that a log of this block can have.
pub const fn first_order_key(block: u64) -> u64 {
    block << 32
}

/// The highest block whose order keys fit a signed 64-bit column.
pub(crate) const MAX_BLOCK: u64 = (1 << 31) - 2;

/// An order key keeps it in its lower half.
pub(crate) const MAX_LOG_INDEX: u64 = (1 << 31) - 1;

/// Up to four topics, held inline because there are millions of logs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Topics {
    words: [B256; 4],
    count: u8,
}

impl Topics {
    /// `None` for a fifth topic.
    pub(crate) fn push(&mut self, topic: B256) -> Option<()> {
        *self.words.get_mut(usize::from(self.count))? = topic;
        self.count += 1;
        Some(())
    }
}

impl Deref for Topics {
    type Target = [B256];

    fn deref(&self) -> &[B256] {
        &self.words[..usize::from(self.count)]
    }
}

/// A fingerprint of one block's logs, and zero for none. It is stored, so it must never change.
///
/// It tells two answers apart when a node errs. It is not meant to resist a forger.
pub(crate) fn digest(logs: &[Log]) -> i64 {
    let mut state = 0u64;
    let mut absorb = |bytes: &[u8]| {
        let (words, rest) = bytes.as_chunks();
        let last = (!rest.is_empty()).then(|| rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)));
        for word in words.iter().map(|word| u64::from_le_bytes(*word)).chain(last) {
            state = (state.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
        }
    };
    for log in logs {
        absorb(&log.index.to_le_bytes());
        absorb(&log.tx_hash[..]);
        log.topics.iter().for_each(|topic| absorb(&topic[..]));
        absorb(log.data.as_deref().unwrap_or(b"?"));
    }
    if logs.is_empty() { 0 } else { state.cast_signed() | 1 }
}

/// Sorted logs, a block at a time.
pub(crate) fn by_block(logs: &[Log]) -> impl Iterator<Item = &[Log]> {
    logs.chunk_by(|a, b| a.block_number == b.block_number)
}
