//! Bad input, Shapes that cannot be used, and an index that cannot be relied on.

use super::{KNOWN_ONCE_MINED, TOKEN, codes, following, is_refused, list, mint};
use crate::support::{ALICE, BOB, Chain, Index, QUICK, Store, succeeds};
use alloy_primitives::{Address, U256};
use serde_json::json;
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::PACKS;
use std::collections::BTreeMap;

const SPLIT: &str = "previewSplit(id: 1, denomIndexes: [1, 1])";

fn all_four() -> [String; 4] {
    let payment = format!("planPayment(from: \"{ALICE}\", to: \"{BOB}\", amount: \"0.1\")");
    [SPLIT, "previewCompose(survivorId: 2, burnIds: [3])", "previewDecompose(survivorId: 4)", &payment]
        .map(|field| format!("{{ {field} {{ block }} }}"))
}

/// Alice has #1 of 0.1, #2 and #3 of 0.05, and #4, into which #5 is composed.
fn chain() -> Chain {
    let chain = Chain::start("");
    mint(&chain, ALICE, 10, 1);
    mint(&chain, ALICE, 5, 4);
    succeeds(&format!("compose 4 5 --unlocked --from {ALICE} --yes --rpc-url {}", chain.url));
    chain
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let chain = chain();
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let split = |rest: String| format!("previewSplit(id: 1, denomIndexes: [1, 1], {rest})");
    let to = |recipient: &str| split(format!("recipient: \"{recipient}\""));
    let mistyped = BOB.to_string().replacen('E', "e", 1);
    for (field, code, cause) in [
        ("previewSplit(id: 99, denomIndexes: [1, 1])".into(), "ERC721NonexistentToken", "never issued"),
        (format!("previewDecompose(survivorId: \"{}\")", U256::MAX), "ERC721NonexistentToken", "never issued"),
        ("previewDecompose(survivorId: 5)".into(), "ERC721NonexistentToken", "not live any more"),
        ("previewDecompose(survivorId: \"five\")".into(), "BadArgument", "survivorId: \"five\" is not a whole number"),
        ("previewDecompose(survivorId: -1)".into(), "BadArgument", "negative"),
        ("previewDecompose(survivorId: 1)".into(), "NoComposeRecord", "#1"),
        ("previewSplit(id: 1, denomIndexes: [])".into(), "SplitTooFewOutputs", "at least two"),
        ("previewSplit(id: 1, denomIndexes: 2)".into(), "SplitTooFewOutputs", "at least two"),
        ("previewSplit(id: 1, denomIndexes: [1, 0])".into(), "SplitSumMismatch", "add 0.04 ETH"),
        ("previewSplit(id: 1, denomIndexes: [1, -1])".into(), "DenominationIndexOutOfRange", "from 0 to 8"),
        ("previewSplit(id: 1, denomIndexes: [1, 257])".into(), "DenominationIndexOutOfRange", "257"),
        ("previewCompose(survivorId: 2, burnIds: [])".into(), "NoComposeInputs", "at least two"),
        ("previewCompose(survivorId: 2, burnIds: [2])".into(), "CannotComposeWithSelf", "itself"),
        ("previewCompose(survivorId: 2, burnIds: [3, 3])".into(), "DuplicateComposeInput", "twice"),
        ("previewCompose(survivorId: 2, burnIds: [1])".into(), "UnsupportedDenomination", "0.15 ETH"),
        ("previewCompose(survivorId: 2, burnIds: [0])".into(), "NotShapeOwner", "#0 is held by"),
        (split(format!("from: \"{BOB}\"")), "NotShapeOwner", "#1 is held by"),
        (split("limit: -1".into()), "BadArgument", "negative"),
        (to(&Address::ZERO.to_string()), "ERC721InvalidReceiver", "zero address"),
        (to(&chain.shapes.to_string()), "SelfCustodyRejected", "the Shapes contract"),
        (to(&PACKS.to_string()), "RecipientIsCustodian", "stays for good"),
        (to(&mistyped), "BadArgument", "checksum"),
        (to("bob.eth"), "BadArgument", "does not look up names"),
        (to(""), "BadArgument", "40 hex digits"),
        (format!("planPayment(from: \"{ALICE}\", to: \"{ALICE}\", amount: \"0.1\")"), "BadArgument", "the payer"),
        (format!("planPayment(from: \"{ALICE}\", to: \"{PACKS}\", amount: \"0.1\")"), "RecipientIsCustodian", "to:"),
        (format!("planPayment(from: \"{PACKS}\", to: \"{BOB}\", amount: \"0.1\")"), "BadArgument", "no payments"),
        (format!("planPayment(from: \"{BOB}\", to: \"{ALICE}\", amount: \"0.1\")"), "TooLittle", "holds 0 ETH"),
    ] {
        is_refused(&index, &format!("{{ {field} {{ block }} }}"), code, cause);
    }

    // A real Black Shape takes 10,000 mints.
    store.execute("UPDATE token SET is_black = 1, backing_units = 0 WHERE id > 0");
    let [split, compose, decompose, payment] = all_four();
    for query in [split, compose, decompose] {
        is_refused(&index, &query, "TokenIsBlack", "is Black");
    }
    is_refused(&index, &payment, "TooLittle", "holds 0 ETH");
}

