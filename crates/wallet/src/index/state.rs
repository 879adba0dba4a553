//! The contract's state at one block, as an index has it. It stands in for a node that has pruned that block.

use super::{Index, IndexFailure};
use crate::{Client, Error, Result, ShapeDetails};
use alloy_primitives::{Address, B256, Bytes, U256};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value as Json, json};
use shapes_plan::Wallet;
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, TokenId, abi::IShapes::splitOriginOfReturn};

const TOTALS: &str = "query($block: BigInt) { found: collection(block: $block) { totalMinted ownerTokenId market } }";
const TOKENS: &str = "query($block: BigInt, $where: tokenFilter, $after: String) {
  page: tokens(block: $block, where: $where, limit: 1000, after: $after) {
    items { id seed denomIndex originCount inkGene modules isBlack owner } pageInfo { endCursor hasNextPage } } }";
/// An answer may hold only so many inputs, and one record can have a hundred.
const STACKS: &str = "query($block: BigInt, $ids: [BigInt], $after: String) {
  page: tokens(block: $block, where: {id_in: $ids, composeDepth_gt: 0}, limit: 25, after: $after) {
    items { id seed composeRecords {
      survivorDenominationIndex survivorOriginCount survivorInkGene survivorModules ownerTokenFrom
      inputs { id seed denomIndex: denominationIndex originCount inkGene modules } } }
    pageInfo { endCursor hasNextPage } } }";
const ORIGIN: &str = "query($block: BigInt, $id: BigInt!) { found: token(id: $id, block: $block) { splitOrigin {
  parentSeed parentId parentDenomIndex originDenomIndex parentInkGene parentModules childIndex } } }";
pub(super) const IDS_PER_QUERY: usize = 1_000;

