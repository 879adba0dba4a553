//! Sending a plan, one transaction after another.

use super::{
    Done, Estimates, Sender, Task,
    decision::WhenLost,
    estimate::figure,
    watch::{Watch, WatchOutcome},
};
use crate::{
    Error, Fees, Result,
    journal::{Attempt, Record, Route},
};
use alloy_primitives::{Address, U256, map::HashMap};
use alloy_rpc_types_eth::TransactionRequest;
use shapes_plan::{
    Effect, Plan, Step,
    custody::{Call, PackId, Subject},
};
use shapes_protocol::{
    TokenId,
    abi::{IShapeAuctionHouse, IShapePacks, IShapes as I},
};
use std::collections::BTreeMap;

/// The wei that the holder has agreed to spend on gas, and that is not yet spent. Nothing is signed that could cost more.
#[derive(Clone, Copy, Debug)]
pub struct Allowance(pub U256);

/// How far a plan got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanEnd {
    /// Each transaction is mined and confirmed.
    Finished,
    /// The chain is no longer as the plan assumed. Settle the task, and plan what remains.
    Outdated,
}

/// What a plan's transactions so far have done to the ids that later ones name.
#[derive(Default)]
struct Ids {
    /// Others mint too, so the chain issues other ids than the plan foresaw.
    issued: HashMap<TokenId, TokenId>,
    /// The block in which each was last made or changed.
    changed_in: HashMap<TokenId, u64>,
    /// The pack that the plan has created.
    new_pack: Option<PackId>,
    /// The block in which each pack or auction was last made or changed, by its contract. A reorg can drop one call and
    /// keep the next, which would give away a pack that is not full, or claim other Shapes than those written down.
    subject_changed_in: BTreeMap<(Address, Subject), u64>,
}

impl Ids {
    fn steps(&self, planned: &[Effect]) -> Vec<Step> {
        let on_chain = |effect: &Effect| {
            let mut step = effect.step.map_ids(|id| self.issued.get(&id).copied().unwrap_or(id));
            if let (Step::Custody { call, .. }, Some(pack)) = (&mut step, self.new_pack) {
                call.supply_pack(pack);
            }
            step
        };
        planned.iter().map(on_chain).collect()
    }

    /// The newest block on which the steps' ids depend.
    fn needed_by(&self, steps: &[Step]) -> Option<u64> {
        let subjects = steps.iter().filter_map(Step::subject).filter_map(|it| self.subject_changed_in.get(&it));
        let blocks = steps.iter().flat_map(Step::ids).filter_map(|id| self.changed_in.get(&id).copied());
        blocks.chain(subjects.copied()).max()
    }

    fn note(&mut self, planned: &[Effect], done: &Done) {
        let foreseen = planned.iter().flat_map(|effect| &effect.issued).copied();
        self.issued.extend(foreseen.zip(done.issued.iter().copied()));
        let changed = done.steps.iter().flat_map(Step::ids).chain(done.issued.iter().copied());
        self.changed_in.extend(changed.map(|id| (id, done.block)));
        self.subject_changed_in.extend(done.steps.iter().filter_map(Step::subject).map(|it| (it, done.block)));
        if let ([Step::Custody { custodian, call: Call::CreatePack { .. }, .. }], Some(id)) =
            (&done.steps[..], done.created)
        {
            self.new_pack = Some(PackId(id));
            self.subject_changed_in.insert((*custodian, Subject::Pack(PackId(id))), done.block);
        }
    }
}

