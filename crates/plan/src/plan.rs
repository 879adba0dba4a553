//! A finished plan.

use crate::{Effect, PlanError, Result, Step, Wallet, Warning, checks, gas, results, warnings};
use alloy_primitives::map::HashSet;
use shapes_protocol::{Token, TokenId};

/// Steps that have been run on the rules, grouped into transactions that fit the gas cap.
#[derive(Clone, Debug)]
pub struct Plan {
    /// In the order in which they are sent.
    pub transactions: Vec<Vec<Effect>>,
    /// The wallet before.
    pub before: Wallet,
    /// The wallet after, if nobody else mints or splits in between. What the plan mints, or makes from its mints,
    /// has a placeholder for its seed, ink and picture here, so show [`Self::results`] instead.
    pub after: Wallet,
}

impl Plan {
    /// Runs the steps on the rules, and checks that they lose no wei and fit the cap.
    pub(crate) fn from_steps(before: &Wallet, steps: Vec<Step>, gas_cap: u64) -> Result<Self> {
        let mut after = before.clone();
        let mut transactions: Vec<Vec<Effect>> = Vec::new();
        let mut batch_gas = 0;
        let mut placeholders = HashSet::default();
        for step in steps {
            let mut effect = after.foresee(step)?;
            withhold_placeholders(&mut effect, &mut placeholders);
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

    /// Adds to the last step a warning that the step alone does not show.
    pub(crate) fn warn(&mut self, warning: Option<Warning>) {
        if let Some(last) = self.transactions.iter_mut().flatten().next_back() {
            last.warnings.extend(warning);
        }
    }

    /// Every step's effect, in order.
    pub fn effects(&self) -> impl DoubleEndedIterator<Item = &Effect> {
        self.transactions.iter().flatten()
    }

    /// The Shapes that the plan makes, changes or moves, as they end, apart from those that depend on its mints.
    pub fn results(&self) -> Vec<Token> {
        results(self.effects())
    }

    /// The warnings, the gravest first, so that a long list never hides them.
    pub fn warnings(&self) -> Vec<Warning> {
        warnings(self.effects())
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
        self.effects().any(|effect| self.names_new_id(effect))
    }

    /// How many of the first transactions can be exported unsigned.
    ///
    /// The id that a mint or a split issues is certain only once it is mined, so a plan that names one goes in rounds,
    /// each planned anew. Transfers and custody wait for the last round, so that they are made in full and only once.
    pub fn first_round(&self) -> usize {
        if !self.depends_on_new_ids() {
            return self.transactions.len();
        }
        let gives = |effect: &Effect| matches!(effect.step, Step::Transfer { .. } | Step::Custody { .. });
        let must_wait = |effect: &Effect| self.names_new_id(effect) || gives(effect);
        self.transactions.iter().take_while(|effects| !effects.iter().any(must_wait)).count()
    }

    fn names_new_id(&self, effect: &Effect) -> bool {
        effect.step.ids().iter().any(|id| *id >= self.before.next_id)
    }
}

/// Takes out of an effect the results that depend on a seed which is not known yet, and notes their ids.
fn withhold_placeholders(effect: &mut Effect, placeholders: &mut HashSet<TokenId>) {
    if matches!(effect.step, Step::Mint { .. }) {
        placeholders.extend(&effect.issued);
    } else if effect.step.ids().iter().any(|id| placeholders.contains(id)) {
        placeholders.extend(effect.results.drain(..).map(|token| token.id));
    }
}
