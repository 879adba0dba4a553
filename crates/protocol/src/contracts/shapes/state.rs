//! The contract's storage, beside the slots of `frame` and `erc721`. The layout is our own, not Solidity's.

use super::Frame;
use crate::{
    ComposeRecord, Denomination, Shape, SplitOrigin, Token, TokenId,
    contracts::{failure::Result, storage::Slot},
};
use alloc::vec::Vec;
use alloy_primitives::{Address, B256, U256};

pub(super) const TOTAL_MINTED: Slot<U256> = Slot::at(1);
pub(super) const TOTAL_SUPPLY: Slot<U256> = Slot::at(2);
pub(super) const BLACK_COUNT: Slot<U256> = Slot::at(3);
pub(super) const REDEEMABLE_BACKING: Slot<U256> = Slot::at(4);
pub(super) const BURNED_BACKING: Slot<U256> = Slot::at(5);
pub(super) const PENDING_FEES: Slot<U256> = Slot::at(6);
const OWNER_TOKEN: Slot<U256> = Slot::at(7);

pub(super) const ADMIN: Slot<Address> = Slot::at(8);
pub(super) const MINT_FEE: Slot<U256> = Slot::at(9);
pub(super) const FEE_RECIPIENT: Slot<Address> = Slot::at(10);
pub(super) const MINT_START: Slot<u64> = Slot::at(11);
pub(super) const RENDERER: Slot<Address> = Slot::at(12);
pub(super) const COLLECTION: Slot<Address> = Slot::at(13);
pub(super) const PRESENTATION_LOCKED: Slot<bool> = Slot::at(14);
pub(super) const ARTIST: Slot<Address> = Slot::at(15);
pub(super) const RELEASE_HASH: Slot<B256> = Slot::at(16);
pub(super) const ARTIST_SIGNATURE: Slot<Vec<u8>> = Slot::at(17);

// Mappings.
pub(super) const POINTER_TARGET: Slot<Address> = Slot::at(18);
pub(super) const POINTER_LOCKED: Slot<bool> = Slot::at(19);
pub(super) const FEES_OWED: Slot<U256> = Slot::at(20);
/// The seed, then the packed traits. A dead token's stay put, which is all that a record or a split origin needs.
const SHAPE: Slot<B256> = Slot::at(25);
const STACK_DEPTH: Slot<u64> = Slot::at(26);
/// By survivor and depth: the survivor's traits, the owner token's id, the number of inputs, then their ids.
const RECORD: Slot<B256> = Slot::at(27);
/// The parent's id, the child's index, the origin denomination and a 1, as the four limbs of a word.
const SPLIT_ORIGIN: Slot<U256> = Slot::at(28);

// The bytes of a Shape's packed traits.
const DENOMINATION_AT: usize = 0;
const ORIGINS_AT: usize = 1;
const GENE_AT: usize = 5;
const FLAGS_AT: usize = 6;
const MODULES_AT: usize = 7;

const HAS_MODULES: u8 = 1;
const IS_BLACK: u8 = 2;
/// This flag keeps the word from being zero, so that every Shape costs the same to store.
const ALWAYS_SET: u8 = 4;

fn pack_traits(shape: &Shape) -> B256 {
    let mut word = B256::ZERO;
    word[DENOMINATION_AT] = shape.denomination.index();
    word[ORIGINS_AT..GENE_AT].copy_from_slice(&shape.origin_count.to_be_bytes());
    word[GENE_AT] = shape.gene.index();
    word[FLAGS_AT] = ALWAYS_SET;
    if shape.is_black {
        word[FLAGS_AT] |= IS_BLACK;
    }
    if shape.modules.is_some() {
        word[FLAGS_AT] |= HAS_MODULES;
    }
    let modules = shape.stored_bytes();
    word[MODULES_AT..][..modules.len()].copy_from_slice(&modules);
    word
}

fn unpack_traits(seed: B256, word: B256) -> Result<Shape> {
    let denomination = word[DENOMINATION_AT];
    let flags = word[FLAGS_AT];
    let cells = if flags & HAS_MODULES == 0 { 0 } else { Denomination::from_index(denomination)?.cells() };
    let origins = u32::from_be_bytes(core::array::from_fn(|byte| word[ORIGINS_AT + byte]));
    let shape = Shape::from_abi(seed, denomination, origins, word[GENE_AT], &word[MODULES_AT..][..cells])?;
    Ok(Shape { is_black: flags & IS_BLACK != 0, ..shape })
}

