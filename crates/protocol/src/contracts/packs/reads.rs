//! The reads that take more than one word.

use super::{Frame, filling::nine_counts, state::*};
use crate::{
    Shape,
    abi::{IShapePacks as I, IShapes},
    art::{
        metadata::json_uri,
        pack::{MOST_CARDS_SHOWN, PackMetadata},
    },
    contracts::{
        codec,
        custodian::{Card, ids, units},
        failure::{Abort, Result},
        gas,
    },
};
use alloc::{string::String, vec::Vec};
use alloy_primitives::U256;
use core::cmp::Reverse;

impl Frame<'_> {
    pub(super) fn value(&mut self, pack: U256) -> Result<U256> {
        self.holder(pack.into())?;
        Ok(self.ladder.units_to_wei(UNITS.entry(pack).get(self.host)?))
    }

    pub(super) fn pack_state(&mut self, pack: U256) -> Result<I::PackState> {
        let cards = self.live_contents(pack)?;
        Ok(I::PackState {
            shapeIds: ids(&cards),
            counts: makeup(&cards).into(),
            valueWei: self.ladder.units_to_wei(units(&cards)),
            mintedCount: MINTED_COUNT.entry(pack).get(self.host)?,
            creator: CREATOR.entry(pack).get(self.host)?,
        })
    }

    pub(super) fn quote_mint(&mut self, mint_counts: &[u32]) -> Result<(U256, U256, U256, U256)> {
        let quote = self.quote(&nine_counts(mint_counts)?)?;
        Ok((quote.backing, quote.fees, quote.total, quote.shape_count))
    }

    pub(super) fn default_makeup(&self, wei: U256) -> Result<Vec<u32>> {
        let narrow = |count: U256| {
            u32::try_from(count).map_err(|_| Abort::with(I::SafeCastOverflowedUintDowncast { bits: 32, value: count }))
        };
        self.fewest_for(wei)?.into_iter().map(narrow).collect()
    }

    pub(super) fn token_uri(&mut self, pack: U256) -> Result<String> {
        let mut cards = self.live_contents(pack)?;
        cards.sort_by_key(|card| Reverse(card.denomination));
        let mut shown = Vec::new();
        for card in cards.iter().take(MOST_CARDS_SHOWN) {
            self.host.charge(gas::each(card.denomination.cells(), gas::DRAW_CELL))?;
            let state = codec::view(self.host, self.contract.shapes, &IShapes::shapeStateCall { tokenId: card.id })?;
            shown.push(Shape::from_view(&state)?.effective_modules());
        }
        let metadata = PackMetadata { ladder: self.ladder, id: pack, makeup: makeup(&cards), shown: &shown };
        Ok(json_uri(metadata.json().as_bytes()))
    }

    fn live_contents(&mut self, pack: U256) -> Result<Vec<Card>> {
        self.holder(pack.into())?;
        Ok(CONTENTS.entry(pack).cards(self.host)?)
    }
}

fn makeup(cards: &[Card]) -> [u32; 9] {
    let mut counts = [0; 9];
    for card in cards {
        counts[usize::from(card.denomination.index())] += 1;
    }
    counts
}
