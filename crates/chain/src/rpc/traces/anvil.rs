//! Our traces are anvil's, which is built on an older revm-inspectors. This undoes what has changed since.

use alloy_primitives::U256;
use alloy_rpc_types_trace::{
    geth::{AccountState, PreStateConfig, PreStateMode},
    parity::{CreateOutput, TraceOutput, TransactionTrace},
};
use revm::{interpreter::InstructionResult as Status, state::EvmState};
use revm_inspectors::tracing::types::CallTrace;

/// The frame's error, if it is one for which anvil has revm's name and no words.
pub(super) fn error_name(frame: &CallTrace) -> Option<String> {
    let has_no_words = |status: &Status| {
        matches!(
            status,
            Status::CallNotAllowedInsideStatic
                | Status::CallTooDeep
                | Status::CreateCollision
                | Status::CreateContractSizeLimit
                | Status::CreateContractStartingWithEF
                | Status::CreateInitCodeSizeLimit
                | Status::NotActivated
                | Status::OutOfOffset
                | Status::StackUnderflow
                | Status::StateChangeDuringStaticCall
        )
    };
    frame.status.filter(has_no_words).map(|status| format!("{status:?}"))
}

/// Names the error as anvil does, and gives a creation that reverted the result of a creation.
pub(super) fn amend_flat_call(call: &mut TransactionTrace, frame: &CallTrace) {
    if let Some(name) = error_name(frame) {
        call.error = Some(name);
    }
    if frame.kind.is_any_create() && frame.is_revert() {
        let output = CreateOutput { address: frame.address, code: frame.output.clone(), gas_used: frame.gas_used };
        call.result = Some(TraceOutput::Create(output));
    }
}

/// Adds the accounts that the transaction reached and that were empty before it.
pub(super) fn add_empty_accounts(prestate: &mut PreStateMode, reached: &EvmState, config: &PreStateConfig) {
    for (address, account) in reached {
        prestate.0.entry(*address).or_insert_with(|| {
            let slots = account.storage.iter().filter(|_| config.storage_enabled());
            let storage = slots.map(|(slot, word)| ((*slot).into(), word.original_value.into())).collect();
            AccountState { storage, ..AccountState::from_account_info(0, U256::ZERO, None) }
        });
    }
}
