//! Records the frames, logs and steps of a transaction, native frames among them, within a limit of memory.

use super::EvmContext;
use alloy_primitives::{Address, Log, U256};
use revm::{
    Inspector,
    bytecode::opcode::{SLOAD, SSTORE},
    interpreter::{
        CallInputs, CallOutcome, CreateInputs, CreateOutcome, Interpreter,
        interpreter_types::{Jumps, ReturnData},
    },
};
use revm_inspectors::tracing::{TracingInspector, TracingInspectorConfig, types::CallTraceNode};
use std::{
    cell::{RefCell, RefMut},
    collections::BTreeSet,
};

/// The memory that one trace may take. The library's own limit counts neither steps nor the reply.
pub(crate) const MOST_TRACE_BYTES: usize = 512 << 20;

/// The bytes that each part of a trace takes in all: recorded, in the tracer's form, and as JSON.
pub(crate) mod size {
    pub(super) const FRAME: usize = 2_000;
    /// Each level of a frame's `traceAddress`.
    pub(super) const LEVEL: usize = 16;
    pub(crate) const LOG: usize = 1_000;
    pub(crate) const DATA_BYTE: usize = 3;
    pub(super) const STEP: usize = 500;
    pub(super) const STACK_WORD: usize = 100;
    pub(super) const MEMORY_BYTE: usize = 7;
    pub(super) const STORAGE_SLOT: usize = 250;
}

/// What a transaction did.
#[derive(Default)]
pub(crate) struct Recording {
    /// In the order in which they began. The first is the transaction's own.
    pub(crate) frames: Vec<CallTraceNode>,
    /// The places in `frames` of those that ran native code.
    pub(crate) native_frames: BTreeSet<usize>,
}

pub(super) struct Recorder {
    inspector: TracingInspector,
    native_frames: BTreeSet<usize>,
    steps: u64,
    bytes: usize,
}

impl Recorder {
    pub(super) fn new(config: TracingInspectorConfig) -> Self {
        Self { inspector: TracingInspector::new(config), native_frames: BTreeSet::new(), steps: 0, bytes: 0 }
    }

    /// `None` if the trace is above the limit.
    pub(super) fn finish(self) -> Option<Recording> {
        let is_whole = !self.is_full();
        is_whole
            .then(|| Recording { frames: self.inspector.into_traces().into_nodes(), native_frames: self.native_frames })
    }

    fn is_full(&self) -> bool {
        self.bytes > MOST_TRACE_BYTES
    }

    fn count_frame(&mut self, context: &EvmContext<'_>, input_bytes: usize) {
        self.bytes += size::FRAME + size::LEVEL * context.journaled_state.depth + size::DATA_BYTE * input_bytes;
    }

    fn count_step(&mut self, interpreter: &Interpreter, context: &EvmContext<'_>) {
        let config = self.inspector.config();
        if !config.record_steps || config.step_limit.is_some_and(|limit| self.steps >= limit.get()) {
            return;
        }
        self.steps += 1;
        self.bytes += size::STEP;
        if config.record_stack_snapshots.is_full() {
            self.bytes += size::STACK_WORD * interpreter.stack.len();
        }
        if config.record_memory_snapshots {
            self.bytes += size::MEMORY_BYTE * interpreter.memory.len();
        }
        if config.record_returndata_snapshots {
            self.bytes += size::DATA_BYTE * interpreter.return_data.buffer().len();
        }
        // Each of these steps lists all slots that the contract has used so far.
        if config.record_state_diff && matches!(interpreter.bytecode.opcode(), SLOAD | SSTORE) {
            let account = context.journaled_state.state.get(&interpreter.input.target_address);
            self.bytes += size::STORAGE_SLOT * account.map_or(0, |account| account.storage.len() + 1);
        }
    }
}

/// The way to the recorder, if there is one. A native contract hands it on to the EVM that runs its calls.
#[derive(Clone, Copy, Default)]
pub(super) struct Tracing<'r>(pub(super) Option<&'r RefCell<Recorder>>);

impl<'r> Tracing<'r> {
    pub(super) fn is_on(self) -> bool {
        self.0.is_some()
    }

    /// The recorder, while it has room.
    fn recorder(self) -> Option<RefMut<'r, Recorder>> {
        self.0.map(RefCell::borrow_mut).filter(|recorder| !recorder.is_full())
    }

    /// Notes that the frame which has just begun runs native code.
    pub(super) fn enter_native_code(self) {
        if let Some(mut recorder) = self.recorder() {
            let newest = recorder.inspector.traces().nodes().len() - 1;
            recorder.native_frames.insert(newest);
        }
    }

    /// Adds a log to the running frame, after the calls that it has made so far.
    pub(super) fn record_log(self, mut context: &mut EvmContext<'_>, log: &Log) {
        if let Some(mut recorder) = self.recorder().filter(|recorder| recorder.inspector.config().record_logs) {
            recorder.bytes += size::LOG + size::DATA_BYTE * log.data.data.len();
            recorder.inspector.log(&mut context, log.clone());
        }
    }
}

// The hook `log` is left out. When a native frame ends, revm gives it all logs of that frame and of those within it,
// which were each recorded in their own place already.
impl<'w> Inspector<&mut EvmContext<'w>> for Tracing<'_> {
    fn step(&mut self, interpreter: &mut Interpreter, context: &mut &mut EvmContext<'w>) {
        match self.recorder() {
            Some(mut recorder) => {
                recorder.count_step(interpreter, context);
                recorder.inspector.step(interpreter, context);
            }
            // The trace will be refused, so each frame may as well end at once.
            None => interpreter.halt_oog(),
        }
    }

    fn step_end(&mut self, interpreter: &mut Interpreter, context: &mut &mut EvmContext<'w>) {
        if let Some(mut recorder) = self.recorder() {
            recorder.inspector.step_end(interpreter, context);
        }
    }

    fn log_full(&mut self, _: &mut Interpreter, context: &mut &mut EvmContext<'w>, log: Log) {
        self.record_log(context, &log);
    }

    fn call(&mut self, context: &mut &mut EvmContext<'w>, inputs: &mut CallInputs) -> Option<CallOutcome> {
        let mut recorder = self.recorder()?;
        let input_bytes = if recorder.inspector.config().record_inputs { inputs.input.len() } else { 0 };
        recorder.count_frame(context, input_bytes);
        recorder.inspector.call(context, inputs)
    }

    fn call_end(&mut self, context: &mut &mut EvmContext<'w>, inputs: &CallInputs, outcome: &mut CallOutcome) {
        if let Some(mut recorder) = self.recorder() {
            recorder.bytes += size::DATA_BYTE * outcome.output().len();
            recorder.inspector.call_end(context, inputs, outcome);
        }
    }

    fn create(&mut self, context: &mut &mut EvmContext<'w>, inputs: &mut CreateInputs) -> Option<CreateOutcome> {
        let mut recorder = self.recorder()?;
        recorder.count_frame(context, inputs.init_code().len());
        recorder.inspector.create(context, inputs)
    }

    fn create_end(&mut self, context: &mut &mut EvmContext<'w>, inputs: &CreateInputs, outcome: &mut CreateOutcome) {
        if let Some(mut recorder) = self.recorder() {
            recorder.bytes += size::DATA_BYTE * outcome.output().len();
            recorder.inspector.create_end(context, inputs, outcome);
        }
    }

    fn selfdestruct(&mut self, contract: Address, target: Address, value: U256) {
        if let Some(mut recorder) = self.recorder() {
            Inspector::<&mut EvmContext<'w>>::selfdestruct(&mut recorder.inspector, contract, target, value);
        }
    }
}
