//! Time limits, the cap on connections, and the limit per client.

use super::{CHEAP, Socket, TRANSPORT, connect, dropped, index_of, post_of, query_of_megabytes, say, until_closed};
use crate::support::{Index, shapes_after, wait_until};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::{self, sleep},
    time::Duration,
};

const HALF_A_HEAD: &str = "GET /health HTTP/1.1\r\nhost: ";
const HEALTH: &str = "GET /health HTTP/1.1\r\nhost: x\r\n\r\n";
const HALF_A_BODY: &str = "POST /graphql HTTP/1.1\r\nhost: x\r\ncontent-length: 9000\r\n\r\n{";

fn trickle_until_closed(mut stream: TcpStream) {
    let is_refused = |_: &u32| {
        sleep(Duration::from_millis(200));
        stream.write_all(b"a").is_err()
    };
    (0..600).find(is_refused).expect("the server closes the connection");
}

/// They all wait at once, so that the test takes only as long as the longest limit.
#[test]
fn slow_and_silent_clients_are_dropped_and_live_ones_kept() {
    let store = index_of(1_000);
    let index = Index::serve(&store, "");
    let api = &*index;
    thread::scope(|scope| {
        for text in ["", HALF_A_HEAD, HALF_A_BODY] {
            scope.spawn(move || assert!(!until_closed(&mut say(api, text)).contains("200 OK")));
        }
        for text in [HALF_A_HEAD, HALF_A_BODY] {
            scope.spawn(move || trickle_until_closed(say(api, text)));
        }
        scope.spawn(|| assert!(until_closed(&mut say(api, HEALTH)).ends_with("ok\n")));
        scope.spawn(|| {
            let [mut deaf, mut slow] = [(); 2].map(|()| say(api, &post_of(&query_of_megabytes(4))));
            wait_until("both readers are dropped", || {
                drop(slow.read(&mut [0]));
                sleep(Duration::from_millis(500));
                dropped(api, "slow_reader") == 2
            });
            assert!(until_closed(&mut deaf).len() < 4_000_000);
        });
        scope.spawn(|| assert_eq!(Socket::open(api, TRANSPORT).next(), json!({ "closed": 4408 })));
        // Reading the bare stream answers no ping.
        scope.spawn(|| assert!(until_closed(Socket::initialised(api, TRANSPORT).0.get_mut()).ends_with("to pings")));
        for (protocol, keep_alive, count) in [(TRANSPORT, "ping", 3), ("graphql-ws", "ka", 4)] {
            scope.spawn(move || {
                let mut socket = Socket::initialised(api, protocol);
                for _ in 0..count {
                    assert_eq!(socket.next_or_keep_alive(), json!({ "type": keep_alive }));
                }
                socket.subscribe("1", CHEAP);
                assert_eq!(socket.next()["payload"]["data"]["token"]["id"], "0");
            });
        }
    });
    assert_eq!(dropped(api, "slow_request"), 5);
    assert!(dropped(api, "idle") >= 1);
}

#[test]
fn idle_sockets_past_the_file_limit_make_way_for_honest_clients() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum.or(limit.current), ..limit }).unwrap();
    let store = index_of(0);
    let serve = |setup| Index::run(shapes_after(setup, &format!("serve --port 0 --database {store}")), &store);
    assert!(serve("ulimit -S -n 256").metric("shapes_connections_limit").unwrap() > 800, "the soft limit is raised");

    let index = serve("ulimit -n 1024");
    let mut subscriber = Socket::initialised(&index, TRANSPORT);
    subscriber.subscribe("feed", "subscription { feed { reorg { fromBlock } } }");
    wait_until("the subscription is open", || index.metric("shapes_subscriptions") == Some(1));
    let idle: Vec<_> = (0..1_100).map(|number| say(&index, ["", HALF_A_HEAD, HEALTH][number % 3])).collect();
    let mut newcomer = connect(&index);
    newcomer.write_all(b"GET /health HTTP/1.0\r\n\r\n").unwrap();
    assert!(until_closed(&mut newcomer).ends_with("ok\n"));
    assert_eq!(index.process.wait_for("too many connections").matches("too many connections").count(), 0);
    drop(idle);
    assert!(dropped(&index, "cap") > 200);
    assert_eq!(index.query(CHEAP)["token"]["id"], "0");
    subscriber.subscribe("query", CHEAP);
    assert_eq!(subscriber.next()["id"], "query");
}

#[test]
fn a_long_head_is_refused_and_a_body_in_pieces_is_read() {
    let store = index_of(0);
    let index = Index::serve(&store, "");
    let long = format!("{HALF_A_HEAD}{}", "a".repeat((64 << 10) - HALF_A_HEAD.len()));
    assert!(until_closed(&mut say(&index, &long)).starts_with("HTTP/1.1 431"));
    let body = json!({ "query": format!("{}{CHEAP}", " ".repeat(40_000)) }).to_string();
    let chunks: String = body.chars().map(|letter| format!("1\r\n{letter}\r\n")).collect();
    let head = "POST /graphql HTTP/1.1\r\nhost: x\r\ntransfer-encoding: chunked\r\n\r\n";
    let replies = until_closed(&mut say(&index, &format!("{head}{chunks}0\r\n\r\nGET /health HTTP/1.0\r\n\r\n")));
    assert!(replies.contains(r#"{"data":{"token":{"id":"0"}}}"#) && replies.ends_with("ok\n"), "{replies}");
}

#[test]
fn a_client_past_its_rate_is_refused_and_no_other() {
    let store = index_of(0);
    let index = Index::serve(&store, "--rate-limit 1 --client-ip-header X-Forwarded-For");
    let get = |path: &str, client: &str| {
        index.http.send(&format!("{}{path}", index.url), &[("x-forwarded-for", client)], None).unwrap()
    };
    // Neither what the client puts first nor the lower half of its address makes it another.
    let replies = (0..200).map(|number| get("/status", &format!("192.0.2.{number}, 2001:db8::{number}")));
    let (admitted, refusal) = replies.enumerate().find(|(_, reply)| reply.status != 200).unwrap();
    assert!(admitted >= 10);
    assert_eq!((refusal.status, refusal.headers["retry-after"].as_bytes()), (429, &b"1"[..]));
    assert_eq!(refusal.headers["access-control-allow-origin"], "*");
    assert!(refusal.text.contains("a client may make"), "{}", refusal.text);
    for _ in 0..20 {
        assert_eq!(["/health", "/ready"].map(|path| get(path, "2001:db8::1").status), [200; 2]);
    }
    assert_eq!(get("/status", "2001:db8:0:1::1").status, 200);

    let mut socket = Socket::initialised(&index, TRANSPORT);
    for id in 0..50 {
        socket.subscribe(&id.to_string(), "subscription { feed { reorg { fromBlock } } }");
    }
    assert!(socket.next()["payload"][0]["message"].as_str().unwrap().contains("a client may make"));
}
