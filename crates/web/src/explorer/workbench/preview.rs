//! A plan as a holder sees it before agreeing.

use super::{
    MOST_TRANSACTIONS,
    form::{Form, distinct, within_limit},
    holdings::{Holdings, WALLET_LIMITS},
    plans::Proposal,
    sendable::Sendable,
    too_large, words,
};
use crate::{
    explorer::{
        layout::sentence,
        parts::{caption, count, counted, ether, picture},
    },
    failure::Failure,
};
use alloy_primitives::{Address, U256, keccak256};
use maud::{Markup, html};
use shapes_index::custody::CustodianKind::{AuctionHouse, Packs};
use shapes_plan::{
    Effect, Plan, Step, Warning,
    custody::{Call, Flow},
};
use shapes_protocol::{Token, TokenId};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

/// The most cards under one heading, and the most warnings. The largest and the gravest are shown.
const CARDS_SHOWN: usize = 48;
const WARNINGS_SHOWN: usize = 10;

/// What becomes of a card, in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Destroyed,
    Split,
    Absorbed,
    Given,
    Entrusted,
    Kept,
}

pub(super) fn section(holdings: &mut Holdings<'_>, form: &Form<'_>) -> Result<Markup, Failure> {
    let proposal = (form.tool.plan)(holdings, form);
    let part = WALLET_LIMITS.partial_note();
    let mut proposal = proposal.map_err(|failure| match holdings.is_partial && failure.status.is_client_error() {
        true => Failure::bad_request(format!("{} ({part})", failure.message)),
        false => failure,
    })?;
    proposal.notes.extend(holdings.is_partial.then(|| sentence(&part)));
    let Proposal { title, plan, notes, also_shown, .. } = &proposal;
    check_size(plan)?;

    let mut sendable = Sendable::new(holdings, &proposal)?;
    sendable.summary = summary(plan, sendable.recipient, sendable.value());
    sendable.aim = aim(holdings, form, title, sendable.recipient);
    let others = also_shown.as_ref().map(|(heading, ids)| {
        let tokens = holdings.tokens(&ids[..ids.len().min(CARDS_SHOWN)])?;
        Ok::<_, Failure>(cards(plan, heading, tokens.iter().map(|token| token.token()).collect(), ids.len()))
    });
    let warnings = warnings(plan);
    let steps = &sendable.steps;
    Ok(html! {
        section #preview .panel aria-labelledby="preview-title" {
            h2 #preview-title { span.quiet { "Preview" } " " span { (title) } }
            p.summary { (sendable.summary) }
            @for note in notes { p.note { (note) } }
            div.outcomes {
                @if let Some(others) = others { (others?) }
                @for (outcome, tokens) in outcomes(plan) { @let total = tokens.len(); (cards(plan, outcome.heading(), tokens, total)) }
            }
            @if steps.len() > 1 {
                h3 { (counted(steps.len(), "transaction")) ", each with a press and a prompt" }
                ol.steps { @for step in steps { li { span { (step.label) } " " span.state {} } } }
            }
            @if !warnings.is_empty() {
                div.notice {
                    h3 { "Before you go on" }
                    ul {
                        @for warning in warnings.iter().take(WARNINGS_SHOWN) { li { (warning) } }
                        @if warnings.len() > WARNINGS_SHOWN { li { "And " (counted(warnings.len() - WARNINGS_SHOWN, "lesser warning")) "." } }
                    }
                }
            }
            p #caution .notice hidden {}
            p #outcome role="status" {}
            p #refusal .refusal role="alert" tabindex="-1" hidden {}
            div.buttons { button #send .primary type="button" hidden data-plan=(sendable.to_json()) {} }
            noscript { p { "Sending needs JavaScript." } }
            (limit_of_checks())
        }
    })
}

pub(super) fn limit_of_checks() -> Markup {
    html! {
        p.limit {
            "Just before each send, the chain is checked against the preview. No check can prevent a change that is mined "
            "while your wallet's prompt is open: if you have left it open, or used this account elsewhere, reject it and send again."
        }
    }
}

fn check_size(plan: &Plan) -> Result<(), Failure> {
    if plan.transactions.is_empty() {
        return Err(Failure::bad_request("there is nothing to do, since this account's Shapes are so already"));
    }
    if plan.transactions.len() > MOST_TRANSACTIONS {
        return Err(too_large(&format!("{MOST_TRANSACTIONS} transactions in a plan")));
    }
    let own = plan.effects().filter(|effect| !matches!(flow(effect), Some(Flow::Out | Flow::Redeemed)));
    within_limit(distinct(own.flat_map(|effect| effect.step.ids()).collect()))?;
    Ok(())
}

/// A title has amounts in one spelling, but shortens addresses and long lists.
fn aim(holdings: &Holdings<'_>, form: &Form<'_>, title: &str, recipient: Option<Address>) -> String {
    let ticks = (!form.tool.pickers.is_empty()).then(|| {
        let keys = [Packs, AuctionHouse].map(|kind| form.keys(&holdings.contracts, kind).ok().map(BTreeSet::from_iter));
        (form.shapes().ok().map(BTreeSet::from_iter), keys)
    });
    keccak256(format!("{title} {recipient:?} {ticks:?}")).to_string()
}

fn flow(effect: &Effect) -> Option<Flow> {
    effect.step.custody_call().map(Call::flow)
}

