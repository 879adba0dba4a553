//! Where a Shape is and whose it is, and what an account has in all.

use super::tables::{account, held_shape};
use crate::{
    Result,
    shapes::TokenState,
    store::{FromRow, List, ListQuery, MAX_LIMIT, Row, Snapshot, named_kinds},
};
use alloy_primitives::Address;
use shapes_protocol::TokenId;
use std::{collections::HashMap, slice};

named_kinds! {
    /// Why a custodian holds a Shape, and who its beneficiary is.
    CustodyKind {
        /// The pack's owner.
        Pack = "pack",
        /// The claimant of a pack that was unsealed.
        Claim = "claim",
        /// The seller, until the auction is settled with a winner, and then the winner.
        Lot = "lot",
        /// The bidder.
        Bid = "bid",
        /// The seller, to whom the winner's cards are owed.
        Proceeds = "proceeds",
        /// Nobody. It was sent in unasked, and can never leave.
        Stranded = "stranded",
    }
}

/// A Shape that a custodian holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Custody {
    /// The Shape.
    pub token: TokenId,
    /// Why it is held.
    pub kind: CustodyKind,
    /// The custodian.
    pub contract: Address,
    /// Its pack or auction.
    pub holding: Option<u64>,
    /// Whom it is held for.
    pub beneficiary: Option<Address>,
    /// Its backing.
    pub backing_units: u64,
    /// The beneficiary can fetch it now, by a claim or a withdrawal.
    pub is_collectable: bool,
}

impl Custody {
    fn stranded(token: &TokenState) -> Self {
        Self {
            token: token.id,
            kind: CustodyKind::Stranded,
            contract: token.holder,
            holding: None,
            beneficiary: None,
            backing_units: token.shape.backing_units().into(),
            is_collectable: false,
        }
    }
}

impl FromRow for Custody {
    const LIST: &'static List = &held_shape::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            token: row.get(held_shape::ID)?,
            kind: row.get(held_shape::KIND)?,
            contract: row.get(held_shape::CONTRACT)?,
            holding: row.get(held_shape::HOLDING)?,
            beneficiary: row.get(held_shape::BENEFICIARY)?,
            backing_units: row.get(held_shape::BACKING_UNITS)?,
            is_collectable: row.get(held_shape::IS_COLLECTABLE)?,
        })
    }
}

/// All that is an account's, wherever it is. Amounts are backing, and the parts add up to the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Account {
    /// The account.
    pub address: Address,
    /// How many Shapes in all.
    pub token_count: u32,
    /// Their backing.
    pub backing_units: u64,
    /// What it holds itself.
    pub direct_units: u64,
    /// What is in its packs.
    pub pack_units: u64,
    /// What is left in packs that were unsealed for it.
    pub claim_units: u64,
    /// Its cards in escrow, leading or outbid.
    pub bid_units: u64,
    /// The Shapes, and the packs' contents, that it has listed or won.
    pub lot_units: u64,
    /// The winning cards of its settled auctions.
    pub proceeds_units: u64,
}

impl FromRow for Account {
    const LIST: &'static List = &account::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            address: row.get(account::ID)?,
            token_count: row.get(account::TOKEN_COUNT)?,
            backing_units: row.get(account::BACKING_UNITS)?,
            direct_units: row.get(account::DIRECT_UNITS)?,
            pack_units: row.get(account::PACK_UNITS)?,
            claim_units: row.get(account::CLAIM_UNITS)?,
            bid_units: row.get(account::BID_UNITS)?,
            lot_units: row.get(account::LOT_UNITS)?,
            proceeds_units: row.get(account::PROCEEDS_UNITS)?,
        })
    }
}

impl Snapshot {
    /// Why a followed custodian holds a token that was read at this block, if one does.
    pub fn custody(&mut self, token: &TokenState, block: Option<u64>) -> Result<Option<Custody>> {
        Ok(self.custody_of_each(slice::from_ref(token), block)?.remove(&token.id))
    }

    /// The custody of those of these tokens that a followed custodian holds.
    pub fn custody_of_each(&mut self, tokens: &[TokenState], block: Option<u64>) -> Result<HashMap<TokenId, Custody>> {
        let mut found = HashMap::new();
        if !tokens.iter().any(|token| token.live) {
            return Ok(found);
        }
        for contract in self.custodians()?.iter().map(|it| it.custodian.address) {
            let held: Vec<_> = tokens.iter().filter(|token| token.live && token.holder == contract).collect();
            // Only a Shape that was sent to the address before the contract's first block has no row to replace this.
            found.extend(held.iter().map(|token| (token.id, Custody::stranded(token))));
            for part in held.chunks(MAX_LIMIT) {
                let ids = held_shape::ID.is_among(part.iter().map(|token| token.id));
                let filter = ids.and(held_shape::CONTRACT.is(contract));
                let query = ListQuery { filter, block, limit: Some(MAX_LIMIT), ..ListQuery::default() };
                found.extend(self.list::<Custody>(&query)?.rows.into_iter().map(|custody| (custody.token, custody)));
            }
        }
        Ok(found)
    }
}
