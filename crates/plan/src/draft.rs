//! A plan in the making, and the staging of jobs that are too large for one transaction.

use crate::{Plan, PlanError, Result, Step, Wallet, amount::units_of, gas};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Refusal, Token, TokenId};
use std::collections::VecDeque;

/// How far a decompose goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The newest record.
    Record,
    /// The Shape's whole stack.
    Stack,
    /// The Shape's whole stack, and the stacks of all that comes out.
    Tree,
}

/// Steps so far, and the wallet after them.
#[derive(Clone)]
pub struct Draft<'w> {
    start: &'w Wallet,
    pub(crate) wallet: Wallet,
    steps: Vec<Step>,
    gas_cap: u64,
}

/// A Shape as part of a staged job: one of the job's own, or an intermediate one made of several.
enum Part<T> {
    Leaf(T),
    Bundle(Vec<(Denomination, Part<T>)>),
}

impl<T> Part<T> {
    /// How many intermediate Shapes this is or holds.
    fn bundles(&self) -> usize {
        match self {
            Self::Leaf(_) => 0,
            Self::Bundle(parts) => 1 + parts.iter().map(|(_, part)| part.bundles()).sum::<usize>(),
        }
    }
}

/// How a split would be staged.
pub(crate) struct Stages {
    pub(crate) first_children: Vec<Denomination>,
    pub(crate) splits: usize,
}

/// Bundles the smallest parts, up to `most_per_bundle` at a time, until at most `most_parts` are left.
fn bundle<T>(
    leaves: Vec<(Denomination, T)>,
    most_parts: usize,
    most_per_bundle: usize,
) -> Vec<(Denomination, Part<T>)> {
    let mut parts: VecDeque<_> = leaves.into_iter().map(|(rung, leaf)| (rung, Part::Leaf(leaf))).collect();
    if parts.len() > most_parts {
        parts.make_contiguous().sort_by_key(|(rung, _)| *rung);
    }
    while parts.len() > most_parts {
        let smallest = parts.iter().take(most_per_bundle.min(parts.len() - 1)).map(|(rung, _)| *rung);
        let Some((rung, count)) = largest_bundle(smallest) else { break };
        let bundled = Part::Bundle(parts.drain(..count).collect());
        let place = parts.partition_point(|(other, _)| *other <= rung);
        parts.insert(place, (rung, bundled));
    }
    parts.into()
}

/// The largest rung that two or more of the first parts add up to, and how many parts that takes.
fn largest_bundle(ascending: impl Iterator<Item = Denomination>) -> Option<(Denomination, usize)> {
    let mut largest = None;
    let mut sum = 0;
    // Each rung divides the next, so the running sum of the smallest parts lands on every rung that it passes.
    for (count, part) in (1..).zip(ascending) {
        sum += units_of(part);
        if count > 1
            && let Ok(rung) = Denomination::from_units(sum)
        {
            largest = Some((rung, count));
        }
    }
    largest
}

impl<'w> Draft<'w> {
    /// A draft without steps.
    pub fn new(wallet: &'w Wallet, gas_cap: u64) -> Self {
        Self { start: wallet, wallet: wallet.clone(), steps: Vec::new(), gas_cap }
    }

    /// Runs the steps again from the start, as a check.
    pub fn finish(self) -> Result<Plan> {
        Plan::from_steps(self.start, self.steps, self.gas_cap)
    }

    /// Adds a step as it is, and gives its results.
    pub(crate) fn push(&mut self, step: Step) -> Result<Vec<Token>> {
        let effect = self.wallet.foresee(step.clone())?;
        self.steps.push(step);
        Ok(effect.results)
    }

    /// Adds several steps as they are.
    pub fn extend(&mut self, steps: impl IntoIterator<Item = Step>) -> Result<()> {
        for step in steps {
            self.push(step)?;
        }
        Ok(())
    }

    pub(crate) fn budget(&self) -> u64 {
        gas::budget(self.gas_cap)
    }

