//! Packs and auctions at one block, as an index has them.

use super::{IndexFailure, IndexedState, state::UNUSABLE};
use crate::{CustodianKind, Custodians, InCustody, Place, Result};
use alloy_primitives::{Address, U64, U256};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use shapes_plan::custody::{AuctionId, Escrow, Listing, Lot, LotKind, Pack, PackHolder, PackId};
use shapes_protocol::{TokenId, custody::Auction};
use std::collections::{BTreeMap, BTreeSet};

const FOLLOWED: &str = "{ found: custodians { address } }";
const PACKS: &str = r#"query($block: BigInt, $where: packFilter, $after: String) {
  page: packs(block: $block, where: $where, orderBy: "packId", limit: 100, after: $after) {
    items { packId owner backingWei shapeIds } pageInfo { endCursor hasNextPage } } }"#;
const AUCTIONS: &str = r#"query($block: BigInt, $where: auctionFilter, $after: String) {
  page: auctions(block: $block, where: $where, orderBy: "auctionId", limit: 1000, after: $after) {
    items { auctionId seller nft tokenId startTime duration endTime reserveUnits highestUnits highestBidder settled
      lotClaimed } pageInfo { endCursor hasNextPage } } }"#;
const HELD: &str = r#"query($block: BigInt, $where: heldShapeFilter, $after: String) {
  page: heldShapes(block: $block, where: $where, orderBy: "position", limit: 1000, after: $after) {
    items { id kind holdingId bidder beneficiary collectable backingWei } pageInfo { endCursor hasNextPage } } }"#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackRow {
    pack_id: U64,
    owner: Option<Address>,
    backing_wei: U256,
    shape_ids: Vec<U256>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuctionRow {
    auction_id: U64,
    seller: Address,
    nft: Address,
    token_id: U256,
    start_time: U64,
    duration: U64,
    end_time: U64,
    reserve_units: U64,
    highest_units: U64,
    highest_bidder: Option<Address>,
    settled: bool,
    lot_claimed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HeldRow {
    id: U256,
    kind: String,
    holding_id: Option<U64>,
    bidder: Option<Address>,
    beneficiary: Option<Address>,
    collectable: bool,
    backing_wei: U256,
}

impl AuctionRow {
    fn auction(&self) -> Auction {
        Auction {
            id: U256::from(self.auction_id),
            seller: self.seller,
            start_time: self.start_time.to(),
            duration: self.duration.to(),
            end_time: self.end_time.to(),
            reserve_units: self.reserve_units.to(),
            highest_units: self.highest_units.to(),
            highest_bidder: self.highest_bidder,
            settled: self.settled,
            lot_claimed: self.lot_claimed,
        }
    }
}

impl IndexedState<'_> {
    /// The house that the contract named as its market, if any.
    pub fn market(&self) -> Result<Option<Address>> {
        Ok(self.totals()?.market.filter(|market| !market.is_zero()))
    }

    fn is_followed(&self, contract: Address) -> Result<bool> {
        let followed: Vec<Json> = self.one(FOLLOWED, json!({}))?;
        Ok(followed.iter().any(|it| it["address"] == json!(contract)))
    }

    /// What was an account's in these genuine contracts. `now` is the block's time.
    pub fn in_custody(&self, account: Address, genuine: &Custodians, now: u64) -> Result<InCustody> {
        let mut found = InCustody::default();
        for (kind, contract) in genuine.all() {
            match kind {
                _ if !self.is_followed(contract)? => found.unread.push((contract, IndexFailure::NotFollowed.into())),
                CustodianKind::Packs => self.add_packs(&mut found, contract, account)?,
                CustodianKind::House => self.add_auctions(&mut found, contract, account, genuine, now)?,
            }
        }
        Ok(found)
    }

    fn add_packs(&self, found: &mut InCustody, contract: Address, account: Address) -> Result<()> {
        let filter = json!({ "contract": contract, "OR": [{ "owner": account }, { "claimant": account }] });
        for row in self.all::<PackRow>(PACKS, json!({ "where": filter }))? {
            let holder = row.owner.map_or(PackHolder::Claimant(account), PackHolder::Owner);
            let shapes = row.shape_ids.into_iter().map(TokenId).collect();
            let pack =
                Pack { contract, id: PackId(row.pack_id.to()), holder, shapes, units: self.units(row.backing_wei) };
            match row.owner {
                Some(_) => found.packs.push(pack),
                None => found.dues.push(pack.into_due()),
            }
        }
        Ok(())
    }

    fn add_auctions(
        &self,
        found: &mut InCustody,
        house: Address,
        account: Address,
        genuine: &Custodians,
        now: u64,
    ) -> Result<()> {
        let escrows = self.escrows(house)?;
        let escrow = |id, bidder| escrows.get(&(id, bidder)).cloned().unwrap_or_default();
        let bid_in: BTreeSet<_> = escrows.keys().filter(|it| it.1 == account).map(|it| it.0.to_string()).collect();
        let roles = json!([{ "seller": account }, { "highestBidder": account }, { "auctionId_in": bid_in }]);
        for row in self.all::<AuctionRow>(AUCTIONS, json!({ "where": { "contract": house, "OR": roles } }))? {
            let (id, auction) = (AuctionId(row.auction_id.to()), row.auction());
            let lot = self.client.lot(row.nft, row.token_id, genuine);
            let lot_units = if auction.lot_claimed { None } else { self.units_in_lot(&lot, house)? };
            let listing = Listing { house, id, auction, lot, lot_units, increment_bps: 0, extension_window: 0 };
            let own = escrow(id.0, account);
            let leaders = auction.highest_bidder.map(|leader| escrow(id.0, leader)).unwrap_or_default();
            found.dues.extend(listing.dues(account, &own, &leaders, now));
            let is_open = !auction.settled && !auction.has_ended(now);
            if is_open && auction.seller == account {
                found.lots.push(self.with_terms(listing, genuine)?);
            } else if is_open && auction.highest_bidder == Some(account) {
                found.bids.push((self.with_terms(listing, genuine)?, own));
            }
        }
        Ok(())
    }

    /// No event has the increment and the window. They never change, so the node's newest state gives them.
    fn with_terms(&self, listing: Listing, genuine: &Custodians) -> Result<Listing> {
        let Listing { increment_bps, extension_window, .. } =
            self.client.listing(listing.house, listing.id, genuine)?;
        Ok(Listing { increment_bps, extension_window, ..listing })
    }

    /// Each escrow of a house, by auction and bidder.
    fn escrows(&self, house: Address) -> Result<BTreeMap<(u64, Address), Escrow>> {
        let mut escrows = BTreeMap::<_, Escrow>::new();
        for card in self.all::<HeldRow>(HELD, json!({ "where": { "contract": house, "bidder_not": null } }))? {
            let key = card.holding_id.map(|id| id.to()).zip(card.bidder).ok_or(UNUSABLE)?;
            let escrow = escrows.entry(key).or_default();
            escrow.cards.push(TokenId(card.id));
            escrow.units = escrow.units.saturating_add(self.units(card.backing_wei));
        }
        Ok(escrows)
    }

    fn held(&self, id: U256, contract: Address) -> Result<Option<HeldRow>> {
        Ok(self.all(HELD, json!({ "where": { "id": id.to_string(), "contract": contract } }))?.pop())
    }

    fn units_in_lot(&self, lot: &Lot, house: Address) -> Result<Option<u64>> {
        let wei = match lot.kind {
            LotKind::Shape => self.held(lot.id, house)?.map(|held| held.backing_wei),
            LotKind::Pack => {
                let filter = json!({ "contract": lot.collection, "packId": lot.id.to_string() });
                self.all::<PackRow>(PACKS, json!({ "where": filter }))?.pop().map(|pack| pack.backing_wei)
            }
            LotKind::Unknown => return Ok(None),
        };
        Ok(Some(self.units(wei.ok_or(IndexFailure::NotFollowed)?)))
    }

    /// Where a Shape was, if its holder is one of these genuine contracts.
    pub fn place_of_shape(&self, id: TokenId, holder: Address, genuine: &Custodians) -> Result<Option<Place>> {
        if genuine.kind_of(holder).is_none() {
            return Ok(None);
        }
        self.require_followed(holder)?;
        let Some(held) = self.held(id.0, holder)? else { return Ok(Some(Place::Stranded)) };
        let Some((holding, account)) = held.holding_id.map(|id| id.to()).zip(held.beneficiary) else {
            return Ok(Some(Place::Stranded));
        };
        Ok(Some(match held.kind.as_str() {
            "pack" => Place::Pack(PackId(holding), account),
            "claim" => Place::Claim(PackId(holding), account),
            "lot" => Place::Lot(AuctionId(holding), account),
            "bid" if held.collectable => Place::OutbidOrStranded,
            "bid" => Place::Bid(AuctionId(holding), account),
            "proceeds" => Place::Proceeds(AuctionId(holding), account),
            _ => return Err(UNUSABLE),
        }))
    }

    /// Where a pack was, if its owner is one of these genuine contracts.
    pub fn place_of_pack(
        &self,
        contract: Address,
        id: PackId,
        owner: Address,
        genuine: &Custodians,
    ) -> Result<Option<Place>> {
        if genuine.kind_of(owner).is_none() {
            return Ok(None);
        }
        self.require_followed(owner)?;
        let filter = json!({ "contract": owner, "nft": contract, "tokenId": id.0.to_string(), "lotClaimed": false });
        let listed = self.all::<AuctionRow>(AUCTIONS, json!({ "where": filter }))?.pop();
        let as_lot = |row: AuctionRow| Place::Lot(AuctionId(row.auction_id.to()), row.auction().lot_recipient());
        Ok(Some(listed.map_or(Place::Stranded, as_lot)))
    }

    fn require_followed(&self, contract: Address) -> Result<()> {
        if self.is_followed(contract)? { Ok(()) } else { Err(IndexFailure::NotFollowed.into()) }
    }
}
