//! A trace as calls: geth's tree, Parity's flat list, and the count of selectors.

use super::anvil;
use crate::{describe, engine::Recording, node::Trace};
use alloy_rpc_types_eth::TransactionInfo;
use alloy_rpc_types_trace::{
    geth::{CallConfig, CallFrame, FourByteFrame},
    parity::LocalizedTransactionTrace,
};
use revm_inspectors::tracing::{GethTraceBuilder, ParityTraceBuilder, TracingInspectorConfig};

pub(super) fn tree(trace: Trace<'_>, config: CallConfig) -> CallFrame {
    let recording = trace.recording;
    let builder = GethTraceBuilder::new_borrowed(&recording.frames);
    let mut root = builder.geth_call_traces(config, trace.execution.result.tx_gas_used());
    let has_native_error = native_errors(&recording);
    let mut unvisited = vec![(&mut root, &recording.frames[0])];
    while let Some((call, frame)) = unvisited.pop() {
        if let Some(name) = anvil::error_name(&frame.trace) {
            call.error = Some(name);
        }
        if has_native_error[frame.idx] && call.revert_reason.is_none() {
            call.revert_reason = describe::error(&frame.trace.output);
        }
        unvisited.extend(call.calls.iter_mut().zip(frame.children.iter().map(|child| &recording.frames[*child])));
    }
    root
}

/// For each frame, whether it reverts with a native contract's error: its own, or one that it passes on. Another
/// contract's error may have the selector of one of ours, so the data alone does not tell.
fn native_errors(recording: &Recording) -> Vec<bool> {
    let frames = &recording.frames;
    let mut found = vec![false; frames.len()];
    for frame in frames.iter().rev().filter(|frame| frame.trace.is_revert()) {
        let passes_on = |child: &usize| found[*child] && frames[*child].trace.output == frame.trace.output;
        found[frame.idx] = recording.native_frames.contains(&frame.idx) || frame.children.iter().any(passes_on);
    }
    found
}

pub(super) fn flat(trace: Trace<'_>, place: TransactionInfo) -> Vec<LocalizedTransactionTrace> {
    let frames = trace.recording.frames;
    let builder = ParityTraceBuilder::new(frames.clone(), None, TracingInspectorConfig::none());
    let mut calls = builder.into_localized_transaction_traces(place);
    // A SELFDESTRUCT is in the list, but is no frame.
    for (call, frame) in calls.iter_mut().filter(|call| !call.trace.action.is_selfdestruct()).zip(&frames) {
        anvil::amend_flat_call(&mut call.trace, &frame.trace);
    }
    calls
}

/// How often each selector was called, by the size of its arguments.
pub(super) fn selectors(trace: &Trace<'_>) -> FourByteFrame {
    let mut counts = FourByteFrame::default();
    for frame in trace.recording.frames.iter().filter(|frame| !frame.kind().is_any_create()) {
        if let Some(selector) = frame.selector() {
            *counts.0.entry(format!("{selector}-{}", frame.trace.data.len() - selector.len())).or_default() += 1;
        }
    }
    counts
}
