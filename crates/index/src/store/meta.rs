//! What a database says about itself, one JSON value per name.

use super::{Cell, Field, Table, Unwinding, Value, fields, sql::Connection, values};
use crate::{Result, Status};
use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shapes_protocol::Ladder;

const UNWINDS_KEPT: usize = 256;

fields! { COLUMNS:
    NAME: String = Field::hidden("name");
    JSON: String = Field::hidden("json");
}

/// No migration may change this table's columns, since every version reads the format from it.
pub(crate) static TABLE: Table = Table {
    name: "shapes_meta",
    columns: &[COLUMNS],
    primary_key: &[NAME.column],
    indexes: &[],
    unwinding: Unwinding::Never,
};

/// A value that is kept under a name.
pub(crate) trait Meta: Serialize + DeserializeOwned {
    const NAME: &str;
}

pub(crate) fn get<T: Meta>(db: &mut dyn Connection) -> Result<Option<T>> {
    let row = db.select_one(&[&[JSON.column]], "shapes_meta WHERE name = ?1", &values![T::NAME.to_owned()])?;
    row.map(|row| row.get_json(JSON)).transpose()
}

pub(crate) fn set<T: Meta>(db: &mut dyn Connection, value: &T) -> Result<()> {
    let sql = "INSERT INTO shapes_meta (name, json) VALUES (?1, ?2) \
               ON CONFLICT (name) DO UPDATE SET json = excluded.json";
    db.execute(sql, &[T::NAME.to_owned().into_value(), Value::json(value)])
}

pub(crate) fn set_or_remove<T: Meta>(db: &mut dyn Connection, value: Option<&T>) -> Result<()> {
    match value {
        Some(value) => set(db, value),
        None => db.execute("DELETE FROM shapes_meta WHERE name = ?1", &values![T::NAME.to_owned()]),
    }
}

/// The contract that a database indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deployment {
    /// Its chain.
    pub chain_id: u64,
    /// The hash of that chain's block 0, if the node knew it. Dev chains share an id, but not this.
    pub genesis: Option<B256>,
    /// Its address.
    pub address: Address,
    /// The block that minted Shape 0.
    pub block: u64,
    /// Its ladder.
    #[serde(rename = "unit", with = "unit")]
    pub ladder: Ladder,
}

impl Meta for Deployment {
    const NAME: &str = "deployment";
}

/// A ladder is stored as its unit.
mod unit {
    use super::{Deserialize, Ladder, Serialize, U256};
    use serde::{Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(ladder: &Ladder, serializer: S) -> Result<S::Ok, S::Error> {
        ladder.unit().serialize(serializer)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Ladder, D::Error> {
        Ladder::new(U256::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("no ladder has this unit"))
    }
}

/// Blocks being taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unwind {
    /// Counts up from 1.
    pub sequence: u64,
    /// The first block whose rows were removed.
    pub from_block: u64,
    /// No block was taken back. A backfill has only rewritten the activity.
    #[serde(default)]
    pub is_of_activity: bool,
}

/// The most recent unwinds, oldest first.
impl Meta for Vec<Unwind> {
    const NAME: &str = "unwinds";
}

/// Tells subscribers that the rows from this block on have been replaced.
pub(crate) fn add_unwind(db: &mut dyn Connection, from_block: u64) -> Result<()> {
    announce(db, from_block, false)
}

/// Tells subscribers to activity that its rows from this block on have been replaced.
pub(crate) fn add_rewrite_of_activity(db: &mut dyn Connection, from_block: u64) -> Result<()> {
    announce(db, from_block, true)
}

fn announce(db: &mut dyn Connection, from_block: u64, is_of_activity: bool) -> Result<()> {
    let mut unwinds: Vec<Unwind> = get(db)?.unwrap_or_default();
    let sequence = unwinds.last().map_or(1, |last| last.sequence + 1);
    unwinds.push(Unwind { sequence, from_block, is_of_activity });
    unwinds.drain(..unwinds.len().saturating_sub(UNWINDS_KEPT));
    set(db, &unwinds)
}

impl Meta for Status {
    const NAME: &str = "status";
}
