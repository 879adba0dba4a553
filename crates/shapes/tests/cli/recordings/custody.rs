//! The recorded chain with packs and auctions, checked in full.

use super::RecordedNode;
use crate::{archive::Archive, support::Store};

/// The recording's second packs contract, which is made up, and so is not among the known ones.
const FLAGS: &str = "--max-head-age 0 --packs 0x7ba40d851e27969a84b73368f770a8efb9d2cc06";

#[test]
fn it_passes_on_both_databases() {
    let Some(node) = RecordedNode::serve("mainnet-like", "") else { return };
    for store in Store::both() {
        node.check(&node.index(&store, FLAGS), "--history");
    }
}

#[test]
fn it_passes_as_its_blocks_and_reorgs_happen() {
    let Some(node) = RecordedNode::serve("mainnet-like", "--start 600 --play 0.1") else { return };
    node.check(&node.index(&Store::sqlite(), FLAGS), "--history");
}

#[test]
fn it_passes_from_an_archive() {
    let Some(node) = RecordedNode::serve("mainnet-like", "") else { return };
    let archive = Archive::absent();
    archive.write(&node.url, FLAGS.trim_start_matches("--max-head-age 0"));
    node.check(&node.index(&Store::sqlite(), &format!("{FLAGS} --archive {archive}")), "--history");
}

#[test]
fn it_passes_once_the_second_contract_is_added() {
    let Some(node) = RecordedNode::serve("mainnet-like", "") else { return };
    let store = Store::sqlite();
    assert!(node.index(&store, "--until-block 26500000").process.exit_status().success());
    node.check(&node.index(&store, FLAGS), "--history");
}
