//! `shapes auction`.

use super::{ME, UNIT, Wallet, kinds, wei};
use crate::support::{Proxy, Run, Verdict};
use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::SolCall;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::{IShapeAuctionHouse as House, IShapePacks as Packs};
use shapes_testkit::{AUCTION_HOUSE, PACKS};

const SELLER: usize = 2;
const RIVAL: usize = 3;

fn on_chain(wallet: &Wallet, auction: u64) -> House::Auction {
    wallet.chain.view_at(AUCTION_HOUSE, House::auctionsCall { auctionId: U256::from(auction) })
}

fn leader(wallet: &Wallet, auction: u64) -> (Address, u64) {
    let auction = on_chain(wallet, auction);
    (auction.highestBidder, auction.highestUnits)
}

fn all_as(wallet: &Wallet, account: usize, commands: &[&str]) {
    for command in commands {
        wallet.as_account(account, &format!("{command} --yes")).succeeds();
    }
}

fn let_a_day_pass(wallet: &Wallet) {
    wallet.chain.call("evm_increaseTime", json!([86_400]));
    wallet.chain.mine(1);
}

fn owed(wallet: &Wallet) -> Vec<Json> {
    wallet.json("list")["collectable"].as_array().unwrap().iter().map(|due| due["kind"].clone()).collect()
}

#[test]
fn an_auction_runs_from_its_creation_to_the_last_collection() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.1", "auction create 1 --duration 2h --increment 10% --extension 5m"]);
    let terms = on_chain(&wallet, 0);
    assert_eq!(
        (terms.reserveUnits, terms.duration, terms.minIncrementBps, terms.extensionWindow),
        (10, 7_200, 1_000, 300)
    );
    assert_eq!(wallet.json("show 1")["custody"]["beneficiary"], json!(ACCOUNTS[SELLER].address));

    wallet.send("mint 0.5,0.05");
    assert_eq!(kinds(&wallet.send("auction bid 0 0.15")), ["split", "approve", "approve", "bid"]);
    assert_eq!((leader(&wallet, 0), wallet.worth_of(ME)), ((ME, 15), 40));
    assert_eq!(wei(&wallet.json("list")["auctionedWei"]), U256::from(15 * UNIT));
    assert_eq!(wallet.json("show 3")["custody"]["kind"], "bid");
    all_as(&wallet, RIVAL, &["auction bid 0 0.2 --mint"]);
    assert_eq!(owed(&wallet), ["outbid"]);

    // A raise adds only what the escrow and the named card leave.
    let card = wallet.json("list --denomination 0.1")["shapes"][0]["id"].take();
    let raise = wallet.send_at_once(&format!("auction bid 0 0.3 --mint --cards {}", card.as_str().unwrap()));
    assert_eq!((leader(&wallet, 0), wei(&raise["valueWei"])), ((ME, 30), U256::from(5 * UNIT + UNIT / 10)));
    let shown = wallet.json("auction show 0");
    assert_eq!((&shown["stage"], wei(&shown["minimumBidWei"])), (&json!("running"), U256::from(33 * UNIT)));
    assert_eq!(shown["cards"].as_array().unwrap().len(), 4);
    assert!(wallet.command("auction show 0").succeeds().contains("Shape #1, which holds 0.1 ETH"));
    assert!(wallet.command("auction list").succeeds().contains("running at 0.3 ETH"));

    let_a_day_pass(&wallet);
    assert!(wallet.as_account(RIVAL, "auction settle 0 --yes").succeeds().contains("Sent 1 of 1"));
    assert_eq!(wallet.json("auction list")["auctions"], json!([]));
    assert_eq!(wallet.json("auction list --all")["auctions"][0]["stage"], "settled");
    assert_eq!(wallet.json("show 3")["custody"]["kind"], "proceeds");
    assert_eq!(kinds(&wallet.send("auction collect 0")), ["claim-lot"]);
    all_as(&wallet, RIVAL, &["auction collect"]);
    all_as(&wallet, SELLER, &["auction collect"]);
    let worth = [ME, ACCOUNTS[SELLER].address, ACCOUNTS[RIVAL].address, AUCTION_HOUSE].map(|it| wallet.worth_of(it));
    assert_eq!(worth, [40, 30, 20, 0]);
}

