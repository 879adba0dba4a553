//! What waits for an account to fetch it, since neither contract pushes anything.

use super::{AuctionId, Call, Escrow, Exit, Listing, Lot, LotKind, Pack, PackId, lot_in_words};
use crate::{Draft, Plan, Result, Wallet, amount::worth};
use alloy_primitives::Address;
use shapes_protocol::{Ladder, TokenId, custody::Auction};

/// One thing that an account is owed.
#[derive(Clone, Debug)]
pub struct Due {
    /// The contract that holds it.
    pub custodian: Address,
    /// What it is.
    pub kind: DueKind,
    /// The Shapes that come to the account. A lot that is a pack keeps its own.
    pub shapes: Vec<TokenId>,
    /// Its backing. That of a lot from an unknown collection is zero.
    pub units: u64,
    /// Whether its auction must be settled first.
    pub needs_settling: bool,
}

/// Why something is owed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DueKind {
    /// What is left of an unsealed pack.
    Claim(PackId),
    /// The cards of a bid that no longer leads.
    Outbid(AuctionId),
    /// The winner's cards, for the seller.
    Proceeds(AuctionId),
    /// The lot, for the winner.
    WonLot(AuctionId, Lot),
    /// The lot of a cancelled auction, for the seller.
    UnsoldLot(AuctionId, Lot),
}

impl DueKind {
    /// The auction that owes it, unless a pack does.
    pub const fn auction(self) -> Option<AuctionId> {
        match self {
            Self::Claim(_) => None,
            Self::Outbid(id) | Self::Proceeds(id) | Self::WonLot(id, _) | Self::UnsoldLot(id, _) => Some(id),
        }
    }

    /// The lot, if that is what is owed.
    pub const fn lot(self) -> Option<Lot> {
        match self {
            Self::WonLot(_, lot) | Self::UnsoldLot(_, lot) => Some(lot),
            Self::Claim(_) | Self::Outbid(_) | Self::Proceeds(_) => None,
        }
    }
}

impl Pack {
    /// What is left of the pack, as its claimant is owed it.
    pub fn into_due(self) -> Due {
        let Self { contract, id, shapes, units, .. } = self;
        Due { custodian: contract, kind: DueKind::Claim(id), shapes, units, needs_settling: false }
    }
}

impl Listing {
    /// What the auction owes an account at this time, given that account's escrow and the leader's.
    pub fn dues(&self, account: Address, own: &Escrow, leaders: &Escrow, now: u64) -> Vec<Due> {
        let can_settle = self.auction.check_settle(now).is_ok();
        let settled = Auction { settled: self.auction.settled || can_settle, ..self.auction };
        let due =
            |kind, shapes, units, needs_settling| Due { custodian: self.house, kind, shapes, units, needs_settling };
        let mut dues = Vec::new();
        if settled.check_withdraw(account, own.cards.len()).is_ok() {
            dues.push(due(DueKind::Outbid(self.id), own.cards.clone(), own.units, false));
        }
        if settled.check_claim_proceeds(account, leaders.cards.len()).is_ok() {
            dues.push(due(DueKind::Proceeds(self.id), leaders.cards.clone(), leaders.units, can_settle));
        }
        if settled.check_claim_lot(account).is_ok() {
            let kind = if settled.highest_bidder.is_some() { DueKind::WonLot } else { DueKind::UnsoldLot };
            dues.push(due(kind(self.id, self.lot), self.lot.shapes(), self.lot_units.unwrap_or(0), can_settle));
        }
        dues
    }
}

/// What is owed, and why.
pub fn due_in_words(due: &Due, ladder: Ladder) -> String {
    let cards = worth(due.units, due.shapes.len(), ladder);
    let lot = |lot| lot_in_words(&lot, Some(due.units), ladder);
    let what = match due.kind {
        DueKind::Claim(pack) => format!("{cards}, left in the unsealed pack {pack}"),
        DueKind::Outbid(auction) => format!("{cards}, outbid in auction {auction}"),
        DueKind::Proceeds(auction) => format!("{cards}, the proceeds of auction {auction}"),
        DueKind::WonLot(auction, won) => format!("{}, won in auction {auction}", lot(won)),
        DueKind::UnsoldLot(auction, unsold) => format!("{}, unsold in auction {auction}", lot(unsold)),
    };
    if due.needs_settling { what + " once that is settled" } else { what }
}

/// Fetches all of these. Lots from unknown collections come last, since their own code can make a claim fail.
pub fn collect(wallet: &Wallet, dues: &[Due], gas_cap: u64) -> Result<Plan> {
    let mut dues: Vec<&Due> = dues.iter().collect();
    dues.sort_by_key(|due| due.kind.lot().is_some_and(|lot| lot.kind == LotKind::Unknown));
    let mut draft = Draft::new(wallet, gas_cap);
    for Due { custodian, kind, shapes, needs_settling, .. } in dues {
        // A seller cannot bid, so no account is owed two things that wait for one settlement.
        if let Some(auction) = kind.auction().filter(|_| *needs_settling) {
            draft.call(*custodian, Call::Settle { auction }, Vec::new())?;
        }
        match *kind {
            DueKind::Claim(pack) => draft.claim(*custodian, pack, shapes, Exit::Shapes { to: None })?,
            DueKind::Outbid(auction) => draft.call(*custodian, Call::Withdraw { auction }, shapes.clone())?,
            DueKind::Proceeds(auction) => draft.call(*custodian, Call::ClaimProceeds { auction }, shapes.clone())?,
            DueKind::WonLot(auction, lot) | DueKind::UnsoldLot(auction, lot) => {
                draft.call(*custodian, Call::ClaimLot { auction, lot }, shapes.clone())?;
            }
        }
    }
    draft.finish()
}
