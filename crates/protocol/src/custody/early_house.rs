//! Houses from before auctions had start times.

use crate::abi::{IEarlyAuctionHouse as Early, IShapeAuctionHouse as House};
use alloy_sol_types::SolCall;

/// What any house's `auctions` answers. An early house's answer is one word shorter, and its auction starts at once.
pub fn decode_auction(output: &[u8]) -> Option<House::Auction> {
    if let Ok(auction) = House::auctionsCall::abi_decode_returns_validate(output) {
        return Some(auction);
    }
    let early = Early::auctionsCall::abi_decode_returns_validate(output).ok()?;
    Some(House::Auction {
        seller: early.seller,
        nft: early.nft,
        tokenId: early.tokenId,
        endTime: early.endTime,
        startTime: 0,
        duration: early.duration,
        extensionWindow: early.extensionWindow,
        minIncrementBps: early.minIncrementBps,
        reserveUnits: early.reserveUnits,
        highestUnits: early.highestUnits,
        highestBidder: early.highestBidder,
        settled: early.settled,
        lotClaimed: early.lotClaimed,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloy_primitives::{Address, U256};

    #[test]
    fn an_early_houses_auction_is_read_as_one_that_starts_at_once() {
        let later = House::Auction {
            seller: Address::repeat_byte(1),
            nft: Address::repeat_byte(2),
            tokenId: U256::from(3),
            endTime: 4,
            startTime: 5,
            duration: 6,
            extensionWindow: 7,
            minIncrementBps: 8,
            reserveUnits: 9,
            highestUnits: 10,
            highestBidder: Address::repeat_byte(11),
            settled: true,
            lotClaimed: false,
        };
        let mut output = House::auctionsCall::abi_encode_returns(&later);
        assert_eq!(decode_auction(&output), Some(later.clone()));
        output.drain(4 * 32..5 * 32);
        assert_eq!(decode_auction(&output), Some(House::Auction { startTime: 0, ..later }));
        assert_eq!(decode_auction(&output[32..]), None);
    }
}
