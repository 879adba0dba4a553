//! The one writer: it applies blocks to every contract's ledger, and commits all of their rows together.

use crate::{
    Result,
    contracts::{BlockTotals, Contracts, InitialCalls, NamedContract, NamedContracts},
    digest::Digest,
    schema::{BLOCK, SCHEMA},
    store::{
        Deployment, Job, Lock, LockedDatabase, blocks,
        meta::{self, Meta},
        sql::Connection,
    },
};
use serde::{Deserialize, Serialize};
use shapes_rpc::{Block, BlockId};
use std::{mem, ops::RangeInclusive};

/// Rows are written ahead once this many wait and the connection is free.
const ROWS_PER_WRITE: usize = 4_000;
/// With this many rows waiting, the ledger waits for the connection.
const MOST_ROWS_WAITING: usize = 60_000;

/// What a sync must remember across a restart.
#[derive(Default, Serialize, Deserialize)]
struct SyncNotes {
    #[serde(flatten)]
    named: NamedContracts,
    /// Blocks from here on came from a node that later proved unreliable, and must be fetched again.
    recheck_from: Option<u64>,
}

impl Meta for SyncNotes {
    const NAME: &str = "sync";
}

/// After an error it must be dropped, and another opened on what was committed.
pub(crate) struct Writer {
    database: LockedDatabase,
    contracts: Contracts,
    /// The rows of `block` that are not written yet.
    waiting_blocks: Vec<(BlockId, Digest, BlockTotals)>,
    /// The newest block applied, unless a commit has taken it.
    applied: Option<BlockId>,
    /// The last block of a commit that is not yet known to have ended.
    committing: Option<BlockId>,
    committed: Option<BlockId>,
}

impl Writer {
    /// Migrates the database, or creates its tables for `new` if it is empty.
    pub(crate) fn open(lock: Lock, new: Deployment) -> Result<Self> {
        let mut database = lock.open(&SCHEMA, new)?;
        let deployment = database.deployment();
        let db = database.wait()?;
        let notes: SyncNotes = meta::get(db)?.unwrap_or_default();
        let contracts = Contracts::load(db, deployment, &notes.named)?;
        let committed = blocks::newest(db)?;
        Ok(Self { database, contracts, waiting_blocks: Vec::new(), applied: None, committing: None, committed })
    }

    pub(crate) fn deployment(&self) -> Deployment {
        self.database.deployment()
    }

    pub(crate) fn contracts(&self) -> &Contracts {
        &self.contracts
    }

    /// The newest block that is known to be committed.
    pub(crate) fn position(&self) -> Option<BlockId> {
        self.committed
    }

    /// Whether blocks have been applied beyond [`Self::position`].
    pub(crate) fn has_uncommitted(&self) -> bool {
        self.applied.is_some() || self.committing.is_some()
    }

    /// Whether so much waits in memory that it is time to commit.
    pub(crate) fn is_full(&self) -> bool {
        self.contracts.is_full()
    }

    /// Checks the next block, and keeps its changes for the next commit. A contradiction leaves everything as it was.
    pub(crate) fn apply(&mut self, block: &Block) -> Result<()> {
        let totals = self.contracts.apply(&mut self.database, block)?;
        let digest = Digest::of(&block.logs, self.deployment().address);
        self.waiting_blocks.push((block.id, digest, totals));
        self.applied = Some(block.id);

        let threshold = if self.database.is_busy() { MOST_ROWS_WAITING } else { ROWS_PER_WRITE };
        if self.waiting_blocks.len() + self.contracts.waiting_rows() >= threshold {
            self.wait()?;
            let write_rows = self.take_rows();
            self.database.start_writing(write_rows)?;
        }
        Ok(())
    }

