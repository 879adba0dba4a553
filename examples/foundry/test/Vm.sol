// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

/// The few cheatcodes that this example uses, so that it has nothing to install. With forge-std, inherit its `Test` or
/// `Script` beside `ShapesBase`, and drop this file.
interface Vm {
    function assertEq(address left, address right) external pure;
    function assertEq(bytes calldata left, bytes calldata right) external pure;
    function assertEq(uint256 left, uint256 right) external pure;
    function computeCreate2Address(bytes32 salt, bytes32 initCodeHash) external pure returns (address);
    function deal(address account, uint256 balance) external;
    function expectEmit(address emitter) external;
    function expectRevert(bytes calldata data) external;
    function prank(address sender) external;
    function readCallers() external returns (uint8 mode, address sender, address origin);
    function startBroadcast() external;
    function startPrank(address sender) external;
    function stopBroadcast() external;
    function stopPrank() external;
}

// forge-lint: disable-next-line(screaming-snake-case-const)
Vm constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
