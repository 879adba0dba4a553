//! Single steps: their stored form, their calls, their words and what they issue.

use super::{PAYEE, id, rung, wallet_of};
use crate::{PlanError, Pointer, Revert, Setting, Step, Warning, calldata};
use alloy_primitives::{Address, U256, keccak256};
use alloy_sol_types::{SolError, SolValue};
use serde_json::{Value, json};
use shapes_protocol::{
    Ladder,
    abi::{IShapeCollection, IShapes as I},
};

const HOLDER: Address = Address::repeat_byte(0xab);
const HOLDER_TEXT: &str = "0xabababababababababababababababababababab";
const PAYEE_TEXT: &str = "0x0909090909090909090909090909090909090909";

fn text(name_prefix: &str, description: &str) -> Setting {
    Setting::Text {
        collection: HOLDER,
        name_prefix: name_prefix.into(),
        description: description.into(),
        owner_token_description: "c".into(),
    }
}

fn assert_stored_as(step: &Step, stored: Value) {
    assert_eq!(serde_json::to_value(step).unwrap(), stored);
    assert_eq!(&serde_json::from_value::<Step>(stored).unwrap(), step);
}

#[test]
fn the_json_of_every_step_is_fixed() {
    for (step, stored) in [
        (
            Step::Mint { denomination: rung(10), quantity: 3, to: None },
            json!({ "kind": "mint", "denomination": 2, "quantity": 3, "to": null }),
        ),
        (
            Step::Compose { survivor: id(10), inputs: vec![id(11), id(u64::MAX)] },
            json!({ "kind": "compose", "survivor": "10", "inputs": ["11", "18446744073709551615"] }),
        ),
        (Step::Decompose { id: id(0), to: Some(PAYEE) }, json!({ "kind": "decompose", "id": "0", "to": PAYEE_TEXT })),
        (
            Step::Split { id: id(12), outputs: vec![rung(5), rung(1)], to: None },
            json!({ "kind": "split", "id": "12", "outputs": [1, 0], "to": null }),
        ),
        (Step::Transfer { id: id(12), to: PAYEE }, json!({ "kind": "transfer", "id": "12", "to": PAYEE_TEXT })),
        (
            Step::TransferFrom { id: id(12), from: HOLDER, to: PAYEE },
            json!({ "kind": "transferFrom", "id": "12", "from": HOLDER_TEXT, "to": PAYEE_TEXT }),
        ),
        (Step::Redeem { id: id(12), to: None }, json!({ "kind": "redeem", "id": "12", "to": null })),
        (Step::BurnBacking { id: id(12) }, json!({ "kind": "burnBacking", "id": "12" })),
    ] {
        assert_stored_as(&step, stored);
    }
}

#[test]
fn every_setting_has_a_fixed_json_and_calls_its_function() {
    let call = |signature: &str, arguments: Vec<u8>| [&keccak256(signature)[..4], &arguments[..]].concat();
    for (setting, stored, data) in [
        (
            Setting::Approve { id: id(12), spender: Some(PAYEE) },
            json!({ "kind": "approve", "id": "12", "spender": PAYEE_TEXT }),
            call("approve(address,uint256)", (PAYEE, 12u64).abi_encode()),
        ),
        (
            Setting::Approve { id: id(12), spender: None },
            json!({ "kind": "approve", "id": "12", "spender": null }),
            call("approve(address,uint256)", (Address::ZERO, 12u64).abi_encode()),
        ),
        (
            Setting::Operator { operator: PAYEE, is_approved: true },
            json!({ "kind": "operator", "operator": PAYEE_TEXT, "isApproved": true }),
            call("setApprovalForAll(address,bool)", (PAYEE, true).abi_encode()),
        ),
        (
            Setting::MintFee { wei: U256::from(1_000) },
            json!({ "kind": "mintFee", "wei": "1000" }),
            call("setMintFee(uint256)", 1_000u64.abi_encode()),
        ),
        (
            Setting::FeeRecipient { recipient: PAYEE },
            json!({ "kind": "feeRecipient", "recipient": PAYEE_TEXT }),
            call("setFeeRecipient(address)", PAYEE.abi_encode()),
        ),
        (
            Setting::WithdrawFees { recipient: PAYEE },
            json!({ "kind": "withdrawFees", "recipient": PAYEE_TEXT }),
            call("withdrawFees(address)", PAYEE.abi_encode()),
        ),
        (
            Setting::Pointer { pointer: Pointer::Market, target: Some(PAYEE) },
            json!({ "kind": "pointer", "pointer": "market", "target": PAYEE_TEXT }),
            call("setPointer(uint8,address)", (1u64, PAYEE).abi_encode()),
        ),
        (
            Setting::LockPointer { pointer: Pointer::Positions },
            json!({ "kind": "lockPointer", "pointer": "positions" }),
            call("lockPointer(uint8)", 0u64.abi_encode()),
        ),
        (
            Setting::Renderer { address: PAYEE },
            json!({ "kind": "renderer", "address": PAYEE_TEXT }),
            call("setRenderer(address)", PAYEE.abi_encode()),
        ),
        (
            Setting::Collection { address: PAYEE },
            json!({ "kind": "collection", "address": PAYEE_TEXT }),
            call("setCollection(address)", PAYEE.abi_encode()),
        ),
        (
            text("a", "b"),
            json!({
                "kind": "text",
                "collection": HOLDER_TEXT,
                "namePrefix": "a",
                "description": "b",
                "ownerTokenDescription": "c",
            }),
            call("setMetadataCopy(string,string,string)", ("a", "b", "c").abi_encode_params()),
        ),
        (Setting::RefreshMetadata, json!({ "kind": "refreshMetadata" }), call("refreshMetadata()", vec![])),
        (Setting::LockPresentation, json!({ "kind": "lockPresentation" }), call("lockPresentation()", vec![])),
        (
            Setting::TransferAdmin { admin: PAYEE },
            json!({ "kind": "transferAdmin", "admin": PAYEE_TEXT }),
            call("transferAdmin(address)", PAYEE.abi_encode()),
        ),
        (Setting::RenounceAdmin, json!({ "kind": "renounceAdmin" }), call("renounceAdmin()", vec![])),
    ] {
        let contract = if matches!(setting, Setting::Text { .. }) { HOLDER } else { PAYEE };
        let step = Step::Configure { setting };
        assert_stored_as(&step, json!({ "kind": "configure", "setting": stored }));
        assert_eq!(step.contract(PAYEE), contract);
        assert_eq!(calldata(&[step], HOLDER, Ladder::MAINNET).to_vec(), data);
    }
}

