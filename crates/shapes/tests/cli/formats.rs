//! Files that a released binary wrote must open whole, and go on. `tests/formats/README.md` describes them.

use crate::support::{
    Chain, Index, Provider, Quirk, Rows, Store, assert_equals_fresh_sync, exports, fresh_sync, in_repository, succeeds,
};
use alloy_primitives::U256;
use flate2::read::GzDecoder;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::{IShapeAuctionHouse, IShapePacks, IShapes};
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS};
use std::{fs::File, io, path::Path};
use tempfile::TempDir;

const CSV_HEADERS: usize = 3;

/// A kept chain, running, and the folder that also holds its kept indexes.
struct Kept {
    chain: Chain,
    /// Declared after the chain, so that the node stops before its journal is removed.
    scratch: TempDir,
    folder: &'static str,
}

pub(crate) fn unpack(folder: &str, name: &str, into: &Path) {
    let packed = File::open(in_repository(&format!("crates/shapes/tests/formats/{folder}/{name}.gz"))).unwrap();
    io::copy(&mut GzDecoder::new(packed), &mut File::create(into.join(name)).unwrap()).unwrap();
}

impl Kept {
    fn open(folder: &'static str) -> Self {
        let scratch = TempDir::new().unwrap();
        unpack(folder, "chain.jsonl", scratch.path());
        Self { chain: Chain::start(&format!("--state {}", scratch.path().display())), scratch, folder }
    }

    /// Fills an empty database with the kept index of its kind.
    fn restore(&self, store: &Store) {
        match store {
            Store::Sqlite(directory) => unpack(self.folder, "index.db", directory.path()),
            Store::Postgres(server) => {
                unpack(self.folder, "index.sql", self.scratch.path());
                server.restore(&self.scratch.path().join("index.sql"));
            }
        }
    }
}

/// The rows, without the digests of blocks with text changes: 0.1.0 left a collection's address out of those.
fn rows_but_text_digests(store: &Store) -> Rows {
    let mut rows = Rows::of(store);
    let text_blocks = rows.text_blocks();
    for block in rows.table_mut("block") {
        if text_blocks.contains(&block["number"].as_u64().unwrap()) {
            block.remove("digest");
        }
    }
    rows
}

#[track_caller]
fn assert_same_rows(kept: &Store, fresh: &Store) {
    let differences = rows_but_text_digests(kept).differences(&rows_but_text_digests(fresh));
    assert!(differences.is_empty(), "the kept index differs from a fresh sync: {differences:#?}");
    assert!(exports(kept) == exports(fresh), "the exports differ from those of a fresh sync");
}

fn state_at(index: &Index, block: u64) -> Json {
    let token = "id owner live denomIndex metadata composeRecords { inputs { id } } splitOrigin { parentId }";
    index.query(&format!(
        "{{ tokens(limit: 1000, block: {block}) {{ items {{ {token} }} }} \
            holders(block: {block}) {{ items {{ id backingWei tokenCount }} }} \
            collection(block: {block}) {{ totalSupply redeemableBacking mintFee renderer collection }} }}"
    ))
}

fn opens_whole_and_goes_on(folder: &'static str, exported_rows: usize) {
    for store in Store::both() {
        let kept = Kept::open(folder);
        kept.restore(&store);
        let chain = &kept.chain;
        let head = chain.head();
        let fresh = Store::synced(chain, head);
        // Readers take it as it is.
        assert!(exports(&store) == exports(&fresh), "the exports differ from those of a fresh sync");
        assert_eq!(exports(&store).lines().count(), exported_rows + CSV_HEADERS);

        let reader = Index::serve(&store, "");
        let fresh_reader = Index::serve(&fresh, "");
        for block in [1, head / 3, 2 * head / 3, head] {
            assert_eq!(state_at(&reader, block), state_at(&fresh_reader, block));
            succeeds(&format!("verify --rpc-url {} --database {store} --block {block}", chain.url));
        }

        let incomplete = reader.ask("{ packs { totalCount } }")["errors"][0]["message"].take();
        assert!(incomplete.as_str().unwrap().contains("incomplete"), "{incomplete}");
        assert_eq!(store.note("format"), 1);

        store.sync(chain, head);
        assert_eq!(store.note("format"), 2);
        assert_same_rows(&store, &fresh);
        assert_eq!(reader.query("{ packs { totalCount } }")["packs"]["totalCount"], 0);

        // The reorg takes back rows that the released binary wrote.
        chain.call("anvil_rollback", json!([5]));
        chain.add_history(1, 60);
        let index = Index::start(&chain.url, &store, "");
        index.catches_up(chain);
        succeeds(&format!("verify --rpc-url {} --database {store}", chain.url));
        assert_same_rows(&store, &fresh_sync(&store, chain));
    }
}

