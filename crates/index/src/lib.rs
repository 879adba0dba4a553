//! The indexer. `sync` decides what to fetch from a node, each of the `contracts` checks its logs against its rules,
//! and the `store` keeps the result. `docs/architecture.md` follows a log through them.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod archive;
mod contracts;
mod contradiction;
mod digest;
mod error;
mod migrations;
mod order_key;
mod schema;
mod status;
pub mod store;
mod sync;
#[cfg(test)]
mod tests;
mod writer;

pub use archive::{ArchiveFlaw, Archived};
pub use contracts::{auctions, custody, packs, shapes};
pub use contradiction::Contradiction;
pub use error::{Error, Refusal, Result};
pub use order_key::OrderKey;
pub use shapes_rpc::{BlockId, Provider, excerpt};
pub use status::{Audit, AuditState, Incomplete, Phase, Status};
pub use sync::{Archiver, Gathered, Indexer, Options};
