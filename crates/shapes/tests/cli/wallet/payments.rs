//! Payments that are run again: by id, by list, after an hour, without a journal, and after release 0.1.0.

use super::{ME, OTHER_PAYEE, PAYEE, Wallet, transactions};
use crate::support::{Index, Proxy, Run, Store, Verdict};
use alloy_primitives::{Address, Bytes, U256, keccak256};
use alloy_sol_types::SolCall;
use serde_json::json;
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::Operation;
use std::fs;

fn without_logs(wallet: &Wallet) -> Proxy {
    Proxy::start(&wallet.chain.url, |call, reply| {
        if call["method"] == "eth_getLogs" {
            reply["result"] = json!([]);
        }
        Verdict::Pass
    })
}

/// A wallet whose payment of 0.03 ETH, in three transfers, was killed after so many.
fn interrupted(transfers: usize, flags: &str) -> (Wallet, String) {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01x4,0.05");
    let pay = format!("pay 0.03 --to {PAYEE} {flags}");
    wallet.kill_after(transfers, &pay);
    (wallet, format!("{pay} --yes"))
}

#[test]
fn a_rerun_does_not_depend_on_logs() {
    for transfers in 1..=3 {
        let (wallet, pay) = interrupted(transfers, "");
        let lossy = without_logs(&wallet);
        let outcome = wallet.json(&format!("{pay} --rpc-url {}", lossy.url));
        assert_eq!(outcome["paidEarlierWei"], format!("{transfers}0000000000000000"));
        assert_eq!(wallet.paid(), 3);
    }
}

#[test]
fn an_abandoned_payment_shortens_no_later_one_unasked() {
    for (choice, paid) in [("--resume", 3), ("--new", 4)] {
        let (wallet, pay) = interrupted(1, "");
        wallet.chain.call("evm_increaseTime", json!([3_700]));
        wallet.chain.mine(1);
        let refusal = wallet.command(&pay).fails("paid 0.01 of these 0.03 ETH, but it was left over an hour ago");
        assert!(refusal.contains("--resume") && wallet.paid() == 1);
        wallet.json(&format!("{pay} {choice}"));
        assert_eq!(wallet.paid(), paid);
        wallet.command(&format!("{pay} --resume")).fails("no unfinished run");
    }
}

#[test]
fn a_payment_that_only_the_chain_knows_is_continued_only_on_request() {
    let (wallet, pay) = interrupted(2, "");
    let lossy = without_logs(&wallet);
    wallet.lose_journal();
    wallet.command(&format!("{pay} --rpc-url {}", lossy.url)).fails("known only from the chain");
    wallet.send("mint 0.1");
    wallet.command(&pay).fails("known only from the chain");
    wallet.json(&format!("{pay} --resume"));
    assert_eq!(wallet.paid(), 3);
}

#[test]
fn an_id_is_paid_at_most_once_with_or_without_the_journal() {
    let (wallet, pay) = interrupted(1, "--id invoice-7");
    wallet.lose_journal();
    assert_eq!(transactions(&wallet.json(&pay)).len(), 2);
    wallet.send("mint 0.1");
    assert!(wallet.command(&pay).succeeds().contains("paid already"));
    let other_amount = format!("pay 0.05 --to {PAYEE} --id invoice-7 --yes");
    wallet.command(&other_amount).fails("belongs to another payment, `pay 0.03");
    wallet.command(&format!("pay 0.03 --to {OTHER_PAYEE} --id invoice-7 --yes")).fails("belongs to another payment");

    wallet.chain.mine(100);
    let store = Store::synced(&wallet.chain, wallet.chain.head());
    let index = Index::serve(&store, "");
    let lossy = without_logs(&wallet);
    for flags in [String::new(), format!("--index-url {} --rpc-url {}", index.url, lossy.url)] {
        wallet.lose_journal();
        wallet.command(&format!("{other_amount} {flags}")).fails("belongs to another payment");
        assert_eq!(wallet.json(&format!("{pay} {flags}"))["sent"], false);
    }
    // What the chain has shown is written down.
    assert_eq!(wallet.json(&format!("{pay} --rpc-url {}", lossy.url))["sent"], false);
    assert_eq!(wallet.paid(), 3);
    wallet.json(&format!("pay 0.03 --to {PAYEE} --id invoice-8 --yes"));
    assert_eq!(wallet.paid(), 6);
}

