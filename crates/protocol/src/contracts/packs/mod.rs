//! Packs: ERC-721 tokens over lists of Shapes. Each file adds one family of functions to [`Frame`].

mod dispatch;
mod emptying;
mod filling;
mod reads;
mod state;

use super::{Contract, Failure, Host, codec, custodian::Custodian, erc721::Erc721};
use crate::Ladder;
use alloc::vec::Vec;
use alloy_primitives::Address;

type Frame<'a> = super::frame::Frame<'a, Packs>;

/// The packs contract. It has no constructor: empty storage is its first state.
#[derive(Clone, Copy, Debug)]
pub struct Packs {
    ladder: Ladder,
    shapes: Address,
}

impl Packs {
    /// Packs of the Shapes contract at `shapes`, which has this ladder.
    pub const fn new(ladder: Ladder, shapes: Address) -> Self {
        Self { ladder, shapes }
    }
}

impl Contract for Packs {
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> Result<Vec<u8>, Failure> {
        codec::run(host, self.ladder, data, |host| Frame::new(host, self.ladder, *self).dispatch(data))
    }
}

impl Erc721 for Packs {}

impl Custodian for Packs {
    fn shapes(&self) -> Address {
        self.shapes
    }
}
