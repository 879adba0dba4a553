//! The lists' rows as Rust types.

use super::{
    Birth, SplitBirth,
    tables::{activity, edge, holder, token},
};
use crate::{
    Error, OrderKey, Result,
    custody::CustodianKind,
    store::{FromRow, List, Row, named_kinds},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::{Shape, Token, TokenId};

/// One token, live or dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenState {
    /// Its id.
    pub id: TokenId,
    /// Its state, or its last if it is dead.
    pub shape: Shape,
    /// Its holder, or its last.
    pub holder: Address,
    /// Whether anyone holds it.
    pub live: bool,
    /// How many records its stack has.
    pub depth: u32,
    /// How its id was issued.
    pub birth: Birth,
    /// The newest record on its stack.
    pub(super) record: Option<OrderKey>,
    /// The block in which it last changed.
    pub(super) since: u64,
}

impl TokenState {
    /// The token as the rules take it.
    pub fn token(&self) -> Token {
        Token::new(self.id, self.shape)
    }
}

impl FromRow for TokenState {
    const LIST: &'static List = &token::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        let shape = Shape::from_abi(
            row.get(token::SEED)?,
            row.get(token::DENOMINATION)?.index(),
            row.get(token::ORIGIN_COUNT)?,
            row.get(token::GENE)?.index(),
            &row.get(token::MODULES)?.unwrap_or_default(),
        );
        Ok(Self {
            id: row.get(token::ID)?,
            shape: Shape { is_black: row.get(token::IS_BLACK)?, ..shape.map_err(Error::damaged)? },
            holder: row.get(token::HOLDER)?,
            live: row.get(token::LIVE)?,
            depth: row.get(token::COMPOSE_DEPTH)?,
            record: row.get(token::RECORD)?,
            since: row.get(token::SINCE)?,
            birth: Birth {
                denomination: row.get(token::MINT_DENOMINATION)?,
                block: row.get(token::MINT_BLOCK)?,
                timestamp: row.get(token::MINT_TIME)?,
                tx_hash: row.get(token::MINT_TX_HASH)?,
                split: split_birth(row)?,
            },
        })
    }
}

fn split_birth(row: &Row) -> Result<Option<SplitBirth>> {
    let Some(parent) = row.get(token::SPLIT_PARENT)? else { return Ok(None) };
    let missing = || Error::damaged("a number is missing");
    Ok(Some(SplitBirth {
        parent,
        parent_denomination: row.get(token::SPLIT_FROM)?.ok_or_else(missing)?,
        origin_denomination: row.get(token::SPLIT_ORIGIN)?.ok_or_else(missing)?,
        child_index: row.get(token::SPLIT_CHILD_INDEX)?.ok_or_else(missing)?,
    }))
}

named_kinds! {
    /// What an [`Activity`] is, and what its ids are.
    ActivityKind {
        /// All the tokens that one transaction minted.
        Mint = "mint",
        /// The survivor, then the inputs.
        Compose = "compose",
        /// The survivor, then the inputs that came back.
        Decompose = "decompose",
        /// The parent, then the children.
        Split = "split",
        /// The token that went from the actor to the counterparty.
        Transfer = "transfer",
        /// The token whose backing was paid to the actor.
        Redeem = "redeem",
        /// The token that turned Black.
        BurnBacking = "burnBacking",
        /// The former owner token and the new one, of which either may be absent.
        OwnerTokenMoved = "ownerTokenMoved",
        /// The lot, if it is a Shape. The actor is the seller.
        AuctionCreated = "auctionCreated",
        /// The lot, if it is a Shape. The actor is the bidder.
        Bid = "bid",
        /// The lot, if it is a Shape. The actor is the winner.
        AuctionSettled = "auctionSettled",
        /// The lot, if it is a Shape. The actor received it.
        LotClaimed = "lotClaimed",
        /// The Shapes that went into a new pack.
        PackCreated = "packCreated",
        /// The Shapes that were added to a pack.
        PackExtended = "packExtended",
        /// The Shapes that one transaction merged into a pack.
        PackMerged = "packMerged",
        /// The Shapes that went from this pack to the related one.
        PackMergedAway = "packMergedAway",
        /// None. The pack went from the actor to the counterparty.
        PackTransferred = "packTransferred",
        /// None. The pack became a claim.
        PackUnsealed = "packUnsealed",
        /// The Shapes that left a claim.
        PackShapesClaimed = "packShapesClaimed",
        /// The Shapes of a claim that were redeemed.
        PackEthClaimed = "packEthClaimed",
        /// The Shapes that left a pack which was unsealed, or claimed from, earlier in the transaction.
        PackOpened = "packOpened",
        /// The Shapes redeemed from a pack which was unsealed, or claimed from, earlier in the transaction.
        PackRedeemed = "packRedeemed",
    }
}

