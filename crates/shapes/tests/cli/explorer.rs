//! The explorer's pages as of a block, and while rows of packs or auctions are lacking, on both databases.
//! `tests/clients` has what needs a browser.

use crate::{
    formats::unpack,
    support::{Api, Chain, Dev, Index, Store, shapes},
};
use alloy_primitives::Address;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes;
use shapes_testkit::{AUCTION_HOUSE, Operation, PACKS};

const NOTICE: &str = "notice incomplete";

#[track_caller]
fn page(api: &Api, path: &str) -> String {
    let reply = api.get(path);
    assert_eq!(reply.status, 200, "{path}: {}", reply.text);
    reply.text
}

/// Changes what the database says of one followed contract.
fn amend(store: &Store, kind: &str, change: impl Fn(&mut Json)) {
    let mut roster = store.note("custodians");
    roster.as_array_mut().unwrap().iter_mut().filter(|it| it["custodian"]["kind"] == kind).for_each(change);
    store.set_note("custodians", &roster);
}

#[test]
fn pages_leave_out_what_an_incomplete_contract_holds_and_say_so() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let pack = dev.api.query(&format!(r#"{{ pack(id: "{PACKS}-1") {{ owner shapeIds }} }}"#))["pack"].take();
    let owner = format!("/holders/{}", pack["owner"].as_str().unwrap());
    let packed = format!("/tokens/{}", pack["shapeIds"][0].as_str().unwrap());
    let stranger = format!("/holders/0x{}", "12".repeat(20));
    for store in Store::both() {
        store.sync(&dev.rpc, dev.rpc.head());
        let server = Index::serve(&store, "");
        let affected = ["/", "/packs", "/activity", "/activity?kind=packCreated", &owner, &packed];
        for path in affected {
            assert!(!page(&server, path).contains(NOTICE), "{path}");
        }
        assert!(page(&server, &owner).contains("Backing in all"));
        assert_eq!(server.get(&stranger).status, 404);

        let version = page(&server, "/live");
        amend(&store, "packs", |it| it["lacksFrom"] = json!(2));
        for path in affected.into_iter().chain([stranger.as_str()]) {
            let text = page(&server, path);
            assert!(text.contains(NOTICE) && text.contains("its history is being fetched"), "{path}");
            assert!(!text.contains("Backing in all") && !text.contains("<strong>Pack 1<"), "{path}");
        }
        assert_eq!(server.get("/packs/1").status, 503);
        assert_ne!(page(&server, "/live"), version, "open pages would not follow");
        for path in ["/auctions", "/auctions/0"] {
            let text = page(&server, path);
            assert!(text.contains("Auction 0") && !text.contains(NOTICE), "{path}");
        }
    }
}

#[test]
fn a_contract_that_is_not_the_primary_one_is_in_its_urls_and_commands() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let store = Store::synced(&dev.rpc, dev.rpc.head());
    for kind in ["packs", "auctionHouse"] {
        amend(&store, kind, |it| it["custodian"]["isPrimary"] = json!(false));
    }
    let server = Index::serve(&store, "");
    for (list, contract, id, command) in [
        ("packs", PACKS, 3, format!("shapes pack claim 3 --packs {PACKS}")),
        ("auctions", AUCTION_HOUSE, 0, format!("shapes auction bid 0 --auction-house {AUCTION_HOUSE}")),
    ] {
        let path = format!("/{list}/{contract:#x}-{id}");
        assert!(page(&server, &format!("/{list}")).contains(&format!("href=\"{path}\"")));
        assert!(page(&server, &path).contains(&command));
        assert!(page(&server, &format!("/search?q={contract}-{id}")).contains(&command));
        assert_eq!(server.get(&format!("/{list}/{id}")).status, 404);
    }
}

#[test]
fn the_time_left_stands_still_in_an_index_that_does_not_follow_the_chain() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let head = dev.rpc.head();
    let store = Store::synced(&dev.rpc, head);
    let text = page(&Index::serve(&store, ""), "/auctions/0");
    assert!(text.contains(&format!(" left at block {head}<")) && !text.contains("data-seconds"), "{text}");
    assert!(page(&dev.api, "/auctions/0").contains("data-seconds"));
    assert!(!page(&dev.api, &format!("/auctions/0?block={head}")).contains("data-seconds"));
}

/// A page's content, without the line that says how the index stands.
fn content(api: &Api, path: &str) -> String {
    page(api, path).split_once("<main").unwrap().1.into()
}

