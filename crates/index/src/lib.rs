//! The indexer: a *source* turns JSON-RPC into whole blocks of logs, the *ledger* checks them against the protocol's
//! rules, and the *store* keeps the result. [`Indexer`] is the loop that joins them.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod block;
mod error;
mod ledger;
pub mod source;
mod status;
pub mod store;
mod sync;
mod verify;

pub use block::{BlockId, first_order_key};
pub use error::{Error, Result};
pub use ledger::{Birth, Contradiction, Settings, SplitBirth, TokenState, Totals};
pub use status::{Phase, Status};
pub use sync::{Indexer, Options};
pub use verify::{Difference, Verification};

#[allow(deprecated, reason = "it lacks only post-quantum key exchange, and the alternative takes minutes to build")]
fn crypto_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