impl Frame<'_> {
    /// The last state of an issued id, live or not.
    pub(super) fn load_token(&mut self, id: TokenId) -> Result<Token> {
        let slot = SHAPE.entry(id.0);
        let seed = slot.get(self.host)?;
        let traits = slot.field(1).get(self.host)?;
        Ok(Token { id, shape: unpack_traits(seed, traits)? })
    }

    pub(super) fn store_token(&mut self, token: &Token) -> Result<()> {
        let slot = SHAPE.entry(token.id.0);
        slot.set(self.host, token.shape.seed)?;
        Ok(slot.field(1).set(self.host, pack_traits(&token.shape))?)
    }

    /// Frees a token that nothing can refer to again.
    pub(super) fn erase_token(&mut self, id: TokenId) -> Result<()> {
        let slot = SHAPE.entry(id.0);
        slot.set(self.host, B256::ZERO)?;
        Ok(slot.field(1).set(self.host, B256::ZERO)?)
    }

    pub(super) fn owner_token(&mut self) -> Result<Option<TokenId>> {
        // The id is stored plus one, so that "no token" wraps to an empty word.
        Ok(TokenId::from_word(OWNER_TOKEN.get(self.host)?.wrapping_sub(U256::ONE)))
    }

    pub(super) fn set_owner_token(&mut self, id: Option<TokenId>) -> Result<()> {
        Ok(OWNER_TOKEN.set(self.host, TokenId::to_word(id).wrapping_add(U256::ONE))?)
    }

    pub(super) fn stack_depth(&mut self, id: TokenId) -> Result<u64> {
        Ok(STACK_DEPTH.entry(id.0).get(self.host)?)
    }

    pub(super) fn push_record(&mut self, id: TokenId, record: &ComposeRecord) -> Result<()> {
        let depth = self.stack_depth(id)?;
        STACK_DEPTH.entry(id.0).set(self.host, depth.saturating_add(1))?;
        let slot = RECORD.entry(id.0).entry(depth);
        slot.set(self.host, pack_traits(&record.survivor))?;
        slot.field(1).set(self.host, TokenId::to_word(record.owner_token_from))?;
        slot.field(2).set(self.host, record.inputs.len() as u64)?;
        for (offset, input) in (3..).zip(&record.inputs) {
            slot.field(offset).set(self.host, input.id.0)?;
        }
        Ok(())
    }

    pub(super) fn load_record(&mut self, id: TokenId, depth: u64) -> Result<ComposeRecord> {
        let slot = RECORD.entry(id.0).entry(depth);
        let survivor = unpack_traits(SHAPE.entry(id.0).get(self.host)?, slot.get(self.host)?)?;
        let owner_token_from = TokenId::from_word(slot.field(1).get(self.host)?);
        let count: u64 = slot.field(2).get(self.host)?;
        let mut inputs = Vec::new();
        for position in 0..count {
            let input = TokenId(slot.field(3 + position).get(self.host)?);
            inputs.push(self.load_token(input)?);
        }
        Ok(ComposeRecord { survivor, inputs, owner_token_from })
    }

    pub(super) fn newest_record(&mut self, id: TokenId) -> Result<Option<ComposeRecord>> {
        let Some(newest) = self.stack_depth(id)?.checked_sub(1) else { return Ok(None) };
        Ok(Some(self.load_record(id, newest)?))
    }

    pub(super) fn drop_newest_record(&mut self, id: TokenId) -> Result<()> {
        let depth = self.stack_depth(id)?;
        Ok(STACK_DEPTH.entry(id.0).set(self.host, depth.saturating_sub(1))?)
    }

    pub(super) fn split_origin(&mut self, id: TokenId) -> Result<Option<SplitOrigin>> {
        let [parent, index, denomination, present] = SPLIT_ORIGIN.entry(id.0).get(self.host)?.into_limbs();
        if present == 0 {
            return Ok(None);
        }
        Ok(Some(SplitOrigin {
            parent: self.load_token(parent.into())?,
            origin_denomination: Denomination::from_index(u8::try_from(denomination).unwrap_or(u8::MAX))?,
            child_index: u32::try_from(index).unwrap_or(u32::MAX),
        }))
    }

    pub(super) fn store_split_origin(&mut self, id: TokenId, origin: &SplitOrigin) -> Result<()> {
        let limbs = [
            origin.parent.id.0.saturating_to(),
            origin.child_index.into(),
            origin.origin_denomination.index().into(),
            1,
        ];
        Ok(SPLIT_ORIGIN.entry(id.0).set(self.host, U256::from_limbs(limbs))?)
    }
}
