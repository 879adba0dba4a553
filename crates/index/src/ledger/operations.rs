//! The operations. Each reads its arguments from the logs, runs the rule, and expects the events that follow from it.

use super::{Birth, Ledger, SplitBirth, StackedRecord, Standing, cursor::Cursor, transfers::Deliveries};
use crate::{Error, Result};
use alloy_primitives::{Address, U256};
use shapes_protocol::{
    ComposeRecord, Denomination, Refusal, Shape, SplitOrigin, Token, TokenId,
    abi::IShapes as I,
    burn_backing, compose,
    events::{self, Event},
    split,
};
use std::sync::Arc;

fn refused(cursor: &Cursor<'_>, token: U256, refusal: Refusal) -> Error {
    cursor.contradiction(Some(token), format_args!("a refusal ({refusal})"))
}

/// An id that the ledger issued itself.
fn number(id: TokenId) -> u64 {
    id.0.saturating_to()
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
        match telling.map(|entry| (&entry.event, entry.log.order_key())) {
            Some((Event::ShapeMinted(first), _)) => self.mint(cursor, first),
            Some((Event::Composed(event), key)) => self.compose(cursor, event, key),
            Some((Event::Decomposed(event), _)) => self.decompose(cursor, event),
            Some((Event::Split(event), _)) => self.split(cursor, event),
            Some((Event::ShapeRedeemed(event), _)) => self.redeem(cursor, event),
            Some((Event::BlackShapeCreated(event), _)) => self.burn_backing(cursor, event),
            _ => Err(cursor.contradiction(None, "the start of a whole operation")),
        }
    }

    pub(super) fn deployment(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let first = cursor.rest().iter().find_map(|entry| match &entry.event {
            Event::ShapeMinted(minted) => Some(minted),
            _ => None,
        });
        let first = first.ok_or_else(|| cursor.contradiction(None, "the deployment, which mints Shape 0"))?;
        let token = self.issue(cursor, Shape::minted(first.seed, Denomination::MIN), None);
        cursor.expect(events::deployment(self.ladder, first.to, &token.token()))?;
        self.store(Standing { holder: first.to, live: true, ..token });
        self.effects.totals.supply = 1;
        self.effects.totals.redeemable_units = token.shape.backing_units().into();
        self.move_owner_token(Some(token.id));
        let settings = self.settings_mut();
        (settings.admin, settings.artist) = (first.to, first.to);
        Ok(())
    }

    fn mint(&mut self, cursor: &mut Cursor<'_>, first: &I::ShapeMinted) -> Result<()> {
        let denomination = self.ladder.denomination(first.amountWei);
        let denomination =
            denomination.ok_or_else(|| cursor.contradiction(Some(first.tokenId), "an amount on the ladder"))?;
        let (paid, announcements) = match cursor.peek() {
            Some(Event::MintFeeAccrued(fees)) => (fees.amountWei, &cursor.rest()[1..]),
            _ => (U256::ZERO, cursor.rest()),
        };
        let mut tokens = Vec::new();
        for entry in announcements {
            match &entry.event {
                Event::ShapeMinted(minted) => {
                    tokens.push(self.issue(cursor, Shape::minted(minted.seed, denomination), None).token());
                }
                Event::InkGene(_) => {}
                _ => break,
            }
        }
        if tokens.is_empty() {
            return Err(cursor.contradiction(Some(first.tokenId), "the start of a mint"));
        }
        let quantity = U256::from(tokens.len());
        let implied_fee = (paid / quantity).min(self.ladder.unit());
        let fee = match self.settings().charged_fee {
            Some(fee) => fee,
            None => *self.settings_mut().charged_fee.insert(implied_fee),
        };
        cursor.expect(events::mint(self.ladder, fee * quantity, first.to, &tokens))?;
        self.effects.totals.pending_fees += fee * quantity;
        self.effects.totals.redeemable_units += u64::from(denomination.units()) * tokens.len() as u64;
        self.await_deliveries(&tokens, Some(first.to));
        Ok(())
    }

    fn compose(&mut self, cursor: &mut Cursor<'_>, event: &I::Composed, key: u64) -> Result<()> {
        let survivor = self.live(cursor, event.survivorId)?;
        let inputs = event.burnedIds.iter().map(|id| self.live(cursor, *id)).collect::<Result<Vec<_>>>()?;
        if let Some(stray) = inputs.iter().find(|input| input.holder != survivor.holder) {
            let expected = format!("no compose by {} of a Shape held by {}", survivor.holder, stray.holder);
            return Err(cursor.contradiction(Some(U256::from(stray.id)), expected));
        }
        let tokens: Vec<Token> = inputs.iter().map(Standing::token).collect();
        let shape =
            compose(&survivor.token(), &tokens).map_err(|refusal| refused(cursor, event.survivorId, refusal))?;
        let record = ComposeRecord::new(survivor.shape, tokens, self.effects.totals.owner_token.map(TokenId::from));
        cursor.expect(events::compose(survivor.holder, &Token::new(survivor.id, shape), &record))?;

        if record.owner_token_from.is_some() {
            self.move_owner_token(Some(survivor.id));
        }
        inputs.into_iter().for_each(|input| self.destroy(input));
        self.effects.records.insert(key, Arc::new(StackedRecord { below: survivor.record, record }));
        self.store(Standing { shape, depth: survivor.depth + 1, record: Some(key), ..survivor });
        Ok(())
    }

    fn decompose(&mut self, cursor: &mut Cursor<'_>, event: &I::Decomposed) -> Result<()> {
        let survivor = self.live(cursor, event.survivorId)?;
        let key = survivor.record.filter(|_| !survivor.shape.is_black);
        let key =
            key.ok_or_else(|| cursor.contradiction(None, "no decompose of a Shape that is Black or has no record"))?;
        let StackedRecord { below, record } = &*self.record(key)?;
        cursor.expect(events::decompose(survivor.id.into(), record))?;

        self.store(Standing { shape: record.survivor, depth: survivor.depth - 1, record: *below, ..survivor });
        self.await_deliveries(&record.inputs, None);
        self.deliveries.owner_token =
            events::owner_token_returned(survivor.id.into(), record).zip(record.owner_token_from.map(number));
        Ok(())
    }

    fn split(&mut self, cursor: &mut Cursor<'_>, event: &I::Split) -> Result<()> {
        let parent = self.live(cursor, event.tokenId)?;
        let newest = parent.record.map(|key| self.record(key)).transpose()?;
        let shapes = (event.outDenoms.iter().map(|index| Denomination::from_index(*index)))
            .collect::<Result<Vec<_>, _>>()
            .and_then(|outputs| split(&parent.token(), newest.as_ref().map(|newest| &newest.record), &outputs))
            .map_err(|refusal| refused(cursor, event.tokenId, refusal))?;
        let inherited = parent.birth.split_origin;
        let mut children = Vec::with_capacity(shapes.len());
        for (child_index, shape) in (0..).zip(shapes) {
            let origin = SplitBirth {
                parent: parent.id,
                parent_denomination: parent.shape.denomination,
                origin_denomination: SplitOrigin::new(parent.token(), inherited, child_index).origin_denomination,
                child_index,
            };
            children.push(self.issue(cursor, shape, Some(origin)).token());
        }
        let is_owner_token = self.effects.totals.owner_token == Some(parent.id);
        cursor.expect(events::split(parent.holder, &parent.token(), is_owner_token, &children))?;

        if is_owner_token {
            self.move_owner_token(children.first().map(|child| number(child.id)));
        }
        self.destroy(parent);
        self.await_deliveries(&children, None);
        Ok(())
    }

    fn redeem(&mut self, cursor: &mut Cursor<'_>, event: &I::ShapeRedeemed) -> Result<()> {
        let token = self.live(cursor, event.tokenId)?;
        let is_owner_token = self.effects.totals.owner_token == Some(token.id);
        cursor.expect(events::redeem(self.ladder, token.holder, event.to, &token.token(), is_owner_token))?;

        if is_owner_token {
            self.move_owner_token(None);
        }
        self.destroy(token);
        self.effects.totals.redeemable_units -= u64::from(token.shape.backing_units());
        self.effects.totals.black -= u64::from(token.shape.is_black);
        Ok(())
    }

    fn burn_backing(&mut self, cursor: &mut Cursor<'_>, event: &I::BlackShapeCreated) -> Result<()> {
        let token = self.live(cursor, event.tokenId)?;
        let shape = burn_backing(&token.token()).map_err(|refusal| refused(cursor, event.tokenId, refusal))?;
        cursor.expect(events::burn_backing(self.ladder, &Token::new(token.id, shape)))?;

        self.store(Standing { shape, ..token });
        let (totals, units) = (&mut self.effects.totals, u64::from(token.shape.backing_units()));
        totals.redeemable_units -= units;
        totals.burned_units += units;
        totals.black += 1;
        Ok(())
    }

    /// Gives the next id to a token that nobody holds yet.
    fn issue(&mut self, cursor: &Cursor<'_>, shape: Shape, split: Option<SplitBirth>) -> Standing {
        let (id, block, tx_hash) = (self.effects.totals.minted, self.block.id, cursor.log().tx_hash);
        let birth =
            Birth { denomination: shape.denomination, block: block.number, timestamp: block.timestamp, tx_hash, split };
        let token = Standing {
            id,
            shape,
            holder: Address::ZERO,
            live: false,
            depth: 0,
            birth: birth.into(),
            record: None,
            since: block.number,
        };
        self.effects.totals.minted += 1;
        self.effects.births.push(birth);
        self.store(token);
        token
    }

    fn await_deliveries(&mut self, tokens: &[Token], to: Option<Address>) {
        self.deliveries =
            Deliveries { ids: tokens.iter().map(|token| number(token.id)).collect(), to, owner_token: None };
    }
}
