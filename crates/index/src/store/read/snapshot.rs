use super::reader::{PooledConnection, Reader};
use crate::{
    Error, Result, Status,
    store::{Deadline, Deployment, Unwind, blocks, meta, sql::Connection},
};
use shapes_rpc::BlockId;
use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::Arc,
};

/// One read transaction. Drop it on a thread that may block.
///
/// Each contract's folder adds the reads of its own tables.
pub struct Snapshot {
    reader: Reader,
    /// Taken only when dropped.
    connection: Option<PooledConnection>,
    deployment: Deployment,
    /// The version of the stored format.
    format: u32,
    deadline: Deadline,
    /// Values that many rows of one answer need, by their type and the block that they were read for.
    remembered: BTreeMap<(TypeId, Option<u64>), Arc<dyn Any + Send + Sync>>,
}

impl Snapshot {
    pub(super) fn new(reader: Reader, mut connection: PooledConnection, format: u32, deadline: Deadline) -> Self {
        connection.format = format;
        let deployment = connection.deployment;
        Self { reader, deployment, connection: Some(connection), format, deadline, remembered: BTreeMap::new() }
    }

    pub(crate) fn db(&mut self) -> Result<&mut dyn Connection> {
        self.check_time()?;
        Ok(&mut *self.connection.as_mut().expect("the connection is present until dropped").db)
    }

    /// Whether a snapshot whose opening was deferred is what it was taken for.
    pub(super) fn is_confirmed(&mut self) -> bool {
        self.connection.as_mut().is_some_and(|connection| connection.db.confirm_snapshot().is_ok())
    }

    /// Fails once the time limit has passed. Work that does not read should call it now and then.
    pub fn check_time(&self) -> Result<()> {
        self.deadline.check()
    }

    pub(crate) fn format(&self) -> u32 {
        self.format
    }

    /// The contract that is indexed.
    pub fn deployment(&self) -> Deployment {
        self.deployment
    }

    /// The newest block indexed.
    pub fn position(&mut self) -> Result<Option<BlockId>> {
        blocks::newest(self.db()?)
    }

    /// Fails if any table is missing or may not be read, and waits while one is locked against reads. It reads no row.
    pub fn check_access(&mut self) -> Result<()> {
        let schema = self.reader.schema();
        let mut names = schema.names();
        if self.format < schema.version() {
            let present = self.db()?.table_names()?;
            names.retain(|name| present.iter().any(|it| it == name));
        }
        let selects: Vec<String> = names.iter().map(|name| format!("SELECT 1 FROM {name} WHERE 1 = 0")).collect();
        self.db()?.execute(&selects.join(" UNION ALL "), &[])
    }

    /// What the writer last said of itself.
    pub fn status(&mut self) -> Result<Status> {
        let starting = || Status { reason: "the indexer is starting".into(), ..Status::default() };
        let now = self.db()?.unix_time()?;
        let status = meta::get::<Status>(self.db()?)?.map_or_else(starting, |status| status.aged(now));
        Ok(Status { block: self.position()?.map(|block| block.number), ..status })
    }

    /// The most recent unwinds, oldest first.
    pub fn unwinds(&mut self) -> Result<Vec<Unwind>> {
        Ok(meta::get(self.db()?)?.unwrap_or_default())
    }

    /// Refuses a block that the index has not reached, since its answer could still change.
    pub(crate) fn require_indexed(&mut self, block: Option<u64>) -> Result<()> {
        let Some(block) = block else { return Ok(()) };
        match self.position()? {
            Some(position) if block <= position.number => Ok(()),
            Some(position) => Err(Error::BadQuery(format!(
                "block {block} is not indexed yet; the index is at block {}",
                position.number
            ))),
            None => Err(Error::BadQuery("no block is indexed yet".into())),
        }
    }

    /// Reads a value of this type for this block only once.
    pub(crate) fn remember<T: Any + Send + Sync>(
        &mut self,
        block: Option<u64>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (TypeId::of::<T>(), block);
        if let Some(value) = self.remembered.get(&key).and_then(|value| Arc::clone(value).downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(read(self)?);
        self.remembered.insert(key, value.clone());
        Ok(value)
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.reader.give_back(connection);
        }
    }
}
