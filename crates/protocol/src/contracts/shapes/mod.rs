//! The Shapes token. Each file adds one family of functions to [`Frame`].

mod admin;
mod attestation;
mod compose;
mod dispatch;
mod holding;
mod mint;
mod operations;
mod presentation;
mod redeem;
mod split;
mod state;

use super::{
    Call, Contract, Failure, Host, codec,
    erc721::Erc721,
    failure::{Abort, Result, require},
};
use crate::{Ladder, abi::IShapes, events::Event};
use alloc::vec::Vec;
use alloy_primitives::{Address, IntoLogData, U256};

type Frame<'a> = super::frame::Frame<'a, Shapes>;

/// The Shapes token.
#[derive(Clone, Copy, Debug)]
pub struct Shapes {
    ladder: Ladder,
}

/// The arguments of the constructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapesConfig {
    /// The fee per minted token, in wei.
    pub mint_fee: U256,
    /// Who is owed the fees.
    pub fee_recipient: Address,
    /// The first renderer.
    pub renderer: Address,
    /// The time at which minting opens.
    pub mint_start: u64,
}

impl Shapes {
    /// The contract for a ladder.
    pub const fn new(ladder: Ladder) -> Self {
        Self { ladder }
    }

    /// The constructor. The caller pays one unit and becomes admin, artist and holder of Shape 0.
    pub fn deploy(&self, host: &mut dyn Host, config: &ShapesConfig) -> core::result::Result<(), Failure> {
        Frame::new(host, self.ladder, *self).deploy(config).map_err(|abort| abort.into_failure(self.ladder))
    }
}

impl Contract for Shapes {
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> core::result::Result<Vec<u8>, Failure> {
        codec::run(host, self.ladder, data, |host| Frame::new(host, self.ladder, *self).dispatch(data))
    }
}

impl Erc721 for Shapes {}

impl Frame<'_> {
    fn emit_all(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        for event in events {
            self.host.log(event.into_log_data())?;
        }
        Ok(())
    }

    fn pay(&mut self, to: Address, amount: U256) -> Result<()> {
        let reply = self.host.call(Call { to, value: amount, ..Call::default() })?;
        require(reply.success, IShapes::EthTransferFailed { to, amountWei: amount })
    }

    /// Runs `operation` on each item of a batch, which must not be empty.
    fn batch<I, T>(&mut self, items: &[I], mut operation: impl FnMut(&mut Self, &I) -> Result<T>) -> Result<Vec<T>> {
        if items.is_empty() {
            return Err(Abort::with(IShapes::ZeroQuantity));
        }
        let mut results = Vec::new();
        for item in items {
            results.push(operation(self, item)?);
        }
        Ok(results)
    }
}
