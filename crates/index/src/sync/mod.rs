//! Following a chain. The `machine` decides each step and does no I/O; the `driver` takes the steps, and blocks.

mod archiver;
mod driver;
mod forecast;
mod identity;
mod machine;
mod nodes;
mod publisher;
mod questions;
mod supply;
mod waiter;

pub use archiver::{Archiver, Gathered};
pub(crate) use forecast::MANY_CALLS;

use crate::{
    Error, Result, Status,
    archive::Archive,
    custody::{Custodian, CustodianKind, Roster, known::Added},
    schema::SCHEMA,
    store::{Location, stored_deployment, stored_meta},
};
use alloy_primitives::Address;
use driver::Driver;
use machine::{Goal, Machine};
use nodes::Nodes;
use publisher::StatusPublisher;
use std::{path::PathBuf, sync::Arc, time::Duration};
use tokio::{runtime::Handle, sync::watch};
use waiter::Waiter;

/// What to index, and where.
pub struct Options {
    /// The nodes, in the order of preference.
    pub rpc_urls: Vec<String>,
    /// The contract, unless it is a known one.
    pub address: Option<Address>,
    /// Packs contracts to follow besides the known ones. If none is known or followed, the first is primary.
    pub packs: Vec<Address>,
    /// Auction houses to follow, on the same terms as `packs`.
    pub auction_houses: Vec<Address>,
    /// A block at or before the deployment.
    pub from_block: Option<u64>,
    /// Where to end.
    pub until_block: Option<u64>,
    /// Fetch everything at least twice.
    pub cross_check: bool,
    /// The node is our own and never lags, so a lower head means that blocks were taken back.
    pub owns_node: bool,
    /// How often to ask for a new head, if not when a block is due.
    pub poll_interval: Option<Duration>,
    /// The age at which a head is a stall, if not the chain's own. Zero means never.
    pub max_head_age: Option<Duration>,
    /// The most calls to all nodes in any 24 hours.
    pub max_calls_per_day: Option<u64>,
    /// A file with the blocks to start from.
    pub archive: Option<PathBuf>,
    /// The database.
    pub location: Location,
}

/// The options, with the archive that they name.
struct Job {
    options: Options,
    archive: Option<Archive>,
    /// The database is only a means to write an archive.
    is_archiving: bool,
    custodians: Added,
}

impl Job {
    fn new(options: Options, is_archiving: bool) -> Result<Self> {
        let archive = options.archive.as_deref().map(Archive::open).transpose()?;
        // Nobody's word is taken on a contract's first block.
        let added = |kind, address| Custodian::new(kind, address, 0);
        let packs = options.packs.iter().map(|address| added(CustodianKind::Packs, *address));
        let houses = options.auction_houses.iter().map(|address| added(CustodianKind::AuctionHouse, *address));
        let archived = archive.iter().flat_map(|archive| &archive.contents.custodians);
        let custodians = Added {
            given: packs.chain(houses).collect(),
            archived: archived.map(|it| added(it.custodian.kind, it.custodian.address)).collect(),
            followed: Vec::new(),
        };
        Ok(Self { options, archive, is_archiving, custodians })
    }

    fn archive_tip(&self) -> Option<u64> {
        self.archive.as_ref().map(|archive| archive.contents.last_block)
    }

    fn goal(&self) -> Goal {
        let Options { until_block, owns_node, poll_interval, max_head_age, max_calls_per_day, .. } = self.options;
        let (archive_tip, is_one_off) = (self.archive_tip(), self.is_archiving);
        Goal { until_block, owns_node, poll_interval, max_head_age, max_calls_per_day, archive_tip, is_one_off }
    }
}

/// Follows a chain into a database.
pub struct Indexer {
    machine: Machine,
    driver: Driver,
}

impl Indexer {
    /// Makes the checks that need no node, and changes nothing. The indexer ends when `stop` turns true.
    pub fn new(options: Options, runtime: Handle, stop: watch::Receiver<bool>) -> Result<Self> {
        Self::for_job(Job::new(options, false)?, runtime, stop)
    }

    fn for_job(mut job: Job, runtime: Handle, stop: watch::Receiver<bool>) -> Result<Self> {
        let nodes = Nodes::new(&job.options)?;
        let waiter = Waiter { runtime, stop };
        // An archive's blocks have cost calls, so they are written even after a stop.
        if !job.is_archiving {
            job.options.location = job.options.location.for_sync(waiter.deadline());
        }
        let stored = look_patiently(&waiter, || stored_deployment(&SCHEMA, &job.options.location))?;
        let deployment = stored.map(|(deployment, _)| deployment);
        if let Some(deployment) = &deployment {
            identity::check_options(&job.options, deployment)?;
            let Roster(roster) = look_patiently(&waiter, || stored_meta(&job.options.location))?.unwrap_or_default();
            job.custodians.followed = roster.into_iter().map(|followed| followed.custodian).collect();
        }
        if let Some(archive) = &job.archive {
            identity::check_archive(archive, &job, deployment)?;
        }
        let machine = Machine::new(job.goal(), deployment.is_some());
        let status = Status { block: stored.and_then(|(_, newest)| newest), ..Status::default() };
        let publisher = StatusPublisher::new(machine.describe(status));
        let mut driver = Driver::new(Arc::new(job), nodes, deployment, publisher, waiter);
        if deployment.is_some() {
            // A new index takes the lock only once the node has answered, so that a wrong command leaves no file.
            driver.lock_file()?;
        }
        Ok(Self { machine, driver })
    }

    /// The indexer's status, as it changes.
    pub fn status(&self) -> watch::Receiver<Status> {
        self.driver.subscribe()
    }

    /// The node's URL without its path or credentials, if it is on this machine.
    pub fn local_node(&self) -> Option<String> {
        Some(self.driver.primary()).filter(|node| node.is_local()).map(|node| node.label().into())
    }

    /// Runs until the last block, a stop, or a fault that waiting cannot mend.
    pub fn run(mut self) -> Result<()> {
        self.driver.run(self.machine)
    }
}

/// Reads the database at the start, and waits for as long as it is locked, as it is during a migration.
fn look_patiently<T>(waiter: &Waiter, look: impl Fn() -> Result<T>) -> Result<T> {
    loop {
        match look() {
            Err(_) if waiter.is_stopping() => return Err(Error::Stopped),
            Err(error @ Error::Busy) => tracing::warn!("{error}; trying again"),
            outcome => return outcome,
        }
    }
}
