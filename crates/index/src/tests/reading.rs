use super::{apply, new_file, open};
use crate::{
    contracts::shapes::ledger::tests::seeded_blocks,
    schema::SCHEMA,
    shapes::{
        Activity, Edge, Holder, Movement, TokenState,
        tables::{activity, edge, movement, token},
    },
    store::{
        Column, ColumnSet, Direction, Filter, ListQuery, Reader, Snapshot,
        sql::{Role, sqlite::STEPS},
    },
};
use shapes_protocol::{Denomination, Gene};

fn first_ten(filter: Filter) -> ListQuery {
    ListQuery { filter, limit: Some(10), ..ListQuery::default() }
}

fn last_ten_by(order: Column, filter: Filter) -> ListQuery {
    ListQuery { order_by: Some(order), direction: Direction::Descending, ..first_ten(filter) }
}

#[test]
fn common_queries_scan_no_table() {
    let blocks = seeded_blocks(1, 4_000);
    let (_directory, location) = new_file();
    let mut writer = open(&location, &blocks);
    for blocks in blocks.chunks(500) {
        apply(&mut writer, blocks);
        writer.start_commit().unwrap();
    }
    writer.commit().unwrap();
    writer.build_indexes().unwrap();

    let mut snapshot = Reader::new(location).snapshot(None).unwrap();
    let holder = snapshot.token(0.into(), None).unwrap().unwrap().holder;
    let deep = snapshot.list::<TokenState>(&first_ten(token::ID.at_least(5_000.into()))).unwrap().end_cursor();
    let child = snapshot.list::<Edge>(&first_ten(Filter::EVERYTHING)).unwrap().rows[0].child;
    let late = snapshot.list::<Movement>(&first_ten(movement::BLOCK.at_least(3_000))).unwrap().rows[0];
    let some_activity =
        snapshot.list_rows(&activity::LIST, &ListQuery { offset: 1_000, ..first_ten(Filter::EVERYTHING) }).unwrap();
    let some_edges =
        snapshot.list_rows(&edge::LIST, &ListQuery { offset: 1_000, ..first_ten(Filter::EVERYTHING) }).unwrap();
    let some_movements = snapshot.list::<Movement>(&first_ten(movement::ID.at_least(late.id))).unwrap();
    let only_ids = |query| ListQuery { columns: ColumnSet::NONE, ..query };
    let mut steps = |read: &dyn Fn(&mut Snapshot) -> usize| {
        STEPS.set(0);
        assert!(read(&mut snapshot) > 0);
        STEPS.get()
    };
    let unindexed = ListQuery { order_by: Some(activity::AMOUNT_UNITS.column), ..first_ten(Filter::EVERYTHING) };
    let scan = steps(&|snapshot| snapshot.list::<Activity>(&unindexed).unwrap().rows.len());
    let live = || token::LIVE.is(true);
    let gallery = live().and(token::DENOMINATION.is(Denomination::ALL[3])).and(token::GENE.is(Gene::ALL[3]));
    for (list, query) in [
        (&token::LIST, first_ten(token::ID.is(4_000.into()))),
        (&token::LIST, ListQuery { block: Some(3_000), ..first_ten(token::ID.is(2_000.into())) }),
        (&token::LIST, first_ten(token::HOLDER.is(holder).and(live()))),
        (&token::LIST, first_ten(gallery)),
        (&token::LIST, ListQuery { after: deep, ..first_ten(Filter::EVERYTHING) }),
        (&activity::LIST, last_ten_by(activity::ORDER_KEY.column, Filter::EVERYTHING)),
        (&activity::LIST, last_ten_by(activity::ORDER_KEY.column, activity::TOKEN_IDS.has(2_000.into()))),
        (&activity::LIST, only_ids(first_ten(Filter::EVERYTHING))),
        (&activity::LIST, only_ids(ListQuery { before: some_activity.end_cursor(), ..first_ten(Filter::EVERYTHING) })),
        (&activity::LIST, first_ten(activity::ID.is(some_activity.rows[0].get(activity::ID).unwrap()))),
        (&edge::LIST, only_ids(ListQuery { after: some_edges.end_cursor(), ..first_ten(Filter::EVERYTHING) })),
        (&edge::LIST, first_ten(edge::ID.is(some_edges.rows[0].get(edge::ID).unwrap()))),
        (&movement::LIST, ListQuery { after: some_movements.end_cursor(), ..first_ten(Filter::EVERYTHING) }),
        (&movement::LIST, first_ten(movement::ID.is(late.id))),
        (&edge::LIST, first_ten(edge::CHILD.is(child))),
        (&movement::LIST, last_ten_by(movement::ID.column, movement::ACCOUNT.is(holder))),
        (&movement::LIST, last_ten_by(movement::BLOCK.column, Filter::EVERYTHING)),
        (&movement::LIST, first_ten(movement::TOKEN.is(late.token))),
        (&movement::LIST, first_ten(movement::TX_HASH.is(late.tx_hash))),
        (&movement::LIST, first_ten(movement::BLOCK.is(late.block))),
    ] {
        let used = steps(&|snapshot| {
            let page = snapshot.list_rows(list, &query).unwrap();
            page.has_previous(snapshot).unwrap();
            page.has_next(snapshot).unwrap();
            page.rows.len()
        });
        assert!(used < scan / 10, "{used} steps, where a scan of the smallest table takes {scan}: {query:?}");
    }
    assert!(steps(&|snapshot| snapshot.lineage(child, &first_ten(Filter::EVERYTHING)).unwrap().rows.len()) < scan / 10);
}

