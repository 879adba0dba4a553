//! The checks of packs and auctions, and the signs that an approval or a settlement is not needed.

use super::{
    checks::{Checks, Expected, Question},
    template::{self, ANY, NEW_PACK},
};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use shapes_plan::{
    Effect, Setting, Step,
    custody::{AuctionId, Call, Listing, Lot, LotKind, Pack, PackHolder, PackId},
};
use shapes_protocol::{
    TokenId,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes},
};

/// The places of some words in what `auctions` answers. An early house has no start time.
const START_TIME: usize = 4;
const EXTENSION_WINDOW: usize = 6;
const INCREMENT: usize = 7;
const SETTLED: usize = 11;
const LOT_CLAIMED: usize = 12;
const AUCTION_WORDS: usize = 13;

/// A pack as the next transaction finds it.
#[derive(Clone)]
pub(super) struct PackState {
    holder: PackHolder,
    shapes: Vec<TokenId>,
    /// Its backing, until the plan changes it.
    units: Option<u64>,
    /// The first step that finds it so.
    since: usize,
}

impl From<&Pack> for PackState {
    fn from(pack: &Pack) -> Self {
        Self { holder: pack.holder, shapes: pack.shapes.clone(), units: Some(pack.units), since: 0 }
    }
}

/// That an auction is as the index has it. `except` has the places at which other words are expected.
fn auction_is(listing: &Listing, except: &[(usize, &str)]) -> Question {
    let Listing { house, id, auction, lot, .. } = *listing;
    let mut words = template::words(&House::auctionsCall::abi_encode_returns(&House::Auction {
        seller: auction.seller,
        nft: lot.collection,
        tokenId: lot.id,
        endTime: auction.end_time,
        startTime: auction.start_time,
        duration: auction.duration,
        extensionWindow: 0,
        minIncrementBps: 0,
        reserveUnits: auction.reserve_units,
        highestUnits: auction.highest_units,
        highestBidder: auction.highest_bidder.unwrap_or_default(),
        settled: auction.settled,
        lotClaimed: auction.lot_claimed,
    }));
    for &(place, word) in [(EXTENSION_WINDOW, ANY), (INCREMENT, ANY)].iter().chain(except) {
        words[place] = word.into();
    }
    let later = words.join(" ");
    words.remove(START_TIME);
    Question::new(house, &House::auctionsCall { auctionId: id.into() }, Expected::OneOf(vec![later, words.join(" ")]))
}

