//! Nodes that fail, lie or attack, in ways that the recorded node has no flag for.

use crate::support::{Chain, Index, Proxy, Store, Verdict, assert_equals_fresh_sync, fails, quantity, wait_until};
use alloy_sol_types::SolEvent;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes;
use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

fn logs_in<'a>(call: &Json, reply: &'a mut Json) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    let is_logs = call["method"] == "eth_getLogs";
    reply["result"].as_array_mut().filter(|_| is_logs).into_iter().flatten()
}

#[track_caller]
fn ends_right(index: &Index, chain: &Chain, store: &Store) {
    index.catches_up(chain);
    assert_equals_fresh_sync(store, chain);
}

/// A proxy that meddles until the switch is turned off.
fn switched(
    chain: &Chain,
    meddle: impl Fn(&Json, &mut Json) -> Verdict + Send + Sync + 'static,
) -> (Proxy, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(true));
    let is_on = Arc::clone(&switch);
    let meddle_while_on = move |call: &Json, reply: &mut Json| {
        if is_on.load(SeqCst) { meddle(call, reply) } else { Verdict::Pass }
    };
    (Proxy::start(&chain.url, meddle_while_on), switch)
}

#[test]
fn an_outage_is_reported_and_waited_out() {
    let chain = Chain::with_history(1, 40);
    let store = Store::sqlite();
    let (proxy, is_down) = switched(&chain, |_, _| Verdict::Status(502));
    let index = Index::start(&proxy.url, &store, "");
    for _ in 0..2 {
        is_down.store(true, SeqCst);
        assert!(index.reaches("stalled")["reason"].as_str().unwrap().contains("502"));
        chain.add_history(2, 5);
        is_down.store(false, SeqCst);
        ends_right(&index, &chain, &store);
    }
}

#[test]
fn a_spare_takes_over_but_only_on_the_same_chain() {
    let chain = Chain::with_history(1, 40);
    let store = Store::sqlite();
    let broken =
        Proxy::start(
            &chain.url,
            |call, _| if call["method"] == "eth_getLogs" { Verdict::Status(503) } else { Verdict::Pass },
        );
    ends_right(&Index::start(&broken.url, &store, &format!("--rpc-url {}", chain.url)), &chain, &store);

    let foreign = Proxy::start(&chain.url, |call, reply| {
        if call["method"] == "eth_chainId" {
            reply["result"] = "0x5".into();
        }
        Verdict::Pass
    });
    fails(
        &format!("index --port 0 --database {store} --rpc-url {} --rpc-url {}", chain.url, foreign.url),
        "same chain",
    );
    let twin = Chain::start("");
    fails(&format!("index --port 0 --database {store} --rpc-url {} --rpc-url {}", chain.url, twin.url), "same chain");
}

#[test]
fn a_node_that_is_merely_behind_causes_no_unwind() {
    let chain = Chain::with_history(1, 40);
    let store = Store::sqlite();
    let old_head = chain.call("eth_getBlockByNumber", json!(["0x9", false]));
    let (proxy, is_behind) = switched(&chain, move |call, reply| {
        if call["params"][0] == "latest" {
            reply["result"] = old_head.clone();
        }
        Verdict::Pass
    });
    is_behind.store(false, SeqCst);
    let index = Index::start(&proxy.url, &store, "");
    index.catches_up(&chain);
    is_behind.store(true, SeqCst);
    assert_eq!(index.reaches("stalled")["block"], chain.head());
    is_behind.store(false, SeqCst);
    index.catches_up(&chain);
    assert!(index.get("/metrics").text.contains("\nshapes_unwinds_total 0\n"));
}

#[test]
fn a_reorg_in_the_middle_of_a_fetch_mixes_nothing() {
    let chain = Chain::with_history(1, 200);
    let store = Store::sqlite();
    let rpc = chain.clone();
    let fetches = AtomicUsize::new(0);
    let has_reorged = Arc::new(AtomicBool::new(false));
    let done = Arc::clone(&has_reorged);
    let proxy = Proxy::start(&chain.url, move |call, reply| {
        let logs = logs_in(call, reply).count();
        if logs > 300 {
            *reply = json!({ "id": call["id"], "error": { "code": -32005, "message": "too many results" } });
        } else if logs > 20 {
            let earlier_fetches = fetches.fetch_add(1, SeqCst);
            if earlier_fetches == 3 {
                rpc.call("anvil_rollback", json!([250]));
                let mut traffic = rpc.traffic(9);
                for _ in 0..280 {
                    rpc.step(&mut traffic);
                }
                done.store(true, SeqCst);
            }
        }
        Verdict::Pass
    });
    let index = Index::start(&proxy.url, &store, "");
    wait_until("the reorg is over", || has_reorged.load(SeqCst));
    ends_right(&index, &chain, &store);
}

