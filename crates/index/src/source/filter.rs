use crate::block::Log;
use alloy_primitives::{Address, B256, Bloom, BloomInput};
use alloy_sol_types::SolEvent;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::{IShapeCollection::MetadataCopySet, IShapes::ShapeMinted};

/// Which logs are wanted.
#[derive(Clone, Debug)]
pub(crate) enum Filter {
    /// All of the Shapes contract's, and the text changes of its collections.
    Watched { shapes: Address, collections: Vec<Address> },
    /// One collection's text changes.
    Text(Address),
    /// The mint of Shape 0.
    FirstMint(Address),
    /// A contract's logs that begin with these topics, where `None` is any.
    Topics(Address, Vec<Option<B256>>),
}

impl Filter {
    /// The parameters of `eth_getLogs`. `blocks` is an object that says where to look.
    pub(super) fn params(&self, mut blocks: Json) -> Json {
        match self {
            Self::Watched { shapes, collections } => {
                blocks["address"] = [shapes].into_iter().chain(collections).map(|address| json!(address)).collect();
            }
            Self::Text(collection) => blocks["address"] = json!(collection),
            Self::FirstMint(shapes) => {
                blocks["address"] = json!(shapes);
                blocks["topics"] = json!([ShapeMinted::SIGNATURE_HASH, B256::ZERO]);
            }
            Self::Topics(address, topics) => (blocks["address"], blocks["topics"]) = (json!(address), json!(topics)),
        }
        json!([blocks])
    }

    pub(super) fn keeps(&self, log: &Log) -> bool {
        let is_text = log.is(MetadataCopySet::SIGNATURE_HASH);
        match self {
            Self::Watched { shapes, collections } => {
                log.address == *shapes || (is_text && collections.contains(&log.address))
            }
            Self::Text(collection) => is_text && log.address == *collection,
            Self::FirstMint(shapes) => {
                log.address == *shapes && log.topics.starts_with(&[ShapeMinted::SIGNATURE_HASH, B256::ZERO])
            }
            Self::Topics(address, topics) => {
                let matches =
                    |(at, wanted): (usize, &Option<B256>)| wanted.is_none() || wanted.as_ref() == log.topics.get(at);
                log.address == *address && topics.iter().enumerate().all(matches)
            }
        }
    }

    /// `false` only when a block with this bloom cannot hold a wanted log.
    pub(super) fn may_be_in(&self, bloom: &Bloom) -> bool {
        let has = |bytes: &[u8]| bloom.contains_input(BloomInput::Raw(bytes));
        let has_text_of = |collection: &Address| has(&collection[..]) && has(&MetadataCopySet::SIGNATURE_HASH[..]);
        match self {
            Self::Watched { shapes, collections } => has(&shapes[..]) || collections.iter().any(has_text_of),
            Self::Text(collection) => has_text_of(collection),
            Self::FirstMint(shapes) | Self::Topics(shapes, _) => has(&shapes[..]),
        }
    }
}
