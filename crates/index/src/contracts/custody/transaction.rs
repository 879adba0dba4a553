//! One transaction as a custodian sees it: its own events in order, and between them the Shapes that come and go.

use super::{
    Custodian, HandoverKind, Held, Journaled, Place,
    tables::{custody_mint, handover},
};
use crate::{
    Error, OrderKey, Result,
    contradiction::{contradiction, describe},
    shapes::{
        Activity, ActivityKind,
        codec::row_id,
        ledger::{IssuedId, Move},
    },
    store::{Deployment, NewRows, values},
};
use alloy_primitives::{Address, U256};
use shapes_rpc::{Block, Log};
use std::{
    collections::BTreeMap,
    fmt::{Debug, Display},
    mem,
};

/// The error is what the rules give in place of the event.
pub(crate) type Checked<T = ()> = Result<T, String>;

pub(crate) fn require(holds: bool, expected: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(expected.to_string()) }
}

/// What all transactions of a block share.
#[derive(Clone, Copy)]
pub(crate) struct BlockContext<'a> {
    pub(crate) deployment: Deployment,
    pub(crate) custodian: Custodian,
    pub(crate) block: &'a Block,
}

pub(crate) struct Transaction<'a> {
    pub(crate) context: BlockContext<'a>,
    /// Rows that are only appended. They are dropped if the block has a contradiction.
    pub(crate) rows: &'a mut NewRows,
    /// The log that was read last.
    pub(crate) log: &'a Log,
    /// The logs, and the moves among them, that have not been read.
    logs: &'a [Log],
    moves: &'a [Move],
    held: &'a mut Journaled<IssuedId, Held>,
    /// Shapes that have come or gone, and that no event has accounted for yet.
    arrived: Vec<Move>,
    departed: Vec<(Move, Held)>,
    /// By id.
    activity: BTreeMap<String, Activity>,
}

impl<'a> Transaction<'a> {
    pub(super) fn new(
        context: BlockContext<'a>,
        logs: &'a [Log],
        moves: &'a [Move],
        held: &'a mut Journaled<IssuedId, Held>,
        rows: &'a mut NewRows,
    ) -> Self {
        let (arrived, departed, activity) = Default::default();
        Self { context, rows, log: &logs[0], logs, moves, held, arrived, departed, activity }
    }

    /// The custodian's next event. `decode` gives `None` for one that changes nothing here, or is not known.
    pub(crate) fn next_event<E>(&mut self, decode: fn(&Log) -> Result<Option<E>>) -> Result<Option<E>> {
        while let Some((log, rest)) = self.logs.split_first() {
            self.logs = rest;
            if log.address == self.context.custodian.address {
                self.log = log;
                if let Some(event) = decode(log)? {
                    return Ok(Some(event));
                }
            } else if let Some((next, rest)) = self.moves.split_first().filter(|(next, _)| next.log_index == log.index)
            {
                self.log = log;
                self.moves = rest;
                let found = || format!("its transfer to {}", next.to);
                self.take_in(*next).map_err(|expected| contradiction(log, Some(next.id.into()), expected, &found()))?;
            }
        }
        Ok(None)
    }

    /// Reads ahead to the next move, which the present event has announced.
    pub(crate) fn read_move_of(&mut self, id: U256) -> Checked {
        let next = self.moves.split_first().filter(|(next, _)| U256::from(next.id.0) == id);
        let (next, rest) = next.ok_or_else(|| format!("such an event only with a transfer of Shape {id}"))?;
        self.moves = rest;
        self.take_in(*next)
    }

    fn take_in(&mut self, next: Move) -> Checked {
        if next.from != self.context.custodian.address {
            self.arrived.push(next);
            return Ok(());
        }
        let held = self.held.remove(next.id).filter(|held| held.place != Place::Stranded);
        self.departed.push((next, held.ok_or("no way out for a Shape that is in no pack, lot or bid")?));
        Ok(())
    }

