//! The way from each stored format to the next. A released migration never changes.

use crate::store::{Migration, sql::Dialect};

/// From format 1 to 2. The sync fills the new tables afterwards, while the others are served.
pub(crate) const ADD_CUSTODY_AND_MOVEMENTS: Migration = Migration {
    summary: "tables for packs, auctions and movements",
    run: |db| db.script(&in_dialect(db.dialect(), include_str!("migrations/2.sql"))),
};

/// A script is in SQLite's words, of which PostgreSQL has its own for a few.
fn in_dialect(dialect: Dialect, script: &str) -> String {
    match dialect {
        Dialect::Sqlite => script.into(),
        Dialect::Postgres => script
            .replace("INTEGER", "BIGINT")
            .replace("BLOB", "BYTEA")
            .replace("TEXT", "TEXT COLLATE \"C\"")
            .replace(" WITHOUT ROWID", ""),
    }
}
