//! What a [`Snapshot`](crate::store::Snapshot) can tell of Shapes, beyond listing its rows.

pub(super) mod collection;
mod endings;
mod involvement;
mod lineage;
mod links;
pub(super) mod lookup;
mod sums;
mod tokens;

pub use collection::Collection;
pub use endings::{LastOperation, Succession};
pub use lineage::{Lineage, Relative, Way};
