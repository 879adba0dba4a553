// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapes} from "./IShapes.sol";
import {IShapesCode as Code} from "./IShapesCode.sol";
import {SHAPES_CHEATS} from "./ShapesCheats.sol";
import {SHAPES_LINK, ShapesLink} from "./ShapesLink.sol";
import {ShapesStub} from "./ShapesStub.sol";

/// Puts the stubs in place, and runs the constructors.
library ShapesDeployer {
    /// forge's `ForgeContext.ScriptGroup`.
    uint8 private constant ANY_SCRIPT = 4;
    /// On the dev chain the deployer has sent four transactions. A lower nonce would create at the contracts' addresses.
    uint64 private constant DEPLOYER_NONCE = 4;

    function deploy(uint256 unit) internal returns (address shapes, address packs, address house) {
        require(address(SHAPES_LINK).code.length == 0, "shapes: deployShapes() has run already; call it once");
        placeLink();
        Code.Deployment memory deployment = isFork() ? deployOnFork(unit) : deployAnew(unit);
        return (deployment.shapes, deployment.packs, deployment.house);
    }

    function deployOnFork(uint256 unit) private returns (Code.Deployment memory deployment) {
        SHAPES_LINK.setRoute(ShapesLink.Route.Fork, "");
        try SHAPES_LINK.setup(0) returns (bytes memory encoded) {
            deployment = abi.decode(encoded, (Code.Setup)).deployment;
        } catch Error(string memory advice) {
            // A script would send its transactions, and their ETH, to addresses that have code only in forge.
            if (SHAPES_CHEATS.isContext(ANY_SCRIPT)) {
                revert(string.concat("shapes: a script can call deployShapes() only on the dev chain. ", advice));
            }
            if (isDevChain()) revert(advice);
            return deployAnew(unit);
        }
        require(
            deployment.shapes.code.length > 0, "shapes: the fork is from before the contracts; fork block 1 or later"
        );
        require(unit == 0 || unit == deployment.unit, "shapes: the forked chain has another unit; see its --ladder");
        placeStubs(deployment);
    }

    function deployAnew(uint256 unit) private returns (Code.Deployment memory deployment) {
        chooseRoute();
        Code.Setup memory setup = abi.decode(SHAPES_LINK.setup(unit), (Code.Setup));
        deployment = setup.deployment;
        address[5] memory addresses = addressesOf(deployment);
        for (uint256 i; i < addresses.length; i++) {
            require(
                addresses[i].code.length == 0,
                "shapes: a contract stands at one of the dev chain's addresses; call deployShapes() first"
            );
        }
        placeStubs(deployment);
        construct(setup);
        SHAPES_CHEATS.prank(setup.deployer);
        IShapes(deployment.shapes).setCollection(deployment.collection);
        if (SHAPES_CHEATS.getNonce(setup.deployer) < DEPLOYER_NONCE) {
            SHAPES_CHEATS.setNonce(setup.deployer, DEPLOYER_NONCE);
        }
    }

    function placeLink() internal {
        place(address(SHAPES_LINK), type(ShapesLink).runtimeCode, "ShapesLink");
    }

    function chooseRoute() internal {
        string memory url = SHAPES_CHEATS.envOr("SHAPES_RPC_URL", "");
        if (bytes(url).length > 0) {
            SHAPES_LINK.setRoute(ShapesLink.Route.Url, url);
        } else {
            SHAPES_LINK.setRoute(ShapesLink.Route.Program, SHAPES_CHEATS.envOr("SHAPES_BINARY", "shapes"));
        }
    }

    function placeStubs(Code.Deployment memory deployment) internal {
        SHAPES_LINK.setDeployment(deployment);
        address[5] memory addresses = addressesOf(deployment);
        string[5] memory names = ["Shapes", "ShapeRenderer", "ShapeCollection", "ShapePacks", "ShapeAuctionHouse"];
        bytes memory code = type(ShapesStub).runtimeCode;
        for (uint256 i; i < addresses.length; i++) {
            place(addresses[i], code, names[i]);
        }
    }

    /// The renderer, packs and the house have no constructor.
    function construct(Code.Setup memory setup) internal {
        Code.Deployment memory deployment = setup.deployment;
        runConstructor(deployment.collection, setup.deployer, 0, abi.encode(setup.collectionArguments));
        SHAPES_CHEATS.deal(setup.deployer, setup.deployer.balance + deployment.unit);
        runConstructor(deployment.shapes, setup.deployer, deployment.unit, abi.encode(setup.shapesArguments));
    }

    function runConstructor(address stub, address deployer, uint256 value, bytes memory arguments) private {
        SHAPES_LINK.setUnderConstruction(stub);
        SHAPES_CHEATS.prank(deployer);
        (bool succeeded, bytes memory reply) = stub.call{value: value}(arguments);
        if (!succeeded) {
            assembly ("memory-safe") {
                revert(add(reply, 32), mload(reply))
            }
        }
        SHAPES_LINK.setUnderConstruction(address(0));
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
