//! The blocks, the state, and going back.

use super::{
    ChainError, MinedBlock, Mining, StateError,
    clock::Clock,
    genesis,
    journal::Journal,
    mining::{BlockSettings, random_hash},
    pool::Pool,
};
use crate::engine::{Environment, StateWrite, WorldState};
use alloy_eips::{BlockId, BlockNumberOrTag};
use alloy_primitives::{
    B256,
    map::{AddressSet, B256Map},
};
use std::{collections::BTreeMap, sync::Arc, time::Instant};
use tokio::sync::broadcast;

/// A filter or a subscription that falls this far behind is ended.
const EVENTS_KEPT: usize = 1 << 16;
/// Blocks 0 and 1, the second of which deploys the contracts.
pub(super) const PERMANENT_BLOCKS: usize = 2;
/// How far the `safe` and `finalized` tags trail the head, as in anvil.
const SAFE_DEPTH: u64 = 32;
const FINAL_DEPTH: u64 = 64;
const MOST_SNAPSHOTS: usize = 100_000;

/// What filters and subscriptions are told.
#[derive(Clone)]
pub(crate) enum ChainEvent {
    Mined(Arc<MinedBlock>),
    Removed(Arc<MinedBlock>),
    Pending(B256),
}

#[derive(Clone, Copy)]
struct Snapshot {
    blocks: usize,
    version: usize,
    clock: Clock,
    settings: BlockSettings,
}

pub(crate) struct Chain {
    pub(super) world: WorldState,
    pub(super) environment: Environment,
    pub(super) blocks: Vec<Arc<MinedBlock>>,
    pub(super) journal: Option<Journal>,
    /// Whether the chain was made in this run and has not yet been prepared.
    pub(super) is_new: bool,
    /// The state's version right after the deployment, without what test controls wrote before block 2.
    pub(super) deployed_version: usize,
    pub(super) mined_at: Instant,
    /// Changes with each start and each reset, so that a tool knows when to forget what it has deployed.
    pub(crate) instance_id: B256,
    pub(crate) poses_as_hardhat: bool,
    pub(crate) pool: Pool,
    pub(crate) clock: Clock,
    pub(crate) mining: Mining,
    pub(crate) settings: BlockSettings,
    pub(crate) impersonated: AddressSet,
    pub(crate) impersonates_all: bool,
    pub(crate) events: broadcast::Sender<ChainEvent>,
    mining_at_start: Mining,
    block_places: B256Map<usize>,
    transaction_places: B256Map<(usize, usize)>,
    snapshots: BTreeMap<u64, Snapshot>,
    snapshots_taken: u64,
}

impl Chain {
    pub(super) fn empty(environment: Environment, mining: Mining) -> Self {
        Self {
            world: WorldState::with_contracts(genesis::preinstalled()),
            environment,
            blocks: Vec::new(),
            journal: None,
            is_new: true,
            deployed_version: 0,
            mined_at: Instant::now(),
            instance_id: random_hash(),
            poses_as_hardhat: false,
            pool: Pool::default(),
            clock: Clock::default(),
            mining,
            settings: BlockSettings::default(),
            impersonated: AddressSet::default(),
            impersonates_all: false,
            events: broadcast::Sender::new(EVENTS_KEPT),
            mining_at_start: mining,
            block_places: B256Map::default(),
            transaction_places: B256Map::default(),
            snapshots: BTreeMap::new(),
            snapshots_taken: 0,
        }
    }

    pub(crate) fn head(&self) -> &Arc<MinedBlock> {
        self.blocks.last().expect("block 0 is never removed")
    }

    /// The number that a tag stands for. `pending` counts as the head.
    pub(crate) fn number(&self, tag: BlockNumberOrTag) -> u64 {
        let head = self.head().header.number;
        match tag {
            BlockNumberOrTag::Number(number) => number,
            BlockNumberOrTag::Earliest => 0,
            BlockNumberOrTag::Safe => head.saturating_sub(SAFE_DEPTH),
            BlockNumberOrTag::Finalized => head.saturating_sub(FINAL_DEPTH),
            BlockNumberOrTag::Latest | BlockNumberOrTag::Pending => head,
        }
    }

    pub(crate) fn block(&self, id: impl Into<BlockId>) -> Option<&Arc<MinedBlock>> {
        self.blocks.get(match id.into() {
            BlockId::Hash(hash) => *self.block_places.get(&hash.block_hash)?,
            BlockId::Number(tag) => usize::try_from(self.number(tag)).ok()?,
        })
    }

    pub(crate) fn known_block(&self, id: BlockId) -> Result<&MinedBlock, ChainError> {
        self.block(id).map(AsRef::as_ref).ok_or_else(|| match id {
            BlockId::Hash(_) => ChainError::UnknownBlockHash,
            BlockId::Number(tag) => {
                ChainError::BlockOutOfRange { number: self.number(tag), newest: self.head().header.number }
            }
        })
    }

