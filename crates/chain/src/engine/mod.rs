//! Runs transactions on a [`World`], with the native contracts taking part like any other.

mod host;
mod natives;
mod world;

pub(crate) use natives::{Constructor, Deployment, Native};
pub(crate) use world::{View, World, Write};

use alloy_primitives::U256;
use natives::Natives;
use revm::{
    Context, Journal,
    context::{
        BlockEnv, CfgEnv, Evm, FrameStack, JournalTr, TxEnv,
        result::{EVMError, ExecutionResult, InvalidTransaction},
    },
    handler::{EthFrame, Handler, MainnetHandler, instructions::EthInstructions},
    interpreter::interpreter::EthInterpreter,
    primitives::hardfork::SpecId,
    state::EvmState,
};
use shapes_protocol::contracts::Block;
use std::convert::Infallible;

pub(crate) const SPEC: SpecId = SpecId::OSAKA;

type Ctx<'w> = Context<BlockEnv, TxEnv, CfgEnv, View<'w>, Journal<View<'w>>>;
/// It borrows its context, so that a native contract can start another one over the same journal.
type Machine<'c, 'w> =
    Evm<&'c mut Ctx<'w>, (), EthInstructions<EthInterpreter, &'c mut Ctx<'w>>, Natives<'c>, EthFrame>;
type Runner<'c, 'w> = MainnetHandler<Machine<'c, 'w>, EVMError<Infallible>, EthFrame>;

/// Everything that a transaction's result depends on, apart from the state.
#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub(crate) deployment: Deployment,
    pub(crate) config: CfgEnv,
    pub(crate) block: BlockEnv,
}

/// A transaction that ran, successfully or not. Nothing is changed until the state is committed.
pub(crate) struct Execution {
    pub(crate) result: ExecutionResult,
    pub(crate) state: EvmState,
}

/// Why a transaction could not run at all.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Rejection {
    #[error(transparent)]
    Transaction(InvalidTransaction),
    #[error("{0}")]
    Other(String),
}

impl Environment {
    pub(crate) fn new(deployment: Deployment, chain_id: u64) -> Self {
        let mut config = CfgEnv::new_with_spec(SPEC).with_chain_id(chain_id);
        // Replays and impersonation both send from accounts that have code.
        config.disable_eip3607 = true;
        Self { deployment, config, block: BlockEnv::default() }
    }

    pub(crate) fn set_block(&mut self, block: &Block) {
        self.block.number = U256::from(block.number);
        self.block.timestamp = U256::from(block.timestamp);
        self.block.prevrandao = Some(block.prev_randao);
    }

    pub(crate) fn execute(&self, view: View<'_>, transaction: TxEnv) -> Result<Execution, Rejection> {
        self.run(view, transaction, None)
    }

    /// Runs a native contract's constructor in place of the transaction's call. Its code must be in place.
    pub(crate) fn construct(
        &self,
        view: View<'_>,
        transaction: TxEnv,
        constructor: &Constructor,
    ) -> Result<Execution, Rejection> {
        self.run(view, transaction, Some(constructor))
    }

    fn run(&self, view: View<'_>, tx: TxEnv, constructor: Option<&Constructor>) -> Result<Execution, Rejection> {
        let mut context: Ctx<'_> = Context::new(view, SPEC);
        (context.block, context.cfg, context.tx) = (self.block.clone(), self.config.clone(), tx);
        let natives = Natives::new(&self.deployment, constructor);
        let result = Runner::default().run(&mut machine(&mut context, natives)).map_err(|error| match error {
            EVMError::Transaction(invalid) => Rejection::Transaction(invalid),
            other => Rejection::Other(other.to_string()),
        })?;
        Ok(Execution { result, state: context.journaled_state.finalize() })
    }
}

fn machine<'c, 'w>(context: &'c mut Ctx<'w>, natives: Natives<'c>) -> Machine<'c, 'w> {
    Evm {
        ctx: context,
        inspector: (),
        instruction: EthInstructions::new_mainnet_with_spec(SPEC),
        precompiles: natives,
        frame_stack: FrameStack::new(),
    }
}
