//! The dev chain: its blocks, pool, clock and journal, with no knowledge of how it is served.

mod accounts;
mod block;
mod chain;
mod clock;
mod error;
mod genesis;
mod journal;
mod mining;
mod pool;
mod rerun;
mod sending;
mod simulated_blocks;
mod simulation;
mod transfers;

pub use accounts::{ACCOUNTS, MNEMONIC, TestAccount};
pub(crate) use block::{MinedBlock, SignedTransaction};
pub(crate) use chain::{Chain, ChainEvent};
pub(crate) use error::ChainError;
pub(crate) use genesis::dev_config;
pub use genesis::{AUCTION_HOUSE, Contracts, PACKS};
pub use journal::{StateError, StateFault};
pub(crate) use mining::{HIGHEST_BASE_FEE, Mining};
pub(crate) use rerun::Trace;
pub(crate) use sending::{SUGGESTED_TIP, decode_transaction};
pub(crate) use simulated_blocks::{SimulatedBlock, SimulatedCall, SimulationError};

use shapes_protocol::Ladder;
use std::{
    path::PathBuf,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
    time::Duration,
};

/// The id that anvil and Hardhat use.
pub const CHAIN_ID: u64 = 31_337;

/// How a dev chain is set up.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The denominations' worth. By default it is the stored chain's, or else Ethereum's.
    pub ladder: Option<Ladder>,
    /// The interval between blocks. Without one, each transaction gets a block.
    pub block_time: Option<Duration>,
    /// Lets a transaction use more gas than Ethereum allows.
    pub lifts_gas_cap: bool,
    /// Gives Hardhat's name as the client's, since Hardhat's network helpers refuse other nodes.
    pub poses_as_hardhat: bool,
    /// Where to keep the chain.
    pub state: Option<PathBuf>,
}

/// A running dev chain. Clones share it.
#[derive(Clone)]
pub struct Node {
    chain: Arc<RwLock<Chain>>,
}

impl Node {
    /// Starts a new chain, or goes on with the stored one.
    pub fn open(config: &Config) -> Result<Self, StateError> {
        let chain = Chain::open(config)?;
        Ok(Self { chain: Arc::new(RwLock::new(chain)) })
    }

    /// Where the contracts are.
    pub fn contracts(&self) -> Contracts {
        Contracts::new()
    }

    /// The contracts' ladder.
    pub fn ladder(&self) -> Ladder {
        self.read().environment.deployment.ladder
    }

    /// Sets the chain up with `prepare`, unless it has been used before. A kill midway stores none of it.
    pub fn prepare<E: From<StateError>>(&self, prepare: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
        if !self.read().is_new {
            return Ok(());
        }
        let mining = std::mem::replace(&mut self.write().mining, Mining::Instant);
        prepare()?;
        let mut chain = self.write();
        chain.mining = mining;
        Ok(chain.begin_journal()?)
    }

    /// Mines on the interval, whenever one is set. It never ends.
    pub async fn mine_on_interval(self) {
        loop {
            let node = self.clone();
            let pause = tokio::task::spawn_blocking(move || node.write().tick()).await;
            tokio::time::sleep(pause.unwrap_or(Duration::from_secs(1))).await;
        }
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Chain> {
        self.chain.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, Chain> {
        self.chain.write().unwrap_or_else(PoisonError::into_inner)
    }
}
