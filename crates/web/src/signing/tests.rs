//! The server by raw HTTP, with the tests in the place of the tabs.

use super::{SigningError, SigningPage, Submitted};
use alloy_primitives::{Address, B128, B256};
use serde_json::{Value, json};
use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

const SENDER: Address = Address::repeat_byte(0xaa);
const HASH: B256 = B256::repeat_byte(0x11);
const LONG: Duration = Duration::from_secs(60);
const SHORT: Duration = Duration::from_secs(1);

struct Tab {
    id: B128,
    host: String,
    token: String,
}

impl Tab {
    fn new(page: &SigningPage, number: u8) -> Self {
        let (host, token) = page.url().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { id: B128::repeat_byte(number), host: host.into(), token: token.into() }
    }

    fn headers(&self) -> String {
        let Self { host, token, .. } = self;
        format!("Host: {host}\r\nOrigin: http://{host}\r\nAuthorization: Bearer {token}\r\n")
    }

    fn start(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let usual = format!("Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}{usual}\r\n\r\n{body}").as_bytes()).unwrap();
        stream
    }

    fn start_call(&self, name: &str, mut body: Value) -> TcpStream {
        body["tab"] = json!(self.id);
        self.start(&format!("POST /api/{name}"), &self.headers(), &body.to_string())
    }

    fn call(&self, name: &str, body: Value) -> Value {
        json_reply(self.start_call(name, body))
    }

    /// Polls until a request is offered, and gives the board.
    fn await_request(&self) -> Value {
        let mut view = Value::Null;
        while view["request"].is_null() {
            view = self.call("poll", json!({ "version": view["version"], "lines": 0 }));
        }
        view
    }

    fn step(&self, name: &str, view: &Value) -> bool {
        self.call(name, json!({ "id": view["request"]["id"] })) == true
    }

    fn report(&self, view: &Value, report: Value) -> bool {
        self.call("report", json!({ "id": view["request"]["id"], "report": report })) == true
    }

    /// Waits for a request, and takes these steps with it.
    fn take(&self, steps: &[&str]) -> Value {
        let view = self.await_request();
        for step in steps {
            assert!(self.step(step, &view), "{step}");
        }
        view
    }
}

fn reply(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn json_reply(stream: TcpStream) -> Value {
    serde_json::from_str(reply(stream).split_once("\r\n\r\n").unwrap().1).unwrap()
}

fn status(stream: TcpStream) -> u16 {
    let mut line = [0; 12];
    (&stream).read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).parse().unwrap()
}

fn open() -> (SigningPage, Tab) {
    let page = SigningPage::open(0, 31337).unwrap();
    let tab = Tab::new(&page, 1);
    (page, tab)
}

/// Sends a transaction while `tabs` acts as the browser.
fn send<T>(page: &SigningPage, timeout: Duration, tabs: impl FnOnce() -> T) -> (Result<Submitted, SigningError>, T) {
    thread::scope(|scope| {
        let sending = scope.spawn(|| page.send(&json!({ "from": SENDER }), "Mint", timeout));
        let kept = tabs();
        (sending.join().unwrap(), kept)
    })
}

#[test]
fn each_page_has_its_own_token_on_the_loopback_interface() {
    let (_first, one) = open();
    let (_second, other) = open();
    assert!(one.host.starts_with("127.0.0.1:"));
    assert_eq!(one.token.len(), 32);
    assert_ne!(one.token, other.token);
}

