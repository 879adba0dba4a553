//! The packs contracts.

pub(crate) mod audit;
mod ledger;
mod rows;
pub mod tables;

pub(crate) use ledger::{Ledger, needs_sender};
pub use rows::Pack;
