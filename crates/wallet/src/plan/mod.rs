//! Planning. Nothing here does I/O: a [`Wallet`] and a wish go in, and a checked [`Plan`] comes out.

mod breed;
mod change;
mod draft;
mod effect;
pub mod gas;
mod goals;
mod guard;
mod step;
#[cfg(test)]
mod tests;
mod wallet;

pub use breed::{Search, breed};
pub use draft::{Depth, Draft};
pub use effect::{Effect, Warning};
pub use goals::{fewest, pay, reshape};
pub use guard::Policy;
pub use step::{Step, calldata};
pub use wallet::Wallet;

use crate::{Result, error::refused};
use shapes_protocol::Token;
use std::collections::BTreeSet;

/// Steps that have been run on the rules, grouped into transactions that fit the gas cap.
#[derive(Clone, Debug)]
pub struct Plan {
    /// In the order in which they are sent.
    pub transactions: Vec<Vec<Effect>>,
    /// The wallet before.
    pub before: Wallet,
    /// The wallet after, if nobody else mints or splits in between.
    pub after: Wallet,
}

impl Plan {
    /// Runs the steps on the rules, and checks that they lose no wei and fit the cap.
    pub fn check(before: &Wallet, steps: Vec<Step>, gas_cap: u64) -> Result<Self> {
        let (mut after, mut transactions) = (before.clone(), Vec::<Vec<Effect>>::new());
        let (mut gone, mut batch_gas) = (0, 0);
        for step in steps {
            let effect = after.apply(step)?;
            if effect.gas > gas_cap {
                return Err(refused!(
                    "one step needs about {} gas, and a transaction may use {gas_cap}; raise --gas-cap if the chain allows",
                    effect.gas
                ));
            }
            gone += effect.units_gone;
            let fits = batch_gas + effect.gas <= gas::budget(gas_cap);
            match transactions.last_mut() {
                Some(batch) if fits && batch[0].step.batches_with(&effect.step) => {
                    batch_gas += effect.gas;
                    batch.push(effect);
                }
                _ => {
                    batch_gas = effect.gas;
                    transactions.push(vec![effect]);
                }
            }
        }
        require(after.units() + gone == before.units(), "the backing does not add up")?;
        Ok(Self { transactions, before: before.clone(), after })
    }

    /// Every step's effect, in order.
    pub fn effects(&self) -> impl DoubleEndedIterator<Item = &Effect> {
        self.transactions.iter().flatten()
    }

    /// About how much gas it needs.
    pub fn gas(&self) -> u64 {
        self.effects().map(|effect| effect.gas).sum()
    }

    /// How many of its steps are splits.
    pub fn splits(&self) -> usize {
        self.effects().filter(|effect| matches!(effect.step, Step::Split { .. })).count()
    }

    /// Whether a step names a Shape that an earlier step issues.
    pub fn depends_on_new_ids(&self) -> bool {
        self.effects().flat_map(|effect| effect.step.ids()).any(|id| id >= self.before.next_id)
    }
}

/// The Shapes that these effects make or change and that no later one uses up, in their final state.
pub fn results<'a>(effects: impl DoubleEndedIterator<Item = &'a Effect>) -> Vec<Token> {
    let (mut seen, mut results) = (BTreeSet::new(), Vec::new());
    for effect in effects.rev() {
        results.extend(effect.results.iter().filter(|token| seen.insert(number(token))));
        seen.extend(effect.step.ids());
    }
    results.sort_unstable_by_key(number);
    results
}

/// A token's id. The contract counts them up from zero.
pub fn number(token: &Token) -> u64 {
    token.id.0.saturating_to()
}

/// A last look at a finished plan. It fails only if the planner is wrong.
fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(refused!("the plan failed its own check ({otherwise}); nothing was sent, please report this"))
    }
}