#[test]
fn calls_need_the_token_the_host_and_the_origin() {
    let (_page, tab) = open();
    let right = tab.headers();
    let body = json!({ "tab": tab.id, "id": 1, "lines": 0, "report": { "kind": "declined" } }).to_string();
    for (headers, expected) in [
        (right.clone(), 200),
        (right.replace(&tab.token, &"0".repeat(32)), 401),
        (right.replace(&tab.token, ""), 401),
        (right.replace("Authorization", "Other"), 401),
        (right.replace("Host: 127.0.0.1", "Host: rebound.example"), 403),
        (right.replace("127.0.0.1", "rebound.example"), 403),
        (right.replace("http://127.0.0.1", "http://other.example"), 403),
        (right.replace(&format!("http://{}", tab.host), "null"), 403),
        (right.replace("Origin", "Other"), 403),
    ] {
        for name in ["poll", "claim", "hand-over", "report"] {
            assert_eq!(status(tab.start(&format!("POST /api/{name}"), &headers, &body)), expected, "{name} {headers}");
        }
    }
}

#[test]
fn long_and_malformed_bodies_are_refused() {
    let (_page, tab) = open();
    for (body, expected) in [(" ".repeat(9_000), 413), ("{".into(), 400), (r#"{"tab":1,"id":-1}"#.into(), 422)] {
        assert_eq!(status(tab.start("POST /api/claim", &tab.headers(), &body)), expected);
    }
}

#[test]
fn the_page_opens_only_by_its_link_and_nothing_is_cached() {
    let (_page, tab) = open();
    let link = format!("/?token={}", tab.token);
    for (host, path, text) in [
        (tab.host.as_str(), link.as_str(), "signing.js"),
        (&tab.host, "/", "Use the printed link"),
        (&tab.host, "/?token=%ff", "Use the printed link"),
        (&tab.host, "/assets/signing.js", "200 OK"),
        ("rebound.example", &link, "403 Forbidden"),
    ] {
        let reply = reply(tab.start(&format!("GET {path}"), &format!("Host: {host}\r\n"), ""));
        for expected in [text, "cache-control: no-store", "default-src 'none'; script-src 'self';"] {
            assert!(reply.contains(expected), "{path} lacks {expected}");
        }
        assert!(!reply.contains(&tab.token));
    }
}

#[test]
fn of_tabs_that_race_one_gets_the_request() {
    let (page, _) = open();
    let tabs: Vec<_> = (1..=8).map(|number| Tab::new(&page, number)).collect();
    let (result, ()) = send(&page, LONG, || {
        let view = tabs[0].await_request();
        let id = json!({ "id": view["request"]["id"] });
        let claims: Vec<_> = tabs.iter().map(|tab| tab.start_call("claim", id.clone())).collect();
        let granted: Vec<_> = claims.into_iter().map(|claim| json_reply(claim) == true).collect();
        assert_eq!(granted.iter().filter(|granted| **granted).count(), 1);
        for (tab, granted) in tabs.iter().zip(&granted) {
            assert_eq!(tab.step("hand-over", &view), *granted);
            assert_eq!(tab.report(&view, json!({ "kind": "declined" })), *granted);
        }
    });
    assert_eq!(result, Err(SigningError::Declined));
}

#[test]
fn a_tab_may_repeat_each_call_and_its_first_hash_stands() {
    let (page, tab) = open();
    let (result, ()) = send(&page, LONG, || {
        let view = tab.take(&["claim", "claim", "hand-over", "hand-over"]);
        assert!(tab.report(&view, json!({ "kind": "hash", "hash": HASH })));
        assert!(!tab.report(&view, json!({ "kind": "hash", "hash": B256::ZERO })));
        assert!(!tab.report(&view, json!({ "kind": "declined" })));
        assert!(!tab.step("hand-over", &view));
        assert!(tab.report(&view, json!({ "kind": "nonce", "nonce": 7 })));
    });
    assert_eq!(result, Ok(Submitted { hash: HASH, nonce: Some(7) }));
}

#[test]
fn a_hash_is_kept_when_no_nonce_follows() {
    let (page, tab) = open();
    let (result, _) = send(&page, Duration::MAX, || {
        let view = tab.take(&["claim", "hand-over"]);
        tab.report(&view, json!({ "kind": "hash", "hash": HASH }))
    });
    assert_eq!(result, Ok(Submitted { hash: HASH, nonce: None }));
}

#[test]
fn a_request_that_timed_out_unasked_can_never_be_handed_over() {
    let (page, tab) = open();
    let (result, ()) = send(&page, Duration::ZERO, || ());
    assert_eq!(result, Err(SigningError::NotAsked("the page was not opened in time".into())));

    let (result, old) = send(&page, SHORT, || tab.take(&["claim"]));
    assert!(matches!(result, Err(SigningError::NotAsked(_))), "{result:?}");
    assert!(!tab.step("hand-over", &old));

    let (result, ()) = send(&page, SHORT, || {
        tab.take(&["claim", "hand-over"]);
        assert!(!tab.step("hand-over", &old));
        assert!(!tab.report(&old, json!({ "kind": "declined" })));
    });
    assert!(matches!(result, Err(SigningError::Unanswered(_))), "{result:?}");
}

#[test]
fn an_open_poll_keeps_a_claim_and_a_reload_ends_it_unanswered() {
    let (page, tab) = open();
    let reloaded = Tab::new(&page, 2);
    let (result, ()) = send(&page, LONG, || {
        let view = tab.take(&["claim", "hand-over"]);
        let poll = tab.start_call("poll", json!({ "version": view["version"], "lines": 0 }));
        thread::sleep(Duration::from_secs(4));
        assert_eq!(reloaded.call("poll", json!({ "lines": 0 })), view);
        drop(poll);
        assert!(!reloaded.step("claim", &view));
        assert!(!reloaded.step("hand-over", &view));
    });
    assert_eq!(result, Err(SigningError::Unanswered("the page was closed or reloaded".into())));
}

#[test]
fn a_failure_is_classed_by_the_handover_and_its_text_is_tamed() {
    let (page, tab) = open();
    let failed = json!({ "kind": "failed", "message": format!("\u{1b}[2J\n{}", "é".repeat(1_000)) });
    let text = format!(" [2J {}…", "é".repeat(295));
    for (steps, expected) in [
        (&["claim"][..], SigningError::NotAsked(text.clone())),
        (&["claim", "hand-over"], SigningError::Unanswered(text)),
    ] {
        let (result, _) = send(&page, LONG, || tab.report(&tab.take(steps), failed.clone()));
        assert_eq!(result, Err(expected));
    }
}

#[test]
fn a_request_for_an_account_takes_only_the_wanted_one() {
    let (page, tab) = open();
    thread::scope(|scope| {
        let asking = scope.spawn(|| page.account(Some(SENDER), LONG));
        let view = tab.take(&["claim"]);
        assert!(!tab.step("hand-over", &view));
        assert!(!tab.report(&view, json!({ "kind": "hash", "hash": HASH })));
        assert!(!tab.report(&view, json!({ "kind": "account", "address": Address::ZERO })));
        assert!(tab.report(&view, json!({ "kind": "account", "address": SENDER })));
        assert_eq!(asking.join().unwrap(), Ok(SENDER));
    });
}

#[test]
fn a_transaction_without_a_sender_is_not_offered() {
    let (page, _) = open();
    for transaction in [json!({}), json!([]), json!({ "from": "0x12" })] {
        assert!(matches!(page.send(&transaction, "", LONG), Err(SigningError::NotAsked(_))));
    }
}

#[test]
fn a_tab_hears_the_last_lines_and_the_end() {
    let (page, tab) = open();
    page.tell("first");
    let seen = tab.call("poll", json!({ "lines": 0 }));
    page.tell("last");
    let started = Instant::now();
    let ending = thread::spawn(|| drop(page));
    let mut view = seen;
    while view["ended"] == false {
        view = tab.call("poll", json!({ "version": view["version"], "lines": 1 }));
    }
    ending.join().unwrap();
    assert_eq!(view["progress"], json!(["last"]));
    assert!(started.elapsed() < Duration::from_secs(5));
}
