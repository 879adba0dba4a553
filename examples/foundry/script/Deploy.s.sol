// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {ShapesBase} from "shapes/ShapesBase.sol";
import {Vault} from "../src/Vault.sol";
import {vm} from "../test/Vm.sol";

/// Deploys the vault on the dev chain by CREATE2, unless it is there, and deposits a new Shape.
contract Deploy is ShapesBase {
    /// It keeps the script out of `forge build --sizes`, as forge-std's `Script` does.
    bool public constant IS_SCRIPT = true;
    bytes32 private constant SALT = keccak256("vault");

    function run() external returns (Vault vault, uint256 id) {
        deployShapes();
        bytes memory initCode = bytes.concat(type(Vault).creationCode, abi.encode(shapes));
        vault = Vault(vm.computeCreate2Address(SALT, keccak256(initCode)));
        uint256 amount = shapes.denominationAt(2);

        vm.startBroadcast();
        (, address sender,) = vm.readCallers();
        if (address(vault).code.length == 0) new Vault{salt: SALT}(shapes);
        id = shapes.mint{value: amount + shapes.mintFee()}(amount);
        shapes.safeTransferFrom(sender, address(vault), id);
        vm.stopBroadcast();
    }
}
