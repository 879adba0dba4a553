//! The ways that Shapes come into a pack.

use super::{Frame, state::*};
use crate::{
    abi::IShapePacks as I,
    contracts::{
        custodian::{Card, Counts, ids, units},
        failure::{Abort, Result, require},
    },
    custody::check_pack_value,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

pub(super) fn nine_counts(mint_counts: &[u32]) -> Result<Counts> {
    let counts = <[u32; 9]>::try_from(mint_counts).map_err(|_| Abort::with(I::MakeupLengthMismatch))?;
    Ok(counts.map(U256::from))
}

impl Frame<'_> {
    /// Gives the new pack's id.
    pub(super) fn create(&mut self, shape_ids: &[U256], mint_counts: &[u32], to: Address) -> Result<U256> {
        require(!to.is_zero(), I::InvalidRecipient { recipient: to })?;
        TOTAL_MINTED.add(self.host, U256::ONE)?;
        TOTAL_SUPPLY.add(self.host, U256::ONE)?;
        let pack = TOTAL_MINTED.get(self.host)?;
        let creator = self.message.caller;
        CREATOR.entry(pack).set(self.host, creator)?;

        let cards = self.take_in(pack, shape_ids, mint_counts)?;
        check_pack_value(units(&cards))?;
        let value = self.append(pack, &cards)?;
        self.emit(I::PackCreated {
            packId: pack,
            creator,
            to,
            shapeIds: ids(&cards),
            pulledCount: U256::from(shape_ids.len()),
            valueWei: value,
        })?;
        self.deliver_one(to, pack.into())?;
        Ok(pack)
    }

    pub(super) fn add(&mut self, pack: U256, shape_ids: &[U256], mint_counts: &[u32]) -> Result<()> {
        self.require_owned(pack)?;
        let cards = self.take_in(pack, shape_ids, mint_counts)?;
        let value = self.append(pack, &cards)?;
        self.emit(I::PackExtended {
            packId: pack,
            by: self.message.caller,
            shapeIds: ids(&cards),
            pulledCount: U256::from(shape_ids.len()),
            addedValueWei: self.ladder.units_to_wei(units(&cards)),
            valueWei: value,
        })?;
        self.emit(I::MetadataUpdate { tokenId: pack })
    }

    pub(super) fn merge(&mut self, target: U256, sources: &[U256]) -> Result<()> {
        require(!sources.is_empty(), I::NoSourcePacks)?;
        self.require_owned(target)?;
        for &source in sources {
            require(source != target, I::CannotMergePackIntoItself { packId: source })?;
            self.require_owned(source)?;
            self.destroy(source)?;
            let cards = CONTENTS.entry(source).take_all(self.host)?;
            let value = self.append(target, &cards)?;
            self.emit(I::PackMerged {
                targetPackId: target,
                sourcePackId: source,
                by: self.message.caller,
                shapeIds: ids(&cards),
                addedValueWei: self.ladder.units_to_wei(units(&cards)),
                valueWei: value,
            })?;
        }
        self.emit(I::MetadataUpdate { tokenId: target })
    }

    /// Pulls and mints Shapes for a pack, and gives them in that order.
    fn take_in(&mut self, pack: U256, shape_ids: &[U256], mint_counts: &[u32]) -> Result<Vec<Card>> {
        let counts = nine_counts(mint_counts)?;
        let quote = self.quote(&counts)?;
        require(!shape_ids.is_empty() || !quote.shape_count.is_zero(), I::NoShapes)?;
        self.require_payment(quote.total)?;
        let mut cards = self.pull(shape_ids, |id| I::WorthlessShape { shapeId: id })?;
        cards.extend(self.mint_into_custody(&counts)?);
        MINTED_COUNT.entry(pack).add(self.host, quote.shape_count)?;
        Ok(cards)
    }

    /// Puts cards on the end of a pack's list, and gives what the pack is then worth, in wei.
    fn append(&mut self, pack: U256, cards: &[Card]) -> Result<U256> {
        CONTENTS.entry(pack).extend(self.host, cards)?;
        for card in cards {
            PACK_OF.entry(card.id).set(self.host, pack)?;
        }
        let total = UNITS.entry(pack).get(self.host)?.saturating_add(units(cards));
        UNITS.entry(pack).set(self.host, total)?;
        Ok(self.ladder.units_to_wei(total))
    }
}
