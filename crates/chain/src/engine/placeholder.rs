//! The code in a native contract's account. It runs only where the native code cannot: in a DELEGATECALL, or in a tool
//! that copies code out of the node to run it itself.

use alloy_primitives::{B256, Bytes};
use alloy_sol_types::{Revert, SolError};
use revm::bytecode::{Bytecode, opcode::*};
use std::sync::LazyLock;

const ADVICE: &str = "shapes: this contract is native code, which only the node runs, and not by DELEGATECALL. \
    In forge, call deployShapes() from `shapes abi --foundry DIR`, and give forge script --skip-simulation. \
    For a trace, ask the node: cast rpc debug_traceTransaction HASH '{\"tracer\":\"callTracer\"}'";

/// What is written and stored to make an account native. Journals hold these bytes, so they never change.
pub(crate) fn native_marker() -> Bytes {
    static MARKER: LazyLock<Bytes> = LazyLock::new(|| {
        let reason = Revert::from("native contract: only CALL and STATICCALL on a shapes node").abi_encode();
        let length = u8::try_from(reason.len()).expect("the reason is short");
        [&[PUSH1, length, DUP1, PUSH1, 9, PUSH0, CODECOPY, PUSH0, REVERT], &reason[..]].concat().into()
    });
    MARKER.clone()
}

/// The code that an account with the marker has, and its hash. It reverts with advice.
pub(super) static PLACEHOLDER: LazyLock<(B256, Bytecode)> = LazyLock::new(|| {
    let reason = Revert::from(ADVICE).abi_encode();
    let [high, low] = u16::try_from(reason.len()).expect("the advice is short").to_be_bytes();
    let program = [PUSH2, high, low, DUP1, PUSH1, 10, PUSH0, CODECOPY, PUSH0, REVERT];
    let code = Bytecode::new_legacy([&program[..], &reason].concat().into());
    (code.hash_slow(), code)
});
