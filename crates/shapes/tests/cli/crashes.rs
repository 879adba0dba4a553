//! Kills, a full disk, a lost database and a writer that hands over.

use crate::support::{Chain, Index, Postgres, Process, Store, eventually, rows, shapes};
use serde_json::json;
use std::{process::Command, thread::sleep, time::Duration};

/// In one request the totals match the rows, whatever the writer is doing. Gives the block.
fn sees_one_block(index: &Index) -> Option<u64> {
    let reply = index.ask("{ collection { totalSupply totalMinted } live: tokens(where: {live: true}) { totalCount } tokens { totalCount } _meta { status } }");
    let data = reply.get("data").filter(|data| !data.is_null())?;
    assert_eq!(data["collection"]["totalSupply"], data["live"]["totalCount"].to_string());
    assert_eq!(data["collection"]["totalMinted"], data["tokens"]["totalCount"].to_string());
    data["_meta"]["status"]["chain"]["block"]["number"].as_u64()
}

#[test]
fn a_hundred_kills_end_in_the_same_rows() {
    for store in Store::both() {
        let (chain, mut rng) = (Chain::with_history(1, 300), fastrand::Rng::with_seed(1));
        let (mut traffic, mut reached, mut advances) = (chain.traffic(2), 0, 0);
        for kill in 0..100 {
            let index = Index::start(&chain.url, &store, "--poll-interval 1");
            let before = sees_one_block(&index).unwrap_or(0);
            assert!(before >= reached, "a committed block was lost");
            // The others fall in a start-up or a sync; these fall while it follows the head.
            if kill % 3 == 2 {
                index.catches_up(&chain);
            }
            (0..rng.usize(1..12)).for_each(|_| _ = chain.step(&mut traffic));
            sleep(Duration::from_micros(rng.u64(..60_000)));
            advances += usize::from(before > reached);
            reached = sees_one_block(&index).unwrap_or(0);
            advances += usize::from(reached > before);
        }
        assert!(advances > 5, "the kills all came before any work");
        Index::start(&chain.url, &store, "").catches_up(&chain);
        assert_eq!(rows(&store), rows(&Store::synced(&chain, chain.head())));
    }
}

#[test]
fn a_standby_takes_over_and_readers_never_notice() {
    let (chain, store) = (Chain::with_history(1, 100), Store::Postgres(Postgres::start()));
    let mut writer = Index::start(&chain.url, &store, "");
    writer.catches_up(&chain);
    let reader = Index::serve(&store, "");
    for seed in 2..5 {
        let standby = Index::start(&chain.url, &store, "");
        standby.process.wait_for("another writer holds the lock");
        chain.add_history(seed, 30);
        drop(std::mem::replace(&mut writer, standby));
        chain.add_history(seed + 10, 30);
        eventually("the reader is at the head", || (sees_one_block(&reader).unwrap() == chain.head()).then_some(()));
    }
    assert_eq!(rows(&store), rows(&Store::synced(&chain, chain.head())));
}

#[test]
fn a_lost_database_is_waited_for() {
    let (chain, store) = (Chain::with_history(1, 60), Store::Postgres(Postgres::start()));
    let Store::Postgres(server) = &store else { unreachable!() };
    let index = Index::start(&chain.url, &store, "");
    index.catches_up(&chain);
    server.crash();
    chain.add_history(2, 30);
    index.reaches("stalled");
    assert!(index.ask("{ tokens { totalCount } }")["data"].is_null());
    server.resume();
    index.catches_up(&chain);
    assert_eq!(sees_one_block(&index), Some(chain.head()));
    assert_eq!(rows(&store), rows(&Store::synced(&chain, chain.head())));
}

#[test]
fn a_full_disk_loses_nothing() {
    let chain = Chain::with_history(1, 20);
    let (store, committed) = (Store::synced(&chain, chain.head()), chain.head());
    chain.add_history(2, 600);
    chain.call("anvil_mine", json!([70]));
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    let unlimited = shapes(&format!("index --port 0 --rpc-url {} --database {store}", chain.url));
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 500; exec \"$@\"", "sh"])
        .arg(unlimited.get_program())
        .args(unlimited.get_args());
    let index = Index::from(Process::start(limited));
    assert!(index.reaches("stalled")["reason"].as_str().unwrap().contains("database"));
    assert!((committed..chain.head()).contains(&sees_one_block(&index).unwrap()));
    drop(index);
    Index::start(&chain.url, &store, "").catches_up(&chain);
    assert_eq!(rows(&store), rows(&Store::synced(&chain, chain.head())));
}
