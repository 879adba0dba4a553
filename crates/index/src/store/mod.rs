//! Tables at rest, in SQLite or PostgreSQL. It knows how to keep, unwind and list a table, but no contract's tables.

pub(crate) mod blocks;
mod column;
mod deadline;
mod format;
mod lead;
mod location;
pub(crate) mod meta;
mod new_rows;
mod read;
mod row;
pub(crate) mod sql;
mod table;
mod unwind;
mod value;
mod write;

pub(crate) use column::fields;
pub use column::{Column, Field, Kind};
pub use deadline::Deadline;
#[cfg(test)]
pub(crate) use format::migrate;
pub(crate) use format::{Migration, Schema, stored_deployment, stored_meta};
pub(crate) use lead::Lead;
pub use location::Location;
pub use meta::{Deployment, Unwind};
pub(crate) use new_rows::NewRows;
pub use read::{
    Comparison, DEFAULT_LIMIT, Direction, Filter, FromRow, Integrity, List, ListQuery, MAX_LIMIT, Operand, Page,
    Reader, Snapshot, Test, TextPlace, one_or_many, parse_integer, parse_text,
};
pub use row::{ColumnSet, Row};
pub(crate) use table::{Columns, Table, View, names};
pub(crate) use unwind::Unwinding;
pub use value::{Cell, Value};
pub(crate) use value::{named_kinds, values};
pub(crate) use write::{Job, Lock, LockedDatabase};
