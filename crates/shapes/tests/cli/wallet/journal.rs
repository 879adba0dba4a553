//! The journal and its lock, and reorgs under a signed transaction.

use super::{ME, OTHER_PAYEE, PAYEE, UNIT, Wallet, transactions};
use crate::support::{Process, Proxy, Run, Verdict, quantity, wait_until};
use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use serde_json::json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::{Gene, abi::IShapes as I};
use std::{
    fs,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

fn journal_path(wallet: &Wallet) -> PathBuf {
    let paths = fs::read_dir(wallet.state_directory()).unwrap().map(|entry| entry.unwrap().path());
    paths.into_iter().find(|path| path.extension().unwrap() == "jsonl").unwrap()
}

#[test]
fn payments_that_run_at_once_each_pay() {
    let wallet = Wallet::new("");
    wallet.send("mint 1x40");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| drop(wallet.json(&format!("pay 1 --to {PAYEE} --new --yes")))));
        }
    });
    assert_eq!(wallet.paid(), 4_000);
}

#[test]
fn the_lock_keeps_a_second_command_out_until_the_first_is_killed() {
    let wallet = Wallet::new("");
    wallet.set_automine(false);
    let first = Process::start(wallet.command("mint 1 --yes"));
    first.wait_for("to be mined");
    wallet.command("mint 5 --yes --timeout 0").fails("another command is sending");
    assert_eq!(wallet.json("pending")["pending"][0]["command"], "mint 1");
    drop(first);
    wallet.set_automine(true);
    wallet.send("mint 5");
    let rerun = wallet.json("mint 1 --yes");
    assert!(rerun["sent"] == true && transactions(&rerun)[0]["earlier"] == true);
    assert_eq!(wallet.held_by(ME), [100, 500]);
    wallet.send("mint 1");
    assert_eq!(wallet.held_by(ME), [100, 100, 500]);
}

#[test]
fn nothing_leaves_unless_it_is_written_down() {
    let wallet = Wallet::new("");
    let state = wallet.home.path().join("state");
    fs::write(&state, "").unwrap();
    wallet.command("mint 1 --yes").env("XDG_STATE_HOME", &state).fails("set XDG_STATE_HOME");
    assert_eq!(wallet.nonce(), 0);
    fs::remove_file(&state).unwrap();
    wallet.command("mint 1 --yes").env("XDG_STATE_HOME", &state).succeeds();
    assert!(state.join("shapes").is_dir() && !wallet.state_directory().exists());
}

#[test]
fn a_journal_holds_no_secret_and_a_damaged_one_stops_sending() {
    let wallet = Wallet::new("");
    wallet.command(&format!("mint 1 --yes --rpc-url {}/?key=opensesame", wallet.chain.url)).succeeds();
    let path = journal_path(&wallet);
    let text = fs::read_to_string(&path).unwrap();
    assert!(!text.contains("opensesame") && !text.contains(&ACCOUNTS[1].key.to_string()[2..]));
    fs::write(&path, text.replace("\"signed\"", "\"singed\"")).unwrap();
    wallet.command("mint 1 --yes").fails("line 3 of");
    fs::write(&path, text.replace("\"version\":1", "\"version\":2")).unwrap();
    wallet.command("mint 1 --yes").fails("upgrade shapes");
    assert_eq!(wallet.nonce(), 1);
}

#[test]
fn the_command_that_pending_shows_spares_what_the_last_run_kept() {
    let pay = format!("pay 0.3 --to {PAYEE}");
    for command in
        [&pay, "pack create --amount 0.3", "auction bid 0 0.3", "reshape --into 0.1x2,0.05x2", "redeem --all"]
    {
        let wallet = Wallet::new("");
        wallet.send("mint 0.1x3,1");
        wallet.as_account(0, "auction create 0 --yes").succeeds();
        wallet.kill_after(1, &format!("{command} --keep 1-3"));
        let shown = wallet.json("pending")["unfinished"][0]["command"].take();
        assert!(shown.as_str().unwrap().ends_with(" --keep 1-3"), "{shown}");
        wallet.send_at_once(shown.as_str().unwrap());
        (1..=3).for_each(|id| assert_eq!(wallet.json(&format!("show {id}"))["owner"], json!(ME), "{shown}"));
    }

    let wallet = Wallet::new("");
    wallet.send("mint 0.1x3,1");
    wallet.kill_after(1, &format!("{pay} --keep 1-3"));
    wallet.kill_after(1, &format!("{pay} --keep 1-2"));
    assert_eq!(wallet.json("pending")["unfinished"][0]["command"], format!("{pay} --keep 1-2"));
}

