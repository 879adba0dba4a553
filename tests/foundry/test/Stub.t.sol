// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {IShapes} from "shapes/IShapes.sol";
import {ShapesBase} from "shapes/ShapesBase.sol";
import {SHAPES_LINK, ShapesLink} from "shapes/ShapesLink.sol";
import {vm} from "./Vm.sol";

abstract contract Fixture is ShapesBase {
    address internal constant ALICE = address(0xa11ce);
    uint256 internal constant UNIT = 0.01 ether;
    uint256 internal constant FEE = 0.001 ether;

    function setUp() public virtual {
        deployShapes();
        vm.deal(ALICE, 10_000 ether);
        vm.startPrank(ALICE);
    }

    function mint(uint256 units, uint256 quantity) internal returns (uint256) {
        return shapes.mintBatch{value: (units * UNIT + FEE) * quantity}(units * UNIT, quantity);
    }

    function range(uint256 first, uint256 count) internal pure returns (uint256[] memory ids) {
        ids = new uint256[](count);
        for (uint256 i; i < count; i++) {
            ids[i] = first + i;
        }
    }
}

/// What must hold alone, through a node, and on a fork.
contract StubTest is Fixture {
    function test_aSnapshotTakesAMintBack() public {
        uint256 snapshot = vm.snapshotState();
        uint256 id = mint(5, 1);
        vm.revertToState(snapshot);
        require(!shapes.exists(id));
        vm.assertEq(mint(1, 1), id);
        vm.assertEq(shapes.backingOf(id), UNIT);
    }

    function test_aStaticCallReadsAndCannotWrite() public view {
        bytes memory approve = abi.encodeCall(IShapes.setApprovalForAll, (address(1), true));
        (bool writes,) = address(shapes).staticcall{gas: 1_000_000}(approve);
        (bool reads,) = address(shapes).staticcall(abi.encodeCall(IShapes.totalSupply, ()));
        require(reads && !writes);
    }

    function test_erc165NeedsNoMoreThanItsThirtyThousandGas() public {
        mint(1, 50);
        require(shapes.supportsInterface{gas: 30_000}(0x80ac58cd));
    }

    function test_aPointerCanAskShapesWithinItsGas() public {
        uint256 id = mint(1, 1);
        HolderAsPosition pointer = new HolderAsPosition();
        vm.startPrank(shapes.admin());
        shapes.setPointer(0, address(pointer));
        vm.assertEq(shapes.positionOf(id), ALICE);
    }

    function test_aPausedMeterStaysPaused() public {
        vm.pauseGasMetering();
        uint256 before = gasleft();
        mint(1, 1);
        vm.assertEq(gasleft(), before);
        vm.resumeGasMetering();
    }

    function test_aMockReplacesTheRenderer() public {
        uint256 id = mint(1, 1);
        vm.mockCall(shapes.renderer(), "", abi.encode("a mock"));
        vm.assertEq(bytes(shapes.svg(id)), "a mock");
    }

    function test_aShapeIsAuctionedForAPacksShapes() public {
        uint256 lot = mint(10, 1);
        shapes.approve(address(house), lot);
        uint256 auction = house.createAuction(address(shapes), lot, 1 days, 1, 0, 0);

        address bidder = address(0xb0b);
        vm.deal(bidder, 1 ether);
        vm.startPrank(bidder);
        uint32[] memory counts = new uint32[](9);
        counts[0] = 3;
        uint256 pack = packs.createPack{value: 3 * (UNIT + FEE)}(new uint256[](0), counts);
        uint256[] memory cards = packs.contentsOf(pack);
        packs.open(pack);
        shapes.setApprovalForAll(address(house), true);
        house.bid(auction, cards, 0);
        vm.warp(block.timestamp + 2 days);
        house.settle(auction);
        house.claimLot(auction);
        vm.assertEq(shapes.ownerOf(lot), bidder);
    }

    function test_aRequestLongerThanOneArgumentArrivesWhole() public {
        uint256 first = mint(1, 500);
        shapes.compose(first, range(first + 1, 499));
        vm.assertEq(shapes.backingOf(first), 500 * UNIT);
    }

    function test_aVastCallIsRefused() public {
        vm.deal(ALICE, type(uint128).max);
        string memory reason = "shapes: this call is too large for forge, and for a transaction; make it in parts";
        vm.expectRevert(abi.encodeWithSignature("Error(string)", reason));
        mint(1, 1 << 40);
    }
}

contract RoundTripTest is Fixture {
    uint256 private old;
    uint256 private composed;
    uint256 private recent;

    function setUp() public override {
        super.setUp();
        old = mint(1, 50);
        composed = mint(1, 50);
        shapes.compose(composed, range(composed + 1, 49));
        mint(1, 50);
        recent = mint(10, 1);
    }

    function expectRoundTrips(uint64 count) private {
        vm.expectCall(address(SHAPES_LINK), bytes.concat(ShapesLink.run.selector), count);
    }

    function test_aMintTakesOne() public {
        expectRoundTrips(1);
        mint(1, 1);
    }

    function test_aSplitToAReceiverTakesOne() public {
        address receiver = address(new Forwarder(address(0)));
        expectRoundTrips(1);
        shapes.splitTo(recent, new uint8[](10), receiver);
    }

    function test_aReceiverThatChangesStateCostsOneMoreEachTime() public {
        address receiver = address(new Forwarder(ALICE));
        expectRoundTrips(10 + 10);
        shapes.splitTo(recent, new uint8[](10), receiver);
    }

    function test_aComposeOfManyOldShapesTakesTwo() public {
        expectRoundTrips(2);
        shapes.compose(old, range(old + 1, 49));
    }

    function test_aDecomposeOfManyOldShapesTakesFive() public {
        expectRoundTrips(5);
        shapes.decompose(composed);
    }
}

contract TestLadderTest is ShapesBase {
    function test_theUnitCanBeChosen() public {
        deployShapes(0.0001 ether);
        vm.assertEq(shapes.denominationAt(1), 0.0005 ether);
        vm.assertEq(shapes.mintFee(), 0.00001 ether);
    }
}

contract HolderAsPosition {
    function positionOf(uint256 id) external view returns (address) {
        return IShapes(msg.sender).ownerOf(id);
    }

    function supportsInterface(bytes4) external pure returns (bool) {
        return true;
    }
}

/// Passes each Shape on as it arrives, if it has an heir.
contract Forwarder {
    address private immutable HEIR;

    constructor(address heir) {
        HEIR = heir;
    }

    function onERC721Received(address, address, uint256 id, bytes calldata) external returns (bytes4) {
        if (HEIR != address(0)) IShapes(msg.sender).safeTransferFrom(address(this), HEIR, id);
        return this.onERC721Received.selector;
    }
}
