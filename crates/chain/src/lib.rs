//! The Shapes contracts as native code inside revm, and the replay of recorded calls on them.
//!
//! This crate is a part of the `shapes` binary. Its items are not a stable interface.

mod describe;
mod engine;
pub mod replay;
