//! All requests and answers together stay within a budget.

use super::{CHEAP, Socket, TRANSPORT, dropped, index_of, megabytes, post_of, query_of_megabytes, say};
use crate::support::{Index, Store, shapes_after, wait_until};
use serde_json::json;
use std::io::Write;

const MOST_MEGABYTES: u64 = 200;

fn capped(store: &Store) -> Index<'_> {
    Index::run(shapes_after("ulimit -v 1500000", &format!("serve --port 0 --database {store}")), store)
}

#[track_caller]
fn assert_serves_a_large_answer_within_bounds(index: &Index<'_>) {
    wait_until("no read is left", || index.metric("shapes_reads{") == Some(0));
    assert_eq!(index.query(CHEAP)["token"]["id"], "0");
    let reply = index.post(json!({ "query": query_of_megabytes(30) }).to_string());
    assert!(reply.text.len() > 30_000_000 && reply.text.ends_with("}]}}}"), "{:.300}", reply.text);
    assert!(dropped(index, "memory") > 0);
    let peak = megabytes(&index.process, "VmHWM");
    assert!(peak < MOST_MEGABYTES, "{peak} MB");
}

#[test]
fn clients_that_never_read_their_answers_cannot_hold_memory() {
    let store = index_of(1_000);
    let index = capped(&store);
    let query = query_of_megabytes(17);
    let over_http: Vec<_> = (0..40).map(|_| say(&index, &post_of(&query))).collect();
    let mut socket = Socket::initialised(&index, TRANSPORT);
    for id in 0..4 {
        socket.subscribe(&id.to_string(), &query);
    }
    for stream in &over_http {
        // It returns at the answer's first byte, or at the connection's end.
        drop(stream.peek(&mut [0]));
    }
    assert_serves_a_large_answer_within_bounds(&index);
    index.process.wait_for("hold too much memory");
    drop((over_http, socket));
    wait_until("the memory is free again", || index.metric("shapes_buffered_bytes").unwrap() < 1 << 20);
    wait_until("the system has it back", || megabytes(&index.process, "VmRSS") < MOST_MEGABYTES / 2);
}

#[test]
fn clients_that_never_finish_their_requests_cannot_hold_memory() {
    let store = index_of(1_000);
    let index = capped(&store);
    let mut subscriber = Socket::initialised(&index, TRANSPORT);
    subscriber.subscribe("feed", "subscription { feed { reorg { fromBlock } } }");
    let request = post_of(&" ".repeat(1_000_000));
    let bodies: Vec<_> = (0..250).map(|_| say(&index, &request[..request.len() - 1])).collect();
    // The header of a masked text frame of a million bytes.
    let header = [&[0x81, 0xff][..], &1_000_000u64.to_be_bytes(), &[0; 4]].concat();
    let frames = [(); 250].map(|()| {
        let mut socket = Socket::initialised(&index, TRANSPORT);
        drop(socket.0.get_mut().write_all(&[&header, &request.as_bytes()[..999_999]].concat()));
        socket
    });
    assert_serves_a_large_answer_within_bounds(&index);
    subscriber.subscribe("query", CHEAP);
    assert_eq!(subscriber.next()["id"], "query", "a subscriber holds too little to be dropped");
    drop((bodies, frames));
}
