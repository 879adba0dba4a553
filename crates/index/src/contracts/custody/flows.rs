//! What came and went for an account inside the custodians, which a statement shows beside its movements.

use super::tables::handover;
use crate::{
    OrderKey, Result,
    shapes::{Movement, tables::movement},
    store::{FromRow, Row, Snapshot, named_kinds, values},
};
use alloy_primitives::{Address, B256};
use shapes_protocol::TokenId;
use std::{collections::BTreeSet, ops::RangeInclusive};

named_kinds! {
    /// What passes in a [`Handover`].
    HandoverKind {
        /// A pack that is transferred, or made or unsealed for another account.
        Pack = "pack",
        /// The ETH of a pack's Shapes. Its claimant may be the payee itself.
        Ether = "ether",
        /// The winning bid of an auction that is settled.
        Bid = "bid",
    }
}

/// Backing that passes from one account to another while a custodian holds it, or leaves a pack as ETH.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handover {
    /// Its block.
    pub block: u64,
    /// The time of its block.
    pub timestamp: u64,
    /// Its transaction.
    pub tx_hash: B256,
    /// What passes.
    pub kind: HandoverKind,
    /// The custodian.
    pub contract: Address,
    /// The pack or the auction.
    pub holding: u64,
    /// Whose it was.
    pub giver: Address,
    /// Whose it is.
    pub taker: Address,
    /// The backing.
    pub units: u64,
}

impl Handover {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            block: row.get(handover::ORDER_KEY)?.block(),
            timestamp: row.get(handover::TIME)?,
            tx_hash: row.get(handover::TX_HASH)?,
            kind: row.get(handover::KIND)?,
            contract: row.get(handover::CONTRACT)?,
            holding: row.get(handover::HOLDING)?,
            giver: row.get(handover::GIVER)?,
            taker: row.get(handover::TAKER)?,
            units: row.get(handover::UNITS)?,
        })
    }
}

impl Snapshot {
    /// The number and the time of a block at whose end all was as at a time, or `None` before the deployment. It goes no
    /// further than `last_block`. Blocks without logs are not kept, so it may be earlier than the last block of that time.
    pub fn block_at(&mut self, time: u64, last_block: u64) -> Result<Option<(u64, u64)>> {
        // A block with only a custodian's logs is not among the held ones.
        let tables = if self.format() == 1 { &["block"][..] } else { &["block", "custodian_block"] };
        let mut newest = None;
        for table in tables {
            let sql = format!(
                "SELECT number, block_time FROM {table} WHERE block_time <= ?1 AND number <= ?2 ORDER BY number DESC LIMIT 1"
            );
            for row in self.db()?.query(&sql, &values![time, last_block])? {
                newest = newest.max(Some((row[0].read()?, row[1].read()?)));
            }
        }
        Ok(newest)
    }

    /// The first so many handovers in these blocks, of one account or of all, as far as the custodians' rows go.
    pub fn handovers(
        &mut self,
        party: Option<Address>,
        blocks: RangeInclusive<u64>,
        most: usize,
    ) -> Result<Vec<Handover>> {
        let mut parameters =
            values![OrderKey::first_of(*blocks.start()), OrderKey::first_of(blocks.end() + 1)].to_vec();
        parameters.extend(party.into_iter().flat_map(|party| values![party]));
        let of_party = if party.is_some() { "AND (giver = ?3 OR taker = ?3)" } else { "" };
        let from =
            format!("handover WHERE order_key >= ?1 AND order_key < ?2 {of_party} ORDER BY order_key LIMIT {most}");
        self.db()?.select(handover::TABLE.columns, &from, &parameters)?.iter().map(Handover::from_row).collect()
    }

    /// The first so many mints in these blocks that an account paid a custodian for, as that custodian's movements.
    pub fn mints_paid_by(&mut self, payer: Address, blocks: RangeInclusive<u64>, most: usize) -> Result<Vec<Movement>> {
        self.require_movements(blocks.clone())?;
        self.require_complete(Some(*blocks.end()), |_| true)?;
        let paid = "FROM custody_mint WHERE payer = ?1 AND block_number BETWEEN ?2 AND ?3";
        let from = format!(
            "movement WHERE block_number IN (SELECT block_number {paid}) AND token_id IN (SELECT token_id {paid}) \
             AND cause = 'mint' ORDER BY id LIMIT {most}"
        );
        let rows = self.db()?.select(&[movement::COLUMNS], &from, &values![payer, *blocks.start(), *blocks.end()])?;
        rows.iter().map(Movement::from_row).collect()
    }

    /// The Shapes that were stranded in these blocks, each with its block, as far as the custodians' rows go.
    pub fn strandings(&mut self, blocks: RangeInclusive<u64>) -> Result<BTreeSet<(TokenId, u64)>> {
        let sql = "SELECT id, since_block FROM held_shape WHERE place = 'stranded' AND since_block BETWEEN ?1 AND ?2";
        let rows = self.db()?.query(sql, &values![*blocks.start(), *blocks.end()])?;
        rows.iter().map(|row| Ok((row[0].read()?, row[1].read()?))).collect()
    }
}
