//! The index at rest, in SQLite or PostgreSQL. `docs/storage.md` describes the format.

mod codec;
mod location;
mod lookup;
mod meta;
mod read;
mod sql;
mod table;
pub mod tables;
#[cfg(test)]
mod tests;
mod write;

pub use location::Location;
pub use meta::{Deployment, Unwind};
pub(crate) use meta::{InitialValues, SyncNotes};
pub use read::{
    Collection, DEFAULT_LIMIT, Direction, Lineage, ListQuery, MAX_LIMIT, Page, Reader, Relative, Snapshot, Way,
    parse_integer,
};
pub use table::{Column, Kind, Operand, Row, Table};
pub(crate) use write::{HeldBlock, Writer};