#[test]
fn collect_fetches_all_that_is_owed_and_settles_where_it_must() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.1,0.01", "auction create 1", "auction create 2 --duration 30days"]);
    wallet.send("mint 0.05x3");
    assert_eq!(wallet.send("auction create 3")["auctionId"], "2");
    wallet.send("auction create 4");
    wallet.call_as(ME, AUCTION_HOUSE, House::cancelAuctionCall { auctionId: U256::from(3) });
    wallet.send("auction create 5");
    wallet.send_at_once("auction bid 0 0.1 --mint");
    wallet.send_at_once("auction bid 1 0.01 --mint");
    all_as(&wallet, RIVAL, &["auction bid 1 0.02 --mint", "auction bid 2 0.5 --mint"]);
    wallet.send_at_once("pack create --mint 1");
    wallet.call_as(ME, PACKS, Packs::unsealCall { packId: U256::ONE, claimant: ME });
    let_a_day_pass(&wallet);

    assert_eq!(owed(&wallet), ["claim", "wonLot", "outbid", "proceeds", "unsoldLot"]);
    let text = wallet.command("list").succeeds();
    assert!(
        text.contains("shapes auction collect 2\n") && text.contains("0.05 ETH in auctions, and 1.66 ETH"),
        "{text}"
    );
    assert_eq!(text.matches("once that is settled").count(), 2, "{text}");
    let collected = wallet.send("auction collect");
    assert_eq!(
        kinds(&collected),
        ["claim", "settle", "claim-lot", "withdraw", "settle", "claim-proceeds", "claim-lot"]
    );
    assert_eq!(wallet.held_by(ME), [1, 5, 10, 50, 100]);
    assert_eq!(wallet.send("auction collect")["sent"], false);

    assert_eq!(kinds(&wallet.send("auction cancel 4")), ["cancel-auction", "claim-lot"]);
    assert_eq!(wallet.held_by(ME), [1, 5, 5, 10, 50, 100]);
}

#[test]
fn refusals_say_what_to_do_and_send_nothing() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.1x3", "auction create 1 --duration 1h", "auction create 2 --start 9days"]);
    all_as(&wallet, SELLER, &["auction create 3 --duration 9days"]);
    wallet.send("mint 0.05x2,1");
    wallet.send("auction create 4 --duration 9days");
    wallet.send("auction create 5");
    all_as(&wallet, RIVAL, &["auction bid 0 0.1 --mint", "auction bid 2 0.2 --mint", "auction bid 3 0.05 --mint"]);
    let_a_day_pass(&wallet);
    let head = wallet.chain.head();
    let shapes = wallet.chain.shapes;
    for (arguments, cause) in [
        ("bid 0 1".into(), "auction 0 is over"),
        ("bid 1 1".into(), "has not started: it takes bids from 20"),
        ("bid 2 0.2".into(), "too low: the minimum is 0.21 ETH"),
        ("bid 3 1".into(), "the seller cannot bid"),
        ("bid 5 1".into(), "there is no auction 5"),
        ("bid 2 2".into(), "holds 1 ETH in Shapes"),
        ("bid 2 0.5 --cards 6".into(), "more than the bid of 0.5 ETH"),
        ("bid 2 --cards 1".into(), "Shape #1 is the lot of auction 0"),
        ("bid 2 6500 --mint".into(), "at most 64 cards, not 65"),
        ("bid 2 --cards 6 1".into(), "Shape #1 is the lot of auction 0"),
        ("bid 2 --cards 6 7 --mint".into(), "required"),
        ("bid 2 --cards 6 --keep 4 7 --mint".into(), "required"),
        ("bid 2 0.215".into(), "steps of 0.01 ETH"),
        ("bid 2".into(), "required"),
        ("settle 2".into(), "auction 2 runs until 20"),
        ("settle 4".into(), "has no bid"),
        ("cancel 2".into(), "only its seller"),
        ("cancel 3".into(), "has a bid"),
        ("collect 9".into(), "there is no auction 9"),
        ("create 4".into(), "Shape #4 is the lot of auction 3"),
        ("create 6 --duration 31days".into(), "from 1 second to 30 days"),
        ("create 6 --duration 24".into(), "with its unit"),
        ("create 6 --duration 1m --extension 2m".into(), "shorter --extension"),
        ("create 6 --start 2999-01-01T00:00:00Z".into(), "within 30 days"),
        ("create 1 --pack".into(), "there is no pack 1"),
        (format!("create 1 --collection {ME}"), "not an ERC-721 collection"),
        (format!("create 6 --auction-house {shapes}"), "there is no auction house at"),
    ] {
        wallet.command(&format!("auction {arguments} --yes")).fails(cause);
    }
    assert!(wallet.command("auction create 6 --reserve 0.5 --dry-run").succeeds().contains("win it for less"));
    let preview = wallet.command("auction create 6 --duration 1H --start 2020-01-01T00:00:00Z --dry-run").succeeds();
    assert!(preview.contains("at once, since 2020-01-01"), "{preview}");
    assert_eq!(wallet.chain.head(), head);
}

