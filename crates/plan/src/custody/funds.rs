//! Getting Shapes ready for custody: exact change, and the approvals.

use super::Call;
use crate::{
    Draft, Policy, Result, Step, Wallet,
    amount::{fewest_shapes, units_of},
    pay,
    pool::Pool,
    wallet::is_complete,
};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Token, TokenId};
use std::collections::BTreeSet;

/// What goes into custody.
#[derive(Clone, Debug, Default)]
pub struct Funds {
    /// Shapes that the holder has named.
    pub named: Vec<TokenId>,
    /// An amount that is made exactly from the wallet's other Shapes.
    pub change_units: u64,
    /// Shapes that are minted there.
    pub mints: Vec<Denomination>,
}

/// What a contract may take already, and how the rest is approved.
#[derive(Clone, Debug, Default)]
pub struct Approvals {
    /// Whether the contract may take all of the account's Shapes.
    pub is_operator: bool,
    /// The Shapes for which the contract is approved one by one.
    pub shapes: BTreeSet<TokenId>,
    /// Whether the holder wants to make the contract an operator, in place of an approval for each Shape.
    pub wants_operator: bool,
}

impl Wallet {
    /// The backing of some of the Shapes held.
    pub(super) fn units_in(&self, ids: &[TokenId]) -> Result<u64> {
        ids.iter().map(|id| Ok(u64::from(self.token(*id)?.shape.backing_units()))).sum()
    }
}

impl Draft<'_> {
    /// Makes change as a payment would, and gives the Shapes that are worth exactly the funds' `change_units`.
    pub(super) fn make_exact(&mut self, funds: &Funds, custodian: Address, policy: &Policy) -> Result<Vec<TokenId>> {
        let mut cards = Vec::new();
        if funds.change_units == 0 {
            return Ok(cards);
        }
        let mut others = self.wallet.clone();
        for id in &funds.named {
            others.shapes.remove(id);
        }
        for effect in pay(&others, funds.change_units, custodian, policy)?.effects() {
            match &effect.step {
                Step::Transfer { id, .. } => cards.push(*id),
                step => self.extend([step.clone()])?,
            }
        }
        Ok(cards)
    }

    /// Composes cards until there are at most so many, or no fewer can be had without breaking a Complete Shape.
    pub(super) fn compose_down(&mut self, cards: &[TokenId], most: usize) -> Result<Vec<TokenId>> {
        let tokens = cards.iter().map(|id| self.wallet.token(*id)).collect::<Result<Vec<_>>>()?;
        let (complete, others): (Vec<Token>, Vec<Token>) = tokens.iter().partition(|token| is_complete(&token.shape));
        let mut count = cards.len();
        let mut fewer = Vec::new();
        for group in [others, complete] {
            let mut pool = Pool::new(group.iter());
            let rungs = fewest_shapes(pool.units()).flat_map(|(rung, times)| (0..times).map(move |_| rung));
            for rung in rungs {
                let parts = pool.take(units_of(rung)).unwrap_or_default();
                if count > most && parts.len() > 1 {
                    count -= parts.len() - 1;
                    fewer.push(self.compose_into_one(parts)?);
                } else {
                    fewer.extend(parts);
                }
            }
        }
        Ok(fewer)
    }

    /// Adds the approvals that the contract lacks for these Shapes.
    pub(super) fn approve(&mut self, custodian: Address, shapes: &[TokenId], approvals: &Approvals) -> Result<()> {
        let is_lacking = |id: &&TokenId| !approvals.is_operator && !approvals.shapes.contains(*id);
        let mut lacking = shapes.iter().filter(is_lacking).peekable();
        if approvals.wants_operator && lacking.peek().is_some() {
            return self.call(custodian, Call::ApproveAll, Vec::new());
        }
        lacking.try_for_each(|id| self.call(custodian, Call::Approve, vec![*id]))
    }

    /// Adds a call to a packs contract or a house.
    pub(super) fn call(&mut self, custodian: Address, call: Call, shapes: Vec<TokenId>) -> Result<()> {
        self.extend([Step::Custody { custodian, call, shapes }])
    }
}
