// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// Packs: ERC-721 tokens that each hold a list of Shapes.
interface IShapePacks {
    struct PackState {
        uint256[] shapeIds;
        uint32[] counts;
        uint256 valueWei;
        uint256 mintedCount;
        address creator;
    }

    function MIN_PACK_VALUE() external view returns (uint256);
    function addToPack(uint256 packId, uint256[] calldata shapeIds, uint32[] calldata mintCounts) external payable;
    function approve(address to, uint256 tokenId) external;
    function balanceOf(address owner) external view returns (uint256);
    function burn(uint256 packId) external;
    function claim(uint256 packId, uint256 maxCount) external;
    function claimEth(uint256 packId, uint256 maxCount, address recipient) external;
    function claimantOf(uint256 packId) external view returns (address);
    function contentsOf(uint256 packId) external view returns (uint256[] memory);
    function createPack(uint256[] calldata shapeIds, uint32[] calldata mintCounts) external payable returns (uint256 packId);
    function createPackTo(uint256[] calldata shapeIds, uint32[] calldata mintCounts, address to) external payable returns (uint256 packId);
    function creatorOf(uint256 packId) external view returns (address);
    function defaultMakeup(uint256 backingWei) external view returns (uint32[] memory mintCounts);
    function exists(uint256 packId) external view returns (bool);
    function getApproved(uint256 tokenId) external view returns (address);
    function isApprovedForAll(address owner, address operator) external view returns (bool);
    function makeupOf(uint256 packId) external view returns (uint32[] memory counts);
    function mergePacks(uint256 targetPackId, uint256[] calldata sourcePackIds) external;
    function name() external pure returns (string memory);
    function onERC721Received(address operator, address from, uint256 tokenId, bytes calldata data) external view returns (bytes4);
    function open(uint256 packId) external;
    function openTo(uint256 packId, address to) external;
    function ownerOf(uint256 tokenId) external view returns (address);
    function packOf(uint256 shapeId) external view returns (uint256);
    function packState(uint256 packId) external view returns (PackState memory);
    function quoteMint(uint32[] calldata mintCounts) external view returns (uint256 backingWei, uint256 feeWei, uint256 totalWei, uint256 shapeCount);
    function redeem(uint256 packId) external;
    function redeemTo(uint256 packId, address recipient) external;
    function royaltyInfo(uint256 tokenId, uint256 salePrice) external pure returns (address, uint256);
    function safeTransferFrom(address from, address to, uint256 tokenId) external;
    function safeTransferFrom(address from, address to, uint256 tokenId, bytes calldata data) external;
    function setApprovalForAll(address operator, bool approved) external;
    function shapes() external view returns (address);
    function supportsInterface(bytes4 interfaceId) external view returns (bool);
    function symbol() external pure returns (string memory);
    function tokenURI(uint256 tokenId) external view returns (string memory);
    function totalMinted() external view returns (uint256);
    function totalSupply() external view returns (uint256);
    function transferFrom(address from, address to, uint256 tokenId) external;
    function unseal(uint256 packId, address claimant) external;
    function valueOf(uint256 packId) external view returns (uint256);

    event Approval(address indexed owner, address indexed approved, uint256 indexed tokenId);
    event ApprovalForAll(address indexed owner, address indexed operator, bool approved);
    event EthClaimed(uint256 indexed packId, address indexed recipient, uint256[] shapeIds, uint256 valueWei);
    event MetadataUpdate(uint256 tokenId);
    event PackCreated(uint256 indexed packId, address indexed creator, address indexed to, uint256[] shapeIds, uint256 pulledCount, uint256 valueWei);
    event PackExtended(uint256 indexed packId, address indexed by, uint256[] shapeIds, uint256 pulledCount, uint256 addedValueWei, uint256 valueWei);
    event PackMerged(uint256 indexed targetPackId, uint256 indexed sourcePackId, address indexed by, uint256[] shapeIds, uint256 addedValueWei, uint256 valueWei);
    event PackUnsealed(uint256 indexed packId, address indexed owner, address indexed claimant, uint256 count);
    event ShapesClaimed(uint256 indexed packId, address indexed to, uint256[] shapeIds);
    event Transfer(address indexed from, address indexed to, uint256 indexed tokenId);

    error CannotMergePackIntoItself(uint256 packId);
    error DirectDepositRejected();
    error ERC721IncorrectOwner(address sender, uint256 tokenId, address owner);
    error ERC721InsufficientApproval(address operator, uint256 tokenId);
    error ERC721InvalidApprover(address approver);
    error ERC721InvalidOperator(address operator);
    error ERC721InvalidOwner(address owner);
    error ERC721InvalidReceiver(address receiver);
    error ERC721InvalidSender(address sender);
    error ERC721NonexistentToken(uint256 tokenId);
    error IncorrectPayment(uint256 expected, uint256 provided);
    error InvalidRecipient(address recipient);
    error MakeupLengthMismatch();
    error NoShapes();
    error NoSourcePacks();
    error NotAUnitMultiple(uint256 amountWei);
    error NotClaimant(uint256 packId, address caller);
    error NotPackOwner(uint256 packId, address caller);
    error NothingToClaim(uint256 packId);
    error PackBelowMinimum(uint256 valueWei, uint256 minimum);
    error ReentrancyGuardReentrantCall();
    error SafeCastOverflowedUintDowncast(uint8 bits, uint256 value);
    error SelfCustodyRejected(uint256 packId);
    error UnsolicitedToken(address from);
    error WorthlessShape(uint256 shapeId);
    error ZeroQuantity();
}
