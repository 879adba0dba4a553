//! The operations. Each reads its arguments from the logs, runs the rule, and expects the events that follow from it.

use super::{
    IssuedId, Ledger, LedgerToken,
    cursor::Cursor,
    movements::{Funding, Reason, backing},
    transfers::Deliveries,
};
use crate::{Error, Result, shapes::MovementCause};
use alloy_primitives::{Address, U256};
use shapes_protocol::{
    ComposeRecord, Denomination, Refusal, Shape, Token, TokenId,
    abi::IShapes as I,
    burn_backing,
    events::{self, Event},
    operations::{Compose, Decompose, Split, Storage, retire},
};
use shapes_rpc::Log;
use std::borrow::Borrow;

fn refused(cursor: &Cursor<'_>, token: &LedgerToken, refusal: Refusal) -> Error {
    cursor.contradiction(Some(token.id.into()), format_args!("a refusal ({refusal})"))
}

impl Ledger<'_> {
    pub(super) fn operation(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        self.deliveries.require_done(cursor)?;
        // Several operations open with events that do not say which operation they belong to.
        let telling = cursor.rest().iter().find(|entry| match &entry.event {
            Event::Transfer(transfer) => !transfer.to.is_zero(),
            Event::OwnerTokenMoved(_) | Event::ShapeAbsorbed(_) | Event::MintFeeAccrued(_) => false,
            _ => true,
        });
        match telling.map(|entry| (&entry.event, entry.log)) {
            Some((Event::ShapeMinted(first), _)) => self.mint(cursor, first),
            Some((Event::Composed(event), log)) => self.compose(cursor, event, log),
            Some((Event::Decomposed(event), log)) => self.decompose(cursor, event, log),
            Some((Event::Split(event), log)) => self.split(cursor, event, log),
            Some((Event::ShapeRedeemed(event), log)) => self.redeem(cursor, event, log),
            Some((Event::BlackShapeCreated(event), log)) => self.burn_backing(cursor, event, log),
            _ => Err(cursor.contradiction(None, "the start of a whole operation")),
        }
    }

    pub(super) fn deployment(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let first = cursor.rest().iter().find_map(|entry| match &entry.event {
            Event::ShapeMinted(minted) => Some(minted),
            _ => None,
        });
        let first = first.ok_or_else(|| cursor.contradiction(None, "the deployment, which mints Shape 0"))?;
        let log = cursor.log();
        let token = self.issue(log.tx_hash, Shape::minted(first.seed, Denomination::MIN), None);
        cursor.expect(events::deployment(self.ladder, first.to, &token.token()))?;
        let token = LedgerToken { holder: first.to, live: true, ..token };
        self.note_delivery(log, &token, Funding::Mint { fee: U256::ZERO, fee_recipient: None });
        self.store(token);
        self.effects.totals.supply = 1;
        self.effects.totals.redeemable_units = token.shape.backing_units().into();
        self.storage(log).set_owner_token(Some(token.id.into()))?;
        let settings = self.settings_mut();
        settings.admin = first.to;
        settings.artist = first.to;
        Ok(())
    }

    fn mint(&mut self, cursor: &mut Cursor<'_>, first: &I::ShapeMinted) -> Result<()> {
        let subject = Some(TokenId(first.tokenId));
        let denomination = self.ladder.denomination(first.amountWei);
        let denomination = denomination.ok_or_else(|| cursor.contradiction(subject, "an amount on the ladder"))?;
        let (paid, announcements) = match cursor.peek() {
            Some(Event::MintFeeAccrued(fees)) => (fees.amountWei, &cursor.rest()[1..]),
            _ => (U256::ZERO, cursor.rest()),
        };
        let mut tokens = Vec::new();
        for entry in announcements {
            match &entry.event {
                Event::ShapeMinted(minted) => {
                    let token = self.issue(entry.log.tx_hash, Shape::minted(minted.seed, denomination), None);
                    tokens.push(token.token());
                }
                Event::InkGene(_) => {}
                _ => break,
            }
        }
        if tokens.is_empty() {
            return Err(cursor.contradiction(subject, "the start of a mint"));
        }
        let quantity = U256::from(tokens.len());
        // No event announces the first fee, so the first mint shows it.
        let fee = self.settings().charged_fee.unwrap_or((paid / quantity).min(self.ladder.unit()));
        if self.settings().charged_fee.is_none() {
            self.settings_mut().charged_fee = Some(fee);
        }
        cursor.expect(events::mint(self.ladder, fee * quantity, first.to, &tokens))?;
        self.effects.totals.pending_fees += fee * quantity;
        self.effects.totals.redeemable_units += u64::from(denomination.units()) * tokens.len() as u64;
        let funding = Funding::Mint { fee, fee_recipient: self.settings().fee_recipient };
        self.await_deliveries(&tokens, Some(first.to), funding);
        Ok(())
    }

    fn compose(&mut self, cursor: &mut Cursor<'_>, event: &I::Composed, log: &Log) -> Result<()> {
        let survivor = self.live(cursor, event.survivorId)?;
        let inputs = event.burnedIds.iter().map(|id| self.live(cursor, *id)).collect::<Result<Vec<_>>>()?;
        if let Some(stray) = inputs.iter().find(|input| input.holder != survivor.holder) {
            let expected = format!("no compose by {} of a Shape held by {}", survivor.holder, stray.holder);
            return Err(cursor.contradiction(Some(stray.id.into()), expected));
        }
        let reason = Reason::Other(MovementCause::Compose, None);
        for input in &inputs {
            self.note_movement(log, input, -backing(input), reason);
        }
        self.note_movement(log, &survivor, inputs.iter().map(backing).sum(), reason);
        let inputs: Vec<Token> = inputs.iter().map(LedgerToken::token).collect();
        let compose =
            Compose::check(&survivor.token(), &inputs).map_err(|refusal| refused(cursor, &survivor, refusal))?;
        let outcome = compose.apply(&mut self.storage(log))?;
        cursor.expect(events::compose(survivor.holder, &outcome.survivor, outcome.record.borrow()))
    }

    fn decompose(&mut self, cursor: &mut Cursor<'_>, event: &I::Decomposed, log: &Log) -> Result<()> {
        let before = self.live(cursor, event.survivorId)?;
        let survivor = before.token();
        let impossible = || cursor.contradiction(None, "no decompose of a Shape that is Black or has no record");
        let decompose = Decompose::check(&survivor).map_err(|_| impossible())?;
        let outcome = decompose.apply(&mut self.storage(log))?.ok_or_else(impossible)?;
        let record: &ComposeRecord = outcome.record.borrow();
        cursor.expect(events::decompose(survivor.id, record))?;
        let given_back = backing(&before) - i64::from(record.survivor.backing_units());
        let funding = self.note_outflow(log, &before, given_back, MovementCause::Decompose);
        self.await_deliveries(&record.inputs, None, funding);
        self.deliveries.owner_token = events::owner_token_returned(survivor.id, record).zip(outcome.owner_token_return);
        Ok(())
    }

    fn split(&mut self, cursor: &mut Cursor<'_>, event: &I::Split, log: &Log) -> Result<()> {
        let parent = self.live(cursor, event.tokenId)?;
        let outputs: Result<Vec<_>, _> = event.outDenoms.iter().copied().map(Denomination::from_index).collect();
        let split = outputs.and_then(|outputs| Split::check(&parent.token(), &outputs));
        let split = split.map_err(|refusal| refused(cursor, &parent, refusal))?;
        let outcome = split.apply(&mut self.storage(log))?;
        cursor.expect(events::split(parent.holder, &parent.token(), outcome.was_owner_token, &outcome.children))?;
        let funding = self.note_outflow(log, &parent, backing(&parent), MovementCause::Split);
        self.await_deliveries(&outcome.children, None, funding);
        Ok(())
    }

    fn redeem(&mut self, cursor: &mut Cursor<'_>, event: &I::ShapeRedeemed, log: &Log) -> Result<()> {
        let token = self.live(cursor, event.tokenId)?;
        let outcome = retire(&mut self.storage(log), token.id.into())?;
        cursor.expect(events::redeem(self.ladder, token.holder, event.to, &token.token(), outcome.was_owner_token))?;
        self.note_movement(log, &token, -backing(&token), Reason::Other(MovementCause::Redeem, Some(event.to)));
        self.effects.totals.redeemable_units -= u64::from(token.shape.backing_units());
        self.effects.totals.black -= u64::from(token.shape.is_black);
        Ok(())
    }

    fn burn_backing(&mut self, cursor: &mut Cursor<'_>, event: &I::BlackShapeCreated, log: &Log) -> Result<()> {
        let token = self.live(cursor, event.tokenId)?;
        let shape = burn_backing(&token.token()).map_err(|refusal| refused(cursor, &token, refusal))?;
        cursor.expect(events::burn_backing(self.ladder, &Token::new(token.id, shape)))?;

        self.note_movement(log, &token, -backing(&token), Reason::Other(MovementCause::BurnBacking, None));
        self.store(LedgerToken { shape, ..token });
        let units = u64::from(token.shape.backing_units());
        let totals = &mut self.effects.totals;
        totals.redeemable_units -= units;
        totals.burned_units += units;
        totals.black += 1;
        Ok(())
    }

    fn await_deliveries(&mut self, tokens: &[Token], to: Option<Address>, funding: Funding) {
        let ids = tokens.iter().map(|token| IssuedId::of(token.id)).collect();
        self.deliveries = Deliveries { ids, funding: Some(funding), to, owner_token: None };
    }
}
