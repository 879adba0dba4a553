//! Which logs are wanted.

use alloy_primitives::{Address, B256};
use alloy_sol_types::SolEvent;
use shapes_protocol::abi::{IShapeCollection::MetadataCopySet, IShapes as I};
use shapes_rpc::{Block, Log, LogFilter, LogSelector};
use std::collections::BTreeSet;

/// Where the ledger's logs come from.
#[derive(Clone, Debug)]
pub(crate) struct Addresses {
    pub(crate) shapes: Address,
    /// Every collection that has been set. A former one may be set again, with the text that it has by then.
    pub(crate) collections: BTreeSet<Address>,
    /// The contracts whose ledgers must be told which Shapes reach and leave them.
    pub(crate) custodians: Vec<Address>,
    /// The primary packs contract, whose own dealings the list of activity leaves out.
    pub(crate) dealer: Option<Address>,
}

impl Addresses {
    pub(crate) fn new(shapes: Address, collections: BTreeSet<Address>) -> Self {
        Self { shapes, collections, custodians: Vec::new(), dealer: None }
    }

    /// All logs of Shapes, and the text changes of its collections.
    pub(crate) fn selectors(&self) -> Vec<LogSelector> {
        [all_of(self.shapes)].into_iter().chain(self.collections.iter().copied().map(text_changes)).collect()
    }

    pub(super) fn is_text_change(&self, log: &Log) -> bool {
        log.is(MetadataCopySet::SIGNATURE_HASH) && self.collections.contains(&log.address)
    }

    /// A collection that this block sets, and whose text changes are not fetched yet.
    pub(crate) fn unfollowed_collection(&self, block: &Block) -> Option<Address> {
        named_collections(&block.logs, self.shapes).find(|collection| !self.collections.contains(collection))
    }

    /// A market that this block sets, and that is not followed yet.
    pub(crate) fn unfollowed_market(&self, block: &Block) -> Option<Address> {
        let mut markets = named_by(I::MarketSet::SIGNATURE_HASH, &block.logs, self.shapes);
        markets.find(|market| !market.is_zero() && !self.custodians.contains(market))
    }

    /// Whether a Shape reaches or leaves a custodian in this block.
    pub(crate) fn has_moves(&self, block: &Block) -> bool {
        let transfers =
            block.logs.iter().filter(|log| log.address == self.shapes && log.is(I::Transfer::SIGNATURE_HASH));
        let mut ends = transfers.flat_map(|log| log.topics.iter().skip(1).take(2));
        ends.any(|end| self.custodians.contains(&Address::from_word(*end)))
    }
}

/// The collections that these logs set.
pub(super) fn named_collections(logs: &[Log], shapes: Address) -> impl Iterator<Item = Address> {
    named_by(I::CollectionUpdated::SIGNATURE_HASH, logs, shapes)
}

fn named_by(signature: B256, logs: &[Log], shapes: Address) -> impl Iterator<Item = Address> {
    let updates = logs.iter().filter(move |log| log.is(signature) && log.address == shapes);
    updates.filter_map(|log| log.topics.get(1)).map(|topic| Address::from_word(*topic))
}

pub(crate) fn all_of(address: Address) -> LogSelector {
    LogSelector { address, topics: Vec::new() }
}

pub(crate) fn text_changes(collection: Address) -> LogSelector {
    LogSelector { address: collection, topics: vec![Some(MetadataCopySet::SIGNATURE_HASH)] }
}

/// The mint of Shape 0, which marks the deployment.
pub(super) fn first_mint(shapes: Address) -> LogFilter {
    let topics = vec![Some(I::ShapeMinted::SIGNATURE_HASH), Some(B256::ZERO)];
    LogFilter::new(vec![LogSelector { address: shapes, topics }]).at_most_one()
}

/// Whether this log's row names the transaction's sender.
pub(crate) fn needs_sender(log: &Log) -> bool {
    [
        I::Composed::SIGNATURE_HASH,
        I::Decomposed::SIGNATURE_HASH,
        I::Split::SIGNATURE_HASH,
        I::BlackShapeCreated::SIGNATURE_HASH,
        I::OwnerTokenMoved::SIGNATURE_HASH,
    ]
    .into_iter()
    .any(|signature| log.is(signature))
}
