//! What a database says about itself, one JSON value per name.

use super::{
    Location,
    codec::{self, StoredText},
    sql::{Connection, Dialect, values},
    tables::{META, STORED},
};
use crate::{Error, Result, Status};
use alloy_primitives::{Address, B256, U256};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shapes_protocol::Ladder;
use std::collections::{BTreeMap, BTreeSet};

const FORMAT: u32 = 1;

pub(crate) trait Meta: Serialize + DeserializeOwned {
    const NAME: &str;
}

pub(super) fn get<T: Meta>(db: &mut dyn Connection) -> Result<Option<T>> {
    let row = db.first("SELECT json FROM shapes_meta WHERE name = ?1", &values![T::NAME])?;
    row.map(|row| codec::read_json(&row[0])).transpose()
}

pub(super) fn set<T: Meta>(db: &mut dyn Connection, value: &T) -> Result<()> {
    let sql = "INSERT INTO shapes_meta VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET json = excluded.json";
    db.query(sql, &values![T::NAME, codec::json(value)]).map(drop)
}

/// What the database indexes, or `None` if it is still empty. It changes nothing.
pub(super) fn inspect(db: &mut dyn Connection, location: &Location) -> Result<Option<Deployment>> {
    let names = db.table_names()?;
    if !names.iter().any(|name| name == META.name) {
        // A PostgreSQL schema may be shared, so long as no name clashes.
        let is_in_the_way = |name: &&String| db.dialect() == Dialect::Sqlite || STORED.iter().any(|t| t.name == *name);
        return match names.iter().find(is_in_the_way) {
            Some(name) => Err(Error::Refused(format!(
                "{location} is not a Shapes index: it holds another program's table {name:?}; give another --database"
            ))),
            None => Ok(None),
        };
    }
    match get(db)? {
        Some(Format(FORMAT)) => get(db)?.map(Some).ok_or_else(|| Error::damaged("it names no deployment")),
        Some(Format(format)) if format > FORMAT => Err(Error::Refused(format!(
            "{location} has the newer format {format}, and this version reads format {FORMAT}; upgrade shapes"
        ))),
        _ => Err(Error::damaged("it has no format version")),
    }
}

pub(super) fn create(db: &mut dyn Connection, deployment: &Deployment) -> Result<()> {
    let tables: String = STORED.iter().map(|table| table.create(db.dialect())).collect();
    db.script(&format!("BEGIN; {tables}"))?;
    set(db, &Format(FORMAT))?;
    set(db, deployment)?;
    db.script("COMMIT")
}

#[derive(Serialize, Deserialize)]
struct Format(u32);

impl Meta for Format {
    const NAME: &str = "format";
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

/// Values that held from the start and that no event announces, as far as `eth_call` has told us.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct InitialValues {
    pub(crate) mint_fee: Option<U256>,
    pub(crate) fee_recipient: Option<Address>,
    pub(crate) renderer: Option<Address>,
    pub(crate) texts: BTreeMap<Address, StoredText>,
}

impl Meta for InitialValues {
    const NAME: &str = "initial";
}

/// What the sync must remember across a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SyncNotes {
    /// Collection contracts whose text changes are fetched.
    pub(crate) collections: BTreeSet<Address>,
    /// Blocks from here on came from a provider that was later caught out, and must be fetched again.
    pub(crate) recheck_from: Option<u64>,
}

impl Meta for SyncNotes {
    const NAME: &str = "sync";
}

/// Blocks being taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unwind {
    /// Counts up from 1.
    pub sequence: u64,
    /// The first block whose rows were removed.
    pub from_block: u64,
}

/// The most recent, oldest first.
impl Meta for Vec<Unwind> {
    const NAME: &str = "unwinds";
}

impl Meta for Status {
    const NAME: &str = "status";
}
