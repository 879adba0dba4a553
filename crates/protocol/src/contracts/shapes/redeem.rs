//! The ways that ETH goes out.

use super::{Frame, state::*};
use crate::{
    Token, TokenId,
    abi::IShapes as I,
    burn_backing,
    contracts::failure::{Result, require},
    events,
    operations::{self, RetireOutcome},
    rules::not_black,
};
use alloy_primitives::{Address, U256, address};

const DEAD: Address = address!("0x000000000000000000000000000000000000dEaD");

impl Frame<'_> {
    /// Gives the total paid.
    pub(super) fn redeem(&mut self, ids: &[U256], recipient: Address) -> Result<U256> {
        require(!recipient.is_zero(), I::InvalidRecipient { recipient })?;
        let amounts = self.batch(ids, |frame, id| {
            let token = not_black(frame.held(TokenId(*id))?)?;
            frame.retire(&token, recipient)
        })?;
        let total = amounts.into_iter().sum();
        self.pay(recipient, total)?;
        Ok(total)
    }

    pub(super) fn burn(&mut self, id: TokenId) -> Result<()> {
        let token = self.held(id)?;
        let holder = self.message.caller;
        let amount = self.retire(&token, holder)?;
        if token.shape.is_black { Ok(BLACK_COUNT.subtract(self.host, U256::ONE)?) } else { self.pay(holder, amount) }
    }

    pub(super) fn burn_backing(&mut self, id: TokenId) -> Result<()> {
        let token = Token { id, shape: burn_backing(&self.held(id)?)? };
        let amount = self.ladder.wei(token.shape.denomination);
        self.store_token(&token)?;
        REDEEMABLE_BACKING.subtract(self.host, amount)?;
        BURNED_BACKING.add(self.host, amount)?;
        BLACK_COUNT.add(self.host, U256::ONE)?;
        self.emit_all(events::burn_backing(self.ladder, &token))?;
        self.pay(DEAD, amount)
    }

    pub(super) fn withdraw_fees(&mut self, recipient: Address) -> Result<()> {
        let owed = FEES_OWED.entry(recipient);
        let amount = owed.get(self.host)?;
        require(!amount.is_zero(), I::NoFeesPending)?;
        owed.set(self.host, U256::ZERO)?;
        PENDING_FEES.subtract(self.host, amount)?;
        self.emit(I::FeesWithdrawn { recipient, amountWei: amount })?;
        self.pay(recipient, amount)
    }

    /// Ends a token for good, and gives the wei that it released.
    fn retire(&mut self, token: &Token, payee: Address) -> Result<U256> {
        let RetireOutcome { was_owner_token } = operations::retire(self, token.id)?;
        self.erase_token(token.id)?;
        let amount = self.ladder.units_to_wei(token.shape.backing_units().into());
        TOTAL_SUPPLY.subtract(self.host, U256::ONE)?;
        REDEEMABLE_BACKING.subtract(self.host, amount)?;
        self.emit_all(events::redeem(self.ladder, self.message.caller, payee, token, was_owner_token))?;
        Ok(amount)
    }
}
