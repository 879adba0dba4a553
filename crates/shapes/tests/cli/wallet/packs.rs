//! `shapes pack`.

use super::{ME, PAYEE, UNIT, Wallet, kinds, transactions, wei};
use crate::support::{Process, Run, wait_until};
use alloy_primitives::{Address, U256};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::{IShapePacks as Packs, IShapes as I};
use shapes_testkit::{AUCTION_HOUSE, PACKS};

/// A pack's owner and the ids of its Shapes, by the contract.
fn on_chain(wallet: &Wallet, pack: u64) -> (Address, Vec<u64>) {
    let id = U256::from(pack);
    let contents = wallet.chain.view_at(PACKS, Packs::contentsOfCall { packId: id });
    (wallet.chain.view_at(PACKS, Packs::ownerOfCall { tokenId: id }), contents.iter().map(U256::to).collect())
}

fn units_in(wallet: &Wallet, pack: u64) -> u64 {
    (wallet.chain.view_at(PACKS, Packs::valueOfCall { packId: U256::from(pack) }) / U256::from(UNIT)).to()
}

fn packs_made(wallet: &Wallet) -> u64 {
    wallet.chain.view_at(PACKS, Packs::totalMintedCall).to()
}

#[test]
fn packs_are_made_merged_given_and_emptied() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.05x2,1");
    wallet.send(&format!("approve 1 --to {PACKS}"));
    let created = wallet.send_at_once("pack create 1 2 --mint 0.06");
    assert_eq!(kinds(&created), ["approve", "create-pack"]);
    assert_eq!((&created["packId"], wei(&created["valueWei"])), (&json!("1"), U256::from(6 * UNIT + UNIT / 5)));
    assert_eq!(on_chain(&wallet, 1), (ME, vec![1, 2, 4, 5]));

    let preview = wallet.command("pack add 1 --amount 0.6 --dry-run").succeeds();
    assert!(preview.contains("puts 0.6 ETH in 2 Shapes") && preview.contains("--approve-all"), "{preview}");
    let added = wallet.send("pack add 1 --amount 0.6 --approve-all");
    assert_eq!(kinds(&added), ["split", "approve-operator", "add-to-pack"]);
    assert_eq!(kinds(&wallet.send("pack create --amount 0.1")), ["create-pack"]);
    wallet.send_at_once("pack create --mint 0.01x3");
    wallet.send("pack merge 1 2");
    assert_eq!((units_in(&wallet, 1), wallet.worth_of(ME)), (86, 30));

    let shown = wallet.json("pack show #1");
    assert_eq!((&shown["owner"], wei(&shown["backingWei"])), (&json!(ME), U256::from(86 * UNIT)));
    wallet.chain_holds(&shown);
    assert!(wallet.command("pack show 1").succeeds().contains("holds 0.86 ETH in 7 Shapes"));
    assert_eq!(wallet.json("pack show 2")["state"], "gone");
    assert_eq!(
        wallet.json("show 2")["custody"],
        json!({ "kind": "pack", "contract": PACKS, "id": "1", "beneficiary": ME })
    );
    let list = wallet.json("list");
    assert_eq!((wei(&list["packedWei"]), list["packs"].as_array().unwrap().len()), (U256::from(89 * UNIT), 2));
    assert!(wallet.command("list").succeeds().contains("It also has 0.89 ETH in packs."));

    wallet.send(&format!("pack transfer 3 --to {PAYEE}"));
    assert_eq!(on_chain(&wallet, 3).0, PAYEE);
    wallet.send("pack open 1");
    assert_eq!(wallet.worth_of(ME), 116);
    wallet.send_at_once(&format!("pack create --mint 0.05 --to {PAYEE}"));
    assert_eq!(on_chain(&wallet, 4).0, PAYEE);
    wallet.send("pack create 1");
    wallet.send("pack create 2");
    wallet.send(&format!("pack open 5 --to {PAYEE}"));
    wallet.send(&format!("pack redeem 6 --to {PAYEE}"));
    assert_eq!((wallet.held_by(PAYEE), wallet.ether_of(PAYEE)), (vec![5], U256::from(5 * UNIT)));
}

#[test]
fn each_mint_flag_is_read_by_itself() {
    let wallet = Wallet::new("");
    wallet.send_at_once("pack create --mint 0.37 --mint 1 --mint 5 --mint 0.01x2");
    assert_eq!((units_in(&wallet, 1), on_chain(&wallet, 1).1.len()), (639, 10));
    wallet.command("pack add 1 --mint 0.01x60000 --mint 0.01x60000 --yes").fails("at most 100000 Shapes");
}

