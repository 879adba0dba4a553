//! The one writer: it applies blocks to every contract's ledger, and commits all of their rows together.
//!
//! Blocks are taken back only in a draft: one transaction that outlasts the commits inside it. Until it is kept,
//! readers see the rows as they were, and a fault or a kill loses none of them.

use crate::{
    Result, archive,
    contracts::{BlockTotals, Contracts, InitialCalls, NamedContract, NamedContracts, count_activity},
    custody::{Custodian, Followed, Reach, tables::custodian_block},
    digest::Digest,
    schema::BLOCK,
    store::{
        Deployment, Job, LockedDatabase, blocks,
        meta::{self, Meta},
        sql::Connection,
    },
};
use alloy_primitives::B256;
use serde::{Deserialize, Serialize};
use shapes_rpc::{Block, BlockId};
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    mem,
    ops::RangeInclusive,
};

/// Rows are written ahead once this many wait and the connection is free.
const ROWS_PER_WRITE: usize = 4_000;
/// With this many rows waiting, the ledger waits for the connection.
const MOST_ROWS_WAITING: usize = 60_000;
/// Enough blocks to tell a chain's rhythm from.
const RECENT_BLOCKS: usize = 9;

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

/// How the blocks of a second fetch differ from those held. Each list is in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Discrepancies {
    /// Blocks that came with other logs than are held.
    pub(crate) changed: Vec<u64>,
    /// Held blocks whose logs did not come at all.
    pub(crate) silent: Vec<u64>,
}

impl Discrepancies {
    pub(crate) fn first(&self) -> Option<u64> {
        self.changed.first().into_iter().chain(self.silent.first()).min().copied()
    }
}

/// How a draft's rows compare with those that readers see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Weight {
    /// It lacks a block with logs, or has less activity.
    pub(crate) loses: bool,
    /// It has logs in a block that had none.
    pub(crate) gains: bool,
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
    /// In a draft, the newest block of the draft.
    committed: Option<BlockId>,
    /// The newest block that readers see.
    served: Option<u64>,
    /// How often the draft has taken blocks back.
    unwinds: u64,
    /// The newest blocks applied, oldest first.
    recent: VecDeque<BlockId>,
    /// For a database that keeps each block's logs, those that are not written yet.
    waiting_logs: Option<archive::WaitingBlocks>,
    /// How far the present source of blocks has the custodians' logs.
    reach: Reach,
}

impl Writer {
    pub(crate) fn open(mut database: LockedDatabase) -> Result<Self> {
        let deployment = database.deployment();
        let db = database.wait()?;
        let notes: SyncNotes = meta::get(db)?.unwrap_or_default();
        let recent = VecDeque::from(blocks::newest_few(db, RECENT_BLOCKS)?);
        let committed = recent.back().copied();
        let contracts = Contracts::load(db, deployment, &notes.named, committed.map(|block| block.number))?;
        Ok(Self {
            database,
            contracts,
            waiting_blocks: Vec::new(),
            applied: None,
            committing: None,
            committed,
            served: committed.map(|block| block.number),
            unwinds: 0,
            recent,
            waiting_logs: None,
            reach: Reach::Whole,
        })
    }

    /// Has every block stored as it came, for an archive. The database must have the table for that.
    pub(crate) fn keep_logs(&mut self) {
        self.waiting_logs = Some(archive::WaitingBlocks::default());
    }

