//! One command under one schedule of faults, run again until it succeeds.

use super::{
    super::{ME, OTHER_PAYEE, PAYEE, UNIT, Wallet},
    Scenario, Schedule,
    saboteur::{DEEP_REORG, Fault, Saboteur, Tally, Victim},
};
use crate::support::{Process, Run, quantity, wait_until};
use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::{AUCTION_HOUSE, PACKS};
use std::{
    collections::BTreeSet,
    fs,
    process::Command,
    sync::{Arc, Mutex},
};
use tempfile::TempDir;

/// Each fault ends at most one run, so a command that needs more than this is stuck for good.
const MOST_RUNS: usize = 6;

/// The worth in units of each Shape that the three accounts hold, ascending.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Holdings {
    pub(super) mine: Vec<u64>,
    pub(super) payees: [Vec<u64>; 2],
    /// The ETH that the first payee has, in units.
    pub(super) redeemed: u64,
    /// The Shapes that the packs contract holds, and those that the house holds.
    pub(super) packed: Vec<u64>,
    pub(super) in_house: Vec<u64>,
    /// How many live packs the account and the first payee have.
    pub(super) packs: [u64; 2],
}

/// A chain on which a scenario is set up, and to which each trial goes back.
pub(super) struct Stage<'s> {
    scenario: &'s Scenario,
    wallet: Wallet,
    first_block: u64,
    ids: BTreeSet<U256>,
    /// The scenario's command, with its blanks filled in.
    command: String,
}

/// The processes of a trial: the command, and perhaps its twin.
#[derive(Default)]
struct Processes {
    first: Mutex<Option<Process>>,
    twin: Mutex<Option<Process>>,
    twins_command: Mutex<Option<Command>>,
}

impl Victim for Processes {
    fn kill(&self) {
        if let Some(process) = self.first.lock().unwrap().as_mut() {
            process.kill();
        }
    }

    /// The first process waits for its reply until the twin has ended, or has met the lock.
    fn start_twin(&self) {
        let Some(command) = self.twins_command.lock().unwrap().take() else { return };
        let mut twin = Process::start(command);
        wait_until("the twin ends or waits", || twin.has_ended() || twin.log().contains("waiting for"));
        *self.twin.lock().unwrap() = Some(twin);
    }
}

/// Waits for a process to end, and gives its exit code and its output.
fn end_of(slot: &Mutex<Option<Process>>) -> Option<(Option<i32>, String)> {
    wait_until("the command ends", || slot.lock().unwrap().as_mut().is_none_or(Process::has_ended));
    let mut process = slot.lock().unwrap().take()?;
    Some((process.exit_status().code(), process.log()))
}

impl<'s> Stage<'s> {
    pub(super) fn set_up(scenario: &'s Scenario) -> Self {
        let wallet = Wallet::new("");
        for arguments in scenario.set_up {
            wallet.command(&format!("{} --yes", with_addresses(arguments))).succeeds();
        }
        let held = |account| wallet.json(&format!("list {account}"))["shapes"].as_array().unwrap().clone();
        let ids = [ME, PAYEE, PACKS, AUCTION_HOUSE]
            .into_iter()
            .flat_map(held)
            .map(|shape| shape["id"].as_str().unwrap().parse().unwrap())
            .collect();
        let mut command = scenario.command.to_string();
        if command.contains("INK") {
            let reachable = wallet.json("compose 2 3 --dry-run")["shapes"][0]["ink"].take();
            command = command.replace("INK", reachable.as_str().unwrap());
        }
        Self { scenario, command, first_block: wallet.chain.head() + 1, wallet, ids }
    }

    /// Read from the contract, without the wallet's help.
    fn holdings(&self) -> Holdings {
        let chain = &self.wallet.chain;
        let filter =
            json!({ "fromBlock": format!("{:#x}", self.first_block - 1), "topics": [I::Transfer::SIGNATURE_HASH] });
        let logs = chain.call("eth_getLogs", json!([filter]));
        let moved = logs.as_array().unwrap().iter().map(|log| U256::deserialize(&log["topics"][3]).unwrap());
        let ids: BTreeSet<U256> = moved.chain(self.ids.iter().copied()).collect();
        let units = |wei: U256| (wei / U256::from(UNIT)).to::<u64>();
        let live = ids.into_iter().filter(|&id| chain.view(I::existsCall { tokenId: id }));
        let shape =
            |id| (chain.view(I::ownerOfCall { tokenId: id }), units(chain.view(I::backingOfCall { tokenId: id })));
        let shapes: Vec<(Address, u64)> = live.map(shape).collect();
        let held_by = |account| {
            let mut held: Vec<u64> =
                shapes.iter().filter(|(holder, _)| *holder == account).map(|(_, units)| *units).collect();
            held.sort_unstable();
            assert_eq!(U256::from(held.len()), chain.view(I::balanceOfCall { owner: account }));
            held
        };
        let balance = U256::deserialize(chain.call("eth_getBalance", json!([PAYEE, "latest"]))).unwrap();
        Holdings {
            mine: held_by(ME),
            payees: [held_by(PAYEE), held_by(OTHER_PAYEE)],
            redeemed: units(balance),
            packed: held_by(PACKS),
            in_house: held_by(AUCTION_HOUSE),
            packs: [ME, PAYEE].map(|owner| chain.view_at(PACKS, I::balanceOfCall { owner }).to()),
        }
    }

