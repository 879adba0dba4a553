//! The planner: a [`Wallet`] and a wish go in, and a checked [`Plan`] or a [`PlanError`] comes out. Nothing here does I/O.
//!
//! The command line and the workbench both use it, and so it also reads and writes the [amounts](amount) and [ids] that
//! people type. A [`PlanError`] states only its cause: what to do about it depends on the caller, which adds that.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

pub mod address;
pub mod amount;
mod breed;
mod calldata;
mod change;
mod checks;
mod comma;
mod complete;
pub mod custody;
pub mod date;
mod draft;
mod effect;
mod error;
pub mod fate;
mod fewest;
pub mod gas;
pub mod ids;
mod pay;
mod pieces;
mod plan;
mod policy;
mod pool;
mod prefer_complete;
mod reshape;
mod revert;
mod setting;
mod step;
mod stored;
#[cfg(test)]
mod tests;
mod wallet;
pub mod words;

pub use breed::{Search, breed};
pub use calldata::calldata;
pub use checks::FailedCheck;
pub use complete::{mint_complete, reshape_complete};
pub use draft::{Depth, Draft};
pub use effect::{Effect, Warning, results, warnings};
pub use error::{PlanError, Result};
pub use fewest::fewest;
pub use pay::{pay, pay_all};
pub use plan::Plan;
pub use policy::{Permissions, Policy};
pub use reshape::reshape;
pub use revert::{Revert, RevertReason};
pub use setting::{Pointer, Setting};
pub use step::Step;
pub use wallet::Wallet;

/// The id that dev chains share: ours, anvil and Hardhat.
pub const DEV_CHAIN_ID: u64 = 31_337;
