// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {IShapesCode as Code} from "./IShapesCode.sol";
import {SHAPES_CHEATS} from "./ShapesCheats.sol";
import {SHAPES_LINK, ShapesLink} from "./ShapesLink.sol";

/// Stands in for any of the five contracts. It knows none of their rules: it asks what a call does, and does that.
contract ShapesStub {
    /// Each request brings the first slots and those last written, so that most calls need no second one.
    uint256 private constant FIRST_SLOTS = 20;
    uint256 private constant RECENT_SLOTS = 128;
    /// A recipient is among a function's first arguments.
    uint256 private constant ARGUMENTS_TO_LOOK_AT = 3;

    struct Recent {
        uint256 count;
        uint256[RECENT_SLOTS] slots;
    }

    fallback(bytes calldata) external payable returns (bytes memory) {
        Code.Surprise memory surprise;
        Code.Answer memory answer;
        do {
            answer = askUnseen(surprise, answer.wantedSlots);
        } while (!perform(answer, surprise));

        if (answer.ending == Code.Ending.Revert) revertWith(answer.output);
        if (answer.ending == Code.Ending.Halt) {
            assembly ("memory-safe") {
                invalid()
            }
        }
        return answer.output;
    }

    /// Asking is kept out of traces, and costs no gas, so that a caller who passes on little still gets an answer.
    function askUnseen(Code.Surprise memory surprise, uint256[] memory wantedSlots)
        private
        view
        returns (Code.Answer memory answer)
    {
        SHAPES_CHEATS.pauseTracing();
        // A test that has paused the meter itself must find it still paused.
        uint256 gasBefore = gasleft();
        bool isMetered = gasleft() != gasBefore;
        if (isMetered) SHAPES_CHEATS.pauseGasMetering();

        bytes memory question = abi.encodeCall(ShapesLink.run, (abi.encode(describe(surprise, wantedSlots))));
        (bool succeeded, bytes memory reply) = address(SHAPES_LINK).staticcall(question);
        if (succeeded) answer = abi.decode(abi.decode(reply, (bytes)), (Code.Answer));

        if (isMetered) SHAPES_CHEATS.resumeGasMetering();
        SHAPES_CHEATS.resumeTracing();
        if (!succeeded) failTheTest(reply);
    }

    /// A test could expect or catch a mere revert, and pass without the contract having run. forge's mark of a failed
    /// test would be reverted with this call, but forge keeps one that a return to a snapshot has taken away.
    function failTheTest(bytes memory reason) private view {
        uint256 snapshot = SHAPES_CHEATS.snapshotState();
        SHAPES_CHEATS.store(address(SHAPES_CHEATS), "failed", bytes32(uint256(1)));
        SHAPES_CHEATS.revertToState(snapshot);
        revertWith(reason);
    }

    function describe(Code.Surprise memory surprise, uint256[] memory wantedSlots)
        private
        view
        returns (Code.Request memory request)
    {
        request.stub = address(this);
        request.caller = msg.sender;
        request.value = msg.value;
        request.data = msg.data;
        bytes32 parentHash = block.number == 0 ? bytes32(0) : blockhash(block.number - 1);
        request.current = Code.Block(block.chainid, block.number, block.timestamp, block.prevrandao, parentHash);
        request.slots = likelySlots(wantedSlots);
        request.usualCount = request.slots.length - wantedSlots.length;
        request.words = loadAll(request.slots);
        request.contracts = likelyContracts();
        request.surprise = surprise;
    }

    function likelySlots(uint256[] memory wanted) private view returns (uint256[] memory slots) {
        Recent storage recent = recentWrites();
        uint256 kept = recent.count < RECENT_SLOTS ? recent.count : RECENT_SLOTS;
        slots = new uint256[](FIRST_SLOTS + kept + wanted.length);
        unchecked {
            for (uint256 i; i < FIRST_SLOTS; i++) {
                slots[i] = i;
            }
            for (uint256 i; i < kept; i++) {
                slots[FIRST_SLOTS + i] = recent.slots[i];
            }
            for (uint256 i; i < wanted.length; i++) {
                slots[FIRST_SLOTS + kept + i] = wanted[i];
            }
        }
    }

    function loadAll(uint256[] memory slots) private view returns (uint256[] memory words) {
        words = new uint256[](slots.length);
        assembly ("memory-safe") {
            for { let offset := shl(5, mload(slots)) } offset { offset := sub(offset, 32) } {
                mstore(add(words, offset), sload(mload(add(slots, offset))))
            }
        }
    }

    /// Those with code among the caller and the arguments that look like addresses. Zeros fill the other places.
    function likelyContracts() private view returns (address[] memory contracts) {
        contracts = new address[](ARGUMENTS_TO_LOOK_AT + 1);
        if (msg.sender.code.length > 0) contracts[0] = msg.sender;
        for (uint256 i = 1; i <= ARGUMENTS_TO_LOOK_AT && 4 + 32 * i <= msg.data.length; i++) {
            uint256 word = uint256(bytes32(msg.data[32 * i - 28:]));
            // On a fork, each look at an account is a question to the node, so amounts and ids are passed over.
            if (word > type(uint128).max && word <= type(uint160).max && asAddress(word).code.length > 0) {
                contracts[i] = asAddress(word);
            }
        }
    }

    /// Gives whether every guess was right. If not, it has stopped at the first wrong one, and put that in `surprise`.
    function perform(Code.Answer memory answer, Code.Surprise memory surprise) private returns (bool) {
        surprise.memo = answer.memo;
        surprise.rightGuesses = 0;
        for (uint256 i; i < answer.steps.length; i++) {
            Code.Step memory step = answer.steps[i];
            if (step.action <= Code.Action.StoreAndRemember) {
                store(step);
            } else if (step.action == Code.Action.Log) {
                log(answer.logs[step.key]);
            } else if (check(step, answer.calls, surprise)) {
                surprise.rightGuesses++;
            } else {
                return false;
            }
        }
        return true;
    }

    /// Puts the fact in `seen`, and gives whether the step had guessed it.
    function check(Code.Step memory step, Code.Call[] memory calls, Code.Surprise memory seen) private returns (bool) {
        if (step.action == Code.Action.Call) {
            Code.Call memory call = calls[step.key];
            (bool succeeded, bytes memory reply) = call.isStatic
                ? call.to.staticcall{gas: call.gas}(call.data)
                : call.to.call{gas: call.gas, value: call.value}(call.data);
            seen.word = succeeded ? 1 : 0;
            seen.data = reply;
            return seen.word == step.value && keccak256(reply) == keccak256(call.guessedReply);
        }
        if (step.action == Code.Action.Load) {
            seen.word = load(step.key);
        } else {
            seen.word = asAddress(step.key).code.length > 0 ? 1 : 0;
        }
        delete seen.data;
        return seen.word == step.value;
    }

    function load(uint256 slot) private view returns (uint256 word) {
        assembly ("memory-safe") {
            word := sload(slot)
        }
    }

    function store(Code.Step memory step) private {
        uint256 slot = step.key;
        uint256 word = step.value;
        assembly ("memory-safe") {
            sstore(slot, word)
        }
        if (step.action == Code.Action.StoreAndRemember) {
            Recent storage recent = recentWrites();
            recent.slots[recent.count % RECENT_SLOTS] = slot;
            recent.count++;
        }
    }

    /// No contract of the five has an event without a topic.
    function log(Code.Log memory entry) private {
        bytes32[] memory topics = entry.topics;
        bytes memory data = entry.data;
        assembly ("memory-safe") {
            let start := add(data, 32)
            let size := mload(data)
            let first := mload(add(topics, 32))
            switch mload(topics)
            case 1 { log1(start, size, first) }
            case 2 { log2(start, size, first, mload(add(topics, 64))) }
            case 3 { log3(start, size, first, mload(add(topics, 64)), mload(add(topics, 96))) }
            default {
                log4(start, size, first, mload(add(topics, 64)), mload(add(topics, 96)), mload(add(topics, 128)))
            }
        }
    }

    function recentWrites() private pure returns (Recent storage recent) {
        bytes32 slot = keccak256("shapes stub: recent writes");
        assembly ("memory-safe") {
            recent.slot := slot
        }
    }

    function asAddress(uint256 word) private pure returns (address) {
        // forge-lint: disable-next-line(unsafe-typecast)
        return address(uint160(word));
    }

    function revertWith(bytes memory data) private pure {
        assembly ("memory-safe") {
            revert(add(data, 32), mload(data))
        }
    }
}
