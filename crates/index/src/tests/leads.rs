//! Columns that are found and ordered through another's index give the same rows as a sort of them all.

use super::{apply, new_file, open};
use crate::{
    contracts::shapes::ledger::tests::seeded_blocks,
    shapes::tables::{activity, edge, movement},
    store::{
        Column, Comparison, Direction, Filter, List, ListQuery, Location, Operand, Reader, Row, Snapshot, Test, Value,
    },
};
use shapes_testkit::Postgres;

/// A row's value in the column, and its id.
type Place = (Value, Value);

fn place(row: &Row, list: &List, column: &Column) -> Place {
    (row.value(column).clone(), row.value(list.id()).clone())
}

/// Every page, by cursor.
fn walk(snapshot: &mut Snapshot, list: &'static List, column: &Column, mut query: ListQuery) -> Vec<Place> {
    let mut places = Vec::new();
    loop {
        let page = snapshot.list_rows(list, &query).unwrap();
        places.extend(page.rows.iter().map(|row| place(row, list, column)));
        if !page.has_next(snapshot).unwrap() {
            return places;
        }
        query.after = page.end_cursor();
    }
}

fn check(snapshot: &mut Snapshot, list: &'static List, column: Column) {
    let by_time = ListQuery { order_by: list.field("timestamp").copied(), limit: Some(1_000), ..ListQuery::default() };
    let mut all = walk(snapshot, list, &column, by_time);
    all.sort();
    assert!(all.len() > 100);
    let query = |filter| ListQuery { filter, order_by: Some(column), limit: Some(37), ..ListQuery::default() };
    let descending = ListQuery { direction: Direction::Descending, ..query(Filter::EVERYTHING) };
    assert!(walk(snapshot, list, &column, descending).iter().eq(all.iter().rev()), "{}", column.field);

    let mut expect = |test: Test, passes: &dyn Fn(&Value) -> bool| {
        for (filter, outcome) in [(Filter::Passes(column, test.clone()), true), (Filter::Fails(column, test), false)] {
            let expected = all.iter().filter(|(value, _)| passes(value) == outcome);
            assert!(walk(snapshot, list, &column, query(filter.clone())).iter().eq(expected), "{filter:?}");
        }
    };
    let mut values = vec![all[0].0.clone(), all[all.len() / 2].0.clone(), all[all.len() - 1].0.clone()];
    values.extend(match &values[1] {
        Value::Text(id) => [Value::Text(id.to_uppercase()), Value::Text(id[..66].into()), Value::Text("é".repeat(40))],
        _ => [-1, 1 << 31, i64::MAX].map(Value::Int),
    });
    for value in &values {
        let operand = || Operand::Stored(value.clone());
        expect(Test::Equals(operand()), &|it| it == value);
        expect(Test::Compares(Comparison::Greater, operand()), &|it| it > value);
        expect(Test::Compares(Comparison::AtMost, operand()), &|it| it <= value);
    }
    let many: Vec<Value> = all[10..].iter().step_by(2).map(|(value, _)| value.clone()).collect();
    for members in [&values[..3], &values, &many] {
        expect(Test::In(members.iter().cloned().map(Operand::Stored).collect()), &|it| members.contains(it));
    }
}

#[test]
fn a_lead_changes_no_order_and_no_filter() {
    let blocks = seeded_blocks(1, 200);
    let (_directory, file) = new_file();
    let server = Postgres::start();
    for location in [file, Location::parse(&server.url()).unwrap()] {
        let mut writer = open(&location, &blocks);
        apply(&mut writer, &blocks);
        writer.commit().unwrap();
        writer.build_indexes().unwrap();
        let snapshot = &mut Reader::new(location).snapshot(None).unwrap();
        check(snapshot, &activity::LIST, activity::ID.column);
        check(snapshot, &edge::LIST, edge::ID.column);
        check(snapshot, &movement::LIST, movement::ID.column);
        check(snapshot, &movement::LIST, movement::BLOCK.column);
    }
}
