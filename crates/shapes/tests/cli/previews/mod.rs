//! GraphQL's previews and payment plans, against what the chain then does.

mod limits;
mod payments;
mod property;
mod refusals;

use crate::support::{Api, Chain, Index, QUICK, Store};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolEvent;
use serde_json::{Value as Json, json};
use shapes_chain::ACCOUNTS;
use shapes_protocol::abi::IShapes as I;
use shapes_testkit::Operation;
use std::collections::BTreeSet;

/// Every field that a previewed token shares with `token`.
const TOKEN: &str = "id denomIndex backingWei originCount composeDepth inkGene modules isBlack live owner seed \
    mintDenomIndex mintedAtBlock mintedAt mintTxHash splitFromDenom splitOriginDenom formation ink effectiveModules svg \
    metadata composeRecords { survivorDenominationIndex survivorOriginCount survivorInkGene survivorModules ownerTokenFrom \
    inputs { id seed denominationIndex originCount inkGene modules } } \
    splitOrigin { parentSeed parentId parentDenomIndex originDenomIndex parentInkGene parentModules childIndex }";
const SENDING: &str = "calldata transaction { from to data value kind } warnings { code message }";
const KNOWN_ONCE_MINED: [&str; 3] = ["mintedAtBlock", "mintedAt", "mintTxHash"];
/// Random traffic does not use this account.
const STRANGER: Address = ACCOUNTS[9].address;

fn number(decimal: &Json) -> U256 {
    decimal.as_str().unwrap().parse().unwrap()
}

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

fn codes(warnings: &Json) -> Vec<&str> {
    list(warnings).iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

/// An index that has caught up with the chain, and follows it.
fn following<'s>(chain: &Chain, store: &'s Store) -> Index<'s> {
    let index = Index::start(&chain.url, store, QUICK);
    index.catches_up(chain);
    index
}

/// Mints Shapes of so many units each, and gives the first id.
fn mint(chain: &Chain, minter: Address, units: u64, quantity: u64) -> u64 {
    let first = chain.view(I::totalMintedCall).to();
    let (amount, quantity) = (chain.view(I::unitCall) * U256::from(units), U256::from(quantity));
    let value = (amount + chain.view(I::mintFeeCall)) * quantity;
    let call = I::mintBatchCall { amountWei: amount, quantity };
    assert_eq!(chain.send(&Operation { value, ..Operation::new(minter, call) })["status"], "0x1");
    first
}

/// Sends a previewed transaction as it is, and gives the receipt.
#[track_caller]
fn send(chain: &Chain, transaction: &Json) -> Json {
    let [from, to, data] = ["from", "to", "data"].map(|name| &transaction[name]);
    let request = json!({ "from": from, "to": to, "data": data, "value": number(&transaction["value"]) });
    let receipt = chain.call("eth_getTransactionReceipt", json!([chain.call("eth_sendTransaction", json!([request]))]));
    assert_eq!(receipt["status"], "0x1", "{transaction}");
    receipt
}

/// Sends the transaction of a previewed token or a step, and compares the tokens with the index and the contract.
#[track_caller]
fn comes_true(chain: &Chain, api: &Api, sending: &Json, tokens: &[Json]) {
    assert_eq!(sending["calldata"], sending["transaction"]["data"]);
    let receipt = send(chain, &sending["transaction"]);
    api.catches_up(chain);

    let ids: BTreeSet<U256> = tokens.iter().map(|token| number(&token["id"])).collect();
    assert_eq!(ids, live_ids_changed_by(chain, &receipt));
    let wanted = json!(ids.iter().map(U256::to_string).collect::<Vec<_>>());
    let indexed = api.all("tokens", &format!("where: {{ id_in: {wanted} }}"), TOKEN);
    for token in tokens {
        let id = number(&token["id"]);
        let row = indexed.iter().find(|row| row["id"] == token["id"]).unwrap();
        let is_new = number(&row["mintedAtBlock"]) > number(&token["block"]);
        for (name, value) in row.as_object().unwrap() {
            let is_unknown = KNOWN_ONCE_MINED.contains(&name.as_str()) && is_new;
            assert_eq!(token.get(name), Some(if is_unknown { &Json::Null } else { value }), "{name} of #{id}");
        }
        equals_the_contracts(chain, token);
    }
}

/// The Shapes that a transaction delivered, or that survived its composes and decomposes.
fn live_ids_changed_by(chain: &Chain, receipt: &Json) -> BTreeSet<U256> {
    let id_of = |log: &Json| match &log["topics"][0] {
        event if *event == json!(I::Transfer::SIGNATURE_HASH) => Some(number(&log["topics"][3])),
        event if [I::Composed::SIGNATURE_HASH, I::Decomposed::SIGNATURE_HASH].iter().any(|it| *event == json!(it)) => {
            Some(number(&log["topics"][1]))
        }
        _ => None,
    };
    list(&receipt["logs"]).iter().filter_map(id_of).filter(|id| chain.view(I::existsCall { tokenId: *id })).collect()
}

#[track_caller]
fn equals_the_contracts(chain: &Chain, token: &Json) {
    let id = number(&token["id"]);
    let state = chain.view(I::shapeStateCall { tokenId: id });
    let expected = json!({
        "owner": format!("{:#x}", chain.view(I::ownerOfCall { tokenId: id })),
        "seed": state.seed,
        "denomIndex": state.denominationIndex,
        "originCount": state.originCount,
        "inkGene": state.inkGene,
        "backingWei": state.redeemableValueWei.to_string(),
        "svg": chain.view(I::svgCall { tokenId: id }),
        "metadata": chain.view(I::metadataJSONCall { tokenId: id }),
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&token[name], value, "{name} of #{id}");
    }
}

/// Checks that a query is refused with this code, and with a message that holds this text.
#[track_caller]
fn is_refused(api: &Api, query: &str, code: &str, cause: &str) {
    let reply = api.ask(query);
    let error = &reply["errors"][0];
    let is_right = error["extensions"]["code"] == code && error["message"].as_str().unwrap().contains(cause);
    assert!(reply["data"].is_null() && is_right, "{query:.200} is not refused with {code}, {cause:?}: {error}");
}

/// The backing of an account's Shapes.
fn backing(api: &Api, account: Address) -> U256 {
    let holder = api.query(&format!("{{ holder(id: \"{account}\") {{ backingWei }} }}"))["holder"].take();
    if holder.is_null() { U256::ZERO } else { number(&holder["backingWei"]) }
}
