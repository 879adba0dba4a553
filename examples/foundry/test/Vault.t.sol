// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {IShapes} from "shapes/IShapes.sol";
import {ShapesBase} from "shapes/ShapesBase.sol";
import {Vault} from "../src/Vault.sol";
import {vm} from "./Vm.sol";

contract VaultTest is ShapesBase {
    address private constant ALICE = address(0xa11ce);
    address private constant BOB = address(0xb0b);
    Vault private vault;

    function setUp() public {
        deployShapes();
        vault = new Vault(shapes);
        vm.deal(ALICE, 1000 ether);
        vm.startPrank(ALICE);
    }

    function test_aSplitCreditsEachChild() public {
        uint256 id = deposit(mint(2));
        uint256 first = shapes.totalMinted();

        vm.expectEmit(address(shapes));
        emit IShapes.ShapeFragmentCreated(id, first, shapes.seedOf(id), 0);
        vm.expectEmit(address(vault));
        emit Vault.Credited(ALICE, first + 1);
        vault.split(id, copies(1, 2));

        vm.assertEq(vault.depositorOf(id), address(0));
        vm.assertEq(shapes.ownerOf(first), address(vault));
    }

    function test_aSplitMustAddUp() public {
        uint256 id = deposit(mint(2));
        uint256 unit = shapes.unit();
        vm.expectRevert(abi.encodeWithSelector(IShapes.SplitSumMismatch.selector, 10 * unit, 3 * unit));
        vault.split(id, copies(0, 3));
    }

    function test_onlyTheDepositorSplits() public {
        uint256 id = deposit(mint(2));
        vm.startPrank(BOB);
        vm.expectRevert(abi.encodeWithSelector(Vault.NotDepositor.selector, id, BOB));
        vault.split(id, copies(1, 2));
    }

    function test_aMintToTheVaultIsRefused() public {
        uint256 unit = shapes.unit();
        uint256 price = unit + shapes.mintFee();
        vm.expectRevert(abi.encodeWithSelector(Vault.Unsolicited.selector));
        shapes.mintTo{value: price}(unit, address(vault));
    }

    function test_aDecomposeCreditsTheInputs() public {
        uint256 survivor = mint(1);
        uint256[] memory inputs = new uint256[](1);
        inputs[0] = mint(1);
        shapes.compose(survivor, inputs);

        vault.decompose(deposit(survivor));
        vault.withdraw(inputs[0]);

        vm.assertEq(shapes.ownerOf(inputs[0]), ALICE);
        vm.assertEq(shapes.backingOf(survivor), shapes.denominationAt(1));
    }

    function test_aReceiverThatReentersFindsBothContractsClosed() public {
        Reentrant receiver = new Reentrant(shapes, vault);
        uint256 unit = shapes.unit();
        uint256 id = shapes.mintTo{value: unit + shapes.mintFee()}(unit, address(receiver));
        vm.assertEq(receiver.refusal(), abi.encodeWithSelector(IShapes.ReentrancyGuardReentrantCall.selector));
        // A transfer is outside the lock, so the Shape went on to the vault in mid-mint.
        vm.assertEq(vault.depositorOf(id), address(receiver));

        receiver.withdraw(id);
        vm.assertEq(receiver.refusal(), abi.encodeWithSelector(Vault.NotDepositor.selector, id, address(receiver)));
        vm.assertEq(shapes.ownerOf(id), address(receiver));
    }

    function test_theVaultCanBeThePositionsPointer() public {
        uint256 id = deposit(mint(0));
        vm.startPrank(shapes.admin());
        shapes.setPointer(0, address(vault));
        vm.assertEq(shapes.positionOf(id), address(vault));
    }

    function testFuzz_aSplitKeepsTheValue(uint8 rung, uint8 pick) public {
        rung = 1 + rung % 8;
        uint256 id = deposit(mint(rung));
        uint256 value = shapes.backingOf(id);
        // Each rung is five or two times the one below.
        uint256[] memory children = vault.split(id, copies(rung - 1, rung % 2 == 1 ? 5 : 2));

        uint256 child = children[pick % children.length];
        vault.withdraw(child);
        uint256 before = ALICE.balance;
        shapes.redeem(child);

        vm.assertEq(ALICE.balance - before, value / children.length);
        vm.assertEq(shapes.balanceOf(address(vault)), children.length - 1);
    }

    function mint(uint8 rung) private returns (uint256) {
        uint256 amount = shapes.denominationAt(rung);
        return shapes.mint{value: amount + shapes.mintFee()}(amount);
    }

    function deposit(uint256 id) private returns (uint256) {
        shapes.safeTransferFrom(ALICE, address(vault), id);
        return id;
    }

    function copies(uint8 rung, uint256 count) private pure returns (uint8[] memory rungs) {
        rungs = new uint8[](count);
        for (uint256 i; i < count; i++) {
            rungs[i] = rung;
        }
    }
}

/// Calls back into whichever contract is sending it a Shape, and keeps the refusal.
contract Reentrant {
    IShapes private immutable SHAPES;
    Vault private immutable VAULT;
    bytes public refusal;

    constructor(IShapes shapes, Vault vault) {
        SHAPES = shapes;
        VAULT = vault;
    }

    function withdraw(uint256 id) external {
        VAULT.withdraw(id);
    }

    function onERC721Received(address, address from, uint256 id, bytes calldata) external returns (bytes4) {
        if (from == address(VAULT)) {
            try VAULT.withdraw(id) {}
            catch (bytes memory reason) {
                refusal = reason;
            }
        } else {
            try SHAPES.redeem(id) {}
            catch (bytes memory reason) {
                refusal = reason;
            }
            SHAPES.safeTransferFrom(address(this), address(VAULT), id);
        }
        return this.onERC721Received.selector;
    }
}
