//! What the ledgers of packs and auctions need to know of Shapes.

use super::{IssuedId, Ledger, LedgerToken, NewActivity, cursor::Entry, rows::LogPlace};
use crate::{OrderKey, Result, shapes::ActivityKind};
use alloy_primitives::Address;
use shapes_protocol::{Denomination, TokenId, events::Event};
use shapes_rpc::Log;
use std::collections::BTreeSet;

/// A Shape that reaches or leaves a custodian, as it was at that moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    /// The index of its `Transfer`.
    pub(crate) log_index: u32,
    pub(crate) id: IssuedId,
    pub(crate) from: Address,
    pub(crate) to: Address,
    pub(crate) denomination: Denomination,
    /// Zero for a Black Shape.
    pub(crate) units: u64,
}

/// How a block's activity differs once the dealer's own rows tell of its dealings.
#[derive(Default)]
pub(crate) struct Dealings {
    pub(crate) left_out: BTreeSet<OrderKey>,
    /// Where a transaction's row of mints is left out, the row of its mints to others.
    pub(crate) other_mints: Vec<NewActivity>,
}

impl Dealings {
    /// How many rows fewer the activity has.
    pub(crate) fn rows_saved(&self) -> u64 {
        (self.left_out.len() - self.other_mints.len()) as u64
    }

    pub(crate) fn apply_to(self, activity: &mut Vec<NewActivity>) {
        activity.retain(|row| !self.left_out.contains(&row.place.order_key));
        activity.extend(self.other_mints);
    }
}

impl Ledger<'_> {
    pub(super) fn note_move(&mut self, log: &Log, token: &LedgerToken, from: Address, to: Address) {
        if self.addresses.custodians.iter().any(|custodian| *custodian == from || *custodian == to) {
            let (denomination, units) = (token.shape.denomination, token.shape.backing_units().into());
            self.effects.moves.push(Move { log_index: log.index, id: token.id, from, to, denomination, units });
        }
    }

    /// Ends a transaction, whose moves follow the first `earlier_moves`.
    pub(super) fn derive_dealings(&mut self, entries: &[Entry<'_>], earlier_moves: usize) -> Result<()> {
        let moves = &mut self.effects.moves[earlier_moves..];
        // Burns are noted only after the rest.
        moves.sort_unstable_by_key(|it| it.log_index);
        let Some(dealer) = self.addresses.dealer else { return Ok(()) };
        let moves: Vec<Move> = moves.iter().filter(|it| it.from == dealer || it.to == dealer).copied().collect();
        if moves.is_empty() {
            return Ok(());
        }
        for Entry { log, event } in entries {
            let is_dealing = match event {
                Event::Transfer(e) => !e.from.is_zero() && !e.to.is_zero() && (e.from == dealer || e.to == dealer),
                Event::ShapeRedeemed(e) => self.token(IssuedId::of(e.tokenId))?.holder == dealer,
                Event::OwnerTokenMoved(e) => {
                    let mut holds_either = false;
                    for id in [e.fromTokenId, e.toTokenId].into_iter().filter_map(TokenId::from_word) {
                        let id = IssuedId::of(id);
                        holds_either |= match moves.iter().find(|it| it.id == id && it.log_index > log.index) {
                            Some(next) => next.from == dealer,
                            None => self.token(id)?.holder == dealer,
                        };
                    }
                    holds_either
                }
                _ => false,
            };
            if is_dealing {
                self.effects.dealings.left_out.insert(OrderKey::of(log));
            }
        }
        self.leave_out_mints(entries, dealer);
        Ok(())
    }

    fn leave_out_mints(&mut self, entries: &[Entry<'_>], dealer: Address) {
        let mints = entries.iter().filter_map(|entry| match &entry.event {
            Event::ShapeMinted(minted) => Some((entry.log, minted)),
            _ => None,
        });
        let (own, others): (Vec<_>, Vec<_>) = mints.partition(|(_, minted)| minted.to == dealer);
        let Some((first_own, _)) = own.first() else { return };
        let first_other = others.first();
        let row_key = OrderKey::of(first_other.map_or(*first_own, |(log, _)| log)).min(OrderKey::of(first_own));
        self.effects.dealings.left_out.insert(row_key);
        let Some((log, first)) = first_other else { return };
        let unit = self.ladder.unit();
        self.effects.dealings.other_mints.push(NewActivity {
            kind: ActivityKind::Mint,
            place: LogPlace::of(log, self.block),
            token_ids: others.iter().map(|(_, minted)| IssuedId::of(minted.tokenId)).collect(),
            actor: first.to,
            counterparty: None,
            units: Some(others.iter().map(|(_, minted)| (minted.amountWei / unit).saturating_to::<u64>()).sum()),
        });
    }
}
