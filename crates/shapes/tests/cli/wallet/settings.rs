//! Approvals, and the admin's settings.

use super::{ME, PAYEE, Wallet};
use crate::support::Run;
use alloy_primitives::{Address, U256};
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;

const OPERATOR: Address = ACCOUNTS[2].address;

#[test]
fn an_approved_account_transfers_until_it_is_revoked() {
    let wallet = Wallet::new("");
    wallet.send("mint 0.01,0.05,0.1,0.5");
    let transfer =
        |id: u64, to: Address| wallet.unsigned(&format!("transfer {id} --to {to} --unlocked --from {OPERATOR} --yes"));
    transfer(1, PAYEE).fails("is held by");
    assert!(
        wallet.send(&format!("approve 1 2 --to {OPERATOR}"))["warnings"].to_string().contains(&OPERATOR.to_string())
    );
    wallet.send("approve 2 --revoke");
    transfer(1, PAYEE).succeeds();
    transfer(2, PAYEE).fails("is held by");

    wallet.send(&format!("approve --all --to {OPERATOR}"));
    transfer(2, PAYEE).succeeds();
    transfer(3, OPERATOR).succeeds();
    transfer(4, ME).fails("already");
    wallet.send(&format!("approve --all --revoke --to {OPERATOR}"));
    transfer(4, PAYEE).fails("is held by");
    assert_eq!([PAYEE, OPERATOR, ME].map(|account| wallet.held_by(account)), [vec![1, 5], vec![10], vec![50]]);
}

#[test]
fn the_admin_sets_fees_pointers_text_and_locks() {
    let wallet = Wallet::new("");
    let settings = || serde_json::from_str::<Json>(&wallet.unsigned("admin --json").succeeds()).unwrap();
    let before = settings();
    wallet.command("admin set-mint-fee 0 --yes").fails("admin");
    wallet.unsigned(&format!("admin transfer {ME} --unlocked --yes")).succeeds();
    wallet.send("admin set-mint-fee 0.002 ETH");
    wallet.send(&format!("admin set-fee-recipient {PAYEE}"));
    wallet.send("mint 1x3");
    assert_eq!(settings()["feesOwedWei"], "6000000000000000");
    wallet.send("admin withdraw-fees");
    assert_eq!(wallet.chain.call("eth_getBalance", json!([PAYEE])), json!(U256::from(6 * 10u64.pow(15))));

    // A contract that answers true to everything supports every interface.
    wallet.chain.call("anvil_setCode", json!([PAYEE, "0x600160005260206000f3"]));
    wallet.command(&format!("admin set-pointer market {OPERATOR} --yes")).fails("not a contract with the interface");
    for pointer in ["positions", "Market"] {
        wallet.send(&format!("admin set-pointer {pointer} {PAYEE}"));
    }
    wallet.send("admin clear-pointer positions");
    assert!(wallet.send("admin lock-pointer market")["warnings"].to_string().contains("for good"));
    wallet.command("admin clear-pointer market --yes").fails("locked");

    wallet.command("admin set-text --yes --name-prefix").arg("Form ").succeeds();
    assert!(wallet.chain.view(I::metadataJSONCall { tokenId: U256::ONE }).contains("\"Form 1"));
    for contract in ["renderer", "collection"] {
        wallet.send(&format!("admin set-{contract} {}", before[contract].as_str().unwrap()));
    }
    wallet.send("admin refresh-metadata");
    wallet.send("admin lock-presentation");
    wallet.command("admin set-text --description x --yes").fails("locked");
    wallet.send("admin renounce");

    let mut expected = before;
    for (name, value) in [
        ("admin", Json::Null),
        ("mintFeeWei", json!("2000000000000000")),
        ("feeRecipient", json!(PAYEE)),
        ("feesOwedWei", json!("0")),
        ("market", json!({ "target": PAYEE, "locked": true })),
        ("presentationLocked", json!(true)),
    ] {
        expected[name] = value;
    }
    expected["text"]["namePrefix"] = json!("Form ");
    assert_eq!(settings(), expected);
    assert!(wallet.unsigned("admin show").succeeds().contains(&format!("{PAYEE}, locked")));
}

#[test]
fn an_unreported_revocation_does_not_stand_in_for_a_later_one() {
    let wallet = Wallet::new("");
    let revoke = format!("approve --all --revoke --to {OPERATOR}");
    wallet.kill_after(1, &revoke);
    wallet.send(&format!("approve --all --to {OPERATOR}"));
    wallet.send(&revoke);
    assert!(!wallet.chain.view(I::isApprovedForAllCall { owner: ME, operator: OPERATOR }));
}
