//! The movements of each operation. They are noted as it runs, since a transaction can change one Shape many times.

use super::{IssuedId, Ledger, LedgerToken};
use crate::{OrderKey, shapes::MovementCause};
use alloy_primitives::{Address, B256, U256};
use shapes_rpc::Log;

/// A row on its way into `movement`.
pub(crate) struct NewMovement {
    pub(crate) id: OrderKey,
    pub(crate) timestamp: u64,
    pub(crate) tx_hash: B256,
    pub(crate) account: Address,
    pub(crate) token: IssuedId,
    pub(crate) delta_units: i64,
    pub(crate) reason: Reason,
}

impl NewMovement {
    /// Whether the two can be stored in one run.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.id.block() == other.id.block()
            && self.tx_hash == other.tx_hash
            && self.account == other.account
            && self.reason == other.reason
    }
}

/// Why backing moved, and the other party.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reason {
    /// The fee's recipient is unknown until an event names one.
    Mint {
        fee: U256,
        fee_recipient: Option<Address>,
    },
    Other(MovementCause, Option<Address>),
}

/// Where the backing of an operation's deliveries comes from.
#[derive(Clone, Copy)]
pub(super) enum Funding {
    Mint {
        fee: U256,
        fee_recipient: Option<Address>,
    },
    /// The Shape that was split or decomposed, whose own movement is at this place among the block's.
    Shape {
        cause: MovementCause,
        movement: usize,
    },
}

pub(super) fn backing(token: &LedgerToken) -> i64 {
    token.shape.backing_units().into()
}

impl Ledger<'_> {
    /// Notes a change in what the token's holder has in it. A Black Shape has nothing to move.
    pub(super) fn note_movement(&mut self, log: &Log, token: &LedgerToken, delta_units: i64, reason: Reason) {
        if delta_units == 0 {
            return;
        }
        let block = self.block.id;
        let movements = &mut self.effects.movements;
        movements.push(NewMovement {
            id: OrderKey(OrderKey::first_of(block.number).0 + movements.len() as u64),
            timestamp: block.timestamp,
            tx_hash: log.tx_hash,
            account: token.holder,
            token: token.id,
            delta_units,
            reason,
        });
    }

    pub(super) fn note_transfer(&mut self, log: &Log, token: &LedgerToken, to: Address) {
        if to == token.holder {
            return;
        }
        let with = |counterparty| Reason::Other(MovementCause::Transfer, Some(counterparty));
        self.note_movement(log, token, -backing(token), with(to));
        self.note_movement(log, &LedgerToken { holder: to, ..*token }, backing(token), with(token.holder));
    }

    /// Notes the backing that a Shape gives up to the deliveries that follow. The rules allow none that gives nothing.
    pub(super) fn note_outflow(&mut self, log: &Log, token: &LedgerToken, units: i64, cause: MovementCause) -> Funding {
        let movement = self.effects.movements.len();
        self.note_movement(log, token, -units, Reason::Other(cause, None));
        Funding::Shape { cause, movement }
    }

    pub(super) fn note_delivery(&mut self, log: &Log, delivered: &LedgerToken, funding: Funding) {
        let reason = match funding {
            Funding::Mint { fee, fee_recipient } => Reason::Mint { fee, fee_recipient },
            Funding::Shape { cause, movement } => {
                // Only a delivery tells who the recipient is.
                let outflow = &mut self.effects.movements[movement];
                let changes_hands = outflow.account != delivered.holder;
                outflow.reason = Reason::Other(cause, changes_hands.then_some(delivered.holder));
                Reason::Other(cause, changes_hands.then_some(outflow.account))
            }
        };
        self.note_movement(log, delivered, backing(delivered), reason);
    }
}
