// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapes} from "IShapes.sol";

/// Re-enters while it receives: it reads, tries a locked operation, and passes the Shape on.
contract Receiver {
    IShapes immutable shapes;
    address immutable heir;
    uint256 public backingSeen;
    bytes public refusal;

    constructor(IShapes shapes_, address heir_) {
        shapes = shapes_;
        heir = heir_;
    }

    function onERC721Received(address, address, uint256 id, bytes calldata) external returns (bytes4) {
        backingSeen = shapes.backingOf(id);
        try shapes.redeem(id) {} catch (bytes memory reason) {
            refusal = reason;
        }
        shapes.transferFrom(address(this), heir, id);
        return this.onERC721Received.selector;
    }
}

/// Looks at a native contract as other bytecode would.
contract Probe {
    IShapes shapes;
    uint256 public depth;

    function look(address target) external returns (bool hasCode, bool staticReads, bool staticWrites, bool delegates, bool starved) {
        bytes memory read = abi.encodeCall(IShapes.totalSupply, ());
        hasCode = target.code.length > 0;
        (staticReads,) = target.staticcall(read);
        (staticWrites,) = target.staticcall{gas: 200_000}(abi.encodeCall(IShapes.setApprovalForAll, (address(1), true)));
        (delegates,) = target.delegatecall(read);
        (starved,) = target.call{gas: 100}(read);
    }

    /// Sends Shape 0 to itself from inside each receipt of it, until something gives out.
    function dive(IShapes shapes_) external returns (uint256) {
        shapes = shapes_;
        shapes.safeTransferFrom(msg.sender, address(this), 0);
        return depth;
    }

    function onERC721Received(address, address, uint256 id, bytes calldata) external returns (bytes4) {
        depth += 1;
        try shapes.safeTransferFrom(address(this), address(this), id) {} catch {}
        return this.onERC721Received.selector;
    }
}

/// Plain Ethereum, to compare nodes with.
contract Counter {
    uint256 public count;

    event Counted(address indexed by, uint256 count);
    error TooMuch(uint256 amount);

    function add(uint256 amount) external {
        require(amount != 0, "nothing to add");
        if (amount > 100) revert TooMuch(amount);
        count += amount;
        emit Counted(msg.sender, count);
    }
}

/// Stands in for a Safe: it holds Shapes, makes calls for its owner, and logs each under a hash of its own.
contract SharedAccount {
    address immutable owner = msg.sender;

    event ExecutionSuccess(bytes32 indexed txHash, uint256 payment);

    function execute(address to, uint256 value, bytes calldata data, bytes32 txHash) external {
        require(msg.sender == owner, "not the owner");
        (bool succeeded,) = to.call{value: value}(data);
        require(succeeded, "the call failed");
        emit ExecutionSuccess(txHash, 0);
    }

    function onERC721Received(address, address, uint256, bytes calldata) external pure returns (bytes4) {
        return this.onERC721Received.selector;
    }
}
