//! Tests on the recordings of the published contract, which live beside the repository in `../shared`.

mod custody;
mod movements;
mod providers;

use crate::support::{Index, Process, ReservedPort, Run, Store, in_repository, quantity, succeeds, wait_until};
use flate2::read::GzDecoder;
use serde_json::{Value as Json, json};
use shapes_testkit::Http;
use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::Command,
};

fn shared() -> Option<PathBuf> {
    let path = in_repository("../shared");
    if path.join("replays").is_dir() {
        return Some(path);
    }
    assert!(std::env::var("CI").as_deref() != Ok("true"), "the recordings in ../shared are required when CI=true");
    // Written directly, because the harness hides what a passing test prints.
    let note = format!("skipped {}: there is no ../shared\n", std::thread::current().name().unwrap());
    std::io::stderr().write_all(note.as_bytes()).unwrap();
    None
}

/// A node that serves a recorded chain.
struct RecordedNode {
    shared: PathBuf,
    file: PathBuf,
    url: String,
    address: String,
    _process: Process,
}

impl RecordedNode {
    fn serve(chain: &str, flags: &str) -> Option<Self> {
        let shared = shared()?;
        let file = shared.join(format!("chains/{chain}.jsonl.gz"));
        let mut lines = BufReader::new(GzDecoder::new(File::open(&file).unwrap())).lines();
        let header = lines.next().unwrap().unwrap();
        let address = serde_json::from_str::<Json>(&header).unwrap()["shapes"].as_str().unwrap().into();
        let mut command = Command::new("python3");
        command.arg(shared.join("tools/recorded-node")).arg(&file).args(["--port", "0"]).args(flags.split_whitespace());
        let process = Process::start(command);
        Some(Self { url: process.url_after(""), _process: process, shared, file, address })
    }

    fn index<'store>(&self, store: &'store Store, flags: &str) -> Index<'store> {
        Index::start(&self.url, store, &format!("--address {} {flags}", self.address))
    }

    fn check(&self, index: &Index, flags: &str) {
        let mut command = Command::new("python3");
        command.arg(self.shared.join("tools/check-index")).arg(&self.file).arg(format!("{}/graphql", index.url));
        assert!(command.args(["--wait", "240"]).args(flags.split_whitespace()).succeeds().contains("answers agree"));
        if flags.contains("--history") {
            movements::check(self, index);
        }
    }
}

#[test]
fn every_replay_has_no_mismatch() {
    let Some(shared) = shared() else { return };
    let files: Vec<String> = ["replays", "replays/custody"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(shared.join(folder)).unwrap())
        .map(|file| file.unwrap().path().display().to_string())
        .filter(|path| path.ends_with(".gz"))
        .collect();
    assert_eq!(succeeds(&format!("replay {}", files.join(" "))).matches(" 0 mismatches").count(), files.len());
}

fn passes_after_a_restart(chain: &str, midway: u64, stores: impl Iterator<Item = Store>) {
    let Some(node) = RecordedNode::serve(chain, "") else { return };
    for store in stores {
        assert!(node.index(&store, &format!("--until-block {midway}")).process.exit_status().success());
        node.check(&node.index(&store, ""), "--history");
    }
}

#[test]
fn the_small_chain_passes_after_a_restart() {
    passes_after_a_restart("small", 3_500, Store::both());
}

#[test]
fn the_large_chain_passes_after_a_restart() {
    passes_after_a_restart("large", 25_200_000, [Store::sqlite()].into_iter());
}

#[test]
fn a_chain_like_mainnet_needs_only_its_url() {
    let Some(node) = RecordedNode::serve("mainnet-like", "") else { return };
    let store = Store::sqlite();
    node.check(&Index::start(&node.url, &store, ""), "--shapes-only --history");
}

#[test]
fn the_forks_pass_as_they_happen() {
    for store in Store::both() {
        let Some(node) = RecordedNode::serve("forks", "--start 10 --play 0.1") else { return };
        node.check(&node.index(&store, ""), "--history");
    }
}

macro_rules! faults {
    ($($name:ident: $node:literal $(, $index:literal)?;)*) => {$(
        #[test]
        fn $name() {
            let Some(node) = RecordedNode::serve("small", $node) else { return };
            for store in Store::both() {
                node.check(&node.index(&store, concat!("" $(, $index)?)), "");
            }
        }
    )*};
}

faults! {
    a_range_cap: "--max-range 50 --dialect vague";
    a_result_cap_with_data: "--max-logs 500 --dialect data";
    a_result_cap_with_a_hint: "--max-logs 500 --dialect hint";
    a_block_over_the_cap: "--max-logs 100";
    a_rate_limit: "--rate 200 --max-batch 20";
    no_batches: "--max-batch 0";
    missing_methods: "--max-logs 100 --without eth_getBlockReceipts --without eth_getTransactionByHash";
    an_old_node: "--no-log-timestamps --finality -1";
    a_flaky_proxy: "--flaky 0.3";
    messy_replies: "--messy";
    a_lagging_replica: "--lag 20";
    silent_truncation: "--truncate 300";
    dropped_blocks: "--drop 0.2", "--cross-check";
    limits_and_noise_mixed: "--max-range 800 --max-logs 200 --max-batch 10 --flaky 0.1 --messy --no-log-timestamps --latency 5";
    losses_mixed: "--drop 0.1 --truncate 400 --lag 10 --flaky 0.1 --messy --finality -1", "--cross-check";
}

#[test]
fn a_tampered_log_halts_the_index_until_the_node_is_honest() {
    let Some(honest) = RecordedNode::serve("small", "") else { return };
    let ask = |url: &str, method: &str, params: Json| {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        Http::default().send(url, &[], Some(request)).unwrap().json()["result"].take()
    };
    for (event, store) in ["InkGene(uint256,uint8)", "ModulesSampled(uint256,bytes)"].into_iter().zip(Store::both()) {
        let filter = json!([{ "fromBlock": "0xc00", "topics": [alloy_primitives::keccak256(event)] }]);
        let log = &ask(&honest.url, "eth_getLogs", filter)[0];
        let block = quantity(&log["blockNumber"]);
        let port = ReservedPort::take();
        let tamper = format!("--tamper {block}:{}", quantity(&log["logIndex"]));
        let node = RecordedNode::serve("small", &format!("--port {} {tamper}", port.number())).unwrap();
        let index = node.index(&store, "");
        let ready = index.reaches("halted");
        assert_eq!(index.get("/ready").status, 503);
        assert_eq!(ready["haltedAt"], block);
        assert!(ready["reason"].as_str().unwrap().contains(&block.to_string()));
        let meta = index.query("{ _meta { status } }");
        assert!(meta["_meta"]["status"]["chain"]["block"]["number"].as_u64().unwrap() < block);

        drop(node);
        let node = RecordedNode::serve("small", &format!("--port {}", port.number())).unwrap();
        wait_until("the halt is lifted", || index.get("/ready").status == 200);
        node.check(&index, "");
    }
}
