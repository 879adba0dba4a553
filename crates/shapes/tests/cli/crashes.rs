//! Kills, a full disk, a lost database and a writer that hands over.

use crate::support::{
    Chain, Index, LOCKS, PRESENTATION_CHANGES, Postgres, Process, Proxy, Store, Verdict, assert_equals_fresh_sync,
    shapes_after, wait_until,
};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;
use shapes_testkit::{OperationKind, Traffic, property_config};
use std::{
    os::unix::process::ExitStatusExt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

const SIGXFSZ: i32 = 25;

/// The newest block that the index shows. In one request the totals must match the rows, whatever the writer is doing.
fn consistent_block(index: &Index) -> Option<u64> {
    let reply = index.ask(
        "{ collection { totalSupply totalMinted } live: tokens(where: {live: true}) { totalCount } \
           tokens { totalCount } _meta { status } }",
    );
    let data = reply.get("data").filter(|data| !data.is_null())?;
    assert_eq!(data["collection"]["totalSupply"], data["live"]["totalCount"].to_string());
    assert_eq!(data["collection"]["totalMinted"], data["tokens"]["totalCount"].to_string());
    data["_meta"]["status"]["chain"]["block"]["number"].as_u64()
}

/// The event at which a writer is killed.
#[derive(Clone, Debug)]
enum Kill {
    /// The writer has made this many calls, and waits for the node's answer to the last.
    AtCall(usize),
    /// The writer follows the head, and has just committed one of this many new blocks.
    AfterCommit(usize),
    /// The writer is inside a transaction: on SQLite when its log reaches `kilobytes`, on PostgreSQL at `table`.
    InWrite { kilobytes: u64, table: &'static str },
}

/// The first kills never wait for the head, so that they fall in the start-up and in the first sync.
fn a_hundred_kills() -> impl Strategy<Value = Vec<Kill>> {
    let at_call = (1..30usize).prop_map(Kill::AtCall);
    let after_commit = (1..12usize).prop_map(Kill::AfterCommit);
    // SQLite needs 32 kB for the index of its log, and a mint changes more than 60 kB of pages.
    let in_write = (33..60u64, select(&["block", "token", "stored_activity", "mention"]))
        .prop_map(|(kilobytes, table)| Kill::InWrite { kilobytes, table });
    let early = prop_oneof![at_call.clone(), in_write.clone()];
    let late = prop_oneof![at_call, in_write, after_commit];
    (vec(early, 20), vec(late, 80)).prop_map(|(early, late)| [early, late].concat())
}

/// A growing chain and its index, whose writers are killed one after another.
struct KillTest<'a> {
    chain: &'a Chain,
    store: &'a Store,
    traffic: Traffic,
    /// The newest block that any writer has been seen to commit.
    committed: u64,
    advances: usize,
    interrupted_writes: usize,
}

impl KillTest<'_> {
    fn add_blocks(&mut self, count: usize) {
        for _ in 0..count {
            self.chain.step(&mut self.traffic);
        }
    }

    fn observe(&mut self, index: &Index) {
        let block = consistent_block(index).unwrap_or(0);
        assert!(block >= self.committed, "a committed block was lost");
        self.advances += usize::from(block > self.committed);
        self.committed = block;
    }

    fn kill_at_call(&mut self, last_call: usize) {
        self.add_blocks(3);
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&calls);
        let proxy = Proxy::start(&self.chain.url, move |_, _| {
            let call = counter.fetch_add(1, SeqCst) + 1;
            if call < last_call { Verdict::Pass } else { Verdict::Hold }
        });
        let index = Index::start(&proxy.url, self.store, "--poll-interval 1");
        self.observe(&index);
        wait_until("the node holds a call", || calls.load(SeqCst) >= last_call);
        self.observe(&index);
    }

    fn kill_after_commit(&mut self, blocks: usize) {
        let index = Index::start(&self.chain.url, self.store, "--poll-interval 1");
        self.observe(&index);
        index.catches_up(self.chain);
        let old_head = self.chain.head();
        self.add_blocks(blocks);
        wait_until("a new block is committed", || {
            self.observe(&index);
            self.committed > old_head
        });
    }

    /// The system kills a process in the write that passes its limit on file size, and leaves that write torn.
    fn kill_in_sqlite_write(&mut self, kilobytes: u64) {
        // With the log emptied, the limit falls within the writer's next transactions.
        self.store.execute("PRAGMA wal_checkpoint(TRUNCATE)");
        let limit = format!("ulimit -c 0; ulimit -f {}", 2 * kilobytes);
        let arguments = format!("index --port 0 --rpc-url {} --database {}", self.chain.url, self.store);
        let mut writer = Process::start(shapes_after(&limit, &arguments));
        assert_eq!(writer.exit_status().signal(), Some(SIGXFSZ));
    }

    /// The writer's transaction waits at a table that the test has locked, or is itself creating.
    fn kill_in_postgres_write(&mut self, server: &Postgres, table: &str) {
        let mut client = server.connect();
        let mut obstacle = client.transaction().unwrap();
        obstacle.batch_execute(&format!("CREATE TABLE IF NOT EXISTS {table} (); LOCK {table} IN SHARE MODE")).unwrap();
        let index = Index::start(&self.chain.url, self.store, "");
        wait_until("the writer waits for the table", || {
            !obstacle.query("SELECT FROM pg_locks WHERE NOT granted", &[]).unwrap().is_empty()
        });
        self.observe(&index);
        drop(index);
        obstacle.rollback().unwrap();
    }

    fn kill_in_write(&mut self, kilobytes: u64, table: &str) {
        // A mint gives the writer rows for each table that a kill can name.
        self.chain.send_kinds(&mut self.traffic, &[OperationKind::Mint]);
        match self.store {
            Store::Sqlite(_) => self.kill_in_sqlite_write(kilobytes),
            Store::Postgres(server) => self.kill_in_postgres_write(server, table),
        }
        let blocks = self.store.table("block");
        let head = self.chain.head();
        self.interrupted_writes += usize::from(blocks.iter().all(|block| block["number"] != head));
    }
}

