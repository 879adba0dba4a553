// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {ShapesBase} from "shapes/ShapesBase.sol";
import {SHAPES_CHEATS} from "shapes/ShapesCheats.sol";
import {SHAPES_LINK} from "shapes/ShapesLink.sol";

interface BenchCheats {
    function accesses(address account) external view returns (bytes32[] memory reads, bytes32[] memory writes);
    function record() external;
    function startPrank(address sender) external;
    function stopRecord() external;
    function unixTime() external view returns (uint256 milliseconds);
}

/// Logs, for each operation, the microseconds that it takes and its round trips in hundredths.
contract Bench is ShapesBase {
    BenchCheats private constant VM = BenchCheats(address(SHAPES_CHEATS));
    address private constant ALICE = address(0xa11ce);
    uint256 private constant TIMES = 100;
    uint256 private newest;

    event log_named_uint(string name, uint256 value);

    function test_measure() public {
        deployShapes();
        SHAPES_CHEATS.deal(ALICE, 1000 ether);
        VM.startPrank(ALICE);
        measure("bare", nothing, askForTheSetup);
        measure("mint", nothing, mint);
        measure("read", nothing, read);
        measure("split", mint, split);
        measure("pack", nothing, pack);
    }

    function measure(string memory name, function() prepare, function() operation) private {
        uint256 milliseconds;
        uint256 roundTrips;
        for (uint256 i; i < TIMES; i++) {
            prepare();
            uint256 start = VM.unixTime();
            operation();
            milliseconds += VM.unixTime() - start;
        }
        // Counting takes time of its own, so it has its own turn.
        for (uint256 i; i < TIMES; i++) {
            prepare();
            roundTrips += countRoundTrips(operation);
        }
        emit log_named_uint(string.concat(name, " microseconds"), 1000 * milliseconds / TIMES);
        emit log_named_uint(string.concat(name, " hundredths"), 100 * roundTrips / TIMES);
    }

    /// The link begins each round trip of a stub by reading one slot, and does not read that one again.
    function countRoundTrips(function() operation) private returns (uint256 count) {
        VM.record();
        operation();
        (bytes32[] memory reads,) = VM.accesses(address(SHAPES_LINK));
        VM.stopRecord();
        for (uint256 i; i < reads.length; i++) {
            if (reads[i] == reads[0]) count++;
        }
    }

    function nothing() private pure {}

    function askForTheSetup() private view {
        SHAPES_LINK.setup(0);
    }

    function mint() private {
        newest = shapes.mint{value: 0.101 ether}(0.1 ether);
    }

    function read() private view {
        shapes.ownerOf(newest);
    }

    function split() private {
        shapes.split(newest, new uint8[](10));
    }

    function pack() private {
        uint32[] memory counts = new uint32[](9);
        counts[0] = 3;
        packs.createPack{value: 0.033 ether}(new uint256[](0), counts);
    }
}
