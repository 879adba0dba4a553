//! `list` with its filters, and `show` with long histories.

use crate::support::{Chain, Proxy, Run, Verdict, shapes};
use alloy_primitives::{Address, U256};
use serde_json::Value as Json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Gene, abi::IShapes as I};
use std::process::Command;

const ME: Address = ACCOUNTS[1].address;

fn command(chain: &Chain, arguments: &str) -> Command {
    let mut command = shapes(arguments);
    command.env("ETH_RPC_URL", &chain.url).env("ETH_PRIVATE_KEY", ACCOUNTS[1].key.to_string());
    command
}

fn send(chain: &Chain, arguments: &str) {
    command(chain, &format!("{arguments} --yes")).succeeds();
}

fn list(chain: &Chain, arguments: &str) -> Json {
    serde_json::from_str(&command(chain, &format!("list --json {arguments}")).succeeds()).unwrap()
}

fn listed_ids(chain: &Chain, arguments: &str) -> Vec<u64> {
    let id = |shape: &Json| shape["id"].as_str().unwrap().parse().unwrap();
    list(chain, arguments)["shapes"].as_array().unwrap().iter().map(id).collect()
}

/// #1 is a Complete 0.05, #6 a Direct 0.01 and #7 a Direct 1. A split has left #9 Direct and #10 a Fragment, both 0.05.
fn chain_with_five_shapes() -> Chain {
    let chain = Chain::start("");
    for arguments in ["mint 0.01x6", "mint 1", "mint 0.1", "compose 1-5", "split 8 --into 0.05x2"] {
        send(&chain, arguments);
    }
    chain
}

#[test]
fn filters_choose_what_is_listed() {
    let chain = chain_with_five_shapes();
    for (filters, ids) in [
        ("", vec![1, 6, 7, 9, 10]),
        ("--denomination 0.01,1ETH", vec![6, 7]),
        ("--denomination 0.01 --denomination 1", vec![6, 7]),
        ("--min 0.05", vec![1, 7, 9, 10]),
        ("--min 0 --max 0.05", vec![1, 6, 9, 10]),
        ("--min 0.011 --max 0.999", vec![1, 9, 10]),
        ("--formation COMPLETE,fragment", vec![1, 10]),
        ("--formation direct --max 0.5", vec![6, 9]),
        ("--formation black", vec![]),
        ("--decomposable", vec![1]),
    ] {
        assert_eq!(listed_ids(&chain, filters), ids, "{filters}");
    }
    let gene_of = |id: u64| chain.view(I::shapeStateCall { tokenId: U256::from(id) }).inkGene;
    for gene in Gene::ALL {
        let ids: Vec<u64> = [1, 6, 7, 9, 10].into_iter().filter(|id| gene_of(*id) == gene.index()).collect();
        assert_eq!(listed_ids(&chain, &format!("--ink {}", gene.name().to_uppercase())), ids);
    }
}

#[test]
fn a_filtered_list_still_gives_the_whole_account() {
    let chain = chain_with_five_shapes();
    let json = list(&chain, "--denomination 0.05");
    assert_eq!([&json["backingWei"], &json["listedWei"]], ["1160000000000000000", "150000000000000000"]);
    let whole = format!("{ME} holds 1.16 ETH in 5 Shapes.\n");
    let text = command(&chain, "list --denomination 0.05").succeeds();
    assert!(text.ends_with(&format!("\n3 of 5 Shapes match, worth 0.15 ETH.\n{whole}")), "{text}");
    let text = command(&chain, &format!("list SEP:{ME}")).succeeds();
    assert!(text.ends_with(&whole) && !text.contains("match"), "{text}");
}

#[test]
fn bad_filters_and_holders_are_refused_with_the_choices() {
    let chain = Chain::start("");
    for (arguments, cause) in [
        ("--formation whole", "Fragment, Direct, Composed, Complete, Black"),
        ("--ink murk,pink", "Void, Faint, Sparse, Murk, Dense, Rich, Solid"),
        ("--denomination 0.07", "0.05 ETH or 0.1 ETH"),
        ("--min lots", "--min: \"lots\" is not an amount"),
        ("--min 1 --max 0.5", "--min is above --max"),
        (&format!("arb1:{ME}"), "the prefix \"arb1\""),
        ("alice.eth", "has no ENS registry"),
    ] {
        command(&chain, &format!("list {arguments}")).fails(cause);
    }
}

#[test]
fn a_prefix_must_be_that_of_the_nodes_chain() {
    let chain = Chain::start("");
    let sepolia = Proxy::start(&chain.url, |call, reply| {
        if call["method"] == "eth_chainId" {
            reply["result"] = "0xaa36a7".into();
        }
        Verdict::Pass
    });
    let node = format!("--rpc-url {} --address {}", sepolia.url, chain.shapes);
    let list = |prefix: &str| command(&chain, &format!("list {prefix}:{ME} {node}"));
    list("sep").succeeds();
    list("eth").fails("on chain 1, but the node is on chain 11155111");
}

#[test]
fn a_long_ancestry_is_folded() {
    let chain = Chain::start("");
    send(&chain, "mint 0.1");
    for first in (2..=24).step_by(2) {
        send(&chain, &format!("split {} --into 0.05x2", 1.max(first - 2)));
        send(&chain, &format!("compose {first} {}", first + 1));
    }
    let text = command(&chain, "show 24").succeeds();
    let ancestry: Vec<&str> = text.split_once("Split origin\n").unwrap().1.lines().map(str::trim).collect();
    assert_eq!(ancestry[0], "└─ child 0 of #22, 0.1 ETH");
    assert_eq!(ancestry[4..], ["└─ child 0 of #14, 0.1 ETH", "└─ … 6 more generations", "└─ child 0 of #1, 0.1 ETH"]);
}

#[test]
fn a_large_compose_tree_is_cut_short() {
    let chain = Chain::start("");
    send(&chain, "mint 0.01x200");
    for first in (1..200).step_by(10) {
        send(&chain, &format!("compose {first}-{}", first + 9));
    }
    for first in [1, 101] {
        let ids: Vec<String> = (first..first + 100).step_by(10).map(|id| id.to_string()).collect();
        send(&chain, &format!("compose {}", ids.join(",")));
    }
    send(&chain, "mint 1x3");
    send(&chain, "compose 1,101,201-203");
    let text = command(&chain, "show 1").succeeds();
    let tree: Vec<&str> = text.split_once("newest first\n").unwrap().1.lines().collect();
    assert_eq!(tree[200..], ["…; --json has it all"]);
}
