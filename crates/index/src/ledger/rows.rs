//! The activity and lineage rows of a transaction that has passed its checks.

use super::{Ledger, cursor::Entry};
use crate::{Result, block::Log};
use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;
use shapes_protocol::{Denomination, TokenId, abi::IShapes as I, events::Event};
use std::iter;

/// The log that a row comes from.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) block: u64,
    pub(crate) timestamp: u64,
    pub(crate) tx_hash: B256,
    pub(crate) log_index: u32,
    pub(crate) order_key: u64,
}

pub(crate) struct Activity {
    pub(crate) kind: &'static str,
    pub(crate) place: Place,
    pub(crate) token_ids: Vec<u64>,
    pub(crate) actor: Address,
    pub(crate) counterparty: Option<Address>,
    pub(crate) units: Option<u64>,
}

pub(crate) struct Edge {
    /// Its place among all edges.
    pub(crate) sequence: u64,
    pub(crate) kind: &'static str,
    pub(crate) place: Place,
    pub(crate) position: usize,
    pub(crate) parent: u64,
    pub(crate) parent_denomination: u8,
    pub(crate) child: u64,
    pub(crate) child_seed: B256,
    pub(crate) child_mint_denomination: Denomination,
}

/// Whether this log's row names the transaction's sender, which costs a call to learn.
pub(crate) fn needs_sender(log: &Log) -> bool {
    [
        I::Composed::SIGNATURE_HASH,
        I::Decomposed::SIGNATURE_HASH,
        I::Split::SIGNATURE_HASH,
        I::BlackShapeCreated::SIGNATURE_HASH,
        I::OwnerTokenMoved::SIGNATURE_HASH,
    ]
    .into_iter()
    .any(|signature| log.is(signature))
}

impl Ledger<'_> {
    pub(super) fn derive_rows(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        let unit = self.ladder.unit();
        let units = |wei: U256| (wei / unit).saturating_to::<u64>();
        let sender = self.block.senders.get(&entries[0].log.tx_hash).copied().unwrap_or_default();
        let (block, mut mint_row) = (self.block.id, None);
        for Entry { log, event } in entries {
            let place = Place {
                block: block.number,
                timestamp: block.timestamp,
                tx_hash: log.tx_hash,
                log_index: log.index,
                order_key: log.order_key(),
            };
            let row = |kind, ids: &[U256]| Activity {
                kind,
                place,
                token_ids: ids.iter().map(U256::saturating_to).collect(),
                actor: sender,
                counterparty: None,
                units: None,
            };
            let family = |kind, head: U256, rest: &[U256]| {
                row(kind, &iter::once(head).chain(rest.iter().copied()).collect::<Vec<_>>())
            };
            let activity = match event {
                Event::ShapeMinted(e) => {
                    let rows = &mut self.effects.activity;
                    let index = *mint_row.get_or_insert_with(|| {
                        rows.push(Activity { actor: e.to, ..row("mint", &[]) });
                        rows.len() - 1
                    });
                    rows[index].token_ids.push(e.tokenId.saturating_to());
                    *rows[index].units.get_or_insert(0) += units(e.amountWei);
                    continue;
                }
                Event::Composed(e) => {
                    self.derive_edges(place, "continuation", e.survivorId, e.denomIndex, &e.burnedIds)?;
                    family("compose", e.survivorId, &e.burnedIds)
                }
                Event::Decomposed(e) => {
                    self.derive_edges(place, "revival", e.survivorId, e.survivorDenomIndex, &e.restoredIds)?;
                    family("decompose", e.survivorId, &e.restoredIds)
                }
                Event::Split(e) => {
                    let denomination = self.token(e.tokenId.saturating_to())?.shape.denomination;
                    self.derive_edges(place, "split", e.tokenId, denomination.index(), &e.newIds)?;
                    family("split", e.tokenId, &e.newIds)
                }
                Event::ShapeRedeemed(e) => {
                    Activity { actor: e.to, units: Some(units(e.amountWei)), ..row("redeem", &[e.tokenId]) }
                }
                Event::BlackShapeCreated(e) => {
                    Activity { units: Some(units(e.burnedWei)), ..row("burnBacking", &[e.tokenId]) }
                }
                Event::OwnerTokenMoved(e) => {
                    let ends = [e.fromTokenId, e.toTokenId].into_iter().filter_map(TokenId::from_word);
                    row("ownerTokenMoved", &ends.map(|id| id.0).collect::<Vec<_>>())
                }
                Event::Transfer(e) if !e.from.is_zero() && !e.to.is_zero() => {
                    Activity { actor: e.from, counterparty: Some(e.to), ..row("transfer", &[e.tokenId]) }
                }
                _ => continue,
            };
            self.effects.activity.push(activity);
        }
        Ok(())
    }

    fn derive_edges(
        &mut self,
        place: Place,
        kind: &'static str,
        parent: U256,
        denomination: u8,
        children: &[U256],
    ) -> Result<()> {
        for (position, child) in children.iter().enumerate() {
            let child = self.token(child.saturating_to())?;
            self.effects.edges.push(Edge {
                sequence: self.effects.totals.edges,
                kind,
                place,
                position,
                parent: parent.saturating_to(),
                parent_denomination: denomination,
                child: child.id,
                child_seed: child.shape.seed,
                child_mint_denomination: child.birth.denomination,
            });
            self.effects.totals.edges += 1;
        }
        Ok(())
    }
}
