//! Writers that are held up. Most of these wait out a lease, so the cases of a test run side by side.

use super::{assert_not_ready, assert_stops_cleanly};
use crate::support::{
    Chain, Index, Process, Proxy, QUICK, Relay, Store, Verdict, assert_equals_fresh_sync, eventually, shapes, succeeds,
    wait_until,
};
use alloy_primitives::hex;
use alloy_sol_types::SolCall;
use shapes_protocol::abi::IShapes;
use shapes_testkit::OperationKind::Mint;
use std::{
    sync::{Arc, RwLock},
    thread,
};
use tempfile::TempDir;

/// Longer than a writer may be silent.
const PAST_THE_LEASE: &str = "17";

fn side_by_side(cases: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| {
        for case in cases {
            scope.spawn(case);
        }
    });
}

fn ready_writer<'a>(chain: &Chain, store: &'a Store) -> Index<'a> {
    let writer = Index::start(&chain.url, store, QUICK);
    writer.catches_up(chain);
    writer
}

fn mint(chain: &Chain) {
    chain.send_kinds(&mut chain.traffic(9), &[Mint]);
}

/// The process id of the session that has the writer's lock, once it meets the condition.
#[track_caller]
fn lock_holder(store: &Store, condition: &str) -> i32 {
    let sql = format!(
        "SELECT pid FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory' AND granted AND {condition}"
    );
    let mut client = store.server().connect();
    eventually(condition, || client.query_opt(&sql, &[]).unwrap().map(|row| row.get(0)))
}

/// Keeps the writer from adding blocks, for as long as the result lives.
fn obstruct(store: &Store) -> Box<dyn Send> {
    match store {
        Store::Sqlite(_) => {
            let connection = rusqlite::Connection::open(store.to_string()).unwrap();
            connection.execute_batch("BEGIN IMMEDIATE").unwrap();
            Box::new(connection)
        }
        Store::Postgres(server) => {
            let mut client = server.connect();
            client.batch_execute("BEGIN; LOCK block IN EXCLUSIVE MODE").unwrap();
            Box::new(client)
        }
    }
}

/// Runs a statement inside each of the writer's transactions that add blocks.
fn on_new_blocks(store: &Store, statement: &str) {
    store.execute(&format!(
        "CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NULL; END $$;
         CREATE TRIGGER meddle AFTER INSERT ON block EXECUTE FUNCTION meddle()"
    ));
}

#[test]
fn a_writer_behind_a_lock_says_so_goes_on_and_obeys_sigterm() {
    let case = |store: Store| {
        let chain = Chain::with_history(1, 5);
        let mut writer = ready_writer(&chain, &store);
        let obstacle = obstruct(&store);
        mint(&chain);
        writer.reaches_because("stalled", "holds a lock");
        assert_not_ready(&writer);
        drop(obstacle);
        writer.catches_up(&chain);
        assert_equals_fresh_sync(&store, &chain);

        let _obstacle = obstruct(&store);
        mint(&chain);
        if let Store::Postgres(_) = store {
            lock_holder(&store, "wait_event_type = 'Lock'");
        }
        assert_stops_cleanly(&mut writer.process);
    };
    side_by_side(&[&|| case(Store::sqlite()), &|| case(Store::postgres())]);
}

#[test]
fn a_lock_that_keeps_reads_out_ends_readiness_and_holds_up_no_stop() {
    let chain = Chain::with_history(1, 5);
    let store = Store::postgres();
    let writer = ready_writer(&chain, &store);
    let mut client = store.server().connect();
    client.batch_execute("BEGIN; LOCK block").unwrap();
    let mut newcomer = Process::start(shapes(&format!("index --port 0 --rpc-url {} --database {store}", chain.url)));
    assert_eq!(writer.get("/ready").status, 503);
    newcomer.wait_for("holds a lock");
    assert_stops_cleanly(&mut newcomer);
    client.batch_execute("ROLLBACK").unwrap();
    writer.catches_up(&chain);

    // An idle writer does not touch this table.
    client.batch_execute("BEGIN; LOCK token_history").unwrap();
    assert_eq!(writer.get("/ready").status, 503);
    drop(client);
    writer.catches_up(&chain);
}

