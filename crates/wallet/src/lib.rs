//! A holder's side of a chain: a [`Client`] reads what an account holds, and a [`Sender`] sends plans, exactly once.
//!
//! An [`Error`] states only its cause: what to do about it depends on the caller, which adds that.
//!
//! This crate is a part of the `shapes` binary and has no stable interface of its own.
#![forbid(unsafe_code)]

mod chain;
mod custody;
pub mod ens;
mod error;
mod fate;
mod fees;
mod holdings;
mod index;
mod journal;
pub mod keys;
mod keystore;
mod payment;
mod rejection;
mod sending;
mod signer;
mod state;
mod wait;

pub use chain::{BlockChoice, Client, PastBlock};
pub use custody::{CustodianKind, Custodians, InCustody, Place};
pub use error::{Error, ImpossibleAnswer, JournalError, Result};
pub use fees::{FeeWishes, Fees, Quote};
pub use index::{Index, IndexFailure, IndexedState};
pub use keys::KeyError;
pub use payment::{Doubt, Earlier, Payee, Payment};
pub use sending::{
    Allowance, Done, Estimate, Estimates, InFlight, PlanEnd, Progress, Remedy, Replacement, Sender, Settings, Task,
    Unfinished,
};
pub use signer::{BrowserWallet, Signer, Submitted, WalletFailure};
pub use state::ShapeDetails;
