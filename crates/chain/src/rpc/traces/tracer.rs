//! geth's tracers: what each needs recorded, and what it answers.

use super::{anvil, calls, steps};
use crate::{
    engine::Execution,
    node::Trace,
    rpc::{Answer, RpcError, answer},
};
use alloy_rpc_types_trace::geth::{
    CallConfig, GethDebugBuiltInTracerType as BuiltIn, GethDebugTracerType, GethDebugTracingOptions,
    GethDefaultTracingOptions, NoopFrame, PreStateConfig, PreStateFrame,
};
use revm::context::result::ResultAndState;
use revm_inspectors::tracing::{GethTraceBuilder, TracingInspectorConfig};

/// Calls nest 1,024 deep, and both writing and dropping their tree recurse.
const STACK_FOR_CALL_TREE: usize = 16 << 20;
/// The most of an unknown tracer's name that an error quotes, since it may be a whole program.
const LONGEST_NAME: usize = 40;

pub(super) enum Tracer {
    Steps(GethDefaultTracingOptions),
    Calls(CallConfig),
    Prestate(PreStateConfig),
    Selectors,
    Nothing,
}

impl Tracer {
    pub(super) fn new(options: GethDebugTracingOptions) -> Result<Self, RpcError> {
        let invalid = |cause| RpcError::invalid_params(format!("invalid tracerConfig: {cause}"));
        let config = options.tracer_config;
        match options.tracer.filter(|tracer| !tracer.as_str().is_empty()) {
            None => Ok(Self::Steps(options.config)),
            Some(GethDebugTracerType::BuiltInTracer(BuiltIn::CallTracer)) => {
                config.into_call_config().map(Self::Calls).map_err(invalid)
            }
            Some(GethDebugTracerType::BuiltInTracer(BuiltIn::PreStateTracer)) => {
                config.into_pre_state_config().map(Self::Prestate).map_err(invalid)
            }
            Some(GethDebugTracerType::BuiltInTracer(BuiltIn::FourByteTracer)) => Ok(Self::Selectors),
            Some(GethDebugTracerType::BuiltInTracer(BuiltIn::NoopTracer)) => Ok(Self::Nothing),
            Some(other) => Err(RpcError::invalid_params(format!(
                "unsupported tracer {:?}: this node runs no JavaScript tracers, and has callTracer, prestateTracer, \
                 4byteTracer and noopTracer; name none for the struct logs",
                other.as_str().chars().take(LONGEST_NAME).collect::<String>()
            ))),
        }
    }

    pub(super) fn config(&self) -> Option<TracingInspectorConfig> {
        match self {
            Self::Steps(options) => Some(TracingInspectorConfig::from_geth_config(options)),
            Self::Calls(config) => Some(TracingInspectorConfig::from_geth_call_config(config)),
            Self::Selectors => Some(TracingInspectorConfig::none().set_record_inputs(true)),
            Self::Prestate(_) | Self::Nothing => None,
        }
    }

    pub(super) fn answer(&self, trace: Trace<'_>) -> Answer {
        match self {
            Self::Steps(options) => answer(steps::struct_logs(trace, *options)),
            Self::Calls(config) => stacker::grow(STACK_FOR_CALL_TREE, || answer(calls::tree(trace, *config))),
            Self::Prestate(config) => answer(prestate(trace, config)),
            Self::Selectors => answer(calls::selectors(&trace)),
            Self::Nothing => answer(NoopFrame::default()),
        }
    }
}

fn prestate(trace: Trace<'_>, config: &PreStateConfig) -> PreStateFrame {
    let Execution { result, state } = trace.execution;
    let outcome = ResultAndState::new(result, state);
    let Ok(mut frame) = GethTraceBuilder::new(Vec::new()).geth_prestate_traces(&outcome, config, trace.before);
    if let PreStateFrame::Default(accounts) = &mut frame {
        anvil::add_empty_accounts(accounts, &outcome.state, config);
    }
    frame
}
