//! An audit of a whole snapshot, dead tokens included, that lists every difference.

use super::{
    Claims, Difference, Witness,
    witness::{CallOutcome, OnRefusal},
};
use crate::{
    Error, Refusal, Result,
    custody::audit::Audited,
    shapes::tables::token,
    store::{ListQuery, Snapshot},
};
use shapes_protocol::TokenId;
use shapes_rpc::{BlockId, Cause, ChainIdentity, Provider};
use std::sync::Arc;
use tokio::runtime::Handle;

const TOKENS_AT_ONCE: usize = 500;

/// A comparison at one block, made a page of tokens at a time. Its calls block.
pub struct Verification {
    /// The block compared.
    pub block: u64,
    /// How many ids the index has issued by then.
    pub ids: u64,
    /// How many of them have been compared.
    pub ids_done: u64,
    /// How many of those are live.
    pub live_tokens: u64,
    /// What differs so far.
    pub differences: Vec<Difference>,
    /// Why some packs or auctions are not compared.
    pub left_out: Vec<String>,
    snapshot: Snapshot,
    witness: Witness,
    runtime: Handle,
    pinned: BlockId,
    query: ListQuery,
}

impl Verification {
    /// Compares the totals, at `block` or the newest one indexed.
    pub fn start(mut snapshot: Snapshot, provider: Provider, runtime: Handle, block: Option<u64>) -> Result<Self> {
        let deployment = snapshot.deployment();
        provider.expect_chain(ChainIdentity { id: deployment.chain_id, genesis: deployment.genesis });
        runtime.block_on(provider.confirm_chain())?;
        let collection = snapshot.collection(block)?;
        let pinned = runtime.block_on(provider.header(collection.block))?.id();
        if snapshot.position()?.is_some_and(|held| held.number == pinned.number && held != pinned) {
            return Err(Refusal::BlockNotIndexed { block: pinned.number }.into());
        }
        let mut verification = Self {
            block: collection.block,
            ids: collection.totals.minted,
            ids_done: 0,
            live_tokens: 0,
            differences: Vec::new(),
            left_out: Vec::new(),
            snapshot,
            witness: Witness::new(Arc::new(provider)),
            runtime,
            pinned,
            query: ListQuery { limit: Some(TOKENS_AT_ONCE), block, ..ListQuery::default() },
        };
        let mut claims = Claims::new(deployment);
        claims.add_collection(&collection);
        verification.compare(&claims)?;
        Ok(verification)
    }

    /// Compares the next page of tokens, and after the last the packs and auctions. Says whether more remain.
    pub fn step(&mut self) -> Result<bool> {
        let page = self.snapshot.list_rows(&token::LIST, &self.query)?;
        let has_next = page.has_next(&mut self.snapshot)?;
        self.query.after = page.end_cursor();
        let mut claims = Claims::new(self.snapshot.deployment());
        let ids: Vec<TokenId> = page.rows.iter().map(|row| row.get(token::ID)).collect::<Result<_>>()?;
        self.look_for_gaps(&ids, has_next, &mut claims);
        for row in &page.rows {
            claims.add_token(self.snapshot.db()?, row)?;
            self.live_tokens += u64::from(row.get(token::LIVE)?);
        }
        self.compare(&claims)?;
        if !has_next {
            self.compare_custodians()?;
        }

        let node = self.witness.node();
        if !has_next && self.runtime.block_on(node.header(self.block))?.id() != self.pinned {
            return Err(node.fault(Cause::Moved).into());
        }
        Ok(has_next)
    }

    fn compare_custodians(&mut self) -> Result<()> {
        self.left_out = match self.snapshot.custodians() {
            Err(Error::Incomplete(reason)) => vec![reason],
            all => all?
                .iter()
                .filter(|it| !it.has_rows_of(self.block))
                .flat_map(|it| &it.incomplete)
                .map(ToString::to_string)
                .collect(),
        };
        let custodians = Audited::read(self.snapshot.db()?, self.block)?;
        let mut claims = Claims::new(self.snapshot.deployment());
        custodians.add_totals(self.snapshot.db()?, &mut claims)?;
        let mut next = Some(0);
        while let Some(place) = next {
            next = custodians.add_from(self.snapshot.db()?, &mut claims, place, TOKENS_AT_ONCE, true)?;
            self.compare(&claims)?;
            claims = Claims::new(self.snapshot.deployment());
        }
        Ok(())
    }

    /// Every id that has been issued must have a row. `ids` are those of the next page, in order.
    fn look_for_gaps(&mut self, ids: &[TokenId], has_next: bool, claims: &mut Claims) {
        let end = match ids.last() {
            Some(last) if has_next => last.0.saturating_to::<u64>() + 1,
            _ => self.ids,
        };
        for id in (self.ids_done..end).map(TokenId::from) {
            if ids.binary_search(&id).is_err() {
                claims.add_damage(id, "id", "no row", "a token");
            }
        }
        self.ids_done = end;
    }

    fn compare(&mut self, claims: &Claims) -> Result<()> {
        match self.runtime.block_on(self.witness.testify(claims, self.block, OnRefusal::Retry))? {
            CallOutcome::Answers(answers) => self.differences.extend(claims.judge(&answers)),
            CallOutcome::Refusal(fault) => return Err(Refusal::NoState { fault, block: self.block }.into()),
        }
        Ok(())
    }
}
