//! How a query's text becomes its answer, and that no text makes either costly.

use crate::support::{Api, Chain, Index, Store, shapes_after, succeeds};
use serde_json::{Value as Json, json};
use std::fs;

fn ask_with(api: &Api, query: &str, variables: Json) -> String {
    api.post(json!({ "query": query, "variables": variables }).to_string()).text
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(" ")
}

#[test]
fn fields_are_merged_skipped_and_written_in_the_order_of_the_query() {
    let chain = Chain::start("");
    let store = Store::synced(&chain, 1);
    let index = Index::serve(&store, "");
    let flags = "query($off: Boolean = true, $on: Boolean!) \
                 { token(id: 0) { id @skip(if: $off) live @include(if: $on) ...F @include(if: $off) } } \
                 fragment F on token { denomIndex }";
    for (query, variables, data) in [
        (
            "{ token(id: 0) { live ...F ... on token { a: id } ... { live } } __typename token(id: 0) { modules } } \
             fragment F on token { __typename id }",
            json!({}),
            r#"{"token":{"live":true,"__typename":"token","id":"0","a":"0","modules":null},"__typename":"Query"}"#,
        ),
        (flags, json!({ "on": true }), r#"{"token":{"live":true,"denomIndex":0}}"#),
        (flags, json!({ "on": false, "off": false }), r#"{"token":{"id":"0"}}"#),
        (
            "{ tokens { items { __typename } items { id } other: items { live } } none: token(id: 1) { id } }",
            json!({}),
            r#"{"tokens":{"items":[{"__typename":"token","id":"0"}],"other":[{"live":true}]},"none":null}"#,
        ),
        (
            r#"{ __type(name: "tokenPage") { fields { type { name ofType { name kind } } } } x: __type(name: "x") { name } }"#,
            json!({}),
            concat!(
                r#"{"__type":{"fields":[{"type":{"name":null,"ofType":{"name":null,"kind":"LIST"}}},"#,
                r#"{"type":{"name":null,"ofType":{"name":"PageInfo","kind":"OBJECT"}}},"#,
                r#"{"type":{"name":null,"ofType":{"name":"Int","kind":"SCALAR"}}}]},"x":null}"#
            ),
        ),
    ] {
        assert_eq!(ask_with(&index, query, variables), format!(r#"{{"data":{data}}}"#), "{query}");
    }

    let reply =
        index.ask("{ a: tokens(limit: -1) { totalCount }\ntoken(id: 0) { id } b: token(id: 0, block: 9) { id } }");
    let places: Vec<_> = reply["errors"].as_array().unwrap().iter().map(|error| &error["locations"]).collect();
    assert_eq!(json!(places), json!([[{ "line": 1, "column": 3 }], [{ "line": 2, "column": 21 }]]));
    assert!(reply["data"].is_null());

    // Either would mix the values of two fields under one name.
    for query in [
        "{ token(id: 0) { id } ... on Query { token(id: 1) { live } } }",
        "{ token(id: 0) { a: id } token(id: 0) { a: seed } }",
    ] {
        assert!(index.ask(query)["errors"][0]["message"].as_str().unwrap().contains("conflict"), "{query}");
    }
}

#[test]
fn a_column_is_the_same_whatever_else_is_selected() {
    let chain = Chain::with_history(4, 40);
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    for (list, fields) in [
        (r#"tokens(orderBy: "owner", limit: 9)"#, "id seed modules backingWei formation ink effectiveModules"),
        (r#"activitys(orderBy: "orderKey", limit: 9)"#, "id kind amountWei tokenIds packId"),
        ("holders(limit: 3)", "id tokenCount backingWei"),
    ] {
        let page = |fields: &str| {
            index.query(&format!("{{ page: {list} {{ items {{ {fields} }} pageInfo {{ endCursor }} }} }}"))["page"]
                .take()
        };
        let whole = page(fields);
        for field in fields.split(' ') {
            let items: Vec<_> =
                whole["items"].as_array().unwrap().iter().map(|it| json!({ field: it[field] })).collect();
            assert_eq!(page(field), json!({ "items": items, "pageInfo": whole["pageInfo"] }));
        }
    }
}

#[test]
fn no_request_takes_much_memory() {
    let chain = Chain::start("");
    succeeds(&format!("mint 0.01 --count 750 --unlocked --yes --rpc-url {}", chain.url));
    let store = Store::synced(&chain, chain.head());
    let index = Index::run(shapes_after("ulimit -v 1500000", &format!("serve --port 0 --database {store}")), &store);
    let long = "a".repeat(900_000);
    let aliases = |count: usize, field: &str| numbered(count, |n| format!("a{n:0255}: {field}"));
    let uses = "tokens(where: $w) { totalCount } ".repeat(200);
    let zeros = "0 ".repeat(90_000);
    let arguments = |count| numbered(count, |n| format!("x{n}: 1"));
    let types = "fragment T on __Type { a: name b: kind ofType { name kind ofType { name } } }";
    let arguments_of_all =
        |inner: String| format!("{{ __type(name: \"Query\") {{ fields {{ args {{ {inner} }} }} }} }}");
    let none = || json!({});
    for (query, variables, cause) in [
        (format!("{{ tokens(limit: 1000) {{ items {{ {long}: id }} }} }}"), none(), "at most 256 characters"),
        (format!("{{ tokens(limit: 745) {{ items {{ {} }} }} }}", aliases(200, "id")), none(), "33554432 bytes"),
        (format!("{{ {} }}", "a ".repeat(400_000)), none(), "names"),
        (format!("{{ token(id: [{}]) {{ id }} }}", "-1".repeat(400_000)), none(), "names and values"),
        (format!("{{ tokens(where: {{id_in: [{zeros}]}}) {{ totalCount }} }}"), none(), "20000 values"),
        (format!("query($w: tokenFilter) {{ {uses} }}"), json!({ "w": { &long: 1 } }), "at most 256 characters"),
        (format!("query($w: tokenFilter = {{id_in: [{zeros}]}}) {{ {uses} }}"), none(), "100000 values"),
        (
            format!("query($s: Boolean) {{ {} }}", "_meta @skip(if: $s) { status } ".repeat(1_000)),
            json!({ "s": vec![0; 90_000] }),
            "100000 values",
        ),
        (
            format!("query($w: tokenFilter = {{OR: [{}]}}) {{ {uses} }}", "{id:1}".repeat(36_000)),
            none(),
            "5000 objects",
        ),
        (format!("{{ token(id: [{zeros}]) {{ id }} }}"), json!({ "unused": vec![0; 90_000] }), "names and values"),
        (format!("{{ a({}) {} }}", arguments(5_000), "a ".repeat(5_000)), none(), "16 arguments"),
        (
            format!("{{ {} a({}) {} {} }}", "... { ".repeat(20), arguments(16), "a ".repeat(9_000), "} ".repeat(20)),
            none(),
            "conflict",
        ),
        (format!("{{ token(id: 0) {{ id }} {} ? }}", " ".repeat(900_000)), none(), "expected"),
    ] {
        let reply = ask_with(&index, &query, variables);
        assert!(reply.len() < 100_000, "{cause}: {} bytes", reply.len());
        assert!(reply.starts_with(r#"{"data":null,"#) && reply.contains(cause), "{cause}: {reply}");
    }
    for (query, least_bytes) in [
        (format!("{{ tokens(limit: 745) {{ items {{ {} }} }} }}", aliases(100, "id")), 19_000_000),
        (format!("{} {types}", arguments_of_all(aliases(66, "type { ...T }"))), 1_000_000),
    ] {
        let reply = ask_with(&index, &query, none());
        assert!(reply.len() > least_bytes, "{:.500}", reply);
    }
    let status = fs::read_to_string(format!("/proc/{}/status", index.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() < 200_000, "{peak}");
}
