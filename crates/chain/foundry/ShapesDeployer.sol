// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapes} from "./IShapes.sol";
import {IShapesCode as Code} from "./IShapesCode.sol";
import {SHAPES_CHEATS} from "./ShapesCheats.sol";
import {SHAPES_LINK, ShapesLink} from "./ShapesLink.sol";
import {ShapesStub} from "./ShapesStub.sol";

/// Puts the stubs in place, and runs the constructors.
library ShapesDeployer {
    /// Two of forge's `ForgeContext`s.
    uint8 private constant ANY_SCRIPT = 4;
    uint8 private constant SCRIPT_DRY_RUN = 5;
    string private constant ONLY_DEV_CHAIN = "shapes: a script can call deployShapes() only on the dev chain. ";
    /// On the dev chain the deployer has sent four transactions. A lower nonce would create at the contracts' addresses.
    uint64 private constant DEPLOYER_NONCE = 4;

    function deploy(uint256 unit) internal returns (Code.Deployment memory) {
        // A fork that is made after a deployment, in the same test, inherits its storage and would mix two states.
        require(
            SHAPES_CHEATS.load(address(SHAPES_LINK), 0) == 0,
            "shapes: deployShapes() has run already; call it once, after you select a fork"
        );
        if (isFork()) return deployOnFork(unit);
        // A script would send its transactions, and their ETH, to addresses that have code only in forge.
        bool sends = SHAPES_CHEATS.isContext(ANY_SCRIPT) && !SHAPES_CHEATS.isContext(SCRIPT_DRY_RUN);
        require(!sends, string.concat(ONLY_DEV_CHAIN, "Give its --rpc-url"));
        return deployAnew(unit);
    }

    function deployOnFork(uint256 unit) private returns (Code.Deployment memory) {
        ShapesLink.Settings memory link;
        link.route = ShapesLink.Route.Fork;
        placeLink(link);
        try SHAPES_LINK.setup(0) returns (bytes memory encoded) {
            link.deployment = abi.decode(encoded, (Code.Setup)).deployment;
        } catch Error(string memory advice) {
            require(!SHAPES_CHEATS.isContext(ANY_SCRIPT), string.concat(ONLY_DEV_CHAIN, advice));
            require(!isDevChain(), advice);
            return deployAnew(unit);
        }
        require(link.deployment.shapes.code.length > 0, "shapes: the fork has no contracts yet; fork block 1 or later");
        require(
            unit == 0 || unit == link.deployment.unit, "shapes: the forked chain has another unit; see its --ladder"
        );
        placeStubs(link);
        return link.deployment;
    }

    function deployAnew(uint256 unit) private returns (Code.Deployment memory) {
        placeLink(linkFromEnvironment());
        Code.Setup memory setup = abi.decode(SHAPES_LINK.setup(unit), (Code.Setup));
        address[5] memory addresses = addressesOf(setup.deployment);
        for (uint256 i; i < addresses.length; i++) {
            require(
                addresses[i].code.length == 0,
                "shapes: a contract stands at one of the dev chain's addresses; call deployShapes() first"
            );
        }
        construct(setup);
        SHAPES_CHEATS.prank(setup.deployer);
        IShapes(setup.deployment.shapes).setCollection(setup.deployment.collection);
        if (SHAPES_CHEATS.getNonce(setup.deployer) < DEPLOYER_NONCE) {
            SHAPES_CHEATS.setNonce(setup.deployer, DEPLOYER_NONCE);
        }
        return setup.deployment;
    }

    /// Places all five, and runs the two constructors that there are.
    function construct(Code.Setup memory setup) internal {
        ShapesLink.Settings memory link = linkFromEnvironment();
        link.deployment = setup.deployment;
        placeStubs(link);
        link.underConstruction = link.deployment.collection;
        runConstructor(link, setup.deployer, 0, abi.encode(setup.collectionArguments));
        SHAPES_CHEATS.deal(setup.deployer, setup.deployer.balance + link.deployment.unit);
        link.underConstruction = link.deployment.shapes;
        runConstructor(link, setup.deployer, link.deployment.unit, abi.encode(setup.shapesArguments));
        link.underConstruction = address(0);
        placeLink(link);
    }

    function runConstructor(ShapesLink.Settings memory link, address from, uint256 value, bytes memory data) private {
        placeLink(link);
        SHAPES_CHEATS.prank(from);
        (bool succeeded, bytes memory reply) = link.underConstruction.call{value: value}(data);
        if (succeeded) return;
        assembly ("memory-safe") {
            revert(add(reply, 32), mload(reply))
        }
    }

    function linkFromEnvironment() private view returns (ShapesLink.Settings memory link) {
        link.destination = SHAPES_CHEATS.envOr("SHAPES_RPC_URL", "");
        if (bytes(link.destination).length > 0) {
            link.route = ShapesLink.Route.Url;
        } else {
            string memory program = SHAPES_CHEATS.envOr("SHAPES_BINARY", "");
            link.destination = bytes(program).length > 0 ? program : "shapes";
        }
    }

    function placeLink(ShapesLink.Settings memory link) private {
        // The settings would fill pages of a trace.
        SHAPES_CHEATS.pauseTracing();
        place(address(SHAPES_LINK), type(ShapesLink).runtimeCode, "ShapesLink");
        bytes memory encoded = abi.encode(link);
        SHAPES_CHEATS.store(address(SHAPES_LINK), 0, bytes32(encoded.length / 32));
        for (uint256 slot = 1; slot <= encoded.length / 32; slot++) {
            bytes32 word;
            assembly ("memory-safe") {
                word := mload(add(encoded, shl(5, slot)))
            }
            SHAPES_CHEATS.store(address(SHAPES_LINK), bytes32(slot), word);
        }
        SHAPES_CHEATS.resumeTracing();
    }

    function placeStubs(ShapesLink.Settings memory link) private {
        placeLink(link);
        address[5] memory addresses = addressesOf(link.deployment);
        string[5] memory names = ["Shapes", "ShapeRenderer", "ShapeCollection", "ShapePacks", "ShapeAuctionHouse"];
        bytes memory code = type(ShapesStub).runtimeCode;
        for (uint256 i; i < addresses.length; i++) {
            place(addresses[i], code, names[i]);
        }
    }

    function place(address account, bytes memory code, string memory name) private {
        SHAPES_CHEATS.etch(account, code);
        SHAPES_CHEATS.allowCheatcodes(account);
        SHAPES_CHEATS.label(account, name);
    }

    function addressesOf(Code.Deployment memory deployment) private pure returns (address[5] memory) {
        return [deployment.shapes, deployment.renderer, deployment.collection, deployment.packs, deployment.house];
    }

    function isFork() private view returns (bool) {
        try SHAPES_CHEATS.activeFork() {
            return true;
        } catch {
            return false;
        }
    }

    /// Every dev chain has had code at its packs contract's address from the start.
    function isDevChain() private view returns (bool) {
        return 0x5a9E500000000000000000000000000000000001.code.length > 0;
    }
}
