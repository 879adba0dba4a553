// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// The part of the ENS registry that a lookup reads. Anyone may write to it.
contract Registry {
    mapping(bytes32 => address) public resolver;

    function set(bytes32 node, address to) external {
        resolver[node] = to;
    }
}

/// A resolver of the oldest kind, without `supportsInterface`.
contract PlainResolver {
    mapping(bytes32 => address) public addr;

    function set(bytes32 node, address to) external {
        addr[node] = to;
    }
}

abstract contract Extended {
    function supportsInterface(bytes4 id) external pure returns (bool) {
        return id == 0x9061b923;
    }
}

/// Answers only when both the encoded name and the inner call are exactly those that were set.
contract WildcardResolver is Extended {
    mapping(bytes => mapping(bytes => address)) answers;

    function set(bytes calldata name, bytes32 node, address to) external {
        answers[name][abi.encodeWithSignature("addr(bytes32)", node)] = to;
    }

    function resolve(bytes calldata name, bytes calldata data) external view returns (bytes memory) {
        return abi.encode(answers[name][data]);
    }
}

/// Sends each caller off chain, as EIP-3668 describes.
contract OffChainResolver is Extended {
    error OffchainLookup(address sender, string[] urls, bytes callData, bytes4 callback, bytes extraData);

    function resolve(bytes calldata, bytes calldata data) external view returns (bytes memory) {
        revert OffchainLookup(address(this), new string[](0), data, this.resolve.selector, "");
    }
}
