//! The workbench's previews, worked out by the same planner that the command line uses.

use super::picked;
use crate::{
    app::App,
    explorer::{
        layout::sentence,
        parts::{caption, count, counted, ether, picture},
        query::Query,
    },
    failure::Failure,
};
use alloy_primitives::{Address, Bytes};
use alloy_sol_types::{SolCall, SolValue};
use axum::{extract::State, http::Uri};
use maud::{Markup, html};
use serde_json::{Value as Json, json};
use shapes_index::store::Snapshot;
use shapes_plan::{Depth, Draft, Plan, Revert, Step, Wallet, amount, calldata, gas, ids, results};
use shapes_protocol::{Token, TokenId, abi::IShapes as I};
use std::sync::Arc;

/// More than any one transaction can take.
const MOST_PICKED: usize = 200;
const MOST_RECORDS: usize = 20_000;

pub(super) fn section(
    snapshot: &mut Snapshot,
    query: &Query,
    holder: Address,
    action: &str,
) -> Result<Markup, Failure> {
    let body = match plan(snapshot, query, holder, action).and_then(|plan| show(snapshot, &plan, holder)) {
        Err(failure) if failure.status.is_client_error() => {
            html! { p.notice role="alert" { (sentence(&failure.message)) } }
        }
        body => body?,
    };
    Ok(html! { section #preview { h2 { "Preview" } (body) } })
}

fn load(snapshot: &mut Snapshot, holder: Address, ids: &[TokenId]) -> Result<Wallet, Failure> {
    let totals = snapshot.collection(None)?.totals;
    let mut wallet = Wallet::new(snapshot.deployment().ladder, totals.owner_token, totals.minted.into());
    let mut unread = Vec::new();
    for &id in ids {
        let token = snapshot.token(id, None)?.filter(|token| token.live && token.holder == holder);
        let token = token.ok_or_else(|| Failure::bad_request(format!("this account does not hold Shape #{id}")))?;
        wallet.shapes.insert(id, token.shape);
        unread.push(token);
    }
    while let Some(token) = unread.pop() {
        let records = snapshot.compose_records(&token)?;
        for input in
            records.iter().flat_map(|record| &record.inputs).filter(|input| input.shape.denomination.index() > 0)
        {
            if let Some(absorbed) = snapshot.token(input.id, None)? {
                unread.push(absorbed);
            }
        }
        wallet.stacks.insert(token.id, records);
        if wallet.stacks.len() > MOST_RECORDS {
            return Err(too_large());
        }
    }
    Ok(wallet)
}

fn too_large() -> Failure {
    Failure::bad_request(
        "that is too much for one transaction; ask for less, or use the `shapes` command, which sends it in stages",
    )
}

fn plan(snapshot: &mut Snapshot, query: &Query, holder: Address, action: &str) -> Result<Plan, Failure> {
    let mut picked = if action == "mint" { Vec::new() } else { picked(query)? };
    if picked.len() > MOST_PICKED {
        return Err(too_large());
    }
    let wallet = load(snapshot, holder, &picked)?;
    let mut draft = Draft::new(&wallet, gas::CAP);
    let field = |name| query.get(name).unwrap_or_default();
    let denominations = |list: &str| {
        let list = amount::denominations(list, wallet.ladder)?;
        if list.len() > 1_000 { Err(too_large()) } else { Ok(list) }
    };
    match (action, &picked[..]) {
        ("mint", _) => {
            draft.mint(&denominations(&format!("{}x{}", field("amount"), query.get("count").unwrap_or("1")))?, None)?
        }
        (_, []) => return Err(Failure::bad_request("pick a Shape first")),
        ("split", [id]) => draft.split(*id, &denominations(field("into"))?, None)?,
        ("split", _) => return Err(Failure::bad_request("a split takes one Shape; pick only that one")),
        ("compose", _) => {
            let survivor = query.get("survivor").map(ids::one).transpose()?;
            picked.sort_unstable_by_key(|id| (Some(*id) != survivor, *id));
            if survivor.is_some_and(|survivor| survivor != picked[0]) {
                return Err(Failure::bad_request("the survivor must be one of the Shapes picked"));
            }
            draft.compose(&picked)?;
        }
        ("decompose", _) => picked.iter().try_for_each(|id| draft.decompose(*id, Depth::Record, None))?,
        ("redeem", _) => draft.extend(picked.iter().map(|&id| Step::Redeem { id, to: None }))?,
        _ => return Err(Failure::bad_request("there is no such operation")),
    }
    Some(draft.finish()?).filter(|plan| plan.transactions.len() == 1).ok_or_else(too_large)
}

/// Calls and their answers, by which the browser checks that the chain still is as the preview assumed.
fn assumptions(wallet: &Wallet) -> Vec<[Bytes; 2]> {
    let of = |(id, shape): (&TokenId, &shapes_protocol::Shape)| {
        let word = id.0;
        let depth = wallet.stack(*id).len() as u64;
        [
            [
                I::effectiveModulesOfCall { tokenId: word }.abi_encode(),
                Bytes::from(shape.effective_modules().to_bytes()).abi_encode(),
            ],
            [I::originCountOfCall { tokenId: word }.abi_encode(), shape.origin_count.abi_encode()],
            [I::composeDepthCall { survivorId: word }.abi_encode(), depth.abi_encode()],
        ]
    };
    wallet.shapes.iter().flat_map(of).map(|pair| pair.map(Bytes::from)).collect()
}

fn show(snapshot: &mut Snapshot, plan: &Plan, holder: Address) -> Result<Markup, Failure> {
    let ladder = plan.before.ladder;
    let steps: Vec<Step> = plan.effects().map(|effect| effect.step.clone()).collect();
    let is_mint = matches!(steps[0], Step::Mint { .. });
    let fee = snapshot.collection(None)?.settings.known_fee();
    if is_mint && fee.is_none() {
        return Err(Failure::bad_request("the index does not know the mint fee yet; mint with the `shapes` command"));
    }
    let value = steps[0].value(ladder, fee.unwrap_or_default());
    let request: Json = json!({
        "transaction": { "from": holder, "to": snapshot.deployment().address, "value": value, "data": calldata(&steps, holder, ladder) },
        "assumptions": assumptions(&plan.before),
    });
    let tokens = results(plan.effects());
    let paid_out = plan.units_gone();
    let warnings: Vec<_> = plan.effects().flat_map(|effect| &effect.warnings).collect();
    let name = |token: &Token| if token.id < plan.before.next_id { format!("#{}", token.id) } else { "New".into() };
    Ok(html! {
        p.lead {
            @for step in &steps { (sentence(&step.describe(ladder))) " " }
            @if is_mint { "It costs " (ether(value)) ", fees included. A mint's card is drawn only when it is mined. " }
            @if paid_out > 0 { "It pays you " (ether(ladder.units_to_wei(paid_out))) ". " }
            "About " (count(plan.gas())) " gas."
        }
        @if !tokens.is_empty() {
            ul.cards {
                @for token in &tokens {
                    li { (picture(&token.shape)) (caption(&name(token), &token.shape, ladder)) span.quiet { (counted(token.shape.origin_count, "origin")) } }
                }
            }
        }
        @if !warnings.is_empty() { div.notice { h3 { "Before you go on" } ul { @for warning in warnings { li { (warning) } } } } }
        button #send .primary type="button" hidden data-request=(request) { "Send" }
        p #outcome role="status" {}
    })
}

/// A revert's data in plain words.
pub(super) async fn explain(State(app): State<Arc<App>>, uri: Uri) -> Result<String, Failure> {
    let data: Bytes = Query::of(&uri).get("data").and_then(|data| data.parse().ok()).unwrap_or_default();
    app.read(move |snapshot| Ok(sentence(&Revert::decode(&data, snapshot.deployment().ladder).to_string()))).await
}