/// Does what release 0.1.0 does for a payment of 0.02 ETH, until it is killed after so many transfers.
fn pay_as_released(wallet: &Wallet, transfers: u64) {
    let genesis = wallet.chain.call("eth_getBlockByNumber", json!(["0x0", false]))["hash"].take();
    let name = keccak256(format!(r#"[31337,"{:#x}",{genesis}]{ME:#x}{PAYEE:#x}2"#, wallet.chain.shapes));
    wallet.lose_journal();
    fs::create_dir(wallet.state_directory()).unwrap();
    let note = format!(r#"{{"version":1,"firstNonce":{}}}"#, wallet.nonce());
    fs::write(wallet.state_directory().join(format!("payment-{name:x}.json")), note).unwrap();
    for id in 1..=transfers {
        let call = I::safeTransferFrom_0Call { from: ME, to: PAYEE, tokenId: U256::from(id) };
        let data = Bytes::from(
            [&call.abi_encode()[..], &2u64.to_be_bytes(), &(2 - id).to_be_bytes(), b"shapes\x00\x01"].concat(),
        );
        assert_eq!(wallet.chain.send(&Operation { data, ..Operation::new(ME, call) })["status"], "0x1");
    }
}

#[test]
fn marks_and_notes_of_version_1_are_honoured() {
    for transfers in 0..=2 {
        let wallet = Wallet::new("");
        wallet.send("mint 0.01x4");
        pay_as_released(&wallet, transfers);
        let lossy = without_logs(&wallet);
        let pay = format!("pay 0.02 --to {PAYEE} --yes --rpc-url");
        wallet.json(&format!("{pay} {}", lossy.url));
        assert_eq!(wallet.paid(), 2, "after {transfers} transfers");
        wallet.json(&format!("{pay} {}", wallet.chain.url));
        assert_eq!(wallet.paid(), 4);
    }
}

fn write_list(wallet: &Wallet, text: &str) {
    fs::write(wallet.home.path().join("list.csv"), text).unwrap();
}

#[test]
fn a_list_is_one_plan_and_pays_nobody_twice() {
    let wallet = Wallet::new("");
    wallet.send("mint 10");
    let payees = [1, 2, 3, 4, 5].map(|byte| Address::repeat_byte(0x70 + byte));
    let rows =
        payees.iter().zip(["1,37", "0,25", "0,5", "0,12", "2"]).map(|(payee, amount)| format!("{payee};{amount}\r\n"));
    let rows: Vec<String> = rows.collect();
    write_list(&wallet, &format!("\u{feff}ADDRESS;Amount\r\n\r\n{}", rows.concat()));
    assert!(wallet.command("pay --csv list.csv --dry-run").succeeds().contains("5 payees get 4.24 ETH"));
    let outcome = wallet.send("pay --csv list.csv");
    let splits = transactions(&outcome).iter().filter(|sent| sent["steps"][0]["kind"] == "split").count();
    assert_eq!((splits, transactions(&outcome).len()), (1, 17));
    let paid = || payees.map(|payee| wallet.worth_of(payee));
    assert_eq!(paid(), [137, 25, 50, 12, 200]);

    // The same rows are the same list, however they are saved and wherever they are run.
    write_list(&wallet, &rows.iter().rev().map(|row| row.replace(',', ".").replace(';', ",")).collect::<String>());
    assert!(wallet.command("pay --csv list.csv --yes").succeeds().contains("paid already. Add --new"));
    wallet.lose_journal();
    assert_eq!(wallet.json("pay --csv list.csv --yes")["sent"], false);
    wallet.json("pay --csv list.csv --new --yes");
    assert_eq!(paid(), [274, 50, 100, 24, 400]);
}

#[test]
fn a_bad_row_is_named_before_anything_is_sent() {
    let wallet = Wallet::new("");
    wallet.send("mint 1");
    for (row, cause) in [
        (format!("{OTHER_PAYEE},0.015"), "line 2"),
        ("0x1234,0.1".into(), "line 2"),
        (format!("{OTHER_PAYEE},1.37E+00"), "scientific notation"),
        (format!("{ME},0.1"), "line 2 of list.csv"),
        (format!("{},0.1", Address::ZERO), "line 2 of list.csv"),
        ("nobody.eth,0.1".into(), "line 2 of list.csv"),
        (format!("{OTHER_PAYEE},1"), "that takes 1.1 ETH"),
    ] {
        write_list(&wallet, &format!("{PAYEE},0.1\n{row}\n"));
        wallet.command("pay --csv list.csv --yes").fails(cause);
    }
    let refuser = wallet.chain.view(I::rendererCall);
    write_list(&wallet, &format!("{PAYEE},0.1\n{refuser},0.1\n"));
    wallet.command("pay --csv list.csv --yes").fails(&refuser.to_string());
    assert_eq!(wallet.nonce(), 1);
}

#[test]
fn a_list_that_is_edited_after_an_interruption_is_stopped() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01x5");
    write_list(&wallet, &format!("{PAYEE},0.01\n{OTHER_PAYEE},0.01\n"));
    wallet.kill_after(1, "pay --csv list.csv");
    write_list(&wallet, &format!("{PAYEE},0.01\n{OTHER_PAYEE},0.02\n"));
    wallet.command("pay --csv list.csv --yes").fails(&format!("has begun to pay {PAYEE:#x}"));
    assert_eq!(wallet.paid(), 1);
}

#[test]
fn an_old_payment_in_full_is_not_paid_again_by_its_rerun() {
    let (wallet, pay) = interrupted(3, "--new");
    wallet.chain.call("evm_increaseTime", json!([3_700]));
    wallet.chain.mine(1);
    wallet.command(&pay).fails("--resume in place of --new");
    wallet.json(&pay.replace("--new", "--resume"));
    assert_eq!(wallet.paid(), 3);
}

#[test]
fn an_id_under_which_nothing_was_paid_is_free() {
    let wallet = Wallet::new("");
    wallet.send("mint 1,0.5");
    wallet.leave_stuck(&mut wallet.command(&format!("pay 1 --to {PAYEE} --id rent --yes --timeout 0")));
    let corrected = format!("pay 0.5 --to {PAYEE} --id rent --yes");
    wallet.command(&corrected).fails("belongs to another payment");
    wallet.json("pending --cancel --yes");
    wallet.json(&corrected);
    assert_eq!(wallet.paid(), 50);
}

#[test]
fn a_payment_that_gains_or_loses_its_id_after_an_interruption_is_stopped() {
    for (first, second) in [("--id jan", ""), ("", "--id jan")] {
        let (wallet, _) = interrupted(1, first);
        wallet.command(&format!("pay 0.03 --to {PAYEE} {second} --yes")).fails("has begun to pay");
    }
    let (wallet, _) = interrupted(1, "--id jan");
    wallet.json(&format!("pay 0.03 --to {PAYEE} --id feb --yes"));
    assert_eq!(wallet.paid(), 4);
}

#[test]
fn an_unfinished_payment_is_shown_by_a_dry_run_but_not_exported() {
    let (wallet, pay) = interrupted(1, "");
    assert_eq!(transactions(&wallet.json(&format!("{pay} --dry-run"))).len(), 2);
    wallet.command(&format!("{pay} --export calls.json")).fails("finish it without --export");
}
