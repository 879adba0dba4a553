// SPDX-License-Identifier: MIT
pragma solidity ^0.8.21;

import {IShapesCode as Code} from "shapes/IShapesCode.sol";
import {ShapesDeployer} from "shapes/ShapesDeployer.sol";
import {Vm, vm} from "./Vm.sol";

/// Runs the calls in `replay.txt`, which tests/clients/forge-replay.js makes of a replay file, and compares each outcome.
contract ReplayTest {
    struct Block {
        uint256 number;
        uint256 timestamp;
        bytes32 prevRandao;
        bytes32 parentHash;
    }

    struct Account {
        address account;
        uint256 balance;
        bytes code;
    }

    struct Start {
        uint256 chainId;
        Block first;
        Account[] accounts;
        Code.Setup setup;
        uint256 calls;
    }

    struct Call {
        string note;
        Block current;
        address from;
        address to;
        uint256 value;
        bytes data;
        bool succeeds;
        bytes output;
        Vm.Log[] logs;
        Account[] balances;
    }

    uint256 private constant GAS_PER_CALL = 1 << 35;

    function test_replay() public {
        Start memory start = abi.decode(nextLine(), (Start));
        vm.chainId(start.chainId);
        enter(start.first);
        for (uint256 i; i < start.accounts.length; i++) {
            vm.etch(start.accounts[i].account, start.accounts[i].code);
            vm.deal(start.accounts[i].account, start.accounts[i].balance);
        }
        ShapesDeployer.construct(start.setup);
        // The deployer was given the unit that it has just paid, where the file has it pay from its own.
        vm.deal(start.setup.deployer, start.setup.deployer.balance - start.setup.deployment.unit);
        for (uint256 i; i < start.calls; i++) {
            this.runNextCall();
        }
    }

    /// It is external so that each call's memory is freed.
    function runNextCall() external {
        Call memory call = abi.decode(nextLine(), (Call));
        enter(call.current);
        vm.recordLogs();
        vm.prank(call.from);
        (bool succeeded, bytes memory output) = call.to.call{value: call.value, gas: GAS_PER_CALL}(call.data);
        Vm.Log[] memory logs = vm.getRecordedLogs();

        vm.assertEq(output, call.output, string.concat("the output of ", call.note));
        require(succeeded == call.succeeds, string.concat("the success of ", call.note));
        if (!succeeded) return;
        vm.assertEq(abi.encode(logs), abi.encode(call.logs), string.concat("the logs of ", call.note));
        for (uint256 i; i < call.balances.length; i++) {
            Account memory expected = call.balances[i];
            vm.assertEq(expected.account.balance, expected.balance, string.concat("a balance after ", call.note));
        }
    }

    function enter(Block memory current) private {
        vm.roll(current.number);
        vm.warp(current.timestamp);
        vm.prevrandao(current.prevRandao);
        if (current.number > 0) vm.setBlockhash(current.number - 1, current.parentHash);
    }

    function nextLine() private view returns (bytes memory) {
        // forge-lint: disable-next-line(unsafe-cheatcode)
        return vm.parseBytes(vm.readLine("replay.txt"));
    }
}
