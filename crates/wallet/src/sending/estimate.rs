//! What a plan's transactions will need, by the node's own estimates.

use super::{PATIENCE_WITH_LAG, Sender};
use crate::{Error, Quote, Result, journal::Route, rejection::Rejection, wait::Wait};
use alloy_primitives::{Address, Bytes, U64, U256};
use alloy_rpc_types_eth::TransactionRequest;
use serde_json::json;
use shapes_plan::{Effect, Plan, Step, calldata};
use shapes_protocol::{Denomination, abi::IShapes as I};
use std::collections::{BTreeSet, HashSet};

/// Each transaction is simulated before it is signed. This many are also simulated before the preview.
const SIMULATED_AHEAD: usize = 25;
/// Ratios are in thousandths.
const WHOLE: u64 = 1_000;

/// One transaction's gas.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// About what the transaction will need.
    pub gas: u64,
    /// The most that the transaction is expected to be signed for.
    pub limit: u64,
    /// Whether the node has run the transaction. It cannot run one that builds on an earlier one.
    pub is_simulated: bool,
}

/// What a plan will cost.
#[derive(Debug)]
pub struct Estimates {
    /// One for each transaction.
    pub transactions: Vec<Estimate>,
    /// The wei that the plan sends along.
    pub value: U256,
    /// The fee for each Shape minted.
    pub mint_fee: U256,
    /// The prices per gas.
    pub quote: Quote,
}

impl Estimates {
    /// About how much gas the plan will need.
    pub fn gas(&self) -> u64 {
        self.transactions.iter().map(|estimate| estimate.gas).fold(0, u64::saturating_add)
    }

    /// The most wei that the plan can spend on gas.
    pub fn most_for_gas(&self) -> U256 {
        self.quote.fees.most_for(self.transactions.iter().map(|estimate| estimate.limit).sum())
    }
}

/// The planner's figure for a transaction.
pub(super) fn figure(effects: &[Effect]) -> u64 {
    effects.iter().map(|effect| effect.gas).sum()
}

fn is_transfer(effects: &[Effect]) -> bool {
    matches!(effects[0].step, Step::Transfer { .. } | Step::TransferFrom { .. })
}

/// Whether a call to a packs contract or a house can work only after an earlier step of the plan.
fn builds_on(step: &Step, earlier: &Step) -> bool {
    match (step, earlier) {
        (Step::Custody { custodian, call, .. }, Step::Custody { custodian: other, call: earlier, .. }) => {
            custodian == other && call.builds_on(earlier)
        }
        _ => false,
    }
}

