//! The wallet through nodes as they are: replies are lost, replicas lag, estimates differ and plans are free.

use super::{ME, PAYEE, Wallet, transactions};
use crate::support::{Index, Provider, Proxy, Quirk, ReservedPort, Run, Store, Verdict, fails};
use serde_json::json;
use std::{
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    time::Duration,
};

fn through(wallet: &Wallet, quirks: &[Quirk]) -> (Provider, String) {
    let provider = Provider::start(&wallet.chain.url, quirks);
    let flags = format!("--yes --rpc-url {}", provider.url);
    (provider, flags)
}

#[test]
fn a_mint_whose_reply_is_lost_succeeds_once() {
    for signer in [String::new(), format!("--unlocked --from {ME}")] {
        let wallet = Wallet::new("");
        let (_provider, flags) = through(&wallet, &[Quirk::LostReply(Duration::from_secs(4))]);
        let outcome = wallet.json(&format!("mint 1 {flags} {signer}"));
        wallet.chain_holds(&outcome);
        assert!(transactions(&outcome)[0]["hash"].is_string());
        assert_eq!((wallet.held_by(ME), wallet.nonce()), (vec![100], 1));
    }
}

#[test]
fn a_replica_that_lags_stops_no_payment() {
    let wallet = Wallet::new("");
    for period in 2..=4 {
        let (_provider, flags) = through(&wallet, &[Quirk::Stale(period)]);
        wallet.json(&format!("mint 1 {flags}"));
        wallet.json(&format!("pay 0.67 --to {PAYEE} {flags}"));
    }
    assert_eq!((wallet.paid(), wallet.worth_of(ME)), (201, 99));
}

#[test]
fn an_estimate_from_a_replica_that_ignores_the_block_does_not_call_a_live_shape_dead() {
    let wallet = Wallet::new("");
    wallet.send("mint 1");
    let (rpc, estimates) = (wallet.chain.clone(), AtomicUsize::new(0));
    let lagging = Proxy::start(&wallet.chain.url, move |call, reply| {
        if call["method"] == "eth_estimateGas" && estimates.fetch_add(1, SeqCst) % 2 == 0 {
            *reply = rpc.ask("eth_estimateGas", json!([call["params"][0], format!("{:#x}", rpc.head() - 1)]));
            reply["id"] = call["id"].clone();
        }
        Verdict::Pass
    });
    wallet.json(&format!("pay 0.67 --to {PAYEE} --yes --rpc-url {}", lagging.url));
    assert_eq!(wallet.paid(), 67);
}

#[test]
fn stages_are_sized_by_the_nodes_estimates() {
    for (percent, cap) in [(110, 16_777_216), (110, 8_000_000), (200, 16_777_216)] {
        let wallet = Wallet::new("");
        let (_provider, flags) = through(&wallet, &[Quirk::GasPercent(percent)]);
        for arguments in ["mint 0.01x400", "reshape --fewest", "reshape --into 0.01x400 --break-complete"] {
            let outcome = wallet.json(&format!("{arguments} --gas-cap {cap} {flags}"));
            assert!(transactions(&outcome).iter().all(|sent| sent["gas"].as_u64().unwrap() <= cap));
        }
        assert_eq!(wallet.held_by(ME), [1; 400]);
    }
}

#[test]
fn a_step_that_no_stage_can_fit_says_so() {
    let wallet = Wallet::new("");
    let (_provider, flags) = through(&wallet, &[Quirk::GasPercent(1_000)]);
    wallet.command(&format!("mint 1 --gas-cap 1000000 {flags}")).fails("cannot be made smaller");
    assert_eq!(wallet.nonce(), 0);
}

#[test]
fn free_plans_list_and_pay() {
    let wallet = Wallet::new("");
    wallet.send("mint 1x3,0.01x20");
    wallet.send_at_once("pack create --mint 0.05");
    wallet.send("auction create 1 --pack");
    let plans: [&[Quirk]; 4] = [
        &[Quirk::NoTransactionIndex],
        &[Quirk::Batch(3), Quirk::NoMulticall],
        &[Quirk::Rate(15)],
        &[Quirk::RecentOnly(2), Quirk::RecentState(3), Quirk::Range(10)],
    ];
    for (quirks, paid) in plans.into_iter().zip((1..).map(|round| round * 51)) {
        let (provider, flags) = through(&wallet, quirks);
        assert_eq!(wallet.json(&format!("list --rpc-url {}", provider.url)), wallet.json("list"), "{quirks:?}");
        // Without a journal, a payment has to look at the chain.
        wallet.lose_journal();
        wallet.json(&format!("pay 0.51 --to {PAYEE} {flags}"));
        assert_eq!(wallet.paid(), paid);
    }
}

/// The calls of a payment on a machine without a journal, on a chain of this age whose node reads 10 blocks at a time.
fn calls_to_pay(age: u64, flags: &str, has_index: bool) -> u64 {
    let wallet = Wallet::new("");
    wallet.send("mint 1");
    wallet.send(&format!("pay 0.5 --to {PAYEE}"));
    wallet.lose_journal();
    wallet.chain.mine(age);
    let store = Store::synced(&wallet.chain, wallet.chain.head());
    let index = Index::serve(&store, "");
    let (provider, node) = through(&wallet, &[Quirk::Range(10)]);
    let index_flag = if has_index { format!("--index-url {}", index.url) } else { String::new() };
    wallet.json(&format!("pay 0.11 --to {PAYEE} {flags} {node} {index_flag}"));
    assert_eq!(wallet.paid(), 61);
    println!("{age} blocks, index {has_index}, flags {flags:?}: {} calls", provider.calls());
    provider.calls()
}

#[test]
fn with_an_index_a_payments_calls_do_not_grow_with_the_chains_age() {
    for flags in ["", "--id rent"] {
        assert_eq!(calls_to_pay(100, flags, true), calls_to_pay(10_000, flags, true));
    }
}

#[test]
fn without_an_index_a_plain_payment_reads_only_recent_logs() {
    assert_eq!(calls_to_pay(2_000, "", false), calls_to_pay(10_000, "", false));
}

#[test]
fn a_nodes_fault_is_said_once() {
    let port = ReservedPort::take();
    let output = fails(&format!("list {ME} --rpc-url http://127.0.0.1:{}", port.number()), "check --rpc-url");
    assert!(output.matches("cannot be reached").count() == 1 && !output.contains("shapes dev"), "{output}");
}
