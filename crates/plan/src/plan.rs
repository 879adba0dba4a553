//! A finished plan.

use crate::{Effect, PlanError, Result, Step, Wallet, checks, gas};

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
    pub(crate) fn from_steps(before: &Wallet, steps: Vec<Step>, gas_cap: u64) -> Result<Self> {
        let mut after = before.clone();
        let mut transactions: Vec<Vec<Effect>> = Vec::new();
        let mut batch_gas = 0;
        for step in steps {
            let effect = after.apply(step)?;
            if effect.gas > gas_cap {
                return Err(PlanError::StepOverGasCap { gas: effect.gas, gas_cap });
            }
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
        let plan = Self { transactions, before: before.clone(), after };
        checks::conserves_backing(&plan)?;
        Ok(plan)
    }

    /// Every step's effect, in order.
    pub fn effects(&self) -> impl DoubleEndedIterator<Item = &Effect> {
        self.transactions.iter().flatten()
    }

    /// About how much gas the whole plan needs.
    pub fn gas(&self) -> u64 {
        self.effects().map(|effect| effect.gas).sum()
    }

    /// The backing that leaves the wallet.
    pub fn units_gone(&self) -> u64 {
        self.effects().map(|effect| effect.units_gone).sum()
    }

    /// How many of the steps are splits.
    pub fn splits(&self) -> usize {
        self.effects().filter(|effect| matches!(effect.step, Step::Split { .. })).count()
    }

    /// Whether a step names a Shape that an earlier step issues.
    pub fn depends_on_new_ids(&self) -> bool {
        self.effects().flat_map(|effect| effect.step.ids()).any(|id| id >= self.before.next_id)
    }
}