impl Sender<'_> {
    /// Sends a plan that was made at the block at which reads are made, and reports each transaction as it lands.
    pub fn send(
        &mut self,
        task: &mut Task,
        plan: &Plan,
        estimates: &Estimates,
        allowance: &mut Allowance,
        mut report: impl FnMut(&Done),
    ) -> Result<PlanEnd> {
        let reorgs = self.client.reorgs();
        let fees = estimates.quote.fees;
        let mut paid = self.progress(task)?.units_gone;
        let mut ids = self.young_ids(plan);
        let mut nonce = self.first_nonce(task)?;
        let mut last_sent = None;
        // The holder may have taken long to answer.
        self.client.move_to_head()?;
        for planned in &plan.transactions {
            let steps = ids.steps(planned);
            if let Some(block) = ids.needed_by(&steps) {
                self.confirm(block).map_err(|cause| match last_sent {
                    Some(nonce) => self.unknown(nonce, Some(cause)),
                    None => cause,
                })?;
            }
            if self.client.reorgs() != reorgs {
                return Ok(PlanEnd::Outdated);
            }
            self.check_turn(nonce, fees)?;
            let units = planned.iter().map(|effect| effect.units_gone).sum();
            let mut call = self.call_for(&steps, estimates.mint_fee);
            if let Some(payment) = task.payment.as_ref().filter(|_| units > 0) {
                payment.mark_call(&mut call, paid + units);
            }
            let attempt = Attempt {
                steps,
                issues: planned.iter().map(|effect| effect.issued.len()).sum(),
                units,
                basis: self.client.header(self.newest_confirmed())?.block(),
                ..self.attempt(Some(task.job.id), self.with_gas(call, figure(planned), fees, *allowance)?)
            };
            // Reads go by number, so they are of one chain only if its head is still there after them.
            if self.was_reorged()? {
                return Ok(PlanEnd::Outdated);
            }
            self.note_run(task)?;
            let Some((mined_nonce, done)) = self.transact(task, nonce, fees, attempt, allowance)? else {
                return Ok(PlanEnd::Outdated);
            };
            ids.note(planned, &done);
            paid += done.units_gone;
            report(&done);
            last_sent = Some(mined_nonce);
            nonce = mined_nonce + 1;
        }
        if let Some(nonce) = last_sent {
            self.confirm_nonce(nonce)?;
        }
        Ok(if self.client.reorgs() == reorgs { PlanEnd::Finished } else { PlanEnd::Outdated })
    }

    fn newest_confirmed(&self) -> u64 {
        self.client.height().saturating_sub(self.settings.confirmations - 1)
    }

    /// Shapes that were issued just before the plan, by an earlier command perhaps, need their confirmations too.
    fn young_ids(&self, plan: &Plan) -> Ids {
        let mut ids = Ids::default();
        if self.settings.confirmations > 1 && !plan.before.shapes.is_empty() {
            let minted = self.client.try_view_in(self.newest_confirmed(), self.client.address, I::totalMintedCall);
            let first_young = TokenId(minted.ok().and_then(Result::ok).unwrap_or_default());
            ids.changed_in.extend(plan.before.shapes.range(first_young..).map(|(id, _)| (*id, self.client.height())));
        }
        if self.settings.confirmations > 1 {
            ids.subject_changed_in.extend(self.young_subjects(plan).map(|subject| (subject, self.client.height())));
        }
        ids
    }

    /// The packs and auctions that a plan names and whose creation lacks its confirmations.
    fn young_subjects(&self, plan: &Plan) -> impl Iterator<Item = (Address, Subject)> {
        let block = self.newest_confirmed();
        let mut counts = HashMap::<Address, U256>::default();
        plan.effects().filter_map(|effect| effect.step.subject()).filter(move |&(custodian, subject)| {
            let count = *counts.entry(custodian).or_insert_with(|| {
                let count = match subject {
                    Subject::Pack(_) => self.client.try_view_in(block, custodian, IShapePacks::totalMintedCall),
                    Subject::Auction(_) => {
                        self.client.try_view_in(block, custodian, IShapeAuctionHouse::auctionCountCall)
                    }
                };
                count.ok().and_then(Result::ok).unwrap_or_default()
            });
            // Packs count from 1, and auctions from 0.
            match subject {
                Subject::Pack(id) => U256::from(id.0) > count,
                Subject::Auction(id) => U256::from(id.0) >= count,
            }
        })
    }

    /// The nonce of a plan's first transaction. What another program has sent meanwhile may have done the task's work.
    fn first_nonce(&self, task: &Task) -> Result<u64> {
        let intents = self.journal.intents();
        if self.signer()?.route() == Route::Contract {
            return Ok(intents.last_key_value().map_or(0, |(last, _)| last + 1));
        }
        let nonce = self.client.nonce(self.from)?;
        let is_own = |used| intents.get(&used).and_then(|intent| intent.landed_attempt()?.job) == Some(task.job.id);
        if (task.checked_nonce..nonce).all(is_own) { Ok(nonce) } else { Err(Error::NonceTaken { account: self.from }) }
    }

    fn check_turn(&self, nonce: u64, fees: Fees) -> Result<()> {
        if self.signer()?.route() == Route::Contract {
            return Ok(());
        }
        if self.client.pending_nonce(self.from)? > nonce {
            return Err(Error::NonceTaken { account: self.from });
        }
        let base_fee = self.client.head().base_fee();
        if base_fee > fees.max_fee && self.settings.fees.max_fee.is_none() {
            return Err(Error::BaseFeeRose { base_fee, max_fee: fees.max_fee });
        }
        Ok(())
    }

    fn with_gas(
        &self,
        call: TransactionRequest,
        figure: u64,
        fees: Fees,
        allowance: Allowance,
    ) -> Result<TransactionRequest> {
        let estimate = self.simulate(&call, figure)?;
        let affordable = allowance.0.checked_div(U256::from(fees.max_fee)).map_or(u64::MAX, |gas| gas.saturating_to());
        if estimate > affordable {
            return Err(Error::OverAllowance);
        }
        Ok(call.gas_limit(self.limit_for(estimate).min(affordable)))
    }

    /// Sends one transaction, and waits for its nonce to be mined. `None` if the plan no longer holds.
    fn transact(
        &mut self,
        task: &Task,
        nonce: u64,
        fees: Fees,
        attempt: Attempt,
        allowance: &mut Allowance,
    ) -> Result<Option<(u64, Done)>> {
        let steps = attempt.steps.clone();
        let limit = attempt.transaction.gas.unwrap_or_default();
        let offered = self.offer(nonce, fees, attempt)?;
        let nonce = offered.nonce;
        // Only a transaction that was refused from the start is sure to be in no other node's pool.
        let rejection = offered.refusal.as_ref().and_then(|fault| self.rejected(fault));
        let mut watch = Watch::new(&[nonce], Some(task.job.id), WhenLost::Resend);
        watch.heard(offered.refusal);
        match self.watch(watch)? {
            WatchOutcome::Landed => {}
            WatchOutcome::Free(Some(fault)) => {
                let Some(rejection) = rejection else { return Err(self.unknown(nonce, Some(Error::Rejected(fault)))) };
                self.journal.write(Record::Refused { nonce })?;
                return Err(rejection);
            }
            WatchOutcome::Free(None) | WatchOutcome::Reorged => return Ok(None),
        }
        let intent = &self.journal.intents()[&nonce];
        let landing = intent.landing.as_ref().expect("a nonce that has landed has a landing");
        let own = intent.landed_attempt().filter(|attempt| attempt.job == Some(task.job.id));
        allowance.0 = allowance.0.saturating_sub(fees.most_for(landing.gas_used.min(limit)));
        match (own, landing.hash) {
            (None, by) => Err(Error::Replaced { nonce, by }),
            (Some(_), Some(hash)) if !landing.is_success => Err(Error::RevertedWhenMined { hash }),
            // An earlier run's attempt may have won the nonce.
            _ => Ok(self.done(task.job.id, nonce).filter(|done| done.steps == steps).map(|done| (nonce, done))),
        }
    }
}
