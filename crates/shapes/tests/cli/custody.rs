//! Packs and auctions in a running index.

use crate::{
    archive::Archive,
    support::{
        Api, Chain, Index, Provider, QUICK, Quirk, Rows, Store, assert_equals_fresh_sync,
        assert_has_the_chains_history, eventually, exports, fails, keep_checking, succeeds,
    },
};
use alloy_primitives::{Address, B256, U256};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes};
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS};
use std::thread;

/// The chain under its own id, but with no word of its contracts.
const UNANNOUNCED: Quirk = Quirk::PublicChain(31_337);

fn send(chain: &Chain, operation: &Operation) -> B256 {
    let receipt = chain.send(operation);
    assert_eq!(receipt["status"], "0x1");
    B256::deserialize(&receipt["transactionHash"]).unwrap()
}

/// Makes a pack of three new Shapes, and gives its id.
fn new_pack(chain: &Chain, owner: Address) -> U256 {
    let counts = vec![3, 0, 0, 0, 0, 0, 0, 0, 0];
    let value = chain.view_at(PACKS, Packs::quoteMintCall { mintCounts: counts.clone() }).totalWei;
    send(
        chain,
        &Operation {
            value,
            ..Operation::to(PACKS, owner, Packs::createPackCall { shapeIds: vec![], mintCounts: counts })
        },
    );
    chain.view_at(PACKS, Packs::totalMintedCall)
}

/// A new pack that account 7 gives to account 8, and the transaction that does so.
fn given_pack(chain: &Chain) -> (U256, B256) {
    let (from, to) = (ACCOUNTS[7].address, ACCOUNTS[8].address);
    let id = new_pack(chain, from);
    (id, send(chain, &Operation::to(PACKS, from, Packs::transferFromCall { from, to, tokenId: id })))
}

/// An index that follows no custodian.
pub(crate) fn without_custodians(chain: &Chain, store: &Store) {
    let provider = Provider::start(&chain.url, &[UNANNOUNCED]);
    let flags = format!("--address {} --until-block {}", chain.shapes, chain.head());
    assert!(Index::start(&provider.url, store, &flags).process.exit_status().success());
}

#[track_caller]
fn refusal(index: &Index, query: &str) -> String {
    let reply = index.ask(query);
    assert!(reply["data"].is_null(), "{reply}");
    reply["errors"][0]["message"].as_str().unwrap().into()
}

/// What /ready says of the packs contract, once that holds this text.
#[track_caller]
fn packs_are_incomplete(index: &Index, text: &str) -> Json {
    eventually(&format!("the packs are incomplete because of {text:?}"), || {
        let ready = index.get("/ready").json();
        let packs = ready["incomplete"].as_array()?.iter().find(|it| it["kind"] == "packs")?.clone();
        (ready["ready"] == true && packs["reason"].as_str()?.contains(text)).then_some(packs)
    })
}

#[track_caller]
fn becomes_whole(index: &Index, chain: &Chain) {
    let head = chain.head();
    eventually("every custodian is whole", || {
        let ready = index.get("/ready").json();
        (ready["ready"] == true && ready["block"] == head && ready["incomplete"] == json!([])).then_some(())
    });
}

