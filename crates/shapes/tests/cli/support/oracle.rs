//! The judge of reorgs, crashes and faults: whatever an index has been through, it must equal a fresh sync.

use super::{Row, Store, json_column, succeeds, wait_until};
use serde_json::{Value as Json, json};
use shapes_testkit::Rpc;
use std::collections::{BTreeMap, BTreeSet};

/// Compares every table and every export with those of a new index of the chain. Gives the rows.
#[track_caller]
pub(crate) fn assert_equals_fresh_sync(store: &Store, rpc: &Rpc) -> Rows {
    let expected = assert_has_the_chains_history(store, rpc);
    // A writer asks for a new collection's first text just after it has committed the block that names the collection.
    wait_until("the initial values are those of a fresh sync", || Rows::of(store).differences(&expected).is_empty());
    expected
}

/// Compares with a fresh sync all but the initial values, which a node without old state cannot tell. Gives its rows.
#[track_caller]
pub(crate) fn assert_has_the_chains_history(store: &Store, rpc: &Rpc) -> Rows {
    let fresh = fresh_sync(store, rpc);
    let expected = Rows::of(&fresh);
    let differences = Rows::of(store).without_initial_values().differences(&expected.clone().without_initial_values());
    assert!(differences.is_empty(), "the index differs from a fresh sync: {differences:#?}");
    assert!(exports(store) == exports(&fresh), "the exports differ from those of a fresh sync");
    expected
}

/// A new index of the whole chain, to compare `store` with.
///
/// A collection stays watched after a reorg has removed the block that named it, and its text changes are still stored,
/// though nothing shows them. So the new index is told to watch every collection that `store` does, and likewise every
/// market.
pub(crate) fn fresh_sync(store: &Store, rpc: &Rpc) -> Store {
    let fresh = Store::synced(rpc, store.note("deployment")["block"].as_u64().unwrap());
    let mut note = fresh.note("sync");
    let watched = store.note("sync")["collections"].take();
    for collection in note["collections"].as_array().unwrap() {
        assert!(watched.as_array().unwrap().contains(collection), "the index does not watch {collection}");
    }
    note["collections"] = watched;
    fresh.set_note("sync", &note);
    let mut custodians = store.note("custodians");
    for followed in custodians.as_array_mut().unwrap() {
        *followed = json!({ "custodian": followed["custodian"] });
    }
    fresh.set_note("custodians", &custodians);
    fresh.sync(rpc, rpc.head());
    fresh
}

/// Every token, edge and activity row, as `shapes export` writes them.
pub(crate) fn exports(store: &Store) -> String {
    ["tokens", "edges", "activity"].map(|rows| succeeds(&format!("export {rows} --database {store}"))).concat()
}

/// The rows that follow from the chain alone, by table. A table or a note that is new here is compared in full.
#[derive(Clone)]
pub(crate) struct Rows(pub(crate) BTreeMap<String, Vec<Row>>);

impl Rows {
    pub(crate) fn of(store: &Store) -> Self {
        let mut rows = Self(store.tables());
        rows.drop_empty_blocks();
        rows.drop_the_writers_history();
        rows
    }

    /// For each table that differs, a row that only one side has.
    pub(crate) fn differences(&self, expected: &Self) -> BTreeMap<String, String> {
        let mut differences = BTreeMap::new();
        for table in self.0.keys().chain(expected.0.keys()) {
            let difference = match (self.0.get(table), expected.0.get(table)) {
                (Some(actual), Some(expected)) => difference(actual, expected),
                _ => Some("only one side has this table".into()),
            };
            if let Some(difference) = difference {
                differences.insert(table.clone(), difference);
            }
        }
        differences
    }

    /// The blocks in which a collection changed its text.
    pub(crate) fn text_blocks(&self) -> Vec<u64> {
        self.0["metadata_text"].iter().map(|change| change["order_key"].as_u64().unwrap() >> 32).collect()
    }

    /// Checks that a test has something to lose: after this block the text, collection, renderer and locks all changed.
    #[track_caller]
    pub(crate) fn assert_presentation_changed_after(&self, block: u64) {
        assert!(self.text_blocks().iter().any(|changed| *changed > block), "no text changed after block {block}");
        let since = |row: &Row| row["since_block"].as_u64().unwrap();
        let (earlier, later): (Vec<&Row>, Vec<&Row>) = self.0["settings"].iter().partition(|row| since(row) <= block);
        let before = json_column(earlier.into_iter().max_by_key(|row| since(row)).unwrap());
        for setting in ["collection", "renderer", "presentation_locked", "positions_locked", "market_locked"] {
            let has_changed = later.iter().any(|row| json_column(row)[setting] != before[setting]);
            assert!(has_changed, "{setting} did not change after block {block}");
        }
    }

    pub(crate) fn table_mut(&mut self, name: &str) -> &mut Vec<Row> {
        self.0.get_mut(name).unwrap()
    }

    /// Which blocks without logs are stored depends on where each fetch ended. The newest block is the index's position.
    fn drop_empty_blocks(&mut self) {
        let blocks = self.table_mut("block");
        let newest = blocks.iter().map(|block| block["number"].as_u64()).max().flatten();
        blocks.retain(|block| block["digest"] != 0 || block["number"].as_u64() == newest);
    }

    /// `status` holds a writer's clock and counters, `unwinds` the reorgs that it saw, and `recheck_from` its doubts
    /// about a node.
    fn drop_the_writers_history(&mut self) {
        self.table_mut("shapes_meta").retain(|note| note["name"] != "status" && note["name"] != "unwinds");
        if let Some(row) = self.table_mut("shapes_meta").iter_mut().find(|row| row["name"] == "sync") {
            let mut note = json_column(row);
            note["recheck_from"] = Json::Null;
            row.insert("json".into(), note.to_string().into());
        }
        for row in self.table_mut("shapes_meta") {
            row.insert("json".into(), json_column(row).to_string().into());
        }
    }

    fn without_initial_values(mut self) -> Self {
        self.table_mut("shapes_meta").retain(|note| note["name"] != "initial");
        self
    }
}

fn difference(actual: &[Row], expected: &[Row]) -> Option<String> {
    let as_text = |rows: &[Row]| rows.iter().map(|row| serde_json::to_string(row).unwrap()).collect::<BTreeSet<_>>();
    let actual_rows = as_text(actual);
    let expected_rows = as_text(expected);
    if actual.len() == expected.len() && actual_rows == expected_rows {
        return None;
    }
    Some(format!(
        "{} rows, where {} are expected; extra: {}; missing: {}",
        actual.len(),
        expected.len(),
        actual_rows.difference(&expected_rows).next().map_or("none", String::as_str),
        expected_rows.difference(&actual_rows).next().map_or("none", String::as_str),
    ))
}