/// An index that is known to be of the node's chain and contract, read at one block.
#[derive(Clone, Copy)]
pub struct IndexedState<'a> {
    index: &'a Index,
    pub(super) client: &'a Client,
    pub(crate) block: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals {
    total_minted: U256,
    owner_token_id: Option<U256>,
    pub(super) market: Option<Address>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TokenRow {
    id: U256,
    seed: B256,
    denom_index: u8,
    origin_count: u32,
    ink_gene: u8,
    modules: Option<Bytes>,
    #[serde(default)]
    is_black: bool,
    #[serde(default)]
    owner: Address,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StackRow {
    id: U256,
    seed: B256,
    compose_records: Vec<RecordRow>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RecordRow {
    survivor_denomination_index: u8,
    survivor_origin_count: u32,
    survivor_ink_gene: u8,
    survivor_modules: Bytes,
    owner_token_from: Option<U256>,
    inputs: Vec<TokenRow>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OriginRow {
    parent_seed: B256,
    parent_id: U256,
    parent_denom_index: u8,
    origin_denom_index: u8,
    parent_ink_gene: u8,
    parent_modules: Bytes,
    child_index: u64,
}

/// The error for an answer that lacks something, or that the rules cannot lead to.
pub(super) const UNUSABLE: Error = Error::Index(IndexFailure::NoList);

pub(super) fn parse<T: DeserializeOwned>(json: &Json) -> Result<T> {
    T::deserialize(json).or(Err(UNUSABLE))
}

pub(super) fn ids_json(ids: &[TokenId]) -> Json {
    ids.iter().map(TokenId::to_string).collect()
}

impl TokenRow {
    fn token(&self) -> Result<Token> {
        let modules = self.modules.clone().unwrap_or_default();
        let shape = Shape::from_abi(self.seed, self.denom_index, self.origin_count, self.ink_gene, &modules);
        Ok(Token::new(TokenId(self.id), Shape { is_black: self.is_black, ..shape.or(Err(UNUSABLE))? }))
    }
}

impl RecordRow {
    fn record(&self, seed: B256) -> Result<ComposeRecord> {
        let Self { survivor_denomination_index: rung, survivor_origin_count: origins, .. } = *self;
        let survivor = Shape::from_abi(seed, rung, origins, self.survivor_ink_gene, &self.survivor_modules);
        Ok(ComposeRecord {
            survivor: survivor.or(Err(UNUSABLE))?,
            inputs: self.inputs.iter().map(TokenRow::token).collect::<Result<_>>()?,
            owner_token_from: self.owner_token_from.map(TokenId),
        })
    }
}

impl<'a> IndexedState<'a> {
    /// The index at this block, which it must have reached.
    pub fn at(index: &'a Index, client: &'a Client, block: u64) -> Result<Self> {
        match Self::up_to(index, client, block)? {
            Self { block: position, .. } if position < block => Err(IndexFailure::Behind { position, block }.into()),
            state => Ok(state),
        }
    }

    /// The index at this block, or at its newest if it is behind.
    pub(crate) fn up_to(index: &'a Index, client: &'a Client, block: u64) -> Result<Self> {
        let position = index.position_on_chain_of(client, block)?;
        Ok(Self { index, client, block: block.min(position) })
    }

    /// The answer to a query with a `$block`, whose one field is named `found`.
    pub(super) fn one<T: DeserializeOwned>(&self, query: &str, mut variables: Json) -> Result<T> {
        variables["block"] = self.block.into();
        parse(&self.index.ask(query, variables)?["found"])
    }

    /// Every item of a list with a `$block`.
    pub(super) fn all<T: DeserializeOwned>(&self, query: &str, mut variables: Json) -> Result<Vec<T>> {
        variables["block"] = self.block.into();
        self.index.items(query, variables)?.iter().map(parse).collect()
    }

    pub(super) fn units(&self, wei: U256) -> u64 {
        (wei / self.client.ladder.unit()).saturating_to()
    }

    pub(super) fn totals(&self) -> Result<Totals> {
        self.one(TOTALS, json!({}))
    }

    /// How many ids had been issued.
    pub fn issued(&self) -> Result<u64> {
        Ok(self.totals()?.total_minted.saturating_to())
    }

    /// All that an account held.
    pub fn holdings(&self, account: Address) -> Result<Wallet> {
        self.wallet_with(&self.all(TOKENS, json!({ "where": { "owner": account, "live": true } }))?)
    }

    /// One Shape, if it was live.
    pub fn details(&self, id: TokenId) -> Result<Option<ShapeDetails>> {
        let rows: Vec<TokenRow> = self.all(TOKENS, json!({ "where": { "id": id.to_string(), "live": true } }))?;
        let Some(holder) = rows.first().map(|row| row.owner) else { return Ok(None) };
        Ok(Some(ShapeDetails { holder, wallet: self.wallet_with(&rows)?, ancestry: self.ancestry(id)? }))
    }

    fn ancestry(&self, mut id: TokenId) -> Result<Vec<splitOriginOfReturn>> {
        let mut ancestry = Vec::new();
        loop {
            let token: Json = self.one(ORIGIN, json!({ "id": id.to_string() }))?;
            let Some(origin) = parse::<Option<OriginRow>>(&token["splitOrigin"])? else { return Ok(ancestry) };
            id = Some(TokenId(origin.parent_id)).filter(|parent| *parent < id).ok_or(UNUSABLE)?;
            ancestry.push(splitOriginOfReturn {
                parentSeed: origin.parent_seed,
                parentId: origin.parent_id,
                parentDenomIndex: origin.parent_denom_index,
                originDenomIndex: origin.origin_denom_index,
                parentInkGene: origin.parent_ink_gene,
                parentModules: origin.parent_modules,
                childIndex: U256::from(origin.child_index),
            });
        }
    }

    fn wallet_with(&self, rows: &[TokenRow]) -> Result<Wallet> {
        let Totals { total_minted, owner_token_id, .. } = self.totals()?;
        let mut wallet = Wallet::new(self.client.ladder, owner_token_id.map(TokenId), TokenId(total_minted));
        let mut unread: Vec<Token> = rows.iter().map(TokenRow::token).collect::<Result<_>>()?;
        wallet.shapes.extend(unread.iter().map(|token| (token.id, token.shape)));
        while !unread.is_empty() {
            unread.retain(|token| token.shape.denomination > Denomination::MIN);
            let stacks = self.stacks(&unread.drain(..).map(|token| token.id).collect::<Vec<_>>())?;
            for (id, stack) in stacks {
                unread.extend(stack.iter().flat_map(|record| &record.inputs));
                // A Shape lies in one record at most, so a second visit would go round for ever.
                if wallet.stacks.insert(id, stack).is_some() {
                    return Err(UNUSABLE);
                }
            }
        }
        Ok(wallet)
    }

    /// The records, oldest first, of those of these Shapes that have any. They need not be live.
    pub(super) fn stacks(&self, ids: &[TokenId]) -> Result<Vec<(TokenId, Vec<ComposeRecord>)>> {
        let mut stacks = Vec::new();
        for ids in ids.chunks(IDS_PER_QUERY) {
            for StackRow { id, seed, compose_records } in self.all(STACKS, json!({ "ids": ids_json(ids) }))? {
                let records = compose_records.iter().map(|row| row.record(seed));
                stacks.push((TokenId(id), records.collect::<Result<_>>()?));
            }
        }
        Ok(stacks)
    }
}
