//! Operations on tokens and fees.

use super::{ADMIN, holdings::Holdings, random_account};
use crate::{Operation, OperationKind as Kind};
use alloy_primitives::{Address, U256};
use fastrand::Rng;
use shapes_protocol::{Denomination, Ladder, TokenId, abi::IShapes as I, events::Event};

/// The accounts and the token that an operation is about.
#[derive(Clone, Copy)]
pub(super) struct Participants {
    from: Address,
    to: Address,
    /// A denomination's index on the ladder.
    rung: u8,
    /// One of the sender's Shapes of that rung, if it has any.
    token: Option<TokenId>,
}

impl Participants {
    pub(super) fn draw(holdings: &Holdings, rng: &mut Rng) -> Self {
        let from = random_account(rng);
        let to = random_account(rng);
        // The lower of two draws, so that small Shapes are the most common.
        let rung = rng.u8(..6).min(rng.u8(..6));
        let token = holdings.pick(from, rung, 1, rng).pop();
        Self { from, to, rung, token }
    }
}

#[derive(Clone)]
pub(super) struct Tokens {
    pub(super) holdings: Holdings,
    pub(super) ladder: Ladder,
    mint_fee: U256,
}

impl Tokens {
    pub(super) fn new(ladder: Ladder) -> Self {
        Self { holdings: Holdings::default(), ladder, mint_fee: ladder.unit() / U256::from(10) }
    }

    pub(super) fn observe(&mut self, event: &Event) {
        self.holdings.observe(self.ladder, event);
        if let Event::MintFeeUpdated(update) = event {
            self.mint_fee = update.newFee;
        }
    }

    /// What it costs to mint so many Shapes of each denomination.
    pub(super) fn mint_price(&self, counts: &[u64; 9]) -> U256 {
        let prices = Denomination::ALL.map(|denomination| self.ladder.wei(denomination) + self.mint_fee);
        prices.iter().zip(counts).map(|(price, count)| price * U256::from(*count)).sum()
    }

    /// `None` if the sender lacks the Shapes for it, or if the kind is not about tokens or fees.
    pub(super) fn operation(&self, kind: Kind, participants: Participants, rng: &mut Rng) -> Option<Operation> {
        let Participants { from, to, rung, token } = participants;
        Some(match kind {
            Kind::Mint => {
                let amount = self.ladder.wei(denomination(rung));
                let quantity = U256::from(rng.u64(1..=if rung == 0 { 12 } else { 3 }));
                let call = I::mintBatchToCall { amountWei: amount, quantity, to };
                Operation { value: (amount + self.mint_fee) * quantity, ..Operation::new(from, call) }
            }
            Kind::Compose => self.compose(from, rung + 1, rng)?,
            Kind::Decompose => {
                let candidates = self.holdings.pick(from, rung + 1, 8, rng);
                let survivor = candidates.into_iter().find(|id| self.holdings.is_composed(*id))?;
                let recipient = if rng.bool() { from } else { to };
                Operation::new(from, I::decomposeToCall { survivorId: survivor.0, recipient })
            }
            Kind::Split => {
                let mut outputs = partition(rung.checked_sub(1)?, denomination(rung).units(), rng);
                rng.shuffle(&mut outputs);
                Operation::new(from, I::splitToCall { tokenId: token?.0, outDenoms: outputs, recipient: to })
            }
            Kind::Transfer => Operation::new(from, I::transferFromCall { from, to, tokenId: token?.0 }),
            Kind::Redeem => {
                let ids: Vec<U256> = self.holdings.pick(from, rung, 2, rng).iter().map(|id| id.0).collect();
                if ids.is_empty() {
                    return None;
                }
                Operation::new(from, I::redeemBatchToCall { tokenIds: ids, recipient: to })
            }
            Kind::Approve => Operation::new(from, I::approveCall { to, tokenId: token?.0 }),
            Kind::SetApprovalForAll => {
                Operation::new(from, I::setApprovalForAllCall { operator: to, approved: rng.bool() })
            }
            Kind::SetMintFee => {
                let fee = self.ladder.unit() / U256::from(10) * U256::from(rng.u64(..4));
                Operation::new(ADMIN, I::setMintFeeCall { newFee: fee })
            }
            Kind::SetFeeRecipient => Operation::new(ADMIN, I::setFeeRecipientCall { newRecipient: to }),
            Kind::WithdrawFees => Operation::new(from, I::withdrawFeesCall { recipient: to }),
            _ => return None,
        })
    }

    /// Gathers smaller Shapes that add up to one of `target_rung`, the largest first.
    fn compose(&self, from: Address, target_rung: u8, rng: &mut Rng) -> Option<Operation> {
        let mut missing_units = denomination(target_rung).units();
        let mut ids = Vec::new();
        for rung in (0..target_rung).rev() {
            let units = denomination(rung).units();
            // Taking one fewer than would fit leaves room for smaller Shapes.
            let leaves_room = rung > 0 && rng.u8(..3) == 0;
            let count = (missing_units / units).saturating_sub(leaves_room.into());
            for id in self.holdings.pick(from, rung, (count as usize).min(10), rng) {
                missing_units -= units;
                ids.push(id.0);
            }
        }
        rng.shuffle(&mut ids);
        if missing_units > 0 {
            return None;
        }
        let survivor = ids.pop()?;
        Some(Operation::new(from, I::composeCall { survivorId: survivor, burnIds: ids }))
    }
}

fn denomination(rung: u8) -> Denomination {
    Denomination::ALL[usize::from(rung)]
}

/// Pieces of this rung that make `units`, the last of them perhaps broken further.
fn partition(rung: u8, units: u32, rng: &mut Rng) -> Vec<u8> {
    let units_each = denomination(rung).units();
    let mut pieces = vec![rung; (units / units_each) as usize];
    if rung > 0 && rng.bool() {
        pieces.pop();
        pieces.extend(partition(rung - 1, units_each, rng));
    }
    pieces
}
