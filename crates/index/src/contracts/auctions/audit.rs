//! What the index claims of an auction house.

use super::{Auction, tables::auction};
use crate::{
    Result,
    custody::{
        CustodianKind, Place,
        audit::{Holding, Selection},
        tables::held_shape,
    },
    shapes::audit::Claims,
    store::{FromRow, sql::Connection, values},
};
use alloy_primitives::{Address, U256};
use shapes_protocol::{abi::IShapeAuctionHouse as I, custody};
use std::collections::BTreeMap;

const FIELDS: [&str; 11] = [
    "seller",
    "nft",
    "tokenId",
    "startTime",
    "duration",
    "endTime",
    "reserveUnits",
    "highestUnits",
    "highestBidder",
    "settled",
    "lotClaimed",
];

pub(crate) fn add_totals(db: &mut dyn Connection, claims: &mut Claims, contract: Address, block: u64) -> Result<()> {
    let holding = Holding { kind: CustodianKind::AuctionHouse, contract, id: None };
    let sql = format!("SELECT count(*) FROM {} WHERE contract = ?1", auction::source(Some(block)));
    claims.add_count(holding, "auctionCount", db.scalar(&sql, &values![contract])?.unwrap_or(0), I::auctionCountCall);
    Ok(())
}

pub(crate) fn add(db: &mut dyn Connection, claims: &mut Claims, selection: Selection) -> Result<Vec<u64>> {
    let Selection { contract, block, first_id, count, has_finished } = selection;
    let held = held_shape::TABLE.versions_at(Some(block));
    let unfinished =
        format!("AND (lot_claimed = 0 OR EXISTS (SELECT 1 FROM {held} held WHERE holding_key = auction.id))");
    let from = format!(
        "{} WHERE contract = ?1 AND auction_id >= ?2 {} ORDER BY auction_id LIMIT {}",
        auction::source(Some(block)),
        if has_finished { "" } else { &unfinished },
        count + 1
    );
    let rows = db.select(auction::TABLE.columns, &from, &values![contract, first_id])?;
    let auctions: Vec<Auction> = rows.iter().map(Auction::from_row).collect::<Result<_>>()?;
    for auction in auctions.iter().take(count) {
        let holding = Holding { kind: CustodianKind::AuctionHouse, contract, id: Some(auction.id) };
        let id = auction.state.id;
        let values = FIELDS.into_iter().zip(words(auction.nft, auction.token_id, &auction.state)).collect();
        claims.add_output(holding, I::auctionsCall { auctionId: id }, values, move |output| {
            let view = custody::decode_auction(output)?;
            Some(words(view.nft, view.tokenId, &custody::Auction::from_abi(id, &view)).into())
        });

        // The leader is asked about even without cards, since the proceeds may not have left.
        let mut escrows: BTreeMap<Address, Vec<U256>> =
            auction.state.highest_bidder.into_iter().map(|leader| (leader, Vec::new())).collect();
        for (card, held) in held_shape::of_holding(db, contract, auction.id, Some(block))? {
            if let Place::Escrow(_, bidder) = held.place {
                escrows.entry(bidder).or_default().push(U256::from(card.0));
            }
        }
        for (bidder, cards) in escrows {
            let call = I::escrowedCardsCall { auctionId: id, bidder };
            claims.add_view(holding, &format!("cards of {bidder:#x}"), Some(cards), call);
        }
    }
    Ok(auctions.iter().map(|auction| auction.id).collect())
}

fn words(nft: Address, token_id: U256, state: &custody::Auction) -> [String; 11] {
    [
        format!("{:#x}", state.seller),
        format!("{nft:#x}"),
        token_id.to_string(),
        state.start_time.to_string(),
        state.duration.to_string(),
        state.end_time.to_string(),
        state.reserve_units.to_string(),
        state.highest_units.to_string(),
        format!("{:#x}", state.highest_bidder.unwrap_or_default()),
        state.settled.to_string(),
        state.lot_claimed.to_string(),
    ]
}
