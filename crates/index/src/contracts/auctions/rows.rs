//! The lists' rows as Rust types.

use super::tables::{auction, bid};
use crate::{
    OrderKey, Result,
    custody::{Custodian, tables::row_id},
    shapes::codec,
    store::{FromRow, List, NewRows, Row, Value, values},
};
use alloy_primitives::{Address, B256, U256};
use shapes_protocol::{TokenId, custody};

/// One auction, running or over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Auction {
    /// Its house.
    pub contract: Address,
    /// Its id there.
    pub id: u64,
    /// The lot's contract.
    pub nft: Address,
    /// The lot's id there.
    pub token_id: U256,
    /// The lot, if it is a Shape.
    pub shape: Option<TokenId>,
    /// What the rules go by.
    pub state: custody::Auction,
    /// How many bids it has had.
    pub bid_count: u32,
    /// The block that made it.
    pub created_block: u64,
    /// When it was made.
    pub created_at: u64,
}

impl Auction {
    pub(super) fn version(&self, custodian: &Custodian, block: u64) -> [Value; 22] {
        let state = &self.state;
        values![
            row_id(self.contract, self.id),
            self.contract,
            self.id,
            state.seller,
            self.nft,
            self.token_id,
            self.shape,
            state.start_time,
            state.duration,
            state.end_time,
            U256::from(state.reserve_units),
            state.highest_units,
            state.highest_bidder,
            state.settled,
            state.lot_claimed,
            state.lot_recipient(),
            self.bid_count,
            self.created_block,
            self.created_at,
            block,
            row_id(self.nft, self.token_id),
            custodian.is_primary,
        ]
    }
}

impl FromRow for Auction {
    const LIST: &'static List = &auction::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        let id = row.get(auction::AUCTION_ID)?;
        Ok(Self {
            contract: row.get(auction::CONTRACT)?,
            id,
            nft: row.get(auction::NFT)?,
            token_id: row.get(auction::TOKEN_ID)?,
            shape: row.get(auction::SHAPE)?,
            state: custody::Auction {
                id: U256::from(id),
                seller: row.get(auction::SELLER)?,
                start_time: row.get(auction::START_TIME)?,
                duration: row.get(auction::DURATION)?,
                end_time: row.get(auction::END_TIME)?,
                reserve_units: row.get(auction::RESERVE_UNITS)?.saturating_to(),
                highest_units: row.get(auction::HIGHEST_UNITS)?,
                highest_bidder: row.get(auction::HIGHEST_BIDDER)?,
                settled: row.get(auction::SETTLED)?,
                lot_claimed: row.get(auction::LOT_CLAIMED)?,
            },
            bid_count: row.get(auction::BID_COUNT)?,
            created_block: row.get(auction::CREATED_BLOCK)?,
            created_at: row.get(auction::CREATED_TIME)?,
        })
    }
}

/// One bid, which took the lead when it was placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bid {
    /// Its place among all logs.
    pub order_key: OrderKey,
    /// Its house.
    pub contract: Address,
    /// Its auction there.
    pub auction_id: u64,
    /// Who bid.
    pub bidder: Address,
    /// The bidder's whole escrow.
    pub units: u64,
    /// What this bid added to it.
    pub added_units: u64,
    /// The part of that which was minted from ETH.
    pub minted_units: u64,
    /// The cards that this bid added.
    pub card_ids: Vec<TokenId>,
    /// The cards of the whole escrow, which end with those.
    pub escrow_ids: Vec<TokenId>,
    /// The auction's end, as this bid left it.
    pub end_time: u64,
    /// Its block's number.
    pub block: u64,
    /// Its block's time.
    pub timestamp: u64,
    /// Its transaction.
    pub tx_hash: B256,
}

impl Bid {
    pub(super) fn add_to(self, rows: &mut NewRows) {
        for card in &self.escrow_ids {
            rows.add(&bid::CARDS, values![self.order_key, *card, self.card_ids.contains(card)]);
        }
        let cells = values![
            codec::row_id(self.tx_hash, self.order_key.log_index()),
            self.order_key,
            self.contract,
            self.auction_id,
            self.bidder,
            self.units,
            self.added_units,
            self.minted_units,
            self.card_ids,
            self.escrow_ids,
            self.end_time,
            self.block,
            self.timestamp,
            self.tx_hash,
        ];
        rows.add(&bid::TABLE, cells);
    }
}

impl FromRow for Bid {
    const LIST: &'static List = &bid::LIST;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            order_key: row.get(bid::ORDER_KEY)?,
            contract: row.get(bid::CONTRACT)?,
            auction_id: row.get(bid::AUCTION_ID)?,
            bidder: row.get(bid::BIDDER)?,
            units: row.get(bid::UNITS)?,
            added_units: row.get(bid::ADDED_UNITS)?,
            minted_units: row.get(bid::MINTED_UNITS)?,
            card_ids: row.get(bid::CARD_IDS)?,
            escrow_ids: row.get(bid::ESCROW_IDS)?,
            end_time: row.get(bid::END_TIME)?,
            block: row.get(bid::BLOCK)?,
            timestamp: row.get(bid::TIME)?,
            tx_hash: row.get(bid::TX_HASH)?,
        })
    }
}
