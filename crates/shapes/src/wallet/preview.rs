//! A plan as a holder sees it before agreeing.

use super::{Runner, cards};
use alloy_primitives::{Address, U256};
use indicatif::HumanCount;
use shapes_plan::{
    Plan, Step,
    amount::{ether, gwei, units_as_ether},
    custody::{Call, Flow},
    words::counted,
};
use shapes_wallet::{Estimates, Quote};

const LINES_SHOWN: usize = 25;

pub(super) struct Preview<'a> {
    pub(super) runner: &'a Runner,
    pub(super) plan: &'a Plan,
    pub(super) estimates: &'a Estimates,
}

/// One indented line for each item, up to [`LINES_SHOWN`].
fn indented_list(lines: impl ExactSizeIterator<Item = String>) -> String {
    let hidden = lines.len().saturating_sub(LINES_SHOWN);
    let text: String = lines.take(LINES_SHOWN).map(|line| format!("  {line}\n")).collect();
    if hidden == 0 { text } else { format!("{text}  and {hidden} more; --json lists them all\n") }
}

/// Wei as ETH, rounded up to a millionth.
pub(crate) fn ether_rounded_up(wei: U256) -> String {
    let micro_ether = U256::from(10u64.pow(12));
    ether(wei.div_ceil(micro_ether).saturating_mul(micro_ether))
}

impl Preview<'_> {
    pub(super) fn warnings(&self) -> Vec<String> {
        self.plan.warnings().iter().map(ToString::to_string).collect()
    }

    /// Warnings about fees go to the log, where they are seen under `--yes --json` too.
    pub(super) fn warn_of_fees(&self) {
        let Quote { fees, base_fee, ignored_tip } = self.estimates.quote;
        if let Some(suggested) = ignored_tip {
            tracing::warn!(
                "the node suggests a tip of {}, far above recent blocks, so {} is offered; --priority-gas-price sets another",
                gwei(suggested),
                gwei(fees.tip)
            );
        }
        if fees.max_fee < base_fee {
            tracing::warn!(
                "--gas-price is {}, and nothing is mined until the base fee of {} falls to that; a price without a unit is in wei",
                gwei(fees.max_fee),
                gwei(base_fee)
            );
        }
    }

    pub(super) fn text(&self) -> String {
        let Self { runner, plan, estimates } = self;
        let count = counted(plan.transactions.len(), "transaction");
        let mut text = format!("{count} from {} on chain {}\n", runner.from, runner.client().chain_id);
        let transactions = plan.transactions.iter().zip(&estimates.transactions).enumerate();
        text += &indented_list(transactions.map(|(at, (effects, estimate))| {
            let what = Step::describe_all(effects.iter().map(|effect| &effect.step), runner.ladder);
            let about = if estimate.is_simulated { "" } else { "about " };
            format!("{}. {what} ({about}{} gas)", at + 1, HumanCount(estimate.gas))
        }));
        let names = runner.names.borrow();
        if !names.is_empty() {
            text += "\nNames\n";
            text += &indented_list(names.iter().map(|(name, address)| format!("{name} is {address}")));
        }
        match plan.results() {
            tokens if tokens.is_empty() => text.push('\n'),
            tokens => text += &format!("\nResult\n{}", cards::gallery(&tokens, runner.ladder)),
        }
        if plan.splits() > 0 {
            text += "New ids shift if someone else mints first. The cards do not change.\n";
        }
        text += &self.notes();
        text += &self.payouts();
        text += &self.costs();
        match self.warnings() {
            warnings if warnings.is_empty() => text,
            warnings => format!("{text}\nBefore you go on\n{}", indented_list(warnings.into_iter())),
        }
    }

    /// What the command says of its packs and auctions, and how its Shapes are approved.
    fn notes(&self) -> String {
        let mut text: String = self.runner.notes.borrow().iter().map(|note| format!("{note}\n")).collect();
        if self.plan.effects().filter(|effect| effect.step.custody_call() == Some(&Call::Approve)).count() > 1 {
            text += "Each approval is for one Shape, and ends when it moves. --approve-all takes one transaction, and lasts.\n";
        }
        text
    }

    /// Who gets how much. Every payee is listed, since this is where a wrong row of a list shows.
    fn payouts(&self) -> String {
        let Self { runner, plan, .. } = self;
        let mut payouts: Vec<(Address, &str, u64)> = Vec::new();
        for effect in plan.effects().filter(|effect| effect.units_gone > 0) {
            let form = match (&effect.step, effect.step.custody_call().map(Call::flow)) {
                (Step::BurnBacking { .. }, _) | (_, Some(Flow::In)) => continue,
                (Step::Redeem { .. }, _) | (_, Some(Flow::Redeemed)) => "",
                _ => " in Shapes",
            };
            let payee = effect.step.recipient().unwrap_or(runner.from);
            match payouts.last_mut() {
                Some((last, _, units)) if *last == payee => *units += effect.units_gone,
                _ => payouts.push((payee, form, effect.units_gone)),
            }
        }
        let names = runner.names.borrow();
        let line = |&(payee, form, units): &(Address, &str, u64)| {
            let name = names.iter().find(|(_, address)| **address == payee);
            let payee = name.map_or_else(|| payee.to_string(), |(name, _)| format!("{name} ({payee})"));
            format!("{payee} gets {} ETH{form}.\n", units_as_ether(units, runner.ladder))
        };
        let mut text: String = payouts.iter().map(line).collect();
        if payouts.len() > 1 {
            let total = units_as_ether(plan.units_gone(), runner.ladder);
            text += &format!("Together, {} get {total} ETH.\n", counted(payouts.len(), "payee"));
        }
        text
    }

    fn costs(&self) -> String {
        let Estimates { value, quote, .. } = *self.estimates;
        let (gas, most) = (self.estimates.gas(), self.estimates.most_for_gas());
        let mut text = String::new();
        if !value.is_zero() {
            text += &format!(
                "It costs {} ETH, fees included. A mint's card is drawn only when it is mined.\n",
                ether(value)
            );
        }
        text += &format!(
            "Gas: about {}, or {} ETH at the present price.\n",
            HumanCount(gas),
            ether_rounded_up(quote.cost_of(gas))
        );
        text += &format!(
            "At most {} ETH is spent on gas, at up to {} each.\n",
            ether_rounded_up(most),
            gwei(quote.fees.max_fee)
        );
        text
    }
}