#[test]
fn refusals_say_what_to_do_and_send_nothing() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.05,0.01x2");
    wallet.send("pack create 1");
    wallet.as_account(0, "pack create 0 --mint 0.05 --yes").succeeds();
    let head = wallet.chain.head();
    let shapes = wallet.chain.shapes;
    for (arguments, cause) in [
        ("pack create 2 3".into(), "at least 0.03 ETH, and this one would hold 0.02 ETH"),
        ("pack create".into(), "required"),
        ("pack create --mint 0.015".into(), "steps of 0.01 ETH"),
        ("pack create --mint 0.015 ETH".into(), "steps of 0.01 ETH"),
        ("pack create --mint 1 2".into(), "2 could be an amount or a Shape"),
        ("pack create 2 3 --keep 3".into(), "--keep has #3, which would also be put in"),
        ("auction bid 0 --cards 2 3 --keep 3".into(), "--keep has #3, which would also be put in"),
        ("pack create 2 --keep 1 3".into(), "this one would hold 0.01 ETH"),
        ("pack create --mint 100x101".into(), "has 9999."),
        ("pack create 1".into(), "`shapes pack open 1` takes it out"),
        ("pack create --amount 0.05".into(), "Another 0.05 ETH is in its packs"),
        (format!("pay 0.05 --to {PAYEE}"), "Another 0.05 ETH is in its packs"),
        ("redeem 1".into(), "is in pack 1"),
        ("pack add 2 2".into(), "is held by"),
        ("pack add 3 2".into(), "there is no pack 3"),
        ("pack merge 1".into(), "at least two packs"),
        ("pack merge 1 1".into(), "pack 1 is listed twice"),
        ("pack merge 1 2".into(), "is held by"),
        ("pack open one".into(), "is no pack's id"),
        ("pack open 2".into(), "is held by"),
        ("pack claim 1".into(), "is still sealed"),
        (format!("pack claim --to {PAYEE}"), "--eth"),
        (format!("pack open 1 --to {shapes}"), "does not accept ERC-721"),
        (format!("pack transfer 1 --to {shapes}"), "does not accept ERC-721"),
        (format!("pack transfer 1 --to {ME}"), "sending account"),
        (format!("pack redeem 1 --to {shapes}"), "does not accept the 0.05 ETH"),
        (format!("pack open 1 --packs {AUCTION_HOUSE}"), "there is no packs contract at"),
        (format!("pack open 1 --packs {PAYEE}"), "there is no packs contract at"),
        (format!("pack open 1 --packs {PACKS},{PAYEE}"), "give --packs only once"),
    ] {
        wallet.command(&format!("{arguments} --yes")).fails(cause);
    }
    for parting in ["auction create 2 --pack".into(), format!("pack transfer 2 --to {PAYEE}")] {
        assert!(wallet.as_account(0, &format!("{parting} --dry-run")).succeeds().contains("owner token is in a pack"));
    }
    wallet.as_account(0, "pack redeem 2 --yes").fails("--use-owner-token");
    assert!(wallet.as_account(0, "pack redeem 2 --use-owner-token --dry-run").succeeds().contains("ends for good"));
    assert_eq!(wallet.chain.head(), head);
}

#[test]
fn nothing_is_sent_where_it_would_be_stranded() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01x5,0.1");
    wallet.send("compose 1-5");
    wallet.send_at_once("pack create --mint 0.05");
    let head = wallet.chain.head();
    for contract in [PACKS, AUCTION_HOUSE] {
        for command in [
            "transfer 6",
            "pay 0.1",
            "mint 1",
            "split 6 --into 0.05x2",
            "decompose 1",
            "pack create 6",
            "pack transfer 1",
            "pack open 1",
        ] {
            wallet.command(&format!("{command} --to {contract} --yes")).fails("stranded for good");
        }
        std::fs::write(wallet.home.path().join("list.csv"), format!("{PAYEE},0.05\n{contract},0.1")).unwrap();
        assert!(wallet.command("pay --csv list.csv --yes").fails("stranded for good").contains("line 2"));
    }
    wallet.command(&format!("transfer 6 --to {PAYEE} --yes")).env("SHAPES_PACKS", PAYEE.to_string()).fails("stranded");
    // A contract that the wallet has not heard of refuses for itself.
    let node = wallet.node_without(&["packs"]);
    wallet
        .command(&format!("transfer 6 --to {PACKS} --yes --rpc-url {}", node.url))
        .fails("takes no Shape by transfer");
    wallet.command(&format!("pack show 1 --rpc-url {}", node.url)).fails("no packs contract is known");
    assert_eq!(wallet.chain.head(), head);

    wallet.call_as(ME, wallet.chain.shapes, I::transferFromCall { from: ME, to: PACKS, tokenId: U256::from(6) });
    assert_eq!(wallet.json("show 6")["custody"]["kind"], "stranded");
}

#[test]
fn a_shape_tells_whether_its_pack_is_a_lot_or_stranded() {
    let wallet = Wallet::new("");
    wallet.send_at_once("pack create --mint 0.05");
    wallet.send_at_once("pack create --mint 0.05");
    assert_eq!(wallet.json("show 1")["packCustody"], Json::Null);
    wallet.send("auction create 1 --pack");
    wallet.call_as(ME, PACKS, Packs::transferFromCall { from: ME, to: AUCTION_HOUSE, tokenId: U256::from(2) });

    let as_lot = json!({ "kind": "lot", "contract": AUCTION_HOUSE, "id": "0", "beneficiary": ME });
    assert_eq!(wallet.json("show 1")["packCustody"], as_lot);
    assert!(
        wallet
            .command("show 1")
            .succeeds()
            .contains(&format!("That pack is the lot of auction 0, and belongs to {ME}"))
    );
    assert!(wallet.command("show 2").succeeds().contains("That pack is stranded for good"));
    assert_eq!(wallet.json("pack show 2")["custody"]["kind"], "stranded");
}

