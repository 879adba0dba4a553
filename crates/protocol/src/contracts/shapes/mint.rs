//! Deployment and minting: the two ways that ETH comes in.

use super::{Frame, ShapesConfig, state::*};
use crate::{
    Denomination, MintContext, Shape, Token, TokenId,
    abi::IShapes as I,
    contracts::{
        failure::{Abort, Result, require},
        frame::{LOCK, NOT_ENTERED},
        gas,
    },
    events,
};
use alloc::vec::Vec;
use alloy_primitives::{Address, U256};

impl Frame<'_> {
    pub(super) fn deploy(&mut self, config: &ShapesConfig) -> Result<()> {
        let deployer = self.message.caller;
        let provided = self.message.value;
        let expected = self.ladder.unit();
        self.store_mint_fee(config.mint_fee)?;
        self.store_fee_recipient(config.fee_recipient)?;
        require(provided == expected, I::IncorrectPayment { expected, provided })?;
        LOCK.set(self.host, NOT_ENTERED)?;
        ADMIN.set(self.host, deployer)?;
        ARTIST.set(self.host, deployer)?;
        RENDERER.set(self.host, config.renderer)?;
        MINT_START.set(self.host, config.mint_start)?;

        let token = self.issue(Denomination::MIN, U256::ONE)?[0];
        self.set_owner_token(Some(token.id))?;
        self.move_token(token.id, Address::ZERO, deployer)?;
        self.emit_all(events::deployment(self.ladder, deployer, &token))
    }

    /// Gives the first new id.
    pub(super) fn mint(&mut self, amount: U256, quantity: U256, to: Address) -> Result<U256> {
        require(self.host.block()?.timestamp >= MINT_START.get(self.host)?, I::MintNotOpen)?;
        require(!quantity.is_zero(), I::ZeroQuantity)?;
        let denomination = self
            .ladder
            .denomination(amount)
            .ok_or_else(|| Abort::with(I::UnsupportedDenomination { amountWei: amount }))?;
        let fee = MINT_FEE.get(self.host)?;
        let expected =
            amount.checked_add(fee).and_then(|each| each.checked_mul(quantity)).ok_or_else(Abort::overflow)?;
        let provided = self.message.value;
        require(provided == expected, I::IncorrectPayment { expected, provided })?;

        self.host.charge(gas::each(quantity.saturating_to(), gas::MINT_TOKEN).saturating_add(gas::MINT))?;
        let fees = fee * quantity;
        if !fees.is_zero() {
            let recipient = FEE_RECIPIENT.get(self.host)?;
            FEES_OWED.entry(recipient).add(self.host, fees)?;
            PENDING_FEES.add(self.host, fees)?;
        }
        let tokens = self.issue(denomination, quantity)?;
        self.emit_all(events::mint(self.ladder, fees, to, &tokens))?;
        self.deliver(to, &tokens)?;
        Ok(tokens[0].id.0)
    }

    /// Counts and stores new tokens. Each is paid for before the next is made, so gas bounds the memory.
    fn issue(&mut self, denomination: Denomination, quantity: U256) -> Result<Vec<Token>> {
        let first = TokenId(TOTAL_MINTED.get(self.host)?);
        TOTAL_MINTED.add(self.host, quantity)?;
        TOTAL_SUPPLY.add(self.host, quantity)?;
        REDEEMABLE_BACKING.add(self.host, self.ladder.wei(denomination) * quantity)?;

        let block = self.host.block()?;
        let context = MintContext {
            prev_randao: block.prev_randao,
            parent_hash: block.parent_hash,
            block_number: block.number,
            timestamp: block.timestamp,
            chain_id: block.chain_id,
            shapes: self.message.address,
        };
        let mut tokens = Vec::new();
        for (id, seed) in context.seeds(first).take(quantity.saturating_to()) {
            let token = Token { id, shape: Shape::minted(seed, denomination) };
            self.store_token(&token)?;
            tokens.push(token);
        }
        Ok(tokens)
    }
}