    /// A mined transaction's block, and its index there.
    pub(crate) fn transaction(&self, hash: B256) -> Option<(&MinedBlock, usize)> {
        self.transaction_places.get(&hash).map(|(block, index)| (&*self.blocks[*block], *index))
    }

    /// The state after a block is the one that the next began with, so it includes what test controls wrote in between.
    pub(super) fn version_after(&self, number: u64) -> usize {
        self.block(number + 1).map_or(self.world.version(), |next| next.base_version)
    }

    pub(super) fn block_hashes(&self) -> impl Fn(u64) -> B256 {
        |number| self.block(number).map(|block| block.hash()).unwrap_or_default()
    }

    pub(super) fn notify(&self, event: ChainEvent) {
        // Sending fails only when nobody listens.
        drop(self.events.send(event));
    }

    /// Adds a block whose writes are in the world already.
    pub(super) fn append(&mut self, block: MinedBlock) {
        let block = Arc::new(block);
        let place = self.blocks.len();
        self.block_places.insert(block.hash(), place);
        for (index, transaction) in block.transactions.iter().enumerate() {
            self.transaction_places.insert(*transaction.tx_hash(), (place, index));
        }
        self.blocks.push(Arc::clone(&block));
        self.notify(ChainEvent::Mined(block));
    }

    /// Gives the next block this time.
    pub(crate) fn set_next_timestamp(&mut self, timestamp: u64) -> Result<(), ChainError> {
        let newest = self.head().header.timestamp;
        if timestamp <= newest {
            return Err(ChainError::TimestampTooEarly { timestamp, newest });
        }
        self.clock.set_next(timestamp);
        Ok(())
    }

    pub(crate) fn write_outside_block(&mut self, write: StateWrite) -> Result<(), ChainError> {
        if let Some(journal) = &mut self.journal {
            journal.append_writes(std::slice::from_ref(&write))?;
        }
        self.world.write(write);
        Ok(())
    }

    /// Removes the newest blocks. Their transactions are forgotten.
    pub(crate) fn roll_back(&mut self, depth: u64) -> Result<(), ChainError> {
        let deepest = self.blocks.len() - PERMANENT_BLOCKS;
        let depth = usize::try_from(depth).ok().filter(|depth| *depth <= deepest);
        let depth = depth.ok_or(ChainError::RollbackTooDeep { deepest })?;
        let kept = self.blocks.len() - depth;
        Ok(self.rewind(kept, self.version_after(kept as u64 - 1))?)
    }

    /// Goes back to just after the deployment.
    pub(crate) fn reset(&mut self) -> Result<(), ChainError> {
        self.rewind(PERMANENT_BLOCKS, self.deployed_version)?;
        self.pool = Pool::default();
        self.instance_id = random_hash();
        Ok(())
    }

    /// Undoes what test controls have set outside the state.
    pub(crate) fn reset_controls(&mut self) {
        self.clock = Clock::default();
        self.mining = self.mining_at_start;
        self.settings = BlockSettings::default();
        self.impersonated.clear();
        self.impersonates_all = false;
        self.snapshots.clear();
    }

    /// Keeps this many blocks, and the state up to this version.
    pub(super) fn rewind(&mut self, blocks: usize, version: usize) -> Result<(), StateError> {
        if let Some(journal) = &mut self.journal {
            journal.append_rewind(blocks, version)?;
        }
        for block in self.blocks.split_off(blocks).into_iter().rev() {
            self.block_places.remove(&block.hash());
            for transaction in &block.transactions {
                self.transaction_places.remove(transaction.tx_hash());
            }
            self.notify(ChainEvent::Removed(block));
        }
        self.world.rewind(version);
        while self.snapshots.last_key_value().is_some_and(|(_, last)| last.blocks > blocks || last.version > version) {
            self.snapshots.pop_last();
        }
        Ok(())
    }

    pub(crate) fn snapshot(&mut self) -> u64 {
        let id = self.snapshots_taken;
        let snapshot = Snapshot {
            blocks: self.blocks.len(),
            version: self.world.version(),
            clock: self.clock,
            settings: self.settings,
        };
        self.snapshots.insert(id, snapshot);
        if self.snapshots.len() > MOST_SNAPSHOTS {
            self.snapshots.pop_first();
        }
        self.snapshots_taken += 1;
        id
    }

    /// Uses up this snapshot and all later ones. `false` if there is no such snapshot.
    pub(crate) fn revert(&mut self, id: u64) -> Result<bool, ChainError> {
        let Some(snapshot) = self.snapshots.get(&id).copied() else { return Ok(false) };
        self.rewind(snapshot.blocks, snapshot.version)?;
        self.snapshots.split_off(&id);
        self.clock = snapshot.clock;
        self.settings = snapshot.settings;
        self.pool = Pool::default();
        Ok(true)
    }
}
