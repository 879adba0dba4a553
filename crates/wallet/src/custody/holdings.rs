//! All that is one account's in packs and auctions.

use super::{CustodianKind, Custodians};
use crate::{Client, Error, Result};
use alloy_primitives::Address;
use shapes_plan::custody::{Due, Escrow, Listing, Pack, PackHolder};

/// What is one account's in packs and auctions. Nothing is in two of the lists.
#[derive(Debug, Default)]
pub struct InCustody {
    /// The live packs that it owns.
    pub packs: Vec<Pack>,
    /// The auctions that it leads and that have not ended, with its cards.
    pub bids: Vec<(Listing, Escrow)>,
    /// The auctions in which it sells, and that have not ended.
    pub lots: Vec<Listing>,
    /// What waits for it to collect.
    pub dues: Vec<Due>,
    /// The contracts whose answers make no sense, so that the lists may lack something.
    pub unread: Vec<(Address, Error)>,
}

impl InCustody {
    /// The backing in the packs.
    pub fn packed_units(&self) -> u64 {
        self.packs.iter().map(|pack| pack.units).fold(0, u64::saturating_add)
    }

    /// The backing in the leading bids and in the lots.
    pub fn auctioned_units(&self) -> u64 {
        let bids = self.bids.iter().map(|(_, escrow)| escrow.units);
        bids.chain(self.lots.iter().filter_map(|listing| listing.lot_units)).fold(0, u64::saturating_add)
    }

    /// The backing in what waits to be collected.
    pub fn due_units(&self) -> u64 {
        self.dues.iter().map(|due| due.units).fold(0, u64::saturating_add)
    }

    fn add_packs(&mut self, packs: Vec<Pack>) {
        for pack in packs {
            match pack.holder {
                PackHolder::Owner(_) => self.packs.push(pack),
                PackHolder::Claimant(_) | PackHolder::Nobody => self.dues.push(pack.into_due()),
            }
        }
    }
}

impl Client {
    /// What is an account's in these contracts, which must be genuine.
    pub fn in_custody(&self, account: Address, genuine: &Custodians) -> Result<InCustody> {
        let mut found = InCustody::default();
        for (kind, contract) in genuine.all() {
            let read = match kind {
                CustodianKind::Packs => self.packs_of(contract, account).map(|packs| found.add_packs(packs)),
                CustodianKind::House => self
                    .listings(contract, genuine)
                    .and_then(|listings| self.add_auctions(&mut found, contract, &listings, account)),
            };
            match read {
                // The admin can name any contract as the market, which must not hide what the others hold.
                Err(error @ (Error::Undecodable { .. } | Error::Impossible(_) | Error::Reverted(_))) => {
                    found.unread.push((contract, error));
                }
                read => read?,
            }
        }
        Ok(found)
    }

    /// What is an account's in some auctions of one house.
    pub fn in_auctions(&self, account: Address, house: Address, listings: &[Listing]) -> Result<InCustody> {
        let mut found = InCustody::default();
        self.add_auctions(&mut found, house, listings, account)?;
        Ok(found)
    }

    fn add_auctions(
        &self,
        found: &mut InCustody,
        house: Address,
        listings: &[Listing],
        account: Address,
    ) -> Result<()> {
        // A seller cannot bid, so one escrow matters in each auction: the leader's to the seller, and else one's own.
        let bidder = |listing: &Listing| {
            let leader = listing.auction.highest_bidder?;
            Some((listing.id, if listing.auction.seller == account { leader } else { account }))
        };
        let mut escrows = self.escrows(house, &listings.iter().filter_map(bidder).collect::<Vec<_>>())?.into_iter();
        let now = self.time();
        for listing in listings {
            let auction = &listing.auction;
            let escrow = bidder(listing).and_then(|_| escrows.next()).unwrap_or_default();
            let is_seller = auction.seller == account;
            let (own, leaders) = if is_seller { (Escrow::default(), escrow) } else { (escrow, Escrow::default()) };
            found.dues.extend(listing.dues(account, &own, &leaders, now));
            if auction.settled || auction.has_ended(now) {
                continue;
            }
            if is_seller {
                found.lots.push(*listing);
            } else if auction.highest_bidder == Some(account) {
                found.bids.push((*listing, own));
            }
        }
        Ok(())
    }
}
