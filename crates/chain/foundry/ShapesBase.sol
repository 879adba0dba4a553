// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapeAuctionHouse} from "./IShapeAuctionHouse.sol";
import {IShapePacks} from "./IShapePacks.sol";
import {IShapes} from "./IShapes.sol";
import {IShapesCode} from "./IShapesCode.sol";
import {ShapesDeployer} from "./ShapesDeployer.sol";

/// A base for forge tests and scripts, alone or beside forge-std's. Gas that is measured with it means nothing.
abstract contract ShapesBase {
    IShapes internal shapes;
    IShapePacks internal packs;
    IShapeAuctionHouse internal house;

    /// Deploys the contracts as the dev chain does, at its addresses. On a fork of the dev chain, it makes that chain's
    /// own contracts work. Call it before any prank, and after you select or roll a fork.
    function deployShapes() internal {
        deployShapes(0);
    }

    /// As `deployShapes()`, with the smallest denomination worth `unit`: 0.01 ether on Ethereum, 0.0001 on Sepolia.
    function deployShapes(uint256 unit) internal {
        IShapesCode.Deployment memory deployment = ShapesDeployer.deploy(unit);
        shapes = IShapes(deployment.shapes);
        packs = IShapePacks(deployment.packs);
        house = IShapeAuctionHouse(deployment.house);
    }
}
