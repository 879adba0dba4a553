//! What gas may cost, and the way out for a transaction that is stuck.

use super::{GWEI, ME, PAYEE, Wallet, transactions, wei};
use crate::support::{Provider, Proxy, Quirk, Run, Verdict, quantity};
use alloy_primitives::U256;
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The transactions of an outcome, as the node has them.
fn signed(wallet: &Wallet, outcome: &Json) -> Vec<Json> {
    transactions(outcome)
        .iter()
        .map(|sent| wallet.chain.call("eth_getTransactionByHash", json!([sent["hash"]])))
        .collect()
}

fn prices(signed: &Json) -> [u64; 2] {
    ["maxFeePerGas", "maxPriorityFeePerGas"].map(|name| quantity(&signed[name]))
}

#[test]
fn a_tip_far_above_recent_blocks_is_not_followed_even_with_yes() {
    let wallet = Wallet::new("");
    let provider = Provider::start(&wallet.chain.url, &[Quirk::Tip(100_000 * GWEI)]);
    let before = wallet.balance();
    let output = wallet.command(&format!("mint 1 --yes --json --rpc-url {}", provider.url)).output().unwrap();
    let outcome: Json = serde_json::from_slice(&output.stdout).unwrap();
    let spent = before - wallet.balance() - wei(&outcome["valueWei"]);
    assert!(spent <= wei(&outcome["maxGasCostWei"]) && wei(&outcome["maxGasCostWei"]) < U256::from(1_000_000 * GWEI));
    assert!(String::from_utf8_lossy(&output.stderr).contains("suggests a tip of 100000 gwei"));
}

#[test]
fn prices_are_set_as_in_cast() {
    let wallet = Wallet::new("");
    let by_flags = wallet.json("mint 1 --yes --gas-price 30gwei --priority-gas-price 2500000000");
    assert_eq!(prices(&signed(&wallet, &by_flags)[0]), [30 * GWEI, 5 * GWEI / 2]);
    let variables = [("ETH_GAS_PRICE", "0.00000002ether"), ("ETH_PRIORITY_GAS_PRICE", "7gwei")];
    let by_variables = serde_json::from_str(&wallet.command("mint 1 --yes --json").envs(variables).succeeds()).unwrap();
    assert_eq!(prices(&signed(&wallet, &by_variables)[0]), [20 * GWEI, 7 * GWEI]);
    wallet.command("mint 1 --yes --gas-price 1gwei --priority-gas-price 2gwei").fails("more than the whole price");
    wallet.command("mint 1 --yes --gas-price 1.5").fails("such as 1.5gwei");
    wallet.command("mint 1 --yes --gas-price 20").fails("without a unit is in wei");
    assert_eq!(wallet.nonce(), 2);
}

#[test]
fn no_transaction_is_signed_for_more_than_the_preview_has_left() {
    let wallet = Wallet::new("");
    wallet.send("mint 5");
    assert!(wallet.command(&format!("pay 1.37 --to {PAYEE} --dry-run")).succeeds().contains("At most 0.0"));
    let outcome = wallet.json(&format!("pay 1.37 --to {PAYEE} --yes"));
    let mut left = wei(&outcome["maxGasCostWei"]);
    for (signed, sent) in signed(&wallet, &outcome).iter().zip(transactions(&outcome)) {
        let price = U256::from(prices(signed)[0]);
        assert!(price * U256::from(quantity(&signed["gas"])) <= left);
        left -= price * U256::from(sent["gasUsed"].as_u64().unwrap());
    }
}

#[test]
fn a_plan_stops_when_its_estimates_outgrow_the_preview() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.1");
    let has_sent = AtomicBool::new(false);
    let greedy = Proxy::start(&wallet.chain.url, move |call, reply| {
        has_sent.fetch_or(call["method"] == "eth_sendRawTransaction", SeqCst);
        if call["method"] == "eth_estimateGas" && has_sent.load(SeqCst) {
            reply["result"] = json!("0x800000");
        }
        Verdict::Pass
    });
    let pay = format!("pay 0.05 --to {PAYEE} --yes");
    wallet.command(&format!("{pay} --rpc-url {}", greedy.url)).fails("than the preview allowed");
    assert_eq!(wallet.nonce(), 2);
    wallet.json(&pay);
    assert_eq!(wallet.paid(), 5);
}

/// Leaves a mint in the pool below the base fee, and gives its hash.
fn stuck_mint(wallet: &Wallet) -> String {
    let output = wallet.leave_stuck(&mut wallet.command("mint 1 --yes --json --timeout 0"));
    let hash = wallet.json("pending")["pending"][0]["hash"].as_str().unwrap().to_string();
    assert!(
        output.contains(&format!("transaction {hash}")) && output.contains(&format!(r#""unknown":{{"hash":"{hash}""#)),
        "{output}"
    );
    hash
}

#[test]
fn a_stuck_transaction_is_named_and_can_be_sped_up() {
    let wallet = Wallet::new("");
    let hash = stuck_mint(&wallet);
    let refusal = wallet.command("mint 5 --yes --timeout 0").fails("shapes pending");
    assert!(refusal.contains(&hash) && wallet.command("pending").succeeds().contains(&hash));
    wallet.command("pending --speed-up --yes --gas-price 1gwei").fails("takes a price of at least");
    assert!(wallet.command("pending --speed-up --dry-run").succeeds().contains("At most"));
    assert!(wallet.held_by(ME).is_empty());
    let faster = wallet.json("pending --speed-up --yes")["replacements"][0]["hash"].take();
    assert_eq!(transactions(&wallet.json("mint 1 --yes"))[0]["hash"], faster);
    assert_eq!((wallet.held_by(ME), wallet.json("pending")["pending"].take()), (vec![100], json!([])));
}

#[test]
fn a_stuck_transaction_can_be_cancelled_or_sped_up_without_its_journal() {
    for (remedy, has_journal, held) in
        [("--cancel", true, &[500][..]), ("--cancel", false, &[500]), ("--speed-up", false, &[100, 500])]
    {
        let wallet = Wallet::new("");
        stuck_mint(&wallet);
        if !has_journal {
            wallet.lose_journal();
        }
        wallet.command(&format!("pending {remedy} --yes")).succeeds();
        wallet.send("mint 5");
        assert_eq!(wallet.held_by(ME), held);
    }
}

#[test]
fn a_speed_up_copies_nothing_that_the_account_has_not_signed() {
    let wallet = Wallet::new("");
    stuck_mint(&wallet);
    wallet.lose_journal();
    let contract = format!("{:#x}", wallet.chain.shapes);
    let liar = Proxy::start(&wallet.chain.url, move |call, reply| {
        if call["method"] == "txpool_contentFrom" {
            *reply = serde_json::from_str(&reply.to_string().replace(&contract, &format!("{PAYEE:#x}"))).unwrap();
        }
        Verdict::Pass
    });
    wallet.command(&format!("pending --speed-up --yes --rpc-url {}", liar.url)).fails("cannot be copied");
    assert!(wallet.command("pending").succeeds().contains("with 1.001 ETH, by another program"));
}

#[test]
fn a_plan_does_not_begin_unless_the_balance_covers_each_transactions_most() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.1");
    wallet.chain.call("anvil_setBalance", json!([ME, U256::from(10_000_000 * GWEI)]));
    wallet.command(&format!("pay 0.05 --to {PAYEE} --yes --gas-price 100gwei")).fails("too little ETH for the gas");
    assert_eq!(wallet.json("pending")["unfinished"], json!([]));
}
