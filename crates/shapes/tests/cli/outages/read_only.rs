//! Databases that may only be read.

use crate::{
    formats::unpack,
    support::{Chain, Index, Postgres, Proxy, Run, Store, Verdict, shapes, shapes_unprivileged, succeeds},
};
use shapes_chain::ACCOUNTS;
use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Command,
    sync::{Arc, Once},
};
use tempfile::TempDir;

const TOKENS: &str = "{ tokens(limit: 1000) { items { id owner live } } }";

/// What the commands that only read say of a database. Format 1 has no movements, and so no statement.
fn readings(start: fn(&str) -> Command, database: &str, store: &Store, chain: &Chain) -> Vec<String> {
    let server = Index::run(start(&format!("serve --port 0 --database {database}")), store);
    assert_eq!(server.get("/status").json()["chain"]["block"]["number"], chain.head());
    let statement = start(&format!("statement {} --database {database}", ACCOUNTS[0].address)).output().unwrap();
    let errors = String::from_utf8_lossy(&statement.stderr);
    assert!(statement.status.success() || errors.contains("movements"), "{errors}");
    vec![
        server.query(TOKENS).to_string(),
        start(&format!("export activity --database {database}")).succeeds(),
        start(&format!("verify --rpc-url {} --database {database}", chain.url)).succeeds(),
        statement.status.to_string(),
    ]
}

fn set_modes(store: &Store, of_files: u32, of_directory: u32) {
    let path = store.to_string();
    let directory = Path::new(&path).parent().unwrap();
    for file in fs::read_dir(directory).unwrap() {
        fs::set_permissions(file.unwrap().path(), Permissions::from_mode(of_files)).unwrap();
    }
    fs::set_permissions(directory, Permissions::from_mode(of_directory)).unwrap();
}

/// A copy of a database, with these of its sidecars.
fn copy(original: &Store, sidecars: &[&str]) -> Store {
    let store = Store::sqlite();
    for suffix in [""].iter().chain(sidecars) {
        fs::copy(format!("{original}{suffix}"), format!("{store}{suffix}")).unwrap();
    }
    store
}

/// A chain and its index as release 0.1.0 wrote them.
fn format_1(scratch: &TempDir) -> Chain {
    for name in ["chain.jsonl", "index.db", "index.sql"] {
        unpack("v1", name, scratch.path());
    }
    Chain::start(&format!("--state {}", scratch.path().display()))
}

#[test]
fn a_read_only_file_is_read_whole_and_left_as_it_is() {
    let chain = Chain::with_history(1, 30);
    let folded = Store::synced(&chain, chain.head());
    // A killed writer leaves its last commits in the log.
    let killed = Store::synced(&chain, 10);
    Index::start(&chain.url, &killed, "").catches_up(&chain);
    let expected = readings(shapes, &folded.to_string(), &folded, &chain);
    let cases: [(&Store, &[&str], u32, u32); 5] = [
        (&folded, &[], 0o444, 0o555),
        (&folded, &[], 0o644, 0o555),
        (&folded, &[], 0o444, 0o755),
        (&killed, &["-wal"], 0o444, 0o555),
        (&killed, &["-wal", "-shm"], 0o444, 0o555),
    ];
    for (original, sidecars, of_files, of_directory) in cases {
        let store = copy(original, sidecars);
        set_modes(&store, of_files, of_directory);
        assert!(readings(shapes_unprivileged, &store.to_string(), &store, &chain) == expected, "{sidecars:?}");
        assert_eq!(fs::exists(format!("{store}-shm")).unwrap(), sidecars.contains(&"-shm"));
        shapes_unprivileged(&format!("index --port 0 --rpc-url {} --database {store}", chain.url)).fails("ermission");
        set_modes(&store, 0o644, 0o755);
    }
}

#[test]
fn a_reader_that_may_not_write_follows_a_writer_that_comes_later() {
    let chain = Chain::with_history(1, 30);
    let store = Store::synced(&chain, 10);
    set_modes(&store, 0o444, 0o555);
    let reader = Index::run(shapes_unprivileged(&format!("serve --port 0 --database {store}")), &store);
    reader.query(TOKENS);
    set_modes(&store, 0o644, 0o755);
    store.sync(&chain, 20);
    let writer = Index::start(&chain.url, &store, "");
    writer.catches_up(&chain);
    set_modes(&store, 0o444, 0o555);
    for seed in 2..4 {
        reader.catches_up(&chain);
        assert_eq!(reader.query(TOKENS), writer.query(TOKENS));
        chain.add_history(seed, 5);
    }
    set_modes(&store, 0o644, 0o755);
}

