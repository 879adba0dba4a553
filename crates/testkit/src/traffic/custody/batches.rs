//! Several operations in one transaction, by the smart wallet.

use super::{Draw, auctions::increment, packs::Intake};
use crate::{AUCTION_HOUSE, Action, Batch, PACKS, SMART_WALLET};
use alloy_primitives::U256;
use alloy_sol_types::SolCall;
use shapes_protocol::{
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes},
    custody::{Auction, MIN_PACK_UNITS},
};

impl Draw<'_> {
    pub(super) fn batch(&mut self) -> Option<Action> {
        let batch = match self.rng.u8(..7) {
            0 => self.create_and_open(),
            1 => self.create_and_merge(),
            2 => self.create_and_claim_in_stages(),
            3 => self.list_cancel_and_list_again(),
            4 => self.redeem_with_a_callback(),
            _ => return self.strand_between_bids(),
        };
        Some(self.run(batch))
    }

    fn create_and_open(&mut self) -> Batch {
        let (batch, [pack]) = self.with_new_packs();
        batch.call(PACKS, Packs::openToCall { packId: pack, to: self.actor() })
    }

    /// Two merges into one target, which is then merged away itself.
    fn create_and_merge(&mut self) -> Batch {
        let (batch, [first, second, third, last]) = self.with_new_packs();
        let merge = |target, source| Packs::mergePacksCall { targetPackId: target, sourcePackIds: vec![source] };
        batch.call(PACKS, merge(first, second)).call(PACKS, merge(first, third)).call(PACKS, merge(last, first))
    }

    fn create_and_claim_in_stages(&mut self) -> Batch {
        let (batch, [pack]) = self.with_new_packs();
        let count = U256::from(self.rng.u8(1..=4));
        batch
            .call(PACKS, Packs::unsealCall { packId: pack, claimant: SMART_WALLET })
            .call(PACKS, Packs::claimCall { packId: pack, maxCount: U256::ONE })
            .call(PACKS, Packs::claimEthCall { packId: pack, maxCount: count, recipient: self.actor() })
    }

    fn list_cancel_and_list_again(&mut self) -> Batch {
        let (batch, [pack]) = self.with_new_packs();
        let auction = U256::from(self.custody.auctions.len());
        let terms = self.terms(PACKS, pack);
        let second_terms = House::createAuction_1Call { minIncrementBps: increment(auction + U256::ONE), ..terms };
        batch
            .call(AUCTION_HOUSE, terms)
            .call(AUCTION_HOUSE, House::cancelAuctionCall { auctionId: auction })
            .call(AUCTION_HOUSE, House::claimLotCall { auctionId: auction })
            .call(AUCTION_HOUSE, second_terms)
    }

    /// Another pack is listed between a pack's redeems and its `EthClaimed`.
    fn redeem_with_a_callback(&mut self) -> Batch {
        let (batch, [redeemed, listed]) = self.with_new_packs();
        let list = Batch::default().call(AUCTION_HOUSE, self.terms(PACKS, listed));
        batch.on_callback(list).call(PACKS, Packs::redeemCall { packId: redeemed })
    }

    /// A Shape reaches the house just before the cards of a top-up, without being one of them.
    fn strand_between_bids(&mut self) -> Option<Action> {
        let (auction, time) = self.open_auction(SMART_WALLET)?;
        let (stray, _) = self.shapes_of(SMART_WALLET, 1).pop()?;
        let (first_price, first) = self.bid_call(auction.id, vec![], self.shortfall(&auction, SMART_WALLET));

        let increment = increment(auction.id);
        let units = auction.minimum_bid(increment);
        let led = Auction { highest_bidder: Some(SMART_WALLET), highest_units: units, ..auction };
        let (second_price, second) = self.bid_call(auction.id, vec![], led.minimum_bid(increment) - units);

        let transfer = IShapes::transferFromCall { from: SMART_WALLET, to: AUCTION_HOUSE, tokenId: stray };
        let batch = Batch::default()
            .pay(AUCTION_HOUSE, first_price, &first.abi_encode())
            .call(self.custody.shapes, transfer)
            .pay(AUCTION_HOUSE, second_price, &second.abi_encode());
        Some(Action { time: Some(time), strands: vec![stray], ..self.run(batch) })
    }

    /// A batch that starts by minting packs of at least three Shapes, and the ids that they will have.
    fn with_new_packs<const COUNT: usize>(&mut self) -> (Batch, [U256; COUNT]) {
        let mut batch = Batch::default();
        for _ in 0..COUNT {
            let Intake { shape_ids, mint_counts, price } = self.intake(SMART_WALLET, 0, MIN_PACK_UNITS);
            let create = Packs::createPackCall { shapeIds: shape_ids, mintCounts: mint_counts };
            batch = batch.pay(PACKS, price, &create.abi_encode());
        }
        (batch, std::array::from_fn(|offset| U256::from(self.custody.packs.len() + 1 + offset)))
    }
}