#[test]
fn a_pack_above_the_gas_cap_is_made_and_opened_in_stages_that_outlast_a_kill() {
    let wallet = Wallet::new("");
    let create = "pack create --mint 0.01x600";
    wallet.command(&format!("{create} --export calls.json")).fails("made in stages");
    wallet.kill_after(2, create);
    let created = wallet.send_at_once(create);
    assert_eq!(kinds(&created)[..3], ["create-pack", "add-to-pack", "add-to-pack"]);
    assert_eq!((&created["packId"], packs_made(&wallet), units_in(&wallet, 1)), (&json!("1"), 1, 600));

    wallet.command(&format!("pack open 1 --to {PAYEE} --yes")).fails("opened in stages");
    wallet.kill_after(2, "pack open 1");
    let list = wallet.json("list");
    assert_eq!(wei(&list["backingWei"]) + wei(&list["collectableWei"]), U256::from(600 * UNIT));
    assert_eq!(list["collectable"][0]["command"], "shapes pack claim 1");
    let opened = wallet.send_at_once("pack open 1");
    assert_eq!(kinds(&opened), ["unseal", "claim", "claim"]);
    assert!(transactions(&opened).iter().all(|sent| sent["gasUsed"].as_u64().unwrap() <= 1 << 24));
    assert_eq!(wallet.held_by(ME), [1; 600]);
}

#[test]
fn a_pack_is_given_and_redeemed_in_stages() {
    let wallet = Wallet::new("");
    let given =
        wallet.send_at_once(&format!("pack create --mint 0.01x12 --to {} --gas-cap 1400000", ACCOUNTS[2].address));
    assert_eq!(kinds(&given), ["create-pack", "add-to-pack", "transfer-pack"]);
    let redeem = format!("pack redeem 1 --to {PAYEE} --gas-cap 700000 --yes");
    assert!(wallet.as_account(2, &redeem).succeeds().contains("Sent 3 of 3"));
    assert_eq!(wallet.ether_of(PAYEE), U256::from(12 * UNIT));

    // What another command adds between the stages is not given away.
    let give = format!("pack create --mint 0.01x5 --to {PAYEE} --gas-cap 900000");
    wallet.kill_after(1, &give);
    wallet.send_at_once("pack add 2 --mint 50");
    wallet.command(&format!("{give} --yes")).fails("another command has put 1 Shape into pack 2");
    assert_eq!(on_chain(&wallet, 2).0, ME);

    // What another command takes as Shapes is not reported as redeemed.
    wallet.send_at_once("pack create --mint 0.01x12");
    wallet.kill_after(2, "pack redeem 3 --gas-cap 700000");
    wallet.send("auction collect");
    wallet.command("pack redeem 3 --gas-cap 700000 --yes").fails("another command has claimed 2 Shapes");
}

#[test]
fn claims_that_others_leave_are_taken_as_shapes_or_as_ether() {
    let wallet = Wallet::new("");
    for pack in 1..=3 {
        wallet.as_account(2, "pack create --mint 0.06 --yes").succeeds();
        wallet.call_as(ACCOUNTS[2].address, PACKS, Packs::unsealCall { packId: U256::from(pack), claimant: ME });
    }
    wallet.as_account(2, "pack claim 1 --yes").fails("its Shapes are for");
    wallet.command("pack add 1 --mint 0.01 --yes").fails("`shapes pack claim`");
    assert_eq!(wallet.json("show 1")["custody"]["kind"], "claim");
    wallet.send(&format!("pack claim 1 --eth --to {PAYEE}"));
    assert_eq!(kinds(&wallet.send("pack claim")), ["claim", "claim"]);
    assert_eq!((wallet.held_by(ME), wallet.ether_of(PAYEE)), (vec![1, 1, 5, 5], U256::from(6 * UNIT)));
    assert_eq!(wallet.send("pack claim")["sent"], false);
}

#[test]
fn no_stage_is_sent_before_the_one_ahead_of_it_is_confirmed() {
    let wallet = Wallet::new("");
    let create = format!("pack create --mint 0.01x5 --to {PAYEE} --gas-cap 900000 --confirmations 2 --yes");
    let mut process = Process::start(wallet.command(&create));
    for nonce in 1..=3 {
        wait_until("the stage is mined", || wallet.nonce() >= nonce);
        process.wait_for(&format!("waiting for block {} to have", wallet.chain.head()));
        assert_eq!(wallet.nonce(), nonce);
        wallet.chain.mine(1);
    }
    assert!(process.exit_status().success());
    assert_eq!(on_chain(&wallet, 1), (PAYEE, vec![1, 2, 3, 4, 5]));
}
