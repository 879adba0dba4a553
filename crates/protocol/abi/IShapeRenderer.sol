// SPDX-License-Identifier: MIT
pragma solidity ^0.8.4;

/// The renderer that draws a Shape. Enums are uint8.
interface IShapeRenderer {
    struct SplitProvenance {
        bool isSplitChild;
        uint8 parentDenomIndex;
        uint8 originDenomIndex;
    }

    function cardGeometry(bytes32 seed, uint256 amountWei, uint8 inkGene) external pure returns (uint8 denominationIndex, uint256 cols, uint256 rows, uint256 cell, uint256 target, uint256 weight, uint256 solidProbability, uint256 moduleCount);
    function cardGeometrySampled(bytes calldata modules, uint256 amountWei, uint8 inkGene) external pure returns (uint8 denominationIndex, uint256 cols, uint256 rows, uint256 cell, uint256 target, uint256 weight, uint256 solidProbability, uint256 moduleCount);
    function grammarHash() external pure returns (bytes32);
    function grammarVersion() external pure returns (uint32);
    function metadataJSON(bytes32 seed, uint256 amountWei, uint256 tokenId, uint256 originCount, bool inverted, uint8 inkGene, uint256 composeDepth, string calldata namePrefix, string calldata description, bool ownerToken) external pure returns (string memory);
    function metadataJSONSampled(bytes calldata modules, uint256 amountWei, uint256 tokenId, uint256 originCount, bool inverted, uint8 inkGene, uint256 composeDepth, string calldata namePrefix, string calldata description, SplitProvenance calldata splitInfo, bool ownerToken) external pure returns (string memory);
    function moduleAt(bytes32 seed, uint256 amountWei, uint8 inkGene, uint256 index) external pure returns (uint8 kind, bool solid, uint16 rotation, uint256 cx, uint256 cy, uint256 size, uint256 weight);
    function moduleAtSampled(bytes calldata modules, uint256 amountWei, uint8 inkGene, uint256 index) external pure returns (uint8 kind, bool solid, uint16 rotation, uint256 cx, uint256 cy, uint256 size, uint256 weight);
    function moduleSequence(bytes32 seed, uint256 amountWei, uint8 inkGene) external pure returns (string memory);
    function moduleSequenceSampled(bytes calldata modules, uint256 amountWei, uint8 inkGene) external pure returns (string memory);
    function renderSVG(bytes32 seed, uint256 amountWei, bool inverted, uint8 inkGene) external pure returns (string memory);
    function renderSVGSampled(bytes calldata modules, uint256 amountWei, bool inverted, uint8 inkGene) external pure returns (string memory);
    function renderUnicode(bytes32 seed, uint256 amountWei, uint8 inkGene) external pure returns (string memory);
    function renderUnicodeSampled(bytes calldata modules, uint256 amountWei, uint8 inkGene) external pure returns (string memory);
    function supportsInterface(bytes4 interfaceId) external pure returns (bool);
    function tokenURI(bytes32 seed, uint256 amountWei, uint256 tokenId, uint256 originCount, bool inverted, uint8 inkGene, uint256 composeDepth, string calldata namePrefix, string calldata description, bool ownerToken) external pure returns (string memory);
    function tokenURISampled(bytes calldata modules, uint256 amountWei, uint256 tokenId, uint256 originCount, bool inverted, uint8 inkGene, uint256 composeDepth, string calldata namePrefix, string calldata description, SplitProvenance calldata splitInfo, bool ownerToken) external pure returns (string memory);

    error DenominationIndexOutOfRange(uint256 index);
    error InvalidGene(uint256 gene);
    error InvalidModuleByte(uint256 index, bytes1 value);
    error InvalidModuleLength(uint256 expected, uint256 actual);
    error ModuleIndexOutOfRange(uint256 index, uint256 count);
    error UnsupportedDenomination(uint256 amountWei);
}
