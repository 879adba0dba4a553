//! A holder's side of the protocol: [`plan`] works out steps without any I/O, and [`Client`] reads a chain and sends them.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

pub mod amount;
mod client;
mod error;
mod holdings;
pub mod ids;
mod payment;
pub mod plan;
mod revert;
mod sender;
mod signer;
pub mod words;

pub use client::{Client, DEV_CHAIN_ID, Details};
pub use error::{Error, Result};
pub use payment::{Payment, Progress};
pub use revert::explain_revert;
pub use sender::{Sender, Sent};
pub use signer::Signer;
