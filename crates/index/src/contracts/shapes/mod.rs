//! The Shapes contract, and the collections that hold its metadata text.

pub(crate) mod audit;
pub(crate) mod codec;
mod discover;
mod gap;
mod initial;
pub(crate) mod ledger;
pub(crate) mod logs;
mod movement;
mod read;
mod rows;
pub mod tables;
mod write;

pub use audit::{Difference, Verification};
pub(crate) use discover::{Discovery, discover, first_mint_in};
pub(crate) use gap::MovementGap;
pub(crate) use initial::{InitialCalls, InitialValues};
pub use ledger::{Birth, Settings, SplitBirth, Totals};
pub(crate) use logs::Addresses;
pub use movement::{Movement, MovementCause};
pub(crate) use read::lookup::{count_activity, settings_history};
pub use read::{Collection, Lineage, Relative, Way};
pub use read::{LastOperation, Succession};
pub use rows::{Activity, ActivityKind, Edge, EdgeKind, Holder, TokenState};
pub(crate) use write::{WriteBuffer, write_movements};