#[test]
fn a_damaged_stored_step_is_refused() {
    for id in [json!(""), json!("0x10"), json!("1_0"), json!("-1"), json!(12), json!("9".repeat(80))] {
        assert!(serde_json::from_value::<Step>(json!({ "kind": "burnBacking", "id": id })).is_err(), "{id}");
    }
    assert!(serde_json::from_value::<Step>(json!({ "kind": "split", "id": "1", "outputs": [9] })).is_err());
    let endless = Step::Mint { denomination: rung(1), quantity: u64::MAX, to: None };
    assert_eq!(wallet_of(0, &[]).apply(endless).unwrap_err(), PlanError::TooManyMints { mints: u64::MAX });
}

#[test]
fn an_operator_transfers_from_the_holder() {
    let step = Step::TransferFrom { id: id(0), from: HOLDER, to: PAYEE };
    assert_eq!(step.describe(Ladder::MAINNET), format!("transfer #0 from {HOLDER} to {PAYEE}"));
    assert_eq!(wallet_of(0, &[5]).apply(step.clone()).unwrap().units_gone, 5);
    let as_holder = calldata(&[Step::Transfer { id: id(0), to: PAYEE }], HOLDER, Ladder::MAINNET);
    assert_eq!(calldata(&[step], Address::repeat_byte(1), Ladder::MAINNET), as_holder);
}

#[test]
fn text_is_escaped_and_shortened_in_words() {
    let words = text("\u{1b}[2J\u{202e} ", &"é".repeat(2_000)).describe();
    assert!(words.contains(r#""\u{1b}[2J\u{202e} ","#), "{words}");
    assert!(words.contains(&format!("\"{}\"...", "é".repeat(60))), "{words}");
}

#[test]
fn settings_that_are_final_or_hand_over_power_warn() {
    let pointer = Pointer::Market;
    for (setting, warning) in [
        (
            Setting::Approve { id: id(0), spender: Some(PAYEE) },
            Some(Warning::ApprovesSpender { id: id(0), spender: PAYEE }),
        ),
        (Setting::Approve { id: id(0), spender: None }, None),
        (Setting::Operator { operator: PAYEE, is_approved: true }, Some(Warning::ApprovesOperator(PAYEE))),
        (Setting::Operator { operator: PAYEE, is_approved: false }, None),
        (Setting::LockPointer { pointer }, Some(Warning::LocksPointer(pointer))),
        (Setting::LockPresentation, Some(Warning::LocksPresentation)),
        (Setting::TransferAdmin { admin: PAYEE }, Some(Warning::TransfersAdmin(PAYEE))),
        (Setting::RenounceAdmin, Some(Warning::RenouncesAdmin)),
        (Setting::WithdrawFees { recipient: PAYEE }, None),
    ] {
        let effect = wallet_of(0, &[1]).apply(Step::Configure { setting }).unwrap();
        assert_eq!(effect.warnings, Vec::from_iter(warning));
    }
}

#[test]
fn mints_splits_and_decomposes_issue_ids_in_the_order_of_their_events() {
    let mut wallet = wallet_of(0, &[1, 1, 1, 1, 1, 10]);
    let mut issued = |step| wallet.apply(step).unwrap().issued;
    assert_eq!(issued(Step::Mint { denomination: rung(1), quantity: 2, to: Some(PAYEE) }), [6, 7].map(id));
    assert_eq!(issued(Step::Split { id: id(5), outputs: vec![rung(5); 2], to: None }), [8, 9].map(id));
    assert!(issued(Step::Compose { survivor: id(2), inputs: [4, 0, 3, 1].map(id).into() }).is_empty());
    assert_eq!(issued(Step::Decompose { id: id(2), to: None }), [4, 0, 3, 1].map(id));
    assert!(issued(Step::Transfer { id: id(8), to: PAYEE }).is_empty());
}

#[test]
fn the_refusals_of_settings_are_in_plain_words() {
    for (data, words) in [
        (IShapeCollection::InvalidCopy { field: 0 }.abi_encode(), "the name prefix may have at most 64 bytes"),
        (IShapeCollection::InvalidCopy { field: 2 }.abi_encode(), "owner token's description may have at most 2,048"),
        (IShapeCollection::PresentationIsLocked {}.abi_encode(), "are locked"),
        (IShapeCollection::AdminUnauthorizedAccount { account: PAYEE }.abi_encode(), "is not the contract's admin"),
        (I::MintFeeAboveCap { fee: U256::from(10u64.pow(17)) }.abi_encode(), "0.1 ETH is above the cap of 0.01 ETH"),
        (I::NoFeesPending {}.abi_encode(), "no fees are owed"),
        (I::ERC721InsufficientApproval { operator: PAYEE, tokenId: U256::ZERO }.abi_encode(), "no approval"),
    ] {
        let message = Revert::decode(&data, Ladder::MAINNET).to_string();
        assert!(message.contains(words), "{message}");
    }
}
