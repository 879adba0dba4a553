//! How packs and the auction house take Shapes in, keep them and let them go. Both are ordinary callers of Shapes.

use super::{
    Halt, Host, codec,
    failure::{Abort, Result, require},
    frame::Frame,
    storage::{Slot, Word},
};
use crate::{
    Denomination, TokenId,
    abi::{IShapePacks as I, IShapes},
    custody::fewest_shapes,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, Selector, U256};
use alloy_sol_types::{SolCall, SolError};

/// Whether a mint into custody is under way. Slot 0 is the lock, and each contract's own slots start at 2.
const IS_MINTING: Slot<bool> = Slot::at(1);

/// A contract that holds Shapes for people.
pub(super) trait Custodian {
    /// The address of the Shapes contract.
    fn shapes(&self) -> Address;
}

/// A number of Shapes of each denomination, by its ladder index.
pub(super) type Counts = [U256; 9];

/// A Shape in custody. Only its holder can change a Shape, so its denomination is kept with its id.
#[derive(Clone, Copy)]
pub(super) struct Card {
    pub(super) id: U256,
    pub(super) denomination: Denomination,
}

/// Ids are issued in order, so the highest byte of one is free.
impl Word for Card {
    fn pack(self) -> U256 {
        (self.id << 8) | U256::from(self.denomination.index())
    }

    fn unpack(word: U256) -> Self {
        Self { id: word >> 8, denomination: Denomination::from_index(word.byte(0)).unwrap_or(Denomination::MIN) }
    }
}

pub(super) fn ids(cards: &[Card]) -> Vec<U256> {
    cards.iter().map(|card| card.id).collect()
}

pub(super) fn units(cards: &[Card]) -> u64 {
    cards.iter().map(|card| u64::from(card.denomination.units())).sum()
}

/// What a mint would cost now, in wei, and how many Shapes it would make.
pub(super) struct Quote {
    pub(super) backing: U256,
    pub(super) fees: U256,
    pub(super) total: U256,
    pub(super) shape_count: U256,
}

