//! Both protocols of GraphQL over WebSocket, and what subscriptions share.

use super::{CHEAP, Socket, TRANSPORT, index_of, query_of_megabytes, say, until_closed};
use crate::support::{ALICE, BOB, Chain, Index, QUICK, Store, wait_until};
use alloy_primitives::Address;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;
use tokio_tungstenite::tungstenite::Message;

const FEED: &str = "subscription { feed { activity { orderKey } reorg { fromBlock } } }";

#[test]
fn a_socket_is_closed_with_the_protocols_codes() {
    let store = index_of(0);
    let index = Index::serve(&store, "--bearer-token secret");
    let init = r#"{"type": "connection_init", "payload": {"Authorization": "Bearer secret"}}"#;
    let subscribe = json!({ "type": "subscribe", "id": "é".repeat(100), "payload": { "query": FEED } }).to_string();
    let too_long = " ".repeat((1 << 20) + 1);
    for (messages, code) in [
        (&["{"][..], 4400),
        (&[r#"["ping", null, null]"#], 4400),
        (&[r#"{"type": "next", "id": "1", "payload": {}}"#], 4400),
        (&[r#"{"type": "connection_init", "payload": 1}"#], 4400),
        (&[init, r#"{"type": "subscribe", "payload": {"query": "{a}"}}"#], 4400),
        (&[init, r#"{"type": "subscribe", "id": "1", "payload": {"query": 1}}"#], 4400),
        (&[init, r#"{"type": "subscribe", "id": "1", "payload": {"query": "{a}", "variables": []}}"#], 4400),
        (&[init, r#"{"type": "start", "id": "1", "payload": {"query": "{a}"}}"#], 4400),
        (&[&subscribe], 4401),
        (&[r#"{"type": "connection_init"}"#], 4403),
        (&[init, &subscribe, &subscribe], 4409),
        (&[init, init], 4429),
    ] {
        let mut socket = Socket::open(&index, TRANSPORT);
        for message in messages {
            socket.0.send(Message::text(*message)).unwrap();
        }
        if messages[0] == init {
            assert_eq!(socket.next(), json!({ "type": "connection_ack" }));
        }
        assert_eq!(socket.next(), json!({ "closed": code }), "{messages:?}");
    }
    let mut socket = Socket::open(&index, TRANSPORT);
    // The server may close before all of it is written.
    drop(socket.0.send(Message::text(too_long)));
    assert!(until_closed(socket.0.get_mut()).contains("A message may hold"));

    let upgrade = "GET /graphql HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: websocket\r\n\
                   sec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
    let reply = until_closed(&mut say(&index, &format!("{upgrade}sec-websocket-protocol: chat\r\n\r\n")));
    assert!(reply.ends_with("Subprotocol not acceptable"), "{reply}");
}

#[test]
fn a_request_that_cannot_run_gets_an_error_and_no_complete() {
    let store = index_of(1_000);
    let index = Index::serve(&store, "");
    let mut socket = Socket::initialised(&index, TRANSPORT);
    let wide = format!("subscription {{ feed {{ activity {{ {} }} }} }}", "tokenIds ".repeat(200));
    let bad_filter = r#"subscription { feed(where: {kind: "x"}) { reorg { fromBlock } } }"#;
    for query in ["{", "{ nothing }", "subscription { nothing }", bad_filter, &wide] {
        socket.subscribe("1", query);
        let error = socket.next();
        assert!(
            error["type"] == "error" && error["id"] == "1" && error["payload"][0]["message"].is_string(),
            "{error}"
        );
    }
    socket.subscribe("1", "{ collection(block: 9999) { totalSupply } }");
    let failure = socket.next();
    assert!(failure["type"] == "next" && failure["payload"]["errors"].is_array(), "{failure}");
    assert_eq!(socket.next(), json!({ "type": "complete", "id": "1" }));

    socket.subscribe("1", FEED);
    socket.send(&json!({ "type": "complete", "id": "1" }));
    socket.send(&json!({ "type": "ping", "payload": { "n": 1 } }));
    assert_eq!(socket.next(), json!({ "type": "pong", "payload": { "n": 1 } }));
    let large = query_of_megabytes(1);
    socket.subscribe("1", &large);
    assert!(socket.next() == json!({ "type": "next", "id": "1", "payload": index.ask(&large) }));
    assert_eq!(socket.next(), json!({ "type": "complete", "id": "1" }));
}

#[test]
fn the_older_protocol_still_works() {
    let store = index_of(0);
    let index = Index::serve(&store, "");
    let mut socket = Socket::initialised(&index, "graphql-ws");
    assert_eq!(socket.next_or_keep_alive(), json!({ "type": "ka" }));
    let complete = json!({ "type": "complete", "id": "1" });
    for query in [CHEAP, "{ nothing }"] {
        socket.send(&json!({ "type": "start", "id": "1", "payload": { "query": query } }));
        assert_eq!(socket.next(), json!({ "type": "data", "id": "1", "payload": index.ask(query) }));
        assert_eq!(socket.next(), complete);
    }
    socket.send(&json!({ "type": "start", "id": "1", "payload": { "query": FEED } }));
    socket.send(&json!({ "type": "stop", "id": "1" }));
    assert_eq!(socket.next(), complete);
    socket.send(&json!({ "type": "connection_terminate" }));
    assert_eq!(socket.next(), json!({ "closed": 1000 }));
}

#[test]
fn an_event_cannot_hold_many_copies_of_a_list() {
    let chain = Chain::start("");
    let store = Store::synced(&chain, 1);
    let index = Index::serve(&store, "");
    let mut socket = Socket::initialised(&index, TRANSPORT);
    for (copies, kind) in [(5, "error"), (4, "next")] {
        let fields: String = (0..copies).map(|number| format!("a{number}: tokenIds ")).collect();
        socket.subscribe(kind, &format!("subscription {{ feed(after: 0) {{ activity {{ {fields} }} }} }}"));
        assert_eq!(socket.next()["type"], kind);
    }
}

#[test]
fn a_socket_has_only_so_many_subscriptions_and_they_share_their_reads() {
    let chain = Chain::start("");
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    index.catches_up(&chain);
    let mut socket = Socket::initialised(&index, TRANSPORT);
    // A third want everything, a third the same account, and the others each an account that nothing reaches.
    for id in 0..1_000u16 {
        let stranger = Address::left_padding_from(&id.to_be_bytes());
        let filter = [String::new(), format!("account: \"{BOB}\""), format!("account_in: [\"{stranger}\"]")];
        let query = "subscription { movements(where: {…}) { movement { account } reorg { fromBlock } } }";
        socket.subscribe(&id.to_string(), &query.replace('…', &filter[usize::from(id % 3)]));
    }
    for id in 100..1_000 {
        let refusal = socket.next();
        assert_eq!((&refusal["type"], &refusal["id"]), (&json!("error"), &json!(id.to_string())));
    }
    let reads = || index.metric("shapes_subscription_reads_total").unwrap();
    wait_until("each has found the head", || reads() >= 100 && index.metric("shapes_reads{") == Some(0));
    assert_eq!(index.metric("shapes_subscriptions"), Some(100));

    // For each remainder of the ids, the events that came and how many.
    let mut hear = |count: usize| {
        let mut heard = BTreeMap::<(u16, String), usize>::new();
        for _ in 0..count {
            let mut message = socket.next();
            let event = message["payload"]["data"]["movements"].take();
            let subject = event["movement"]["account"].as_str().unwrap_or("reorg").into();
            assert_ne!(event, Json::Null, "{message}");
            *heard.entry((message["id"].as_str().unwrap().parse::<u16>().unwrap() % 3, subject)).or_default() += 1;
        }
        Vec::from_iter(heard)
    };
    let [alice, bob] = [ALICE, BOB].map(|account| format!("{account:#x}"));
    chain.send(&chain.mint(ALICE));
    assert_eq!(hear(34), [((0, alice), 34)]);
    chain.send(&chain.mint(BOB));
    assert_eq!(hear(67), [((0, bob.clone()), 34), ((1, bob), 33)]);
    assert!(reads() < 150, "two blocks took {} reads", reads() - 100);
    chain.call("anvil_reorg", json!([1, []]));
    assert_eq!(hear(100), [(0, 34), (1, 33), (2, 33)].map(|(rest, count)| ((rest, "reorg".into()), count)));

    drop(socket);
    wait_until("the subscriptions have ended", || index.metric("shapes_subscriptions") == Some(0));
}
