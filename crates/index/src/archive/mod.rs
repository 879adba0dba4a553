//! Archives: one file with everything that a sync asks of a node. `docs/storage.md` describes the format.
//!
//! Nothing in a file is believed here beyond its shape. The sync runs it through the ledger and the audit.

mod codec;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use read::{Archive, ArchiveBlocks};
pub use write::Archived;
pub(crate) use write::{TABLE, WaitingBlocks, write};

use crate::{
    contracts::InitialValues,
    custody::{Custodian, Reach},
    error::OtherChain,
    store::Deployment,
};
use alloy_primitives::{Address, B256};
use serde::{Deserialize, Serialize};

/// The first line is this, the version, and a line feed.
const MAGIC: &str = "shapes-archive ";
const VERSION: u32 = 1;
/// A block of 60 million gas has at most 8 MB of logs.
const LARGEST_FRAME: usize = 32 << 20;

/// The first frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Contents {
    pub(crate) deployment: Deployment,
    pub(crate) last_block: u64,
    pub(crate) last_hash: B256,
    pub(crate) initial_values: InitialValues,
    /// The packs contracts and auction houses whose logs it has, the primary of each kind first.
    #[serde(default)]
    pub(crate) custodians: Vec<ArchivedCustodian>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ArchivedCustodian {
    #[serde(flatten)]
    pub(crate) custodian: Custodian,
    /// Its logs are whole, and have passed its ledger, up to this block.
    pub(crate) last_block: u64,
}

impl Contents {
    pub(crate) fn reach(&self) -> Reach {
        Reach::Only(
            self.custodians.iter().map(|it| (it.custodian.address, it.last_block.min(self.last_block))).collect(),
        )
    }
}

/// Why an archive cannot be used. Each message follows the file's name.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum ArchiveFlaw {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is not an archive")]
    NotAnArchive,
    #[error("has the newer format {0}, and this version reads format {VERSION}")]
    NewerFormat(u32),
    #[error("is cut short or altered: {0}")]
    Damaged(String),
    #[error("is from another chain: {0}")]
    OtherChain(OtherChain),
    #[error("is from another chain or deployment than the database")]
    OtherDeployment,
    #[error("is of the contract {archived}, not {wanted}")]
    OtherAddress { archived: Address, wanted: Address },
    #[error("ends with a block {0} that is not on the node's chain")]
    OffChain(u64),
    #[error("already goes on to block {0}")]
    Longer(u64),
    #[error("has other logs in block {0} than the database")]
    UnlikeDatabase(u64),
    /// The rules, the contract or the node's own logs speak against it.
    #[error("fails its check: {0}")]
    Refuted(String),
}
