//! A plan as a holder sees it before agreeing, and its outcome afterwards.

use super::cards;
use alloy_primitives::{Address, U256};
use indicatif::HumanCount;
use serde_json::{Value as Json, json};
use shapes_plan::{
    Effect, Plan, Step, Warning,
    amount::{ether, units_as_ether},
    results,
    words::counted,
};
use shapes_protocol::{Ladder, TokenId};
use shapes_wallet::SentTransaction;

const LINES_SHOWN: usize = 25;
const STEPS_SHOWN: usize = 3;

pub(super) struct Preview<'a> {
    pub(super) plan: &'a Plan,
    pub(super) from: Address,
    pub(super) chain_id: u64,
    /// The node's gas estimate for each transaction that it could simulate.
    pub(super) estimates: Vec<Option<u64>>,
    pub(super) value: U256,
    pub(super) gas_price: U256,
}

/// One transaction's first steps, in a line.
pub(super) fn describe(effects: &[Effect], ladder: Ladder) -> String {
    let shown: Vec<String> = effects.iter().take(STEPS_SHOWN).map(|effect| effect.step.describe(ladder)).collect();
    let more =
        if effects.len() > shown.len() { format!("; and {} more", effects.len() - shown.len()) } else { String::new() };
    shown.join("; ") + &more
}

/// One indented line for each item, up to [`LINES_SHOWN`].
fn indented_list(lines: impl ExactSizeIterator<Item = String>) -> String {
    let hidden = lines.len().saturating_sub(LINES_SHOWN);
    let text: String = lines.take(LINES_SHOWN).map(|line| format!("  {line}\n")).collect();
    if hidden == 0 { text } else { format!("{text}  and {hidden} more; --json lists them all\n") }
}

impl Preview<'_> {
    fn gas(&self, transaction: usize) -> u64 {
        self.estimates[transaction]
            .unwrap_or_else(|| self.plan.transactions[transaction].iter().map(|effect| effect.gas).sum())
    }

    fn total_gas(&self) -> u64 {
        (0..self.estimates.len()).map(|transaction| self.gas(transaction)).sum()
    }

    /// What the gas costs in wei, rounded up to a millionth of an ETH.
    fn gas_cost(&self) -> U256 {
        let micro_ether = U256::from(10u64.pow(12));
        let exact = self.gas_price.saturating_mul(U256::from(self.total_gas()));
        exact.div_ceil(micro_ether).saturating_mul(micro_ether)
    }

    /// The warnings, the gravest first, so that a long list never hides them.
    fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<Warning> = self.plan.effects().flat_map(|effect| effect.warnings.clone()).collect();
        warnings.sort_by_key(|warning| match warning {
            Warning::EndsOwnerToken(_)
            | Warning::GivesOwnerToken
            | Warning::MovesOwnerToken { .. }
            | Warning::ApprovesSpender { .. }
            | Warning::ApprovesOperator(_)
            | Warning::LocksPointer(_)
            | Warning::LocksPresentation
            | Warning::TransfersAdmin(_)
            | Warning::RenouncesAdmin
            | Warning::BurnsBacking(_) => 0,
            Warning::Gives => 1,
            Warning::BreaksComplete(_) => 2,
            Warning::Strands { .. } => 3,
            Warning::Split(_) | Warning::Redeems(_) => 4,
        });
        warnings.dedup();
        warnings.iter().map(ToString::to_string).collect()
    }

    pub(super) fn text(&self) -> String {
        let plan = self.plan;
        let ladder = plan.before.ladder;
        let mut text = format!(
            "{} from {} on chain {}\n",
            counted(plan.transactions.len(), "transaction"),
            self.from,
            self.chain_id
        );
        text += &indented_list(plan.transactions.iter().enumerate().map(|(at, effects)| {
            let about = if self.estimates[at].is_some() { "" } else { "about " };
            format!("{}. {} ({about}{} gas)", at + 1, describe(effects, ladder), HumanCount(self.gas(at)))
        }));
        let tokens = results(plan.effects());
        if !tokens.is_empty() {
            text += &format!("\nResult\n{}", cards::gallery(&tokens, ladder));
        } else {
            text.push('\n');
        }
        if plan.splits() > 0 {
            text += "New ids shift if someone else mints first. The cards do not change.\n";
        }
        if !self.value.is_zero() {
            text += &format!(
                "It costs {} ETH, fees included. A mint's card is drawn only when it is mined.\n",
                ether(self.value)
            );
        }
        let is_payout = |effect: &&Effect| effect.units_gone > 0 && !matches!(effect.step, Step::BurnBacking { .. });
        if let Some(last) = plan.effects().rfind(is_payout) {
            let amount = units_as_ether(plan.units_gone(), ladder);
            let form = if matches!(last.step, Step::Redeem { .. }) { "" } else { " in Shapes" };
            text += &format!("{} gets {amount} ETH{form}.\n", last.step.recipient().unwrap_or(self.from));
        }
        let cost = self.gas_cost();
        text += &format!("Gas: about {}, or {} ETH at the present price.\n", HumanCount(self.total_gas()), ether(cost));
        match self.warnings() {
            warnings if warnings.is_empty() => text,
            warnings => format!("{text}\nBefore you go on\n{}", indented_list(warnings.into_iter())),
        }
    }

    /// The plan as JSON. `sent` is empty unless the plan has been carried out.
    pub(super) fn json(&self, sent: &[SentTransaction]) -> Json {
        let ladder = self.plan.before.ladder;
        let effects = |at: usize| sent.get(at).map_or(&self.plan.transactions[at], |sent| &sent.effects);
        let step = |Effect { step, .. }: &Effect| {
            let ids: Vec<String> = step.ids().iter().map(TokenId::to_string).collect();
            json!({ "kind": step.name(), "ids": ids, "to": step.recipient(), "description": step.describe(ladder) })
        };
        let transaction = |at: usize| {
            json!({
                "steps": effects(at).iter().map(step).collect::<Vec<_>>(),
                "gas": self.gas(at),
                "simulated": self.estimates[at].is_some(),
                "hash": sent.get(at).map(|sent| sent.hash),
                "block": sent.get(at).map(|sent| sent.block),
                "gasUsed": sent.get(at).map(|sent| sent.gas_used),
            })
        };
        let places = 0..self.plan.transactions.len();
        let tokens = results(places.clone().flat_map(effects));
        json!({
            "sent": !sent.is_empty(),
            "from": self.from,
            "chainId": self.chain_id,
            "valueWei": self.value.to_string(),
            "gas": self.total_gas(),
            "transactions": places.map(transaction).collect::<Vec<_>>(),
            "shapes": tokens.iter().map(|token| cards::to_json(token, ladder)).collect::<Vec<_>>(),
            "warnings": self.warnings(),
        })
    }
}