#[test]
fn a_silent_connection_is_replaced_and_holds_up_no_stop() {
    let case = |meddle: &dyn Fn(&Chain, &Relay, &mut Index)| {
        let chain = Chain::with_history(1, 5);
        let store = Store::postgres();
        let relay = Relay::start(store.server().port());
        let url = store.to_string().replace(&format!(":{}/", store.server().port()), &format!(":{}/", relay.port));
        let arguments = format!("index --port 0 --rpc-url {} --database {url}?connect_timeout=5 {QUICK}", chain.url);
        let mut writer = Index::run(shapes(&arguments), &store);
        writer.catches_up(&chain);
        meddle(&chain, &relay, &mut writer);
    };
    let only_old = |chain: &Chain, relay: &Relay, writer: &mut Index| {
        // The writer of another database on the same server has a lock with the same key.
        writer.store.execute("CREATE DATABASE other");
        let other = format!("{}?dbname=other", writer.store);
        let neighbour = Process::start(shapes(&format!("index --port 0 --rpc-url {} --database {other}", chain.url)));
        neighbour.wait_for("following the head");
        relay.silence_old();
        mint(chain);
        writer.process.wait_for("gone silent");
        writer.catches_up(chain);
        // It ended its dead session, and did not wait for the server to.
        assert!(!writer.process.log().contains("another writer"));
        assert_equals_fresh_sync(writer.store, chain);

        relay.silence_all();
        mint(chain);
        wait_until("it is not ready", || writer.get("/ready").status == 503);
        assert_stops_cleanly(&mut writer.process);
    };
    let new_ones_too = |chain: &Chain, relay: &Relay, writer: &mut Index| {
        relay.silence_all();
        mint(chain);
        writer.reaches_because("stalled", "held up");
        writer.process.wait_for("gone silent");
        let before = relay.connections();
        wait_until("it connects again", || relay.connections() > before);
        relay.silence_old();
        writer.catches_up(chain);
        assert_equals_fresh_sync(writer.store, chain);
    };
    side_by_side(&[&|| case(&only_old), &|| case(&new_ones_too)]);
}

#[test]
fn a_frozen_writer_loses_its_lock_and_becomes_the_standby() {
    let case = |freeze: &dyn Fn(&Chain, &Index)| {
        let chain = Chain::with_history(1, 5);
        let store = Store::postgres();
        let writer = ready_writer(&chain, &store);
        let standby = Index::start(&chain.url, &store, QUICK);
        standby.process.wait_for("another writer holds the lock");
        freeze(&chain, &writer);
        standby.process.wait_for("taking over");
        chain.add_history(2, 5);
        standby.catches_up(&chain);
        let successor = lock_holder(&store, "true");
        writer.process.signal("CONT");
        writer.process.wait_for("another writer holds the lock");
        assert_eq!(lock_holder(&store, "true"), successor);
        assert_equals_fresh_sync(&store, &chain);
    };
    let behind_a_lock = |table: &'static str, state: &'static str| {
        move |chain: &Chain, writer: &Index| {
            let mut client = writer.store.server().connect();
            writer.store.execute("CREATE SCHEMA test; CREATE TABLE test.gate ()");
            on_new_blocks(writer.store, "LOCK test.gate IN SHARE MODE");
            client.batch_execute(&format!("BEGIN; LOCK {table} IN EXCLUSIVE MODE")).unwrap();
            mint(chain);
            lock_holder(writer.store, "wait_event_type = 'Lock'");
            writer.process.freeze();
            drop(client);
            lock_holder(writer.store, &format!("state LIKE '{state}' AND wait_event = 'ClientRead'"));
        }
    };
    let on_sqlite = || {
        let chain = Chain::with_history(1, 5);
        let store = Store::sqlite();
        let writer = ready_writer(&chain, &store);
        let reader = Index::serve(&store, "");
        reader.catches_up(&chain);
        writer.process.freeze();
        reader.reaches_because("stalled", "no indexer has written");
        assert_not_ready(&reader);
        writer.process.signal("CONT");
        reader.catches_up(&chain);
    };
    side_by_side(&[
        &|| case(&|_, writer| writer.process.freeze()),
        &|| case(&behind_a_lock("test.gate", "idle in transaction%")),
        &|| case(&behind_a_lock("block", "%")),
        &on_sqlite,
    ]);
}

