//! Tokens changing hands.

use super::{IssuedId, Ledger, LedgerToken, cursor::Cursor, movements::Funding};
use crate::{Result, contradiction::describe};
use alloy_primitives::Address;
use shapes_protocol::{
    abi::IShapes as I,
    events::{self, Event},
    operations::OwnerTokenReturn,
};
use std::collections::VecDeque;

/// What is left of an operation that has begun to call out. Until it ends, no other operation can start.
#[derive(Default)]
pub(super) struct Deliveries {
    pub(super) ids: VecDeque<IssuedId>,
    /// `None` before the first operation.
    pub(super) funding: Option<Funding>,
    /// A split or a decompose names its recipient only in its first delivery.
    pub(super) to: Option<Address>,
    /// The event that closes a decompose, and the move that it announces.
    pub(super) owner_token: Option<(Event, OwnerTokenReturn)>,
}

impl Deliveries {
    pub(super) fn awaits_owner_token(&self) -> bool {
        self.ids.is_empty() && self.owner_token.is_some()
    }

    pub(super) fn require_done(&self, cursor: &Cursor<'_>) -> Result<()> {
        match (self.ids.front(), &self.owner_token) {
            (Some(&id), _) => {
                Err(cursor.contradiction(Some(id.into()), format_args!("the delivery of Shape {}", id.0)))
            }
            (None, Some((event, owner_token))) => Err(cursor.contradiction(Some(owner_token.input()), describe(event))),
            (None, None) => Ok(()),
        }
    }
}

impl Ledger<'_> {
    pub(super) fn delivery(&mut self, cursor: &mut Cursor<'_>, transfer: &I::Transfer) -> Result<()> {
        let next = self.deliveries.ids.pop_front().zip(self.deliveries.funding);
        let Some((id, funding)) = next.filter(|_| !transfer.to.is_zero()) else {
            return Err(cursor.contradiction(None, "no such delivery"));
        };
        let holder = self.deliveries.to.unwrap_or(transfer.to);
        self.deliveries.to = Some(holder);
        let log = cursor.log();
        cursor.expect([events::delivery(holder, id.into())])?;
        let token = LedgerToken { holder, live: true, ..self.token(id)? };
        self.note_move(log, &token, Address::ZERO, holder);
        self.note_delivery(log, &token, funding);
        self.store(token);
        self.effects.totals.supply += 1;
        Ok(())
    }

    pub(super) fn return_owner_token(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let Some((event, owner_token)) = self.deliveries.owner_token.take() else { return Ok(()) };
        let log = cursor.log();
        cursor.expect([event])?;
        owner_token.apply(&mut self.storage(log))
    }

    pub(super) fn transfer(&mut self, cursor: &mut Cursor<'_>, transfer: &I::Transfer) -> Result<()> {
        let token = self.live(cursor, transfer.tokenId)?;
        self.note_move(cursor.log(), &token, token.holder, transfer.to);
        self.note_transfer(cursor.log(), &token, transfer.to);
        cursor.expect([Event::Transfer(I::Transfer { from: token.holder, ..*transfer })])?;
        self.store(LedgerToken { holder: transfer.to, ..token });
        Ok(())
    }

    pub(super) fn approval(&mut self, cursor: &mut Cursor<'_>, approval: &I::Approval) -> Result<()> {
        let owner = self.live(cursor, approval.tokenId)?.holder;
        cursor.expect([Event::Approval(I::Approval { owner, ..*approval })])
    }
}
