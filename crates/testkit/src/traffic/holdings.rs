//! Who holds which Shapes, as the logs tell it.

use alloy_primitives::{Address, U256, map::HashMap};
use fastrand::Rng;
use shapes_protocol::{Denomination, Ladder, TokenId, events::Event};
use std::collections::BTreeSet;

/// A rung is a denomination's index on the ladder.
#[derive(Clone, Default)]
pub(super) struct Holdings {
    rungs: HashMap<TokenId, u8>,
    compose_depths: HashMap<TokenId, u32>,
    holders: HashMap<TokenId, Address>,
    /// The live Shapes, ordered by holder, rung and id.
    held: BTreeSet<(Address, u8, TokenId)>,
}

impl Holdings {
    pub(super) fn live(&self) -> impl Iterator<Item = TokenId> {
        self.held.iter().map(|(.., id)| *id)
    }

    pub(super) fn is_composed(&self, id: TokenId) -> bool {
        self.compose_depths.get(&id).is_some_and(|depth| *depth > 0)
    }

    /// Up to `count` of a holder's Shapes of one rung, from a random place on.
    pub(super) fn pick(&self, holder: Address, rung: u8, count: usize, rng: &mut Rng) -> Vec<TokenId> {
        let start = (holder, rung, TokenId::from(rng.u64(..=self.rungs.len() as u64)));
        let from_start = self.held.range(start..(holder, rung + 1, TokenId(U256::ZERO)));
        let before_start = self.held.range((holder, rung, TokenId(U256::ZERO))..start);
        from_start.chain(before_start).map(|(.., id)| *id).take(count).collect()
    }

    pub(super) fn observe(&mut self, ladder: Ladder, event: &Event) {
        match event {
            Event::ShapeMinted(minted) => {
                let rung = ladder.denomination(minted.amountWei).map_or(0, Denomination::index);
                self.set_rung(TokenId(minted.tokenId), rung);
            }
            Event::Split(split) => {
                for (id, rung) in split.newIds.iter().zip(&split.outDenoms) {
                    self.set_rung(TokenId(*id), *rung);
                }
            }
            Event::Composed(composed) => {
                let survivor = TokenId(composed.survivorId);
                self.set_rung(survivor, composed.denomIndex);
                *self.compose_depths.entry(survivor).or_default() += 1;
            }
            Event::Decomposed(decomposed) => {
                let survivor = TokenId(decomposed.survivorId);
                self.set_rung(survivor, decomposed.survivorDenomIndex);
                *self.compose_depths.entry(survivor).or_default() -= 1;
            }
            Event::Transfer(transfer) => self.transfer(TokenId(transfer.tokenId), transfer.from, transfer.to),
            _ => {}
        }
    }

    fn transfer(&mut self, id: TokenId, from: Address, to: Address) {
        let rung = self.rungs[&id];
        self.held.remove(&(from, rung, id));
        self.holders.remove(&id);
        if !to.is_zero() {
            self.held.insert((to, rung, id));
            self.holders.insert(id, to);
        }
    }

    fn set_rung(&mut self, id: TokenId, rung: u8) {
        let former_rung = self.rungs.insert(id, rung);
        if let (Some(former_rung), Some(holder)) = (former_rung, self.holders.get(&id)) {
            self.held.remove(&(*holder, former_rung, id));
            self.held.insert((*holder, rung, id));
        }
    }
}
