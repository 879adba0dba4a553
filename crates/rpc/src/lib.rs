//! A client for Ethereum nodes: JSON-RPC in, whole and ordered blocks of logs out. Every provider's quirk ends here.
//!
//! There are three layers, and each uses only those before it:
//!
//! - `transport` gets calls answered: URLs, HTTP, retries, batches and rate limits.
//! - `logs` reads headers, logs and senders, and joins them into a [`BlockStream`].
//! - `trust` keeps what each node's answers have shown, chooses among the [`Providers`], and cross-checks them.
//!
//! On top of them, a [`Caller`] makes many `eth_call`s at one block.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod calls;
mod logs;
mod text;
mod transport;
mod trust;

pub use calls::{Caller, OnRefusal, call_params};
pub use logs::{
    Block, BlockId, BlockRequest, BlockStream, Detail, Header, Log, LogFilter, LogSelector, Logs, MAX_BLOCK,
    MAX_LOG_INDEX, MAX_TIMESTAMP, Route, Topics,
};
pub use text::{excerpt, with_causes};
pub use transport::{CallResult, Cause, Fault, Quantity, RequestCounts, RpcError, SetupError, crypto_provider};
pub use trust::{ChainIdentity, LogFetcher, NEAR_HEAD, Provider, Providers};

/// Settings for property tests: a fixed seed, and no files written.
#[cfg(test)]
fn property_config(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
