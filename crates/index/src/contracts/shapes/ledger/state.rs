//! What the ledger knows.

use crate::{OrderKey, shapes::TokenState};
use alloy_primitives::{Address, B256, Bytes, U256};
use serde::{Deserialize, Serialize};
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, TokenId, art::MetadataText};
use std::collections::BTreeMap;

/// The id of a token that has been issued. Ids count up from 0, so it needs a quarter of a [`TokenId`]'s memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct IssuedId(pub(crate) u64);

impl IssuedId {
    /// For an id that is known to have been issued.
    pub(crate) fn of(id: impl Into<TokenId>) -> Self {
        Self(id.into().0.saturating_to())
    }
}

impl From<IssuedId> for TokenId {
    fn from(id: IssuedId) -> Self {
        id.0.into()
    }
}

/// As much of a [`TokenState`] as later operations depend on. It is kept small, since many are cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LedgerToken {
    pub(crate) id: IssuedId,
    pub(crate) shape: Shape,
    pub(crate) holder: Address,
    pub(crate) live: bool,
    /// How many records its stack has.
    pub(crate) depth: u32,
    pub(crate) mint_denomination: Denomination,
    /// For a split child, the denomination at the top of its line of splits.
    pub(crate) origin_denomination: Option<Denomination>,
    /// The newest record on its stack.
    pub(crate) record: Option<OrderKey>,
    /// The block in which it last changed.
    pub(crate) since: u64,
}

impl LedgerToken {
    /// The token as the rules take it.
    pub(crate) fn token(&self) -> Token {
        Token::new(self.id, self.shape)
    }
}

impl From<TokenState> for LedgerToken {
    fn from(TokenState { id, shape, holder, live, depth, birth, record, since }: TokenState) -> Self {
        Self {
            id: IssuedId::of(id),
            shape,
            holder,
            live,
            depth,
            mint_denomination: birth.denomination,
            origin_denomination: birth.split.map(|split| split.origin_denomination),
            record,
            since,
        }
    }
}

/// The mint or split that issued an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Birth {
    /// The token's first denomination.
    pub denomination: Denomination,
    /// The block's number.
    pub block: u64,
    /// The block's time.
    pub timestamp: u64,
    /// The transaction.
    pub tx_hash: B256,
    /// Set for a split child.
    pub split: Option<SplitBirth>,
}

/// A split child's origin. The parent never changes again, so its own row holds the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SplitBirth {
    /// The parent's id.
    pub parent: TokenId,
    /// The parent's denomination.
    pub parent_denomination: Denomination,
    /// The denomination at the top of this line of splits.
    pub origin_denomination: Denomination,
    /// The child's place among the outputs.
    pub child_index: u32,
}

/// A compose record, keyed by the order key of its `Composed` log. It never changes: a decompose only moves the top.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StackedRecord {
    pub(crate) below: Option<OrderKey>,
    pub(crate) record: ComposeRecord,
}

impl StackedRecord {
    /// Its size in memory, counted in inputs.
    pub(crate) fn weight(&self) -> usize {
        2 + self.record.inputs.len()
    }
}

/// The collection's figures at the end of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Live tokens.
    pub supply: u64,
    /// Ids issued.
    pub minted: u64,
    /// Live Black Shapes.
    pub black: u64,
    /// Backing that holders can redeem.
    pub redeemable_units: u64,
    /// Backing that was burned.
    pub burned_units: u64,
    /// Fees not yet withdrawn, in wei.
    pub pending_fees: U256,
    /// The owner token, until it is gone.
    pub owner_token: Option<TokenId>,
    /// The owner token's holder.
    pub owner: Option<Address>,
    /// The block of the last `OwnerTokenMoved`.
    pub owner_token_moved_at: u64,
    /// Lineage edges so far.
    pub(crate) edges: u64,
}

/// What the admin and the artist have set. `None` means that no event has said.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is named after the contract's getter")]
pub struct Settings {
    pub admin: Address,
    pub artist: Address,
    pub mint_fee: Option<U256>,
    pub fee_recipient: Option<Address>,
    pub renderer: Option<Address>,
    pub collection: Option<Address>,
    pub presentation_locked: bool,
    pub positions: Option<Address>,
    pub positions_locked: bool,
    pub market: Option<Address>,
    pub market_locked: bool,
    pub artist_release_hash: Option<B256>,
    pub artist_signature: Option<Bytes>,
    /// The fee that mints have been seen to pay, against which later mints are checked.
    pub(crate) charged_fee: Option<U256>,
    /// Pending fees by former recipient. All other pending fees are the present recipient's.
    pub(crate) owed_to_former_recipients: BTreeMap<Address, U256>,
}

impl Settings {
    /// The mint fee, as announced or as mints have shown it.
    pub fn known_fee(&self) -> Option<U256> {
        self.mint_fee.or(self.charged_fee)
    }
}

pub(crate) struct TextChange {
    pub(crate) order_key: OrderKey,
    pub(crate) collection: Address,
    pub(crate) text: MetadataText,
}
