//! GraphQL and the token routes: order, paging, past blocks and limits.

use crate::support::{Api, Chain, Index, Store, succeeds};
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes as I;
use std::collections::BTreeSet;

fn ids(page: &Json) -> Vec<String> {
    page["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().into()).collect()
}

/// Pages to the end, and back again.
fn walk(api: &Api, list: &str, arguments: &str) -> Vec<String> {
    let page = |cursor: &str| {
        let selection = "items { id } pageInfo { startCursor endCursor hasNextPage hasPreviousPage }";
        api.query(&format!("{{ page: {list}(limit: 37, {arguments} {cursor}) {{ {selection} }} }}"))["page"].take()
    };
    let mut current = page("");
    let mut forward = ids(&current);
    while current["pageInfo"]["hasNextPage"] == true {
        current = page(&format!("after: {}", current["pageInfo"]["endCursor"]));
        forward.extend(ids(&current));
    }
    let mut backward = ids(&current);
    while current["pageInfo"]["hasPreviousPage"] == true {
        current = page(&format!("before: {}", current["pageInfo"]["startCursor"]));
        backward.splice(..0, ids(&current));
    }
    assert_eq!(forward, backward);
    forward
}

#[test]
fn both_databases_order_filter_and_page_alike() {
    let chain = Chain::with_history(1, 120);
    let [sqlite, postgres] = [Store::sqlite(), Store::postgres()].map(|store| {
        let index = Index::start(&chain.url, &store, "");
        index.catches_up(&chain);
        let by_id = walk(&index, "activitys", "");
        let tokens = walk(&index, "tokens", "");
        assert!(by_id.is_sorted(), "text sorts by bytes");
        let mut answers = vec![by_id];
        for order in ["backingWei", "splitFromDenom", "modules", "owner"] {
            for direction in ["asc", "desc"] {
                answers.push(walk(&index, "tokens", &format!("orderBy: \"{order}\", orderDirection: \"{direction}\"")));
                assert_eq!(BTreeSet::from_iter(answers.last().unwrap()), BTreeSet::from_iter(&tokens));
            }
        }
        assert!(walk(&index, "activitys", r#"where: {kind_contains: "%"}"#).is_empty());
        assert!(walk(&index, "activitys", r#"where: {kind: "' OR 1=1 --"}"#).is_empty());
        answers.push(walk(
            &index,
            "tokens",
            r#"where: {OR: [{backingWei_gt: "99999999999999999"}, {inkGene_in: [0, 1]}], live: true}"#,
        ));
        answers.push(walk(&index, "lineageEdges", r#"where: {kind_starts_with: "s"}, orderBy: "childSeed""#));
        answers.push(walk(&index, "holders", r#"orderBy: "backingWei", block: 50"#));
        answers
    });
    assert_eq!(sqlite, postgres);
    assert!(sqlite.iter().all(|ids| ids.len() > 2));
}

#[test]
fn a_past_block_answers_as_the_index_did_then() {
    let chain = Chain::with_history(2, 120);
    let query = |block: &str| {
        let token = "id owner live denomIndex metadata composeRecords { inputs { id } } splitOrigin { parentId }";
        format!(
            "{{ tokens(limit: 1000 {block}) {{ items {{ {token} }} }} holders(limit: 9 {block}) {{ items {{ id backingWei tokenCount }} }} }}"
        )
    };
    let store = Store::synced(&chain, chain.head());
    let now = Index::serve(&store, "");
    for block in [1, 40, 100] {
        let then = Store::synced(&chain, block);
        assert_eq!(now.query(&query(&format!("block: {block}"))), Index::serve(&then, "").query(&query("")));
    }
    assert!(now.ask("{ collection(block: 9999) { totalSupply } }").to_string().contains("not indexed yet"));
}

#[test]
fn routes_give_the_contracts_own_bytes() {
    let chain = Chain::with_history(3, 60);
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let newest = index.query(r#"{ tokens(where: {live: true}, orderDirection: "desc", limit: 30) { items { id } } }"#);
    for id in ids(&newest["tokens"]) {
        let token = id.parse::<U256>().unwrap();
        assert_eq!(index.get(&format!("/tokens/{id}/image.svg")).text, chain.view(I::svgCall { tokenId: token }));
        assert_eq!(
            index.get(&format!("/tokens/{id}/metadata.json")).text,
            chain.view(I::metadataJSONCall { tokenId: token })
        );
    }
    assert_eq!(["/tokens/99999/image.svg", "/tokens/x/image.svg"].map(|path| index.get(path).status), [404, 400]);
    let from_elsewhere =
        index.http.send(&format!("{}/status", index.url), &[("origin", "http://app.example")], None).unwrap();
    assert_eq!(from_elsewhere.headers["access-control-allow-origin"], "*");
    for holder in index.query("{ holders { items { id tokenCount } } }")["holders"]["items"].as_array().unwrap() {
        let owner = holder["id"].as_str().unwrap().parse().unwrap();
        assert_eq!(holder["tokenCount"], chain.view(I::balanceOfCall { owner }).to::<u64>());
    }
}

#[test]
fn lineage_pages_through_ancestry_and_descent() {
    let chain = Chain::start("");
    // 1 → 2, 3; 3 → 4…8; 2 absorbs 9. So 4 comes from 3 and 1, and has nothing to do with 2 or 9.
    for command in ["mint 0.1", "split 1 --into 0.05x2", "split 3 --into 0.01x5", "mint 0.05", "compose 2 9"] {
        succeeds(&format!("{command} --unlocked --yes --rpc-url {}", chain.url));
    }
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let edges = |id: u64| {
        let mut edges = BTreeSet::new();
        let mut after = Json::Null;
        loop {
            let query = format!(
                "{{ lineage(id: {id}, limit: 3, after: {after}) {{ items {{ parentId childId }} pageInfo {{ endCursor hasNextPage }} }} }}"
            );
            let page = index.query(&query)["lineage"].take();
            for edge in page["items"].as_array().unwrap() {
                edges.insert(format!("{}>{}", edge["parentId"], edge["childId"]).replace('"', ""));
            }
            after = page["pageInfo"]["endCursor"].clone();
            if page["pageInfo"]["hasNextPage"] == false {
                return Vec::from_iter(edges).join(" ");
            }
        }
    };
    assert_eq!([4, 9, 2, 1].map(edges), ["1>3 3>4", "2>9", "1>2 2>9", "1>2 1>3 3>4 3>5 3>6 3>7 3>8"]);
}

#[test]
fn requests_past_a_limit_are_refused() {
    let chain = Chain::start("");
    let store = Store::synced(&chain, 1);
    let index = Index::serve(&store, "");
    let nested = |open: &str, close: &str, depth: usize| format!("{}{}", open.repeat(depth), close.repeat(depth));
    let aliases = |count: usize, field: &str| (0..count).map(|n| format!("a{n}: {field} ")).collect::<String>();
    let doubling: String = (0..40).map(|n| format!("fragment f{n} on Query {{ ...f{0} ...f{0} }}", n + 1)).collect();
    for (query, cause) in [
        ("{ tokens(limit: 1001) { totalCount } }".into(), "at most 1000"),
        ("{ tokens(limit: -1) { totalCount } }".into(), "negative"),
        ("{ tokens(after: \"x\") { totalCount } }".into(), "cursor"),
        ("{ tokens(orderBy: \"id; DROP TABLE token\") { totalCount } }".into(), "cannot order"),
        (format!("{{ {} }}", aliases(300, "__typename")), "aliases"),
        (format!("{{ {} }}", aliases(100, "tokens(limit: 1000) { items { svg metadata } }")), "cost"),
        (format!("{{ __schema {{ types {{ {} }} }} }}", nested("ofType { name ", "}", 30)), "deep"),
        (format!("{{ tokens(where: {}) {{ totalCount }} }}", nested("{AND: [", "]}", 25)), "nest"),
        (nested("{a", "}", 100_000), "nest"),
        (format!("{{ ...f0 }} {doubling} fragment f40 on Query {{ __typename }}"), "at most"),
    ] {
        let reply = index.ask(&query);
        assert!(
            reply["data"].is_null() && reply["errors"][0]["message"].as_str().unwrap().contains(cause),
            "{cause}: {reply}"
        );
    }
    assert_eq!(index.post(json!({ "query": " ".repeat((1 << 20) + 1) }).to_string()).status, 413);
    assert_eq!(["", "{", "[]", "{\"query\": 1}"].map(|body| index.post(body.into()).status), [400; 4]);
    assert_eq!(index.query("{ token(id: 0) { live } }")["token"]["live"], true);
}
