//! A SQLite file that changes under a running server.

use super::assert_stops_cleanly;
use crate::support::{Chain, Dev, Index, QUICK, Run, Store, assert_equals_fresh_sync, shapes, wait_until};
use std::{fs, os::unix::fs::FileExt};
use tempfile::TempDir;

const ACTIVITY: &str = "{ activitys(limit: 1000) { items { id txHash } } }";

/// Overwrites the first page of one table, which leaves the rest readable.
fn damage_table(path: &str, table: &str) {
    let sql = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?1";
    let connection = rusqlite::Connection::open(path).unwrap();
    let (page, size): (u32, u32) = connection.query_row(sql, [table], |row| Ok((row.get(0)?, row.get(1)?))).unwrap();
    drop(connection);
    let file = fs::File::options().write(true).open(path).unwrap();
    file.write_all_at(&[0xff; 512], u64::from(page - 1) * u64::from(size)).unwrap();
}

#[track_caller]
fn assert_fails_and_is_not_ready(index: &Index, advice: &str) {
    assert!(index.ask(ACTIVITY)["errors"].is_array());
    assert_eq!(index.get("/ready").status, 503);
    assert_eq!(index.metric("shapes_ready"), Some(0));
    index.process.wait_for(advice);
}

#[test]
fn a_server_is_not_ready_while_its_file_is_gone_or_damaged() {
    let chain = Chain::with_history(1, 30);
    let store = Store::synced(&chain, chain.head());
    let path = store.to_string();
    let whole = fs::read(&path).unwrap();
    let faults: [(&dyn Fn(), &str); 6] = [
        (&|| fs::remove_file(&path).unwrap(), "restored, or indexed again"),
        (&|| fs::write(&path, "").unwrap(), "restored, or indexed again"),
        (&|| fs::write(&path, &whole[..whole.len() / 2]).unwrap(), "index again into a new one"),
        (&|| fs::write(&path, vec![7; whole.len()]).unwrap(), "serve another database"),
        (&|| damage_table(&path, "stored_activity"), "index again into a new one"),
        (
            &|| store.execute("DROP TABLE stored_activity; PRAGMA wal_checkpoint(TRUNCATE)"),
            "index again into a new one",
        ),
    ];
    for (strike, advice) in faults {
        let server = Index::serve(&store, "");
        let answer = server.query(ACTIVITY);
        strike();
        assert_fails_and_is_not_ready(&server, advice);
        fs::write(&path, &whole).unwrap();
        server.catches_up(&chain);
        assert_eq!(server.query(ACTIVITY), answer);
    }
}

#[test]
fn damage_is_found_before_a_query_meets_it() {
    let chain = Chain::with_history(1, 30);
    let store = Store::synced(&chain, chain.head());
    let index = Index::start(&chain.url, &store, "");
    index.catches_up(&chain);
    damage_table(&store.to_string(), "stored_edge");
    index.reaches_because("stalled", "damaged");
    index.process.wait_for("index again into a new one");
}

#[test]
fn a_server_answers_from_the_file_that_has_replaced_its_own() {
    let chain = Chain::with_history(1, 30);
    let (store, newer) = (Store::synced(&chain, 10), Store::synced(&chain, chain.head()));
    let answer = Index::serve(&newer, "").query(ACTIVITY);
    let server = Index::serve(&store, "");
    assert_ne!(server.query(ACTIVITY), answer);
    fs::rename(newer.to_string(), store.to_string()).unwrap();
    assert_eq!(server.query(ACTIVITY), answer);
}

#[test]
fn the_log_of_a_replaced_file_is_never_applied_to_the_new_one() {
    let chain = Chain::with_history(1, 30);
    let (store, other) = (Store::synced(&chain, 5), Store::synced(&chain, 20));
    let bytes = fs::read(other.to_string()).unwrap();
    Index::start(&chain.url, &store, "").catches_up(&chain);
    let mut server = Index::serve(&store, "");
    fs::rename(other.to_string(), store.to_string()).unwrap();
    assert_fails_and_is_not_ready(&server, "delete its -wal and -shm files");
    assert_stops_cleanly(&mut server.process);
    assert!(fs::read(store.to_string()).unwrap() == bytes);
}

#[test]
fn a_writer_starts_over_when_its_file_is_deleted_or_replaced() {
    let chain = Chain::with_history(1, 30);
    let (store, older) = (Store::sqlite(), Store::synced(&chain, 10));
    let path = store.to_string();
    let mut writer = Index::start(&chain.url, &store, QUICK);
    writer.catches_up(&chain);
    let reader = Index::serve(&store, "");
    let faults: [&dyn Fn(); 2] =
        [&|| fs::remove_file(&path).unwrap(), &|| fs::rename(older.to_string(), &path).unwrap()];
    for (before, strike) in faults.into_iter().enumerate() {
        strike();
        wait_until("it starts over", || writer.process.log().matches("starting over").count() > before);
        chain.add_history(2, 5);
        writer.catches_up(&chain);
        reader.catches_up(&chain);
        assert_eq!(reader.query(ACTIVITY), writer.query(ACTIVITY));
        assert_equals_fresh_sync(&store, &chain);
    }
    fs::write(&path, "").unwrap();
    assert!(writer.process.error().contains("index again into a new one"));
}

#[test]
fn dev_builds_a_damaged_index_anew_and_advises_no_flag_that_it_lacks() {
    let state = TempDir::new().unwrap();
    let path = state.path().join("index.db").display().to_string();
    let command = || shapes(&format!("dev --empty --port 0 --rpc-port 0 --state {}", state.path().display()));
    let run = || {
        let mut dev = Dev::run(command());
        let answer = dev.api.query(ACTIVITY);
        assert_stops_cleanly(&mut dev.process);
        answer
    };
    let answer = run();
    fs::write(&path, "no database, and long enough to be taken for one").unwrap();
    assert_eq!(run(), answer);
    damage_table(&path, "stored_activity");
    assert_eq!(run(), answer);

    fs::remove_file(&path).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE TABLE mine (note)").unwrap();
    assert!(!command().fails(&format!("delete {path}")).contains("--database"));
}
