//! Tokens changing hands.

use super::{
    Ledger, Standing,
    cursor::{Cursor, describe},
};
use crate::Result;
use alloy_primitives::{Address, U256};
use shapes_protocol::{
    abi::IShapes as I,
    events::{self, Event},
};
use std::collections::VecDeque;

/// What is left of an operation that has begun to call out. Until it ends, no other operation can start.
#[derive(Default)]
pub(super) struct Deliveries {
    pub(super) ids: VecDeque<u64>,
    /// A split or a decompose names its recipient only in its first delivery.
    pub(super) to: Option<Address>,
    /// The event that closes a decompose, and the owner token after it.
    pub(super) owner_token: Option<(Event, u64)>,
}

impl Deliveries {
    pub(super) fn awaits_owner_token(&self) -> bool {
        self.ids.is_empty() && self.owner_token.is_some()
    }

    pub(super) fn require_done(&self, cursor: &Cursor<'_>) -> Result<()> {
        match (self.ids.front(), &self.owner_token) {
            (Some(&id), _) => {
                Err(cursor.contradiction(Some(U256::from(id)), format_args!("the delivery of Shape {id}")))
            }
            (None, Some((event, id))) => Err(cursor.contradiction(Some(U256::from(*id)), describe(event))),
            (None, None) => Ok(()),
        }
    }
}

impl Ledger<'_> {
    pub(super) fn delivery(&mut self, cursor: &mut Cursor<'_>, transfer: &I::Transfer) -> Result<()> {
        let id = self.deliveries.ids.pop_front().filter(|_| !transfer.to.is_zero());
        let id = id.ok_or_else(|| cursor.contradiction(None, "no such delivery"))?;
        let holder = *self.deliveries.to.get_or_insert(transfer.to);
        cursor.expect([events::delivery(holder, id.into())])?;
        let token = self.token(id)?;
        self.store(Standing { holder, live: true, ..token });
        self.effects.totals.supply += 1;
        Ok(())
    }

    pub(super) fn return_owner_token(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        if let Some((event, id)) = self.deliveries.owner_token.take() {
            cursor.expect([event])?;
            self.move_owner_token(Some(id));
        }
        Ok(())
    }

    pub(super) fn transfer(&mut self, cursor: &mut Cursor<'_>, transfer: &I::Transfer) -> Result<()> {
        let token = self.live(cursor, transfer.tokenId)?;
        cursor.expect([Event::Transfer(I::Transfer { from: token.holder, ..*transfer })])?;
        self.store(Standing { holder: transfer.to, ..token });
        Ok(())
    }

    pub(super) fn approval(&mut self, cursor: &mut Cursor<'_>, approval: &I::Approval) -> Result<()> {
        let owner = self.live(cursor, approval.tokenId)?.holder;
        cursor.expect([Event::Approval(I::Approval { owner, ..*approval })])
    }

    pub(super) fn destroy(&mut self, token: Standing) {
        self.store(Standing { live: false, ..token });
        self.effects.totals.supply -= 1;
    }

    pub(super) fn move_owner_token(&mut self, to: Option<u64>) {
        self.effects.totals.owner_token = to;
        self.effects.totals.owner_token_moved_at = self.block.id.number;
    }
}
