//! Comparing the index with the contract's own answers, which closes the gap that logs leave.
//!
//! `claims` says what each call must answer if the index is right, and `witness` has a node make the calls. A running
//! index does so a [`Scope`] at a time, and `verification` does it for a whole snapshot.

mod claims;
mod collection;
mod tokens;
mod verification;
mod witness;

pub(crate) use claims::Claims;
pub use claims::Difference;
pub use verification::Verification;
pub(crate) use witness::Witness;

use super::{read, tables::token};
use crate::{
    Error, Result,
    custody::audit::Audited,
    excerpt,
    status::Finding,
    store::{Deployment, blocks, sql::Connection, values},
};
use alloy_primitives::Address;
use shapes_protocol::TokenId;
use shapes_rpc::{BlockId, Cause, Fault};
use std::{collections::BTreeMap, sync::Arc};
use witness::{CallOutcome, OnRefusal};

/// The most characters kept of each version of a value.
const LONGEST_VALUE: usize = 400;

/// What one step of an audit compares, besides the totals and the settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Totals,
    /// This id, whether it is live, dead or not yet issued.
    Token(u64),
    /// This pack or auction of this custodian.
    Holding(Address, u64),
    /// As many live tokens from this id on as usually fit in one call. Packs and auctions follow the last token.
    FewFrom(u64),
    /// Ten times as many.
    ManyFrom(u64),
}

/// What came of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Agrees {
        supply: u64,
        /// Where to go on, if the scope has left live tokens, packs or auctions out.
        next_id: Option<u64>,
        /// The custodians that differ, though Shapes agrees.
        disputes: BTreeMap<Address, Finding>,
    },
    Differs(Finding),
    /// No node has answered, though one may at another block or time.
    Unavailable,
    /// No node has `eth_call`.
    Unsupported,
}

/// One step, as read from the database.
pub(crate) struct Step {
    claims: Claims,
    block: u64,
    /// The block as it is held. One without logs may not be.
    held: Option<BlockId>,
    is_at_tip: bool,
    supply: u64,
    next_id: Option<u64>,
}

impl Step {
    /// `witness` decides only how many tokens are few.
    pub(crate) fn read(
        db: &mut dyn Connection,
        deployment: Deployment,
        witness: &Witness,
        block: u64,
        scope: Scope,
    ) -> Result<Self> {
        let is_at_tip = blocks::newest(db)?.is_none_or(|tip| tip.number <= block);
        let as_of = (!is_at_tip).then_some(block);
        let collection = read::collection::read(db, block)?;
        let collection = collection.ok_or_else(|| Error::damaged("the deployment's block is missing"))?;
        let mut claims = Claims::new(deployment);
        claims.add_collection(&collection);

        let (condition, first_id, count) = match scope {
            Scope::Totals | Scope::Holding(..) => ("id = ?1", 0, 0),
            Scope::Token(id) => ("id = ?1", id, 1),
            Scope::FewFrom(id) => ("live = 1 AND id >= ?1", id, witness.tokens_per_call()),
            Scope::ManyFrom(id) => ("live = 1 AND id >= ?1", id, 10 * witness.tokens_per_call()),
        };
        let from = format!("{} WHERE {condition} ORDER BY id LIMIT {}", token::source(as_of), count + 1);
        let rows = db.select(token::COLUMNS, &from, &values![first_id])?;
        for row in rows.iter().take(count) {
            claims.add_token(db, row)?;
        }
        // A lost mint or split shows in the totals, but only this names a token.
        claims.add_unissued(TokenId::from(collection.totals.minted));

        let custodians = Audited::read(db, block)?;
        custodians.add_totals(db, &mut claims)?;
        let next_id = match (scope, rows.get(count)) {
            (Scope::Totals | Scope::Token(_), _) => Some(0),
            (Scope::Holding(contract, id), _) => {
                custodians.add_one(db, &mut claims, contract, id)?;
                Some(0)
            }
            (_, Some(next)) => Some(next.get(token::ID)?.0.saturating_to()),
            (_, None) => custodians.add_from(db, &mut claims, first_id, count - rows.len(), false)?,
        };
        if next_id.is_none() {
            // A live token without a live row is asked about in no step.
            let count = format!("SELECT count(*) FROM {} WHERE live = 1", token::source(as_of));
            claims.add_live_rows(db.scalar(&count, &[])?.unwrap_or(0));
        }
        Ok(Self {
            claims,
            block,
            held: blocks::at_or_below(db, block)?.filter(|held| held.number == block),
            is_at_tip,
            supply: collection.totals.supply,
            next_id,
        })
    }

    #[cfg(test)]
    pub(crate) fn claims(&self) -> &Claims {
        &self.claims
    }

    /// Asks the first of these nodes that will answer. Only the first one's faults count.
    pub(crate) async fn ask(self, witnesses: Vec<Arc<Witness>>) -> Result<Outcome, Fault> {
        let mut refusal = Outcome::Unsupported;
        for (place, witness) in witnesses.iter().enumerate() {
            match self.put_to(witness).await {
                Ok(Outcome::Unsupported) => {}
                Ok(Outcome::Unavailable) => refusal = Outcome::Unavailable,
                Err(fault) if place > 0 => tracing::debug!("{fault}"),
                outcome => return outcome,
            }
        }
        Ok(refusal)
    }

    async fn put_to(&self, witness: &Witness) -> Result<Outcome, Fault> {
        let node = witness.node();
        node.confirm_chain().await?;
        // Only near the head can a refusal come from a replica that lags.
        let on_refusal = if self.is_at_tip { OnRefusal::Retry } else { OnRefusal::Once };
        let mut differences = Vec::new();
        // A call names its block by number, so a difference counts only if it is repeated on our chain.
        for _ in 0..2 {
            differences = match witness.testify(&self.claims, self.block, on_refusal).await? {
                CallOutcome::Answers(answers) => self.claims.judge(&answers),
                CallOutcome::Refusal(fault) => {
                    tracing::debug!("{fault}");
                    return Ok(if fault.is_unsupported() { Outcome::Unsupported } else { Outcome::Unavailable });
                }
            };
            if differences.is_empty() {
                break;
            }
            if let Some(held) = self.held
                && node.header(self.block).await?.hash != held.hash
            {
                return Err(node.fault(Cause::Moved));
            }
        }
        let of_shapes = || differences.iter().filter(|difference| difference.holding.is_none());
        if let Some(telling) = of_shapes().find(|difference| difference.token.is_some()).or(of_shapes().next()) {
            return Ok(Outcome::Differs(self.finding(telling)));
        }
        // A later difference takes the place of an earlier one, so that a pack or an auction is named before a count.
        let disputes = differences.iter().filter_map(|it| Some((it.holding?.contract, self.finding(it)))).collect();
        Ok(Outcome::Agrees { supply: self.supply, next_id: self.next_id, disputes })
    }

    fn finding(&self, difference: &Difference) -> Finding {
        let shortened = Difference {
            index: excerpt(&difference.index, LONGEST_VALUE),
            contract: excerpt(&difference.contract, LONGEST_VALUE),
            ..difference.clone()
        };
        let token = difference.token.map(|id| id.0.saturating_to()).or(difference.holding.and_then(|it| it.id));
        Finding { block: self.block, token, words: shortened.to_string() }
    }
}
