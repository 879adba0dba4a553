//! A reader of PostgreSQL keeps its connections and statements, and still sees the database as it is with each request.

use crate::support::{Chain, Index, Store, wait_until};
use serde_json::json;

const BALANCE: &str = "{ holders { items { tokenCount } } tokens(where: {live: true}) { totalCount } }";

#[test]
fn a_connection_that_is_used_again_notices_every_change() {
    let chain = Chain::with_history(5, 30);
    let store = Store::postgres();
    let Store::Postgres(server) = &store else { unreachable!() };
    store.sync(&chain, 10);
    let index = Index::serve(&store, "");
    // Statements are prepared when they are repeated, and after five runs planned for any values.
    let repeated = || {
        let answer = index.query(BALANCE);
        (0..8).for_each(|_| assert_eq!(index.query(BALANCE), answer));
        answer
    };
    let early = repeated();
    let sessions = "FROM pg_stat_activity WHERE application_name = 'shapes'";
    wait_until("no session is left in a transaction", || {
        let states = server.connect().query(&format!("SELECT state {sessions}"), &[]).unwrap();
        !states.is_empty() && states.iter().all(|row| row.get::<_, &str>(0) == "idle")
    });

    store.sync(&chain, chain.head());
    let late = repeated();
    assert_ne!(late, early);
    assert_eq!(late, Index::serve(&Store::synced(&chain, chain.head()), "").query(BALANCE));

    store.execute(&format!("SELECT pg_terminate_backend(pid, 5000) {sessions}"));
    assert_eq!(repeated(), late);

    let format = store.note("format");
    store.set_note("format", &json!(99));
    let refusal = index.ask(BALANCE);
    assert!(refusal["data"].is_null(), "{refusal}");
    index.process.wait_for("newer format 99");
    store.set_note("format", &format);
    assert_eq!(repeated(), late);
}

#[test]
fn both_databases_walk_a_lineage_alike() {
    let chain = Chain::with_history(6, 120);
    let [sqlite, postgres] = [Store::sqlite(), Store::postgres()].map(|store| {
        store.sync(&chain, chain.head());
        let index = Index::serve(&store, "");
        let selection = "items { id kind parentId childId } pageInfo { endCursor hasNextPage } totalCount";
        let page = |id: u64| {
            let of = |arguments| format!("lineage(id: {id}, {arguments}) {{ {selection} }}");
            index.query(&format!("{{ now: {} then: {} }}", of("limit: 20"), of("block: 60")))
        };
        (0..60).map(page).collect::<Vec<_>>()
    });
    assert_eq!(sqlite, postgres);
    assert!(sqlite.iter().any(|page| page["now"]["pageInfo"]["hasNextPage"] == true));
}