#[test]
fn an_unfinished_command_can_be_given_up() {
    let wallet = Wallet::new("");
    wallet.kill_after(1, "mint 1,0.5");
    assert_eq!(wallet.json("pending")["unfinished"], json!([{ "command": "mint 1,0.5", "done": 1 }]));
    assert_eq!(transactions(&wallet.json("mint 1,0.5 --dry-run")).len(), 1);
    wallet.command("pending --forget").fails("add --yes");
    wallet.unsigned(&format!("pending --forget --yes --from {ME}")).succeeds();
    wallet.send("mint 1,0.5");
    assert_eq!(wallet.held_by(ME), [50, 100, 100]);
}

/// Replaces the blocks from this one on. A stranger mints before the transaction that the first of them held.
fn shift_ids(wallet: &Wallet, block: u64) {
    let chain = &wallet.chain;
    let old = chain.call("eth_getBlockByNumber", json!([format!("{block:#x}"), true]))["transactions"][0].take();
    let own = chain.call("eth_getRawTransactionByHash", json!([old["hash"]]));
    let data = Bytes::from(I::mintCall { amountWei: U256::from(UNIT) }.abi_encode());
    let mint =
        json!({ "from": ACCOUNTS[2].address, "to": chain.shapes, "value": U256::from(UNIT + UNIT / 10), "data": data });
    chain.call("anvil_reorg", json!([chain.head() + 1 - block, [[mint, 0], [own, 0]]]));
}

#[test]
fn off_the_dev_chain_no_new_id_is_signed_for_before_its_second_confirmation() {
    let wallet = Wallet::new("");
    wallet.send("mint 1");
    wallet.chain.mine(1);
    let public = Proxy::start(&wallet.chain.url, |call, reply| {
        if call["method"] == "eth_chainId" {
            reply["result"] = json!("0x5");
        }
        Verdict::Pass
    });
    let arguments = format!("pay 0.1 --to {PAYEE} --yes --unlocked --from {ME} --rpc-url {}", public.url);
    let mut payment = Process::start(wallet.unsigned(&arguments));
    payment.wait_for("to have 2 confirmations");
    assert_eq!(wallet.nonce(), 2, "only the split is sent");
    shift_ids(&wallet, wallet.chain.head());
    wait_until("the payment ends", || {
        wallet.chain.mine(1);
        payment.has_ended()
    });
    assert!(payment.exit_status().success());
    assert_eq!((wallet.paid(), wallet.worth_of(ME)), (10, 90));
}

#[test]
fn a_signed_transfer_whose_id_a_reorg_gave_away_is_never_sent_again() {
    let wallet = Wallet::new("");
    wallet.send("mint 1");
    let pay = format!("pay 0.1 --to {PAYEE} --keep 0");
    wallet.kill_after(2, &pay);
    // The transfer is lost with its block, and the split before it gives other ids.
    shift_ids(&wallet, wallet.chain.head() - 1);
    assert_eq!(wallet.paid(), 0);
    wallet.json(&format!("{pay} --yes"));
    assert_eq!((wallet.paid(), wallet.worth_of(ME)), (10, 90));
}

#[test]
fn a_rerun_that_fails_still_names_a_transaction_that_may_be_mined() {
    let wallet = Wallet::new("");
    wallet.command("mint 1 --yes --gas-price 1").fails("base fee");
    let failing = "mint 1 --yes --gas-price 1gwei --priority-gas-price 2gwei";
    wallet.command(failing).fails("more than the whole price");
    wallet.leave_stuck(&mut wallet.command("mint 1 --yes --timeout 0"));
    let hash = wallet.json("pending")["pending"][0]["hash"].take();
    wallet.chain.call("anvil_dropTransaction", json!([hash]));
    let output = wallet.command(failing).ends_unknown();
    assert!(output.contains(hash.as_str().unwrap()) && output.contains("more than the whole price"), "{output}");
}