#[test]
fn a_bid_of_many_small_shapes_is_composed_to_fit_and_made_once_though_killed() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.01", "auction create 1"]);
    wallet.send("mint 0.01x70");
    wallet.kill_after(3, "auction bid 0 0.66 --approve-all");
    assert_eq!(kinds(&wallet.send_at_once("auction bid 0 0.66")), ["compose", "approve-operator", "bid"]);
    assert_eq!((leader(&wallet, 0), wallet.worth_of(ME), wallet.nonce()), ((ME, 66), 4, 4));
}

#[test]
fn a_bid_that_is_overtaken_midway_stops_with_the_houses_reason() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.01", "auction create 1"]);
    wallet.send("mint 0.05");
    let rpc = wallet.chain.clone();
    let call = House::bidCall { auctionId: U256::ZERO, cardIds: Vec::new(), ethBackingWei: U256::from(10 * UNIT) };
    let rivals_bid = json!([{
        "from": ACCOUNTS[RIVAL].address,
        "to": AUCTION_HOUSE,
        "value": U256::from(10 * UNIT + UNIT / 10),
        "data": Bytes::from(call.abi_encode()),
    }]);
    let node = Proxy::start(&wallet.chain.url, move |call, _| {
        if call["method"] == "eth_sendRawTransaction" {
            rpc.call("eth_sendTransaction", rivals_bid.clone());
        }
        Verdict::Pass
    });
    wallet.command(&format!("auction bid 0 0.05 --yes --rpc-url {}", node.url)).fails("the minimum is 0.11 ETH");
    assert_eq!(wallet.held_by(ME), [5]);
}