#[test]
fn the_dev_chains_contracts_are_followed_through_a_reorg_and_audited() {
    let chain = Chain::with_custody(1, 120);
    for store in Store::both() {
        let index = Index::start(&chain.url, &store, QUICK);
        assert_eq!(index.reaches("ready")["audit"], "agreed");
        chain.add_custody(2, 25);
        index.catches_up(&chain);
        chain.call("anvil_rollback", json!([15]));
        chain.add_custody(3, 25);
        becomes_whole(&index, &chain);
        assert_equals_fresh_sync(&store, &chain);
        succeeds(&format!("verify --rpc-url {} --database {store}", chain.url));

        let data = index.query(
            "{ collection { redeemableBacking } custodians { kind primary complete } \
               accounts(limit: 1000) { items { backingWei } } \
               heldShapes(where: { kind: \"stranded\" }, limit: 1000) { items { backingWei } } \
               packs(where: { owner_not: null }) { items { valueWei shapes { backingWei } } } \
               bids { items { addedWei cards { backingWei } } } }",
        );
        let wei = |text: &Json| text.as_str().unwrap().parse::<u128>().unwrap();
        let sum = |rows: &Json| rows.as_array().unwrap().iter().map(|row| wei(&row["backingWei"])).sum::<u128>();
        assert_eq!(
            sum(&data["accounts"]["items"]) + sum(&data["heldShapes"]["items"]),
            wei(&data["collection"]["redeemableBacking"])
        );
        for (list, total, parts) in [("packs", "valueWei", "shapes"), ("bids", "addedWei", "cards")] {
            let rows = data[list]["items"].as_array().unwrap();
            assert!(!rows.is_empty() && rows.iter().all(|row| wei(&row[total]) == sum(&row[parts])), "{rows:?}");
        }
        for list in ["bid", "escrowedCard"] {
            let id = index.query(&format!("{{ all: {list}s {{ items {{ id }} }} }}"))["all"]["items"][0]["id"].take();
            let shouted = id.to_string().to_uppercase();
            assert_eq!(index.query(&format!("{{ one: {list}(id: {shouted}) {{ id }} }}"))["one"]["id"], id);
        }
        let whole = |kind| json!({ "kind": kind, "primary": true, "complete": true });
        assert_eq!(data["custodians"], json!([whole("packs"), whole("auctionHouse")]));
    }
}

