//! A plan in the making, and the staging of jobs that are too large for one transaction.

use super::{Plan, Step, Wallet, gas, number};
use crate::{Result, error::refused};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, Refusal, Token};
use std::collections::VecDeque;

/// How far a decompose goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The newest record.
    Record,
    /// The Shape's whole stack.
    Stack,
    /// That, and the stacks of all that comes out.
    Tree,
}

/// Steps so far, and the wallet after them.
#[derive(Clone)]
pub struct Draft<'w> {
    start: &'w Wallet,
    pub(super) wallet: Wallet,
    steps: Vec<Step>,
    gas_cap: u64,
}

/// A Shape as part of a staged job: one of the job's own, or an intermediate one made of several.
enum Part<T> {
    Leaf(T),
    Bundle(Vec<(Denomination, Part<T>)>),
}

/// Bundles the smallest parts, as many at a time as `most` allows, until at most `top` are left.
fn bundle<T>(leaves: Vec<(Denomination, T)>, top: usize, most: usize) -> Vec<(Denomination, Part<T>)> {
    let mut parts: VecDeque<_> = leaves.into_iter().map(|(rung, leaf)| (rung, Part::Leaf(leaf))).collect();
    if parts.len() > top {
        parts.make_contiguous().sort_by_key(|part| part.0);
    }
    while parts.len() > top {
        // Each rung divides the next, so the running sum of the smallest parts lands on every rung that it passes.
        let sums = parts.iter().take(most.min(parts.len() - 1)).scan(0, |sum, part| {
            *sum += u64::from(part.0.units());
            Some(*sum)
        });
        let fits = sums.zip(1..).filter_map(|(sum, count)| Some((Denomination::from_units(sum).ok()?, count)));
        let Some((rung, count)) = fits.filter(|(_, count)| *count > 1).last() else { break };
        let bundled = Part::Bundle(parts.drain(..count).collect());
        parts.insert(parts.partition_point(|part| part.0 <= rung), (rung, bundled));
    }
    parts.into()
}

impl<'w> Draft<'w> {
    /// One without steps.
    pub fn new(wallet: &'w Wallet, gas_cap: u64) -> Self {
        Self { start: wallet, wallet: wallet.clone(), steps: Vec::new(), gas_cap }
    }

    /// Runs the steps again from the start, as a check.
    pub fn finish(self) -> Result<Plan> {
        Plan::check(self.start, self.steps, self.gas_cap)
    }

    /// Adds a step as it is, and gives its results.
    pub fn push(&mut self, step: Step) -> Result<Vec<Token>> {
        let effect = self.wallet.apply(step.clone())?;
        self.steps.push(step);
        Ok(effect.results)
    }

    pub(super) fn budget(&self) -> u64 {
        gas::budget(self.gas_cap)
    }

    /// Mints in as few transactions as fit.
    pub fn mint(&mut self, denominations: &[Denomination], to: Option<Address>) -> Result<()> {
        let most = gas::MINT.most_within(self.budget());
        denominations.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(most)).try_for_each(|batch| {
            self.push(Step::Mint { denomination: batch[0], quantity: batch.len() as u64, to }).map(drop)
        })
    }

    /// Composes all into the first, in stages if need be.
    pub fn compose(&mut self, ids: &[u64]) -> Result<()> {
        let tokens = ids.iter().map(|id| self.wallet.token(*id)).collect::<Result<Vec<_>>>()?;
        let Some(survivor) = ids.first() else { return Err(self.wallet.explain(Refusal::NoComposeInputs)) };
        let leaves: Vec<_> = tokens.iter().map(|token| (token.shape.denomination, number(token))).collect();
        // A sum off the ladder is left whole, for the rules to refuse.
        let is_on_ladder = Denomination::from_units(leaves.iter().map(|leaf| u64::from(leaf.0.units())).sum()).is_ok();
        let most = if is_on_ladder { 1 + gas::COMPOSE.most_within(self.budget()) } else { usize::MAX };
        self.compose_parts(bundle(leaves, most, most), *survivor).map(drop)
    }

    fn compose_parts(&mut self, parts: Vec<(Denomination, Part<u64>)>, favourite: u64) -> Result<u64> {
        let ids = parts.into_iter().map(|(_, part)| match part {
            Part::Leaf(id) => Ok(id),
            Part::Bundle(parts) => self.compose_parts(parts, favourite),
        });
        let mut inputs = ids.collect::<Result<Vec<u64>>>()?;
        let survivor = inputs.remove(inputs.iter().position(|id| *id == favourite).unwrap_or(0));
        self.push(Step::Compose { survivor, inputs }).map(|_| survivor)
    }

    /// Splits, in stages if need be, and gives the final pieces. One stage keeps the order of `outputs`.
    pub fn split(&mut self, id: u64, outputs: &[Denomination], to: Option<Address>) -> Result<Vec<Token>> {
        let adds_up = outputs.iter().map(|output| u64::from(output.units())).sum::<u64>()
            == u64::from(self.wallet.token(id)?.shape.denomination.units());
        let top = gas::SPLIT.most_within(self.budget().saturating_sub(self.wallet.donor_gas(id)));
        let leaves = outputs.iter().map(|output| (*output, ())).collect();
        let parts = bundle(leaves, if adds_up { top } else { usize::MAX }, gas::SPLIT.most_within(self.budget()));
        self.split_parts(id, parts, to)
    }

    fn split_parts(
        &mut self,
        id: u64,
        parts: Vec<(Denomination, Part<()>)>,
        to: Option<Address>,
    ) -> Result<Vec<Token>> {
        // Only their holder can split the intermediate Shapes, so a stage that makes any delivers to us.
        let is_last = parts.iter().all(|part| matches!(part.1, Part::Leaf(())));
        let outputs = parts.iter().map(|part| part.0).collect();
        let children = self.push(Step::Split { id, outputs, to: to.filter(|_| is_last) })?;
        let mut pieces = Vec::new();
        for (child, (_, part)) in children.into_iter().zip(parts) {
            match (part, to) {
                (Part::Bundle(parts), _) => pieces.extend(self.split_parts(number(&child), parts, to)?),
                (Part::Leaf(()), Some(to)) if !is_last => {
                    pieces.extend(self.push(Step::Transfer { id: number(&child), to })?)
                }
                (Part::Leaf(()), _) => pieces.push(child),
            }
        }
        Ok(pieces)
    }

    /// Undoes composes, each parent before what it held.
    pub fn decompose(&mut self, id: u64, depth: Depth, to: Option<Address>) -> Result<()> {
        if depth == Depth::Tree && to.is_some() {
            return Err(refused!(
                "a tree unwinds only if you receive its Shapes; leave out --to, and transfer them after"
            ));
        }
        let mut queue = VecDeque::from([id]);
        while let Some(next) = queue.pop_front() {
            let freed = self.push(Step::Decompose { id: next, to })?;
            let is_wanted = |freed: &u64| depth == Depth::Tree || (depth == Depth::Stack && *freed == id);
            queue.extend(freed.iter().map(number).filter(|id| is_wanted(id) && !self.wallet.stack(*id).is_empty()));
        }
        Ok(())
    }
}
