//! Comparing the index with the contract's own answers, which closes the gap that logs leave.

use crate::{
    BlockId, Error, Result, TokenState,
    source::{Cause, Fault, Provider},
    store::{ListQuery, Row, Snapshot, tables::TOKEN},
};
use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolCall;
use serde::Serialize;
use serde_json::{Value as Json, json};
use shapes_protocol::{ComposeRecord, Shape, Token, TokenId, abi::IShapes as I};
use std::fmt::{self, Display};
use tokio::runtime::Handle;

const TOKENS_AT_ONCE: usize = 500;

/// One value on which the index and the contract disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The token's id, or `None` for a value of the collection.
    pub token: Option<String>,
    /// The value's name in GraphQL.
    pub field: String,
    /// What the index says.
    pub index: String,
    /// What the contract says.
    pub contract: String,
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.token.as_ref().map_or("collection".into(), |id| format!("token {id}"));
        write!(f, "{subject} {}: the index has {}, the contract {}", self.field, self.index, self.contract)
    }
}

/// A comparison at one block, made a page of tokens at a time. Its calls block.
pub struct Verification<'a> {
    /// The block compared.
    pub block: u64,
    /// Ids that the index has issued by then.
    pub ids: u64,
    /// Ids compared so far.
    pub ids_done: u64,
    /// Live tokens among them.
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
        provider.trust().unconfirmed_chain = Some((deployment.chain_id, deployment.genesis));
        runtime.block_on(provider.confirm())?;
        let collection = snapshot.collection(block)?;
        let pinned = runtime.block_on(provider.header(collection.block))?.id();
        if snapshot.position()?.is_some_and(|held| held.number == pinned.number && held != pinned) {
            let number = pinned.number;
            return Err(Error::Refused(format!(
                "the node's block {number} is not the one indexed; let the index catch up first"
            )));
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
        let (totals, settings, ladder) =
            (collection.totals, &collection.settings, verification.snapshot.deployment().ladder);
        let v = &mut verification;
        v.total("totalSupply", Some(U256::from(totals.supply)), I::totalSupplyCall)?;
        v.total("totalMinted", Some(U256::from(totals.minted)), I::totalMintedCall)?;
        v.total("blackShapeCount", Some(U256::from(totals.black)), I::blackShapeCountCall)?;
        v.total("redeemableBacking", Some(ladder.units_to_wei(totals.redeemable_units)), I::redeemableBackingCall)?;
        v.total("burnedBacking", Some(ladder.units_to_wei(totals.burned_units)), I::burnedBackingCall)?;
        v.total("pendingFees", Some(totals.pending_fees), I::pendingFeesCall)?;
        v.total("admin", Some(settings.admin), I::adminCall)?;
        v.total("ownerAddress", Some(totals.owner.unwrap_or_default()), I::ownerCall)?;
        v.total("ownerTokenId", totals.owner_token.map(U256::from), I::ownerTokenCall)?;
        v.total("mintFee", settings.mint_fee, I::mintFeeCall)?;
        v.total("feeRecipient", settings.fee_recipient, I::feeRecipientCall)?;
        v.total("renderer", settings.renderer, I::rendererCall)?;
        v.total("collection", Some(settings.collection.unwrap_or_default()), I::collectionCall)?;
        v.total("presentationLocked", Some(settings.presentation_locked), I::presentationLockedCall)?;
        Ok(verification)
    }

    /// Compares the next page of tokens, and says whether more remain.
    pub fn step(&mut self) -> Result<bool> {
        let page = self.snapshot.list(&TOKEN, &self.query)?;
        let has_next = page.has_next(&mut self.snapshot)?;
        self.query.after = page.end_cursor();
        let rows: Vec<(u64, &Row)> = page.rows.iter().map(|row| (number(&row.get("id")), row)).collect();
        let end = if has_next { rows.last().map_or(0, |(id, _)| id + 1) } else { self.ids };
        let mut present = rows.iter().map(|(id, _)| *id).peekable();
        for id in (self.ids_done..end).filter(|id| present.next_if_eq(id).is_none()) {
            self.compare(Some(id), "id", "no row", "a token");
        }
        self.ids_done = end;

        // Dead tokens are asked about too: one that the index wrongly holds dead would otherwise go unnamed.
        let holders = self.ask(rows.iter().map(|(id, _)| I::ownerOfCall { tokenId: U256::from(*id) }))?;
        let mut live = Vec::new();
        for ((id, row), holder) in rows.into_iter().zip(holders) {
            self.compare(Some(id), "live", row.get("live"), holder.is_some());
            if let Some(holder) = holder {
                self.compare(Some(id), "owner", plain(&row.get("owner")), format!("{holder:#x}"));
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

    fn compare_states(&mut self, live: &[(u64, &Row)]) -> Result<()> {
        let words = || live.iter().map(|(id, _)| U256::from(*id));
        let states = self.ask(words().map(|id| I::shapeStateCall { tokenId: id }))?;
        let depths = self.ask(words().map(|id| I::composeDepthCall { survivorId: id }))?;
        let mut tokens = Vec::new();
        for (((id, row), state), depth) in live.iter().zip(states).zip(depths) {
            let state =
                state.ok_or_else(|| self.provider.fault(Cause::Garbled(format!("no state for live token {id}"))))?;
            for (field, contract) in [
                ("seed", state.seed.to_string()),
                ("denomIndex", state.denominationIndex.to_string()),
                ("backingWei", state.redeemableValueWei.to_string()),
                ("originCount", state.originCount.to_string()),
                ("inkGene", state.inkGene.to_string()),
                ("isBlack", state.isBlack.to_string()),
                ("modules", if state.modules.is_empty() { "null".into() } else { state.modules.to_string() }),
                ("composeDepth", depth.unwrap_or_default().to_string()),
            ] {
                self.compare(Some(*id), field, plain(&row.get(field)), contract);
            }
            match row.token() {
                Ok(token) => tokens.push(token),
                Err(error) => self.compare(Some(*id), "row", error, "a valid Shape"),
            }
        }
        self.compare_origins(&tokens)?;
        self.compare_records(&tokens)
    }

    fn compare_origins(&mut self, tokens: &[TokenState]) -> Result<()> {
        let origins = self.ask(tokens.iter().map(|token| I::splitOriginOfCall { childId: U256::from(token.id) }))?;
        for (token, contract) in tokens.iter().zip(origins) {
            let index = self.snapshot.split_origin(token).map(|origin| {
                let (origin, split) = origin.zip(token.birth.split)?;
                let Token { id, shape } = origin.parent;
                let denominations = [split.parent_denomination, origin.origin_denomination].map(|rung| rung.index());
                let modules = Bytes::from(shape.effective_modules().to_bytes());
                Some((id.0, shape.seed, denominations, shape.gene.index(), modules, U256::from(origin.child_index)))
            });
            let contract = contract.map(|o| {
                (
                    o.parentId,
                    o.parentSeed,
                    [o.parentDenomIndex, o.originDenomIndex],
                    o.parentInkGene,
                    o.parentModules,
                    o.childIndex,
                )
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
        let calls = records.iter().map(|(token, depth, _)| I::composeRecordAtCall {
            survivorId: U256::from(token.id),
            depth: U256::from(*depth),
        });
        for ((token, depth, index), view) in records.iter().zip(self.ask(calls)?) {
            let contract = view.and_then(|view| read_record(token, &view));
            self.compare(
                Some(token.id),
                &format!("composeRecords[{depth}]"),
                format!("{:?}", Some(index)),
                format!("{contract:?}"),
            );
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

    fn compare(&mut self, token: Option<u64>, field: &str, index: impl Display, contract: impl Display) {
        let (index, contract) = (index.to_string(), contract.to_string());
        if index != contract {
            self.differences.push(Difference {
                token: token.map(|id| id.to_string()),
                field: field.into(),
                index,
                contract,
            });
        }
    }

    /// `None` for each call that reverts. Any other refusal is the node's failure, not a difference.
    fn ask<C: SolCall>(&self, calls: impl IntoIterator<Item = C>) -> Result<Vec<Option<C::Return>>> {
        let (to, block) = (self.snapshot.deployment().address, format!("{:#x}", self.block));
        let calls: Vec<Json> = calls
            .into_iter()
            .map(|call| json!([{ "to": to, "data": Bytes::from(call.abi_encode()) }, block]))
            .collect();
        let answers = self.runtime.block_on(self.provider.batch::<Bytes>("eth_call", &calls))?;
        let read = |answer: Result<Option<Bytes>, Fault>| match answer {
            Ok(data) => Ok(data.and_then(|data| C::abi_decode_returns_validate(&data).ok())),
            Err(Fault { cause: Cause::Refused(_, error), .. })
                if error.code == 3 || error.message.contains("revert") =>
            {
                Ok(None)
            }
            Err(fault) => {
                Err(Error::Refused(format!("{fault}; verify needs a node that has the state of block {}", self.block)))
            }
        };
        answers.into_iter().map(read).collect()
    }
}

fn read_record(token: &TokenState, view: &I::ComposeRecordView) -> Option<ComposeRecord> {
    let input = |input: &I::ComposeInputView| {
        let shape =
            Shape::from_abi(input.seed, input.denominationIndex, input.originCount, input.inkGene, &input.modules);
        Some(Token::new(input.id, shape.ok()?))
    };
    let (denomination, origins, gene) =
        (view.survivorDenominationIndex, view.survivorOriginCount, view.survivorInkGene);
    Some(ComposeRecord {
        survivor: Shape::from_abi(token.shape.seed, denomination, origins, gene, &view.survivorModules).ok()?,
        inputs: view.inputs.iter().map(input).collect::<Option<_>>()?,
        owner_token_from: TokenId::from_word(view.ownerTokenFrom),
    })
}

/// Damage is a difference to list. Other failures end the comparison.
fn readable(value: Result<impl fmt::Debug>) -> Result<String> {
    match value {
        Err(Error::Refused(damage)) => Ok(damage),
        value => Ok(format!("{:?}", value?)),
    }
}

fn plain(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), String::from)
}

fn number(json: &Json) -> u64 {
    plain(json).parse().unwrap_or(u64::MAX - 1)
}
