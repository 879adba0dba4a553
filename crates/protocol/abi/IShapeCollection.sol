// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// The collection's text and artwork. Enums are uint8.
interface IShapeCollection {
    function card(uint8 denomIndex) external view returns (string memory);
    function cardFor(bytes32 cardSeed, uint8 denomIndex) external view returns (string memory);
    function contractURI() external view returns (string memory);
    function description() external view returns (string memory);
    function image() external view returns (string memory);
    function imageFor(bytes32 root) external view returns (string memory);
    function json() external view returns (string memory);
    function ownerTokenDescription() external view returns (string memory);
    function renderer() external view returns (address);
    function seed() external view returns (bytes32);
    function setMetadataCopy(string calldata newPrefix, string calldata newDescription, string calldata newOwnerTokenDescription) external;
    function shapes() external view returns (address);
    function supportsInterface(bytes4 interfaceId) external pure returns (bool);
    function tokenNamePrefix() external view returns (string memory);

    event MetadataCopySet(string tokenNamePrefix, string description, string ownerTokenDescription);

    error AdminUnauthorizedAccount(address account);
    error DenominationIndexOutOfRange(uint256 index);
    error InvalidCopy(uint8 field);
    error PresentationIsLocked();
}
