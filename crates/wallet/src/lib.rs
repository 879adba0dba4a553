//! A holder's side of a chain: a [`Client`] reads what an account holds, and a [`Sender`] sends a plan.
//!
//! An [`Error`] states only its cause: what to do about it depends on the caller, which adds that.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod client;
pub mod ens;
mod error;
mod holdings;
mod index;
pub mod keys;
mod keystore;
mod payment;
mod sender;
mod signer;
mod state;

pub use client::Client;
pub use error::{Error, Impossibility, Result};
pub use index::IndexFailure;
pub use keys::KeyError;
pub use payment::{Payment, PaymentProgress};
pub use sender::{Sender, SentTransaction};
pub use signer::Signer;
pub use state::ShapeDetails;
