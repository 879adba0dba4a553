//! What became of Shapes that are not live: in GraphQL, on the token's page, and in `shapes show`.

mod oracle;

use crate::support::{Api, Chain, Index, Provider, Proxy, QUICK, Quirk, Run, Store, Verdict, fails, shapes};
use alloy_primitives::U256;
use fastrand::Rng;
use oracle::{Oracle, units_in};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::{Choice, Operation, OperationKind as Kind};
use std::collections::{BTreeMap, BTreeSet};

const FATE: &str = "fate { kind blockNumber timestamp txHash backingWei survivorId children { id backingWei } payee
    canReturn returnSteps { survivorId decomposes } returnBarredBy backing { id status leastWei mostWei } backingTruncated }";
/// Mostly reshaping, so that lines grow long. An operation for which no account has the Shapes becomes a mint.
const WEIGHTS: [(Kind, usize); 7] = [
    (Kind::Compose, 12),
    (Kind::Split, 5),
    (Kind::Decompose, 4),
    (Kind::Redeem, 2),
    (Kind::CreatePack, 1),
    (Kind::RedeemPack, 1),
    (Kind::Transfer, 2),
];

fn reshape(chain: &Chain, seed: u64, operations: usize) {
    let mut rng = Rng::with_seed(seed);
    let kinds: Vec<Kind> = WEIGHTS.iter().flat_map(|&(kind, weight)| vec![kind; weight]).collect();
    let choose = |_| Choice { kind: kinds[rng.usize(..kinds.len())], seed: rng.u64(..) };
    let choices: Vec<Choice> = (0..operations).map(choose).collect();
    chain.play(&mut chain.traffic(seed).tokens_only().with_custody(), &choices);
}

fn number(text: &Json) -> u64 {
    text.as_str().unwrap().parse().unwrap()
}

/// Every token's fate as of a block, and the stranded tokens.
fn fates(api: &Api, block: u64) -> (BTreeMap<u64, Json>, BTreeSet<u64>) {
    let (mut fates, mut stranded) = (BTreeMap::new(), BTreeSet::new());
    loop {
        let place = format!("block: {block}, where: {{id_gte: {}}}, limit: 100", fates.len());
        let page = api.query(&format!("{{ tokens({place}) {{ items {{ id custody {{ kind }} {FATE} }} }} }}"));
        let items = page["tokens"]["items"].as_array().unwrap();
        if items.is_empty() {
            return (fates, stranded);
        }
        fates.extend(items.iter().map(|token| (number(&token["id"]), token["fate"].clone())));
        stranded.extend(items.iter().filter(|it| it["custody"]["kind"] == "stranded").map(|it| number(&it["id"])));
    }
}

fn checked_fates(api: &Api, chain: &Chain, block: u64) -> (Oracle, BTreeMap<u64, Json>) {
    let (fates, stranded) = fates(api, block);
    let oracle = Oracle::at(chain, block);
    oracle.check(&fates, &stranded);
    (oracle, fates)
}

/// A name, and a test of a Shape's id and fate.
type Case<'a> = (&'a str, &'a dyn Fn(u64, &Json) -> bool);

/// A Shape for each case that the rule tells apart. A history that lacks one fails.
fn one_of_each_case(oracle: &Oracle, fates: &BTreeMap<u64, Json>) -> BTreeSet<u64> {
    let length = |list: &Json| list.as_array().map_or(0, Vec::len);
    let has_share =
        |fate: &Json, is_wanted: fn(&Json) -> bool| fate["backing"].as_array().into_iter().flatten().any(is_wanted);
    let cases: [Case; 8] = [
        ("redeemed", &|_, fate| fate["kind"] == "redeemed"),
        ("revived, and ended again", &|id, fate| !fate.is_null() && oracle.has_ended_twice(id)),
        ("inside an absorbed Shape", &|_, fate| length(&fate["returnSteps"]) > 1),
        ("under a later record", &|_, fate| fate["returnSteps"][0]["decomposes"].as_u64() > Some(1)),
        ("inside a split Shape", &|_, fate| fate["kind"] == "absorbed" && length(&fate["backing"]) > 1),
        ("split, and joined again", &|_, fate| length(&fate["backing"]) < length(&fate["children"])),
        ("partly redeemed", &|_, fate| fate["kind"] == "split" && has_share(fate, |it| it["status"] == "redeemed")),
        ("spread", &|_, fate| fate["kind"] == "split" && has_share(fate, |it| it["leastWei"] != it["mostWei"])),
    ];
    let find = |(case, is_it): Case| {
        *fates.iter().find(|(id, fate)| is_it(**id, fate)).unwrap_or_else(|| panic!("no Shape is {case}")).0
    };
    cases.map(find).into()
}

