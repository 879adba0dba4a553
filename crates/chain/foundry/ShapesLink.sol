// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapesCode} from "./IShapesCode.sol";
import {IShapesCheats, SHAPES_CHEATS} from "./ShapesCheats.sol";

ShapesLink constant SHAPES_LINK = ShapesLink(address(uint160(uint256(keccak256("shapes link")))));

/// Carries questions to the `shapes` program. As a contract of its own, it frees the memory of each round trip.
contract ShapesLink {
    enum Route {
        Program,
        Url,
        Fork
    }

    uint256 private constant VERSION = 1;
    /// Linux takes 128 KiB in one argument, and macOS 1 MiB in all of them. Hex doubles these sizes.
    uint256 private constant BYTES_PER_ARGUMENT = 60 * 1024;
    uint256 private constant MAX_QUESTION = 480 * 1024;

    Route private route;
    /// The program's path, or the node's URL.
    string private destination;
    IShapesCode.Deployment private deployment;
    address private underConstruction;

    function setRoute(Route newRoute, string calldata newDestination) external {
        route = newRoute;
        destination = newDestination;
    }

    function setDeployment(IShapesCode.Deployment calldata newDeployment) external {
        deployment = newDeployment;
    }

    function setUnderConstruction(address stub) external {
        underConstruction = stub;
    }

    /// Gives an encoded `Setup`.
    function setup(uint256 unit) external view returns (bytes memory) {
        return ask(abi.encodeCall(IShapesCode.setup, (VERSION, unit)));
    }

    /// Takes an encoded `Request`, and gives an encoded `Answer`.
    function run(bytes calldata request) external view returns (bytes memory) {
        return ask(abi.encodeCall(IShapesCode.run, (deployment, msg.sender == underConstruction, request)));
    }

    function ask(bytes memory question) private view returns (bytes memory) {
        require(question.length <= MAX_QUESTION, "shapes: this call needs over 480 KiB under forge; make it in parts");
        return route == Route.Program ? this.askProgram(question) : askNode(question);
    }

    /// It is external because only calldata can be sliced.
    function askProgram(bytes calldata question) external view returns (bytes memory) {
        string[] memory command = new string[](2 + (question.length + BYTES_PER_ARGUMENT - 1) / BYTES_PER_ARGUMENT);
        command[0] = destination;
        command[1] = "foundry-answer";
        for (uint256 i = 2; i < command.length; i++) {
            uint256 length = question.length < BYTES_PER_ARGUMENT ? question.length : BYTES_PER_ARGUMENT;
            command[i] = SHAPES_CHEATS.toString(question[:length]);
            question = question[length:];
        }
        try SHAPES_CHEATS.tryFfi(command) returns (IShapesCheats.FfiResult memory result) {
            if (result.exitCode != 0) revert(advice(string(result.stderr)));
            return result.stdout;
        } catch (bytes memory failure) {
            revert(advice(reasonIn(failure)));
        }
    }

    function askNode(bytes memory question) private view returns (bytes memory) {
        string memory params = string.concat('["', SHAPES_CHEATS.toString(question), '"]');
        bytes memory call = route == Route.Fork
            ? abi.encodeWithSignature("rpc(string,string)", "shapes_foundryAnswer", params)
            : abi.encodeWithSignature("rpc(string,string,string)", destination, "shapes_foundryAnswer", params);
        (bool succeeded, bytes memory reply) = address(SHAPES_CHEATS).staticcall(call);
        if (!succeeded) revert(advice(reasonIn(reply)));
        return abi.decode(reply, (bytes));
    }

    function advice(string memory cause) private view returns (string memory) {
        string memory remedy;
        if (route == Route.Program) {
            remedy = string.concat(
                "cannot run `",
                destination,
                " foundry-answer`. Set `ffi = true` in foundry.toml, and put a current `shapes` on PATH or its path in"
                " SHAPES_BINARY. Or start `shapes node`, and set SHAPES_RPC_URL to its URL"
            );
        } else if (route == Route.Url) {
            remedy = "no answer from SHAPES_RPC_URL. Start a current `shapes node` there, or unset it to use `ffi`";
        } else {
            remedy = "no answer from the forked node. Fork a running and current `shapes node` or `shapes dev`";
        }
        return string.concat("shapes: ", remedy, ". The cause: ", cause);
    }

    /// A failed cheatcode reverts with a selector and one string.
    function reasonIn(bytes memory failure) private pure returns (string memory reason) {
        if (failure.length < 68) return "unknown";
        assembly ("memory-safe") {
            reason := add(failure, 68)
        }
    }
}
