//! `list` and `show` as of a block or a date.

use crate::support::{Chain, Index, Provider, Proxy, Quirk, Store, Verdict, fails, succeeds};
use alloy_primitives::B256;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_plan::date;
use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

fn json_of(command: &str, node: &str) -> Json {
    serde_json::from_str(&succeeds(&format!("{command} --json --rpc-url {node}"))).unwrap()
}

/// A `list` of each account, and a `show` of Shapes with records, with an ancestry, and in each kind of custody.
fn commands_with_answers(chain: &Chain) -> Vec<(String, Json)> {
    let answered = |command: String| (command.clone(), json_of(&command, &chain.url));
    let mut all: Vec<_> = ACCOUNTS[..5].iter().map(|account| answered(format!("list {}", account.address))).collect();
    let mut ids = BTreeSet::new();
    for (_, list) in &all {
        let deepest = list["shapes"].as_array().unwrap().iter().max_by_key(|shape| shape["composeDepth"].as_u64());
        let in_custody = ["/packs/0/shapeIds/0", "/bids/0/cardIds/0", "/collectable/0/shapeIds/0"];
        let found = in_custody.iter().filter_map(|path| list.pointer(path)).chain(deepest.map(|shape| &shape["id"]));
        ids.extend(found.map(|id| id.as_str().unwrap().to_string()));
    }
    all.extend(ids.iter().map(|id| answered(format!("show {id}"))));
    all
}

#[test]
fn the_past_is_what_the_present_was_from_the_node_and_from_an_index() {
    let chain = Chain::start("");
    let mut checkpoints = Vec::new();
    for seed in [1, 2] {
        chain.add_custody(seed, 110);
        checkpoints.push((chain.head(), chain.time(), commands_with_answers(&chain)));
    }
    chain.add_custody(3, 60);
    chain.mine(70);
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let pruned = Provider::start(&chain.url, &[Quirk::RecentState(5), Quirk::RecentOnly(5)]);

    let answers = || checkpoints.iter().flat_map(|(_, _, all)| all).map(|(_, answer)| answer);
    for part in [
        "/packs/0",
        "/bids/0",
        "/lots/0",
        "/collectable/0",
        "/composeRecords/0",
        "/custody/kind",
        "/splitOrigin/parentId",
    ] {
        assert!(answers().any(|answer| answer.pointer(part).is_some()), "no answer has {part}");
    }
    for (block, time, all) in checkpoints {
        for (command, mut expected) in all {
            assert_eq!(expected["asOf"], Json::Null);
            expected["asOf"] = json!({ "block": block, "timestamp": time, "source": "node" });
            let command = format!("{command} --block {block}");
            assert_eq!(json_of(&command, &chain.url), expected, "{command}");
            // Each of these waits for the node's refusal, so only some are made.
            if command.starts_with("list") || !expected["custody"].is_null() || expected["composeDepth"] != 0 {
                expected["asOf"]["source"] = "index".into();
                assert_eq!(
                    json_of(&format!("{command} --index-url {}", index.url), &pruned.url),
                    expected,
                    "{command}"
                );
            }
        }
    }
}

#[test]
fn a_date_means_its_last_block() {
    let chain = Chain::start("");
    let holder = ACCOUNTS[7].address;
    // The block of each mint is also how many Shapes exist then.
    for time in ["2101-03-31T23:59:59Z", "2101-04-01T00:00:00Z", "2101-04-01T12:00:30Z", "2101-06-02T00:00:00Z"] {
        chain.call("evm_setNextBlockTimestamp", json!([date::read(time).unwrap().start()]));
        chain.send(&chain.mint(holder));
    }
    let first = chain.head() - 3;
    let hash = chain.call("eth_getBlockByNumber", json!([format!("{first:#x}"), false]))["hash"].take();
    for (flag, mints) in [
        ("--date 2101-03", 1),
        ("--date 2101-04-01T00:59+01:00", 1),
        ("--date 2101-04-01T11:59", 2),
        ("--date 2101-04-01T12:00", 3),
        ("--date 2101/5/1", 3),
        ("--date 2101", 4),
        ("--block latest", 4),
        (&format!("--block {}", hash.as_str().unwrap()), 1),
    ] {
        let list = json_of(&format!("list {holder} {flag}"), &chain.url);
        assert_eq!(list["asOf"]["block"], first + mints - 1, "{flag}");
        assert_eq!(list["shapes"].as_array().unwrap().len() as u64, mints, "{flag}");
    }
    let text = succeeds(&format!("list {holder} --date 2101-03 --rpc-url {}", chain.url));
    assert!(text.starts_with(&format!("As of block {first} (2101-03-31T23:59:59Z)\n")), "{text}");
    assert!(text.ends_with("held 0.01 ETH in 1 Shape.\n"), "{text}");
    fails(&format!("show 2 --date 2101-03 --rpc-url {}", chain.url), &format!("not been issued by block {first}"));
}

#[test]
fn a_past_that_cannot_be_read_is_refused_with_its_cause() {
    let chain = Chain::with_history(1, 10);
    let stranger = chain.stranger();
    stranger.mine(20);
    let stores = [Store::synced(&chain, 5), Store::synced(&stranger, 20)];
    let [behind, foreign] = [&stores[0], &stores[1]].map(|store| Index::serve(store, ""));
    let pruned = Provider::start(&chain.url, &[Quirk::RecentState(5)]);
    let elsewhere = Provider::start(&chain.url, &[Quirk::RecentState(5), Quirk::PublicChain(5)]);
    let has_read = AtomicBool::new(false);
    let reorged = Proxy::start(&chain.url, move |call, reply| {
        let is_of_block_8 = |place: usize| call["params"][place] == "0x8";
        has_read.fetch_or(call["method"] == "eth_call" && is_of_block_8(1), SeqCst);
        if call["method"] == "eth_getBlockByNumber" && is_of_block_8(0) && has_read.swap(false, SeqCst) {
            reply["result"]["hash"] = json!(B256::repeat_byte(1));
        }
        Verdict::Pass
    });
    let by = |index: &Index| format!("--block 8 --index-url {}", index.url);
    for (node, flags, cause) in [
        (&chain.url, "--block 999".into(), "there is no block 999 yet"),
        (&chain.url, "--date 2999".into(), "that date is still to come"),
        (&chain.url, "--block earliest".into(), "before the contract's first block, 1,"),
        (&chain.url, "--date 2001".into(), "before the contract's first block, 1,"),
        (&chain.url, "--date 05/11/2026".into(), "year, month and day in that order"),
        (&chain.url, "--date 2026 --block 3".into(), "cannot be used with"),
        (&chain.url, format!("--block {}", B256::ZERO), "the node has no block 0x0000"),
        (&reorged.url, "--block 8".into(), "a reorg replaced block 8"),
        (&pruned.url, "--block 8".into(), "give an --index-url, or the --rpc-url of an archive node"),
        (&pruned.url, by(&behind), "the index is at block 5, behind block 8"),
        (&pruned.url, by(&foreign), "it is of another chain"),
        (
            &elsewhere.url,
            format!("{} --address {}", by(&behind), chain.shapes),
            "on chain 31337, which is not the node's",
        ),
    ] {
        for command in ["show 0".into(), format!("list {}", ACCOUNTS[0].address)] {
            let refusal = fails(&format!("{command} {flags} --rpc-url {node}"), cause);
            assert!(refusal.starts_with("error: "), "{refusal}");
        }
    }
}
