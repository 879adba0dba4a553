//! Payment plans: their rounds, their options and their amounts.

use super::{SENDING, STRANGER, TOKEN, backing, codes, comes_true, following, is_refused, list, mint, number, send};
use crate::support::{ALICE, Api, BOB, Chain, Store, succeeds};
use alloy_primitives::U256;
use serde_json::Value as Json;
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;

pub(super) fn plan(api: &Api, arguments: &str) -> Json {
    let steps = format!("steps {{ canSendNow {SENDING} tokens {{ {TOKEN} block }} }}");
    let fields = format!("amountWei needsAnotherRound warnings {{ code }} tokens {{ id backingWei }} {steps}");
    api.query(&format!("{{ planPayment({arguments}) {{ {fields} }} }}"))["planPayment"].take()
}

fn kinds(plan: &Json) -> Vec<&str> {
    list(&plan["steps"]).iter().map(|step| step["transaction"]["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_payment_in_rounds_is_exact_though_others_mint_in_between() {
    let chain = Chain::start("");
    let store = Store::sqlite();
    let index = following(&chain, &store);
    mint(&chain, ALICE, 1_000, 1);
    let unit = chain.view(I::unitCall);
    // So low a cap makes the split go in stages, each of which names a child of the one before.
    let arguments = format!("from: \"{ALICE}\", to: \"{BOB}\", amount: \"1.37\", gasCap: 1500000");
    let mut rounds = 0;
    loop {
        index.catches_up(&chain);
        assert_eq!(backing(&index, BOB), U256::ZERO, "nothing is paid before the last round");
        let plan = plan(&index, &arguments);
        let is_last = plan["needsAnotherRound"] == false;
        assert_eq!(codes(&plan["warnings"]).contains(&"NeedsAnotherRound"), !is_last);
        assert_eq!(list(&plan["steps"]).iter().all(|step| step["canSendNow"] == true), is_last);
        for step in list(&plan["steps"]).iter().filter(|step| step["canSendNow"] == true) {
            mint(&chain, STRANGER, 1, 2);
            send(&chain, &step["transaction"]);
        }
        rounds += 1;
        assert!(rounds < 10, "the rounds do not end");
        if is_last {
            break;
        }
    }
    index.catches_up(&chain);
    assert!(rounds > 2);
    assert_eq!([ALICE, BOB].map(|account| backing(&index, account) / unit), [863, 137].map(U256::from));
}

#[test]
fn a_plan_keeps_what_it_is_not_allowed_to_use() {
    let chain = Chain::start("");
    let admin = ACCOUNTS[0].address;
    // The admin holds the owner token, #0, a Complete Shape of 0.05, #1, and a plain one, #6.
    for command in ["mint 0.01x5", "compose 1-5", "mint 0.05"] {
        succeeds(&format!("{command} --unlocked --yes --rpc-url {}", chain.url));
    }
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let paying = |rest: &str| format!("from: \"{admin}\", to: \"{BOB}\", {rest}");
    for (rest, code, cause) in [
        (r#"amount: "0.11""#, "NeedsPermission", "`useOwnerToken: true`"),
        (r#"amount: "0.02", keep: [6]"#, "NeedsPermission", "`breakComplete: true`"),
        (r#"amount: "0.07", keep: 6"#, "TooLittle", "besides those in `keep`"),
        (r#"amount: "0.01", keep: [2]"#, "ERC721NonexistentToken", "keep: Shape #2"),
        (r#"amount: "0.01", gasCap: 1"#, "OverGasCap", "raise `gasCap`"),
        (r#"amount: "0.025""#, "BadAmount", "the nearest amounts are 0.02"),
        (r#"amount: "0,1""#, "BadAmount", "ambiguous"),
        (r#"amount: "10000000000000000""#, "BadAmount", "more ETH than there is"),
        ("amountWei: 1", "BadAmount", "less than the smallest Shape"),
        ("amountWei: -1", "BadArgument", "amountWei: it cannot be negative"),
        (r#"amount: "1", amountWei: 1"#, "BadArgument", "either"),
        ("", "BadArgument", "either"),
    ] {
        is_refused(&index, &format!("{{ planPayment({}) {{ block }} }}", paying(rest)), code, cause);
    }
    for amount in ["0.05", " .050 ETH", "50_000_000 gwei", "50000000000000000 wei"] {
        let plan = plan(&index, &paying(&format!("amount: \"{amount}\"")));
        assert_eq!((number(&plan["amountWei"]), kinds(&plan)), (U256::from(5 * 10u64.pow(16)), vec!["transfer"]));
        assert_eq!(plan["tokens"][0]["id"], "6");
    }
    let with_owner_token = plan(&index, &paying(r#"amount: "0.11", useOwnerToken: true"#));
    assert_eq!(codes(&with_owner_token["warnings"]), ["GivesOwnerToken", "Gives"]);

    let breaking = plan(&index, &paying(r#"amount: "0.02", keep: [6], breakComplete: true"#));
    assert_eq!(kinds(&breaking), ["decompose", "transfer", "transfer"]);
    assert_eq!(codes(&breaking["warnings"]), ["Gives", "BreaksComplete"]);
    for step in list(&breaking["steps"]) {
        assert_eq!(step["canSendNow"], true, "revived ids are certain");
        comes_true(&chain, &index, step, list(&step["tokens"]));
    }
}

#[test]
fn a_tree_that_unwinds_in_one_transaction_is_previewed_as_it_ends() {
    let chain = Chain::start("");
    for command in ["mint 0.01x10", "compose 1-5", "compose 6-10", "compose 1 6"] {
        succeeds(&format!("{command} --unlocked --from {ALICE} --yes --rpc-url {}", chain.url));
    }
    let store = Store::sqlite();
    let index = following(&chain, &store);
    let plan = plan(&index, &format!("from: \"{ALICE}\", to: \"{BOB}\", amount: \"0.01\", breakComplete: true"));
    assert_eq!(kinds(&plan), ["decompose", "transfer"]);
    for step in list(&plan["steps"]) {
        comes_true(&chain, &index, step, list(&step["tokens"]));
    }
}