#[test]
fn a_node_that_falls_behind_gets_no_transaction_cancelled() {
    let wallet = Wallet::new("");
    wallet.chain.mine(2);
    wallet.set_automine(false);
    let (rpc, has_sent) = (wallet.chain.clone(), AtomicBool::new(false));
    let lagging = Proxy::start(&wallet.chain.url, move |call, reply| {
        has_sent.fetch_or(call["method"] == "eth_sendRawTransaction", SeqCst);
        if call["method"] == "eth_getBlockByNumber" && has_sent.load(SeqCst) && reply["result"]["number"] == "0x3" {
            let former = rpc.call("eth_getBlockByNumber", json!(["0x2", false]));
            reply["result"] = if call["params"][0] == "latest" { former } else { json!(null) };
        }
        Verdict::Pass
    });
    assert_eq!(wallet.chain.head(), 3);
    wallet.command(&format!("mint 1 --yes --timeout 1 --rpc-url {}", lagging.url)).ends_unknown();
    wallet.set_automine(true);
    assert_eq!(wallet.held_by(ME), [100]);
}

#[test]
fn a_node_that_has_pruned_a_nonces_fate_is_not_guessed_about() {
    let wallet = Wallet::new("");
    wallet.set_automine(false);
    wallet.kill_after(1, "mint 1");
    wallet.chain.call("anvil_dropAllTransactions", json!([]));
    wallet.set_automine(true);
    wallet.chain.mine(80);
    wallet.chain.send(&wallet.chain.mint(ME));
    wallet.chain.mine(20);
    let oldest_state = wallet.chain.head() - 10;
    let pruned = Proxy::start(&wallet.chain.url, move |call, reply| {
        let block = &call["params"][1];
        if call["method"] == "eth_getTransactionCount" && block != "pending" && quantity(block) < oldest_state {
            *reply = json!({ "jsonrpc": "2.0", "id": call["id"], "error": { "code": -32000, "message": "missing trie node" } });
        }
        Verdict::Pass
    });
    assert!(wallet.command(&format!("mint 1 --yes --rpc-url {}", pruned.url)).ends_unknown().contains("archive node"));
    wallet.json("mint 1 --yes");
    assert_eq!(wallet.held_by(ME), [1, 100]);
}

#[test]
fn a_breed_in_stages_goes_on_after_its_first() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01x10");
    let breed = |ink: &str| format!("breed --into 0.1 --ink {ink} --gas-cap 1200000");
    let can_breed =
        |ink: &&str| wallet.command(&format!("{} --dry-run", breed(ink))).output().unwrap().status.success();
    let ink = Gene::ALL.map(Gene::name).into_iter().find(can_breed).unwrap();
    wallet.kill_after(1, &breed(ink));
    assert_eq!(wallet.held_by(ME), [1, 1, 1, 1, 1, 5]);
    wallet.json(&format!("{} --yes", breed(ink)));
    assert_eq!(wallet.json(&format!("list --ink {ink}"))["listedWei"], "100000000000000000");
    assert_eq!(wallet.held_by(ME), [10]);
}

/// Kills a command after its second transaction. A reorg then gives the first one's nonce to a cancellation.
fn lose_the_first_of_two(wallet: &Wallet, command: &str) {
    let nonce = wallet.nonce();
    wallet.kill_after(2, command);
    let second = wallet.chain.call(
        "eth_getRawTransactionByHash",
        json!([wallet.chain.call("eth_getBlockByNumber", json!(["latest", false]))["transactions"][0]]),
    );
    let cancellation = json!({ "from": ME, "to": ME, "nonce": U256::from(nonce) });
    wallet.chain.call("anvil_reorg", json!([2, [[cancellation, 0], [second, 1]]]));
}

#[test]
fn a_later_step_that_is_mined_without_an_earlier_one_counts_as_itself() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.05x2,0.1x2");
    lose_the_first_of_two(&wallet, "mint 0.01,10");
    assert_eq!(wallet.held_by(ME), [5, 5, 10, 10, 1_000]);
    wallet.json("mint 0.01,10 --yes");
    assert_eq!(wallet.held_by(ME), [1, 5, 5, 10, 10, 1_000]);

    fs::write(wallet.home.path().join("list.csv"), format!("{PAYEE},0.1\n{OTHER_PAYEE},0.05\n")).unwrap();
    lose_the_first_of_two(&wallet, "pay --csv list.csv");
    assert_eq!((wallet.paid(), wallet.worth_of(OTHER_PAYEE)), (0, 5));
    wallet.json("pay --csv list.csv --yes");
    assert_eq!((wallet.paid(), wallet.worth_of(OTHER_PAYEE)), (10, 5));
}
