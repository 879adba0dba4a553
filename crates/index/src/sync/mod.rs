//! The loop that joins the source, the ledger and the store. It runs on a thread of its own, and blocks.

mod advance;
mod identity;
mod initial;
mod pulse;
mod recheck;
mod reorg;
mod session;

use crate::{
    Error, Phase, Result, Status,
    source::Source,
    store::{Deployment, Location, Reader, Writer},
};
use alloy_primitives::Address;
use pulse::Pulse;
use session::Session;
use std::{fs::File, time::Duration};
use tokio::{runtime::Handle, sync::watch};

const STANDBY_POLL: Duration = Duration::from_millis(250);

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
    options: Options,
    source: Source,
    stored: Option<Deployment>,
    file_lock: Option<File>,
    pulse: Pulse,
}

impl Indexer {
    /// Makes the checks that need no node, and changes nothing. It ends when `stop` turns true.
    pub fn new(options: Options, runtime: Handle, stop: watch::Receiver<bool>) -> Result<Self> {
        let source = Source::new(&options.rpc_urls, options.cross_check)?;
        let (stored, position) = match Reader::new(options.location.clone()).snapshot(None) {
            Ok(mut snapshot) => (Some(snapshot.deployment()), snapshot.position()?),
            Err(Error::NoIndex(_)) => (None, None),
            Err(error) => return Err(error),
        };
        let mut file_lock = None;
        if let Some(stored) = &stored {
            identity::check_options(&options, stored)?;
            file_lock = options.location.lock_file()?;
        }
        let status = Status {
            reason: "contacting the node".into(),
            block: position.map(|block| block.number),
            ..Status::default()
        };
        Ok(Self { options, source, stored, file_lock, pulse: Pulse::new(runtime, stop, status) })
    }

    /// Its account of itself, as that changes.
    pub fn status(&self) -> watch::Receiver<Status> {
        self.pulse.subscribe()
    }

    /// The node's URL without its path or credentials, if it is on this machine.
    pub fn local_node(&self) -> Option<String> {
        Some(self.source.primary()).filter(|node| node.is_local()).map(|node| node.label().into())
    }

    /// Runs until the last block, a stop, or a fault that waiting cannot mend.
    pub fn run(mut self) -> Result<()> {
        let deployment = self.identify()?;
        if self.file_lock.is_none() {
            self.file_lock = self.options.location.lock_file()?;
        }
        let mut has_written = false;
        loop {
            let outcome = match Writer::open(&self.options.location) {
                Ok(Some(writer)) => {
                    has_written = true;
                    self.write(writer, deployment)
                }
                Ok(None) => {
                    self.pulse.enter(Phase::Standby, "another writer holds the lock; waiting to take over");
                    self.pulse.sleep(STANDBY_POLL)?;
                    has_written = true;
                    continue;
                }
                Err(error) => Err(error),
            };
            match outcome {
                Err(error @ Error::Database(_)) if has_written => self.pulse.wait_out(&error)?,
                Err(Error::Database(cause)) => {
                    return Err(Error::Refused(format!("cannot open {}: {cause}", self.options.location)));
                }
                outcome => return outcome,
            }
        }
    }

    fn write(&mut self, mut writer: Writer, found: Deployment) -> Result<()> {
        let deployment = writer.adopt(found)?;
        identity::check_same(&self.options.location, &deployment, &found)?;
        Session::new(&self.options, &mut self.source, &mut self.pulse, writer, deployment)?.run()
    }
}
