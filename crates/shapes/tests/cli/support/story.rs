//! A chain on which named accounts act through the wallet's commands, at chosen times.

use super::{Chain, Run, shapes};
use alloy_primitives::Address;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use tempfile::TempDir;

pub(crate) const ALICE: Address = ACCOUNTS[5].address;
pub(crate) const BOB: Address = ACCOUNTS[6].address;
pub(crate) const CAROL: Address = ACCOUNTS[7].address;

pub(crate) struct Story {
    pub(crate) chain: Chain,
    home: TempDir,
}

impl Story {
    pub(crate) fn new() -> Self {
        Self { chain: Chain::start(""), home: TempDir::new().unwrap() }
    }

    #[track_caller]
    pub(crate) fn act(&self, account: Address, command: &str) {
        let flags = format!("--yes --unlocked --from {account} --rpc-url {}", self.chain.url);
        shapes(&format!("{command} {flags}")).env("HOME", self.home.path()).succeeds();
    }

    /// Gives the next block this time.
    pub(crate) fn at(&self, time: &str) {
        let seconds = *shapes_plan::date::read(time).unwrap().start();
        self.chain.call("evm_setNextBlockTimestamp", json!([seconds]));
    }
}

/// A number of wei as JSON has it.
#[track_caller]
pub(crate) fn wei(decimal: &Json) -> i128 {
    decimal.as_str().unwrap().parse().unwrap()
}
