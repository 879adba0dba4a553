//! The activity and lineage rows of a transaction that has passed its checks.

use super::{IssuedId, Ledger, cursor::Entry};
use crate::{
    OrderKey, Result,
    shapes::{ActivityKind, EdgeKind},
};
use alloy_primitives::{Address, B256, U256};
use shapes_protocol::{Denomination, TokenId, events::Event};
use shapes_rpc::{Block, BlockId, Log};
use std::iter;

/// The log that a row comes from.
#[derive(Clone, Copy)]
pub(crate) struct LogPlace {
    pub(crate) block: u64,
    pub(crate) timestamp: u64,
    pub(crate) tx_hash: B256,
    pub(crate) log_index: u32,
    pub(crate) order_key: OrderKey,
}

impl LogPlace {
    pub(super) fn of(log: &Log, block: &Block) -> Self {
        let BlockId { number, timestamp, .. } = block.id;
        Self { block: number, timestamp, tx_hash: log.tx_hash, log_index: log.index, order_key: OrderKey::of(log) }
    }
}

/// A row on its way into `activity`.
pub(crate) struct NewActivity {
    pub(crate) kind: ActivityKind,
    pub(crate) place: LogPlace,
    pub(crate) token_ids: Vec<IssuedId>,
    pub(crate) actor: Address,
    pub(crate) counterparty: Option<Address>,
    pub(crate) units: Option<u64>,
}

/// A row on its way into `lineage_edge`.
pub(crate) struct NewEdge {
    /// Its place among all edges.
    pub(crate) sequence: u64,
    pub(crate) kind: EdgeKind,
    pub(crate) place: LogPlace,
    /// The child's place among those that the log names.
    pub(crate) position: usize,
    pub(crate) parent: IssuedId,
    /// The parent's denomination as the operation left it.
    pub(crate) parent_denomination: u8,
    pub(crate) child: IssuedId,
    pub(crate) child_seed: B256,
    pub(crate) child_mint_denomination: Denomination,
}

fn ids(first: U256, others: &[U256]) -> Vec<IssuedId> {
    iter::once(first).chain(others.iter().copied()).map(IssuedId::of).collect()
}

impl Ledger<'_> {
    pub(super) fn derive_rows(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let unit = self.ladder.unit();
        let units = |wei: U256| (wei / unit).saturating_to::<u64>();
        let sender = self.block.senders.get(&entries[0].log.tx_hash).copied().unwrap_or_default();
        // All mints of one transaction share a row, at the place of the first.
        let mut mint_row: Option<usize> = None;
        for Entry { log, event } in entries {
            let place = LogPlace::of(log, self.block);
            let row = |kind, token_ids| NewActivity {
                kind,
                place,
                token_ids,
                actor: sender,
                counterparty: None,
                units: None,
            };
            let activity = match event {
                Event::ShapeMinted(e) => {
                    if let Some(index) = mint_row {
                        let shared = &mut self.effects.activity[index];
                        shared.token_ids.push(IssuedId::of(e.tokenId));
                        shared.units = shared.units.map(|so_far| so_far + units(e.amountWei));
                        continue;
                    }
                    mint_row = Some(self.effects.activity.len());
                    let units = Some(units(e.amountWei));
                    NewActivity { actor: e.to, units, ..row(ActivityKind::Mint, ids(e.tokenId, &[])) }
                }
                Event::Composed(e) => {
                    self.derive_edges(place, EdgeKind::Continuation, e.survivorId, e.denomIndex, &e.burnedIds)?;
                    row(ActivityKind::Compose, ids(e.survivorId, &e.burnedIds))
                }
                Event::Decomposed(e) => {
                    self.derive_edges(place, EdgeKind::Revival, e.survivorId, e.survivorDenomIndex, &e.restoredIds)?;
                    row(ActivityKind::Decompose, ids(e.survivorId, &e.restoredIds))
                }
                Event::Split(e) => {
                    let denomination = self.token(IssuedId::of(e.tokenId))?.shape.denomination;
                    self.derive_edges(place, EdgeKind::Split, e.tokenId, denomination.index(), &e.newIds)?;
                    row(ActivityKind::Split, ids(e.tokenId, &e.newIds))
                }
                Event::ShapeRedeemed(e) => {
                    let units = Some(units(e.amountWei));
                    NewActivity { actor: e.to, units, ..row(ActivityKind::Redeem, ids(e.tokenId, &[])) }
                }
                Event::BlackShapeCreated(e) => NewActivity {
                    units: Some(units(e.burnedWei)),
                    ..row(ActivityKind::BurnBacking, ids(e.tokenId, &[]))
                },
                Event::OwnerTokenMoved(e) => {
                    let ends = [e.fromTokenId, e.toTokenId].into_iter().filter_map(TokenId::from_word);
                    row(ActivityKind::OwnerTokenMoved, ends.map(IssuedId::of).collect())
                }
                Event::Transfer(e) if !e.from.is_zero() && !e.to.is_zero() => {
                    let counterparty = Some(e.to);
                    NewActivity { actor: e.from, counterparty, ..row(ActivityKind::Transfer, ids(e.tokenId, &[])) }
                }
                Event::Transfer(e) if e.to.is_zero() && self.addresses.custodians.contains(&e.from) => {
                    let token = self.token(IssuedId::of(e.tokenId))?;
                    self.note_move(log, &token, e.from, e.to);
                    continue;
                }
                _ => continue,
            };
            self.effects.activity.push(activity);
        }
        Ok(())
    }

    fn derive_edges(
        &mut self,
        place: LogPlace,
        kind: EdgeKind,
        parent: U256,
        parent_denomination: u8,
        children: &[U256],
    ) -> Result<()> {
        for (position, child) in children.iter().enumerate() {
            let child = self.token(IssuedId::of(*child))?;
            self.effects.edges.push(NewEdge {
                sequence: self.effects.totals.edges,
                kind,
                place,
                position,
                parent: IssuedId::of(parent),
                parent_denomination,
                child: child.id,
                child_seed: child.shape.seed,
                child_mint_denomination: child.mint_denomination,
            });
            self.effects.totals.edges += 1;
        }
        Ok(())
    }
}
