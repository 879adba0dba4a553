//! Following a chain. The `machine` decides each step and does no I/O; the `driver` takes the steps, and blocks.

mod driver;
mod identity;
mod machine;
mod publisher;
mod questions;
mod waiter;

use crate::{
    Refusal, Result, Status,
    schema::SCHEMA,
    store::{Location, stored_deployment},
};
use alloy_primitives::Address;
use driver::Driver;
use machine::{Goal, Machine};
use publisher::StatusPublisher;
use shapes_rpc::Providers;
use std::{sync::Arc, time::Duration};
use tokio::{runtime::Handle, sync::watch};
use waiter::Waiter;

/// What to index, and where.
pub struct Options {
    /// The nodes, in the order of preference.
    pub rpc_urls: Vec<String>,
    /// The contract, unless it is a known one.
    pub address: Option<Address>,
    /// A block at or before the deployment.
    pub from_block: Option<u64>,
    /// Where to end.
    pub until_block: Option<u64>,
    /// Fetch everything at least twice.
    pub cross_check: bool,
    /// The node is our own and never lags, so a lower head means that blocks were taken back.
    pub owns_node: bool,
    /// How often to ask for a new head.
    pub poll_interval: Option<Duration>,
    /// The database.
    pub location: Location,
}

/// Follows a chain into a database.
pub struct Indexer {
    machine: Machine,
    driver: Driver,
}

impl Indexer {
    /// Makes the checks that need no node, and changes nothing. The indexer ends when `stop` turns true.
    pub fn new(options: Options, runtime: Handle, stop: watch::Receiver<bool>) -> Result<Self> {
        let providers = Providers::new(&options.rpc_urls, options.cross_check).map_err(Refusal::NodeUrl)?;
        let stored = stored_deployment(&SCHEMA, &options.location)?;
        let deployment = stored.map(|(deployment, _)| deployment);
        if let Some(deployment) = &deployment {
            identity::check_options(&options, deployment)?;
        }
        let goal = Goal {
            until_block: options.until_block,
            owns_node: options.owns_node,
            poll_interval: options.poll_interval,
        };
        let machine = Machine::new(goal, deployment.is_some());
        let status = Status { block: stored.and_then(|(_, newest)| newest), ..Status::default() };
        let publisher = StatusPublisher::new(machine.describe(status));
        let mut driver = Driver::new(Arc::new(options), providers, deployment, publisher, Waiter { runtime, stop });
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
    pub fn run(self) -> Result<()> {
        self.driver.run(self.machine)
    }
}
