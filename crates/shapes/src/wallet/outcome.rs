//! What a run has planned or sent, as it is reported.

use super::{cards, preview::Preview};
use alloy_primitives::{U256, map::B256Map};
use indicatif::HumanCount;
use serde_json::{Value as Json, json};
use shapes_plan::{Plan, Step};
use shapes_protocol::{Ladder, Token, TokenId};
use shapes_wallet::{Done, Estimate, Estimates, Fees, Progress};

#[derive(Default)]
pub(super) struct Outcome {
    warnings: Vec<String>,
    /// The prices of the newest preview, and the most that it let gas cost.
    limits: Option<(Fees, U256)>,
    /// The transactions of this run, by hash.
    sent: B256Map<(Estimate, Fees)>,
}

/// A transaction that is mined, in two lines.
pub(super) fn sent_line(done: &Done, ladder: Ladder) -> String {
    let what = Step::describe_all(&done.steps, ladder);
    format!("{what}\n  {} in block {}, {} gas", done.hash, done.block, HumanCount(done.gas_used))
}

pub(crate) fn steps_json<'s>(steps: impl IntoIterator<Item = &'s Step>, ladder: Ladder) -> Json {
    let step = |step: &Step| {
        let ids: Vec<String> = step.ids().iter().map(TokenId::to_string).collect();
        let mut json =
            json!({ "kind": step.name(), "ids": ids, "to": step.recipient(), "description": step.describe(ladder) });
        if let Step::Custody { custodian, .. } = step {
            json["contract"] = json!(custodian);
        }
        json
    };
    steps.into_iter().map(step).collect()
}

fn transaction_json(steps: Json, estimate: Option<Estimate>, done: Option<&Done>) -> Json {
    json!({
        "steps": steps,
        "gas": estimate.map(|estimate| estimate.gas).or(done.map(|done| done.gas_used)),
        "simulated": estimate.is_none_or(|estimate| estimate.is_simulated),
        "earlier": estimate.is_none(),
        "hash": done.map(|done| done.hash),
        "block": done.map(|done| done.block),
        "gasUsed": done.map(|done| done.gas_used),
    })
}

impl Outcome {
    pub(super) fn note_preview(&mut self, preview: &Preview<'_>) {
        self.warnings = preview.warnings();
        self.limits = Some((preview.estimates.quote.fees, preview.estimates.most_for_gas()));
    }

    pub(super) fn note_sent(&mut self, done: &Done, estimate: Estimate, fees: Fees) {
        self.sent.insert(done.hash, (estimate, fees));
    }

    /// Whether this run has had anything to send.
    pub(super) fn had_work(&self) -> bool {
        self.limits.is_some()
    }

    /// The most wei that this run's transactions, as far as they are still on the chain, can have spent on gas.
    pub(super) fn most_spent(&self, progress: &Progress) -> U256 {
        progress.done.iter().filter_map(|done| Some(self.sent.get(&done.hash)?.1.most_for(done.gas_used))).sum()
    }

    /// A plan that is not sent, as JSON.
    pub(super) fn of_plan(&self, plan: &Plan, estimates: &Estimates, ladder: Ladder) -> Json {
        let transactions = plan.transactions.iter().zip(&estimates.transactions).map(|(effects, estimate)| {
            transaction_json(steps_json(effects.iter().map(|effect| &effect.step), ladder), Some(*estimate), None)
        });
        self.json(false, estimates.value, transactions.collect(), &plan.results(), ladder)
    }

    /// What all the runs of a command have sent, as JSON.
    pub(super) fn of_progress(&self, progress: &Progress, tokens: &[Token], ladder: Ladder) -> Json {
        let transactions = progress.done.iter().map(|done| {
            let estimate = self.sent.get(&done.hash).map(|(estimate, _)| *estimate);
            transaction_json(steps_json(&done.steps, ladder), estimate, Some(done))
        });
        let value = progress.done.iter().map(|done| done.value).sum();
        self.json(!progress.done.is_empty(), value, transactions.collect(), tokens, ladder)
    }

    fn json(&self, is_sent: bool, value: U256, transactions: Vec<Json>, tokens: &[Token], ladder: Ladder) -> Json {
        let (fees, most_for_gas) = self.limits.unzip();
        json!({
            "sent": is_sent,
            "valueWei": value.to_string(),
            "gas": transactions.iter().filter_map(|transaction| transaction["gas"].as_u64()).sum::<u64>(),
            "maxGasCostWei": most_for_gas.unwrap_or_default().to_string(),
            "maxFeePerGas": fees.map(|fees| fees.max_fee.to_string()),
            "maxPriorityFeePerGas": fees.map(|fees| fees.tip.to_string()),
            "transactions": transactions,
            "shapes": tokens.iter().map(|token| cards::to_json(token, ladder)).collect::<Json>(),
            "warnings": self.warnings,
        })
    }
}
