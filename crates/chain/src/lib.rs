//! The Shapes contracts as native code inside revm: a dev chain with JSON-RPC, and the replay of recorded calls.
//!
//! This crate is a part of the `shapes` binary. Its items are not a stable interface.
#![forbid(unsafe_code)]

mod describe;
mod engine;
mod node;
pub mod replay;
mod rpc;

pub use node::{ACCOUNTS, CHAIN_ID, Config, Contracts, MNEMONIC, Node, StateError, TestAccount};
pub use rpc::RpcError;