    /// The account's transactions that have done something since the set-up.
    fn effective(&self) -> BTreeSet<B256> {
        let chain = &self.wallet.chain;
        let blocks = (self.first_block..=chain.head())
            .map(|block| chain.call("eth_getBlockReceipts", json!([format!("{block:#x}")])));
        let receipts = blocks.flat_map(|receipts| receipts.as_array().unwrap().clone());
        let is_effective = |receipt: &Json| {
            receipt["from"] == json!(ME) && receipt["to"] != json!(ME) && quantity(&receipt["status"]) == 1
        };
        receipts.filter(is_effective).map(|receipt| B256::deserialize(&receipt["transactionHash"]).unwrap()).collect()
    }

    fn command(&self, arguments: &str, schedule: &Schedule, home: &TempDir, url: &str) -> Command {
        let is_stuck = schedule.strikes.iter().any(|strike| strike.fault == Fault::Stuck);
        let timeout = if is_stuck { 2 } else { 60 };
        let arguments = format!("{} --yes --json --rpc-url {url} --confirmations 2", with_addresses(arguments));
        let mut command = match schedule.is_signed_by_node {
            true => self.wallet.unsigned(&format!("{arguments} --unlocked --from {ME}")),
            false => self.wallet.command(&arguments),
        };
        command.env("HOME", home.path()).env("ETH_TIMEOUT", timeout.to_string()).current_dir(home.path());
        command
    }

    /// Runs the schedule, checks the end, and goes back to the set-up.
    pub(super) fn try_out(&self, schedule: &Schedule) -> Tally {
        let (scenario, chain) = (self.scenario, &self.wallet.chain);
        // No reorg may reach the set-up.
        chain.mine(DEEP_REORG + 2);
        let home = TempDir::new().unwrap();
        fs::write(home.path().join("list.csv"), format!("{PAYEE},0.06\n{OTHER_PAYEE},0.01\n")).unwrap();
        let processes = Arc::new(Processes::default());
        let node = Saboteur::start(chain, &schedule.strikes, processes.clone());
        let calm_node = Saboteur::start(chain, &[], processes.clone());
        let calm = |arguments: &str| self.command(arguments, schedule, &home, &calm_node.url);
        if let Some(stuck) = scenario.stuck {
            self.wallet.leave_stuck(&mut self.command(&format!("{stuck} --timeout 0"), schedule, &home, &chain.url));
        }
        self.wallet.set_automine(false);
        *processes.twins_command.lock().unwrap() = Some(calm(&self.command));

        let mut story = format!("{schedule:?}\n");
        let mut reported = Vec::new();
        let mut wishes = 1;
        for _ in 0..MOST_RUNS {
            let mut slot = processes.first.lock().unwrap();
            *slot = Some(Process::start(self.command(&self.command, schedule, &home, &node.url)));
            drop(slot);
            let first = end_of(&processes.first);
            node.run_has_ended();
            if processes.twin.lock().unwrap().is_some() {
                // The twin's node knows nothing of what this one holds back.
                node.release();
                wishes += usize::from(scenario.is_repeatable);
            }
            for (code, output) in first.into_iter().chain(end_of(&processes.twin)) {
                story += &format!("--- exit {code:?}\n{output}");
                match code {
                    Some(0) => {
                        reported.push(serde_json::from_str::<Json>(output.lines().last().unwrap()).expect(&story))
                    }
                    Some(3) => assert!(output.contains("transaction 0x") || schedule.is_signed_by_node, "{story}"),
                    code => assert!(matches!(code, None | Some(1)), "{story}"),
                }
            }
            if reported.len() >= wishes {
                break;
            }
        }
        assert!(reported.len() >= wishes, "the command never succeeded: {story}");
        let tally = node.tally();

        // Nothing may be left that could still take effect.
        let at_success = self.effective();
        node.release();
        chain.mine(2);
        assert_eq!(self.effective(), at_success, "{story}");
        if let Some(stuck) = scenario.stuck {
            // A cancellation may come too late, and must then say so. Another program may get in before a speed-up.
            let has_rival = schedule.has(Fault::Cancelled) || schedule.has(Fault::ReorgThatCancels);
            if scenario.command.contains("--cancel") {
                let is_too_late = story.contains("before it could be cancelled") || schedule.has(Fault::DeepReorg);
                assert!(at_success.is_empty() || is_too_late, "{story}");
            } else {
                assert!(at_success.len() == 1 || has_rival, "{story}");
            }
            reported = vec![serde_json::from_str(&calm(stuck).succeeds()).unwrap()];
        }
        let transactions = reported.iter().flat_map(|json| json["transactions"].as_array().unwrap());
        let hashes: BTreeSet<B256> = transactions.map(|sent| B256::deserialize(&sent["hash"]).unwrap()).collect();
        assert_eq!(hashes, self.effective(), "what was reported is not what happened: {story}");
        assert!(
            (scenario.is_intended)(&self.holdings(), wishes as u64, hashes.len()),
            "{:?} after {story}",
            self.holdings()
        );

        chain.call("anvil_dropAllTransactions", json!([]));
        chain.call("anvil_rollback", json!([chain.head() + 1 - self.first_block]));
        tally
    }
}

fn with_addresses(arguments: &str) -> String {
    arguments.replace("PAYEE", &PAYEE.to_string()).replace("MYSELF", &ME.to_string())
}
