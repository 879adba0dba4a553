// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {IShapes} from "shapes/IShapes.sol";
import {ShapesBase} from "shapes/ShapesBase.sol";
import {Fixture} from "./Stub.t.sol";
import {vm} from "./Vm.sol";

/// Each of these must fail, though the revert is expected or caught.
contract HiddenFaultTest is Fixture {
    function test_expected() public {
        bytes memory data = new bytes(500_000);
        vm.expectRevert();
        shapes.safeTransferFrom(ALICE, ALICE, 0, data);
    }

    function test_caught() public {
        try shapes.safeTransferFrom(ALICE, ALICE, 0, new bytes(500_000)) {} catch {}
    }
}

/// `CHAIN` is the URL of a dev chain with the sample history.
contract ForkingTest is ShapesBase {
    function deployAgain() external {
        deployShapes();
    }

    function test_aForkMadeAfterADeploymentIsRefused() public {
        deployShapes();
        vm.createSelectFork(vm.envString("CHAIN"));
        string memory reason = "shapes: deployShapes() has run already; call it once, after you select a fork";
        vm.expectRevert(abi.encodeWithSignature("Error(string)", reason));
        this.deployAgain();
    }

    function test_aRolledForkHasTheStateOfItsBlock() public {
        vm.createSelectFork(vm.envString("CHAIN"));
        deployShapes();
        require(shapes.totalMinted() > 100);
        vm.rollFork(1);
        deployShapes();
        vm.assertEq(shapes.totalMinted(), 1);
    }
}

/// It names no targets, so forge calls every contract that it finds.
contract InvariantTest is ShapesBase {
    Minter private minter;

    function setUp() public {
        deployShapes();
        minter = new Minter(shapes);
        vm.deal(address(minter), 100 ether);
    }

    /// forge-config: default.invariant.runs = 2
    /// forge-config: default.invariant.depth = 20
    /// forge-config: default.invariant.fail-on-revert = true
    function invariant_theSupplyIsWhatWasMinted() public view {
        vm.assertEq(shapes.totalSupply(), 1 + minter.count());
    }
}

contract Minter {
    IShapes private immutable SHAPES;
    uint256 public count;

    constructor(IShapes shapes) {
        SHAPES = shapes;
    }

    function mint() external {
        count++;
        SHAPES.mintTo{value: 0.011 ether}(0.01 ether, address(0xa11ce));
    }
}

/// A script that has no fork when it deploys could select any chain afterwards.
contract ScriptWithoutFork is ShapesBase {
    function run() external {
        deployShapes();
    }
}
