// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {IShapes} from "shapes/IShapes.sol";

/// Keeps Shapes for their depositors, who can split and decompose them in place. An example, and not audited.
contract Vault {
    IShapes public immutable SHAPES;
    mapping(uint256 id => address) public depositorOf;

    event Credited(address indexed depositor, uint256 indexed id);

    error NotDepositor(uint256 id, address caller);
    error Unsolicited();

    constructor(IShapes shapes) {
        SHAPES = shapes;
    }

    /// To deposit a Shape, send it here with `safeTransferFrom`.
    function onERC721Received(address operator, address from, uint256 id, bytes calldata) external returns (bytes4) {
        if (msg.sender != address(SHAPES)) revert Unsolicited();
        if (from != address(0)) {
            credit(from, id);
        } else if (operator != address(this)) {
            // Someone mints or splits to the vault, and nothing says whose that Shape would be.
            revert Unsolicited();
        }
        return this.onERC721Received.selector;
    }

    function split(uint256 id, uint8[] calldata denominations) external returns (uint256[] memory children) {
        debit(id);
        children = SHAPES.split(id, denominations);
        creditAll(children);
    }

    function decompose(uint256 id) external returns (uint256[] memory restored) {
        requireDepositor(id);
        restored = SHAPES.decompose(id);
        creditAll(restored);
    }

    function withdraw(uint256 id) external {
        // The receiver may call back, so the books are closed first.
        debit(id);
        SHAPES.safeTransferFrom(address(this), msg.sender, id);
    }

    /// With `supportsInterface`, this lets Shapes' admin make the vault the positions pointer.
    function positionOf(uint256 id) external view returns (address) {
        return depositorOf[id] == address(0) ? address(0) : address(this);
    }

    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == this.supportsInterface.selector || id == this.positionOf.selector;
    }

    function credit(address depositor, uint256 id) private {
        depositorOf[id] = depositor;
        emit Credited(depositor, id);
    }

    function creditAll(uint256[] memory ids) private {
        for (uint256 i; i < ids.length; i++) {
            credit(msg.sender, ids[i]);
        }
    }

    function debit(uint256 id) private {
        requireDepositor(id);
        delete depositorOf[id];
    }

    function requireDepositor(uint256 id) private view {
        if (depositorOf[id] != msg.sender) revert NotDepositor(id, msg.sender);
    }
}
