//! Nodes that fail, lie or attack, in ways that the recorded node has no flag for.

use crate::support::{Chain, Index, Proxy, Store, Verdict, eventually, fails, rows};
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
    assert_eq!(rows(store), rows(&Store::synced(chain, chain.head())));
}

/// A proxy that meddles until the switch is turned off.
fn switched(
    chain: &Chain,
    meddle: impl Fn(&Json, &mut Json) -> Verdict + Send + Sync + 'static,
) -> (Proxy, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(true));
    let is_on = Arc::clone(&switch);
    (
        Proxy::start(
            &chain.url,
            move |call, reply| if is_on.load(SeqCst) { meddle(call, reply) } else { Verdict::Pass },
        ),
        switch,
    )
}

#[test]
fn an_outage_is_reported_and_waited_out() {
    let (chain, store) = (Chain::with_history(1, 40), Store::sqlite());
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
    let (chain, store) = (Chain::with_history(1, 40), Store::sqlite());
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
    let (chain, store) = (Chain::with_history(1, 40), Store::sqlite());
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
    let (chain, store) = (Chain::with_history(1, 200), Store::sqlite());
    let (rpc, fetches) = (chain.clone(), AtomicUsize::new(0));
    let has_reorged = Arc::new(AtomicBool::new(false));
    let done = Arc::clone(&has_reorged);
    let proxy = Proxy::start(&chain.url, move |call, reply| {
        if logs_in(call, reply).count() > 300 {
            *reply = json!({ "id": call["id"], "error": { "code": -32005, "message": "too many results" } });
        } else if logs_in(call, reply).count() > 20 && fetches.fetch_add(1, SeqCst) == 3 {
            rpc.call("anvil_rollback", json!([250]));
            let mut traffic = rpc.traffic(9);
            (0..280).for_each(|_| _ = rpc.step(&mut traffic));
            done.store(true, SeqCst);
        }
        Verdict::Pass
    });
    let index = Index::start(&proxy.url, &store, "");
    eventually("the reorg is over", || has_reorged.load(SeqCst).then_some(()));
    ends_right(&index, &chain, &store);
}

#[test]
fn a_wrong_gene_halts_it_before_that_block() {
    let (chain, store) = (Chain::with_history(1, 60), Store::sqlite());
    let genes =
        chain.call("eth_getLogs", json!([{ "fromBlock": "0x20", "topics": [IShapes::InkGene::SIGNATURE_HASH] }]));
    let (target, block) =
        (genes[0].clone(), u64::from_str_radix(&genes[0]["blockNumber"].as_str().unwrap()[2..], 16).unwrap());
    let (proxy, is_lying) = switched(&chain, move |call, reply| {
        logs_in(call, reply).filter(|log| **log == target).for_each(|log| log["data"] = format!("0x{:064x}", 9).into());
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
    let (chain, store) = (Chain::with_history(1, 60), Store::sqlite());
    let last =
        chain.call("eth_getLogs", json!([{ "fromBlock": "0x0" }])).as_array().unwrap().last().unwrap()["blockHash"]
            .clone();
    let lossy = Proxy::start(&chain.url, move |call, reply| {
        if call["method"] == "eth_getLogs" {
            reply["result"].as_array_mut().unwrap().retain(|log| log["blockHash"] != last);
        }
        Verdict::Pass
    });
    ends_right(&Index::start(&lossy.url, &store, &format!("--cross-check --rpc-url {}", chain.url)), &chain, &store);
}

#[test]
fn a_hostile_node_neither_crashes_it_nor_fills_its_memory() {
    let chain = Chain::with_history(1, 30);
    let attacks: [fn(&mut Json) -> Verdict; 5] = [
        |_| Verdict::Endless,
        |log| (log["data"] = format!("0x{:064x}{}", 0x60, "f".repeat(64 * 3)).into(), Verdict::Pass).1,
        |log| (log["data"] = "0xzz".into(), Verdict::Pass).1,
        |log| (log["topics"] = vec![log["topics"][0].clone(); 100_000].into(), Verdict::Pass).1,
        |log| (log["blockNumber"] = "0xffffffffffffffff".into(), Verdict::Pass).1,
    ];
    for attack in attacks {
        let store = Store::sqlite();
        let (proxy, is_hostile) = switched(&chain, move |call, reply| {
            let composed = json!(IShapes::Composed::SIGNATURE_HASH);
            logs_in(call, reply).find(|log| log["topics"][0] == composed).map_or(Verdict::Pass, attack)
        });
        let index = Index::start(&proxy.url, &store, "");
        eventually("it reports trouble", || {
            let ready = index.get("/ready").json();
            assert_ne!(ready["phase"], "ready");
            (ready["phase"] == "halted" || ready["phase"] == "stalled").then_some(())
        });
        if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", index.process.id())) {
            let peak: u64 = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap();
            assert!(peak < 1 << 20, "{peak} kB");
        }
        is_hostile.store(false, SeqCst);
        ends_right(&index, &chain, &store);
    }
}
