//! Comparing the index with the contract's own answers, which closes the gap that logs leave.

use super::{Collection, TokenState, tables::token};
use crate::{
    Error, Refusal, Result,
    store::{Field, FromRow, ListQuery, Row, Snapshot},
};
use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};
use shapes_protocol::{ComposeRecord, Token, TokenId, abi::IShapes as I};
use shapes_rpc::{BlockId, Cause, ChainIdentity, Fault, Provider};
use std::fmt::{self, Display};
use tokio::runtime::Handle;

const TOKENS_AT_ONCE: usize = 500;

/// One value on which the index and the contract disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// `None` for a value of the collection.
    #[serde(serialize_with = "decimal")]
    pub token: Option<TokenId>,
    /// The value's name in GraphQL.
    pub field: String,
    /// What the index says.
    pub index: String,
    /// What the contract says.
    pub contract: String,
}

fn decimal<S: Serializer>(id: &Option<TokenId>, serializer: S) -> Result<S::Ok, S::Error> {
    id.map(|id| id.to_string()).serialize(serializer)
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.token.map_or("collection".into(), |id| format!("token {id}"));
        write!(f, "{subject} {}: the index has {}, the contract {}", self.field, self.index, self.contract)
    }
}

/// A comparison at one block, made a page of tokens at a time. Its calls block.
pub struct Verification<'a> {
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
    snapshot: Snapshot,
    provider: &'a Provider,
    runtime: Handle,
    pinned: BlockId,
    query: ListQuery,
}

