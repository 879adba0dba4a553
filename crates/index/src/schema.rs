//! The stored format as a whole. `docs/storage.md` describes it.

use crate::{
    archive,
    contracts::{auctions, custody, packs, shapes},
    migrations,
    store::{Location, Reader, Schema, Table, Unwinding, blocks, meta},
};

/// Every block with logs and the most recent ones without, each with the totals of Shapes at its end.
pub(crate) static BLOCK: Table = Table {
    name: blocks::TABLE,
    columns: &[blocks::COLUMNS, shapes::tables::totals::COLUMNS],
    primary_key: &[blocks::NUMBER.column],
    indexes: &[],
    unwinding: Unwinding::ByBlock(blocks::NUMBER),
};

/// A change to a stored column needs a migration at the end of this list, which also raises the format's version.
pub(crate) static SCHEMA: Schema = Schema {
    groups: &[
        &[&meta::TABLE, &BLOCK],
        shapes::tables::FROM_FORMAT_1,
        shapes::tables::FROM_FORMAT_2,
        custody::tables::ALL,
        packs::tables::ALL,
        auctions::tables::ALL,
    ],
    views: shapes::tables::VIEWS,
    migrations: &[migrations::TO_FORMAT_2],
    // The views of format 2 are tables in format 1. The lists that format 1 lacks say that they are incomplete.
    oldest_readable: 1,
};

/// The format of the scratch database from which an archive is written. It is never opened again.
pub(crate) static ARCHIVING: Schema = Schema {
    groups: &[
        &[&meta::TABLE, &BLOCK, &archive::TABLE],
        shapes::tables::FROM_FORMAT_1,
        shapes::tables::FROM_FORMAT_2,
        custody::tables::ALL,
        packs::tables::ALL,
        auctions::tables::ALL,
    ],
    ..SCHEMA
};

impl Reader {
    /// Connects only when first read, so the database need not exist yet.
    pub fn new(location: Location) -> Self {
        Self::with_schema(location, &SCHEMA)
    }
}
