//! Sending from one account, so that a command does what it was asked exactly once however often it is cut off.
//!
//! A run takes up a [`Task`], which settles whatever earlier runs left in flight. The caller then plans what remains,
//! given the [`Progress`], and has the plan estimated and sent. A reorg ends the plan early, and the caller plans anew.

mod decision;
mod estimate;
mod fate;
mod offer;
mod pending;
mod run;
mod task;
mod watch;

pub use estimate::{Estimate, Estimates};
pub use pending::{InFlight, Remedy, Replacement, Unfinished};
pub use run::{Allowance, PlanEnd};
pub use task::{Done, Progress, Task};

use crate::{Client, Error, FeeWishes, Result, Signer, journal::Journal, wait::Wait};
use alloy_primitives::{Address, hex};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

/// How long a node may lag behind a block that has been seen.
const PATIENCE_WITH_LAG: Duration = Duration::from_secs(15);

/// The holder's limits on sending.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long to wait for another command, for a transaction to be mined, or for a block.
    pub timeout: Duration,
    /// How many blocks must hold a transaction or follow it, before anything is built on it. At least 1.
    pub confirmations: u64,
    /// The most gas for one transaction.
    pub gas_cap: u64,
    /// The prices that the holder has set.
    pub fees: FeeWishes,
}

/// One account on one chain, with its journal.
pub struct Sender<'c> {
    pub(crate) client: &'c Client,
    pub(crate) from: Address,
    /// Without one, the sender only looks.
    signer: Option<&'c Signer>,
    pub(crate) journal: Journal,
    settings: Settings,
}

fn journal_path(client: &Client, from: Address, directory: &Path) -> Result<PathBuf> {
    let genesis = client.dev_genesis()?.map(|hash| format!("-{}", hex::encode(&hash[..8]))).unwrap_or_default();
    Ok(directory.join(format!("journal-{}{genesis}-{from:#x}.jsonl", client.chain_id)))
}

impl<'c> Sender<'c> {
    /// A sender that sends nothing and writes nothing. `directory` holds the journals.
    pub fn to_look(client: &'c Client, from: Address, directory: Option<&Path>, settings: Settings) -> Result<Self> {
        let journal = match directory {
            Some(directory) => Journal::read(&journal_path(client, from, directory)?)?,
            None => Journal::default(),
        };
        Self { client, from, signer: None, journal, settings }.caught_up()
    }

    /// Waits until no other command has the account's journal, and keeps it until this is dropped.
    pub fn to_write(
        client: &'c Client,
        from: Address,
        signer: Option<&'c Signer>,
        directory: &Path,
        settings: Settings,
    ) -> Result<Self> {
        let journal = Journal::lock(&journal_path(client, from, directory)?, settings.timeout)?;
        Self { client, from, signer, journal, settings }.caught_up()
    }

    /// Moves to a head that is not behind what the journal has seen. A dev chain may have been taken back on purpose.
    fn caught_up(self) -> Result<Self> {
        let landings = self.journal.intents().values().filter_map(|intent| intent.landing.as_ref());
        let seen = landings.map(|landing| landing.block.number).max().unwrap_or_default();
        let is_dev_chain = self.client.is_dev_chain();
        let mut wait = Wait::new(if is_dev_chain { Duration::from_millis(30) } else { PATIENCE_WITH_LAG });
        self.client.move_to_head()?;
        while self.client.height() < seen && wait.pause() {
            self.client.move_to_head()?;
        }
        match self.client.height() {
            height if height < seen && !is_dev_chain => Err(Error::NodeBehind { height, seen }),
            _ => Ok(self),
        }
    }

    /// Moves to the node's newest block, and says whether a reorg may have undone what was read before.
    pub fn was_reorged(&self) -> Result<bool> {
        let reorgs = self.client.reorgs();
        self.client.move_to_head()?;
        Ok(self.client.reorgs() != reorgs)
    }

    fn signer(&self) -> Result<&'c Signer> {
        self.signer.ok_or(Error::NoSigner { account: self.from })
    }
}
