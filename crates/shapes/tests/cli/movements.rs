//! The list of movements, through GraphQL and `shapes export`.

use crate::{
    custody::without_custodians,
    support::{ALICE, BOB, CAROL, Chain, Index, Provider, QUICK, Quirk, Store, Story, fails, succeeds, wei},
};
use alloy_primitives::{Address, U256, address};
use alloy_sol_types::SolCall;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::Operation;

const ETH: i128 = 10i128.pow(18);
const FEE: &str = "1000000000000000";
const MULTICALL: Address = address!("0xcA11bde05977b3631167028862bE2a173976CA11");

alloy_sol_types::sol! {
    function aggregate3Value((address, bool, uint256, bytes)[] calls) payable;
}

fn hex(address: Address) -> Json {
    json!(format!("{address:#x}"))
}

/// Each row as its Shape, its hundredths of an ETH, its cause and its counterparty.
fn history(index: &Index, account: Address) -> Vec<Json> {
    let rows =
        index.all("movements", &format!(r#"where: {{ account: "{account}" }}"#), "tokenId deltaWei cause counterparty");
    let brief = |row: &Json| {
        json!([wei(&row["tokenId"]), wei(&row["deltaWei"]) * 100 / ETH, row["cause"], row["counterparty"]])
    };
    rows.iter().map(brief).collect()
}

#[test]
fn each_side_of_an_operation_has_its_rows_which_can_be_filtered_ordered_and_exported() {
    let story = Story::new();
    let chain = &story.chain;
    story.act(ALICE, "mint 1");
    story.act(ALICE, &format!("split 1 --into 0.5x2 --to {BOB}"));
    story.act(BOB, "compose 2 3");
    story.act(BOB, &format!("decompose 2 --to {ALICE}"));
    story.act(BOB, &format!("redeem 2 --to {CAROL}"));
    chain.send(&Operation::new(ALICE, I::transferFromCall { from: ALICE, to: ALICE, tokenId: U256::from(3) }));
    let first_recipient = chain.view(I::feeRecipientCall);
    chain.send(&Operation::new(chain.view(I::adminCall), I::setFeeRecipientCall { newRecipient: CAROL }));
    story.act(ALICE, &format!("mint 0.01 --to {BOB}"));

    for store in Store::both() {
        let index = Index::start(&chain.url, &store, QUICK);
        index.catches_up(chain);
        let (alice, bob, carol) = (hex(ALICE), hex(BOB), hex(CAROL));
        assert_eq!(
            history(&index, ALICE),
            [json!([1, 100, "mint", null]), json!([1, -100, "split", bob]), json!([3, 50, "decompose", bob])]
        );
        assert_eq!(
            history(&index, BOB),
            [
                json!([2, 50, "split", alice]),
                json!([3, 50, "split", alice]),
                json!([3, -50, "compose", null]),
                json!([2, 50, "compose", null]),
                json!([2, -50, "decompose", alice]),
                json!([2, -50, "redeem", carol]),
                json!([4, 1, "mint", null]),
            ]
        );
        assert_eq!(
            index.all("movements", "where: { payee_not: null, tokenId_gt: 0 }", "tokenId feeWei payee"),
            [
                json!({ "tokenId": "1", "feeWei": FEE, "payee": hex(first_recipient) }),
                json!({ "tokenId": "2", "feeWei": null, "payee": carol }),
                json!({ "tokenId": "4", "feeWei": FEE, "payee": carol }),
            ]
        );

        let count = |filter: &str| index.all("movements", &format!("where: {{ {filter} }}"), "id").len();
        let half = ETH / 2;
        assert_eq!(count("deltaWei_lt: 0"), 4);
        assert_eq!(count(&format!(r#"deltaWei: "-{half}""#)), 3);
        assert_eq!(count(&format!(r#"deltaWei_lt: "-{half}""#)), 1);
        assert_eq!(count(&format!(r#"deltaWei_lt: "-{}""#, half - 1)), 4);
        assert_eq!(count(&format!(r#"deltaWei_gte: "-{}", deltaWei_lt: 0"#, half + 1)), 3);
        assert_eq!(count(&format!(r#"deltaWei_in: ["-{ETH}", "-1"]"#)), 1);

        // Paging one row at a time takes every cursor through a negative amount.
        let (mut deltas, mut after) = (Vec::new(), Json::Null);
        for _ in 0..count("") {
            let query = format!(
                r#"{{ movements(orderBy: "deltaWei", limit: 1, after: {after}) {{ items {{ deltaWei }} pageInfo {{ endCursor }} }} }}"#
            );
            let mut page = index.query(&query)["movements"].take();
            deltas.push(wei(&page["items"][0]["deltaWei"]));
            after = page["pageInfo"]["endCursor"].take();
        }
        assert!(deltas.is_sorted() && deltas[0] == -ETH && deltas[10] == ETH, "{deltas:?}");

        let fields = "id account tokenId deltaWei cause counterparty blockNumber timestamp txHash feeWei payee";
        let exported = succeeds(&format!("export movements --format jsonl --database {store}"));
        let exported: Vec<Json> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(exported, index.all("movements", "", fields));
        let early = succeeds(&format!("export movements --block 2 --database {store}"));
        assert_eq!((early.lines().next(), early.lines().count()), (Some(&*fields.replace(' ', ",")), 3));
    }
}

#[test]
fn a_transaction_that_mints_to_two_accounts_credits_each() {
    let chain = Chain::start("");
    let unit = chain.view(I::unitCall);
    let price = unit + chain.view(I::mintFeeCall);
    let shapes = Address::deserialize(&chain.call("shapes_deployment", json!([]))["shapes"]).unwrap();
    let mint_to = |to| (shapes, false, price, I::mintToCall { amountWei: unit, to }.abi_encode().into());
    let both = Operation::to(MULTICALL, ALICE, aggregate3ValueCall { calls: vec![mint_to(BOB), mint_to(CAROL)] });
    assert_eq!(chain.send(&Operation { value: price + price, ..both })["status"], "0x1");
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, QUICK);
    index.catches_up(&chain);
    assert_eq!(
        [BOB, CAROL].map(|it| history(&index, it)),
        [[json!([1, 1, "mint", null])], [json!([2, 1, "mint", null])]]
    );
}

#[test]
fn an_older_database_on_a_pruned_node_has_new_movements_and_gains_the_old_ones_later() {
    let chain = Chain::with_history(1, 40);
    let store = Store::sqlite();
    without_custodians(&chain, &store);
    store.make_format_1();
    let migrated_at = chain.head();
    let export = format!("export movements --database {store}");
    assert_eq!(fails(&export, "incomplete").lines().filter(|line| line.contains("deltaWei")).count(), 0);

    let transfer = chain.mint_and_transfer();
    let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(migrated_at - 10)]);
    let index = Index::start(&provider.url, &store, QUICK);
    index.catches_up(&chain);
    let ready = index.get("/ready").json();
    let gap = ready["incomplete"].as_array().unwrap().iter().find(|it| it["kind"] == "movements").unwrap();
    assert_eq!([&gap["fromBlock"], &gap["toBlock"]], [1, migrated_at]);
    assert!(fails(&export, "incomplete").contains("--archive"));
    fails(&format!("statement {} --database {store}", transfer.to), "the movements of blocks 1 to");
    let new = index.all("movements", &format!("where: {{ blockNumber_gt: {migrated_at} }}"), "account");
    assert_eq!(new, [transfer.from, transfer.from, transfer.to].map(|it| json!({ "account": hex(it) })));
    drop(index);

    store.sync(&chain, chain.head());
    let fresh = Store::synced(&chain, chain.head());
    assert!(succeeds(&export) == succeeds(&format!("export movements --database {fresh}")));
}
