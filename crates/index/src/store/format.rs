//! The version of the stored format: creating a database, recognising one, and migrating an older one.

use super::{
    Deadline, Deployment, Location, Table, Value, View,
    meta::{self, Meta},
    sql::{Connection, Dialect, Role},
};
use crate::{Error, Refusal, Result};
use serde::{Deserialize, Serialize};

/// The tables of the newest format, and the way there from each older one.
pub(crate) struct Schema {
    /// The tables, a group to each owner.
    pub(crate) groups: &'static [&'static [&'static Table]],
    pub(crate) views: &'static [&'static View],
    /// In order. The first leads from format 1 to format 2.
    pub(crate) migrations: &'static [Migration],
    /// The oldest format that readers take as it is.
    pub(crate) oldest_readable: u32,
}

/// The change from one format to the next. It is committed together with the new version, or not at all.
pub(crate) struct Migration {
    /// What it changes, for the log.
    pub(crate) summary: &'static str,
    /// Makes the change. Its SQL is spelled out, since the descriptions of the tables move on with later formats.
    pub(crate) run: fn(&mut dyn Connection) -> Result<()>,
}

#[derive(Serialize, Deserialize)]
struct Format(u32);

impl Meta for Format {
    const NAME: &str = "format";
}

impl Schema {
    pub(crate) fn tables(&self) -> impl Iterator<Item = &'static Table> {
        self.groups.iter().copied().flatten().copied()
    }

    /// Of its tables and its views.
    pub(super) fn names(&self) -> Vec<&'static str> {
        self.tables().map(|table| table.name).chain(self.views.iter().map(|view| view.name)).collect()
    }

    pub(super) fn version(&self) -> u32 {
        1 + u32::try_from(self.migrations.len()).expect("there are few migrations")
    }

    /// The version of a stored format, which must be this schema's or one that it can migrate.
    fn known_version(&self, stored: Option<Format>, location: &Location) -> Result<u32> {
        let supported = self.version();
        match stored {
            None | Some(Format(0)) => Err(Error::damaged("it has no format version")),
            Some(Format(found)) if found > supported => {
                Err(Refusal::NewerFormat { location: location.to_string(), found, supported }.into())
            }
            Some(Format(found)) => Ok(found),
        }
    }
}

/// Whether a database holds an index, as opposed to nothing. It waits for no lock.
pub(super) fn has_index(db: &mut dyn Connection, schema: &Schema, location: &Location) -> Result<bool> {
    let names = db.table_names()?;
    if names.iter().any(|name| name == meta::TABLE.name) {
        return Ok(true);
    }
    // A PostgreSQL schema may be shared, so long as no name clashes.
    let is_shared = db.dialect() == Dialect::Postgres;
    let ours = schema.names();
    match names.into_iter().find(|name| !is_shared || ours.contains(&name.as_str())) {
        Some(table) => Err(Refusal::ForeignTable { location: location.to_string(), table }.into()),
        None => Ok(false),
    }
}

pub(super) fn deployment(db: &mut dyn Connection) -> Result<Deployment> {
    meta::get(db)?.ok_or_else(|| Error::damaged("it names no deployment"))
}

/// What a database of any known format indexes, or `None` if it is still empty. It changes nothing.
pub(super) fn inspect(db: &mut dyn Connection, schema: &Schema, location: &Location) -> Result<Option<Deployment>> {
    if !has_index(db, schema, location)? {
        return Ok(None);
    }
    schema.known_version(meta::get(db)?, location)?;
    deployment(db).map(Some)
}

/// What a database indexes and its newest block, for a writer that does not have the lock yet.
pub(crate) fn stored_deployment(schema: &Schema, location: &Location) -> Result<Option<(Deployment, Option<u64>)>> {
    let mut db = match location.connect(Role::Reader) {
        Err(Error::NoIndex(_)) => return Ok(None),
        db => db?,
    };
    let Some(deployment) = inspect(&mut *db, schema, location)? else { return Ok(None) };
    let newest: Option<Option<u64>> = db.scalar("SELECT max(number) FROM block", &[])?;
    Ok(Some((deployment, newest.flatten())))
}

/// A value of a database that holds an index, for a writer that does not have the lock yet.
pub(crate) fn stored_meta<T: Meta>(location: &Location) -> Result<Option<T>> {
    meta::get(&mut *location.connect(Role::Reader)?)
}

/// Makes the tables of the newest format in an empty database. Call it inside a transaction.
pub(super) fn create(db: &mut dyn Connection, schema: &Schema, deployment: &Deployment) -> Result<()> {
    let tables: String = schema.tables().map(|table| table.create(db.dialect())).collect();
    let views: String = schema.views.iter().map(|view| view.create(db.dialect())).collect();
    db.script(&(tables + &views))?;
    meta::set(db, &Format(schema.version()))?;
    meta::set(db, deployment)
}

/// Brings a database to the newest format. The connection must hold the writer's lock.
pub(crate) fn migrate(db: &mut dyn Connection, schema: &Schema, location: &Location) -> Result<()> {
    let stored = schema.known_version(meta::get(db)?, location)?;
    for (version, migration) in (2..).zip(schema.migrations).filter(|(version, _)| *version > stored) {
        tracing::info!("migrating {location} to format {version}: {}", migration.summary);
        db.begin_migration()?;
        (migration.run)(db)?;
        meta::set(db, &Format(version))?;
        db.script("COMMIT")?;
    }
    Ok(())
}

/// Opens a read transaction, and gives the format of what it sees, which must be one that this schema can read.
///
/// Another process may migrate the database at any time, so this is checked with each snapshot.
pub(super) fn begin_snapshot(
    db: &mut dyn Connection,
    schema: &Schema,
    location: &Location,
    deadline: &Deadline,
) -> Result<u32> {
    let stored = db.begin_snapshot(deadline, "SELECT json FROM shapes_meta WHERE name = 'format'")?;
    let found = schema.known_version(stored.as_ref().map(Value::read_json).transpose()?, location)?;
    let supported = schema.version();
    if found < schema.oldest_readable {
        return Err(Refusal::OlderFormat { location: location.to_string(), found, supported }.into());
    }
    Ok(found)
}