impl ActivityKind {
    /// The kind of contract whose logs give such rows. `None` for Shapes itself.
    pub const fn source(self) -> Option<CustodianKind> {
        use ActivityKind::*;
        match self {
            Mint | Compose | Decompose | Split | Transfer | Redeem | BurnBacking | OwnerTokenMoved => None,
            AuctionCreated | Bid | AuctionSettled | LotClaimed => Some(CustodianKind::AuctionHouse),
            PackCreated | PackExtended | PackMerged | PackMergedAway | PackTransferred | PackUnsealed
            | PackShapesClaimed | PackEthClaimed | PackOpened | PackRedeemed => Some(CustodianKind::Packs),
        }
    }
}

named_kinds! {
    /// The operation that made an [`Edge`].
    EdgeKind {
        /// A compose: the parent is the survivor, and absorbed the child.
        Continuation = "continuation",
        /// A decompose: the parent is the survivor, and gave the child back.
        Revival = "revival",
        /// A split of the parent.
        Split = "split",
    }
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    /// Its place among all logs.
    pub order_key: OrderKey,
    /// Its block's number.
    pub block: u64,
    /// Its block's time.
    pub timestamp: u64,
    /// Its transaction.
    pub tx_hash: B256,
    /// What it is.
    pub kind: ActivityKind,
    /// The account that the log names as acting or receiving, and otherwise the transaction's sender.
    pub actor: Address,
    /// The new holder in a transfer.
    pub counterparty: Option<Address>,
    /// The backing that was minted, redeemed, burned or put into a pack.
    pub amount_units: Option<u64>,
    /// The tokens that it names.
    pub token_ids: Vec<TokenId>,
    /// Its auction, in the primary house.
    pub auction_id: Option<u64>,
    /// The bidder's or the winner's whole escrow.
    pub auction_units: Option<u64>,
    /// Its pack, in the primary packs contract.
    pub pack_id: Option<u64>,
    /// The pack that took this one's Shapes.
    pub related_pack_id: Option<u64>,
}

impl FromRow for Activity {
    const LIST: &'static List = &activity::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            order_key: row.get(activity::ORDER_KEY)?,
            block: row.get(activity::BLOCK)?,
            timestamp: row.get(activity::TIME)?,
            tx_hash: row.get(activity::TX_HASH)?,
            kind: row.get(activity::KIND)?,
            actor: row.get(activity::ACTOR)?,
            counterparty: row.get(activity::COUNTERPARTY)?,
            amount_units: row.get(activity::AMOUNT_UNITS)?,
            token_ids: row.get(activity::TOKEN_IDS)?,
            auction_id: row.get(activity::AUCTION_ID)?,
            auction_units: row.get(activity::AUCTION_UNITS)?,
            pack_id: row.get(activity::PACK_ID)?,
            related_pack_id: row.get(activity::RELATED_PACK_ID)?,
        })
    }
}

/// A move of backing between two tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The operation that made it.
    pub kind: EdgeKind,
    /// The survivor, or the token that was split.
    pub parent: TokenId,
    /// The input, or the child of the split.
    pub child: TokenId,
    /// Its block's time.
    pub timestamp: u64,
    /// Its transaction.
    pub tx_hash: B256,
}

impl FromRow for Edge {
    const LIST: &'static List = &edge::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            kind: row.get(edge::KIND)?,
            parent: row.get(edge::PARENT)?,
            child: row.get(edge::CHILD)?,
            timestamp: row.get(edge::TIME)?,
            tx_hash: row.get(edge::TX_HASH)?,
        })
    }
}

/// An account, and the sums over its live tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Holder {
    /// The account.
    pub address: Address,
    /// How many tokens it holds.
    pub token_count: u32,
    /// Their backing.
    pub backing_units: u64,
    /// Their origins.
    pub origin_count: u32,
}

impl FromRow for Holder {
    const LIST: &'static List = &holder::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            address: row.get(holder::ID)?,
            token_count: row.get(holder::TOKEN_COUNT)?,
            backing_units: row.get(holder::BACKING_UNITS)?,
            origin_count: row.get(holder::ORIGIN_COUNT)?,
        })
    }
}