    /// The moves that have not been read.
    pub(crate) fn moves(&self) -> &'a [Move] {
        self.moves
    }

    /// The Shapes that have come, and that no event has accounted for yet.
    pub(crate) fn arrived(&self) -> &[Move] {
        &self.arrived
    }

    /// Puts the last `count` Shapes to arrive on the end of a list that has `length` so far, and gives them.
    pub(crate) fn admit(&mut self, count: usize, place: Place, length: u32) -> Checked<Vec<Move>> {
        let arrived = self.arrived.len();
        let first = arrived.checked_sub(count).ok_or_else(|| format!("at most the {arrived} Shapes that came"))?;
        let admitted = self.arrived.split_off(first);
        for (position, shape) in (length..).zip(&admitted) {
            self.held.set(shape.id, Held { place, position, units: shape.units });
        }
        Ok(admitted)
    }

    /// Notes who paid for those of these Shapes that were minted.
    pub(crate) fn note_payer(&mut self, shapes: &[Move], payer: Address) {
        for shape in shapes.iter().filter(|shape| shape.from.is_zero()) {
            self.rows.add(&custody_mint::TABLE, values![self.context.block.id.number, shape.id, payer]);
        }
    }

    /// Notes that the present log passes backing on. A pack that stays with its owner passes nothing.
    pub(crate) fn hand_over(&mut self, kind: HandoverKind, holding: u64, [giver, taker]: [Address; 2], units: u64) {
        if kind == HandoverKind::Pack && giver == taker {
            return;
        }
        let BlockContext { custodian, block, .. } = self.context;
        let log = self.log;
        let row = values![
            OrderKey::of(log),
            block.id.timestamp,
            log.tx_hash,
            kind,
            custodian.address,
            holding,
            giver,
            taker,
            units
        ];
        self.rows.add(&handover::TABLE, row);
    }

    /// Accounts for the Shapes that have left, which must be those at these positions, and gives them.
    pub(crate) fn release(
        &mut self,
        place: Place,
        positions: impl Iterator<Item = u32>,
        to: Address,
    ) -> Checked<Vec<Move>> {
        let departed = mem::take(&mut self.departed);
        let found = departed.iter().map(|(shape, held)| (held.place, held.position, shape.to));
        let shapes: Vec<Move> = departed.iter().map(|(shape, _)| *shape).collect();
        if found.eq(positions.map(|position| (place, position, to))) {
            return Ok(shapes);
        }
        let ids: Vec<u64> = shapes.iter().map(|shape| shape.id.0).collect();
        Err(format!("such an event only once its own Shapes have left for {to}, where those that left are {ids:?}"))
    }

    /// Moves a Shape within the custodian, if it is where `from` says.
    pub(crate) fn relocate(&mut self, id: U256, from: (Place, u32), (place, position): (Place, u32)) -> Checked {
        let issued = IssuedId::of(id);
        let held = self.held.get(issued).filter(|held| (held.place, held.position) == from).copied();
        let held = held.ok_or_else(|| format!("another Shape than {id} at place {} of the list", from.1))?;
        self.held.set(issued, Held { place, position, ..held });
        Ok(())
    }

    pub(crate) fn require_worth(&self, wei: U256, units: u64) -> Checked {
        let backing = self.context.deployment.ladder.units_to_wei(units);
        require(wei == backing, format_args!("a value of {backing} wei"))
    }

    /// The row of activity whose id ends so. If there is none yet, it is made at the present log.
    pub(crate) fn shared_activity(
        &mut self,
        suffix: impl Display,
        kind: ActivityKind,
        actor: Address,
    ) -> &mut Activity {
        let block = self.context.block.id;
        self.activity.entry(row_id(self.log.tx_hash, suffix)).or_insert_with(|| Activity {
            order_key: OrderKey::of(self.log),
            block: block.number,
            timestamp: block.timestamp,
            tx_hash: self.log.tx_hash,
            kind,
            actor,
            counterparty: None,
            amount_units: None,
            token_ids: Vec::new(),
            auction_id: None,
            auction_units: None,
            pack_id: None,
            related_pack_id: None,
        })
    }

    pub(crate) fn has_activity(&self, suffix: impl Display) -> bool {
        self.activity.contains_key(&row_id(self.log.tx_hash, suffix))
    }

    /// The present log's own row of activity.
    pub(crate) fn activity(&mut self, kind: ActivityKind, actor: Address) -> &mut Activity {
        self.shared_activity(self.log.index, kind, actor)
    }

    pub(crate) fn contradiction(&self, expected: String, found: Option<&impl Debug>) -> Error {
        contradiction(self.log, None, expected, &found.map_or("no further log".into(), describe))
    }

    /// A custodian accepts a mint only as a part of one of its operations, whose event accounts for it.
    pub(crate) fn require_no_stray_mint(&self) -> Result<()> {
        let Some(stray) = self.arrived.iter().find(|shape| shape.from.is_zero()) else { return Ok(()) };
        Err(contradiction(self.log, Some(stray.id.into()), "an event for the Shape that was minted", "none"))
    }

    /// Strands what has come unasked, and gives the activity by id.
    pub(super) fn finish(self) -> Result<BTreeMap<String, Activity>> {
        if let Some((shape, _)) = self.departed.first() {
            return Err(contradiction(self.log, Some(shape.id.into()), "an event for the Shape that left", "none"));
        }
        for shape in self.arrived {
            self.held.set(shape.id, Held { place: Place::Stranded, position: 0, units: shape.units });
        }
        Ok(self.activity)
    }
}
