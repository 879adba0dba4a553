//! The Shapes contracts as native code inside revm: a dev chain with JSON-RPC, and the replay of recorded calls.
//!
//! Each module uses only those before it: `engine` runs transactions, `node` makes blocks of them, and `rpc` serves
//! the node. `replay` uses the engine alone, and `foundry` runs the contracts for forge's EVM in its place.
//!
//! This crate is a part of the `shapes` binary. Its items are not a stable interface.
#![forbid(unsafe_code)]

mod decoding;
mod describe;
mod engine;
pub mod foundry;
mod node;
pub mod replay;
mod rpc;

pub use engine::Rejection;
pub use node::{
    ACCOUNTS, AUCTION_HOUSE, CHAIN_ID, Config, Contracts, MNEMONIC, Node, PACKS, StateError, StateFault, TestAccount,
};
pub use rpc::{RpcError, RpcServer};
