// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// The cheatcodes that these files use, under names that cannot clash with forge-std's. Those that a stub needs are
/// declared as views, since it may be in a static call.
interface IShapesCheats {
    struct FfiResult {
        int32 exitCode;
        bytes stdout;
        bytes stderr;
    }

    function activeFork() external view returns (uint256);
    function allowCheatcodes(address account) external;
    function deal(address account, uint256 balance) external;
    function envOr(string calldata name, string calldata fallbackValue) external view returns (string memory);
    function etch(address account, bytes calldata code) external;
    function getNonce(address account) external view returns (uint64);
    function isContext(uint8 context) external view returns (bool);
    function label(address account, string calldata name) external;
    function load(address account, bytes32 slot) external view returns (bytes32);
    function pauseGasMetering() external view;
    function pauseTracing() external view;
    function prank(address sender) external;
    function resumeGasMetering() external view;
    function resumeTracing() external view;
    function revertToState(uint256 snapshot) external view returns (bool);
    function setNonce(address account, uint64 nonce) external;
    function snapshotState() external view returns (uint256);
    function store(address account, bytes32 slot, bytes32 word) external view;
    function toString(bytes calldata data) external pure returns (string memory);
    function tryFfi(string[] calldata command) external view returns (FfiResult memory);
}

IShapesCheats constant SHAPES_CHEATS = IShapesCheats(address(uint160(uint256(keccak256("hevm cheat code")))));
