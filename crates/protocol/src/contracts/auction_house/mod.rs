//! The auction house: English auctions with bids made of Shapes. Each file adds one family of functions to [`Frame`].

mod bids;
mod dispatch;
mod lots;
mod state;

use super::{Contract, Failure, Host, codec, custodian::Custodian};
use crate::Ladder;
use alloc::vec::Vec;
use alloy_primitives::Address;

/// The interface's id as published, inherited functions included, and as Solidity computes it.
pub(super) const INTERFACE_IDS: [u32; 2] = [0x4dec_63f0, 0xaa09_78b5];

type Frame<'a> = super::frame::Frame<'a, AuctionHouse>;

/// The auction house. It has no constructor: empty storage is its first state.
#[derive(Clone, Copy, Debug)]
pub struct AuctionHouse {
    ladder: Ladder,
    shapes: Address,
}

impl AuctionHouse {
    /// A house that takes bids in the Shapes at `shapes`, which have this ladder.
    pub const fn new(ladder: Ladder, shapes: Address) -> Self {
        Self { ladder, shapes }
    }
}

impl Contract for AuctionHouse {
    fn call(&self, host: &mut dyn Host, data: &[u8]) -> Result<Vec<u8>, Failure> {
        codec::run(host, self.ladder, data, |host| Frame::new(host, self.ladder, *self).dispatch(data))
    }
}

impl Custodian for AuctionHouse {
    fn shapes(&self) -> Address {
        self.shapes
    }
}