#[test]
fn a_page_as_of_a_block_is_what_an_index_that_ended_there_shows() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let block = 54;
    let ended = Store::synced(&dev.rpc, block);
    let ended = Index::serve(&ended, "");
    let holders = [1, 3, 4].map(|account| format!("/holders/{}", ACCOUNTS[account].address));
    let others =
        "/ /holders /activity /packs /auctions /tokens/5 /tokens/6 /tokens/88 /tokens/94/lineage /tokens/30/records";
    // What is left is the text, and the names of the cards.
    let essence = |content: &str| -> Vec<String> {
        let words = content.split(['<', '"']).filter_map(|part| {
            if part.starts_with("/cards/") { Some(part) } else { part.split_once('>').map(|(_, text)| text.trim()) }
        });
        let is_only_for_the_newest = |text: &str| text.contains("orkbench") || text.starts_with("shapes ");
        words.filter(|text| !text.is_empty() && !is_only_for_the_newest(text)).map(String::from).collect()
    };
    for store in Store::both() {
        store.sync(&dev.rpc, dev.rpc.head());
        let server = Index::serve(&store, "");
        for path in others.split(' ').chain(holders.iter().map(String::as_str)) {
            let past = content(&server, &format!("{path}?block={block}"));
            let (_, past) = past.split_once("See it as it is now").unwrap();
            assert_eq!(essence(past), essence(&content(&ended, path)), "{path}");
        }
    }
}

#[test]
fn holders_are_paged_by_number_and_a_cursor_still_finds_its_page() {
    let chain = Chain::start("");
    let mint = chain.mint(ACCOUNTS[0].address);
    for byte in 1..=60 {
        let call = IShapes::mintToCall { amountWei: chain.view(IShapes::unitCall), to: Address::repeat_byte(byte) };
        chain.send(&Operation { value: mint.value, ..Operation::new(mint.from, call) });
    }
    let store = Store::synced(&chain, chain.head());
    let server = Index::serve(&store, "");
    let list =
        r#"holders(orderBy: "backingWei", orderDirection: "desc", limit: 50) { items { id } pageInfo { endCursor } }"#;
    let first = server.query(&format!("{{ {list} }}"))["holders"].take();
    let text = page(&server, "/holders");
    let places: Vec<_> =
        first["items"].as_array().unwrap().iter().map(|it| text.find(it["id"].as_str().unwrap()).unwrap()).collect();
    assert!(places.is_sorted() && text.contains("1 to 50 of 61 holders"));
    let second = content(&server, "/holders?page=2");
    assert!(second.contains("51 to 61 of 61 holders") && second.contains("Previous"));
    assert_eq!(
        content(&server, &format!("/holders?after={}", first["pageInfo"]["endCursor"].as_str().unwrap())),
        second
    );
}

#[test]
fn an_old_block_without_events_says_whose_time_stands_for_it() {
    let dev = Dev::run(shapes("dev --rpc-port 0 --port 0"));
    let head = dev.rpc.head();
    dev.rpc.call("anvil_mine", json!([1_100]));
    let store = Store::synced(&dev.rpc, dev.rpc.head());
    let text = page(&Index::serve(&store, ""), &format!("/auctions/0?block={}", head + 5));
    assert!(text.contains(&format!("auctions go by that of block {head},")), "{text}");
}

#[test]
fn a_database_of_format_1_has_every_page_and_route_of_shapes() {
    let store = Store::sqlite();
    let Store::Sqlite(directory) = &store else { unreachable!() };
    unpack("v1", "index.db", directory.path());
    let server = Index::serve(&store, "");
    let data = server.query("{ tokens(where: {live: true}, limit: 1) { items { id mintTxHash } } }");
    let [id, hash] = ["id", "mintTxHash"].map(|field| data["tokens"]["items"][0][field].as_str().unwrap());
    let paths = [format!("/tokens/{id}"), format!("/tx/{hash}"), format!("/holders/{}", ACCOUNTS[0].address)];
    for path in ["/", "/packs", "/auctions", "/activity", "/activity?kind=bid"]
        .into_iter()
        .chain(paths.iter().map(String::as_str))
    {
        assert!(page(&server, path).contains(NOTICE), "{path}");
    }
    page(&server, "/holders");
    assert_eq!(server.get("/auctions/0").status, 503);
    assert!(page(&server, &format!("/v1/31337/shape/{id}.svg")).starts_with("<svg"));
}