#[test]
fn neither_a_long_statement_nor_a_long_draft_is_cut_off() {
    let long_statement = || {
        let chain = Chain::with_history(1, 5);
        let store = Store::postgres();
        let writer = ready_writer(&chain, &store);
        let _standby = Index::start(&chain.url, &store, "");
        let session = lock_holder(&store, "true");
        on_new_blocks(&store, &format!("PERFORM pg_sleep({PAST_THE_LEASE})"));
        chain.mine(1);
        writer.reaches_because("stalled", "held up");
        assert_not_ready(&writer);
        writer.catches_up(&chain);
        assert_eq!(lock_holder(&store, "true"), session);
    };
    // An archive is read into a draft, which stays open until the node has answered an audit.
    let long_draft = || {
        let chain = Chain::with_history(1, 5);
        let scratch = TempDir::new().unwrap();
        let archive = scratch.path().join("chain.archive").display().to_string();
        succeeds(&format!("archive --rpc-url {} -o {archive}", chain.url));
        let store = Store::postgres();
        let gate = Arc::new(RwLock::new(()));
        let closed = gate.write().unwrap();
        let waiting = Arc::clone(&gate);
        let total_supply = hex::encode(IShapes::totalSupplyCall::SELECTOR);
        let proxy = Proxy::start(&chain.url, move |call, _| {
            if call["params"].to_string().contains(&total_supply) {
                drop(waiting.read());
            }
            Verdict::Pass
        });
        let writer = Index::start(&proxy.url, &store, &format!("--archive {archive}"));
        let session = lock_holder(&store, "state = 'idle in transaction'");
        let _standby = Index::start(&chain.url, &store, "");
        assert_eq!(lock_holder(&store, &format!("xact_start < now() - interval '{PAST_THE_LEASE} s'")), session);
        drop(closed);
        writer.catches_up(&chain);
        assert_eq!(lock_holder(&store, "true"), session);
    };
    side_by_side(&[&long_statement, &long_draft]);
}

#[test]
fn a_writer_that_stops_tells_its_readers_at_once() {
    let chain = Chain::with_history(1, 5);
    for store in Store::both() {
        let mut writer = ready_writer(&chain, &store);
        let reader = Index::serve(&store, "");
        reader.catches_up(&chain);
        assert_stops_cleanly(&mut writer.process);
        assert_not_ready(&reader);
        assert_eq!(store.note("status")["reason"], "the indexer has stopped");
    }
}

#[test]
fn the_lease_goes_by_the_clock_of_the_database() {
    let chain = Chain::with_history(1, 5);
    let store = Store::postgres();
    // Sessions find this function before PostgreSQL's own, as if the server's clock were an hour behind.
    store.execute(
        "ALTER ROLE shapes SET search_path = public, pg_catalog;
         CREATE FUNCTION clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() - interval '1 hour'",
    );
    let mut writer = ready_writer(&chain, &store);
    let reader = Index::serve(&store, "");
    reader.catches_up(&chain);
    writer.process.kill();
    store.execute("DROP FUNCTION public.clock_timestamp()");
    assert!(reader.reaches_because("stalled", "no indexer has written").contains(" 36"));
}
