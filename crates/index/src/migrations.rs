//! The way from each stored format to the next. A released migration never changes.

use crate::store::Migration;

/// The sync fills the tables of custody and movements afterwards, while the others are served.
pub(crate) const TO_FORMAT_2: Migration = Migration {
    summary: "tables for packs, auctions and movements, and smaller ones for lineage and activity",
    run: |db| db.script(&db.dialect().translate(include_str!("migrations/2.sql"))),
};
