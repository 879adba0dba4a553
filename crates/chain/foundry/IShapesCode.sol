// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// What the stubs ask of the `shapes` program, which has the contracts' code and keeps no state between questions.
///
/// The program runs a call to its end, and guesses whatever it was not told: a word of storage, whether an account has
/// code, a callee's reply. It answers with a list of steps, in which each guess is checked before anything rests on it.
/// The stub performs them. At a wrong guess it stops and asks again, and the program goes on from that place.
interface IShapesCode {
    struct Deployment {
        uint256 unit;
        address shapes;
        address renderer;
        address collection;
        address packs;
        address house;
    }

    /// How the dev chain deploys the contracts.
    struct Setup {
        Deployment deployment;
        address deployer;
        ShapesArguments shapesArguments;
        CollectionArguments collectionArguments;
    }

    struct ShapesArguments {
        uint256 mintFee;
        address feeRecipient;
        uint64 mintStart;
    }

    struct CollectionArguments {
        string tokenNamePrefix;
        string description;
        string ownerTokenDescription;
    }

    struct Request {
        address stub;
        address caller;
        uint256 value;
        bytes data;
        Block current;
        // These four only make the guesses better. The first `usualCount` slots come with every request.
        uint256[] slots;
        uint256 usualCount;
        uint256[] words;
        address[] contracts;
        Surprise surprise;
    }

    struct Block {
        uint256 chainId;
        uint256 number;
        uint256 timestamp;
        uint256 prevRandao;
        bytes32 parentHash;
    }

    /// The first wrong guess of the last answer. It is empty in a call's first request.
    struct Surprise {
        bytes memo;
        uint256 rightGuesses;
        uint256 word;
        bytes data;
    }

    struct Answer {
        Step[] steps;
        Log[] logs;
        Call[] calls;
        Ending ending;
        bytes output;
        // The next request, if there is one, brings the memo back, and the words in these slots.
        bytes memo;
        uint256[] wantedSlots;
    }

    /// `key` is a slot, an account, or a place in `logs` or `calls`. `value` is the word to store, or the guess.
    struct Step {
        Action action;
        uint256 key;
        uint256 value;
    }

    enum Action {
        Store,
        StoreAndRemember,
        Log,
        Load,
        HasCode,
        Call
    }

    struct Log {
        bytes32[] topics;
        bytes data;
    }

    struct Call {
        address to;
        uint256 value;
        uint256 gas;
        bool isStatic;
        bytes data;
        bytes guessedReply;
    }

    enum Ending {
        Return,
        Revert,
        Halt
    }

    /// A `unit` of zero asks for the program's own. `version` is that of this interface, which is 1.
    function setup(uint256 version, uint256 unit) external returns (Setup memory);

    /// `request` is an encoded `Request`. A constructor's `data` is its encoded arguments.
    function run(Deployment memory deployment, bool isConstructor, bytes memory request)
        external
        returns (Answer memory);
}
