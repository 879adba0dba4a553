//! What the ledger knows.

use alloy_primitives::{Address, B256, Bytes, U256};
use serde::{Deserialize, Serialize};
use shapes_protocol::{ComposeRecord, Denomination, Shape, Token, art::MetadataText};
use std::collections::BTreeMap;

/// One token, live or dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenState<B = Birth> {
    /// Its id.
    pub id: u64,
    /// Its state, or its last if it is dead.
    pub shape: Shape,
    /// Its holder, or its last.
    pub holder: Address,
    /// Whether anyone holds it.
    pub live: bool,
    /// Records on its stack.
    pub depth: u32,
    /// How its id was issued.
    pub birth: B,
    /// The key of the newest record on its stack.
    pub(crate) record: Option<u64>,
    /// The block in which it last changed.
    pub(crate) since: u64,
}

impl<B> TokenState<B> {
    /// As the rules take it.
    pub fn token(&self) -> Token {
        Token::new(self.id, self.shape)
    }
}

/// A token as the ledger needs it, which is far smaller.
pub(crate) type Standing = TokenState<Descent>;

impl From<TokenState> for Standing {
    fn from(TokenState { id, shape, holder, live, depth, birth, record, since }: TokenState) -> Self {
        Self { id, shape, holder, live, depth, birth: birth.into(), record, since }
    }
}

/// The part of a birth on which later operations depend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Descent {
    pub(crate) denomination: Denomination,
    pub(crate) split_origin: Option<Denomination>,
}

impl From<Birth> for Descent {
    fn from(birth: Birth) -> Self {
        Self { denomination: birth.denomination, split_origin: birth.split.map(|split| split.origin_denomination) }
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
    pub parent: u64,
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
    pub(crate) below: Option<u64>,
    pub(crate) record: ComposeRecord,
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
    pub owner_token: Option<u64>,
    /// Its holder.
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
    /// The rest of the pending fees are the present recipient's.
    pub(crate) owed_to_former_recipients: BTreeMap<Address, U256>,
}

impl Settings {
    /// The mint fee, as announced or as mints have shown it.
    pub fn known_fee(&self) -> Option<U256> {
        self.mint_fee.or(self.charged_fee)
    }
}

pub(crate) struct TextChange {
    pub(crate) order_key: u64,
    pub(crate) collection: Address,
    pub(crate) text: MetadataText,
}
