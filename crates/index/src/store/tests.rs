use super::{sql::sqlite::STEPS, tables::*, *};
use crate::ledger::tests::blocks;
use serde_json::{Value as Json, json};
use shapes_protocol::Ladder;
use shapes_testkit::{SHAPES, World};

fn history(operations: usize) -> Vec<crate::block::Block> {
    let mut world = World::new(1, Ladder::MAINNET);
    (0..operations).for_each(|_| drop(world.step()));
    blocks(&world)
}

fn open(location: &Location) -> Writer {
    let mut writer = Writer::open(location).unwrap().unwrap();
    writer
        .adopt(Deployment { chain_id: 1, genesis: None, address: SHAPES, block: 1, ladder: Ladder::MAINNET })
        .unwrap();
    writer
}

#[test]
fn rows_written_ahead_of_a_commit_are_seen_only_with_it() {
    let (blocks, directory) = (history(3_000), tempfile::TempDir::new().unwrap());
    let contents = |location: &Location| {
        let mut db = location.connect(sql::Role::Reader).unwrap();
        STORED.map(|table| {
            db.query(&format!("SELECT * FROM {} ORDER BY {}", table.name, table.primary_key), &[]).unwrap()
        })
    };
    let [whole, broken] = ["whole", "broken"].map(|name| Location::file(directory.path().join(name)));
    let mut writer = open(&whole);
    blocks.iter().for_each(|block| writer.apply(block).unwrap());
    writer.commit().unwrap();

    let mut writer = open(&broken);
    blocks[..500].iter().for_each(|block| writer.apply(block).unwrap());
    writer.commit().unwrap();
    let committed = contents(&broken);
    blocks[500..].iter().for_each(|block| writer.apply(block).unwrap());
    assert!(writer.held_at_or_below(u64::MAX).unwrap().unwrap().number > 500, "no rows were written ahead");
    assert!(contents(&broken) == committed);
    drop(writer);

    let mut writer = open(&broken);
    assert_eq!(writer.position().unwrap().number, 500);
    for blocks in blocks[500..].chunks(900) {
        blocks.iter().for_each(|block| writer.apply(block).unwrap());
        writer.start_commit().unwrap();
    }
    writer.commit().unwrap();
    assert!(contents(&broken) == contents(&whole));
}

#[test]
fn common_queries_scan_no_table() {
    let directory = tempfile::TempDir::new().unwrap();
    let location = Location::file(directory.path().join("index.db"));
    let mut writer = open(&location);
    for blocks in history(4_000).chunks(500) {
        blocks.iter().for_each(|block| writer.apply(block).unwrap());
        writer.start_commit().unwrap();
    }
    writer.build_indexes().unwrap();

    let mut snapshot = Reader::new(location).snapshot(None).unwrap();
    let by = |order: &str, filter: Json| ListQuery {
        filter,
        order_by: Some(order.into()),
        limit: Some(10),
        ..ListQuery::default()
    };
    let newest = |filter| ListQuery { direction: Direction::Descending, ..by("orderKey", filter) };
    let holder = snapshot.token(0, None).unwrap().unwrap().holder;
    let deep = snapshot.list(&TOKEN, &by("id", json!({ "id_gt": 5_000 }))).unwrap().end_cursor();
    let edge = snapshot.list(&LINEAGE_EDGE, &by("id", Json::Null)).unwrap().rows[0].get("childId");
    let mut steps = |read: &dyn Fn(&mut Snapshot) -> usize| {
        STEPS.set(0);
        assert!(read(&mut snapshot) > 0);
        STEPS.get()
    };
    let scan = steps(&|snapshot| snapshot.list(&ACTIVITY, &by("amountWei", Json::Null)).unwrap().rows.len());
    for (table, query) in [
        (&TOKEN, by("id", json!({ "id": 4_000 }))),
        (&TOKEN, ListQuery { block: Some(3_000), ..by("id", json!({ "id": 2_000 })) }),
        (&TOKEN, by("id", json!({ "owner": holder, "live": true }))),
        (&TOKEN, by("id", json!({ "live": true, "denomIndex": 3, "inkGene": 3 }))),
        (&TOKEN, ListQuery { after: deep, ..by("id", Json::Null) }),
        (&ACTIVITY, newest(Json::Null)),
        (&ACTIVITY, newest(json!({ "tokenIds_has": 2_000 }))),
        (&LINEAGE_EDGE, by("id", json!({ "childId": edge }))),
    ] {
        let used = steps(&|snapshot| snapshot.list(table, &query).unwrap().rows.len());
        assert!(used < scan / 10, "{used} steps, where a scan of the smallest table takes {scan}: {query:?}");
    }
    let id = edge.as_str().unwrap().parse().unwrap();
    assert!(steps(&|snapshot| snapshot.lineage(id, &by("id", Json::Null)).unwrap().rows.len()) < scan / 10);
}
