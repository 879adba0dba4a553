//! The crates depend on each other as designed, and each links only the libraries that its job needs.

use crate::support::{Run, in_repository};
use std::{collections::BTreeSet, process::Command};

/// Each crate, with those that its arrows point at. It may also use whatever those reach.
const DIAGRAM: [(&str, &[&str]); 8] = [
    ("shapes", &["shapes-chain", "shapes-index", "shapes-wallet", "shapes-web"]),
    ("shapes-web", &["shapes-index", "shapes-plan"]),
    ("shapes-wallet", &["shapes-plan", "shapes-rpc"]),
    ("shapes-index", &["shapes-rpc", "shapes-protocol"]),
    ("shapes-chain", &["shapes-protocol"]),
    ("shapes-plan", &["shapes-protocol"]),
    ("shapes-rpc", &[]),
    ("shapes-protocol", &[]),
];

const DATABASES: &[&str] = &["rusqlite", "libsqlite3-sys", "tokio-postgres"];
const KEYS: &[&str] = &["alloy-signer", "alloy-signer-local", "scrypt", "coins-bip32", "coins-bip39"];
const NETWORK: &[&str] = &["tokio", "http", "hyper", "reqwest", "axum"];

/// The packages that `cargo tree` lists with these arguments, leaving out what only tests and build scripts use.
fn packages(arguments: &str) -> BTreeSet<String> {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--frozen", "--edges", "normal", "--prefix", "none"])
        .args(arguments.split(' '))
        .current_dir(in_repository("."))
        .succeeds();
    tree.lines().filter_map(|line| line.split_whitespace().next()).map(String::from).collect()
}

/// The crate, and all that its arrows lead to.
fn reach(name: &str) -> BTreeSet<String> {
    let (_, arrows) = DIAGRAM.iter().find(|(from, _)| *from == name).unwrap();
    arrows.iter().flat_map(|target| reach(target)).chain([name.into()]).collect()
}

#[test]
fn the_crates_depend_on_each_other_as_the_diagram_shows() {
    let workspace = packages("--workspace --depth 0");
    let drawn = DIAGRAM.iter().map(|(name, _)| *name).chain(["shapes-testkit"]).map(String::from).collect();
    assert_eq!(workspace, drawn, "the workspace has other crates than the diagram");
    for (name, arrows) in DIAGRAM {
        let direct = packages(&format!("--package {name} --depth 1"));
        for target in arrows {
            assert!(direct.contains(*target), "{name} does not use {target}");
        }
        for used in direct.intersection(&workspace) {
            assert!(reach(name).contains(used), "{name} uses {used}, which its arrows do not reach");
        }
    }
}

#[test]
fn databases_keys_and_the_network_stay_where_they_are_needed() {
    let in_the_binary = packages("--package shapes");
    for (name, forbidden) in
        [("shapes-wallet", DATABASES), ("shapes-web", KEYS), ("shapes-plan", NETWORK), ("shapes-protocol", NETWORK)]
    {
        let linked = packages(&format!("--package {name}"));
        for library in forbidden {
            assert!(in_the_binary.contains(*library), "nothing links {library}; name its successor in this test");
            assert!(!linked.contains(*library), "{name} links {library}");
        }
    }
}