#[test]
fn a_shape_in_a_pack_is_previewed_as_the_contract_does_it_and_with_a_warning() {
    let chain = chain();
    succeeds(&format!("pack create 1 --unlocked --from {ALICE} --yes --rpc-url {}", chain.url));
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let children = index.query(&format!("{{ {SPLIT} {{ seed warnings {{ code }} }} }}"))["previewSplit"].take();
    let expected = chain.view(I::previewSplitCall { tokenId: U256::ONE, outDenoms: vec![1, 1] });
    assert!(list(&children).iter().map(|child| child["seed"].clone()).eq(expected.iter().map(|it| json!(it.seed))));
    assert_eq!(codes(&children[0]["warnings"]), ["InCustody", "Split"]);

    let as_owner = format!("{{ previewSplit(id: 1, denomIndexes: [1, 1], from: \"{ALICE}\") {{ id }} }}");
    is_refused(&index, &as_owner, "NotShapeOwner", "held by the packs contract");
    let payment = format!("{{ planPayment(from: \"{ALICE}\", to: \"{BOB}\", amount: \"0.3\") {{ block }} }}");
    is_refused(&index, &payment, "TooLittle", "holds 0.2 ETH");
}

#[test]
fn an_index_that_is_not_ready_gives_no_preview() {
    let chain = chain();
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    index.catches_up(&chain);
    for query in all_four() {
        index.query(&query);
    }
    drop(chain);
    index.reaches("stalled");
    for query in all_four() {
        is_refused(&index, &query, "IndexUnavailable", "stalled");
    }
    drop(index);

    store.set_note("status", &json!({ "phase": "halted", "reason": "the audit differs" }));
    let reader = Index::serve(&store, "");
    for query in all_four() {
        is_refused(&reader, &query, "IndexUnavailable", "halted: the audit differs");
    }
}

#[test]
fn an_index_that_has_stopped_warns_of_that_and_plans_no_payment() {
    let chain = chain();
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let children = index.query(&format!("{{ {SPLIT} {{ warnings {{ code }} }} }}"))["previewSplit"].take();
    assert_eq!(codes(&children[0]["warnings"]), ["IndexStopped", "Split"]);
    is_refused(&index, &all_four()[3], "IndexUnavailable", "stopped at block");
}

#[test]
fn a_previewed_token_has_the_fields_of_a_token() {
    let schema = shapes_web::schema();
    let fields = |name: &str| -> BTreeMap<String, String> {
        let body = schema.split(&format!("type {name} {{")).nth(1).unwrap().split("\n}").next().unwrap();
        let lines = body.split("\"\"\"").step_by(2).flat_map(str::lines);
        lines.filter_map(|line| line.trim().split_once(": ")).map(|(name, kind)| (name.into(), kind.into())).collect()
    };
    let previewed = fields("previewToken");
    let mut shared = fields("token");
    // These would always be null.
    assert!(shared.remove("custody").is_some() && shared.remove("fate").is_some());
    for (name, kind) in shared {
        let is_nullable = KNOWN_ONCE_MINED.contains(&name.as_str());
        assert_eq!(previewed[&name], if is_nullable { kind.trim_end_matches('!') } else { &kind }, "{name}");
        assert!(TOKEN.split(' ').any(|compared| compared == name), "{name} is not compared with the chain");
    }
}
