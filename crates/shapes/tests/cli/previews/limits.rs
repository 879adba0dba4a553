//! Large previews are answered, and those that cost too much are refused.

use super::{SENDING, codes, following, is_refused, list, mint, send};
use crate::support::{ALICE, BOB, Chain, Store};
use alloy_primitives::U256;
use serde_json::json;
use shapes_protocol::abi::IShapes as I;

fn split(id: u64, children: usize, rest: &str) -> String {
    format!("previewSplit(id: {id}, denomIndexes: {:?}, {rest})", vec![0; children])
}

#[test]
fn a_split_above_the_gas_cap_is_previewed_whole_and_with_a_warning() {
    let chain = Chain::start("--no-gas-cap");
    let id = mint(&chain, ALICE, 500, 1);
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let fields = "id svg calldata warnings { code }";
    let children = index.query(&format!("{{ children: {} {{ {fields} }} }}", split(id, 500, "")))["children"].take();
    assert_eq!(list(&children).len(), 500);
    assert_eq!(codes(&children[0]["warnings"]), ["OverGasCap", "Split"]);

    let part = split(id, 500, "offset: 498, limit: 5");
    let query = format!("{{ part: {part} {{ {fields} }} sending: {part} {{ transaction {{ from to data value }} }} }}");
    let answer = index.query(&query);
    assert_eq!(list(&answer["part"]), &list(&children)[498..]);
    send(&chain, &answer["sending"][0]["transaction"]);
    assert_eq!(children[499]["svg"], chain.view(I::svgCall { tokenId: U256::from(id + 500) }));
}

#[test]
fn a_compose_near_the_gas_cap_has_a_warning_or_fits() {
    let chain = Chain::start("");
    let (ones, fives) = (mint(&chain, ALICE, 1, 125), mint(&chain, ALICE, 5, 9));
    let (tens, hundreds) = (mint(&chain, ALICE, 10, 4), mint(&chain, ALICE, 100, 3));
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let preview = |counts: [u64; 4]| {
        let ids: Vec<u64> =
            [ones, fives, tens, hundreds].into_iter().zip(counts).flat_map(|(id, n)| id..id + n).collect();
        let compose = format!("previewCompose(survivorId: {}, burnIds: {:?})", ids[0], &ids[1..]);
        index.query(&format!("{{ {compose} {{ {SENDING} }} }}"))["previewCompose"].take()
    };
    // Each makes 5 ETH: the first of 140 Shapes, which runs out of gas, and the second of 135.
    assert_eq!(codes(&preview([125, 9, 3, 3])["warnings"]), ["OverGasCap"]);
    let fitting = preview([120, 8, 4, 3]);
    assert_eq!(codes(&fitting["warnings"]), [""; 0]);
    send(&chain, &fitting["transaction"]);
}

#[test]
fn previews_that_cost_too_much_are_refused() {
    let chain = Chain::start("");
    let (small, large) = (mint(&chain, ALICE, 100, 1), mint(&chain, ALICE, 1_000, 1));
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let aliases = |count: usize, field: &str| (0..count).map(|n| format!("a{n}: {field} ")).collect::<String>();
    let thousand = split(large, 1_000, "");
    let payment = format!("planPayment(from: \"{ALICE}\", to: \"{BOB}\", amount: \"0.99\")");
    for query in [
        format!("{{ {thousand} {{ {} }} }}", aliases(8, "svg")),
        format!("{{ {thousand} {{ ...art }} }} fragment art on previewToken {{ {} }}", aliases(4, "metadata")),
        format!("{{ {} }}", aliases(20, &format!("{} {{ {} }}", split(small, 100, ""), "metadata ".repeat(20)))),
        format!("{{ {payment} {{ steps {{ tokens {{ {} }} }} }} }}", "metadata ".repeat(300)),
    ] {
        is_refused(&index, &query, "TooLarge", "costs more than 150000");
    }
    // Each child would repeat the calldata of all.
    for fields in ["calldata", "transaction { data }"] {
        is_refused(&index, &format!("{{ {thousand} {{ {fields} }} }}"), "TooLarge", "33554432 bytes");
        let with_art = format!("{{ {thousand} {{ svg metadata {fields} }} }}");
        is_refused(&index, &with_art, "TooLarge", "costs more than 150000");
    }
    let many_payments = index.ask(&format!("{{ {} }}", aliases(31, &format!("{payment} {{ block }}"))));
    assert!(many_payments["errors"][0]["message"].as_str().unwrap().contains("the query costs"), "{many_payments}");

    // A list in a variable, or in its default, is charged as one in the text is.
    let pictures = format!("previewSplit(id: {large}, denomIndexes: $into) {{ {} }}", aliases(8, "svg"));
    let into = vec![0; 1_000];
    is_refused(&index, &format!("query($into: [Int!]! = {into:?}) {{ {pictures} }}"), "TooLarge", "costs more");
    let request = json!({ "query": format!("query($into: [Int!]!) {{ {pictures} }}"), "variables": { "into": into } });
    assert_eq!(index.post(request.to_string()).json()["errors"][0]["extensions"]["code"], "TooLarge");
}
