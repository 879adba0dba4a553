//! The protocol's [`Host`] over revm's journal, at the prices of the matching opcodes.

use super::{Deployment, EvmContext, NativeEvm, SPEC, Tracing, natives::NativeContracts};
use alloy_primitives::{Address, Bytes, Log, LogData, U256};
use revm::{
    context::{JournalTr, LocalContextTr},
    interpreter::{
        CallInput, CallInputs, CallScheme, CallValue, FrameInput, Gas, Host as _, InstructionResult, InterpreterResult,
        SharedMemory, gas, instructions::contract::load_account_delegated, interpreter_action::FrameInit,
    },
};
use shapes_protocol::contracts::{Block, Call, Failure, Halt, Host, Message, Reply};

pub(super) struct EvmHost<'c, 'w> {
    pub(super) context: &'c mut EvmContext<'w>,
    deployment: &'c Deployment,
    tracing: Tracing<'c>,
    message: Message,
    is_static: bool,
    gas: Gas,
    /// What to report if the call halts.
    halt_reason: InstructionResult,
}

impl<'c, 'w> EvmHost<'c, 'w> {
    pub(super) fn new(
        context: &'c mut EvmContext<'w>,
        deployment: &'c Deployment,
        tracing: Tracing<'c>,
        inputs: &CallInputs,
    ) -> Self {
        tracing.enter_native_code();
        Self {
            context,
            deployment,
            tracing,
            message: Message { address: inputs.target_address, caller: inputs.caller, value: inputs.value.get() },
            is_static: inputs.is_static,
            gas: Gas::new(inputs.gas_limit),
            halt_reason: InstructionResult::OutOfGas,
        }
    }

    pub(super) fn finish(mut self, outcome: Result<Vec<u8>, Failure>) -> InterpreterResult {
        let (result, output) = match outcome {
            Ok(output) => (InstructionResult::Return, output.into()),
            Err(Failure::Revert(data)) => (InstructionResult::Revert, data.into()),
            Err(Failure::Halt) => {
                self.gas.spend_all();
                (self.halt_reason, Bytes::new())
            }
        };
        InterpreterResult::new(result, output, self.gas)
    }

    fn require_writable(&mut self) -> Result<(), Halt> {
        if self.is_static {
            self.halt_reason = InstructionResult::StateChangeDuringStaticCall;
            return Err(Halt);
        }
        Ok(())
    }

    pub(super) fn charge_access(&mut self, is_cold: bool, cold_price: u64) -> Result<(), Halt> {
        self.charge(if is_cold { cold_price } else { gas::WARM_STORAGE_READ_COST })
    }

    /// Runs a frame to its end in a second EVM, which shares our journal and continues our memory.
    fn run_frame(&mut self, inputs: CallInputs) -> Result<InterpreterResult, Halt> {
        let mut memory = SharedMemory::new_with_buffer(self.context.local.shared_memory_buffer().clone());
        let frame = FrameInit {
            // Our own frame's checkpoint is open, so the journal is already one deeper than we are.
            depth: self.context.journaled_state.depth(),
            memory: memory.new_child_context(),
            frame_input: FrameInput::Call(Box::new(inputs)),
        };
        let natives = NativeContracts::new(self.deployment, None, self.tracing);
        let result = NativeEvm::new(self.context, natives).run_frame(frame);
        memory.free_child_context();
        Ok(result.map_err(|_| Halt)?.into_interpreter_result())
    }
}

impl Host for EvmHost<'_, '_> {
    fn message(&self) -> Message {
        self.message
    }

    fn block(&mut self) -> Result<Block, Halt> {
        let number: u64 = self.context.block.number.saturating_to();
        Ok(Block {
            chain_id: self.context.cfg.chain_id,
            number,
            timestamp: self.context.block.timestamp.saturating_to(),
            prev_randao: self.context.block.prevrandao.unwrap_or_default(),
            parent_hash: number.checked_sub(1).and_then(|parent| self.context.block_hash(parent)).unwrap_or_default(),
        })
    }

    fn load(&mut self, slot: U256) -> Result<U256, Halt> {
        let word = self.context.sload(self.message.address, slot).ok_or(Halt)?;
        self.charge_access(word.is_cold, gas::COLD_SLOAD_COST)?;
        Ok(word.data)
    }

    fn store(&mut self, slot: U256, value: U256) -> Result<(), Halt> {
        self.require_writable()?;
        // EIP-2200: the stipend of a plain transfer is never enough to write.
        if self.gas.remaining() <= gas::CALL_STIPEND {
            return Err(Halt);
        }
        let write = self.context.sstore(self.message.address, slot, value).ok_or(Halt)?;
        let prices = self.context.gas_params();
        let price = prices.sstore_static_gas() + prices.sstore_dynamic_gas(true, &write.data, write.is_cold);
        self.gas.record_refund(prices.sstore_refund(true, &write.data));
        self.charge(price)
    }

    fn log(&mut self, data: LogData) -> Result<(), Halt> {
        self.require_writable()?;
        self.charge(gas::LOG + gas::LOGTOPIC * data.topics().len() as u64 + gas::LOGDATA * data.data.len() as u64)?;
        let log = Log { address: self.message.address, data };
        self.tracing.record_log(self.context, &log);
        self.context.log(log);
        Ok(())
    }

    fn has_code(&mut self, account: Address) -> Result<bool, Halt> {
        let code = self.context.load_account_code(account).ok_or(Halt)?;
        self.charge_access(code.is_cold, gas::COLD_ACCOUNT_ACCESS_COST)?;
        Ok(!code.data.is_empty())
    }

    fn call(&mut self, call: Call) -> Result<Reply, Halt> {
        let sends_value = !call.value.is_zero();
        if sends_value {
            self.require_writable()?;
            self.charge(gas::CALLVALUE)?;
        }
        let (access, _, code, code_hash) =
            load_account_delegated(self.context, SPEC, self.gas.remaining(), call.to, sends_value, true)
                .map_err(|_| Halt)?;
        self.charge(gas::WARM_STORAGE_READ_COST + access + copy_price(&call.data))?;
        // EIP-150: one 64th stays with the caller.
        let passed =
            self.context.gas_params().call_stipend_reduction(self.gas.remaining()).min(call.gas.unwrap_or(u64::MAX));
        self.charge(passed)?;

        let InterpreterResult { result, output, gas: left } = self.run_frame(CallInputs {
            input: CallInput::Bytes(call.data),
            return_memory_offset: 0..0,
            gas_limit: passed + if sends_value { gas::CALL_STIPEND } else { 0 },
            reservoir: 0,
            bytecode_address: call.to,
            known_bytecode: (code_hash, code),
            target_address: call.to,
            caller: self.message.address,
            value: CallValue::Transfer(call.value),
            scheme: if call.is_static { CallScheme::StaticCall } else { CallScheme::Call },
            is_static: self.is_static || call.is_static,
            charged_new_account_state_gas: false,
        })?;
        if result.is_ok_or_revert() {
            self.gas.erase_cost(left.remaining());
        }
        if result.is_ok() {
            self.gas.record_refund(left.refunded());
        }
        self.charge(copy_price(&output))?;
        Ok(Reply { success: result.is_ok(), data: output })
    }

    fn charge(&mut self, gas: u64) -> Result<(), Halt> {
        if self.gas.record_regular_cost(gas) { Ok(()) } else { Err(Halt) }
    }
}

fn copy_price(data: &[u8]) -> u64 {
    (gas::COPY + gas::MEMORY) * data.len().div_ceil(32) as u64
}