#[test]
fn reads_and_writes_go_by_the_names_of_columns() {
    let blocks = seeded_blocks(1, 200);
    let answers = |changes_tables: bool| {
        let (_directory, location) = new_file();
        let mut writer = open(&location, &blocks);
        apply(&mut writer, &blocks[..100]);
        writer.commit().unwrap();
        drop(writer);
        if changes_tables {
            // Each table gains a column, and one of its own moves to the end.
            let mut db = location.connect(Role::Writer).unwrap();
            SCHEMA.views.iter().for_each(|view| db.script(&format!("DROP VIEW {}", view.name)).unwrap());
            for (table, column) in [
                ("token", "ink_gene"),
                ("token_history", "ink_gene"),
                ("block", "total_supply"),
                ("stored_activity", "block_time"),
                ("stored_edge", "block_time"),
                ("compose_record", "below"),
            ] {
                db.script(&format!(
                    "ALTER TABLE {table} ADD COLUMN spare INTEGER; ALTER TABLE {table} ADD COLUMN moved INTEGER;
                     UPDATE {table} SET moved = {column}; ALTER TABLE {table} DROP COLUMN {column};
                     ALTER TABLE {table} RENAME COLUMN moved TO {column}"
                ))
                .unwrap();
            }
            SCHEMA.views.iter().for_each(|view| db.script(&view.create(db.dialect())).unwrap());
        }
        let mut writer = open(&location, &blocks);
        apply(&mut writer, &blocks[100..]);
        writer.commit().unwrap();

        let mut snapshot = Reader::new(location).snapshot(None).unwrap();
        let all = |block| ListQuery { limit: Some(1_000), block, ..ListQuery::default() };
        let tokens = snapshot.list::<TokenState>(&all(Some(120))).unwrap().rows;
        let stacks: Vec<_> = tokens.iter().map(|token| snapshot.compose_records(token).unwrap()).collect();
        let activity = snapshot.list::<Activity>(&all(None)).unwrap().rows;
        let edges = snapshot.list::<Edge>(&all(None)).unwrap().rows;
        let holders = snapshot.list::<Holder>(&all(None)).unwrap().rows;
        assert!(!edges.is_empty() && !holders.is_empty());
        (tokens, stacks, activity, edges, holders, snapshot.collection(None).unwrap().totals)
    };
    assert!(answers(true) == answers(false));
}