impl<'a> Verification<'a> {
    /// Compares the totals, at `block` or the newest one indexed.
    pub fn start(mut snapshot: Snapshot, provider: &'a Provider, runtime: Handle, block: Option<u64>) -> Result<Self> {
        let deployment = snapshot.deployment();
        provider.expect_chain(Some(ChainIdentity { id: deployment.chain_id, genesis: deployment.genesis }));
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
            snapshot,
            provider,
            runtime,
            pinned,
            query: ListQuery { limit: Some(TOKENS_AT_ONCE), block, ..ListQuery::default() },
        };
        verification.compare_collection(&collection)?;
        Ok(verification)
    }

    fn compare_collection(&mut self, Collection { totals, settings, .. }: &Collection) -> Result<()> {
        let ladder = self.snapshot.deployment().ladder;
        self.total("totalSupply", Some(U256::from(totals.supply)), I::totalSupplyCall)?;
        self.total("totalMinted", Some(U256::from(totals.minted)), I::totalMintedCall)?;
        self.total("blackShapeCount", Some(U256::from(totals.black)), I::blackShapeCountCall)?;
        self.total("redeemableBacking", Some(ladder.units_to_wei(totals.redeemable_units)), I::redeemableBackingCall)?;
        self.total("burnedBacking", Some(ladder.units_to_wei(totals.burned_units)), I::burnedBackingCall)?;
        self.total("pendingFees", Some(totals.pending_fees), I::pendingFeesCall)?;
        self.total("admin", Some(settings.admin), I::adminCall)?;
        self.total("ownerAddress", Some(totals.owner.unwrap_or_default()), I::ownerCall)?;
        self.total("ownerTokenId", totals.owner_token.map(|id| id.0), I::ownerTokenCall)?;
        self.total("mintFee", settings.mint_fee, I::mintFeeCall)?;
        self.total("feeRecipient", settings.fee_recipient, I::feeRecipientCall)?;
        self.total("renderer", settings.renderer, I::rendererCall)?;
        self.total("collection", Some(settings.collection.unwrap_or_default()), I::collectionCall)?;
        self.total("presentationLocked", Some(settings.presentation_locked), I::presentationLockedCall)
    }

    /// Compares the next page of tokens, and says whether more remain.
    ///
    /// Rows are compared as users see them, cell by cell, so that a damaged one is named and does not end the run.
    pub fn step(&mut self) -> Result<bool> {
        let page = self.snapshot.list_rows(&token::LIST, &self.query)?;
        let has_next = page.has_next(&mut self.snapshot)?;
        self.query.after = page.end_cursor();
        let ids: Vec<TokenId> = page.rows.iter().map(|row| row.get(token::ID)).collect::<Result<_>>()?;
        self.look_for_gaps(&ids, has_next);

        // Dead tokens are asked about too: one that the index wrongly holds dead would otherwise go unnamed.
        let holders = self.ask(ids.iter().map(|id| I::ownerOfCall { tokenId: id.0 }))?;
        let mut live = Vec::new();
        for ((id, row), holder) in ids.into_iter().zip(&page.rows).zip(holders) {
            self.compare_cell(id, row, token::LIVE, holder.is_some());
            if let Some(holder) = holder {
                self.compare_cell(id, row, token::HOLDER, format_args!("{holder:#x}"));
                live.push((id, row));
            }
        }
        self.live_tokens += live.len() as u64;
        self.compare_states(&live)?;
        if !has_next && self.runtime.block_on(self.provider.header(self.block))?.id() != self.pinned {
            return Err(self.provider.fault(Cause::Moved).into());
        }
        Ok(has_next)
    }

    /// Every id that has been issued must have a row. `ids` are those of the next page, in order.
    fn look_for_gaps(&mut self, ids: &[TokenId], has_next: bool) {
        let end = match ids.last() {
            Some(last) if has_next => last.0.saturating_to::<u64>() + 1,
            _ => self.ids,
        };
        for id in (self.ids_done..end).map(TokenId::from) {
            if ids.binary_search(&id).is_err() {
                self.compare(Some(id), "id", "no row", "a token");
            }
        }
        self.ids_done = end;
    }

    fn compare_states(&mut self, live: &[(TokenId, &Row)]) -> Result<()> {
        let states = self.ask(live.iter().map(|(id, _)| I::shapeStateCall { tokenId: id.0 }))?;
        let depths = self.ask(live.iter().map(|(id, _)| I::composeDepthCall { survivorId: id.0 }))?;
        let mut tokens = Vec::new();
        for ((&(id, row), state), depth) in live.iter().zip(states).zip(depths) {
            let state =
                state.ok_or_else(|| self.provider.fault(Cause::Garbled(format!("no state for live token {id}"))))?;
            let modules = if state.modules.is_empty() { "null".into() } else { state.modules.to_string() };
            self.compare_cell(id, row, token::SEED, state.seed);
            self.compare_cell(id, row, token::DENOMINATION, state.denominationIndex);
            self.compare_cell(id, row, token::BACKING_UNITS, state.redeemableValueWei);
            self.compare_cell(id, row, token::ORIGIN_COUNT, state.originCount);
            self.compare_cell(id, row, token::GENE, state.inkGene);
            self.compare_cell(id, row, token::IS_BLACK, state.isBlack);
            self.compare_cell(id, row, token::MODULES, modules);
            self.compare_cell(id, row, token::COMPOSE_DEPTH, depth.unwrap_or_default());
            match TokenState::from_row(row) {
                Ok(token) => tokens.push(token),
                Err(error) => self.compare(Some(id), "row", error, "a valid Shape"),
            }
        }
        self.compare_origins(&tokens)?;
        self.compare_records(&tokens)
    }

    fn compare_origins(&mut self, tokens: &[TokenState]) -> Result<()> {
        let origins = self.ask(tokens.iter().map(|token| I::splitOriginOfCall { childId: token.id.0 }))?;
        for (token, contract) in tokens.iter().zip(origins) {
            let index = self.snapshot.split_origin(token).map(|origin| {
                let (origin, split) = origin.zip(token.birth.split)?;
                let Token { id, shape } = origin.parent;
                let denominations = [split.parent_denomination, origin.origin_denomination].map(|rung| rung.index());
                let modules = Bytes::from(shape.effective_modules().to_bytes());
                Some((id.0, shape.seed, denominations, shape.gene.index(), modules, U256::from(origin.child_index)))
            });
            let contract = contract.map(|view| {
                let denominations = [view.parentDenomIndex, view.originDenomIndex];
                (view.parentId, view.parentSeed, denominations, view.parentInkGene, view.parentModules, view.childIndex)
            });
            self.compare(Some(token.id), "splitOrigin", readable(index)?, format!("{contract:?}"));
        }
        Ok(())
    }

    fn compare_records(&mut self, tokens: &[TokenState]) -> Result<()> {
        let mut records = Vec::new();
        for token in tokens {
            match self.snapshot.compose_records(token) {
                Ok(stack) => {
                    self.compare(Some(token.id), "composeRecords.length", stack.len(), token.depth);
                    records.extend(stack.into_iter().enumerate().map(|(depth, record)| (token, depth, record)));
                }
                unreadable => self.compare(Some(token.id), "composeRecords", readable(unreadable)?, "records"),
            }
        }
        let calls = records
            .iter()
            .map(|(token, depth, _)| I::composeRecordAtCall { survivorId: token.id.0, depth: U256::from(*depth) });
        for ((token, depth, index), view) in records.iter().zip(self.ask(calls)?) {
            let contract = view.and_then(|view| ComposeRecord::from_view(token.shape.seed, &view).ok());
            let field = format!("composeRecords[{depth}]");
            self.compare(Some(token.id), &field, format!("{:?}", Some(index)), format!("{contract:?}"));
        }
        Ok(())
    }

    /// A value that the index does not know is not compared.
    fn total<C: SolCall<Return: Display>>(&mut self, field: &str, index: Option<C::Return>, call: C) -> Result<()> {
        if let Some(index) = index {
            let contract = self.ask([call])?.remove(0).map_or("no answer".into(), |value| value.to_string());
            self.compare(None, field, index, contract);
        }
        Ok(())
    }

    fn compare_cell<T>(&mut self, id: TokenId, row: &Row, field: Field<T>, contract: impl Display) {
        let index = match row.show_field(&field.column, self.snapshot.deployment().ladder) {
            Json::String(text) => text,
            other => other.to_string(),
        };
        self.compare(Some(id), field.column.field, index, contract);
    }

    fn compare(&mut self, token: Option<TokenId>, field: &str, index: impl Display, contract: impl Display) {
        let index = index.to_string();
        let contract = contract.to_string();
        if index != contract {
            self.differences.push(Difference { token, field: field.into(), index, contract });
        }
    }

    /// `None` for each call that reverts. Any other refusal is the node's failure, not a difference.
    fn ask<C: SolCall>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<Option<C::Return>>> {
        let to = self.snapshot.deployment().address;
        let block = format!("{:#x}", self.block);
        let params = |call: C| json!([{ "to": to, "data": Bytes::from(call.abi_encode()) }, block]);
        let calls: Vec<Json> = calls.into_iter().map(params).collect();
        let answers = self.runtime.block_on(self.provider.batch::<Bytes>("eth_call", &calls))?;
        let read = |answer: Result<Option<Bytes>, Fault>| match answer {
            Ok(data) => Ok(data.and_then(|data| C::abi_decode_returns_validate(&data).ok())),
            Err(fault) if fault.is_revert() => Ok(None),
            Err(fault) => Err(Refusal::NoState { fault, block: self.block }.into()),
        };
        answers.into_iter().map(read).collect()
    }
}

/// Damage is a difference to list. Other failures end the comparison.
fn readable(value: Result<impl fmt::Debug>) -> Result<String> {
    match value {
        Err(Error::Refused(damage @ Refusal::Damaged(_))) => Ok(damage.to_string()),
        value => Ok(format!("{:?}", value?)),
    }
}
