//! What packs contracts and auction houses have in common. Each is a *custodian*: it holds Shapes for people.
//!
//! A custodian has a ledger of its own, and may *lag*: its rows then end before those of Shapes, because it was added
//! later or because its logs broke the rules. A *backfill* takes it through the blocks that it lacks.

pub(crate) mod audit;
mod coverage;
mod custodian;
mod flows;
mod followers;
mod journaled;
pub(crate) mod known;
mod ledger;
mod read;
pub mod tables;
mod transaction;

pub use audit::Holding;
pub use coverage::Coverage;
pub(crate) use coverage::{guard_kind, guard_primary};
pub use custodian::{Custodian, CustodianKind};
pub(crate) use custodian::{Followed, Reach, Roster, Stop};
pub use flows::{Handover, HandoverKind};
pub(crate) use followers::Followers;
pub(crate) use journaled::Journaled;
pub(crate) use ledger::{Held, Place, Rules};
pub use read::{Account, Custody, CustodyKind};
pub(crate) use transaction::{Checked, Transaction, require};
