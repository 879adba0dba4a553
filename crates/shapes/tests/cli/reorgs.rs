//! Reorgs of our own dev chain.

use crate::support::{Chain, Index, LOCKS, PRESENTATION_CHANGES, Rows, Store, assert_equals_fresh_sync, succeeds};
use serde_json::json;

struct Reorg {
    /// The last block that both branches have.
    fork: u64,
    /// Random operations on the new branch.
    operations: usize,
    is_index_running: bool,
}

/// To a shorter chain, to a longer one while the index is down, and down to the deployment.
const DEEP_REORGS: [Reorg; 3] = [
    Reorg { fork: 72, operations: 30, is_index_running: true },
    Reorg { fork: 62, operations: 90, is_index_running: false },
    Reorg { fork: 1, operations: 3, is_index_running: false },
];

/// Ends a branch with a change of every setting, so that the next reorg has each to take back.
fn change_and_lock_presentation(chain: &Chain) {
    let mut traffic = chain.traffic(0);
    chain.send_kinds(&mut traffic, PRESENTATION_CHANGES);
    chain.send_kinds(&mut traffic, LOCKS);
}

#[track_caller]
fn ends_right(index: &Index, chain: &Chain, store: &Store) {
    index.catches_up(chain);
    assert_equals_fresh_sync(store, chain);
    succeeds(&format!("verify --rpc-url {} --database {store} --block {}", chain.url, chain.head() - 1));
}

#[test]
fn after_any_reorg_the_index_equals_a_fresh_sync() {
    for store in Store::both() {
        let chain = Chain::with_history(3, 150);
        change_and_lock_presentation(&chain);
        let mut index = Index::start(&chain.url, &store, "");
        index.catches_up(&chain);

        chain.call("anvil_rollback", json!([1]));
        chain.add_history(4, 2);
        ends_right(&index, &chain, &store);
        change_and_lock_presentation(&chain);

        for (seed, reorg) in (5..).zip(DEEP_REORGS) {
            index.catches_up(&chain);
            Rows::of(&store).assert_presentation_changed_after(reorg.fork);
            if !reorg.is_index_running {
                index.process.signal("KILL");
                index.process.exit_status();
            }
            chain.call("anvil_rollback", json!([chain.head() - reorg.fork]));
            chain.add_history(seed, reorg.operations);
            if !reorg.is_index_running {
                index = Index::start(&chain.url, &store, "");
            }
            // A row that the reorg left behind could be hidden by new changes, so the index is also judged before them.
            ends_right(&index, &chain, &store);
            change_and_lock_presentation(&chain);
        }
        ends_right(&index, &chain, &store);
    }
}
