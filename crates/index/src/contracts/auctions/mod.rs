//! The auction houses.

pub(crate) mod audit;
mod ledger;
mod rows;
pub mod tables;

pub(crate) use ledger::Ledger;
pub use rows::{Auction, Bid};
