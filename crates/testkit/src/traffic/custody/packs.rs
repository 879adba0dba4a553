//! One call to the packs contract.

use super::{ACTORS, Draw};
use crate::{Action, PACKS};
use alloy_primitives::{Address, U256};
use shapes_protocol::{abi::IShapePacks as I, custody::MIN_PACK_UNITS};

/// What goes into a pack.
pub(super) struct Intake {
    pub(super) shape_ids: Vec<U256>,
    pub(super) mint_counts: Vec<u32>,
    pub(super) price: U256,
}

impl Draw<'_> {
    pub(super) fn create_pack(&mut self) -> Action {
        let creator = self.actor();
        let most_pulled = self.rng.usize(..4);
        let Intake { shape_ids, mint_counts, price } = self.intake(creator, most_pulled, MIN_PACK_UNITS);
        if self.rng.bool() {
            return self.pay(creator, PACKS, price, I::createPackCall { shapeIds: shape_ids, mintCounts: mint_counts });
        }
        let to = self.actor();
        self.pay(creator, PACKS, price, I::createPackToCall { shapeIds: shape_ids, mintCounts: mint_counts, to })
    }

    pub(super) fn add_to_pack(&mut self) -> Option<Action> {
        let (id, owner) = self.owned_pack()?;
        let most_pulled = self.rng.usize(..3);
        let Intake { shape_ids, mint_counts, price } = self.intake(owner, most_pulled, 1);
        let call = I::addToPackCall { packId: id, shapeIds: shape_ids, mintCounts: mint_counts };
        Some(self.pay(owner, PACKS, price, call))
    }

    pub(super) fn merge_packs(&mut self) -> Option<Action> {
        let (target, owner) = self.owned_pack()?;
        let others = self.custody.packs.iter().filter(|(id, pack)| pack.owner == owner && **id != target);
        let mut sources: Vec<U256> = others.map(|(id, _)| *id).collect();
        if sources.is_empty() {
            return None;
        }
        self.rng.shuffle(&mut sources);
        sources.truncate(self.rng.usize(1..=3));
        Some(self.call(owner, PACKS, I::mergePacksCall { targetPackId: target, sourcePackIds: sources }))
    }

    pub(super) fn unseal(&mut self) -> Option<Action> {
        let (id, owner) = self.owned_pack()?;
        let claimant = self.actor();
        Some(self.call(owner, PACKS, I::unsealCall { packId: id, claimant }))
    }

    pub(super) fn claim(&mut self) -> Option<Action> {
        let (id, claimant, count) = self.stage_of_claim()?;
        Some(self.call(claimant, PACKS, I::claimCall { packId: id, maxCount: count }))
    }

    pub(super) fn claim_eth(&mut self) -> Option<Action> {
        let (id, claimant, count) = self.stage_of_claim()?;
        let recipient = self.actor();
        Some(self.call(claimant, PACKS, I::claimEthCall { packId: id, maxCount: count, recipient }))
    }

    pub(super) fn open_pack(&mut self) -> Option<Action> {
        let (id, owner) = self.owned_pack()?;
        let to = self.actor();
        Some(match self.rng.bool() {
            true => self.call(owner, PACKS, I::openCall { packId: id }),
            false => self.call(owner, PACKS, I::openToCall { packId: id, to }),
        })
    }

    pub(super) fn redeem_pack(&mut self) -> Option<Action> {
        let (id, owner) = self.owned_pack()?;
        let recipient = self.actor();
        Some(match self.rng.u8(..3) {
            0 => self.call(owner, PACKS, I::redeemCall { packId: id }),
            1 => self.call(owner, PACKS, I::redeemToCall { packId: id, recipient }),
            _ => self.call(owner, PACKS, I::burnCall { packId: id }),
        })
    }

    pub(super) fn transfer_pack(&mut self) -> Option<Action> {
        let (id, from) = self.owned_pack()?;
        let to = self.actor();
        Some(match self.rng.u8(..3) {
            0 => self.call(from, PACKS, I::transferFromCall { from, to, tokenId: id }),
            1 => self.call(from, PACKS, I::safeTransferFrom_0Call { from, to, tokenId: id }),
            _ => self.call(from, PACKS, I::safeTransferFrom_1Call { from, to, tokenId: id, data: [1, 2, 3].into() }),
        })
    }

    pub(super) fn approve_pack(&mut self) -> Option<Action> {
        let (id, owner) = self.owned_pack()?;
        let to = self.actor();
        Some(self.call(owner, PACKS, I::approveCall { to, tokenId: id }))
    }

    /// A live pack that one of the actors holds, and that actor.
    pub(super) fn owned_pack(&mut self) -> Option<(U256, Address)> {
        let owned = self.custody.packs.iter().filter(|(_, pack)| ACTORS.contains(&pack.owner));
        self.rng.choice(owned.map(|(id, pack)| (*id, pack.owner)).collect::<Vec<_>>())
    }

    /// Some of a holder's Shapes and some mints, together worth at least so many units.
    pub(super) fn intake(&mut self, holder: Address, most_pulled: usize, least_units: u64) -> Intake {
        let (shape_ids, units): (Vec<U256>, Vec<u64>) = self.shapes_of(holder, most_pulled).into_iter().unzip();
        let mut counts = [0; 9];
        counts[0] = least_units.saturating_sub(units.iter().sum());
        for _ in 0..self.rng.u8(..3) {
            counts[self.rng.usize(..5)] += 1;
        }
        let mint_counts = counts.map(|count| u32::try_from(count).expect("the counts are small")).into();
        Intake { shape_ids, mint_counts, price: self.tokens.mint_price(&counts) }
    }

    /// A claim, its claimant, and how many to take, which may be more than there are.
    fn stage_of_claim(&mut self) -> Option<(U256, Address, U256)> {
        let claims = self.custody.packs.iter();
        let claims = claims.filter(|(_, pack)| ACTORS.contains(&pack.claimant) && !pack.contents.is_empty());
        let (id, pack) = self.rng.choice(claims.collect::<Vec<_>>())?;
        let count = if self.rng.u8(..5) == 0 { U256::MAX } else { U256::from(self.rng.u8(1..=3)) };
        Some((*id, pack.claimant, count))
    }
}
