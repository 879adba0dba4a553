//! `eth_simulateV1`.

use super::{Answer, Params, RpcError, answer};
use crate::{
    Node,
    node::{ChainError, MinedBlock, SimulatedBlock, SimulatedCall},
};
use alloy_rpc_types_eth::simulate::{self, SimCallResult, SimulateError, SimulatePayload};
use revm::context::result::{ExecutionResult, HaltReason};
use std::ops::RangeFrom;

pub(super) fn call(node: &Node, params: &Params) -> Answer {
    let payload: SimulatePayload = params.get(0)?;
    let in_full = payload.return_full_transactions;
    let blocks = node.read().simulator(params.block(1)?)?.simulate_blocks(payload).map_err(RpcError::of_simulation)?;
    answer(blocks.into_iter().map(|block| rpc_block(block, in_full)).collect::<Vec<_>>())
}

fn rpc_block(simulated: SimulatedBlock, in_full: bool) -> simulate::SimulatedBlock {
    let SimulatedBlock { block, withdrawals, calls } = simulated;
    // Logs are numbered through the whole block.
    let mut log_indices = 0..;
    let calls = calls.into_iter().enumerate().map(|(index, call)| rpc_call(&block, index, &mut log_indices, call));
    simulate::SimulatedBlock {
        calls: calls.collect(),
        inner: block.rpc_block(in_full).with_withdrawals(Some(withdrawals)),
    }
}

fn rpc_call(block: &MinedBlock, index: usize, log_indices: &mut RangeFrom<u64>, call: SimulatedCall) -> SimCallResult {
    let SimulatedCall { result, logs } = call;
    let error = match &result {
        ExecutionResult::Success { .. } => None,
        ExecutionResult::Revert { output, .. } => Some(SimulateError {
            code: SimulateError::EXECUTION_REVERTED_CODE,
            message: RpcError::from(ChainError::Reverted(output.clone())).to_string(),
            data: Some(output.clone()),
        }),
        ExecutionResult::Halt { reason, .. } => Some(SimulateError {
            code: SimulateError::VM_EXECUTION_ERROR_CODE,
            message: if matches!(reason, HaltReason::OutOfGas(_)) { "out of gas".into() } else { reason.to_string() },
            data: None,
        }),
    };
    SimCallResult {
        return_data: result.output().cloned().unwrap_or_default(),
        logs: logs.into_iter().zip(log_indices).map(|(log, at)| block.rpc_log(index, at, log)).collect(),
        gas_used: result.tx_gas_used(),
        max_used_gas: Some(result.gas().total_gas_spent().max(result.tx_gas_used())),
        status: result.is_success(),
        error,
    }
}