#[test]
fn a_lot_from_an_unknown_collection_is_warned_of_and_cannot_block_a_collection() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["pack create --mint 0.05", "pack create --mint 0.1", "auction create 1 --pack"]);
    assert_eq!(wei(&wallet.json("auction show 0")["lotBackingWei"]), U256::from(5 * UNIT));
    assert_eq!(wallet.json("pack show 1")["custody"]["kind"], "lot");
    assert!(!wallet.command("auction bid 0 0.05 --mint --dry-run").succeeds().contains("unknown collection"));

    let node = wallet.node_without(&["packs"]);
    let unaware = |command: &str| format!("{command} --rpc-url {}", node.url);
    wallet.command(&unaware(&format!("auction create 2 --collection {PACKS} --yes"))).fails("is held by");
    all_as(&wallet, SELLER, &[&unaware(&format!("auction create 2 --collection {PACKS}"))]);
    for command in ["auction bid 1 0.01 --mint --yes", "auction show 1", "auction list", "list"] {
        assert!(wallet.command(&unaware(command)).succeeds().contains("may be an imitation"), "{command}");
    }
    assert_eq!(wallet.json(&unaware(&format!("auction show 1 --packs {PACKS}")))["warnings"], json!([]));

    wallet.send_at_once("auction bid 0 0.05 --mint");
    all_as(&wallet, RIVAL, &["auction bid 0 0.1 --mint"]);
    wallet.send_at_once("pack create --mint 0.05");
    wallet.send_at_once("auction create 3 --pack");
    let_a_day_pass(&wallet);
    let always_reverts = "0x5f5ffd";
    wallet.chain.call("anvil_setCode", json!([PACKS, always_reverts]));
    assert_eq!(kinds(&wallet.send_at_once("auction collect")), ["withdraw"]);
    assert_eq!(wallet.send_at_once("auction collect 1")["sent"], false);
    assert_eq!(kinds(&wallet.send_at_once("auction cancel 2")), ["cancel-auction"]);
    assert_eq!(owed(&wallet), ["wonLot", "unsoldLot"]);
}

#[test]
fn a_house_is_found_by_the_market_or_a_flag_and_a_chain_may_have_none() {
    let wallet = Wallet::new("");
    all_as(&wallet, SELLER, &["mint 0.01", "auction create 1"]);
    wallet.send_at_once("auction bid 0 0.01 --mint");
    all_as(&wallet, RIVAL, &["auction bid 0 0.02 --mint"]);
    all_as(&wallet, 0, &["admin clear-pointer market"]);
    let node = wallet.node_without(&["packs", "auctionHouse"]);
    let unaware = |command: &str| format!("{command} --rpc-url {}", node.url);
    assert_eq!(wallet.json(&unaware("list"))["collectable"], json!([]));
    wallet.command(&unaware("auction list")).fails("give its --auction-house");

    let flag = format!("--auction-house {AUCTION_HOUSE}");
    let command = wallet.json(&unaware(&format!("list {flag}")))["collectable"][0]["command"].take();
    assert_eq!(command, format!("shapes auction collect 0 {flag}"));
    all_as(&wallet, 0, &[&format!("admin set-pointer market {AUCTION_HOUSE}")]);
    wallet.send_at_once(&unaware("auction collect"));
    assert_eq!(wallet.held_by(ME), [1]);
}

/// A node without Multicall3, whose house answers as one without start times does.
fn early_house(wallet: &Wallet) -> Proxy {
    const START_TIME: std::ops::Range<usize> = 4 * 32..5 * 32;
    Proxy::start(&wallet.chain.url, |call, reply| {
        let request = &call["params"][0];
        let input: Bytes = request["data"].as_str().unwrap_or_default().parse().unwrap_or_default();
        if request["to"].as_str().is_some_and(|to| to.starts_with("0xca11")) {
            reply["result"] = json!("0x");
        } else if input.starts_with(&House::auctionsCall::SELECTOR) {
            let mut output = reply["result"].as_str().unwrap().parse::<Bytes>().unwrap().to_vec();
            output.drain(START_TIME);
            reply["result"] = json!(Bytes::from(output));
        }
        Verdict::Pass
    })
}

#[test]
fn a_house_without_start_times_is_read_and_used() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.05");
    let node = early_house(&wallet);
    wallet.command(&format!("auction create 1 --start 1h --yes --rpc-url {}", node.url)).fails("leave out --start");
    wallet.send_at_once(&format!("auction create 1 --rpc-url {}", node.url));
    all_as(&wallet, RIVAL, &[&format!("auction bid 0 0.05 --mint --rpc-url {}", node.url)]);
    assert_eq!(wallet.json(&format!("auction show 0 --rpc-url {}", node.url)), wallet.json("auction show 0"));
}