fn survives(kills: &[Kill], store: &Store) {
    let chain = Chain::with_history(1, 300);
    let first_head = chain.head();
    let traffic = chain.traffic(2);
    let mut test = KillTest { chain: &chain, store, traffic, committed: 0, advances: 0, interrupted_writes: 0 };
    for (number, kill) in kills.iter().enumerate() {
        match number {
            10 | 30 | 50 => chain.send_kinds(&mut test.traffic, PRESENTATION_CHANGES),
            90 => chain.send_kinds(&mut test.traffic, LOCKS),
            _ => {}
        }
        match *kill {
            Kill::AtCall(call) => test.kill_at_call(call),
            Kill::AfterCommit(blocks) => test.kill_after_commit(blocks),
            Kill::InWrite { kilobytes, table } => test.kill_in_write(kilobytes, table),
        }
    }
    assert!(test.advances > 5, "the kills all came before any work");
    assert!(test.interrupted_writes > 20, "only {} kills cut a write short", test.interrupted_writes);
    let index = Index::start(&chain.url, store, "");
    index.catches_up(&chain);
    assert_equals_fresh_sync(store, &chain).assert_presentation_changed_after(first_head);
}

proptest! {
    // One case is a hundred kills, which is too slow to run again and again for shrinking.
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..property_config(1) })]

    #[test]
    fn a_hundred_kills_end_in_the_same_rows_on_sqlite(kills in a_hundred_kills()) {
        survives(&kills, &Store::sqlite());
    }

    #[test]
    fn a_hundred_kills_end_in_the_same_rows_on_postgres(kills in a_hundred_kills()) {
        survives(&kills, &Store::postgres());
    }
}

#[test]
fn a_standby_takes_over_and_readers_never_notice() {
    let chain = Chain::with_history(1, 100);
    let store = Store::postgres();
    let mut writer = Index::start(&chain.url, &store, "");
    writer.catches_up(&chain);
    let reader = Index::serve(&store, "");
    for seed in 2..5 {
        let standby = Index::start(&chain.url, &store, "");
        standby.process.wait_for("another writer holds the lock");
        chain.add_history(seed, 30);
        drop(writer);
        writer = standby;
        chain.add_history(seed + 10, 30);
        wait_until("the reader is at the head", || consistent_block(&reader).unwrap() == chain.head());
    }
    assert_equals_fresh_sync(&store, &chain);
}

#[test]
fn a_lost_database_is_waited_for() {
    let chain = Chain::with_history(1, 60);
    let store = Store::postgres();
    let Store::Postgres(server) = &store else { unreachable!() };
    let index = Index::start(&chain.url, &store, "");
    index.catches_up(&chain);
    server.crash();
    chain.add_history(2, 30);
    index.reaches("stalled");
    assert!(index.ask("{ tokens { totalCount } }")["data"].is_null());
    server.resume();
    index.catches_up(&chain);
    assert_eq!(consistent_block(&index), Some(chain.head()));
    assert_equals_fresh_sync(&store, &chain);
}

#[test]
fn a_full_disk_loses_nothing() {
    let chain = Chain::with_history(1, 20);
    let committed = chain.head();
    let store = Store::synced(&chain, committed);
    chain.add_history(2, 600);
    chain.call("anvil_mine", json!([70]));
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    let arguments = format!("index --port 0 --rpc-url {} --database {store}", chain.url);
    let limited = Index::run(shapes_after("trap '' XFSZ; ulimit -f 500", &arguments), &store);
    assert!(limited.reaches("stalled")["reason"].as_str().unwrap().contains("database"));
    assert!((committed..chain.head()).contains(&consistent_block(&limited).unwrap()));
    drop(limited);
    Index::start(&chain.url, &store, "").catches_up(&chain);
    assert_equals_fresh_sync(&store, &chain);
}
