//! Which custodians are followed, and how far each has come.

use crate::store::meta::Meta;
use alloy_primitives::Address;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// What a custodian is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum CustodianKind {
    /// A packs contract.
    Packs,
    /// An auction house.
    AuctionHouse,
}

impl CustodianKind {
    /// Its name in answers.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Packs => "packs",
            Self::AuctionHouse => "auctionHouse",
        }
    }

    /// Its name in a sentence.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Packs => "packs contract",
            Self::AuctionHouse => "auction house",
        }
    }
}

/// A contract that holds Shapes for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Custodian {
    /// Its address.
    pub address: Address,
    /// What it is.
    pub kind: CustodianKind,
    /// It was the first of its kind to be followed, so the lists of the protocol's own indexer are of it.
    pub is_primary: bool,
    /// It has no logs before this block.
    pub first_block: u64,
}

impl Custodian {
    /// Whether it is primary is settled when it comes to be followed.
    pub(crate) const fn new(kind: CustodianKind, address: Address, first_block: u64) -> Self {
        Self { address, kind, is_primary: false, first_block }
    }

    /// Whether the list of activity leaves its own dealings in Shapes out.
    pub(crate) fn is_dealer(&self) -> bool {
        self.is_primary && self.kind == CustodianKind::Packs
    }
}

impl fmt::Display for Custodian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {:#x}", self.kind.noun(), self.address)
    }
}

/// A custodian, and how far its rows go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Followed {
    pub(crate) custodian: Custodian,
    /// The first block that its rows lack. `None` while they go as far as those of Shapes.
    pub(crate) lacks_from: Option<u64>,
    /// The contradiction in that block, if one was met.
    pub(crate) stop: Option<Stop>,
    /// The first block whose activity a backfill has changed, until subscribers are told.
    pub(crate) rewritten_from: Option<u64>,
}

impl Followed {
    /// Whether its rows are whole at the end of this block, or with `None` at the newest.
    pub(crate) fn reaches(&self, block: Option<u64>) -> bool {
        self.lacks_from.is_none_or(|first| block.is_some_and(|block| block < first))
    }
}

/// A contradiction in a custodian's logs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stop {
    pub(crate) words: String,
    /// The pack or auction concerned, as far as the log tells.
    pub(crate) holding: Option<u64>,
}

/// Every custodian, in the order in which they came. It never shrinks, and is stored with the rows that it describes.
///
/// A database without one has not been opened by a writer that follows custodians.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roster(pub(crate) Vec<Followed>);

impl Meta for Roster {
    const NAME: &str = "custodians";
}

/// How far a source of blocks has the custodians' logs.
#[derive(Clone, Debug, Default)]
pub(crate) enum Reach {
    /// A node gives whatever it is asked for.
    #[default]
    Whole,
    /// An archive has these custodians' logs, each up to a block.
    Only(BTreeMap<Address, u64>),
}

impl Reach {
    /// The first block that may lack this custodian's logs.
    pub(crate) fn end_for(&self, custodian: &Custodian) -> u64 {
        let Self::Only(last_blocks) = self else { return u64::MAX };
        last_blocks.get(&custodian.address).map_or(0, |last| last.saturating_add(1)).max(custodian.first_block)
    }
}
