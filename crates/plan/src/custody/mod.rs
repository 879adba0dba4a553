//! Plans for the contracts that hold Shapes for people: packs, and the auction house.
//!
//! A plan that takes Shapes out of custody needs a [`Wallet`](crate::Wallet) that lists them.

mod auctions;
mod call;
mod calldata;
mod dues;
mod effect;
mod error;
mod funds;
mod listing;
mod packs;
mod revert;
pub mod terms;

pub use auctions::{Bid, Escrow, Rest, Sale, bid, cancel, sell, settle};
pub use call::{AuctionId, Call, Flow, PackId, Subject};
pub use dues::{Due, DueKind, collect, due_in_words};
pub use error::CustodyError;
pub use funds::{Approvals, Funds};
pub use listing::{Listing, Lot, LotKind, Stage, Terms, lot_in_words};
pub use packs::{Exit, Pack, PackHolder, PackTarget, fill, give, merge, unpack, unseal};
pub(crate) use revert::{explain_house_error, explain_packs_error};
