//! Costly queries hold up no cheap one, and end with their clients.

use super::{CHEAP, Socket, TRANSPORT, index_of, post_of, say};
use crate::support::{Index, Process, wait_until};
use std::fs;

/// It is short, and makes millions of tests that no index helps.
fn costly_query() -> String {
    let tests: String = (0..200).map(|number| format!("{{seed_contains: \"abcdef{number}\"}}")).collect();
    let lists: String = (0..200).map(|number| format!("a{number}: tokens(where: $w) {{ totalCount }} ")).collect();
    format!("query($w: tokenFilter = {{OR: [{tests}]}}) {{ {lists} }}")
}

/// In hundredths of a second.
fn processor_time(process: &Process) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap();
    stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn costly_queries_hold_up_no_cheap_one_and_end_with_their_clients() {
    let store = index_of(1_000);
    let index = Index::serve(&store, "");
    let query = costly_query();
    let clients: Vec<_> = (0..16).map(|_| say(&index, &post_of(&query))).collect();
    let mut socket = Socket::initialised(&index, TRANSPORT);
    socket.subscribe("1", &query);
    let costly = || index.metric("shapes_reads{lane=\"costly\"").unwrap();
    wait_until("most are known to be costly", || costly() > 8);

    assert_eq!(index.query(CHEAP)["token"]["id"], "0");
    assert_eq!(["/ready", "/v1/31337/shape/1.json"].map(|path| index.get(path).status), [200; 2]);
    assert!(costly() > 0, "they were answered before the costly ones");

    let before = processor_time(&index.process);
    drop((clients, socket));
    wait_until("no read is left", || index.metric("shapes_reads{") == Some(0));
    assert!(index.metric("shapes_reads_abandoned_total").unwrap() > 0);
    let wasted = processor_time(&index.process) - before;
    assert!(wasted < 300, "the server worked on for {wasted} hundredths of a second");
}
