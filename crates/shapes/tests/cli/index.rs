//! Indexing our own dev chain: set-up, refusals and the operator's tools.

use crate::support::{
    Chain, Index, Postgres, Process, Proxy, Run, Store, Verdict, assert_equals_fresh_sync, fails, shapes, succeeds,
};
use serde_json::{Value as Json, json};
use std::{fs, net::TcpListener};

#[test]
fn the_index_resumes_follows_the_head_and_agrees_with_the_contract() {
    let chain = Chain::with_history(1, 150);
    for store in Store::both() {
        store.sync(&chain, 80);
        assert_eq!(Index::serve(&store, "").get("/status").json()["chain"]["block"]["number"], 80);
        let mut index = Index::start(&chain.url, &store, "");
        index.catches_up(&chain);
        chain.add_history(2, 20);
        index.catches_up(&chain);
        assert!(succeeds(&format!("verify --rpc-url {} --database {store}", chain.url)).contains("agrees"));
        assert_equals_fresh_sync(&store, &chain);
        index.process.signal("TERM");
        assert!(index.process.exit_status().success());
    }
}

#[test]
fn refusals_leave_the_database_untouched() {
    let chain = Chain::with_history(1, 10);
    let other = Chain::start("");
    let store = Store::synced(&chain, 5);
    let fresh = Store::sqlite();
    let bytes = fs::read(store.to_string()).unwrap();
    let index = |store: &Store, flags: &str| format!("index --rpc-url {} --database {store} {flags}", chain.url);
    let elsewhere = "--port 0 --address 0x00000000000000000000000000000000000000aa";
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();

    fails(&index(&fresh, elsewhere), "no Shapes deployment");
    fails(&index(&fresh, "--port 0 --from-block 2"), "after the first mint");
    fails(&index(&fresh, &format!("--port {}", taken.local_addr().unwrap().port())), "in use");
    fails(&format!("serve --port 0 --database {fresh}"), "no index");
    assert!(!fs::exists(fresh.to_string()).unwrap());

    fails(&index(&store, elsewhere), "another address");
    fails(&format!("index --port 0 --rpc-url {} --database {store}", other.url), "another chain");
    assert_eq!(fs::read(store.to_string()).unwrap(), bytes);
    {
        let _writer = Index::start(&chain.url, &store, "");
        fails(&index(&store, "--port 0"), "already writing");
    }

    store.set_note("format", &json!(3));
    fs::write(fresh.to_string(), "my notes, which are no database at all").unwrap();
    for (store, cause) in [(&store, "newer format 3"), (&fresh, "not a database")] {
        let bytes = fs::read(store.to_string()).unwrap();
        fails(&index(store, "--port 0"), cause);
        assert_eq!(fs::read(store.to_string()).unwrap(), bytes);
    }
}

#[test]
fn a_running_server_refuses_a_newer_format_and_logs_what_to_do() {
    let chain = Chain::with_history(1, 20);
    for store in Store::both() {
        store.sync(&chain, chain.head());
        let server = Index::serve(&store, "");
        assert_eq!(server.get("/tokens/0/image.svg").status, 200);

        store.set_note("format", &json!(3));
        assert_eq!(server.get("/tokens/0/image.svg").status, 503);
        assert_eq!(server.get("/ready").status, 503);
        assert!(server.ask("{ token(id: 0) { id } }")["errors"].is_array());
        server.process.wait_for("newer format 3, and this version reads format 2; upgrade shapes");
    }
}

#[test]
fn verify_lists_a_damaged_row() {
    let chain = Chain::with_history(1, 60);
    let store = Store::synced(&chain, chain.head());
    let database = rusqlite::Connection::open(store.to_string()).unwrap();
    let damage = "UPDATE token SET origin_count = origin_count + 7 WHERE id = (SELECT max(id) FROM token WHERE live) RETURNING id";
    let id: i64 = database.query_row(damage, [], |row| row.get(0)).unwrap();
    let report = fails(&format!("verify --rpc-url {} --database {store}", chain.url), "in 1 of its values");
    assert!(report.contains(&id.to_string()) && report.contains("originCount"), "{report}");
}

