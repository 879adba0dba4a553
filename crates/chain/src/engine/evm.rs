//! revm's EVM over a borrowed context, so that a native contract can start another one over the same journal.

use super::{EvmContext, SPEC, Tracing, natives::NativeContracts};
use revm::{
    context::{
        ContextError, Evm, FrameStack,
        result::{EVMError, ExecutionResult},
    },
    handler::{
        EthFrame, EvmTr, FrameInitOrResult, FrameResult, Handler, MainnetHandler, evm::FrameInitResult,
        instructions::EthInstructions,
    },
    inspector::{InspectorEvmTr, InspectorHandler},
    interpreter::{interpreter::EthInterpreter, interpreter_action::FrameInit},
};
use std::convert::Infallible;

type Instructions<'c, 'w> = EthInstructions<EthInterpreter, &'c mut EvmContext<'w>>;
type NativeHandler<'c, 'w> = MainnetHandler<NativeEvm<'c, 'w>, EVMError<Infallible>, EthFrame>;

/// It is a type of its own only because revm's `Evm` takes no inspector while its context is borrowed.
pub(super) struct NativeEvm<'c, 'w>(
    Evm<&'c mut EvmContext<'w>, Tracing<'c>, Instructions<'c, 'w>, NativeContracts<'c>, EthFrame>,
);

impl<'c, 'w> NativeEvm<'c, 'w> {
    pub(super) fn new(context: &'c mut EvmContext<'w>, natives: NativeContracts<'c>) -> Self {
        Self(Evm {
            ctx: context,
            inspector: natives.tracing,
            instruction: EthInstructions::new_mainnet_with_spec(SPEC),
            precompiles: natives,
            frame_stack: FrameStack::new(),
        })
    }

    /// The checks of the context's transaction that need no state.
    pub(super) fn validate(mut self) -> Result<(), EVMError<Infallible>> {
        let handler = NativeHandler::default();
        handler.validate_env(&mut self)?;
        handler.validate_initial_tx_gas(&mut self)?;
        Ok(())
    }

    /// Runs the context's transaction. Unless it is traced, it takes revm's loop that has no hooks.
    pub(super) fn run_transaction(mut self) -> Result<ExecutionResult, EVMError<Infallible>> {
        let mut handler = NativeHandler::default();
        if self.0.inspector.is_on() { handler.inspect_run(&mut self) } else { handler.run(&mut self) }
    }

    /// Runs one frame of a transaction that is under way to its end.
    pub(super) fn run_frame(mut self, frame: FrameInit) -> Result<FrameResult, EVMError<Infallible>> {
        let mut handler = NativeHandler::default();
        if self.0.inspector.is_on() {
            handler.inspect_run_exec_loop(&mut self, frame)
        } else {
            handler.run_exec_loop(&mut self, frame)
        }
    }
}

impl<'c, 'w> EvmTr for NativeEvm<'c, 'w> {
    type Context = &'c mut EvmContext<'w>;
    type Instructions = Instructions<'c, 'w>;
    type Precompiles = NativeContracts<'c>;
    type Frame = EthFrame;

    fn all(&self) -> (&Self::Context, &Self::Instructions, &Self::Precompiles, &FrameStack<EthFrame>) {
        self.0.all()
    }

    fn all_mut(
        &mut self,
    ) -> (&mut Self::Context, &mut Self::Instructions, &mut Self::Precompiles, &mut FrameStack<EthFrame>) {
        self.0.all_mut()
    }

    fn frame_init(&mut self, frame: FrameInit) -> Result<FrameInitResult<'_, EthFrame>, ContextError<Infallible>> {
        self.0.frame_init(frame)
    }

    fn frame_run(&mut self) -> Result<FrameInitOrResult<EthFrame>, ContextError<Infallible>> {
        self.0.frame_run()
    }

    fn frame_return_result(&mut self, result: FrameResult) -> Result<Option<FrameResult>, ContextError<Infallible>> {
        self.0.frame_return_result(result)
    }
}

impl<'c> InspectorEvmTr for NativeEvm<'c, '_> {
    type Inspector = Tracing<'c>;

    fn all_inspector(
        &self,
    ) -> (&Self::Context, &Self::Instructions, &Self::Precompiles, &FrameStack<EthFrame>, &Tracing<'c>) {
        let Evm { ctx, instruction, precompiles, frame_stack, inspector } = &self.0;
        (ctx, instruction, precompiles, frame_stack, inspector)
    }

    fn all_mut_inspector(
        &mut self,
    ) -> (
        &mut Self::Context,
        &mut Self::Instructions,
        &mut Self::Precompiles,
        &mut FrameStack<EthFrame>,
        &mut Tracing<'c>,
    ) {
        let Evm { ctx, instruction, precompiles, frame_stack, inspector } = &mut self.0;
        (ctx, instruction, precompiles, frame_stack, inspector)
    }
}
