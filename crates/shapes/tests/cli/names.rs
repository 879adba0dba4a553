//! Columns that hold one of a closed set of names: formations, inks, kinds and causes.

use crate::support::{Chain, Index, Store};
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use shapes_protocol::{Gene, abi::IShapes as I};

/// By their numbers in the ABI.
const FORMATIONS: [&str; 5] = ["Fragment", "Direct", "Composed", "Complete", "Black"];

#[test]
fn formations_and_inks_are_the_contracts_and_can_be_filtered_by() {
    let chain = Chain::with_history(1, 150);
    for store in Store::both() {
        store.sync(&chain, chain.head());
        // No history reaches a Black Shape.
        let black = store.table("token").iter().find(|row| row["live"] == 1).unwrap()["id"].to_string();
        store.execute(&format!("UPDATE token SET is_black = 1 WHERE id = {black}"));
        let index = Index::serve(&store, "");
        let tokens = |filter: &str| {
            let query = format!(
                "{{ tokens(where: {{live: true, {filter}}}, limit: 1000) {{ items {{ id formation ink }} }} }}"
            );
            index.query(&query)["tokens"]["items"].as_array().unwrap().clone()
        };
        let all = tokens("");
        for token in &all {
            let id = token["id"].as_str().unwrap();
            let state = chain.view(I::shapeStateCall { tokenId: id.parse::<U256>().unwrap() });
            let formation = if id == black { "Black" } else { FORMATIONS[usize::from(state.formation)] };
            assert_eq!([&token["formation"], &token["ink"]], [formation, Gene::ALL[usize::from(state.inkGene)].name()]);
        }
        let those = |is_wanted: &dyn Fn(&Json) -> bool| Vec::from_iter(all.iter().filter(|it| is_wanted(it)).cloned());
        for name in FORMATIONS {
            let matching = those(&|token| token["formation"] == name);
            assert!(!matching.is_empty(), "no Shape is {name}");
            assert_eq!(tokens(&format!("formation: \" {} \"", name.to_lowercase())), matching);
            assert_eq!(tokens(&format!("formation_not_in: [\"{name}\"]")), those(&|token| token["formation"] != name));
        }
        assert_eq!(tokens(r#"ink_in: ["MURK", "Dense"]"#), those(&|it| it["ink"] == "Murk" || it["ink"] == "Dense"));
        let starts_with_comp = |token: &Json| token["formation"].as_str().unwrap().starts_with("Comp");
        assert_eq!(tokens(r#"formation_starts_with: "Comp""#), those(&starts_with_comp));

        let at_first =
            index.query(r#"{ tokens(block: 1, where: {formation: "Direct"}, orderBy: "ink") { items { id } } }"#);
        assert_eq!(at_first["tokens"]["items"], json!([{ "id": "0" }]));
    }
}

#[test]
fn a_name_that_does_not_exist_is_refused_with_those_that_do() {
    let chain = Chain::with_history(1, 5);
    let store = Store::synced(&chain, chain.head());
    let index = Index::serve(&store, "");
    let count =
        |list: &str, filter: &str| index.ask(&format!("{{ rows: {list}(where: {{{filter}}}) {{ totalCount }} }}"));
    for (list, field, listed) in [
        ("activitys", "kind", "mint, compose, decompose"),
        ("lineageEdges", "kind", "continuation, revival, split"),
        ("heldShapes", "kind", "pack, claim, lot"),
        ("movements", "cause", "mint, transfer, compose"),
        ("tokens", "formation", "Fragment, Direct, Composed, Complete, Black"),
        ("tokens", "ink", "Void, Faint, Sparse"),
    ] {
        let known = listed.split(',').next().unwrap();
        for filter in [
            format!("{field}: \"mints\""),
            format!("{field}_not: \"mints\""),
            format!("{field}_in: [\"{known}\", \"mints\"]"),
            format!("OR: [{{{field}_not_in: [\"mints\"]}}]"),
        ] {
            let reply = count(list, &filter);
            let message = reply["errors"][0]["message"].as_str().unwrap_or_default();
            assert!(
                message.contains(&format!("there is no {field} \"mints\"; use one of {listed}")),
                "{filter}: {reply}"
            );
        }
        // A part of a name is no name.
        assert_eq!(count(list, &format!("{field}_contains: \"mints\""))["data"]["rows"]["totalCount"], 0);
    }
    // The protocol's own indexer answers these with no rows.
    for text in ["Mint", "mint' --"] {
        assert_eq!(count("activitys", &format!("kind: \"{text}\""))["data"]["rows"]["totalCount"], 0);
    }
}
