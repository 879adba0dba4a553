// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapesCode} from "./IShapesCode.sol";
import {IShapesCheats, SHAPES_CHEATS} from "./ShapesCheats.sol";

ShapesLink constant SHAPES_LINK = ShapesLink(address(uint160(uint256(keccak256("shapes link")))));

/// Carries questions to the `shapes` program. As a contract of its own, it frees the memory of each round trip.
/// It has only views, since an invariant test would call any other function at random.
contract ShapesLink {
    enum Route {
        Program,
        Url,
        Fork
    }

    /// It is stored by cheatcode, encoded: the number of words in slot 0, and the words after that.
    struct Settings {
        Route route;
        // The program's path, or the node's URL.
        string destination;
        IShapesCode.Deployment deployment;
        address underConstruction;
    }

    uint256 private constant VERSION = 1;
    /// Linux takes 128 KiB in one argument, and macOS 1 MiB in all of them. Hex doubles these sizes.
    uint256 private constant BYTES_PER_ARGUMENT = 60 * 1024;
    uint256 private constant MAX_QUESTION = 480 * 1024;

    /// Gives an encoded `Setup`.
    function setup(uint256 unit) external view returns (bytes memory) {
        return ask(loadSettings(), abi.encodeCall(IShapesCode.setup, (VERSION, unit)));
    }

    /// Takes an encoded `Request`, and gives an encoded `Answer`.
    function run(bytes calldata request) external view returns (bytes memory) {
        Settings memory settings = loadSettings();
        bool isConstructor = msg.sender == settings.underConstruction;
        return ask(settings, abi.encodeCall(IShapesCode.run, (settings.deployment, isConstructor, request)));
    }

    function loadSettings() private view returns (Settings memory) {
        uint256 count;
        assembly ("memory-safe") {
            count := sload(0)
        }
        bytes memory encoded = new bytes(32 * count);
        assembly ("memory-safe") {
            for { let slot := count } slot { slot := sub(slot, 1) } { mstore(add(encoded, shl(5, slot)), sload(slot)) }
        }
        return abi.decode(encoded, (Settings));
    }

    function ask(Settings memory settings, bytes memory question) private view returns (bytes memory) {
        require(question.length <= MAX_QUESTION, "shapes: a call's data, storage and replies may take 480 KiB in forge");
        if (settings.route == Route.Program) return askProgram(settings.destination, question);
        return askNode(settings, question);
    }

    function askProgram(string memory program, bytes memory question) private view returns (bytes memory) {
        string memory cause;
        try SHAPES_CHEATS.tryFfi(this.commandFor(program, question)) returns (IShapesCheats.FfiResult memory result) {
            // With this code the program has read its arguments, and says itself what is wrong.
            if (result.exitCode == 1) revert(string.concat("shapes: ", string(result.stderr)));
            if (result.exitCode == 0 && result.stdout.length > 0 && result.stdout.length % 32 == 0) {
                return result.stdout;
            }
            cause = result.exitCode == 0 ? "what it printed is no answer" : string(result.stderr);
        } catch (bytes memory failure) {
            cause = reasonIn(failure);
        }
        string memory remedy = "Set `ffi = true` in foundry.toml, and put a current `shapes` on PATH or its path in"
            " SHAPES_BINARY. Or start `shapes node`, and set SHAPES_RPC_URL to its URL";
        revert(string.concat("shapes: cannot run `", program, " foundry-answer`. ", remedy, ". The cause: ", cause));
    }

    /// It is external because only calldata can be sliced.
    function commandFor(string memory program, bytes calldata question)
        external
        pure
        returns (string[] memory command)
    {
        command = new string[](2 + (question.length + BYTES_PER_ARGUMENT - 1) / BYTES_PER_ARGUMENT);
        command[0] = program;
        command[1] = "foundry-answer";
        for (uint256 i = 2; i < command.length; i++) {
            uint256 length = question.length < BYTES_PER_ARGUMENT ? question.length : BYTES_PER_ARGUMENT;
            command[i] = SHAPES_CHEATS.toString(question[:length]);
            question = question[length:];
        }
    }

    function askNode(Settings memory settings, bytes memory question) private view returns (bytes memory) {
        bool isFork = settings.route == Route.Fork;
        string memory params = string.concat('["', SHAPES_CHEATS.toString(question), '"]');
        bytes memory call = isFork
            ? abi.encodeWithSignature("rpc(string,string)", "shapes_foundryAnswer", params)
            : abi.encodeWithSignature("rpc(string,string,string)", settings.destination, "shapes_foundryAnswer", params);
        (bool succeeded, bytes memory reply) = address(SHAPES_CHEATS).staticcall(call);
        if (succeeded) return abi.decode(reply, (bytes));
        string memory remedy = isFork
            ? "the forked node. Fork a running and current `shapes node` or `shapes dev`"
            : "SHAPES_RPC_URL. Start a current `shapes node` there, or unset it to use `ffi`";
        revert(string.concat("shapes: no answer from ", remedy, ". The cause: ", reasonIn(reply)));
    }

    /// A failed cheatcode reverts with a selector and one string.
    function reasonIn(bytes memory failure) private pure returns (string memory reason) {
        if (failure.length < 68) return "unknown";
        assembly ("memory-safe") {
            reason := add(failure, 68)
        }
    }
}