fn is_redeem(effect: &Effect) -> bool {
    matches!(effect.step, Step::Redeem { .. }) || flow(effect) == Some(Flow::Redeemed)
}

/// What it costs, and who gets how much. A recipient is written in full, since this is where a wrong one shows.
fn summary(plan: &Plan, recipient: Option<Address>, value: U256) -> String {
    let sum = |counts: fn(&Effect) -> bool| {
        let units: u64 = plan.effects().filter(|effect| counts(effect)).map(words::units_moved).sum();
        (units > 0).then(|| words::units(units, plan.before.ladder))
    };
    let who = recipient.map_or_else(|| "This account".into(), |to| to.to_string());
    let in_shapes = sum(|effect| match flow(effect) {
        Some(flow) => flow == Flow::Out,
        None => !is_redeem(effect),
    });
    let mut sentences = Vec::new();
    match (sum(is_redeem), in_shapes) {
        (Some(paid), _) => sentences.push(format!("{who} is paid {paid}.")),
        (None, Some(given)) => sentences.push(format!("{who} gets {given} in Shapes.")),
        (None, None) => sentences.extend(recipient.map(|to| format!("The recipient is {to}."))),
    }
    if !value.is_zero() {
        sentences.push(format!("It costs {}, fees included. A mint's card is drawn when it is mined.", ether(value)));
    }
    sentences.push(format!("About {} gas.", count(plan.gas())));
    sentences.join(" ")
}

/// The cards that end as they are now, and those that come out as they will be.
fn outcomes(plan: &Plan) -> BTreeMap<Outcome, Vec<Token>> {
    let mut outcomes: BTreeMap<Outcome, Vec<Token>> = BTreeMap::new();
    let mut last_outcome = BTreeMap::new();
    let mut ended = BTreeMap::new();
    for effect in plan.effects() {
        let (outcome, ids) = match &effect.step {
            Step::Compose { inputs, .. } => (Outcome::Absorbed, inputs.clone()),
            Step::Split { id, .. } => (Outcome::Split, vec![*id]),
            step if is_redeem(effect) => (Outcome::Destroyed, step.ids()),
            _ => (Outcome::Kept, Vec::new()),
        };
        ended.extend(ids.into_iter().map(|id| (id, outcome)));
        let outcome = match (flow(effect), effect.step.recipient()) {
            (Some(Flow::In), _) => Outcome::Entrusted,
            (_, Some(_)) => Outcome::Given,
            (_, None) => Outcome::Kept,
        };
        last_outcome.extend(effect.results.iter().map(|token| (token.id, outcome)));
    }
    for token in plan.results() {
        ended.remove(&token.id);
        let outcome = if plan.after.shapes.contains_key(&token.id) { Outcome::Kept } else { last_outcome[&token.id] };
        outcomes.entry(outcome).or_default().push(token);
    }
    for (id, outcome) in ended {
        if let Ok(token) = plan.before.token(id) {
            outcomes.entry(outcome).or_default().push(token);
        }
    }
    outcomes
}

impl Outcome {
    const fn heading(self) -> &'static str {
        match self {
            Self::Destroyed => "Destroyed",
            Self::Split => "Split for good",
            Self::Absorbed => "Absorbed",
            Self::Given => "To the recipient",
            Self::Entrusted => "Into the contract",
            Self::Kept => "To this account",
        }
    }
}

fn cards(plan: &Plan, heading: &str, mut tokens: Vec<Token>, total: usize) -> Markup {
    tokens.sort_by_key(|token| token.id);
    if tokens.len() > CARDS_SHOWN {
        tokens.sort_by_key(|token| Reverse(token.shape.denomination));
        tokens.truncate(CARDS_SHOWN);
    }
    let name = |id: TokenId| if id < plan.before.next_id { format!("#{id}") } else { "New".into() };
    html! {
        @if total > 0 {
            div role="group" aria-label=(heading) {
                h3 { (heading) " " span.quiet { @if tokens.len() < total { (tokens.len()) " of " } (counted(total, "Shape")) } }
                ul.cards {
                    @for Token { id, shape } in &tokens {
                        li { (picture(shape)) (caption(&name(*id), shape, plan.before.ladder)) " " span.quiet { (counted(shape.origin_count, "origin")) } }
                    }
                }
            }
        }
    }
}

/// The plan's warnings, with one for all redeems. An id that the plan issues may come out otherwise, so it is not named.
fn warnings(plan: &Plan) -> Vec<String> {
    let next_id = plan.before.next_id;
    let mut redeemed = Vec::new();
    let mut texts = Vec::new();
    for warning in plan.warnings() {
        match warning {
            Warning::Redeems(id) => redeemed.push(id),
            Warning::Split(id) | Warning::BreaksComplete(id) | Warning::Strands { id, .. } if id >= next_id => {}
            Warning::MovesOwnerToken { from, to } if from.max(to.unwrap_or(from)) >= next_id => {
                texts.push("The owner token moves on, to or from a new Shape.".into());
            }
            warning => texts.push(warning.to_string()),
        }
    }
    match redeemed[..] {
        [] => {}
        [id] => texts.insert(0, Warning::Redeems(id).to_string()),
        _ => texts.insert(
            0,
            format!("A redeem cannot be undone: {} are destroyed, and their ETH paid out.", words::shapes(&redeemed)),
        ),
    }
    texts.dedup();
    texts
}
