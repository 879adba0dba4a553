//! One custodian's state in memory, against which its logs are checked. It does no I/O once it is loaded.

use super::{
    Custodian, CustodianKind, Journaled, Transaction,
    tables::{activity, held_shape},
    transaction::BlockContext,
};
use crate::{
    Result, auctions, packs,
    shapes::ledger::{IssuedId, Move},
    store::{Deployment, NewRows, sql::Connection},
};
use alloy_primitives::Address;
use shapes_rpc::Block;

/// Why a custodian holds a Shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In this pack, or in the claim that it has become.
    Pack(u64),
    Lot(u64),
    /// In this bidder's escrow for this auction.
    Escrow(u64, Address),
    Stranded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Held {
    pub(crate) place: Place,
    /// Its index in the place's list.
    pub(crate) position: u32,
    pub(crate) units: u64,
}

/// What is particular to one kind of custodian.
pub(crate) trait Rules: Send {
    /// Checks and applies all of a transaction's events.
    fn transaction(&mut self, transaction: &mut Transaction<'_>) -> Result<()>;
    /// Forgets what the present block has changed.
    fn undo(&mut self);
    /// Ends the block, and adds a version of each row that it has changed.
    fn keep(&mut self, custodian: &Custodian, block: u64, rows: &mut NewRows);
}

pub(super) struct Ledger {
    deployment: Deployment,
    held: Journaled<IssuedId, Held>,
    rules: Box<dyn Rules>,
}

impl Ledger {
    pub(super) fn load(db: &mut dyn Connection, deployment: Deployment, custodian: &Custodian) -> Result<Self> {
        let held = Journaled::new(held_shape::load(db, custodian.address)?);
        let rules: Box<dyn Rules> = match custodian.kind {
            CustodianKind::Packs => Box::new(packs::Ledger::load(db, custodian.address)?),
            CustodianKind::AuctionHouse => Box::new(auctions::Ledger::load(db, custodian.address, &held)?),
        };
        Ok(Self { deployment, held, rules })
    }

    /// Gives the rows of the next block, given this custodian's moves in it. A contradiction changes nothing.
    pub(super) fn apply(&mut self, custodian: &Custodian, block: &Block, moves: &[Move]) -> Result<NewRows> {
        let mut rows = NewRows::default();
        if let Err(error) = self.check(custodian, block, moves, &mut rows) {
            self.held.undo();
            self.rules.undo();
            return Err(error);
        }
        for (id, held) in self.held.keep() {
            rows.add(&held_shape::TABLE, held_shape::version(custodian.address, id, block.id.number, held));
        }
        self.rules.keep(custodian, block.id.number, &mut rows);
        Ok(rows)
    }

    fn check(&mut self, custodian: &Custodian, block: &Block, mut moves: &[Move], rows: &mut NewRows) -> Result<()> {
        let context = BlockContext { deployment: self.deployment, custodian: *custodian, block };
        for logs in block.logs.chunk_by(|a, b| a.tx_hash == b.tx_hash) {
            let last_index = logs[logs.len() - 1].index;
            let (own_moves, later_moves) = moves.split_at(moves.partition_point(|it| it.log_index <= last_index));
            moves = later_moves;
            let mut transaction = Transaction::new(context, logs, own_moves, &mut self.held, rows);
            self.rules.transaction(&mut transaction)?;
            let activity = transaction.finish()?;
            if custodian.is_primary {
                activity.into_iter().for_each(|(id, row)| activity::add(rows, id, row));
            }
        }
        Ok(())
    }
}