#[test]
fn every_fate_is_the_oracles_at_any_block_and_after_a_reorg() {
    for (seed, store) in [(1, Store::postgres()), (2, Store::sqlite()), (3, Store::sqlite())] {
        let chain = Chain::start("");
        reshape(&chain, seed, 200);
        let index = Index::start(&chain.url, &store, QUICK);
        index.catches_up(&chain);
        checked_fates(&index, &chain, chain.head());

        chain.call("anvil_rollback", json!([70]));
        reshape(&chain, seed + 10, 80);
        index.catches_up(&chain);
        checked_fates(&index, &chain, chain.head() / 2);
        let (_, fates) = checked_fates(&index, &chain, chain.head());

        let steps = |id: &u64| fates[id]["returnSteps"].as_array().cloned().unwrap_or_default();
        let holder = |step: &Json| chain.view(I::ownerOfCall { tokenId: U256::from(number(&step["survivorId"])) });
        let is_in_hand = |id: &&u64| steps(id).first().is_some_and(|it| holder(it) != shapes_testkit::PACKS);
        let deepest = fates.keys().filter(is_in_hand).max_by_key(|id| steps(id).len()).unwrap();
        let exists = || chain.view(I::existsCall { tokenId: U256::from(*deepest) });
        for step in steps(deepest) {
            for _ in 0..step["decomposes"].as_u64().unwrap() {
                assert!(!exists());
                let decompose = I::decomposeCall { survivorId: U256::from(number(&step["survivorId"])) };
                assert_eq!(chain.send(&Operation::new(holder(&step), decompose))["status"], "0x1");
            }
        }
        assert!(exists(), "the steps do not revive #{deepest}");
    }
}

/// The `fate` that `show` writes before it fails.
#[track_caller]
fn shown(id: u64, node: &str, flags: &str) -> Json {
    let output = shapes(&format!("show {id} --json --rpc-url {node} {flags}")).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && errors.contains("not live: it was "), "{errors}");
    let mut json: Json = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&json["id"], &json["live"]), (&json!(id.to_string()), &json!(false)));
    json["fate"].take()
}

/// Checks a fate that was told without logs against the whole one.
#[track_caller]
fn assert_agrees_without_logs(told: &Json, whole: &Json) {
    for field in ["kind", "survivorId", "canReturn", "returnSteps", "returnBarredBy"] {
        assert_eq!(told[field], whole[field], "{field}");
    }
    for field in ["blockNumber", "timestamp", "txHash", "payee"] {
        assert_eq!(told[field], Json::Null, "{field}");
    }
    assert_eq!(told["backingWei"], if whole["kind"] == "redeemed" { Json::Null } else { whole["backingWei"].clone() });
    let [shares, whole_shares] = [told, whole].map(|fate| fate["backing"].as_array().unwrap());
    assert_eq!(shares.len(), whole_shares.len());
    for (share, exact) in shares.iter().zip(whole_shares) {
        assert_eq!([&share["id"], &share["status"]], [&exact["id"], &exact["status"]]);
        assert!(units_in(&share["leastWei"]) <= units_in(&exact["leastWei"]), "{told}");
        assert!(units_in(&share["mostWei"]) >= units_in(&exact["mostWei"]), "{told}");
    }
}

