//! A dev chain of the test's own.

use super::{Process, eventually, shapes};
use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes;
use shapes_testkit::{Choice, Operation, OperationKind as Kind, Rpc, Traffic};
use std::ops::{Deref, RangeInclusive};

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

/// A new Shape's mint, and its only transfer. Until the Shape is used again, no log depends on that transfer.
pub(crate) struct Transfer {
    pub(crate) token: U256,
    pub(crate) from: Address,
    pub(crate) to: Address,
    pub(crate) mint: B256,
    pub(crate) transaction: B256,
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
        chain.mine(70);
        chain
    }

    pub(crate) fn add_history(&self, seed: u64, operations: usize) {
        let mut traffic = self.traffic(seed);
        for _ in 0..operations {
            self.step(&mut traffic);
        }
    }

    /// Like [`Self::with_history`], but most operations are on packs and auctions.
    pub(crate) fn with_custody(seed: u64, operations: usize) -> Self {
        let chain = Self::start("");
        chain.add_custody(seed, operations);
        chain.mine(70);
        chain
    }

    pub(crate) fn add_custody(&self, seed: u64, operations: usize) {
        let mut traffic = self.traffic(seed).tokens_only().with_custody();
        for _ in 0..operations {
            self.step(&mut traffic);
        }
    }

    /// A chain with the same id and contracts, but with another block 0.
    pub(crate) fn stranger(&self) -> Self {
        let genesis = |chain: &Self| chain.call("eth_getBlockByNumber", json!(["0x0", false]))["hash"].take();
        eventually("a new chain differs", || Some(Self::start("")).filter(|other| genesis(other) != genesis(self)))
    }

    pub(crate) fn mine(&self, blocks: u64) {
        self.call("anvil_mine", json!([blocks]));
    }

    /// Random operations that name no collection, and so make an index ask for no earlier logs. Gives their blocks.
    pub(crate) fn add_token_history(&self, seed: u64, operations: usize) -> RangeInclusive<u64> {
        let first = self.head() + 1;
        let mut traffic = self.traffic(seed).tokens_only();
        for _ in 0..operations {
            self.step(&mut traffic);
        }
        first..=self.head()
    }

    /// The mint of one of the smallest Shapes.
    pub(crate) fn mint(&self, minter: Address) -> Operation {
        let unit = self.view(IShapes::unitCall);
        let call = IShapes::mintBatchCall { amountWei: unit, quantity: U256::ONE };
        Operation { value: unit + self.view(IShapes::mintFeeCall), ..Operation::new(minter, call) }
    }

    /// Mints a Shape in one block, and transfers it in the next. Random traffic uses neither of its holders.
    pub(crate) fn mint_and_transfer(&self) -> Transfer {
        let (from, to) = (ACCOUNTS[7].address, ACCOUNTS[8].address);
        let send = |operation: &Operation| {
            let receipt = self.send(operation);
            assert_eq!(receipt["status"], "0x1");
            (B256::deserialize(&receipt["transactionHash"]).unwrap(), receipt)
        };
        let (mint, receipt) = send(&self.mint(from));
        let signature = json!(IShapes::Transfer::SIGNATURE_HASH);
        let log = receipt["logs"].as_array().unwrap().iter().find(|log| log["topics"][0] == signature).unwrap();
        let token = U256::deserialize(&log["topics"][3]).unwrap();
        let (transaction, _) = send(&Operation::new(from, IShapes::transferFromCall { from, to, tokenId: token }));
        Transfer { token, from, to, mint, transaction }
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
