//! Unsigned calls, for a Safe or another signer.

use super::{ME, PAYEE, UNIT, Wallet, transactions, wei};
use crate::support::Run;
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use std::fs;

fn execute(wallet: &Wallet, batch: &Json) {
    for call in transactions(batch) {
        let request = json!({ "from": ME, "to": call["to"], "value": wei(&call["value"]), "data": call["data"] });
        let hash = wallet.chain.call("eth_sendTransaction", json!([request]));
        assert_eq!(wallet.chain.call("eth_getTransactionReceipt", json!([hash]))["status"], "0x1");
    }
}

/// Exports a command and executes its calls, and then does the same for whatever it says to run next. Gives the rounds.
fn follow(wallet: &Wallet, command: &str) -> usize {
    let arguments = command.trim_start_matches("shapes ").replace("FILE", "calls.json");
    let outcome: Json =
        serde_json::from_str(&wallet.unsigned(&format!("{arguments} --force --json")).succeeds()).unwrap();
    execute(wallet, &serde_json::from_slice(&fs::read(wallet.home.path().join("calls.json")).unwrap()).unwrap());
    let next = outcome["export"]["next"].as_array().unwrap();
    1 + next.iter().map(|command| follow(wallet, command.as_str().unwrap())).sum::<usize>()
}

#[test]
fn a_batch_goes_to_standard_output_or_to_a_file_that_is_new() {
    let wallet = Wallet::new("");
    let export = |place: &str| wallet.unsigned(&format!("mint 1 --from {ME} --export {place}"));
    let batch: Json = serde_json::from_str(&export("-").succeeds()).unwrap();
    assert!(batch["meta"]["checksum"].is_string() && !wallet.home.path().join("-").exists());
    execute(&wallet, &batch);
    assert_eq!(wallet.held_by(ME), [100]);

    let path = wallet.home.path().join("calls.json");
    fs::write(&path, "mine").unwrap();
    export("calls.json").fails("--force");
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
    export("calls.json --force").succeeds();
    assert!(fs::read_to_string(&path).unwrap().contains("mint 1 of 1 ETH"));
    export("- --json").fails("both want standard output");
}

#[test]
fn a_plan_of_two_rounds_writes_the_first_and_says_what_to_run_next() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.05x2,0.01");
    let export = format!("--from {ME} --export FILE");
    let text = wallet.unsigned(&format!("pay 0.03 --to {PAYEE} --keep 1 {export}")).succeeds();
    assert!(text.contains(&format!("  shapes pay 0.03 --to {PAYEE} --keep 1 {export}")), "{text}");
    assert_eq!(follow(&wallet, &format!("pay 0.03 --to {PAYEE} --keep 1 {export}")), 2);
    assert_eq!((wallet.paid(), wallet.held_by(ME)), (3, vec![1, 1, 1, 5]));

    // These two cannot be run a second time, so other commands go on from their first round.
    assert_eq!(follow(&wallet, &format!("mint 0.05 --complete {export}")), 2);
    assert_eq!(wallet.json("list --formation complete")["listedWei"], "50000000000000000");
    assert_eq!(wallet.held_by(ME), [1, 1, 1, 5, 5]);
    let id = wallet.send("mint 0.1")["shapes"][0]["id"].take();
    let split = format!("split {} --into 0.05,0.01x5 --to {PAYEE} --gas-cap 1000000", id.as_str().unwrap());
    assert_eq!(follow(&wallet, &format!("{split} {export}")), 3);
    assert_eq!((wallet.held_by(PAYEE), wallet.held_by(ME)), (vec![1, 1, 1, 1, 1, 1, 1, 1, 5], vec![1, 1, 1, 5, 5]));
}

#[test]
fn packs_and_bids_are_exported_with_their_change_first() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.5");
    wallet.as_account(0, "auction create 0 --yes").succeeds();
    let export = format!("--from {ME} --export FILE");
    assert_eq!(follow(&wallet, &format!("pack create --amount 0.2 --mint 0.05 {export}")), 2);
    assert_eq!(follow(&wallet, &format!("auction bid 0 0.07 --approve-all {export}")), 2);
    let list = wallet.json("list");
    let sums = ["backingWei", "packedWei", "auctionedWei"].map(|sum| wei(&list[sum]));
    assert_eq!(sums, [23, 25, 7].map(|units| U256::from(units * UNIT)));
    assert_eq!(follow(&wallet, &format!("pack open 1 {export}")), 1);
    assert_eq!(wallet.worth_of(ME), 48);
}
