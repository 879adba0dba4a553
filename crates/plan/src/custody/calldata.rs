//! Each call to a packs contract or a house, encoded.

use super::{Call, PackId, Terms};
use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use shapes_protocol::{
    Denomination, Ladder, TokenId,
    abi::{IShapeAuctionHouse as House, IShapePacks as Packs, IShapes},
};

/// Pack ids start at 1, so a call that still lacks its pack can only revert.
fn word_or_zero(pack: Option<PackId>) -> U256 {
    pack.map(Into::into).unwrap_or_default()
}

fn mint_counts(mints: &[Denomination]) -> Vec<u32> {
    let mut counts = vec![0; Denomination::ALL.len()];
    for rung in mints {
        counts[usize::from(rung.index())] += 1;
    }
    counts
}

impl Call {
    pub(crate) fn calldata(&self, custodian: Address, shapes: &[TokenId], from: Address, ladder: Ladder) -> Vec<u8> {
        let ids: Vec<U256> = shapes.iter().map(|id| id.0).collect();
        let count = U256::from(ids.len());
        let counts = mint_counts(&self.mints());
        match *self {
            Self::Approve => {
                IShapes::approveCall { to: custodian, tokenId: ids.first().copied().unwrap_or(U256::MAX) }.abi_encode()
            }
            Self::ApproveAll => IShapes::setApprovalForAllCall { operator: custodian, approved: true }.abi_encode(),
            Self::ApproveLot { lot } => IShapes::approveCall { to: custodian, tokenId: lot.id }.abi_encode(),
            Self::CreatePack { to: None, .. } => {
                Packs::createPackCall { shapeIds: ids, mintCounts: counts }.abi_encode()
            }
            Self::CreatePack { to: Some(to), .. } => {
                Packs::createPackToCall { shapeIds: ids, mintCounts: counts, to }.abi_encode()
            }
            Self::AddToPack { pack, .. } => {
                Packs::addToPackCall { packId: word_or_zero(pack), shapeIds: ids, mintCounts: counts }.abi_encode()
            }
            Self::MergePacks { pack, ref sources, .. } => {
                let sources = sources.iter().copied().map(Into::into).collect();
                Packs::mergePacksCall { targetPackId: pack.into(), sourcePackIds: sources }.abi_encode()
            }
            Self::TransferPack { pack, to } => {
                Packs::safeTransferFrom_0Call { from, to, tokenId: word_or_zero(pack) }.abi_encode()
            }
            Self::OpenPack { pack, to: None } => Packs::openCall { packId: pack.into() }.abi_encode(),
            Self::OpenPack { pack, to: Some(to) } => Packs::openToCall { packId: pack.into(), to }.abi_encode(),
            Self::RedeemPack { pack, to: None } => Packs::redeemCall { packId: pack.into() }.abi_encode(),
            Self::RedeemPack { pack, to: Some(recipient) } => {
                Packs::redeemToCall { packId: pack.into(), recipient }.abi_encode()
            }
            Self::Unseal { pack, .. } => Packs::unsealCall { packId: pack.into(), claimant: from }.abi_encode(),
            Self::Claim { pack } => Packs::claimCall { packId: pack.into(), maxCount: count }.abi_encode(),
            Self::ClaimEth { pack, to } => {
                let recipient = to.unwrap_or(from);
                Packs::claimEthCall { packId: pack.into(), maxCount: count, recipient }.abi_encode()
            }
            Self::CreateAuction { lot, terms } => create_auction(lot.collection, lot.id, terms),
            Self::Bid { auction, minted_units, .. } => {
                let wei = ladder.units_to_wei(minted_units);
                House::bidCall { auctionId: auction.into(), cardIds: ids, ethBackingWei: wei }.abi_encode()
            }
            Self::Settle { auction } => House::settleCall { auctionId: auction.into() }.abi_encode(),
            Self::CancelAuction { auction } => House::cancelAuctionCall { auctionId: auction.into() }.abi_encode(),
            Self::ClaimLot { auction, .. } => House::claimLotCall { auctionId: auction.into() }.abi_encode(),
            Self::Withdraw { auction } => House::withdrawCall { auctionId: auction.into() }.abi_encode(),
            Self::ClaimProceeds { auction } => House::claimProceedsCall { auctionId: auction.into() }.abi_encode(),
        }
    }
}

/// Every house has the form without a start time.
fn create_auction(nft: Address, id: U256, terms: Terms) -> Vec<u8> {
    match terms.start_time {
        Some(start_time) => House::createAuction_0Call {
            nft,
            tokenId: id,
            duration: terms.duration,
            reserveUnits: terms.reserve_units,
            minIncrementBps: terms.increment_bps,
            extensionWindow: terms.extension_window,
            startTime: start_time,
        }
        .abi_encode(),
        None => House::createAuction_1Call {
            nft,
            tokenId: id,
            duration: terms.duration,
            reserveUnits: terms.reserve_units,
            minIncrementBps: terms.increment_bps,
            extensionWindow: terms.extension_window,
        }
        .abi_encode(),
    }
}
