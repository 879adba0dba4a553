//! A dev chain of the test's own.

use super::{Process, shapes};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_testkit::{Choice, OperationKind as Kind, Rpc, Traffic};
use std::ops::Deref;

/// A change to each part of the presentation. Texts change on both sides of the change of collection.
pub(crate) const PRESENTATION_CHANGES: &[Kind] = &[
    Kind::SetMetadataCopy,
    Kind::SetMetadataCopy,
    Kind::SetCollection,
    Kind::SetMetadataCopy,
    Kind::SetMetadataCopy,
    Kind::SetRenderer,
    Kind::SetPointer,
];
pub(crate) const LOCKS: &[Kind] = &[Kind::LockPointer, Kind::LockPointer, Kind::LockPresentation];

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

    /// Sends operations of these kinds, a block each, where random traffic would only be likely to.
    pub(crate) fn send_kinds(&self, traffic: &mut Traffic, kinds: &[Kind]) {
        for &kind in kinds {
            let receipt = self.send(&traffic.chosen(Choice { kind, seed: self.head() }));
            assert_eq!(receipt["status"], "0x1", "{kind:?}");
            traffic.observe(&Vec::deserialize(&receipt["logs"]).unwrap());
        }
    }
}

/// Reads a number as JSON-RPC writes it.
pub(crate) fn quantity(hex: &Json) -> u64 {
    u64::from_str_radix(hex.as_str().unwrap().trim_start_matches("0x"), 16).unwrap()
}
