// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// English auctions of ERC-721 tokens, with bids made of Shapes.
interface IShapeAuctionHouse {
    struct Auction {
        address seller;
        address nft;
        uint256 tokenId;
        uint64 endTime;
        uint64 startTime;
        uint64 duration;
        uint32 extensionWindow;
        uint16 minIncrementBps;
        uint64 reserveUnits;
        uint64 highestUnits;
        address highestBidder;
        bool settled;
        bool lotClaimed;
    }

    function MAX_CARDS_PER_BID() external view returns (uint256);
    function MAX_DURATION() external view returns (uint64);
    function auctionCount() external view returns (uint256);
    function auctions(uint256 auctionId) external view returns (Auction memory);
    function bid(uint256 auctionId, uint256[] calldata cardIds, uint256 ethBackingWei) external payable;
    function bidUnits(uint256 auctionId, address bidder) external view returns (uint64);
    function cancelAuction(uint256 auctionId) external;
    function cardsFor(uint256 backingWei) external pure returns (uint256[9] memory counts);
    function claimLot(uint256 auctionId) external;
    function claimProceeds(uint256 auctionId) external;
    function createAuction(address nft, uint256 tokenId, uint64 duration, uint64 reserveUnits, uint16 minIncrementBps, uint32 extensionWindow, uint64 startTime) external returns (uint256 auctionId);
    function createAuction(address nft, uint256 tokenId, uint64 duration, uint64 reserveUnits, uint16 minIncrementBps, uint32 extensionWindow) external returns (uint256 auctionId);
    function escrowedCards(uint256 auctionId, address bidder) external view returns (uint256[] memory);
    function getAuctionFor(address nft, uint256 tokenId) external view returns (bool exists, uint256 auctionId);
    function hasAuctionFor(address nft, uint256 tokenId) external view returns (bool);
    function minimumBid(uint256 auctionId) external view returns (uint64);
    function mintCostFor(uint256 backingWei) external view returns (uint256);
    function onERC721Received(address operator, address from, uint256 tokenId, bytes calldata data) external view returns (bytes4);
    function settle(uint256 auctionId) external;
    function shapes() external view returns (address);
    function supportsInterface(bytes4 interfaceId) external pure returns (bool);
    function withdraw(uint256 auctionId) external;

    event AuctionCancelled(uint256 indexed auctionId);
    event AuctionCreated(uint256 indexed auctionId, address indexed seller, address indexed nft, uint256 tokenId, uint64 duration, uint64 reserveUnits, uint64 startTime);
    event AuctionSettled(uint256 indexed auctionId, address indexed winner, uint64 units);
    event BidCardsMinted(uint256 indexed auctionId, address indexed bidder, uint256 backingWei);
    event BidPlaced(uint256 indexed auctionId, address indexed bidder, uint64 units, uint64 endTime);
    event BidWithdrawn(uint256 indexed auctionId, address indexed bidder, uint256 cardCount);
    event LotClaimed(uint256 indexed auctionId, address indexed to);
    event ProceedsClaimed(uint256 indexed auctionId, address indexed seller, uint256 cardCount);

    error AuctionAlreadyExistsForToken(address nft, uint256 tokenId);
    error AuctionAlreadySettled(uint256 auctionId);
    error AuctionNotFound(uint256 auctionId);
    error AuctionOver(uint256 auctionId);
    error AuctionStillRunning(uint256 auctionId);
    error BidTooLow(uint64 provided, uint64 required);
    error DurationOutOfRange();
    error EmptyBid();
    error ExtensionWindowTooLong();
    error IncorrectPayment(uint256 expected, uint256 provided);
    error InvalidAuction();
    error LotAlreadyClaimed(uint256 auctionId);
    error LotHasNoCode(address nft);
    error LotNotERC721(address nft);
    error LotNotReceived();
    error NotAUnitMultiple(uint256 backingWei);
    error NotLotRecipient(uint256 auctionId, address caller);
    error NotStarted(uint256 auctionId, uint64 startTime);
    error NotTokenOwnerOrApproved(address nft, uint256 tokenId, address caller);
    error NothingToWithdraw(uint256 auctionId, address bidder);
    error ReentrancyGuardReentrantCall();
    error SellerCannotBid();
    error StartTooFar();
    error TooManyCards(uint256 provided);
    error UnsolicitedToken(address from);
    error WorthlessCard(uint256 tokenId);
}