    /// Says where the blocks come from that are applied, backfilled or compared next.
    pub(crate) fn set_reach(&mut self, reach: Reach) {
        self.reach = reach;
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

    /// The newest block that readers see.
    pub(crate) fn served(&self) -> Option<u64> {
        self.served
    }

    /// The newest few blocks, oldest first.
    pub(crate) fn recent(&self) -> Vec<BlockId> {
        self.recent.iter().copied().collect()
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.database.is_draft()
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
        let totals = self.contracts.apply(&mut self.database, block, &self.reach)?;
        let digest = Digest::of(&self.contracts.logs_of_shapes(block), self.deployment().address);
        self.waiting_blocks.push((block.id, digest, totals));
        if let Some(waiting) = &mut self.waiting_logs {
            waiting.add(block);
        }
        self.applied = Some(block.id);
        if self.recent.len() == RECENT_BLOCKS {
            self.recent.pop_front();
        }
        self.recent.push_back(block.id);

        let threshold = if self.database.is_busy() { MOST_ROWS_WAITING } else { ROWS_PER_WRITE };
        if self.waiting_blocks.len() + self.contracts.waiting_rows() >= threshold {
            self.wait()?;
            let write_rows = self.take_rows();
            self.database.start_writing(write_rows)?;
        }
        Ok(())
    }

    /// See [`Contracts::take_unknown_events`].
    pub(crate) fn take_unknown_events(&mut self) -> BTreeMap<B256, u64> {
        self.contracts.take_unknown_events()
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
        let waiting_logs = self.waiting_logs.as_mut().map(mem::take);
        Box::new(move |db| {
            write_contracts(db)?;
            waiting_logs.map_or(Ok(()), |waiting| waiting.write(db))?;
            db.insert_each(&BLOCK, &waiting_blocks, |(id, digest, totals)| {
                blocks::values(*id, *digest).into_iter().chain(totals.values())
            })
        })
    }

    /// Waits for the job on the other thread, and gives the connection. A commit that has ended moves the position.
    pub(crate) fn wait(&mut self) -> Result<&mut dyn Connection> {
        let is_draft = self.is_draft();
        let db = self.database.wait()?;
        if let Some(tip) = self.committing.take() {
            self.committed = Some(tip);
            self.contracts.committed(tip.number);
            if !is_draft {
                self.served = Some(tip.number);
            }
        }
        Ok(db)
    }

    /// Opens a draft, unless one is open, and removes a block and all after it there. Nothing may be uncommitted.
    pub(crate) fn begin_draft(&mut self, from_block: u64) -> Result<()> {
        assert!(!self.has_uncommitted(), "blocks are committed before any are taken back");
        self.database.begin_draft()?;
        if self.committed.is_none_or(|block| block.number < from_block) {
            return Ok(());
        }
        // The sync goes on after the newest block that stays held, and one with only a custodian's logs may not be.
        let db = self.database.wait()?;
        let kept = from_block.checked_sub(1).map(|last| blocks::at_or_below(db, last)).transpose()?.flatten();
        let fetched_again = custodian_block::first_from(db, kept.map_or(0, |block| block.number + 1))?;
        self.database.unwind(fetched_again.map_or(from_block, |block| block.min(from_block)))?;
        self.unwinds += 1;
        self.reload()
    }

    /// Shows the draft to readers, and says how often it has taken blocks back.
    pub(crate) fn keep_draft(&mut self) -> Result<u64> {
        self.commit()?;
        self.database.keep_draft()?;
        self.served = self.committed.map(|block| block.number);
        Ok(mem::take(&mut self.unwinds))
    }

    /// Goes back to what readers see.
    pub(crate) fn drop_draft(&mut self) -> Result<()> {
        self.commit()?;
        self.database.drop_draft()?;
        self.unwinds = 0;
        self.reload()
    }

    fn reload(&mut self) -> Result<()> {
        let deployment = self.deployment();
        let db = self.database.wait()?;
        let notes: SyncNotes = meta::get(db)?.unwrap_or_default();
        self.recent = blocks::newest_few(db, RECENT_BLOCKS)?.into();
        self.committed = self.recent.back().copied();
        self.contracts = Contracts::load(db, deployment, &notes.named, self.committed.map(|block| block.number))?;
        Ok(())
    }

    pub(crate) fn weigh_draft(&mut self, range: RangeInclusive<u64>) -> Result<Weight> {
        // A custodian that has stopped in the draft says so, and fetches its blocks again.
        let followed: Vec<Followed> = self.contracts.custodians().cloned().collect();
        let weigh = |db: &mut dyn Connection| -> Result<(BTreeSet<_>, u64)> {
            let of_shapes = blocks::with_logs(db, range.clone())?;
            let mut with_logs = BTreeSet::from_iter(of_shapes.iter().map(|(id, _)| (id.number, None)));
            for Followed { custodian, lacks_from, .. } in &followed {
                let reached = *range.start()..lacks_from.unwrap_or(u64::MAX).min(range.end() + 1);
                let digests = custodian_block::digests(db, custodian.address, &reached)?;
                with_logs.extend(digests.into_keys().map(|number| (number, Some(custodian.address))));
            }
            Ok((with_logs, count_activity(db, range.clone())?))
        };
        let (served_blocks, served_activity) = weigh(self.database.served_rows()?)?;
        let (drafted_blocks, drafted_activity) = weigh(self.wait()?)?;
        let loses = !served_blocks.is_subset(&drafted_blocks) || drafted_activity < served_activity;
        Ok(Weight { loses, gains: !drafted_blocks.is_subset(&served_blocks) })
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

    /// Compares what is held of a range with what was fetched again.
    pub(crate) fn compare(&mut self, range: RangeInclusive<u64>, fetched: &[Block]) -> Result<Discrepancies> {
        let shapes = self.deployment().address;
        let held = blocks::with_logs(self.wait()?, range.clone())?;
        let mut held: BTreeMap<u64, _> = held.into_iter().map(|(id, digest)| (id.number, (id.hash, digest))).collect();
        let mut changed = Vec::new();
        for block in fetched {
            let logs = self.contracts.logs_of_shapes(block);
            let is_alike = |(hash, digest): (B256, Digest)| hash == block.id.hash && digest.matches(&logs, shapes);
            if !logs.is_empty() && !held.remove(&block.id.number).is_some_and(is_alike) {
                changed.push(block.id.number);
            }
        }
        let mut found = Discrepancies { changed, silent: held.into_keys().collect() };
        let run = *range.start()..range.end() + 1;
        self.contracts.compare_custodians(self.database.wait()?, run, fetched, &self.reach, &mut found)?;
        for blocks in [&mut found.changed, &mut found.silent] {
            blocks.sort_unstable();
            blocks.dedup();
        }
        Ok(found)
    }

    /// Takes whatever lags through a range of held blocks that was fetched again, and commits. It ends before
    /// the first block that differs from what is held. Nothing may be uncommitted.
    pub(crate) fn backfill(&mut self, range: RangeInclusive<u64>, fetched: &[Block]) -> Result<Discrepancies> {
        assert!(!self.has_uncommitted(), "blocks are committed before a backfill");
        let found = self.compare(range.clone(), fetched)?;
        let run = *range.start()..found.first().unwrap_or(range.end() + 1);
        let write_changes = self.contracts.backfill(self.database.wait()?, &run, fetched, &self.reach)?;
        let mut waiting_logs = self.waiting_logs.as_ref().map(|_| archive::WaitingBlocks::default());
        if let Some(waiting) = &mut waiting_logs {
            let has_news = |block: &&Block| run.contains(&block.id.number) && !block.logs.is_empty();
            fetched.iter().filter(has_news).for_each(|block| waiting.add(block));
        }
        self.database.start_committing(Box::new(move |db| {
            waiting_logs.map_or(Ok(()), |waiting| waiting.replace(db))?;
            write_changes(db)
        }))?;
        self.wait()?;
        Ok(found)
    }

    /// Adds those of these custodians that are not followed yet. They lag, if any of their blocks are held.
    pub(crate) fn follow_custodians(&mut self, custodians: &[Custodian]) -> Result<()> {
        self.commit()?;
        self.wait()?;
        self.contracts.follow_custodians(self.database.wait()?, custodians)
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