impl<C: Custodian> Frame<'_, C> {
    /// The fewest Shapes that are worth this much.
    pub(super) fn fewest_for(&self, wei: U256) -> Result<Counts> {
        require((wei % self.ladder.unit()).is_zero(), I::NotAUnitMultiple { amountWei: wei })?;
        // The amount may be too large for the rule's 64 bits, but what the highest denomination leaves of it is not.
        let (highest_count, rest) = wei.div_rem(self.ladder.wei(Denomination::MAX));
        let mut counts = fewest_shapes((rest / self.ladder.unit()).saturating_to()).map(U256::from);
        counts[usize::from(Denomination::MAX.index())] = highest_count;
        Ok(counts)
    }

    /// The counts must be worth less than 2^256 wei.
    pub(super) fn quote(&mut self, counts: &Counts) -> Result<Quote> {
        let backing: U256 =
            Denomination::ALL.iter().zip(counts).map(|(rung, count)| self.ladder.wei(*rung) * count).sum();
        let shape_count: U256 = counts.iter().sum();
        // A fee is at most one unit, so the fees are at most the backing.
        let fees = self.mint_fee()? * shape_count;
        let total = backing.checked_add(fees).ok_or_else(Abort::overflow)?;
        Ok(Quote { backing, fees, total, shape_count })
    }

    pub(super) fn require_payment(&self, expected: U256) -> Result<()> {
        let provided = self.message.value;
        require(provided == expected, I::IncorrectPayment { expected, provided })
    }

    /// Takes Shapes from the caller. `worthless` gives the error for a Black Shape.
    pub(super) fn pull<E: SolError>(&mut self, ids: &[U256], worthless: impl Fn(U256) -> E) -> Result<Vec<Card>> {
        let shapes = self.contract.shapes();
        let mut cards = Vec::new();
        for &id in ids {
            let backing = codec::view(self.host, shapes, &IShapes::backingOfCall { tokenId: id })?;
            let denomination = self.ladder.denomination(backing).ok_or_else(|| Abort::with(worthless(id)))?;
            self.transfer_token(shapes, self.message.caller, self.message.address, id)?;
            cards.push(Card { id, denomination });
        }
        Ok(cards)
    }

    /// Mints Shapes to this contract, the lowest denomination first. The caller has paid their [`Quote`].
    pub(super) fn mint_into_custody(&mut self, counts: &Counts) -> Result<Vec<Card>> {
        let fee = self.mint_fee()?;
        let mut cards = Vec::new();
        for (denomination, &quantity) in Denomination::ALL.into_iter().zip(counts) {
            if quantity.is_zero() {
                continue;
            }
            let amount = self.ladder.wei(denomination);
            let call = IShapes::mintBatchToCall { amountWei: amount, quantity, to: self.message.address };
            IS_MINTING.set(self.host, true)?;
            let first = codec::send(self.host, self.contract.shapes(), (amount + fee) * quantity, &call)?;
            IS_MINTING.set(self.host, false)?;
            let minted = TokenId(first).onwards().take(quantity.saturating_to());
            cards.extend(minted.map(|id| Card { id: id.0, denomination }));
        }
        Ok(cards)
    }

    /// Answers `onERC721Received`. Any other token would be stranded, so only this contract's own mints are accepted.
    pub(super) fn accept_token(&mut self, from: Address) -> Result<Selector> {
        let is_mint = self.message.caller == self.contract.shapes() && from.is_zero();
        require(is_mint && IS_MINTING.get(self.host)?, I::UnsolicitedToken { from })?;
        Ok(I::onERC721ReceivedCall::SELECTOR.into())
    }

    /// Hands Shapes over without a receiver check, so no recipient can refuse them or call back.
    pub(super) fn release(&mut self, cards: &[Card], to: Address) -> Result<()> {
        for card in cards {
            self.transfer_token(self.contract.shapes(), self.message.address, to, card.id)?;
        }
        Ok(())
    }

    /// A plain `transferFrom` on any ERC-721 contract.
    pub(super) fn transfer_token(&mut self, nft: Address, from: Address, to: Address, id: U256) -> Result<()> {
        codec::send(self.host, nft, U256::ZERO, &IShapes::transferFromCall { from, to, tokenId: id })?;
        Ok(())
    }

    fn mint_fee(&mut self) -> Result<U256> {
        codec::view(self.host, self.contract.shapes(), &IShapes::mintFeeCall)
    }
}

/// A list of cards: its length here, and the cards in a mapping.
impl Slot<Vec<Card>> {
    pub(super) fn count(&self, host: &mut dyn Host) -> core::result::Result<usize, Halt> {
        Ok(self.field::<U256>(0).get(host)?.saturating_to())
    }

    pub(super) fn cards(&self, host: &mut dyn Host) -> core::result::Result<Vec<Card>, Halt> {
        (0..self.count(host)?).map(|position| self.card(position).get(host)).collect()
    }

    pub(super) fn card(&self, position: usize) -> Slot<Card> {
        self.entry(0u64).field(position as u64)
    }

    pub(super) fn extend(&self, host: &mut dyn Host, cards: &[Card]) -> core::result::Result<(), Halt> {
        let count = self.count(host)?;
        for (offset, card) in cards.iter().enumerate() {
            self.card(count.saturating_add(offset)).set(host, *card)?;
        }
        self.set_count(host, count.saturating_add(cards.len()))
    }

    /// Empties the list, and gives what it held.
    pub(super) fn take_all(&self, host: &mut dyn Host) -> core::result::Result<Vec<Card>, Halt> {
        let cards = self.cards(host)?;
        self.set_count(host, 0)?;
        Ok(cards)
    }

    /// Cards beyond the count stay in storage, where nothing reads them.
    pub(super) fn set_count(&self, host: &mut dyn Host, count: usize) -> core::result::Result<(), Halt> {
        self.field::<U256>(0).set(host, U256::from(count))
    }
}