#[test]
fn format_1_opens_whole_and_goes_on() {
    opens_whole_and_goes_on("v1", 225);
}

#[test]
fn format_1_with_text_changes_opens_whole_and_goes_on() {
    opens_whole_and_goes_on("v1/texts", 93);
}

#[test]
fn a_chain_of_format_1_gains_packs_and_auctions_and_keeps_them() {
    let Kept { chain, scratch, .. } = Kept::open("v1");
    let totals = |chain: &Chain| {
        let packs = chain.view_at(PACKS, IShapePacks::totalMintedCall);
        (packs, chain.view_at(AUCTION_HOUSE, IShapeAuctionHouse::auctionCountCall))
    };
    let deployment = chain.call("shapes_deployment", json!([]));
    assert_eq!([&deployment["packs"], &deployment["auctionHouse"]], [&json!(PACKS), &json!(AUCTION_HOUSE)]);

    let owner = ACCOUNTS[7].address;
    let price = (chain.view(IShapes::unitCall) + chain.view(IShapes::mintFeeCall)) * U256::from(3);
    let create = IShapePacks::createPackCall { shapeIds: vec![], mintCounts: vec![3, 0, 0, 0, 0, 0, 0, 0, 0] };
    let approve = IShapePacks::approveCall { to: AUCTION_HOUSE, tokenId: U256::ONE };
    let list =
        IShapeAuctionHouse::createAuction_1Call { nft: PACKS, tokenId: U256::ONE, duration: 60, ..Default::default() };
    for operation in [
        Operation { value: price, ..Operation::to(PACKS, owner, create) },
        Operation::to(PACKS, owner, approve),
        Operation::to(AUCTION_HOUSE, owner, list),
    ] {
        assert_eq!(chain.send(&operation)["status"], "0x1");
    }

    drop(chain);
    let chain = Chain::start(&format!("--state {}", scratch.path().display()));
    assert_eq!(totals(&chain), (U256::ONE, U256::ONE));
    // The contracts outlast even a return to the deployment's block.
    chain.call("anvil_reset", json!([]));
    assert_eq!(totals(&chain), (U256::ZERO, U256::ZERO));
}

#[test]
fn an_archive_that_names_no_custodian_is_all_that_shapes_needs() {
    let kept = Kept::open("v1/texts");
    let archive = in_repository("crates/shapes/tests/formats/archive-v1/texts.archive");
    let provider = Provider::start(&kept.chain.url, &[Quirk::PrunedBefore(kept.chain.head()), Quirk::NoCalls]);
    let store = Store::sqlite();
    let index = Index::start(&provider.url, &store, &format!("--archive {}", archive.display()));
    index.catches_up(&kept.chain);
    assert!(exports(&store) == exports(&Store::synced(&kept.chain, kept.chain.head())));
    assert_eq!(index.get("/ready").json()["incomplete"].as_array().unwrap().len(), 2);
    drop(index);
    store.sync(&kept.chain, kept.chain.head());
    assert_equals_fresh_sync(&store, &kept.chain);
}

/// Has every block fetched and compared again, as a writer does once it has caught its node losing logs.
fn recheck_everything(store: &Store, chain: &Chain) {
    let mut note = store.note("sync");
    note["recheck_from"] = store.note("deployment")["block"].take();
    store.set_note("sync", &note);
    store.sync(chain, chain.head());
    assert!(store.note("sync")["recheck_from"].is_null());
}

#[test]
fn a_recheck_accepts_the_digests_of_format_1() {
    let kept = Kept::open("v1/texts");
    for store in Store::both() {
        kept.restore(&store);
        let unwinds = store.note("unwinds");
        recheck_everything(&store, &kept.chain);
        assert_eq!(store.note("unwinds"), unwinds, "blocks were taken back");

        // A digest that is wrong shows that the recheck does compare them.
        let block = Rows::of(&store).text_blocks().into_iter().min().unwrap();
        store.execute(&format!("UPDATE block SET digest = 7 WHERE number = {block}"));
        recheck_everything(&store, &kept.chain);
        assert_eq!(store.note("unwinds").as_array().unwrap().last().unwrap()["from_block"], block);
        assert_equals_fresh_sync(&store, &kept.chain);
    }
}