impl Checks<'_> {
    fn listing(&self, house: Address, auction: AuctionId) -> Listing {
        self.holdings.listings[&(house, auction.0)]
    }

    /// Reads of which any one shows that a step has nothing left to do.
    pub(super) fn signs_of_no_need(&self, step: &Step) -> Vec<Question> {
        let owner = self.holdings.account;
        let operator_is = |collection, operator, is_approved| {
            Question::answered(collection, &IShapes::isApprovedForAllCall { owner, operator }, &is_approved)
        };
        let may_take = |collection, id, spender| {
            let is_spender = Question::answered(collection, &IShapes::getApprovedCall { tokenId: id }, &spender);
            vec![operator_is(collection, spender, true), is_spender]
        };
        match step {
            Step::Configure { setting: Setting::Operator { operator, is_approved } } => {
                vec![operator_is(self.shapes, *operator, *is_approved)]
            }
            Step::Custody { custodian, call, shapes } => match (call, &shapes[..]) {
                (Call::Approve, [id]) => may_take(self.shapes, self.marked(*id).0, *custodian),
                (Call::ApproveAll, _) => vec![operator_is(self.shapes, *custodian, true)],
                (Call::ApproveLot { lot }, _) => may_take(lot.collection, lot.id, *custodian),
                (Call::Settle { auction }, _) => {
                    vec![auction_is(&self.listing(*custodian, *auction), &[(SETTLED, "1"), (LOT_CLAIMED, ANY)])]
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// Adds the checks of a call to a packs contract or a house, and notes what the call does to packs.
    pub(super) fn expect_custody(&mut self, effect: &Effect) {
        let Step::Custody { custodian, ref call, ref shapes } = effect.step else { return };
        let account = self.holdings.account;
        let put_in = || shapes.iter().chain(&effect.issued).copied();
        match *call {
            Call::Approve | Call::ApproveAll => {}
            Call::CreatePack { .. } => {
                let holder = PackHolder::Owner(account);
                let pack = PackState { holder, shapes: put_in().collect(), units: None, since: self.at + 1 };
                self.packs.insert((custodian, None), pack);
            }
            Call::AddToPack { pack, .. } => self.change_pack(custodian, pack, |pack| pack.shapes.extend(put_in())),
            Call::MergePacks { pack, ref sources, .. } => {
                let mut moved = Vec::new();
                for source in sources {
                    self.change_pack(custodian, Some(*source), |source| moved.append(&mut source.shapes));
                }
                self.change_pack(custodian, Some(pack), |pack| pack.shapes.append(&mut moved));
            }
            Call::TransferPack { pack, .. } => self.expect_pack(custodian, pack),
            Call::OpenPack { pack, .. } | Call::RedeemPack { pack, .. } => self.expect_pack(custodian, Some(pack)),
            Call::Unseal { pack, .. } => {
                self.change_pack(custodian, Some(pack), |pack| pack.holder = PackHolder::Claimant(account));
            }
            Call::Claim { pack } | Call::ClaimEth { pack, .. } => {
                self.change_pack(custodian, Some(pack), |pack| pack.shapes.retain(|id| !shapes.contains(id)));
            }
            Call::ApproveLot { lot } => self.expect_lot(lot),
            Call::CreateAuction { lot, terms } => {
                self.expect_lot(lot);
                if terms.start_time.is_some() {
                    let answer = Expected::OneOf(vec![[ANY; AUCTION_WORDS].join(" ")]);
                    let question = Question::new(custodian, &House::auctionsCall { auctionId: U256::ZERO }, answer);
                    self.expect(0, question, "This is an early house, whose auctions start at once.");
                }
            }
            Call::Bid { auction, total_units, .. } => self.expect_bid(&self.listing(custodian, auction), total_units),
            Call::CancelAuction { auction } => self.expect_auction(&self.listing(custodian, auction), &[]),
            // Anyone may settle, and that changes nothing for the holder.
            Call::Settle { auction } => {
                self.expect_auction(&self.listing(custodian, auction), &[(SETTLED, ANY), (LOT_CLAIMED, ANY)]);
            }
            Call::ClaimLot { auction, .. } => self.expect_auction(&self.listing(custodian, auction), &[(SETTLED, ANY)]),
            Call::Withdraw { auction } => self.expect_escrow(&self.listing(custodian, auction), account),
            Call::ClaimProceeds { auction } => {
                let listing = self.listing(custodian, auction);
                self.expect_escrow(&listing, listing.auction.highest_bidder.unwrap_or_default());
            }
        }
    }

    fn change_pack(&mut self, contract: Address, id: Option<PackId>, change: impl FnOnce(&mut PackState)) {
        self.expect_pack(contract, id);
        if let Some(pack) = self.packs.get_mut(&(contract, id)) {
            change(pack);
            pack.units = None;
            pack.since = self.at + 1;
        }
    }

    fn expect_pack(&mut self, contract: Address, id: Option<PackId>) {
        let PackState { holder, shapes, units, since } = self.packs[&(contract, id)].clone();
        let word = id.map_or(NEW_PACK, Into::into);
        let name = id.map_or_else(|| "the new pack".into(), |id| format!("pack {id}"));
        let (holder, units) = match holder {
            PackHolder::Owner(owner) => {
                (Question::answered(contract, &Packs::ownerOfCall { tokenId: word }, &owner), units)
            }
            PackHolder::Claimant(claimant) => {
                (Question::answered(contract, &Packs::claimantOfCall { packId: word }, &claimant), None)
            }
            PackHolder::Nobody => return,
        };
        self.expect(since, holder, format!("Since the preview, {name} has changed hands or been emptied."));
        let ids = shapes.iter().map(|id| self.marked(*id).0).collect();
        let contents = Question::answered(contract, &Packs::contentsOfCall { packId: word }, &ids);
        let value = units.map(|units| self.wallet.ladder.units_to_wei(units));
        let value = value.map(|wei| Question::answered(contract, &Packs::valueOfCall { packId: word }, &wei));
        for question in [contents].into_iter().chain(value) {
            self.expect(since, question, format!("Since the preview, the contents of {name} have changed."));
        }
    }

    fn expect_lot(&mut self, lot: Lot) {
        match lot.kind {
            LotKind::Shape => {}
            LotKind::Pack => self.expect_pack(lot.collection, Some(PackId(lot.id.saturating_to()))),
            LotKind::Unknown => {
                let call = IShapes::ownerOfCall { tokenId: lot.id };
                let question = Question::answered(lot.collection, &call, &self.holdings.account);
                self.expect(0, question, format!("This account does not hold {lot}."));
            }
        }
    }

    fn expect_auction(&mut self, listing: &Listing, except: &[(usize, &str)]) {
        self.expect(0, auction_is(listing, except), format!("Since the preview, auction {} has changed.", listing.id));
    }

    fn expect_escrow(&mut self, listing: &Listing, bidder: Address) {
        let Listing { house, id, .. } = *listing;
        let escrow = &self.holdings.escrows[&((house, id.0), bidder)];
        let cards = escrow.cards.iter().map(|card| card.0).collect();
        for question in [
            Question::answered(house, &House::escrowedCardsCall { auctionId: id.into(), bidder }, &cards),
            Question::answered(house, &House::bidUnitsCall { auctionId: id.into(), bidder }, &escrow.units),
        ] {
            self.expect(0, question, format!("Since the preview, the cards in auction {id} have changed."));
        }
    }

    fn expect_bid(&mut self, listing: &Listing, total_units: u64) {
        let Listing { house, id, auction, lot, .. } = *listing;
        let refusal = format!("Since the preview, auction {id} has had a bid or has ended.");
        self.expect(0, auction_is(listing, &[]), refusal).deadline = auction.highest_bidder.map(|_| auction.end_time);
        self.expect_escrow(listing, self.holdings.account);
        let minimum =
            Question::new(house, &House::minimumBidCall { auctionId: id.into() }, Expected::AtMost(total_units));
        self.expect(0, minimum, "The bid is too low: the house takes no less than {}.");
        if lot.kind == LotKind::Pack {
            self.expect_lot(lot);
        }
    }
}