#[test]
fn numbers_beyond_64_bits_are_kept_filtered_and_ordered() {
    let chain = Chain::start("");
    let seller = ACCOUNTS[7].address;
    let pack = new_pack(&chain, seller);
    send(
        &chain,
        &Operation::to(PACKS, seller, Packs::setApprovalForAllCall { operator: AUCTION_HOUSE, approved: true }),
    );
    for (id, reserve) in [(pack, u64::MAX), (new_pack(&chain, seller), 5)] {
        let call = House::createAuction_1Call {
            nft: PACKS,
            tokenId: id,
            duration: 60,
            reserveUnits: reserve,
            minIncrementBps: 0,
            extensionWindow: 0,
        };
        send(&chain, &Operation::to(AUCTION_HOUSE, seller, call));
    }
    for store in Store::both() {
        let index = Index::start(&chain.url, &store, QUICK);
        becomes_whole(&index, &chain);
        let reserves = |arguments: &str| {
            let data = index.query(&format!("{{ auctions({arguments}) {{ items {{ reserveUnits }} }} }}"));
            Vec::from_iter(
                data["auctions"]["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|row| row["reserveUnits"].as_str().unwrap().parse::<u64>().unwrap()),
            )
        };
        assert_eq!(reserves(r#"orderBy: "reserveUnits""#), [5, u64::MAX]);
        assert_eq!(reserves(&format!(r#"where: {{ reserveUnits_gt: "{}" }}"#, u64::MAX - 1)), [u64::MAX]);
        assert_eq!(reserves("where: { reserveUnits_gt: -1, tokenId: 2 }"), [5]);
        let account = index.query(&format!(r#"{{ account(id: "{seller}") {{ tokenCount lotWei packWei }} }}"#));
        assert_eq!(account["account"], json!({ "tokenCount": 6, "lotWei": "60000000000000000", "packWei": "0" }));
    }
}

#[test]
fn format_1_gains_them_from_a_node_or_an_archive_and_loses_no_row_without_either() {
    let chain = Chain::with_custody(1, 80);
    let archive = Archive::of(&chain.url);
    for (store, has_archive) in Store::both().zip([true, false]) {
        without_custodians(&chain, &store);
        let rows_before = Rows::of(&store);
        store.make_format_1();
        let before = exports(&store);
        let server = Index::serve(&store, "");
        assert!(server.get("/ready").json()["incomplete"][0]["reason"].as_str().unwrap().contains("not begun"));
        assert_eq!(server.metric("shapes_incomplete_contracts "), Some(1));
        drop(server);

        let provider = Provider::start(&chain.url, &[Quirk::PrunedBefore(chain.head() - 10)]);
        let index = Index::start(&provider.url, &store, QUICK);
        assert_eq!(packs_are_incomplete(&index, "--archive")["fromBlock"], store.note("deployment")["block"]);
        for query in [
            "packs { totalCount }",
            "packHoldings { totalCount }",
            "bids { totalCount }",
            "accounts { totalCount }",
            "movements { totalCount }",
            r#"activitys(where: { kind: "bid" }) { totalCount }"#,
        ] {
            assert!(refusal(&index, &format!("{{ {query} }}")).contains("incomplete"), "{query}");
        }
        assert_eq!(index.metric("shapes_incomplete_contracts "), Some(3));
        assert!(exports(&store) == before);
        let changed = rows_before.differences(&Rows::of(&store));
        let may_change = ["shapes_meta", "movement_run", "moved_shape"];
        assert!(changed.keys().all(|table| may_change.contains(&table.as_str())), "{changed:#?}");
        drop(index);

        // The writer adds its contracts before it stores a status that names them.
        let mut status = store.note("status");
        status["incomplete"] = json!([]);
        store.set_note("status", &status);
        assert_eq!(Index::serve(&store, "").metric("shapes_incomplete_contracts "), Some(3));

        let index = match has_archive {
            true => Index::start(&provider.url, &store, &format!("{QUICK} --archive {archive}")),
            false => Index::start(&chain.url, &store, QUICK),
        };
        assert_eq!(index.reaches("ready")["incomplete"], json!([]));
        assert_has_the_chains_history(&store, &chain);
    }
}

#[test]
fn a_contract_is_added_by_a_flag_or_by_the_market_and_an_archive_gains_it() {
    let chain = Chain::with_custody(1, 60);
    let provider = Provider::start(&chain.url, &[UNANNOUNCED]);
    let address = format!("--address {}", chain.shapes);
    let archive = Archive::absent();
    archive.write(&provider.url, &address);
    let store = Store::sqlite();
    without_custodians(&chain, &store);

    let index = Index::start(&provider.url, &store, &format!("{QUICK} --packs {PACKS}"));
    becomes_whole(&index, &chain);
    assert_eq!(index.query("{ auctions { totalCount } }")["auctions"]["totalCount"], 0);
    send(&chain, &Operation::new(ACCOUNTS[0].address, IShapes::setPointerCall { pointer: 1, target: AUCTION_HOUSE }));
    chain.add_custody(2, 15);
    becomes_whole(&index, &chain);
    assert_has_the_chains_history(&store, &chain);

    archive.write(&provider.url, &format!("{address} --packs {PACKS}"));
    provider.set(&[UNANNOUNCED, Quirk::PrunedBefore(chain.head())]);
    let store = Store::sqlite();
    let index = Index::start(&provider.url, &store, &format!("{QUICK} --archive {archive}"));
    becomes_whole(&index, &chain);
    assert_has_the_chains_history(&store, &chain);
}

#[test]
fn an_address_that_is_no_such_contract_is_refused_before_anything_is_written() {
    let chain = Chain::start("");
    let provider = Provider::start(&chain.url, &[UNANNOUNCED]);
    let store = Store::sqlite();
    for (flags, cause) in [
        (format!("--packs {}", ACCOUNTS[1].address), "nothing there answers shapes()"),
        (format!("--packs {}", chain.shapes), "it is Shapes itself"),
        (format!("--packs {AUCTION_HOUSE}"), "it does not answer totalMinted()"),
        (format!("--packs {PACKS} --auction-house {PACKS}"), "it is the packs contract"),
    ] {
        let command =
            format!("index --port 0 --rpc-url {} --address {} --database {store} {flags}", provider.url, chain.shapes);
        let error = fails(&command, cause);
        assert!(error.contains("check --packs"), "{error}");
        assert!(!std::path::Path::new(&store.to_string()).exists());
    }
}

#[test]
fn a_contradiction_stops_one_contracts_rows_until_the_lost_log_is_found() {
    let chain = Chain::with_custody(1, 40);
    let (id, transfer) = given_pack(&chain);
    send(&chain, &Operation::to(PACKS, ACCOUNTS[8].address, Packs::openCall { packId: id }));
    let bad_block = chain.head();
    chain.mine(70);
    let provider = Provider::start(&chain.url, &[Quirk::Hidden(transfer)]);
    let store = Store::sqlite();
    let index = Index::start(&provider.url, &store, QUICK);
    assert_eq!(packs_are_incomplete(&index, "contradiction")["fromBlock"], bad_block);
    assert!(refusal(&index, "{ packs { totalCount } }").contains(&format!("as the owner of pack {id}")));

    chain.add_custody(2, 10);
    index.catches_up(&chain);
    keep_checking(|| index.assert_phase("ready"));
    assert!(index.query("{ auctions { totalCount } }")["auctions"]["totalCount"].as_u64() > Some(0));
    assert!(refusal(&Index::serve(&store, ""), "{ accounts { totalCount } }").contains("contradiction"));

    provider.set(&[Quirk::HiddenFromLogs(transfer)]);
    becomes_whole(&index, &chain);
    assert_has_the_chains_history(&store, &chain);
}

#[test]
fn an_audit_withholds_a_contracts_rows_across_a_restart_until_they_agree() {
    let chain = Chain::with_custody(1, 40);
    let (id, transfer) = given_pack(&chain);
    chain.mine(70);
    let provider = Provider::start(&chain.url, &[Quirk::Hidden(transfer)]);
    let store = Store::sqlite();
    let index = Index::start(&provider.url, &store, QUICK);
    packs_are_incomplete(&index, &format!("pack {id} of {PACKS:#x} owner"));
    eventually("readers know", || index.ask("{ packs(block: 20) { totalCount } }")["errors"].as_array().map(drop));
    fails(&format!("verify --rpc-url {} --database {store}", chain.url), "differs from the contract");
    drop(index);

    provider.set(&[Quirk::Hidden(transfer), Quirk::NoCalls]);
    let index = Index::start(&provider.url, &store, QUICK);
    packs_are_incomplete(&index, "the audit");
    drop(index);

    provider.set(&[Quirk::HiddenFromLogs(transfer)]);
    let index = Index::start(&provider.url, &store, QUICK);
    becomes_whole(&index, &chain);
    assert_has_the_chains_history(&store, &chain);
}

#[test]
fn a_request_waits_for_a_short_backfill_while_the_old_answers_are_served() {
    let chain = Chain::with_custody(1, 20);
    let store = Store::sqlite();
    without_custodians(&chain, &store);
    store.make_format_1();
    let provider = Provider::start(&chain.url, &[]);
    thread::scope(|scope| {
        let mut request = None;
        let mut running = None;
        // The node answers nothing until this ends.
        provider.set_after(|| {
            let index = running.insert(Index::start(&provider.url, &store, QUICK));
            let api = Api { url: index.url.clone(), http: Default::default() };
            request = Some(scope.spawn(move || api.ask("{ packs { totalCount } }")));
            assert!(index.query("{ tokens { totalCount } }")["tokens"]["totalCount"].as_u64() > Some(0));
            eventually("the request has been tried", || {
                index.metric("shapes_graphql_errors").filter(|count| *count > 0)
            });
            Vec::new()
        });
        let reply = request.unwrap().join().unwrap();
        let count = chain.view_at(PACKS, Packs::totalMintedCall).to::<u64>();
        assert_eq!(reply["data"]["packs"]["totalCount"], count, "{reply}");
    });
}

#[test]
fn an_archive_says_when_it_lacks_a_contracts_logs() {
    let chain = Chain::with_custody(1, 20);
    let (_, transfer) = given_pack(&chain);
    let provider = Provider::start(&chain.url, &[Quirk::Hidden(transfer)]);
    let archive = Archive::absent();
    fails(&format!("archive --rpc-url {} -o {archive}", provider.url), "the archive is not whole");
    // The file does not vouch for the packs, so they come from the node.
    let store = Store::sqlite();
    let index = Index::start(&chain.url, &store, &format!("{QUICK} --archive {archive}"));
    becomes_whole(&index, &chain);
    assert_has_the_chains_history(&store, &chain);
    assert!(!index.process.log().contains("withheld"));
}
