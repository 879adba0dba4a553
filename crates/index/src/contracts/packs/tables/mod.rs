//! The table of packs, and the lists that users see.

pub mod pack;
pub mod pack_holding;

use crate::store::Table;

pub(crate) const ALL: &[&Table] = &[&pack::TABLE];