impl Sender<'_> {
    /// The call for the steps of one transaction.
    pub fn call_for(&self, steps: &[Step], mint_fee: U256) -> TransactionRequest {
        let ladder = self.client.ladder;
        let value = steps.iter().map(|step| step.value(ladder, mint_fee)).fold(U256::ZERO, U256::saturating_add);
        self.call(steps[0].contract(self.client.address), value, calldata(steps, self.from, ladder))
    }

    /// Simulates what can be of a plan, and scales the planner's figures for the rest by what the node said.
    ///
    /// [`Error::OverGasCap`] asks for a plan with smaller stages.
    pub fn estimate(&self, plan: &Plan) -> Result<Estimates> {
        let mint_fee = self.client.view(I::mintFeeCall)?;
        let values = plan.effects().map(|effect| effect.step.value(self.client.ladder, mint_fee));
        let value = values.fold(U256::ZERO, U256::saturating_add);
        let balance = self.client.balance(self.from)?;
        if value > balance {
            return Err(Error::TooLittleEther { account: self.from, value, balance });
        }
        let simulated = self.simulate_ahead(plan, mint_fee)?;
        let transfer_gas = self.try_recipients(plan, &simulated, mint_fee)?;
        let ratios = plan.transactions.iter().zip(&simulated).filter(|(effects, _)| !is_transfer(effects));
        let ratio =
            ratios.filter_map(|(effects, gas)| Some((*gas)? * WHOLE / figure(effects).max(1))).fold(WHOLE, u64::max);
        let estimate = |(effects, simulated): (&Vec<Effect>, Option<u64>)| match simulated {
            Some(gas) => Estimate { gas, limit: self.limit_for(gas), is_simulated: true },
            None => {
                let scaled = figure(effects).saturating_mul(ratio) / WHOLE;
                let gas = if is_transfer(effects) { scaled.max(transfer_gas) } else { scaled };
                Estimate { gas, limit: self.limit_for(gas + gas / 5), is_simulated: false }
            }
        };
        let transactions = plan.transactions.iter().zip(simulated).map(estimate).collect();
        let estimates = Estimates { transactions, value, mint_fee, quote: self.client.quote(self.settings.fees)? };
        // Running out in mid-plan would leave a split made for nothing. Whoever executes a contract's call pays for it.
        let pays_gas = self.signer.is_some_and(|signer| signer.route() != Route::Contract);
        if pays_gas && self.needed_for_gas(&estimates) > balance - value {
            return Err(Error::TooLittleForGas { account: self.from });
        }
        Ok(estimates)
    }

    /// A node takes a transaction only if the account can pay the most for it, after what those before it have cost.
    fn needed_for_gas(&self, Estimates { transactions, quote, .. }: &Estimates) -> U256 {
        let mut spent = U256::ZERO;
        let mut needed = U256::ZERO;
        for estimate in transactions {
            needed = needed.max(spent + quote.fees.most_for(self.limit_for(estimate.gas)));
            spent += quote.cost_of(estimate.gas);
        }
        needed
    }

    /// The gas that a transaction is signed for, which leaves room for the chain to change before it is mined.
    pub(super) fn limit_for(&self, estimate: u64) -> u64 {
        estimate.saturating_add(estimate / 10).min(self.settings.gas_cap)
    }

    /// The node's estimate for each of the first transactions that can run before the others.
    fn simulate_ahead(&self, plan: &Plan, mint_fee: U256) -> Result<Vec<Option<u64>>> {
        let mut changed = HashSet::new();
        let mut estimates = Vec::new();
        for effects in &plan.transactions {
            let steps: Vec<Step> = effects.iter().map(|effect| effect.step.clone()).collect();
            let ids: Vec<_> = steps.iter().flat_map(Step::ids).collect();
            let earlier = &plan.transactions[..estimates.len()];
            let can_run = earlier.len() < SIMULATED_AHEAD
                && !ids.iter().any(|id| changed.contains(id))
                && !earlier.iter().any(|earlier| builds_on(&steps[0], &earlier[0].step));
            let estimate = can_run.then(|| self.simulate(&self.call_for(&steps, mint_fee), figure(effects)));
            estimates.push(estimate.transpose()?);
            changed.extend(ids);
            changed.extend(effects.iter().flat_map(|effect| &effect.issued));
        }
        Ok(estimates)
    }

    /// A recipient who refuses Shapes must come to light before anything is made for them, so each that no simulation
    /// has reached is offered one. Gives the most gas that any transfer took.
    fn try_recipients(&self, plan: &Plan, simulated: &[Option<u64>], mint_fee: U256) -> Result<u64> {
        let mut untried = BTreeSet::<Address>::new();
        let mut most = 0;
        for (effects, gas) in plan.transactions.iter().zip(simulated) {
            match (&effects[0].step, gas) {
                (Step::Redeem { .. } | Step::TransferFrom { .. } | Step::Custody { .. }, None) => {}
                (step, None) => untried.extend(step.recipient()),
                (_, Some(gas)) if is_transfer(effects) => most = most.max(*gas),
                _ => {}
            }
        }
        let held = plan.effects().flat_map(|effect| effect.step.ids()).find(|id| plan.before.shapes.contains_key(id));
        for to in untried {
            let step = match held {
                Some(id) => Step::Transfer { id, to },
                None => Step::Mint { denomination: Denomination::MIN, quantity: 1, to: Some(to) },
            };
            most = most.max(self.simulate(&self.call_for(&[step], mint_fee), 0)?);
        }
        Ok(most)
    }

    /// The node's estimate for a call. `figure` is the planner's for the same.
    pub(super) fn simulate(&self, call: &TransactionRequest, figure: u64) -> Result<u64> {
        let gas_cap = self.settings.gas_cap;
        let over_cap = |ratio: u64| Error::OverGasCap { gas_cap, smaller_cap: figure.saturating_mul(WHOLE) / ratio };
        match self.ask_for_estimate(call) {
            Ok(gas) if gas.to::<u64>() <= gas_cap => Ok(gas.to()),
            Ok(gas) => Err(over_cap(gas.to::<u64>().saturating_mul(WHOLE).div_ceil(gas_cap).max(WHOLE))),
            Err(Error::Node(fault)) => Err(match self.client.revert_in(&fault) {
                Some(revert) => Error::Reverted(revert),
                // The node does not say by how much.
                None if Rejection::of(&fault) == Some(Rejection::OutOfGas) => over_cap(WHOLE + WHOLE / 4),
                None => self.rejected(&fault).unwrap_or(Error::Node(fault)),
            }),
            Err(error) => Err(error),
        }
    }

    /// Some nodes estimate at their own head whatever block is named, so a revert counts only if the call reverts too.
    fn ask_for_estimate(&self, call: &TransactionRequest) -> Result<U64> {
        let params = json!([call, U64::from(self.client.height())]);
        let mut wait = Wait::new(PATIENCE_WITH_LAG);
        loop {
            match self.client.request("eth_estimateGas", params.clone()) {
                Err(Error::Node(fault))
                    if fault.is_revert() && self.client.request::<Bytes>("eth_call", params.clone()).is_ok() =>
                {
                    if !wait.pause() {
                        return Err(Error::NoAnswer { node: fault.node, method: "eth_estimateGas" });
                    }
                }
                estimate => return estimate,
            }
        }
    }
}
