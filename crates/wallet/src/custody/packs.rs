//! Reading packs.

use super::{account_in, bounded, token_ids};
use crate::{Client, Error, Result};
use alloy_primitives::{Address, U256};
use shapes_plan::custody::{Pack, PackHolder, PackId};
use shapes_protocol::abi::IShapePacks as Packs;

impl Client {
    /// How many packs a contract has made, which is the newest one's id.
    fn pack_count(&self, contract: Address) -> Result<u64> {
        bounded(contract, self.view_at(contract, Packs::totalMintedCall)?)
    }

    /// One pack, which must have been made.
    pub fn pack(&self, contract: Address, id: PackId) -> Result<Pack> {
        Ok(self.packs(contract, &[id])?.remove(0))
    }

    /// These packs, each of which must have been made.
    pub fn packs(&self, contract: Address, ids: &[PackId]) -> Result<Vec<Pack>> {
        let count = self.pack_count(contract)?;
        match ids.iter().find(|id| !(1..=count).contains(&id.0)) {
            Some(&pack) => Err(Error::NoSuchPack { contract, pack, count }),
            None => self.with_contents(contract, ids.iter().copied().zip(self.pack_holders(contract, ids)?).collect()),
        }
    }

    /// The packs that an account owns or has the claim to.
    pub fn packs_of(&self, contract: Address, account: Address) -> Result<Vec<Pack>> {
        let ids: Vec<PackId> = (1..=self.pack_count(contract)?).map(PackId).collect();
        let words = || ids.iter().map(|id| U256::from(id.0));
        let mut found = Vec::new();
        // No count of claims is kept, but that of packs spares most accounts half of the reads.
        if !account.is_zero() && !self.view_at(contract, Packs::balanceOfCall { owner: account })?.is_zero() {
            let owners = self.try_views_at(contract, words().map(|id| Packs::ownerOfCall { tokenId: id }))?;
            let owned = ids.iter().zip(owners).filter(|(_, owner)| *owner == Some(account));
            found.extend(owned.map(|(id, _)| (*id, PackHolder::Owner(account))));
        }
        let claimants = self.views_at(contract, words().map(|id| Packs::claimantOfCall { packId: id }))?;
        let claimed = ids.iter().zip(claimants).filter(|(_, claimant)| account_in(*claimant) == Some(account));
        found.extend(claimed.map(|(id, _)| (*id, PackHolder::Claimant(account))));
        self.with_contents(contract, found)
    }

    pub(super) fn pack_holders(&self, contract: Address, ids: &[PackId]) -> Result<Vec<PackHolder>> {
        let words = || ids.iter().map(|id| U256::from(id.0));
        let owners = self.try_views_at(contract, words().map(|id| Packs::ownerOfCall { tokenId: id }))?;
        let claimants = self.views_at(contract, words().map(|id| Packs::claimantOfCall { packId: id }))?;
        let holder = |(owner, claimant)| match (owner, account_in(claimant)) {
            (Some(owner), _) => PackHolder::Owner(owner),
            (None, Some(claimant)) => PackHolder::Claimant(claimant),
            (None, None) => PackHolder::Nobody,
        };
        Ok(owners.into_iter().zip(claimants).map(holder).collect())
    }

    fn with_contents(&self, contract: Address, packs: Vec<(PackId, PackHolder)>) -> Result<Vec<Pack>> {
        let calls = packs.iter().map(|&(id, _)| Packs::contentsOfCall { packId: id.into() });
        let contents: Vec<_> = self.views_at(contract, calls)?.into_iter().map(token_ids).collect();
        let units = self.units_in_each(contents.iter().map(Vec::as_slice))?;
        let pack = |(((id, holder), shapes), units)| Pack { contract, id, holder, shapes, units };
        Ok(packs.into_iter().zip(contents).zip(units).map(pack).collect())
    }

    /// Who made a pack, while the contract remembers that.
    pub fn creator_of(&self, pack: &Pack) -> Result<Option<Address>> {
        Ok(account_in(self.view_at(pack.contract, Packs::creatorOfCall { packId: pack.id.into() })?))
    }
}
