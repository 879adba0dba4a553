//! A plan as the browser takes it: its transactions, and the checks that each rests on.
//!
//! The browser sends these transactions and no others, so nothing is planned anew behind the holder's back. It knows no
//! ABI: calls and their answers come as templates, in which it fills in only the ids that earlier steps have issued.

mod checks;
mod custody;
mod shapes;
mod template;

use super::{holdings::Holdings, plans::Proposal, words};
use crate::failure::Failure;
use alloy_primitives::{Address, U256};
use checks::{Check, Checks, Question};
use serde::Serialize;
use shapes_plan::{
    Effect, Step, calldata,
    custody::{Call, Flow},
};

/// `journal.js` stores this in the browser, and has its type.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sendable {
    title: String,
    pub(super) summary: String,
    /// The same for all previews that ask for one thing, however it was typed and however it is planned.
    pub(super) aim: String,
    /// The other account that gets something.
    pub(super) recipient: Option<Address>,
    /// The tool to show afterwards.
    then: &'static str,
    /// The block that the plan was made from.
    block: u64,
    unit: U256,
    pub(super) steps: Vec<Transaction>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transaction {
    pub(super) label: String,
    to: Address,
    value: U256,
    data: String,
    /// The backing that it gives to another account, other than in a pack.
    gives: U256,
    /// How many ids it issues. Templates number them on from those of earlier steps.
    issues: usize,
    creates_pack: bool,
    /// Whether it makes, changes or moves Shapes, so that the explorer has a page for it.
    has_page: bool,
    /// It is not needed if one of these is answered as expected.
    unless: Vec<Question>,
}

impl Sendable {
    pub(super) fn new(holdings: &mut Holdings<'_>, proposal: &Proposal) -> Result<Self, Failure> {
        let plan = &proposal.plan;
        let ladder = plan.before.ladder;
        let fee = holdings.snapshot.collection(None)?.settings.known_fee();
        let mut checks = Checks::new(holdings, plan);
        let mut steps = Vec::new();
        for effects in &plan.transactions {
            let step = &effects[0].step;
            let value = step.value(ladder, fee.unwrap_or_default());
            if !value.is_zero() {
                let unknown = "the index does not know the mint fee yet; mint with the `shapes` command";
                checks.expect_fee(fee.ok_or_else(|| Failure::bad_request(unknown))?);
            }
            let flow = step.custody_call().map(Call::flow);
            let given = effects.iter().filter(|_| step.recipient().is_some() && flow != Some(Flow::In));
            steps.push(Transaction {
                label: words::transaction(plan, effects, value),
                to: step.contract(checks.shapes),
                value,
                data: data(&checks, effects),
                gives: ladder.units_to_wei(given.map(|effect| effect.units_gone).sum()),
                // A decompose brings back ids that were issued before.
                issues: if matches!(step, Step::Decompose { .. }) { 0 } else { effects[0].issued.len() },
                creates_pack: matches!(step.custody_call(), Some(Call::CreatePack { .. })),
                has_page: flow != Some(Flow::Still) && !(step.ids().is_empty() && effects[0].issued.is_empty()),
                unless: checks.signs_of_no_need(step),
            });
            checks.add_transaction(effects)?;
        }
        Ok(Self {
            title: proposal.title.clone(),
            summary: String::new(),
            aim: String::new(),
            recipient: plan
                .effects()
                .find_map(|effect| effect.step.recipient())
                .filter(|to| *to != checks.holdings.account),
            then: proposal.then,
            block: holdings.block.number,
            unit: ladder.unit(),
            steps,
            checks: checks.finish(),
        })
    }

    /// The wei that all transactions send along.
    pub(super) fn value(&self) -> U256 {
        self.steps.iter().map(|step| step.value).fold(U256::ZERO, U256::saturating_add)
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has only strings, numbers and lists")
    }
}

fn data(checks: &Checks<'_>, effects: &[Effect]) -> String {
    template::call_with_pack(|created| {
        let mut steps: Vec<Step> = effects.iter().map(|effect| effect.step.map_ids(|id| checks.marked(id))).collect();
        if let [Step::Custody { call, .. }] = &mut steps[..] {
            call.supply_pack(created);
        }
        calldata(&steps, checks.holdings.account, checks.holdings.ladder()).into()
    })
}