    /// Stores every applied block in one transaction.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.start_commit()?;
        self.wait().map(drop)
    }

    /// Starts to commit every applied block, on another thread. Whatever needs the database next waits for that.
    pub(crate) fn start_commit(&mut self) -> Result<()> {
        let Some(tip) = self.applied.take() else { return Ok(()) };
        self.wait()?;
        let former_tip = self.committed.map_or(0, |block| block.number);
        let write_rows = self.take_rows();
        let write_changes = self.contracts.take_commit(tip.number);
        self.committing = Some(tip);
        self.database.start_committing(Box::new(move |db| {
            write_rows(db)?;
            write_changes(db)?;
            blocks::remove_expired(db, former_tip, tip.number)
        }))
    }

    fn take_rows(&mut self) -> Job {
        let write_contracts = self.contracts.take_rows();
        let waiting_blocks = mem::take(&mut self.waiting_blocks);
        Box::new(move |db| {
            write_contracts(db)?;
            db.insert_each(&BLOCK, &waiting_blocks, |(id, digest, totals)| {
                blocks::values(*id, *digest).into_iter().chain(totals.values())
            })
        })
    }

    /// Waits for the job on the other thread, and gives the connection. A commit that has ended moves the position.
    fn wait(&mut self) -> Result<&mut dyn Connection> {
        let db = self.database.wait()?;
        if let Some(tip) = self.committing.take() {
            self.committed = Some(tip);
            self.contracts.committed(tip.number);
        }
        Ok(db)
    }

    /// Removes a block and all after it. Nothing may be uncommitted.
    pub(crate) fn unwind(&mut self, from_block: u64) -> Result<()> {
        assert!(!self.has_uncommitted(), "blocks are committed before any are taken back");
        self.database.unwind(from_block)?;
        let deployment = self.deployment();
        let db = self.database.wait()?;
        self.contracts = Contracts::load(db, deployment, &self.contracts.named())?;
        self.committed = blocks::newest(db)?;
        Ok(())
    }

    /// Builds the secondary indexes that are missing; a first sync is much faster without them. Nothing may be
    /// uncommitted.
    pub(crate) fn build_indexes(&mut self) -> Result<()> {
        assert!(!self.has_uncommitted(), "blocks are committed before indexes are built");
        self.database.build_indexes()
    }

    /// The newest held block among these.
    pub(crate) fn newest_held(&mut self, range: RangeInclusive<u64>) -> Result<Option<BlockId>> {
        Ok(blocks::at_or_below(self.wait()?, *range.end())?.filter(|block| range.contains(&block.number)))
    }

    /// The first block in a range where what is held differs from what was fetched again.
    pub(crate) fn first_difference(&mut self, range: RangeInclusive<u64>, fetched: &[Block]) -> Result<Option<u64>> {
        let shapes = self.deployment().address;
        let mut fetched = fetched.iter().filter(|block| !block.logs.is_empty());
        for (held, digest) in blocks::with_logs(self.wait()?, range)? {
            let Some(Block { id, logs, .. }) = fetched.next() else { return Ok(Some(held.number)) };
            if id.number != held.number || id.hash != held.hash || !digest.matches(logs, shapes) {
                return Ok(Some(id.number.min(held.number)));
            }
        }
        Ok(fetched.next().map(|block| block.id.number))
    }

    /// Adds a contract's logs to those that are fetched and checked, from now on and after a restart.
    pub(crate) fn follow(&mut self, contract: NamedContract) -> Result<()> {
        self.contracts.follow(contract);
        let recheck_from = self.recheck_from()?;
        self.set_recheck_from(recheck_from)
    }

    /// The first block of a recheck that was queued and has not been finished.
    pub(crate) fn recheck_from(&mut self) -> Result<Option<u64>> {
        Ok(meta::get::<SyncNotes>(self.wait()?)?.and_then(|notes| notes.recheck_from))
    }

    pub(crate) fn set_recheck_from(&mut self, recheck_from: Option<u64>) -> Result<()> {
        self.store(&SyncNotes { named: self.contracts.named(), recheck_from })
    }

    pub(crate) fn unknown_initial_values(&mut self, tip: u64) -> Result<InitialCalls> {
        self.contracts.unknown_initial_values(self.database.wait()?, tip)
    }

    /// If rows have been written ahead, the value is committed only when they are.
    pub(crate) fn store(&mut self, value: &impl Meta) -> Result<()> {
        meta::set(self.wait()?, value)
    }
}
