//! Selling, bidding, settling and cancelling.

use super::{Approvals, Call, CustodyError, Funds, Listing, Lot, Terms};
use crate::{Draft, Plan, PlanError, Policy, Result, Wallet, Warning, amount::fewest_shapes};
use alloy_primitives::{Address, U256};
use shapes_protocol::{
    TokenId,
    custody::{CustodyRefusal, MAX_CARDS_PER_BID, check_card_count, check_terms},
};

/// The cards that one account has in one auction.
#[derive(Clone, Debug, Default)]
pub struct Escrow {
    /// The cards, in the order in which they came.
    pub cards: Vec<TokenId>,
    /// Their backing.
    pub units: u64,
}

/// What a seller asks for.
#[derive(Clone, Copy, Debug)]
pub struct Sale {
    /// The house.
    pub house: Address,
    /// What is sold.
    pub lot: Lot,
    /// The backing in the lot.
    pub lot_units: u64,
    /// Whether the lot is a pack with the owner token in it.
    pub has_packed_owner_token: bool,
    /// The auction's terms.
    pub terms: Terms,
    /// Whether the house may take the lot already.
    pub is_approved: bool,
}

/// What a bidder asks for.
#[derive(Clone, Debug)]
pub struct Bid {
    /// Who bids.
    pub bidder: Address,
    /// The whole bid, with what is in escrow already. Without it, the bid is that escrow and the cards.
    pub total_units: Option<u64>,
    /// Cards that the bidder has named.
    pub cards: Vec<TokenId>,
    /// Where the rest of the total comes from.
    pub rest: Rest,
}

/// Where the part of a bid comes from that neither the escrow nor named cards cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// Exact change from the wallet's Shapes.
    Change,
    /// Shapes that the house mints from ETH.
    Mint,
}

impl Wallet {
    pub(super) fn refusing(&self) -> impl Fn(CustodyRefusal) -> PlanError {
        |refusal| CustodyError::Rule { refusal, ladder: self.ladder }.into()
    }
}

/// Puts up a lot that the account holds.
pub fn sell(wallet: &Wallet, sale: &Sale, now: u64, gas_cap: u64) -> Result<Plan> {
    let Sale { house, lot, lot_units, has_packed_owner_token, terms, is_approved } = *sale;
    check_terms(terms.duration, terms.extension_window, terms.start_time.unwrap_or(0), now)
        .map_err(wallet.refusing())?;
    let mut draft = Draft::new(wallet, gas_cap);
    if !is_approved {
        draft.call(house, Call::ApproveLot { lot }, lot.shapes())?;
    }
    draft.call(house, Call::CreateAuction { lot, terms }, lot.shapes())?;
    let mut plan = draft.finish()?;
    plan.warn((terms.reserve_units < lot_units).then_some(Warning::ReserveBelowBacking));
    plan.warn(has_packed_owner_token.then_some(Warning::GivesPackedOwnerToken));
    Ok(plan)
}

/// Brings the bidder's escrow up to the bid, in one call to the house.
pub fn bid(
    wallet: &Wallet,
    (listing, escrow): (&Listing, &Escrow),
    bid: &Bid,
    now: u64,
    approvals: &Approvals,
    policy: &Policy,
) -> Result<Plan> {
    let Listing { house, id: auction, .. } = *listing;
    listing.auction.check_bid(bid.bidder, now).map_err(wallet.refusing())?;
    let given_units = escrow.units.saturating_add(wallet.units_in(&bid.cards)?);
    let total_units = bid.total_units.unwrap_or(given_units);
    listing.auction.check_amount(total_units, listing.increment_bps).map_err(wallet.refusing())?;
    let too_much = CustodyError::CardsAboveBid { given_units, total_units, ladder: wallet.ladder };
    let rest_units = total_units.checked_sub(given_units).ok_or(too_much)?;
    let (change_units, minted_units) = match bid.rest {
        Rest::Change => (rest_units, 0),
        Rest::Mint => (0, rest_units),
    };

    let given_cards = escrow.cards.len() + bid.cards.len();
    let check_count = |more: u64| check_card_count(U256::from(given_cards) + U256::from(more));
    check_count(fewest_shapes(rest_units).map(|(_, count)| count).sum()).map_err(wallet.refusing())?;
    let mut draft = Draft::new(wallet, policy.gas_cap);
    let funds = Funds { named: bid.cards.clone(), change_units, mints: Vec::new() };
    let change = draft.make_exact(&funds, house, policy)?;
    let change = draft.compose_down(&change, MAX_CARDS_PER_BID - given_cards)?;
    check_count(change.len() as u64).map_err(wallet.refusing())?;

    let cards = [funds.named, change].concat();
    draft.approve(house, &cards, approvals)?;
    draft.call(house, Call::Bid { auction, minted_units, total_units }, cards)?;
    let mut plan = draft.finish()?;
    plan.warn(listing.lot.warning());
    plan.warn((listing.auction.highest_bidder == Some(bid.bidder)).then_some(Warning::RaisesOwnBid));
    Ok(plan)
}

/// Settles an auction whose time is up.
pub fn settle(wallet: &Wallet, listing: &Listing, now: u64, gas_cap: u64) -> Result<Plan> {
    let Listing { house, id, auction, .. } = *listing;
    auction.check_settle(now).map_err(|refusal| match refusal {
        CustodyRefusal::AuctionStillRunning(_) if auction.highest_bidder.is_none() => CustodyError::NoBid(id).into(),
        CustodyRefusal::AuctionStillRunning(_) => {
            CustodyError::StillRunning { auction: id, end_time: auction.end_time, now }.into()
        }
        refusal => wallet.refusing()(refusal),
    })?;
    let mut draft = Draft::new(wallet, gas_cap);
    draft.call(house, Call::Settle { auction: id }, Vec::new())?;
    draft.finish()
}

/// Cancels the account's auction, and takes the lot back unless its collection would refuse that.
pub fn cancel(wallet: &Wallet, listing: &Listing, account: Address, is_stuck: bool, gas_cap: u64) -> Result<Plan> {
    let Listing { house, id, auction, lot, .. } = *listing;
    auction.check_cancel(account).map_err(|_| match auction.seller {
        seller if seller != account => CustodyError::NotSeller { auction: id, seller }.into(),
        _ if auction.settled => wallet.refusing()(CustodyRefusal::AuctionAlreadySettled(auction.id)),
        _ => CustodyError::HasBid(id).into(),
    })?;
    let mut draft = Draft::new(wallet, gas_cap);
    draft.call(house, Call::CancelAuction { auction: id }, Vec::new())?;
    if !is_stuck {
        draft.call(house, Call::ClaimLot { auction: id, lot }, lot.shapes())?;
    }
    draft.finish()
}
