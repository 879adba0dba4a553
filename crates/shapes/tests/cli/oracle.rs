//! The comparison that judges reorgs and crashes is itself shown to fail.

use crate::support::{Chain, PRESENTATION_CHANGES, Rows, Store, assert_equals_fresh_sync};
use serde_json::{Value as Json, json};

fn sql_literal(store: &Store, value: &Json) -> String {
    let Some(text) = value.as_str() else { return value.to_string() };
    match (store, text.strip_prefix("\\x")) {
        (Store::Sqlite(_), Some(hex)) => format!("x'{hex}'"),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// A value of the same type that no row has.
fn unused_value(value: &Json) -> Json {
    match value.as_str() {
        Some(text) if text.starts_with("\\x") => json!("\\xbad0bad0"),
        Some(_) => json!(r#"{"changed": true}"#),
        None => json!(-7),
    }
}

#[test]
fn a_change_to_any_column_of_any_table_is_noticed() {
    let chain = Chain::with_history(1, 25);
    chain.send_kinds(&mut chain.traffic(2), PRESENTATION_CHANGES);
    chain.add_custody(3, 40);
    for store in Store::both() {
        store.sync(&chain, chain.head());
        let intact = assert_equals_fresh_sync(&store, &chain);
        assert!(intact.0.len() >= 10, "the catalogue lists only {:?}", intact.0.keys());
        for (table, rows) in &intact.0 {
            assert!(!rows.is_empty(), "the history leaves {table} empty");
            for column in rows[0].keys() {
                // The auction columns of `activity` are always null.
                let Some(value) = rows.iter().map(|row| &row[column]).find(|value| !value.is_null()) else { continue };
                let old = sql_literal(&store, value);
                let new = sql_literal(&store, &unused_value(value));
                store.execute(&format!("UPDATE {table} SET {column} = {new} WHERE {column} = {old}"));
                assert!(Rows::of(&store).differences(&intact).contains_key(table), "{table}.{column}");
                store.execute(&format!("UPDATE {table} SET {column} = {old} WHERE {column} = {new}"));
            }
        }
        assert!(Rows::of(&store).differences(&intact).is_empty());

        store.execute("CREATE TABLE novel (id BIGINT); INSERT INTO novel VALUES (1)");
        let with_a_new_table = Rows::of(&store);
        assert!(with_a_new_table.differences(&intact).contains_key("novel"));
        store.execute("UPDATE novel SET id = 2");
        assert!(Rows::of(&store).differences(&with_a_new_table).contains_key("novel"));
    }
}

#[test]
#[should_panic = "differs from a fresh sync"]
fn a_lost_row_that_no_export_shows_fails_the_test() {
    let chain = Chain::with_history(1, 20);
    let store = Store::synced(&chain, chain.head());
    store.execute("DELETE FROM token_history WHERE until_block = (SELECT min(until_block) FROM token_history)");
    assert_equals_fresh_sync(&store, &chain);
}
