//! A trace as struct logs: one for each opcode that ran.

use crate::{engine::Recording, node::Trace};
use alloy_primitives::Bytes;
use alloy_rpc_types_trace::geth::{DefaultFrame, GethDefaultTracingOptions};
use revm::bytecode::opcode::OpCode;
use revm_inspectors::tracing::{GethTraceBuilder, types::CallTraceStep};

/// Marks a step that stands for a native contract's call. No code is this long.
const NO_PC: usize = usize::MAX;

/// Native code has no opcodes, and so no struct logs. The bytecode that it calls has them, at its own depth.
pub(super) fn struct_logs(trace: Trace<'_>, options: GethDefaultTracingOptions) -> DefaultFrame {
    let Recording { mut frames, native_frames } = trace.recording;
    // The library reaches a frame only through the step that calls it.
    for place in native_frames {
        frames[place].trace.steps = vec![native_call(); frames[place].children.len()];
    }
    // The recording has kept to the limit, and those steps must not count towards it.
    let options = GethDefaultTracingOptions { limit: None, ..options };
    let result = trace.execution.result;
    let output = result.output().cloned().unwrap_or_default();
    let mut frame = GethTraceBuilder::new(frames).geth_traces(result.tx_gas_used(), output, options);
    frame.struct_logs.retain(|log| log.pc != NO_PC as u64);
    frame
}

fn native_call() -> CallTraceStep {
    CallTraceStep {
        pc: NO_PC,
        op: OpCode::CALL,
        stack: None,
        push_stack: None,
        memory: None,
        returndata: Bytes::new(),
        gas_remaining: 0,
        gas_refund_counter: 0,
        gas_used: 0,
        gas_cost: 0,
        state_gas_cost: None,
        state_gas_reservoir: None,
        state_gas_spent: 0,
        storage_change: None,
        status: None,
        immediate_bytes: None,
        decoded: None,
    }
}