#[test]
fn export_writes_the_same_rows_as_csv_and_json_lines() {
    let chain = Chain::with_history(1, 60);
    let store = Store::synced(&chain, chain.head());
    let counts = Index::serve(&store, "")
        .query("{ tokens { totalCount } edges: lineageEdges { totalCount } activity: activitys { totalCount } }");
    for table in ["tokens", "edges", "activity"] {
        let [csv, lines] =
            ["csv", "jsonl"].map(|format| succeeds(&format!("export {table} --database {store} --format {format}")));
        assert_eq!(counts[table]["totalCount"], csv.lines().count() - 1);
        assert_eq!(counts[table]["totalCount"], lines.lines().count());
        let first: Json = serde_json::from_str(lines.lines().next().unwrap()).unwrap();
        assert_eq!(first["id"], csv.lines().nth(1).unwrap().split(',').next().unwrap());
    }
    let released = "id,denomIndex,backingWei,originCount,composeDepth,inkGene,modules,isBlack,live,owner,seed,\
                    mintDenomIndex,mintedAtBlock,mintedAt,mintTxHash,splitFromDenom,splitOriginDenom";
    assert_eq!(succeeds(&format!("export tokens --database {store}")).lines().next(), Some(released));
}

#[test]
fn operators_get_metrics_json_logs_and_a_bearer_token() {
    let chain = Chain::with_history(1, 10);
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, "--log-format json --bearer-token opensésame");
    index.catches_up(&chain);
    assert_eq!(
        ["/health", "/ready", "/metrics", "/status", "/"].map(|path| index.get(path).status),
        [200, 200, 401, 401, 401]
    );
    assert_eq!(index.post(json!({ "query": "{ __typename }" }).to_string()).status, 401);
    let metrics =
        index.http.send(&format!("{}/metrics", index.url), &[("authorization", "Bearer opensésame")], None).unwrap();
    assert!(metrics.text.contains(&format!("\nshapes_indexed_block {}\n", chain.head())));
    let log = index.process.log();
    assert!(log.lines().all(|line| serde_json::from_str::<Json>(line).unwrap()["level"].is_string()));
    assert!(!log.contains("opensésame"));
}

#[test]
fn credentials_reach_neither_logs_nor_answers_nor_the_database() {
    let chain = Chain::with_history(1, 5);
    let store = Store::sqlite();
    let refused_block = format!("{:#x}", chain.head() + 1);
    let proxy = Proxy::start(&chain.url, move |call, reply| {
        if call["params"][0] == refused_block {
            *reply = json!({ "id": call["id"], "error": { "code": -32000, "message": "bad key pathkey123" } });
        }
        Verdict::Pass
    });
    let url = format!("{}/v2/pathkey123?key=querykey456", proxy.url.replace("//", "//user:password789@"));
    let index = Index::start(&url, &store, "--log-level debug");
    index.catches_up(&chain);
    chain.add_history(2, 10);
    index.reaches("stalled");
    let stored = ["", "-wal"].map(|suffix| fs::read(format!("{store}{suffix}")).unwrap()).concat();
    let seen =
        index.process.log() + &index.get("/ready").text + &index.get("/").text + &String::from_utf8_lossy(&stored);
    assert!(["pathkey123", "querykey456", "password789"].iter().all(|secret| !seen.contains(secret)));
}

#[test]
fn postgres_is_reached_over_verified_tls_and_never_shows_its_password() {
    let chain = Chain::with_history(1, 5);
    let server = Postgres::start();
    let index = format!("index --port 0 --until-block 5 --rpc-url {}", chain.url);
    let verified = format!("{}?sslmode=verify-full", server.url());
    let untrusted = shapes(&index).env("DATABASE_URL", &verified).fails("certificate");
    let plain = shapes(&index).env("DATABASE_URL", server.url() + "?sslmode=disable").fails("no encryption");
    assert!(!(untrusted + &plain).contains(Postgres::PASSWORD));
    let mut trusted = shapes(&index);
    trusted.env("DATABASE_URL", format!("{verified}&sslrootcert={}", server.certificate().display()));
    let mut process = Process::start(trusted);
    assert!(process.exit_status().success(), "{}", process.log());
    assert!(!process.log().contains(Postgres::PASSWORD));

    let without_password = server.url().replace(&format!(":{}", Postgres::PASSWORD), "");
    shapes(&index).env("DATABASE_URL", &without_password).fails("cannot connect");
    shapes(&index).env("DATABASE_URL", &without_password).env("PGPASSWORD", Postgres::PASSWORD).succeeds();
}