#[test]
fn show_tells_the_same_fate_from_every_source() {
    let chain = Chain::start("");
    reshape(&chain, 1, 200);
    let (last, earlier) = (chain.head(), chain.head() - 60);
    chain.mine(1_100);
    let (store, stale_store) = (Store::synced(&chain, chain.head()), Store::synced(&chain, earlier));
    let (index, stale) = (Index::serve(&store, ""), Index::serve(&stale_store, ""));
    let (with_index, with_stale) = (format!("--index-url {}", index.url), format!("--index-url {}", stale.url));
    let capped = Provider::start(&chain.url, &[Quirk::Range(500)]);
    let free = Provider::start(&chain.url, &[Quirk::RecentState(5), Quirk::RecentOnly(5)]);
    let without_logs = Proxy::start(&chain.url, |call, reply| {
        if call["method"] == "eth_getLogs" {
            reply["result"] = json!([]);
        }
        Verdict::Pass
    });

    let (oracle, fates) = checked_fates(&index, &chain, last);
    let (_, earlier_fates) = checked_fates(&index, &chain, earlier);
    let cases = one_of_each_case(&oracle, &fates);
    for &id in &cases {
        for (node, flags) in [(&chain.url, ""), (&capped.url, ""), (&free.url, &with_index), (&chain.url, &with_stale)]
        {
            assert_eq!(shown(id, node, flags), fates[&id], "#{id} {node} {flags}");
        }
        assert_agrees_without_logs(&shown(id, &without_logs.url, ""), &fates[&id]);
        if let Some(then) = earlier_fates.get(&id).filter(|fate| !fate.is_null()) {
            assert_eq!(shown(id, &chain.url, &format!("--block {earlier}")), *then, "#{id}");
            assert_eq!(shown(id, &free.url, &format!("--block {earlier} {with_index}")), *then, "#{id}");
        }
    }

    // Of a node that holds only some logs, those are used.
    let ended_in = |id: &u64| number(&fates[id]["blockNumber"]);
    let (old, new) =
        (*cases.iter().min_by_key(|id| ended_in(id)).unwrap(), *cases.iter().max_by_key(|id| ended_in(id)).unwrap());
    let horizon = ended_in(&old).midpoint(ended_in(&new));
    for quirk in [Quirk::PrunedBefore(horizon), Quirk::RecentOnly(chain.head() - horizon)] {
        let node = Provider::start(&chain.url, &[quirk]);
        assert_eq!(shown(new, &node.url, ""), fates[&new], "{quirk:?}");
        assert_agrees_without_logs(&shown(old, &node.url, ""), &fates[&old]);
        assert!(node.calls() < 600, "{quirk:?}: {:?}", node.calls_by_method());
    }
    fails(&format!("show {old} --rpc-url {}", without_logs.url), "logs do not show when");
    let beyond = oracle.issued();
    let refusal = fails(&format!("show {beyond} --json --rpc-url {}", chain.url), "it was never issued");
    assert!(refusal.starts_with("error: ") && refusal.contains(&format!("from 0 to {}", beyond - 1)), "{refusal}");
}

#[test]
fn the_page_and_the_commands_say_what_became_of_a_shape() {
    let chain = Chain::start("");
    let (holder, payee) = (ACCOUNTS[1].address, ACCOUNTS[2].address);
    let state = tempfile::TempDir::new().unwrap();
    let command = |arguments: &str| {
        let mut command = shapes(&format!("{arguments} --yes --unlocked --from {holder} --rpc-url {}", chain.url));
        command.env("HOME", state.path());
        command
    };
    for arguments in ["mint 0.05x2", "compose 1 2", "split 1 --into 0.05x2", "mint 0.05", "compose 4 5"] {
        command(arguments).succeeds();
    }
    let before = chain.head();
    command(&format!("redeem 3 --to {payee}")).succeeds();
    let strand = I::transferFromCall { from: holder, to: shapes_testkit::PACKS, tokenId: U256::from(4) };
    chain.send(&Operation::new(holder, strand));
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");

    for (id, block, words) in [
        (1, before, "split into #3 and #4"),
        (2, before, "Its 0.05 ETH is somewhere among #3 and #4."),
        (5, before, "It can come back, by decomposing #4."),
        (1, chain.head(), "Of its 0.1 ETH, 0.05 ETH was paid out with #3."),
        (2, chain.head(), "It can never come back, since #1 was split with it inside."),
        (3, chain.head(), "redeemed for 0.05 ETH, paid to 0x3C44"),
        (5, chain.head(), "since #4 was stranded in a contract with it inside."),
    ] {
        fails(&format!("show {id} --block {block} --rpc-url {}", chain.url), words);
        let page = index.get(&format!("/tokens/{id}?block={block}")).text;
        let text: String = page.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
        assert!(text.contains(words), "{words}: {text}");
    }
    assert!(index.get(&format!("/tokens/5?block={before}")).text.contains(&format!("/tokens/4?block={before}\">#4")));
    command("redeem 2").fails("Shape #2 is not live any more; `shapes show 2` says what became of it");
    command("redeem 6").fails("Shape #6 is not live: it was never issued");
}

#[test]
fn a_redeem_from_a_pack_has_its_block_even_without_movements() {
    let chain = Chain::start("");
    let choices = [Kind::CreatePack, Kind::RedeemPack].map(|kind| Choice { kind, seed: 1 });
    chain.play(&mut chain.traffic(1).with_custody(), &choices);
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let whole = checked_fates(&index, &chain, chain.head()).1.remove(&1).unwrap();
    assert_eq!(whole["kind"], "redeemed");

    store.execute("DELETE FROM movement_run; DELETE FROM moved_shape");
    let mut expected = whole.clone();
    expected["txHash"] = Json::Null;
    expected["payee"] = Json::Null;
    assert_eq!(fates(&index, chain.head()).0[&1], expected);
    assert_eq!(shown(1, &chain.url, &format!("--index-url {}", index.url)), whole);
}
