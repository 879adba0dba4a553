// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// What a house without start times has in place of its namesakes in IShapeAuctionHouse.
interface IEarlyAuctionHouse {
    struct Auction {
        address seller;
        address nft;
        uint256 tokenId;
        uint64 endTime;
        uint64 duration;
        uint32 extensionWindow;
        uint16 minIncrementBps;
        uint64 reserveUnits;
        uint64 highestUnits;
        address highestBidder;
        bool settled;
        bool lotClaimed;
    }

    function auctions(uint256 auctionId) external view returns (Auction memory);

    event AuctionCreated(uint256 indexed auctionId, address indexed seller, address indexed nft, uint256 tokenId, uint64 duration, uint64 reserveUnits);
}
