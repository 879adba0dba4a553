mod index;
mod postgres;
mod process;
mod proxy;

pub(crate) use index::{Api, Index, Store, rows};
pub(crate) use postgres::Postgres;
pub(crate) use process::{Process, Run, fails, shapes, succeeds};
pub(crate) use proxy::{Proxy, Verdict};

use serde_json::json;
use shapes_testkit::Rpc;
use std::{
    ops::Deref,
    thread::sleep,
    time::{Duration, Instant},
};

/// Waits for something that must happen. The limit only keeps a failure from hanging.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        sleep(Duration::from_millis(15));
    }
}

pub(crate) struct Chain {
    _process: Process,
    rpc: Rpc,
}

impl Deref for Chain {
    type Target = Rpc;

    fn deref(&self) -> &Rpc {
        &self.rpc
    }
}

impl Chain {
    pub(crate) fn start(flags: &str) -> Self {
        let process = Process::start(shapes(&format!("node --rpc-port 0 {flags}")));
        Self { rpc: Rpc::new(&process.url_after("JSON-RPC")), _process: process }
    }

    /// Random operations, with enough empty blocks after them that an index fetches them by range.
    pub(crate) fn with_history(seed: u64, operations: usize) -> Self {
        let chain = Self::start("");
        chain.add_history(seed, operations);
        chain.call("anvil_mine", json!([70]));
        chain
    }

    pub(crate) fn add_history(&self, seed: u64, operations: usize) {
        let mut traffic = self.traffic(seed);
        for _ in 0..operations {
            self.step(&mut traffic);
        }
    }
}
