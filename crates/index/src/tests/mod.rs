//! Tests of the writer, the store and the contracts together, on real databases.

mod custody;
mod deadlines;
mod leads;
mod migrations;
mod movements;
mod reading;
mod writing;

use crate::{
    schema::SCHEMA,
    store::{Deployment, Location, Lock, Value, names, sql::Role},
    writer::Writer,
};
use shapes_protocol::Ladder;
use shapes_rpc::Block;
use shapes_testkit::{SHAPES, eventually};
use std::collections::BTreeMap;
use tempfile::TempDir;

pub(crate) const DEPLOYMENT: Deployment =
    Deployment { chain_id: 1, genesis: None, address: SHAPES, block: 1, ladder: Ladder::MAINNET };

/// The file lasts as long as the directory.
pub(crate) fn new_file() -> (TempDir, Location) {
    let directory = TempDir::new().unwrap();
    let location = Location::file(directory.path().join("index.db"));
    (directory, location)
}

/// A PostgreSQL server frees the lock only a moment after its holder has gone.
fn lock(location: &Location) -> Lock {
    eventually("the lock is free", || Lock::take(location).unwrap())
}

/// A writer that follows every collection which these blocks come to set.
pub(crate) fn open(location: &Location, blocks: &[Block]) -> Writer {
    let mut writer = Writer::open(lock(location).open(&SCHEMA, DEPLOYMENT).unwrap()).unwrap();
    for block in blocks {
        while let Some(contract) = writer.contracts().newly_named(block) {
            writer.follow(contract).unwrap();
        }
    }
    writer
}

pub(crate) fn apply(writer: &mut Writer, blocks: &[Block]) {
    for block in blocks {
        writer.apply(block).unwrap();
    }
}

/// The committed rows of every table that belongs to blocks.
fn contents(location: &Location) -> BTreeMap<&'static str, Vec<Vec<Value>>> {
    let mut db = location.connect(Role::Reader).unwrap();
    let mut contents = BTreeMap::new();
    for table in SCHEMA.tables().filter(|table| table.name != "shapes_meta") {
        let columns = names(table.columns.iter().copied().flatten());
        let sql = format!("SELECT {columns} FROM {} ORDER BY {}", table.name, names(table.primary_key));
        contents.insert(table.name, db.query(&sql, &[]).unwrap());
    }
    contents
}