#[test]
fn a_read_that_could_take_no_lock_fails_if_a_writer_changes_the_file_under_it() {
    let chain = Chain::with_history(1, 30);
    let store = Arc::new(Store::synced(&chain, 10));
    set_modes(&store, 0o444, 0o555);
    let (written, once) = (Arc::clone(&store), Once::new());
    let sync = format!("index --port 0 --rpc-url {} --database {store} --until-block 30", chain.url);
    let proxy = Proxy::start(&chain.url, move |_, _| {
        once.call_once(|| {
            set_modes(&written, 0o644, 0o755);
            succeeds(&sync);
        });
        Verdict::Pass
    });
    shapes_unprivileged(&format!("verify --rpc-url {} --database {store}", proxy.url)).fails("a writer changed it");
}

#[test]
fn a_read_only_file_of_format_1_is_read() {
    let scratch = TempDir::new().unwrap();
    let chain = format_1(&scratch);
    let store = Store::sqlite();
    fs::copy(scratch.path().join("index.db"), store.to_string()).unwrap();
    set_modes(&store, 0o444, 0o555);
    let read = readings(shapes_unprivileged, &store.to_string(), &store, &chain);
    set_modes(&store, 0o644, 0o755);
    assert!(read == readings(shapes, &store.to_string(), &store, &chain));
}

#[test]
fn postgres_is_read_by_a_role_that_may_only_select_and_on_a_hot_standby() {
    let scratch = TempDir::new().unwrap();
    let chain = format_1(&scratch);
    let store = Store::postgres();
    let server = store.server();
    server.restore(&scratch.path().join("index.sql"));
    store.execute(&format!(
        "CREATE ROLE viewer LOGIN PASSWORD '{}'; ALTER ROLE viewer SET default_transaction_read_only = on",
        Postgres::PASSWORD
    ));
    let viewer = store.to_string().replace("//shapes:", "//viewer:");
    let expected = || {
        store.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer");
        let expected = readings(shapes, &store.to_string(), &store, &chain);
        assert!(readings(shapes, &viewer, &store, &chain) == expected);
        expected
    };
    expected();
    store.sync(&chain, chain.head());
    let expected = expected();
    assert!(succeeds(&format!("statement {} --database {viewer}", ACCOUNTS[0].address)).contains("losing"));
    server.become_hot_standby();
    assert!(readings(shapes, &viewer, &store, &chain) == expected);
}

#[test]
fn a_role_with_one_connection_serves_a_burst_and_is_ready_only_if_it_may_read_every_table() {
    let chain = Chain::with_history(1, 30);
    let store = Store::postgres();
    store.sync(&chain, chain.head());
    store.execute(&format!(
        "CREATE ROLE viewer LOGIN PASSWORD '{}' CONNECTION LIMIT 1;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer",
        Postgres::PASSWORD
    ));
    let viewer = store.to_string().replace("//shapes:", "//viewer:");
    let server = Index::run(shapes(&format!("serve --port 0 --database {viewer}")), &store);
    server.catches_up(&chain);
    let tokens = || server.query("{ tokens(limit: 500) { totalCount items { id } } }");
    let answer = tokens();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..3).for_each(|_| assert_eq!(tokens(), answer)));
        }
    });

    for name in ["token", "activity"] {
        store.execute(&format!("REVOKE SELECT ON {name} FROM viewer"));
        assert_eq!(server.get("/ready").status, 503, "{name}");
        store.execute(&format!("GRANT SELECT ON {name} TO viewer"));
        server.catches_up(&chain);
    }
    server.process.wait_for("SELECT on every table");
}

#[test]
fn a_mistyped_url_is_refused_without_its_password() {
    for (url, advice) in [
        ("postgres:/me:hunter2@localhost:1/shapes", "as a postgres:// URL"),
        ("PostgreSQL:me:hunter2@localhost:1/shapes", "as a postgres:// URL"),
        ("postgres://localhost:1/hunter2@localhost:1/shapes", "malformed"),
    ] {
        let output = shapes(&format!("export tokens --database {url}")).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && error.contains(advice) && !error.contains("hunter2"), "{error}");
    }
}