    /// Mints in as few transactions as fit.
    pub fn mint(&mut self, denominations: &[Denomination], to: Option<Address>) -> Result<()> {
        let most = gas::MINT.most_within(self.budget());
        for batch in denominations.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(most)) {
            self.push(Step::Mint { denomination: batch[0], quantity: batch.len() as u64, to })?;
        }
        Ok(())
    }

    /// Composes all into the first, in stages if need be.
    pub fn compose(&mut self, ids: &[TokenId]) -> Result<()> {
        let Some(&survivor) = ids.first() else { return Err(self.wallet.refused(Refusal::NoComposeInputs)) };
        let leaf = |&id| Ok((self.wallet.token(id)?.shape.denomination, id));
        let leaves = ids.iter().map(leaf).collect::<Result<Vec<_>>>()?;
        // A sum off the ladder is left whole, for the rules to refuse.
        let is_on_ladder = Denomination::from_units(leaves.iter().map(|(rung, _)| units_of(*rung)).sum()).is_ok();
        let most = if is_on_ladder { 1 + gas::COMPOSE.most_within(self.budget()) } else { usize::MAX };
        self.compose_parts(bundle(leaves, most, most), survivor)?;
        Ok(())
    }

    /// Gives the survivor: `preferred` if it is among the parts, or else the first.
    fn compose_parts(&mut self, parts: Vec<(Denomination, Part<TokenId>)>, preferred: TokenId) -> Result<TokenId> {
        let mut inputs = Vec::new();
        for (_, part) in parts {
            let id = match part {
                Part::Leaf(id) => id,
                Part::Bundle(parts) => self.compose_parts(parts, preferred)?,
            };
            inputs.push(id);
        }
        let survivor = inputs.remove(inputs.iter().position(|id| *id == preferred).unwrap_or(0));
        self.push(Step::Compose { survivor, inputs })?;
        Ok(survivor)
    }

    /// Splits, in stages if need be. One stage keeps the order of `outputs`.
    pub fn split(&mut self, id: TokenId, outputs: &[Denomination], to: Option<Address>) -> Result<()> {
        self.split_into_pieces(id, outputs, to)?;
        Ok(())
    }

    /// Splits as [`Self::split`] does, and gives the final pieces.
    pub(crate) fn split_into_pieces(
        &mut self,
        id: TokenId,
        outputs: &[Denomination],
        to: Option<Address>,
    ) -> Result<Vec<Token>> {
        let parent = self.wallet.token(id)?.shape.denomination;
        // Outputs that do not add up are left whole, for the rules to refuse.
        let adds_up = outputs.iter().copied().map(units_of).sum::<u64>() == units_of(parent);
        let first_budget = self.budget().saturating_sub(self.wallet.donor_gas(id));
        let most_parts = if adds_up { gas::SPLIT.most_within(first_budget) } else { usize::MAX };
        let leaves = outputs.iter().map(|output| (*output, ())).collect();
        let parts = bundle(leaves, most_parts, gas::SPLIT.most_within(self.budget()));
        self.split_parts(id, parts, to)
    }

    /// The stages of a split whose first has at most so many children.
    pub(crate) fn stages(&self, outputs: &[Denomination], most_children: usize) -> Stages {
        let leaves = outputs.iter().map(|output| (*output, ())).collect();
        let parts = bundle(leaves, most_children, gas::SPLIT.most_within(self.budget()));
        Stages {
            first_children: parts.iter().map(|(rung, _)| *rung).collect(),
            splits: 1 + parts.iter().map(|(_, part)| part.bundles()).sum::<usize>(),
        }
    }

    fn split_parts(
        &mut self,
        id: TokenId,
        parts: Vec<(Denomination, Part<()>)>,
        to: Option<Address>,
    ) -> Result<Vec<Token>> {
        // Only their holder can split the intermediate Shapes, so a stage that makes any delivers to us.
        let is_last = parts.iter().all(|(_, part)| matches!(part, Part::Leaf(())));
        let outputs = parts.iter().map(|(rung, _)| *rung).collect();
        let children = self.push(Step::Split { id, outputs, to: to.filter(|_| is_last) })?;
        let mut pieces = Vec::new();
        for (child, (_, part)) in children.into_iter().zip(parts) {
            let final_pieces = match (part, to) {
                (Part::Bundle(parts), _) => self.split_parts(child.id, parts, to)?,
                (Part::Leaf(()), Some(to)) if !is_last => self.push(Step::Transfer { id: child.id, to })?,
                (Part::Leaf(()), _) => vec![child],
            };
            pieces.extend(final_pieces);
        }
        Ok(pieces)
    }

    /// Undoes composes, each survivor before the inputs that it held.
    pub fn decompose(&mut self, id: TokenId, depth: Depth, to: Option<Address>) -> Result<()> {
        if depth == Depth::Tree && to.is_some() {
            return Err(PlanError::TreeToRecipient);
        }
        let mut queue = VecDeque::from([id]);
        while let Some(next) = queue.pop_front() {
            for freed in self.push(Step::Decompose { id: next, to })? {
                let goes_on = depth == Depth::Tree || (depth == Depth::Stack && freed.id == id);
                if goes_on && !self.wallet.stack(freed.id).is_empty() {
                    queue.push_back(freed.id);
                }
            }
        }
        Ok(())
    }
}
