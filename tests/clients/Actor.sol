// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// Does whatever a list of steps says, so that a test can shape a tree of calls without a contract for each.
contract Actor {
    enum Kind { Try, Call, Delegate, Static, Create, Create2, Log, Store, Refuse, RefuseToken, Panic, Destroy }

    struct Step {
        Kind kind;
        address to;
        uint256 value;
        uint256 gas;
        bytes data;
    }

    mapping(uint256 => uint256) public words;

    event Noted(uint256 indexed value);
    /// Shapes has an error of the same signature.
    error ERC721NonexistentToken(uint256 tokenId);

    receive() external payable {}

    function run(Step[] calldata steps) external payable returns (uint256) {
        for (uint256 i; i < steps.length; i++) take(steps[i]);
        return steps.length;
    }

    /// Takes the steps that come with a Shape.
    function onERC721Received(address, address, uint256, bytes calldata data) external returns (bytes4) {
        if (data.length > 0) {
            Step[] memory steps = abi.decode(data, (Step[]));
            for (uint256 i; i < steps.length; i++) take(steps[i]);
        }
        return this.onERC721Received.selector;
    }

    function take(Step memory step) private {
        (Kind kind, uint256 value, bytes memory data) = (step.kind, step.value, step.data);
        uint256 limit = step.gas == 0 ? gasleft() : step.gas;
        bool succeeded;
        if (kind == Kind.Try || kind == Kind.Call) (succeeded, data) = step.to.call{value: value, gas: limit}(data);
        if (kind == Kind.Call && !succeeded) assembly { revert(add(data, 32), mload(data)) }
        if (kind == Kind.Delegate) (succeeded,) = step.to.delegatecall{gas: limit}(data);
        if (kind == Kind.Static) (succeeded,) = step.to.staticcall{gas: limit}(data);
        if (kind == Kind.Create) assembly { pop(create(value, add(data, 32), mload(data))) }
        if (kind == Kind.Create2) assembly { pop(create2(value, add(data, 32), mload(data), 7)) }
        if (kind == Kind.Log) emit Noted(value);
        if (kind == Kind.Store) words[value % 2] += value;
        if (kind == Kind.Refuse) revert("no");
        if (kind == Kind.RefuseToken) revert ERC721NonexistentToken(value);
        if (kind == Kind.Panic) assert(false);
        if (kind == Kind.Destroy) selfdestruct(payable(step.to));
    }
}
