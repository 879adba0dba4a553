//! The wallet's commands against the dev chain. `tests/clients` adds browsers, names and other programs' keystores.

mod auctions;
mod export;
mod fees;
mod journal;
mod nodes;
mod operations;
mod packs;
mod payments;
mod schedules;
mod settings;

use crate::support::{Chain, Process, Proxy, Run, Verdict, quantity, shapes, wait_until};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;
use std::{
    fs,
    path::PathBuf,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};
use tempfile::TempDir;

const ME: Address = ACCOUNTS[1].address;
const PAYEE: Address = Address::repeat_byte(0x77);
const OTHER_PAYEE: Address = Address::repeat_byte(0x88);
const GWEI: u64 = 10u64.pow(9);
const UNIT: u64 = 10u64.pow(16);

struct Wallet {
    chain: Chain,
    home: TempDir,
}

impl Wallet {
    fn new(node_flags: &str) -> Self {
        Self { chain: Chain::start(node_flags), home: TempDir::new().unwrap() }
    }

    fn unsigned(&self, arguments: &str) -> Command {
        let mut command = shapes(arguments);
        command.env("ETH_RPC_URL", &self.chain.url).env("HOME", self.home.path()).current_dir(self.home.path());
        command
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.unsigned(arguments);
        command.env("ETH_PRIVATE_KEY", ACCOUNTS[1].key.to_string());
        command
    }

    fn json(&self, arguments: &str) -> Json {
        serde_json::from_str(&self.command(&format!("{arguments} --json")).succeeds()).unwrap()
    }

    /// A command of another of the node's accounts.
    fn as_account(&self, index: usize, arguments: &str) -> Command {
        self.unsigned(&format!("{arguments} --unlocked --from {}", ACCOUNTS[index].address))
    }

    /// Sends without a preview, for a command whose cards cannot be known beforehand.
    #[track_caller]
    fn send_at_once(&self, arguments: &str) -> Json {
        self.json(&format!("{arguments} --yes"))
    }

    /// Makes a call that no command makes.
    fn call_as(&self, from: Address, contract: Address, call: impl SolCall) {
        let data = Bytes::from(call.abi_encode());
        self.chain.call("eth_sendTransaction", json!([{ "from": from, "to": contract, "data": data }]));
    }

    /// The chain, as a node shows it that does not announce these contracts.
    fn node_without(&self, contracts: &'static [&str]) -> Proxy {
        Proxy::start(&self.chain.url, move |call, reply| {
            if call["method"] == "shapes_deployment" {
                reply["result"].as_object_mut().unwrap().retain(|name, _| !contracts.contains(&name.as_str()));
            }
            Verdict::Pass
        })
    }

    /// Previews, sends, and checks that the chain then holds what was previewed.
    #[track_caller]
    fn send(&self, arguments: &str) -> Json {
        let head = self.chain.head();
        let preview = self.json(&format!("{arguments} --dry-run"));
        assert_eq!(self.chain.head(), head);
        let outcome = self.json(&format!("{arguments} --yes"));
        assert!(arguments.starts_with("mint") || preview["shapes"] == outcome["shapes"]);
        self.chain_holds(&outcome);
        outcome
    }

    fn chain_holds(&self, outcome: &Json) {
        for shape in outcome["shapes"].as_array().unwrap() {
            let state = self.chain.view(I::shapeStateCall { tokenId: shape["id"].as_str().unwrap().parse().unwrap() });
            let modules = Some(state.modules).filter(|modules| !modules.is_empty());
            assert_eq!(
                json!([shape["seed"], shape["backingWei"], shape["originCount"], shape["inkGene"], shape["modules"]]),
                json!([state.seed, state.redeemableValueWei.to_string(), state.originCount, state.inkGene, modules])
            );
        }
    }

    /// The worth of each Shape in units, sorted.
    fn held_by(&self, account: Address) -> Vec<u64> {
        let list = self.json(&format!("list {account}"));
        let worth =
            |shape: &Json| (shape["backingWei"].as_str().unwrap().parse::<U256>().unwrap() / U256::from(UNIT)).to();
        let mut units: Vec<u64> = list["shapes"].as_array().unwrap().iter().map(worth).collect();
        units.sort_unstable();
        units
    }

    /// The backing of all that an account holds, in units.
    fn worth_of(&self, account: Address) -> u64 {
        self.held_by(account).iter().sum()
    }

    fn state_directory(&self) -> PathBuf {
        self.home.path().join(".local/state/shapes")
    }

    /// Leaves the account as another machine would find it.
    fn lose_journal(&self) {
        fs::remove_dir_all(self.state_directory()).unwrap();
    }

    fn balance(&self) -> U256 {
        self.ether_of(ME)
    }

    fn ether_of(&self, account: Address) -> U256 {
        serde_json::from_value(self.chain.call("eth_getBalance", json!([account, "latest"]))).unwrap()
    }

    fn nonce(&self) -> u64 {
        quantity(&self.chain.call("eth_getTransactionCount", json!([ME, "pending"])))
    }

    fn set_automine(&self, is_on: bool) {
        self.chain.call("evm_setAutomine", json!([is_on]));
    }

    /// Runs a command whose transaction the base fee overtakes, and gives its output.
    fn leave_stuck(&self, command: &mut Command) -> String {
        self.set_automine(false);
        let output = command.ends_unknown();
        self.chain.call("anvil_setNextBlockBaseFeePerGas", json!([U256::from(1_000 * GWEI)]));
        self.chain.mine(3);
        self.set_automine(true);
        output
    }

    /// Runs a command, and kills it once the node has taken so many of its transactions.
    fn kill_after(&self, sends: usize, arguments: &str) {
        let sent = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&sent);
        let proxy = Proxy::start(&self.chain.url, move |call, _| {
            let is_last = call["method"] == "eth_sendRawTransaction" && counted.fetch_add(1, SeqCst) + 1 == sends;
            if is_last { Verdict::Hold } else { Verdict::Pass }
        });
        let _killed = Process::start(self.command(&format!("{arguments} --yes --rpc-url {}", proxy.url)));
        wait_until("the command has sent", || sent.load(SeqCst) == sends);
    }

    fn paid(&self) -> u64 {
        self.worth_of(PAYEE)
    }
}

fn transactions(outcome: &Json) -> &[Json] {
    outcome["transactions"].as_array().unwrap()
}

/// What each transaction's first step is.
fn kinds(outcome: &Json) -> Vec<&str> {
    transactions(outcome).iter().map(|transaction| transaction["steps"][0]["kind"].as_str().unwrap()).collect()
}

/// An amount of wei in the JSON output.
fn wei(text: &Json) -> U256 {
    text.as_str().unwrap().parse().unwrap()
}
