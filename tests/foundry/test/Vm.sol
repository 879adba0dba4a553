// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

interface Vm {
    struct Log {
        bytes32[] topics;
        bytes data;
        address emitter;
    }

    function assertEq(address left, address right) external pure;
    function assertEq(bytes calldata left, bytes calldata right) external pure;
    function assertEq(bytes calldata left, bytes calldata right, string calldata note) external pure;
    function assertEq(uint256 left, uint256 right) external pure;
    function assertEq(uint256 left, uint256 right, string calldata note) external pure;
    function chainId(uint256 id) external;
    function createSelectFork(string calldata url) external returns (uint256);
    function deal(address account, uint256 balance) external;
    function envString(string calldata name) external view returns (string memory);
    function etch(address account, bytes calldata code) external;
    function expectCall(address callee, bytes calldata data, uint64 count) external;
    function expectRevert() external;
    function expectRevert(bytes calldata data) external;
    function getRecordedLogs() external returns (Log[] memory);
    function mockCall(address callee, bytes calldata data, bytes calldata reply) external;
    function parseBytes(string calldata text) external pure returns (bytes memory);
    function pauseGasMetering() external;
    function prank(address sender) external;
    function prevrandao(bytes32 value) external;
    function readLine(string calldata path) external view returns (string memory);
    function recordLogs() external;
    function resumeGasMetering() external;
    function revertToState(uint256 id) external returns (bool);
    function roll(uint256 number) external;
    function rollFork(uint256 number) external;
    function setBlockhash(uint256 number, bytes32 hash) external;
    function snapshotState() external returns (uint256);
    function startPrank(address sender) external;
    function warp(uint256 time) external;
}

// forge-lint: disable-next-line(screaming-snake-case-const)
Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