#[test]
fn a_wrong_gene_halts_the_index_before_that_block() {
    let chain = Chain::with_history(1, 60);
    let store = Store::sqlite();
    let genes =
        chain.call("eth_getLogs", json!([{ "fromBlock": "0x20", "topics": [IShapes::InkGene::SIGNATURE_HASH] }]));
    let target = genes[0].clone();
    let block = quantity(&genes[0]["blockNumber"]);
    let (proxy, is_lying) = switched(&chain, move |call, reply| {
        for log in logs_in(call, reply).filter(|log| **log == target) {
            log["data"] = format!("0x{:064x}", 9).into();
        }
        Verdict::Pass
    });
    let index = Index::start(&proxy.url, &store, "");
    let ready = index.reaches("halted");
    let reason = ready["reason"].as_str().unwrap();
    assert!(reason.contains(genes[0]["transactionHash"].as_str().unwrap()) && reason.contains("gene: 9"), "{reason}");
    assert!(ready["haltedAt"] == block && ready["block"].as_u64().unwrap() < block);
    assert!(index.query("{ tokens { totalCount } }")["tokens"]["totalCount"].as_u64().unwrap() > 0);
    assert!(index.get("/").text.contains("gene: 9"));
    is_lying.store(false, SeqCst);
    ends_right(&index, &chain, &store);
}

#[test]
fn cross_check_finds_a_loss_that_contradicts_nothing() {
    let chain = Chain::with_history(1, 60);
    let store = Store::sqlite();
    let logs = chain.call("eth_getLogs", json!([{ "fromBlock": "0x0" }]));
    let last_block = logs.as_array().unwrap().last().unwrap()["blockHash"].clone();
    let lossy = Proxy::start(&chain.url, move |call, reply| {
        if call["method"] == "eth_getLogs" {
            reply["result"].as_array_mut().unwrap().retain(|log| log["blockHash"] != last_block);
        }
        Verdict::Pass
    });
    ends_right(&Index::start(&lossy.url, &store, &format!("--cross-check --rpc-url {}", chain.url)), &chain, &store);
}

/// What a hostile node does to a reply that holds a compose.
enum Attack {
    EndlessReply,
    /// Gives a field of the compose's log another value.
    Replace(&'static str, Json),
}

#[test]
fn a_hostile_node_neither_crashes_the_index_nor_fills_its_memory() {
    let chain = Chain::with_history(1, 30);
    let attacks = [
        Attack::EndlessReply,
        Attack::Replace("data", json!(format!("0x{:064x}{}", 0x60, "f".repeat(64 * 3)))),
        Attack::Replace("data", json!("0xzz")),
        Attack::Replace("topics", json!(vec![IShapes::Composed::SIGNATURE_HASH; 100_000])),
        Attack::Replace("blockNumber", json!("0xffffffffffffffff")),
    ];
    for attack in attacks {
        let store = Store::sqlite();
        let (proxy, is_hostile) = switched(&chain, move |call, reply| {
            let composed = json!(IShapes::Composed::SIGNATURE_HASH);
            let Some(log) = logs_in(call, reply).find(|log| log["topics"][0] == composed) else { return Verdict::Pass };
            match &attack {
                Attack::EndlessReply => return Verdict::Endless,
                Attack::Replace(field, value) => log[*field] = value.clone(),
            }
            Verdict::Pass
        });
        let index = Index::start(&proxy.url, &store, "");
        wait_until("the index reports trouble", || {
            let ready = index.get("/ready").json();
            assert_ne!(ready["phase"], "ready");
            ready["phase"] == "halted" || ready["phase"] == "stalled"
        });
        if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", index.process.id())) {
            let peak: u64 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
            assert!(peak < 1 << 20, "{peak} kB");
        }
        is_hostile.store(false, SeqCst);
        ends_right(&index, &chain, &store);
    }
}
