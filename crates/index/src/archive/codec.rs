//! One block, with its logs and senders, as RLP.

use crate::contracts::needs_sender;
use alloy_primitives::{Address, B256, Bytes};
use alloy_rlp::{RlpDecodable, RlpEncodable};
use shapes_rpc::{Block, BlockId, Log, LogFilter, MAX_BLOCK, MAX_LOG_INDEX, MAX_TIMESTAMP, Topics};

#[derive(RlpEncodable, RlpDecodable)]
struct StoredBlock {
    number: u64,
    hash: B256,
    timestamp: u64,
    transactions: Vec<StoredTransaction>,
}

#[derive(RlpEncodable, RlpDecodable)]
#[rlp(trailing)]
struct StoredTransaction {
    hash: B256,
    logs: Vec<StoredLog>,
    /// Only where a row names it.
    sender: Option<Address>,
}

#[derive(RlpEncodable, RlpDecodable)]
struct StoredLog {
    index: u32,
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
}

pub(super) fn encode(block: &Block) -> Vec<u8> {
    let log = |log: &Log| StoredLog {
        index: log.index,
        address: log.address,
        topics: log.topics.to_vec(),
        data: log.data.clone().unwrap_or_default().into(),
    };
    let transaction = |logs: &[Log]| {
        let hash = logs[0].tx_hash;
        StoredTransaction { hash, logs: logs.iter().map(log).collect(), sender: block.senders.get(&hash).copied() }
    };
    let transactions = block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash).map(transaction).collect();
    let BlockId { number, hash, timestamp } = block.id;
    alloy_rlp::encode(StoredBlock { number, hash, timestamp, transactions })
}

/// The block as a node would give it for this filter, or what is wrong with it.
pub(super) fn decode(bytes: &[u8], filter: &LogFilter) -> Result<Block, String> {
    let StoredBlock { number, hash, timestamp, transactions } =
        alloy_rlp::decode_exact(bytes).map_err(|error| format!("a block cannot be read ({error})"))?;
    let flaw = |what: &str| format!("block {number} has {what}");
    if number > MAX_BLOCK || timestamp > MAX_TIMESTAMP {
        return Err(flaw("a number or a time that is too large"));
    }
    let mut block = Block { id: BlockId { number, hash, timestamp }, ..Block::default() };
    let mut logs = Vec::new();
    let mut last_index = None;
    for transaction in transactions {
        let first_log = logs.len();
        for StoredLog { index, address, topics: words, data } in transaction.logs {
            if last_index.replace(index) >= Some(index) || u64::from(index) > MAX_LOG_INDEX {
                return Err(flaw("logs out of order"));
            }
            let mut topics = Topics::default();
            words
                .into_iter()
                .try_for_each(|word| topics.push(word))
                .ok_or_else(|| flaw("a log with too many topics"))?;
            let log = Log {
                address,
                topics,
                data: Some(data.into()),
                block_number: number,
                block_hash: hash,
                timestamp: Some(timestamp),
                tx_hash: transaction.hash,
                index,
            };
            logs.extend(Some(log).filter(|log| filter.keeps(log)));
        }
        if transaction.sender.is_none() && needs_sender(&logs[first_log..]) {
            return Err(flaw("a transaction without its sender"));
        }
        block.senders.extend(transaction.sender.map(|sender| (transaction.hash, sender)));
    }
    block.logs = logs.into();
    Ok(block)
}
