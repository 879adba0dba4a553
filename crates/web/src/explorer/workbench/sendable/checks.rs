//! What must still be so on the chain, before each of a plan's transactions.
//!
//! A check is made before every step from the one after which it first holds, up to the one that rests on it. So a plan
//! whose last step can no longer work is refused before its first.

use super::{custody::PackState, template};
use crate::{explorer::workbench::holdings::Holdings, failure::Failure};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use serde::Serialize;
use shapes_plan::{
    Effect, Plan, Step, Wallet,
    custody::{Call, Flow, PackId},
};
use shapes_protocol::{TokenId, abi::IShapes};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A read of the chain, and what is expected of its answer.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Question {
    to: Address,
    call: String,
    #[serde(flatten)]
    expected: Expected,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Expected {
    OneOf(Vec<String>),
    /// A revert passes too.
    NoneOf(Vec<String>),
    /// A number of units. The refusal has `{}` in place of the answer.
    AtMost(u64),
    /// This answer, when `caller` asks. An account without code passes too.
    IfContract {
        caller: Address,
        answer: String,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Check {
    #[serde(flatten)]
    question: Question,
    /// The first step and the last before which it is made.
    first: usize,
    last: usize,
    /// It also fails from this time on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) deadline: Option<u64>,
    refusal: String,
}

/// Follows a plan from one transaction to the next.
pub(super) struct Checks<'a> {
    pub(super) holdings: &'a Holdings<'a>,
    /// The Shapes contract.
    pub(super) shapes: Address,
    /// The transaction that is next, and the wallet before it.
    pub(super) at: usize,
    pub(super) wallet: Wallet,
    first_new_id: TokenId,
    /// For each Shape that the plan has changed, the first step that finds it as it is in `wallet`.
    pub(super) changed: BTreeMap<TokenId, usize>,
    /// The Shapes that the plan mints, whose seeds are not known.
    pub(super) minted: BTreeSet<TokenId>,
    /// By contract and id, which the pack that the plan creates does not have.
    pub(super) packs: BTreeMap<(Address, Option<PackId>), PackState>,
    list: Vec<Check>,
    /// Where a question is in the list, by the first step that asks it.
    places: HashMap<(Question, usize), usize>,
}

impl Question {
    pub(super) fn new(to: Address, call: &impl SolCall, expected: Expected) -> Self {
        Self { to, call: template::call(&call.abi_encode()), expected }
    }

    pub(super) fn answered<C: SolCall>(to: Address, call: &C, answer: &C::Return) -> Self {
        Self::new(to, call, Expected::OneOf(vec![template::answer(&C::abi_encode_returns(answer))]))
    }
}

impl<'a> Checks<'a> {
    pub(super) fn new(holdings: &'a Holdings<'a>, plan: &Plan) -> Self {
        Self {
            holdings,
            shapes: holdings.snapshot.deployment().address,
            at: 0,
            wallet: plan.before.clone(),
            first_new_id: plan.before.next_id,
            changed: BTreeMap::new(),
            minted: BTreeSet::new(),
            packs: holdings.packs.values().map(|pack| ((pack.contract, Some(pack.id)), pack.into())).collect(),
            list: Vec::new(),
            places: HashMap::new(),
        }
    }

    pub(super) fn is_new(&self, id: TokenId) -> bool {
        id >= self.first_new_id
    }

    /// The id, or what stands for it if the plan issues it.
    pub(super) fn marked(&self, id: TokenId) -> TokenId {
        if self.is_new(id) { TokenId(template::new_id(id.0 - self.first_new_id.0)) } else { id }
    }

    /// Has a question asked before each step from `first` to the next transaction.
    pub(super) fn expect(&mut self, first: usize, question: Question, refusal: impl Into<String>) -> &mut Check {
        let place = *self.places.entry((question.clone(), first)).or_insert(self.list.len());
        if place == self.list.len() {
            self.list.push(Check { question, first, last: first, deadline: None, refusal: refusal.into() });
        }
        self.list[place].last = self.at;
        &mut self.list[place]
    }

    pub(super) fn expect_fee(&mut self, fee: U256) {
        let question = Question::answered(self.shapes, &IShapes::mintFeeCall, &fee);
        self.expect(0, question, "The mint fee has changed since the preview.");
    }

    /// Adds the checks of the next transaction, and moves on past it.
    pub(super) fn add_transaction(&mut self, effects: &[Effect]) -> Result<(), Failure> {
        let step = &effects[0].step;
        let flow = step.custody_call().map(Call::flow);
        // A Shape cannot change while it is in custody, so the check of its pack or auction covers it.
        if !matches!(flow, Some(Flow::Out | Flow::Redeemed)) {
            self.expect_shapes(effects);
        }
        self.expect_custody(&effects[0]);
        self.expect_recipient(step);
        self.at += 1;
        for effect in effects {
            self.wallet.foresee(effect.step.clone())?;
            if flow != Some(Flow::Still) {
                let changed = effect.step.ids().into_iter().chain(effect.issued.iter().copied());
                self.changed.extend(changed.map(|id| (id, self.at)));
            }
            if matches!(effect.step, Step::Mint { .. }) {
                self.minted.extend(&effect.issued);
            }
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Vec<Check> {
        self.list
    }
}
