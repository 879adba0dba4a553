//! Auctions in words, and in JSON. Nothing that a collection says of itself is read, since anyone can deploy one.

use super::{ids_json, wei_json};
use serde_json::{Value as Json, json};
use shapes_plan::{
    amount::units_as_ether,
    custody::{Escrow, Listing, Lot, Stage},
    words,
};
use shapes_protocol::Ladder;

pub(crate) use shapes_plan::custody::lot_in_words;

/// How far an auction has got, with its amounts and its time.
pub(crate) fn stage_in_words(listing: &Listing, now: u64, ladder: Ladder) -> String {
    let auction = &listing.auction;
    let highest = units_as_ether(auction.highest_units, ladder);
    let minimum = units_as_ether(auction.minimum_bid(listing.increment_bps), ladder);
    let duration = words::duration(auction.duration);
    match listing.stage(now) {
        Stage::Scheduled => {
            format!("scheduled: it takes bids from {}, of at least {minimum} ETH", words::time(auction.start_time))
        }
        Stage::Open => format!("open: a first bid of at least {minimum} ETH starts its {duration}"),
        Stage::Running => format!(
            "running at {highest} ETH, with {} left; the next bid is at least {minimum} ETH",
            words::duration(auction.end_time.saturating_sub(now))
        ),
        Stage::Ended => format!("over at {highest} ETH, and not settled yet"),
        Stage::Settled => format!("sold for {highest} ETH"),
        Stage::Cancelled => "cancelled".into(),
    }
}

pub(crate) fn lot_json(lot: &Lot) -> Json {
    json!({ "kind": lot.kind, "collection": lot.collection, "tokenId": lot.id.to_string() })
}

pub(crate) fn warnings_json(lot: Option<Lot>) -> Json {
    lot.and_then(|lot| lot.warning()).iter().map(ToString::to_string).collect()
}

pub(crate) fn to_json(listing: &Listing, now: u64, ladder: Ladder) -> Json {
    let auction = &listing.auction;
    let wei = |units| wei_json(units, ladder);
    json!({
        "contract": listing.house,
        "auctionId": listing.id.to_string(),
        "stage": listing.stage(now).name(),
        "seller": auction.seller,
        "lot": lot_json(&listing.lot),
        "lotBackingWei": listing.lot_units.map(wei),
        "lotClaimed": auction.lot_claimed,
        "startTime": auction.start_time,
        "duration": auction.duration,
        "endTime": auction.highest_bidder.map(|_| auction.end_time),
        "extensionWindow": listing.extension_window,
        "minIncrementBps": listing.increment_bps,
        "reserveWei": wei(auction.reserve_units),
        "highestWei": wei(auction.highest_units),
        "highestBidder": auction.highest_bidder,
        "minimumBidWei": listing.minimum_bid(now).map(wei),
        "warnings": warnings_json(Some(listing.lot)),
    })
}

/// An auction, with the cards that its leader has in escrow.
pub(crate) fn with_cards_json(listing: &Listing, escrow: &Escrow, now: u64, ladder: Ladder) -> Json {
    let mut json = to_json(listing, now, ladder);
    json["cardIds"] = ids_json(&escrow.cards);
    json
}
