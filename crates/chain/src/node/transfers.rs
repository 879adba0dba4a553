//! Transfers of ETH as logs, which `eth_simulateV1` gives under `traceTransfers`.

use alloy_primitives::{Address, Log, U256};
use revm_inspectors::{
    tracing::types::{CallTrace, CallTraceNode, TraceMemberOrder},
    transfer::{TRANSFER_EVENT_TOPIC, TRANSFER_LOG_EMITTER},
};

/// The logs of a transaction that succeeded, with a log for each transfer in its place among them.
///
/// The library's own inspector for this keeps the transfers of calls that fail, and has no log for a SELFDESTRUCT.
pub(super) fn among_logs(frames: &[CallTraceNode]) -> Vec<Log> {
    let Some(root) = frames.first() else { return Vec::new() };
    let mut logs = Vec::from_iter(payment(&root.trace));
    let mut running = vec![(root, root.ordering.iter())];
    while let Some((frame, members)) = running.last_mut() {
        match members.next() {
            Some(TraceMemberOrder::Log(place)) => {
                let log = &frame.logs[*place];
                logs.push(Log { address: log.address, data: log.raw_log.clone() });
            }
            Some(TraceMemberOrder::Call(place)) => {
                let child = &frames[frame.children[*place]];
                if child.trace.success {
                    logs.extend(payment(&child.trace));
                    running.push((child, child.ordering.iter()));
                }
            }
            Some(TraceMemberOrder::Step(_)) => {}
            None => {
                logs.extend(self_destruction(&frame.trace));
                running.pop();
            }
        }
    }
    logs
}

fn payment(frame: &CallTrace) -> Option<Log> {
    // The value of a DELEGATECALL or a CALLCODE stays where it is.
    if frame.kind.is_delegate() { None } else { transfer(frame.caller, frame.address, frame.value) }
}

fn self_destruction(frame: &CallTrace) -> Option<Log> {
    transfer(frame.selfdestruct_address?, frame.selfdestruct_refund_target?, frame.selfdestruct_transferred_value?)
}

fn transfer(from: Address, to: Address, value: U256) -> Option<Log> {
    (!value.is_zero()).then(|| {
        let topics = vec![TRANSFER_EVENT_TOPIC, from.into_word(), to.into_word()];
        Log::new_unchecked(TRANSFER_LOG_EMITTER, topics, value.to_be_bytes_vec().into())
    })
}
