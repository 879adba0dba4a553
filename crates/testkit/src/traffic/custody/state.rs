//! Packs, auctions and approvals, as the logs tell them.

use crate::{AUCTION_HOUSE, PACKS};
use alloy_primitives::{Address, Log, U256};
use alloy_sol_types::{SolEvent, SolEventInterface};
use shapes_protocol::{
    abi::{
        IShapeAuctionHouse::IShapeAuctionHouseEvents as HouseEvent, IShapePacks::IShapePacksEvents as PackEvent,
        IShapes,
    },
    custody::Auction,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub(super) struct Pack {
    /// Zero once the pack is destroyed.
    pub(super) owner: Address,
    /// Zero until the pack is unsealed.
    pub(super) claimant: Address,
    pub(super) contents: Vec<U256>,
}

#[derive(Clone, Default)]
pub(in crate::traffic) struct Custody {
    pub(super) shapes: Address,
    /// The time of the newest block.
    pub(in crate::traffic) now: u64,
    /// Every pack ever made.
    pub(super) packs: BTreeMap<U256, Pack>,
    pub(super) auctions: BTreeMap<U256, Auction>,
    /// The units in escrow, by auction and bidder.
    pub(super) escrows: BTreeMap<(U256, Address), u64>,
    /// The approvals for all, as token contract, owner and operator.
    pub(super) operators: BTreeSet<(Address, Address, Address)>,
}

impl Custody {
    pub(in crate::traffic) fn new(shapes: Address) -> Self {
        Self { shapes, ..Self::default() }
    }

    pub(in crate::traffic) fn observe(&mut self, log: &Log) {
        if let Ok(approval) = IShapes::ApprovalForAll::decode_log_data(log) {
            let key = (log.address, approval.owner, approval.operator);
            if approval.approved {
                self.operators.insert(key);
            } else {
                self.operators.remove(&key);
            }
        } else if log.address == PACKS {
            self.observe_packs(PackEvent::decode_log(log).expect("a known event").data);
        } else if log.address == AUCTION_HOUSE {
            self.observe_house(HouseEvent::decode_log(log).expect("a known event").data);
        }
    }

    fn observe_packs(&mut self, event: PackEvent) {
        match event {
            PackEvent::Transfer(e) => self.pack(e.tokenId).owner = e.to,
            PackEvent::PackCreated(e) => self.pack(e.packId).contents = e.shapeIds,
            PackEvent::PackExtended(e) => self.pack(e.packId).contents.extend(e.shapeIds),
            PackEvent::PackMerged(e) => {
                self.pack(e.sourcePackId).contents.clear();
                self.pack(e.targetPackId).contents.extend(e.shapeIds);
            }
            PackEvent::PackUnsealed(e) => self.pack(e.packId).claimant = e.claimant,
            PackEvent::ShapesClaimed(e) => self.pack(e.packId).contents.retain(|id| !e.shapeIds.contains(id)),
            PackEvent::EthClaimed(e) => self.pack(e.packId).contents.retain(|id| !e.shapeIds.contains(id)),
            _ => {}
        }
    }

    fn observe_house(&mut self, event: HouseEvent) {
        match event {
            HouseEvent::AuctionCreated(e) => {
                *self.auction(e.auctionId) = Auction {
                    id: e.auctionId,
                    seller: e.seller,
                    start_time: e.startTime,
                    duration: e.duration,
                    reserve_units: e.reserveUnits,
                    ..Auction::default()
                };
            }
            HouseEvent::BidPlaced(e) => {
                let auction = self.auction(e.auctionId);
                auction.highest_bidder = Some(e.bidder);
                auction.highest_units = e.units;
                auction.end_time = e.endTime;
                self.escrows.insert((e.auctionId, e.bidder), e.units);
            }
            HouseEvent::AuctionSettled(e) => self.auction(e.auctionId).settled = true,
            HouseEvent::AuctionCancelled(e) => self.auction(e.auctionId).settled = true,
            HouseEvent::LotClaimed(e) => self.auction(e.auctionId).lot_claimed = true,
            HouseEvent::BidWithdrawn(e) => {
                self.escrows.remove(&(e.auctionId, e.bidder));
            }
            HouseEvent::ProceedsClaimed(e) => {
                let winner = self.auction(e.auctionId).lot_recipient();
                self.escrows.remove(&(e.auctionId, winner));
            }
            HouseEvent::BidCardsMinted(_) => {}
        }
    }

    fn pack(&mut self, id: U256) -> &mut Pack {
        self.packs.entry(id).or_default()
    }

    fn auction(&mut self, id: U256) -> &mut Auction {
        self.auctions.entry(id).or_default()
    }
}
